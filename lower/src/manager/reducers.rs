//! The passes that can share one copy of a function, as a set.

use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reducers(u16);

impl Reducers {
    pub const NONE: Self = Self(0);
    pub const INLINE: Self = Self(1);
    pub const INLINE_FOR_SIZE: Self = Self(1 << 1);
    pub const UNROLL: Self = Self(1 << 2);
    pub const UNROLL_FOR_SIZE: Self = Self(1 << 3);
    pub const PROMOTE_LOCALS: Self = Self(1 << 4);
    pub const FOLD: Self = Self(1 << 5);
    pub const CSE: Self = Self(1 << 6);
    pub const SIMPLIFY_CONTROL: Self = Self(1 << 7);
    /// Those that never add to the code.
    pub const SHRINKING: Self =
        Self::PROMOTE_LOCALS.and(Self::FOLD).and(Self::CSE).and(Self::SIMPLIFY_CONTROL);
    /// No pass, but a condition: the phase copies only the functions in which others have left it work.
    pub const WHERE_WORK_IS_LEFT: Self = Self(1 << Self::NAMES.len());

    /// In the order of their bits.
    pub const NAMES: [&str; 8] = [
        "inline",
        "inline-for-size",
        "unroll",
        "unroll-for-size",
        "promote-locals",
        "fold",
        "cse",
        "simplify-control",
    ];

    /// The set that a name such as `fold+cse` stands for.
    pub fn named(name: &str) -> Option<Self> {
        let one = |name: &str| Self::NAMES.iter().position(|own| *own == name.trim());
        name.split('+').try_fold(Self::NONE, |all, name| Some(all.and(Self(1 << one(name)?))))
    }

    pub fn name(self) -> &'static str {
        static JOINED: [OnceLock<String>; 1 << Reducers::NAMES.len()] =
            [const { OnceLock::new() }; 1 << Reducers::NAMES.len()];
        JOINED[self.passes()].get_or_init(|| {
            let names = Self::NAMES.iter().zip(0..).filter(|&(_, bit)| self.has(Self(1 << bit)));
            names.map(|(&name, _)| name).collect::<Vec<_>>().join("+")
        })
    }

    fn passes(self) -> usize {
        usize::from(self.0 & (Self::WHERE_WORK_IS_LEFT.0 - 1))
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    /// `None` if no pass is left.
    pub fn without(self, others: Self) -> Option<Self> {
        Some(Self(self.0 & !(others.passes() as u16))).filter(|rest| rest.passes() != 0)
    }
}
