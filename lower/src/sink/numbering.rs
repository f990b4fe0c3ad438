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
use spirl_ir::{Context, Function, Handle, HashIndex, Op, OpData, Type, Value};

/// The positions of the latest op that computes each thing.
pub(super) struct Numbering(HashIndex);

impl Numbering {
    pub fn with_capacity(count: usize) -> Self {
        Self(HashIndex::with_capacity(count))
    }

    /// The result of a twin of a pure op. If it has none, it is remembered.
    #[inline(always)]
    pub fn twin(&mut self, cx: &mut FuncContext, open: &OpenBlocks, op: Op, ty: Type) -> Option<Value> {
        let func = &*cx.func;
        let is_twin =
            |index| func.op_at(index as usize).is_some_and(|(other, _)| are_twins(func, cx.cx, op, other));
        let probe = self.0.probe(hash(&func[op], ty), is_twin);
        let twin = probe.found.and_then(|index| func.op_at(index as usize));
        let Some((twin, _)) = twin.filter(|(_, data)| open.has(data.block())) else {
            self.0.set(probe, op.index() as u32);
            return None;
        };
        marks::merge(cx.func, cx.cx, twin, Marks::of_op(cx.func, op));
        cx.func[twin].result()
    }
}

#[inline(always)]
fn hash(data: &OpData, ty: Type) -> u64 {
    let number = |value: Value| value.index() as u64 * 2 + u64::from(value.is_global());
    let of_operands = match data.operands[..] {
        // The same either way round.
        [a, b] => number(a).max(number(b)) << 32 | number(a).min(number(b)),
        [a] => number(a),
        ref all => HashIndex::hash(all),
    };
    HashIndex::hash((of_operands, (data.kind.index() as u64) << 32 | ty.index() as u64, data.literals()))
}

/// Whether two ops with results compute the same, and their marks let them become one.
pub fn are_twins(func: &Function, cx: &Context, op: Op, other: Op) -> bool {
    let (ours, theirs) = (&func[op], &func[other]);
    let identity = |data: &OpData| (data.kind, data.literals(), data.result().map(|result| func[result].ty));
    let is_swapped = || ours.kind.commutes() && ours.operands.iter().eq(theirs.operands.iter().rev());
    identity(ours) == identity(theirs)
        && (ours.operands.iter().eq(&theirs.operands) || is_swapped())
        && Marks::of_op(func, op).can_merge(cx, Marks::of_op(func, other))
}
