//! Value numbering: an op that computes what an earlier one in scope did is replaced by it. Part of `cse`.
//!
//! ```text
//! %a = iadd %x, %y; if %c { %b = iadd %y, %x; use %b }    =>    %a = iadd %x, %y; if %c { use %a }
//! ```
//!
//! The one that stays keeps the marks that both have. Convergent ops are never merged.

use super::OpenBlocks;
use crate::FuncContext;
use spirl_ir::marks::{self, Marks};
use spirl_ir::{Context, Function, Handle, HashIndex, Literals, Op, OpData, OpKind, Type, Value};

/// The positions of the latest op that computes each thing.
pub(super) struct Numbering(HashIndex);

impl Numbering {
    pub fn with_capacity(count: usize) -> Self {
        Self(HashIndex::with_capacity(count))
    }

    /// The result of a twin of a pure op with this [`hash`]. If it has none, it is remembered.
    #[inline(always)]
    pub fn twin(&mut self, cx: &mut FuncContext, open: &OpenBlocks, op: Op, hash: u64) -> Option<Value> {
        let probe = self.0.probe(hash, |index| is_twin_at(cx, op, index));
        let twin = probe.found.and_then(|index| merge_with(cx, open, op, index));
        if twin.is_none() {
            self.0.set(probe, op.index() as u32);
        }
        twin
    }
}

#[inline(never)]
fn is_twin_at(cx: &FuncContext, op: Op, index: u32) -> bool {
    cx.func.op_at(index as usize).is_some_and(|(other, _)| are_twins(cx.func, cx.cx, op, other))
}

/// Lets the twin at this position stand for `op`, if it is in scope.
#[inline(never)]
fn merge_with(cx: &mut FuncContext, open: &OpenBlocks, op: Op, index: u32) -> Option<Value> {
    let (twin, _) = cx.func.op_at(index as usize).filter(|(_, data)| open.has(data.block()))?;
    marks::merge(cx.func, cx.cx, twin, Marks::of_op(cx.func, op));
    cx.func[twin].result()
}

#[inline(always)]
pub(super) fn hash(kind: OpKind, literals: Literals, operands: &[Value], ty: Type) -> u64 {
    let of_operands = match *operands {
        // The same either way round.
        [a, b] => u64::from(a.bits().max(b.bits())) << 32 | u64::from(a.bits().min(b.bits())),
        [a] => a.bits().into(),
        ref all => HashIndex::hash(all),
    };
    HashIndex::hash((of_operands, (kind.index() as u64) << 32 | ty.index() as u64, literals))
}

/// Whether two ops with results compute the same, and their marks let them become one.
#[inline]
pub fn are_twins(func: &Function, cx: &Context, op: Op, other: Op) -> bool {
    let (ours, theirs) = (&func[op], &func[other]);
    let identity = |data: &OpData| (data.kind, data.literals(), data.result().map(|result| func[result].ty));
    let is_swapped = || ours.kind.commutes() && ours.operands.iter().eq(theirs.operands.iter().rev());
    identity(ours) == identity(theirs)
        && (ours.operands.iter().eq(&theirs.operands) || is_swapped())
        && Marks::of_op(func, op).can_merge(cx, Marks::of_op(func, other))
}
