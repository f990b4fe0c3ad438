//! A hash table of positions in some other array, which holds the keys.

use crate::Spare;
use std::hash::{BuildHasher, Hash};

/// Finds positions by the hashes of what stands there. It has no order.
#[derive(Clone, Debug)]
pub struct HashIndex {
    /// Each is zero, or half of a hash and then a position plus one.
    slots: Spare<u64>,
    count: usize,
}

/// Where a search ended: at its key, or where that would go.
#[derive(Clone, Copy)]
pub struct Probe {
    slot: usize,
    tag: u64,
    /// The position of the key, if it is there.
    pub found: Option<u32>,
}

const POSITION: u64 = u32::MAX as u64;

impl HashIndex {
    /// An empty table with room for `count` keys.
    pub fn with_capacity(count: usize) -> Self {
        Self { slots: Spare::filled(0, (2 * count + 2).next_power_of_two()), count: 0 }
    }

    /// The hash of a key.
    #[inline(always)]
    pub fn hash(key: impl Hash) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(key)
    }

    /// Looks for a position with this hash that `is_key`.
    #[inline(always)]
    pub fn probe(&self, hash: u64, mut is_key: impl FnMut(u32) -> bool) -> Probe {
        let (tag, mask) = (hash << 32, self.slots.len() - 1);
        let mut slot = hash as usize & mask;
        loop {
            let entry = self.slots[slot];
            if entry == 0 {
                return Probe { slot, tag, found: None };
            }
            if entry & !POSITION == tag && is_key(entry as u32 - 1) {
                return Probe { slot, tag, found: Some(entry as u32 - 1) };
            }
            slot = (slot + 1) & mask;
        }
    }

    /// Makes `position` that of the key just looked for.
    #[inline(always)]
    pub fn set(&mut self, probe: Probe, position: u32) {
        self.slots[probe.slot] = probe.tag | u64::from(position + 1);
        self.count += usize::from(probe.found.is_none());
        if 2 * self.count > self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_capacity(self.slots.len()));
        for &entry in old.slots.iter().filter(|&&entry| entry != 0) {
            let slot = self.probe(entry >> 32, |_| false).slot;
            self.slots[slot] = entry;
        }
        self.count = old.count;
    }
}
