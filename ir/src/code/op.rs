//! The one representation that all ops share.

use super::boxes::MaybeControl;
use super::{Block, Body, Op, Value};
use crate::spv::{FPFastMathMode, MemoryAccess};
use crate::{Context, List, Literals, Location, OpKind};
use std::ops::{BitAnd, BitOr, Range};

/// A list of values.
pub type Operands = List<Value>;

/// An op's fast-math permissions, and whether it is a non-uniform access. No flags means strict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    /// Strict and uniform.
    pub const NONE: Self = Self(0);
    /// No operand or result is NaN.
    pub const NOT_NAN: Self = Self(1);
    /// No operand or result is infinite.
    pub const NOT_INF: Self = Self(1 << 1);
    /// The sign of a zero does not matter.
    pub const NO_SIGNED_ZERO: Self = Self(1 << 2);
    /// A division may become a multiplication by the reciprocal.
    pub const RECIPROCAL: Self = Self(1 << 3);
    /// The op may be fused with a neighbour. Without it, arithmetic is emitted with `NoContraction`.
    pub const CONTRACT: Self = Self(1 << 4);
    /// The op may be reassociated.
    pub const REASSOCIATE: Self = Self(1 << 5);
    /// Every fast-math permission.
    pub const FAST: Self = Self((1 << 6) - 1);
    /// The result may differ between invocations, and is emitted with `NonUniform`.
    pub const NON_UNIFORM: Self = Self(1 << 6);

    /// Whether all of `other` is set.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// These flags, less `other`.
    #[inline]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    const FAST_MATH_BITS: [(Self, FPFastMathMode); 6] = [
        (Self::NOT_NAN, FPFastMathMode::NotNaN),
        (Self::NOT_INF, FPFastMathMode::NotInf),
        (Self::NO_SIGNED_ZERO, FPFastMathMode::NSZ),
        (Self::RECIPROCAL, FPFastMathMode::AllowRecip),
        (Self::CONTRACT, FPFastMathMode::AllowContract),
        (Self::REASSOCIATE, FPFastMathMode::AllowReassoc),
    ];

    /// The permissions that a SPIR-V fast-math mode gives.
    pub fn from_fast_math_mode(mode: FPFastMathMode) -> Self {
        let given = |bit| mode.contains(bit) || mode.contains(FPFastMathMode::Fast);
        Self::FAST_MATH_BITS
            .iter()
            .filter(|(_, bit)| given(*bit))
            .fold(Self::NONE, |all, (flag, _)| all | *flag)
    }

    /// The SPIR-V fast-math mode that gives these permissions.
    pub fn fast_math_mode(self) -> FPFastMathMode {
        let set = Self::FAST_MATH_BITS.iter().filter(|(flag, _)| self.contains(*flag));
        set.fold(FPFastMathMode::default(), |all, (_, bit)| all | *bit)
    }
}

impl BitOr for Flags {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Where a free-form branch may go.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// The block, which is in the branch's own body.
    pub block: Block,
    /// Which of the branch's operands are the block's arguments.
    pub args: Range<usize>,
    /// In a `br_table`, the selector's bits that lead here. The first edge, the default, has none.
    pub label: u64,
}

/// All of an op but its operands, results and bodies.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Head {
    pub kind: OpKind,
    pub flags: Flags,
    pub literals: Literals,
    pub location: Location,
    /// The op that a jump names.
    pub target: Option<Op>,
}

impl Head {
    /// That of an op without flags or literals.
    #[inline(always)]
    pub fn new(kind: OpKind, location: Location) -> Self {
        Self { kind, flags: Flags::NONE, literals: Literals::NONE, location, target: None }
    }

    /// That of a jump.
    #[inline(always)]
    pub fn jump(kind: OpKind, target: Op, location: Location) -> Self {
        Self { target: Some(target), ..Self::new(kind, location) }
    }
}

/// An op.
///
/// The ids of its instruction are `operands` and all other words are `literals`, each in SPIR-V's
/// order; the grammar says how the two interleave. An instruction whose result is void has no result.
#[derive(Clone, Debug)]
pub struct OpData {
    /// What it does. It may be changed in place for a kind with the same results, bodies and target.
    pub kind: OpKind,
    pub(crate) flags: Flags,
    pub(crate) literals: Literals,
    pub(crate) location: Location,
    /// The values that it uses. During a pass some may be aliases: see [`Function::resolve`](crate::Function::resolve).
    pub operands: Operands,
    pub(super) result: Option<Value>,
    pub(super) target: Option<Op>,
    pub(super) control: MaybeControl,
    pub(super) block: Block,
    pub(super) prev: Option<Op>,
    pub(super) next: Option<Op>,
}

const _: () = assert!(size_of::<OpData>() <= 64);

impl OpData {
    /// Its fast-math and uniformity flags.
    #[inline(always)]
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Sets [`Self::flags`].
    #[inline]
    pub fn set_flags(&mut self, flags: Flags) {
        self.flags = flags;
    }

    /// Its indices, masks and hints.
    #[inline(always)]
    pub fn literals(&self) -> Literals {
        self.literals
    }

    /// Sets [`Self::literals`].
    #[inline]
    pub fn set_literals(&mut self, literals: Literals) {
        self.literals = literals;
    }

    /// Where it came from.
    #[inline(always)]
    pub fn location(&self) -> Location {
        self.location
    }

    /// Sets [`Self::location`].
    #[inline]
    pub fn set_location(&mut self, location: Location) {
        self.location = location;
    }

    /// An op that is in no block yet.
    #[inline(always)]
    pub fn new(kind: OpKind, operands: &[Value]) -> Self {
        Self::from_operands(kind, Operands::from_slice(operands))
    }

    /// An op that takes over a list of operands.
    #[inline(always)]
    pub fn from_operands(kind: OpKind, operands: Operands) -> Self {
        Self {
            kind,
            flags: Flags::NONE,
            literals: Literals::NONE,
            location: Location::NONE,
            operands,
            result: None,
            target: None,
            control: MaybeControl::NONE,
            block: Block::NONE,
            prev: None,
            next: None,
        }
    }

    /// An `exit`, `continue` or `repeat` of some kind, which names the op around it.
    #[inline]
    pub fn jump(kind: OpKind, target: Op, operands: &[Value]) -> Self {
        Self { target: Some(target), ..Self::new(kind, operands) }
    }

    /// A `fallthrough` into `case`, which is the next body of a `switch` around it.
    pub fn fallthrough(case: Body, operands: &[Value]) -> Self {
        let mut data = Self::new(OpKind::Fallthrough, operands);
        data.control.get_or_new().case = Some(case);
        data
    }

    /// The op with one more edge. A branch's condition or selector is its first operand.
    #[inline]
    pub fn with_edge(mut self, block: Block, args: &[Value], label: u64) -> Self {
        self.add_edge(block, args, label);
        self
    }

    /// As [`Self::with_edge`], in place.
    #[doc(hidden)]
    #[inline]
    pub fn add_edge(&mut self, block: Block, args: &[Value], label: u64) {
        let start = self.operands.len();
        self.operands.extend_from_slice(args);
        self.control.get_or_new().edges.push(Edge { block, args: start..self.operands.len(), label });
    }

    /// The op with these literals.
    #[inline]
    pub fn with_literals(self, literals: Literals) -> Self {
        Self { literals, ..self }
    }

    /// The op with these flags.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The op with this location.
    #[inline]
    pub fn located(self, location: Location) -> Self {
        Self { location, ..self }
    }

    /// Its results. Only a structured op has more than one.
    #[inline]
    pub fn results(&self) -> &[Value] {
        self.control.get().map_or(self.result.as_slice(), |control| &control.results)
    }

    /// The result of an op that is not structured.
    #[inline]
    pub fn result(&self) -> Option<Value> {
        self.result
    }

    /// The bodies of a structured op.
    #[inline]
    pub fn bodies(&self) -> &[Body] {
        self.control.get().map_or(&[], |control| &control.bodies)
    }

    /// The edges of a free-form branch.
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        self.control.get().map_or(&[], |control| &control.edges)
    }

    /// The case that a `fallthrough` enters.
    #[inline]
    pub fn case(&self) -> Option<Body> {
        self.control.get()?.case
    }

    /// Whether a `load` or `store` has memory operands that say more than its alignment or a cache hint.
    #[doc(hidden)]
    #[inline]
    pub fn has_memory_order(&self, cx: &Context) -> bool {
        let harmless = MemoryAccess::Aligned.0 | MemoryAccess::Nontemporal.0;
        self.literals != Literals::NONE && cx.literals(self.literals)[0] & !harmless != 0
    }

    /// The block that it is in.
    #[inline]
    pub fn block(&self) -> Block {
        self.block
    }

    /// The op before it in its block.
    #[inline]
    pub fn prev(&self) -> Option<Op> {
        self.prev
    }

    /// The op after it in its block.
    #[inline]
    pub fn next(&self) -> Option<Op> {
        self.next
    }
}
