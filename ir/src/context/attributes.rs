//! What hangs off ops, values and types: names, literal words, and decorations.

use super::Context;
use crate::marks::Traits;
use crate::spv::{Decoration, FPEncoding};
use crate::{List, Spare, Value};
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

/// A name for people to read. It has no meaning and need not be unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(NonZeroU32);

/// An interned list of literal words, encoded as in SPIR-V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Literals(u32);

/// An interned list of decorations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decorations(u32);

impl Literals {
    /// The empty list.
    pub const NONE: Self = Self(0);
    /// Those of [`Type::BF16`](crate::Type::BF16).
    pub(super) const OF_BF16: Self = Self(SMALL_WORDS.len() as u32 + 1);

    #[inline]
    pub(crate) fn number(self) -> u32 {
        self.0
    }

    /// Whether it stands for the same words in every module.
    #[inline]
    pub(crate) fn is_fixed(self) -> bool {
        self.0 <= Self::OF_BF16.0
    }
}

/// A list of one small word, such as a lane's number, needs no interning: its handle is that word plus one.
static SMALL_WORDS: [u32; 64] = {
    let (mut words, mut word) = ([0; 64], 0);
    while word < words.len() {
        words[word] = word as u32;
        word += 1;
    }
    words
};

const BF16_WORDS: [u32; 2] = [16, FPEncoding::BFloat16KHR.0];

impl Decorations {
    /// A small number, for side tables.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// The empty list.
    pub const NONE: Self = Self(0);
}

/// A decoration or an execution mode, with its parameters.
///
/// As in an op, ids and literals are held apart, and the grammar says how they interleave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute<Kind> {
    /// Which decoration or mode this is.
    pub kind: Kind,
    /// The words of its literal parameters.
    pub literals: List<u32>,
    /// Its id parameters, all module-level values.
    pub values: List<Value>,
}

impl<Kind> Attribute<Kind> {
    /// An attribute whose parameters, if any, are literals.
    pub fn new(kind: Kind, literals: &[u32]) -> Self {
        Self { kind, literals: List::from_slice(literals), values: List::new() }
    }
}

impl<Kind: Hash> Hash for Attribute<Kind> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        self.literals.iter().for_each(|word| word.hash(state));
        self.values.iter().for_each(|value| value.hash(state));
    }
}

crate::pooled!(Attribute<Decoration>);

/// All names, end to end, each padded with zeroes as SPIR-V encodes it. Nothing compares names, so they are not hashed.
#[derive(Clone, Default)]
pub(super) struct Names {
    bytes: Spare<u8>,
    /// Where each starts, and its length without the padding.
    spans: Spare<(u32, u32)>,
    longest: usize,
}

impl Names {
    fn add(&mut self, start: usize, length: usize) -> Name {
        self.longest = self.longest.max(length);
        self.spans.push((start as u32, length as u32));
        Name(NonZeroU32::MIN.saturating_add(self.spans.len() as u32 - 1))
    }
}

impl Context {
    /// Stores a name.
    pub fn add_name(&mut self, text: &str) -> Name {
        let start = self.names.bytes.len();
        self.names.bytes.extend_from_slice(text.as_bytes());
        self.names.bytes.resize(start + (text.len() / 4 + 1) * 4, 0);
        self.names.add(start, text.len())
    }

    /// Stores the name that `words` start with, if it has an end.
    #[doc(hidden)]
    pub fn add_encoded_name(&mut self, words: &[u32]) -> Option<Name> {
        let start = self.names.bytes.len();
        for &word in words {
            if word & 0x8080_8080 != 0 {
                break;
            }
            // Without high bits, only a zero byte borrows from the next.
            let zeroes = word.wrapping_sub(0x0101_0101) & 0x8080_8080;
            let kept = zeroes.trailing_zeros() / 8;
            if zeroes != 0 && word >> (8 * kept) != 0 {
                break;
            }
            self.names.bytes.extend_from_slice(&word.to_le_bytes());
            if zeroes != 0 {
                return Some(self.names.add(start, self.names.bytes.len() - start - 4 + kept as usize));
            }
        }
        self.names.bytes.truncate(start);
        Some(self.add_name(&crate::grammar::decode_string(words)?.0))
    }

    /// The text of a name.
    pub fn name(&self, name: Name) -> &str {
        let (start, length) = self.names.spans[name.0.get() as usize - 1];
        str::from_utf8(&self.names.bytes[start as usize..][..length as usize]).expect("names are text")
    }

    /// How many bytes a name has.
    #[doc(hidden)]
    pub fn name_length(&self, name: Name) -> usize {
        self.names.spans[name.0.get() as usize - 1].1 as usize
    }

    /// How many bytes the longest name has.
    #[doc(hidden)]
    pub fn longest_name(&self) -> usize {
        self.names.longest
    }

    /// The words of a name, as SPIR-V encodes it.
    #[doc(hidden)]
    #[inline]
    pub fn encoded_name(&self, name: Name) -> impl ExactSizeIterator<Item = u32> {
        let (start, length) = self.names.spans[name.0.get() as usize - 1];
        let (words, _) = self.names.bytes[start as usize..].as_chunks();
        words[..=length as usize / 4].iter().map(|&bytes| u32::from_le_bytes(bytes))
    }

    /// The handle of these words.
    #[inline]
    pub fn intern_literals(&mut self, words: &[u32]) -> Literals {
        match *words {
            [] => Literals::NONE,
            [word] if (word as usize) < SMALL_WORDS.len() => Literals(word + 1),
            _ => self.intern_long_literals(words),
        }
    }

    fn intern_long_literals(&mut self, words: &[u32]) -> Literals {
        if words == BF16_WORDS {
            return Literals::OF_BF16;
        }
        Literals(self.literals.intern(words) + Literals::OF_BF16.0)
    }

    /// The words of a list.
    #[inline]
    pub fn literals(&self, literals: Literals) -> &[u32] {
        match literals.0 as usize {
            0 => &[],
            number if number <= SMALL_WORDS.len() => &SMALL_WORDS[number - 1..number],
            _ if literals == Literals::OF_BF16 => &BF16_WORDS,
            _ => self.literals.get(literals.0 - Literals::OF_BF16.0),
        }
    }

    /// The handle of these decorations, in this order.
    pub fn intern_decorations(&mut self, list: &[Attribute<Decoration>]) -> Decorations {
        let number = self.decorations.intern(list);
        if number as usize == self.decoration_traits.len() {
            let mut traits = Traits::NONE;
            for decoration in list {
                traits = traits | Traits::of(decoration.kind);
                self.decoration_kinds |= kind_bit(decoration.kind);
                self.has_decoration_parameters |= !decoration.values.is_empty();
            }
            self.decoration_traits.push(traits);
        }
        Decorations(number)
    }

    pub(crate) fn decoration_list_count(&self) -> usize {
        self.decoration_traits.len()
    }

    /// Whether any list has a mark with one of these traits.
    pub(crate) fn may_have_mark(&self, traits: Traits) -> bool {
        self.decoration_traits.iter().any(|list| list.has(traits))
    }

    /// What the marks of a list have between them.
    #[inline]
    pub(crate) fn traits(&self, list: Decorations) -> Traits {
        self.decoration_traits[list.index()]
    }

    /// The list with only the decorations for which `keep` is true.
    #[doc(hidden)]
    pub fn filter_decorations(
        &mut self,
        list: Decorations,
        keep: impl Fn(&Attribute<Decoration>) -> bool,
    ) -> Decorations {
        if self.decorations(list).iter().all(&keep) {
            return list;
        }
        let kept: Vec<_> = self.decorations(list).iter().filter(|it| keep(it)).cloned().collect();
        self.intern_decorations(&kept)
    }

    /// The decorations of a list.
    #[inline]
    pub fn decorations(&self, list: Decorations) -> &[Attribute<Decoration>] {
        self.decorations.get(list.0)
    }

    /// The first decoration of this kind in a list.
    #[inline]
    pub fn decoration(&self, list: Decorations, kind: Decoration) -> Option<&Attribute<Decoration>> {
        self.decorations(list).iter().find(|decoration| decoration.kind == kind)
    }

    /// The first literal of such a decoration: a binding, a location, a built-in's number.
    pub fn decoration_word(&self, list: Decorations, kind: Decoration) -> Option<u32> {
        self.decoration(list, kind)?.literals.first().copied()
    }

    /// The list with one more decoration, unless it has that very one already.
    pub fn with_decoration(&mut self, list: Decorations, decoration: Attribute<Decoration>) -> Decorations {
        let mut longer = self.decorations(list).to_vec();
        if !longer.contains(&decoration) {
            longer.push(decoration);
        }
        self.intern_decorations(&longer)
    }

    /// The values that any decoration names, used or not.
    #[doc(hidden)]
    pub fn decoration_parameters(&self) -> impl Iterator<Item = Value> {
        let items = if self.has_decoration_parameters { self.decorations.items() } else { &[] };
        items.iter().flat_map(|decoration| &decoration.values).copied()
    }

    /// Whether anything in the module may have this decoration. `false` is certain.
    #[doc(hidden)]
    #[inline]
    pub fn may_have_decoration(&self, kind: Decoration) -> bool {
        self.decoration_kinds & kind_bit(kind) != 0
            && (kind.0 < SHARED_BIT || self.decorations.items().iter().any(|it| it.kind == kind))
    }
}

/// The decorations of extensions, whose numbers are large, share one bit.
const SHARED_BIT: u32 = 63;

#[inline]
fn kind_bit(kind: Decoration) -> u64 {
    1 << kind.0.min(SHARED_BIT)
}
