//! What running an op can do besides giving its results, which decides how passes may treat it.

use super::OpKind;
use crate::spv::{ImageOperands, MemoryAccess};
use crate::{Contents, Context, Function, Literals, OpData};
use std::ops::BitOr;

/// A set of effects. An op with none can be removed, merged with its twin, and run early.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(pub(super) u8);

impl Effects {
    /// The results depend on the operands alone.
    pub const PURE: Self = Self(0);
    /// The results depend on memory, or on other state that can change.
    pub const READS: Self = Self(1);
    /// It changes memory or does something else that can be seen, so it stays even if unused.
    pub const WRITES: Self = Self(1 << 1);
    /// It matters which invocations run it together.
    pub const CONVERGENT: Self = Self(1 << 2);
    /// Its behaviour is undefined for some operands, so it must not run where it would not have.
    pub const GUARDED: Self = Self(1 << 3);
    /// Each run gives a result of its own, as `variable` does.
    pub const UNIQUE: Self = Self(1 << 4);
    /// What is assumed of an op that has no row.
    pub const ALL: Self = Self((1 << 5) - 1);

    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 5] = [
        ("reads", Self::READS),
        ("writes", Self::WRITES),
        ("convergent", Self::CONVERGENT),
        ("guarded", Self::GUARDED),
        ("unique", Self::UNIQUE),
    ];

    /// Both sets.
    #[inline]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two have an effect in common.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::fmt::Display for Effects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = Self::NAMES.iter().filter(|(_, effect)| self.intersects(*effect)).map(|(name, _)| *name);
        f.pad(&if *self == Self::PURE { "pure".into() } else { names.collect::<Vec<_>>().join(", ") })
    }
}

impl BitOr for Effects {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}

/// What one op may do: the effects of its kind, and those that its literals and types add.
///
/// A volatile load, or one that makes memory visible, counts as a write. A conversion of a
/// cooperative matrix may move elements between invocations.
#[doc(hidden)]
#[inline(always)]
pub fn effects_of(cx: &Context, func: &Function, op: &OpData) -> Effects {
    op.kind.effects()
        | if op.kind.has_own_effects(op.literals) { Effects::PURE } else { added_effects(cx, func, op) }
}

impl OpKind {
    /// Whether an op of this kind with these literals is sure to have no more than the kind's effects.
    #[doc(hidden)]
    #[inline(always)]
    pub fn has_own_effects(self, literals: Literals) -> bool {
        literals == Literals::NONE && !self.converts() || self == Self::CompositeExtract
    }
}

fn added_effects(cx: &Context, func: &Function, op: &OpData) -> Effects {
    const SEEN: u32 = MemoryAccess::Volatile.0 | MemoryAccess::MakePointerVisible.0;
    const SEEN_TEXEL: u32 = ImageOperands::VolatileTexel.0 | ImageOperands::MakeTexelVisible.0;
    let asks = |bits: u32| op.literals != Literals::NONE && cx.literals(op.literals)[0] & bits != 0;
    match op.kind {
        OpKind::Load | OpKind::CooperativeMatrixLoadKHR if asks(SEEN) => Effects::WRITES,
        OpKind::ImageRead | OpKind::ImageSparseRead if asks(SEEN_TEXEL) => Effects::WRITES,
        OpKind::ImageGather | OpKind::ImageSparseGather if asks(ImageOperands::Bias.0) => Effects::CONVERGENT,
        kind if kind.converts() && op.result().is_some_and(|r| cx.holds(func[r].ty, Contents::GENERIC)) => {
            Effects::CONVERGENT
        }
        _ => Effects::PURE,
    }
}
