//! The table of marks: which decorations are promises, licences and demands.

use crate::spv::Decoration as D;
use std::ops::BitOr;

/// What becomes of a mark when the code changes. [The module](super) has the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The program says that something holds.
    Promise,
    /// The program allows a result that is less exact.
    Licence,
    /// The program needs something done in a certain way.
    Demand,
}

/// What a mark, or any of a list, is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub(crate) const NONE: Self = Self(0);
    pub(super) const PROMISE: Self = Self(1);
    pub(super) const LICENCE: Self = Self(1 << 1);
    pub(super) const DEMAND: Self = Self(1 << 2);
    /// A demand on each access through a pointer or handle. It is met if the variable behind that has it.
    pub(crate) const OF_ACCESSES: Self = Self(1 << 3);
    /// A demand on whatever uses a value. A marked copy can carry it, and a constant meets it.
    pub(super) const OF_USES: Self = Self(1 << 4);
    /// A demand on how an op computes, or one that is not known. Only that op can have it.
    pub(super) const OF_OP: Self = Self(1 << 5);

    /// A decoration without a row is taken to be a demand on its op. One that even the grammar lacks binds accesses too,
    /// which is the most cautious meaning.
    pub(crate) fn of(decoration: D) -> Self {
        let mark = MARKS.iter().find(|mark| mark.decoration == decoration);
        let is_unknown = || decoration > D::MaxByteOffsetId && decoration.enumerant().is_none();
        let cautious =
            || Self::DEMAND | Self::OF_OP | if is_unknown() { Self::OF_ACCESSES } else { Self::NONE };
        mark.map_or_else(cautious, |mark| mark.traits)
    }

    #[inline]
    pub(super) const fn is_within(self, all: Self) -> bool {
        self.0 & !all.0 == 0
    }

    #[inline]
    pub(crate) const fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

impl BitOr for Traits {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    /// How SPIR-V spells it.
    pub decoration: D,
    traits: Traits,
}

impl Mark {
    /// Its kind.
    pub fn kind(self) -> Kind {
        match self.traits {
            traits if traits.has(Traits::PROMISE) => Kind::Promise,
            traits if traits.has(Traits::LICENCE) => Kind::Licence,
            _ => Kind::Demand,
        }
    }
}

const fn promise(decoration: D) -> Mark {
    Mark { decoration, traits: Traits::PROMISE }
}

const fn licence(decoration: D) -> Mark {
    Mark { decoration, traits: Traits::LICENCE }
}

const fn demand(decoration: D, on: Traits) -> Mark {
    Mark { decoration, traits: Traits(Traits::DEMAND.0 | on.0) }
}

/// Every decoration that spirl knows the meaning of on a function's values.
///
/// An op holds two more as its [`Flags`](crate::Flags): its fast-math licences, and `NonUniform`.
pub const MARKS: &[Mark] = &[
    promise(D::NoSignedWrap),
    promise(D::NoUnsignedWrap),
    promise(D::Uniform),
    promise(D::UniformId),
    promise(D::Alignment),
    promise(D::AlignmentId),
    promise(D::MaxByteOffset),
    promise(D::MaxByteOffsetId),
    promise(D::Restrict),
    promise(D::NonWritable),
    promise(D::NonReadable),
    promise(D::RestrictPointer),
    // These three only describe a declaration, so they may go when it does, as a promise may.
    promise(D::Aliased),
    promise(D::AliasedPointer),
    promise(D::FuncParamAttr),
    licence(D::RelaxedPrecision),
    demand(D::NonUniform, Traits::OF_USES),
    demand(D::Volatile, Traits::OF_ACCESSES),
    demand(D::Coherent, Traits::OF_ACCESSES),
    demand(D::FPRoundingMode, Traits::OF_OP),
    demand(D::SaturatedConversion, Traits::OF_OP),
    demand(D::NoContraction, Traits::OF_OP),
    // It replaces the module's default, which may allow more.
    demand(D::FPFastMathMode, Traits::OF_OP),
];
