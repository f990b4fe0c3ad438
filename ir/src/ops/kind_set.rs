//! Sets of kinds of op. A function keeps one of all that it has had, so that a pass can tell in one
//! test that it has nothing to do.

use super::{OpKind, Role};

const WORDS: usize = 8;

/// A set of kinds. Those without a row share bits, so it may seem to hold more of them than it does.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KindSet([u64; WORDS]);

impl KindSet {
    /// How many kinds it can tell apart.
    pub(super) const BITS: usize = 64 * WORDS;
    /// No kind.
    pub const NONE: Self = Self([0; WORDS]);
    /// Every kind.
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    /// The kinds that have no row and are not control flow. Users' ops are among them.
    pub const WITHOUT_ROWS: Self = {
        let (mut set, mut bit) = (Self::NONE, super::table::FIRST_SHARED_BIT - 1);
        while bit < Self::BITS {
            set.0[bit / 64] |= 1 << (bit % 64);
            bit += 1;
        }
        set
    };

    /// These kinds.
    pub const fn of(mut kinds: &[OpKind]) -> Self {
        let mut set = Self::NONE;
        while let [kind, rest @ ..] = kinds {
            set.insert(*kind);
            kinds = rest;
        }
        set
    }

    /// The kinds with any of these roles.
    pub const fn with_role(role: Role) -> Self {
        super::table::kinds_with(role, 0)
    }

    /// Both sets.
    #[inline]
    pub const fn or(mut self, other: Self) -> Self {
        let mut word = 0;
        while word < WORDS {
            self.0[word] |= other.0[word];
            word += 1;
        }
        self
    }

    /// Adds a kind.
    #[inline(always)]
    pub const fn insert(&mut self, kind: OpKind) {
        let bit = kind.bit();
        self.0[bit / 64 % WORDS] |= 1 << (bit % 64);
    }

    /// Whether it may hold this kind.
    #[inline(always)]
    pub const fn contains(&self, kind: OpKind) -> bool {
        let bit = kind.bit();
        self.0[bit / 64 % WORDS] >> (bit % 64) & 1 != 0
    }

    /// Whether the two may have a kind in common.
    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |any, (own, other)| any | own & other) != 0
    }
}
