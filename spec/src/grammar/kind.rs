//! Operand kinds: what a word of an instruction stands for.

use std::fmt;
use std::sync::{PoisonError, RwLock};

use super::Enumerant;
use super::table::Table;
use super::tables::kinds::{CORE_KINDS, KINDS};

/// A kind of operand. The constants are the kinds of the core grammar, and work as patterns.
///
/// The methods here know the built-in enumerants; a [`Grammar`](super::Grammar) also knows loaded ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OperandKind(pub(super) u32);

/// How the operands of a kind are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// One word that names a result.
    Id,
    /// A number or a string, of one word or more.
    Literal,
    /// One of a list of values, then its parameters.
    ValueEnum,
    /// A mask, then the parameters of each set bit, from the lowest.
    BitEnum,
    /// A pair of other kinds.
    Composite,
}

/// A value of an enumeration or a mask that knows its kind, as those in [`spv`](crate::spv) do.
pub trait Enumerated: Copy {
    /// The kind of operand, and the word.
    fn kind_and_value(self) -> (OperandKind, u32);
}

impl Enumerated for (OperandKind, u32) {
    fn kind_and_value(self) -> (OperandKind, u32) {
        self
    }
}

pub(super) struct KindInfo {
    pub name: &'static str,
    pub category: Category,
    pub bases: &'static [OperandKind],
    pub enumerants: Table<Enumerant>,
}

/// Kinds from JSON grammars, numbered after the built-in ones. Their enumerants are in the
/// `Grammar` that loaded them, so one grammar never sees another's.
static LOADED_KINDS: RwLock<Vec<&'static KindInfo>> = RwLock::new(Vec::new());

impl OperandKind {
    /// Every kind of the core grammar.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..CORE_KINDS).map(Self)
    }

    /// The core grammar's kind of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.name() == name)
    }

    #[inline]
    pub(super) fn info(self) -> &'static KindInfo {
        KINDS.get(self.0 as usize).unwrap_or_else(|| self.loaded_info())
    }

    #[cold]
    fn loaded_info(self) -> &'static KindInfo {
        LOADED_KINDS.read().unwrap_or_else(PoisonError::into_inner)[self.0 as usize - KINDS.len()]
    }

    #[cfg(feature = "grammar-json")]
    pub(super) fn register(info: KindInfo) -> Self {
        let mut kinds = LOADED_KINDS.write().unwrap_or_else(PoisonError::into_inner);
        kinds.push(Box::leak(Box::new(info)));
        Self((KINDS.len() + kinds.len() - 1) as u32)
    }

    /// The grammar's name, such as `StorageClass`.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// How it is encoded.
    #[inline]
    pub fn category(self) -> Category {
        self.info().category
    }

    /// The two kinds of a pair. Empty for any other kind.
    #[inline]
    pub fn bases(self) -> &'static [OperandKind] {
        self.info().bases
    }

    /// The enumerant with exactly this value.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        self.info().enumerants.numbered(value)
    }

    /// The enumerant with this name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static Enumerant> {
        self.info().enumerants.named(name)
    }

    /// Every enumerant. Empty unless this is an enumeration or a mask.
    pub fn enumerants(self) -> &'static [Enumerant] {
        self.info().enumerants.entries
    }

    /// The value of an enumerant's name, or for a mask of several joined by `|`.
    pub fn value_named(self, text: &str) -> Option<u32> {
        if self.category() == Category::BitEnum {
            text.split('|').try_fold(0, |mask, name| Some(mask | self.enumerant_named(name)?.value))
        } else {
            Some(self.enumerant_named(text)?.value)
        }
    }

    /// Writes a value by name, a mask as `A|B`, and what has no name as a number.
    #[doc(hidden)]
    pub fn write_value(self, value: u32, out: &mut dyn fmt::Write) -> fmt::Result {
        if let Some(enumerant) = self.enumerant(value) {
            return out.write_str(enumerant.name);
        }
        if self.category() != Category::BitEnum || value == 0 {
            return write!(out, "{value}");
        }
        for (position, bit) in mask_bits(value).enumerate() {
            out.write_str(if position == 0 { "" } else { "|" })?;
            match self.enumerant(bit) {
                Some(enumerant) => out.write_str(enumerant.name)?,
                None => write!(out, "{bit:#x}")?,
            }
        }
        Ok(())
    }
}

/// The set bits of a mask, from the lowest.
pub fn mask_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = mask & mask.wrapping_neg();
        mask ^= bit;
        (bit != 0).then_some(bit)
    })
}

impl fmt::Display for OperandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for OperandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
