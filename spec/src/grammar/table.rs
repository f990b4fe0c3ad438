//! A list of entries with hash indices by number and by name, which the compiler fills in, so that
//! a look-up takes constant time and a process does no work at start-up.

use super::{Enumerant, Instruction};

pub(super) struct Table<T: 'static> {
    pub entries: &'static [T],
    /// Two open-addressed indices of one size, by number and then by name.
    /// A slot holds a position in `entries` plus one, or zero.
    pub slots: &'static [u16],
}

macro_rules! table {
    ($type:ident: $entries:tt) => {{
        const ENTRIES: &[$type] = &$entries;
        const SIZE: usize = Table::<$type>::slots_for(ENTRIES);
        const SLOTS: [u16; SIZE] = {
            let mut slots = [0; SIZE];
            Table::<$type>::fill(&mut slots, ENTRIES);
            slots
        };
        Table { entries: ENTRIES, slots: &SLOTS }
    }};
}
pub(super) use table;

const fn hash_number(number: u32) -> usize {
    (number.wrapping_mul(0x9e37_79b9) >> 15) as usize
}

const fn hash_name(name: &str) -> usize {
    let (mut hash, mut bytes) = (0u32, name.as_bytes());
    while let [byte, rest @ ..] = bytes {
        hash = hash.rotate_left(5) ^ *byte as u32;
        bytes = rest;
    }
    hash_number(hash ^ hash >> 16)
}

const fn insert(slots: &mut [u16], mut at: usize, position: usize) {
    let mask = slots.len() - 1;
    while slots[at & mask] != 0 {
        at += 1;
    }
    slots[at & mask] = position as u16 + 1;
}

impl<T> Table<T> {
    #[inline]
    fn probe(&self, slots: &[u16], mut at: usize, is_it: impl Fn(&T) -> bool) -> Option<&'static T> {
        loop {
            let position = usize::from(slots[at & (slots.len() - 1)]).checked_sub(1)?;
            let entry = &self.entries[position];
            if is_it(entry) {
                return Some(entry);
            }
            at += 1;
        }
    }
}

// A macro and not a trait, since a `const fn` can't call a trait's methods.
macro_rules! indexed_by {
    ($type:ident . $number:ident) => {
        impl Table<$type> {
            /// Enough slots to leave each index at least half empty, which also ends every probe.
            pub const fn slots_for(mut entries: &[$type]) -> usize {
                let mut names = 0;
                while let [entry, rest @ ..] = entries {
                    names += 1 + entry.aliases.len();
                    entries = rest;
                }
                (2 * names).next_power_of_two() * 2
            }

            pub const fn fill(slots: &mut [u16], entries: &[$type]) {
                let (by_number, by_name) = slots.split_at_mut(slots.len() / 2);
                let mut position = 0;
                while position < entries.len() {
                    let entry = &entries[position];
                    insert(by_number, hash_number(entry.$number), position);
                    insert(by_name, hash_name(entry.name), position);
                    let mut aliases = entry.aliases;
                    while let [alias, rest @ ..] = aliases {
                        insert(by_name, hash_name(alias), position);
                        aliases = rest;
                    }
                    position += 1;
                }
            }

            #[cfg(feature = "grammar-json")]
            pub fn leak(entries: Vec<$type>) -> Self {
                let slots = vec![0; Self::slots_for(&entries)].leak();
                Self::fill(slots, &entries);
                Self { entries: entries.leak(), slots }
            }

            #[inline]
            pub fn numbered(&self, number: u32) -> Option<&'static $type> {
                let slots = &self.slots[..self.slots.len() / 2];
                self.probe(slots, hash_number(number), |entry| entry.$number == number)
            }

            pub fn named(&self, name: &str) -> Option<&'static $type> {
                let slots = &self.slots[self.slots.len() / 2..];
                self.probe(slots, hash_name(name), |entry| {
                    entry.name == name || entry.aliases.contains(&name)
                })
            }
        }
    };
}

indexed_by!(Instruction.number);
indexed_by!(Enumerant.value);
