//! Splits a `copy_memory` into a load and a store, for the passes that treat its two sides differently.

use super::Synth;
use spirl_ir::spv::MemoryAccess;
use spirl_ir::{OpData, OpKind, Value};

/// How many literals the first mask of memory operands takes, itself included.
pub fn first_mask_length(literals: &[u32]) -> usize {
    literals.first().map_or(0, |&mask| 1 + usize::from(MemoryAccess(mask).contains(MemoryAccess::Aligned)))
}

/// Replaces a `copy_memory` by a load and a store, each with its share of the memory operands.
pub fn load_and_store(s: &Synth, op: &OpData) -> Option<Value> {
    let literals = s.literals(op);
    let (first, second) = literals.split_at(first_mask_length(&literals));
    // The scope of availability comes first, whether there is one mask or two.
    let [target, source] = op.unpack();
    let mut scopes = op.operands[s.cx(|cx| op.access_scopes(cx))].iter().copied();
    let mut side = |pointer, words: &[u32], own: MemoryAccess, other: MemoryAccess| {
        let mut words = words.to_vec();
        words.iter_mut().take(1).for_each(|mask| *mask &= !other.0);
        let scope =
            words.first().filter(|&&mask| MemoryAccess(mask).contains(own)).and_then(|_| scopes.next());
        ([pointer].into_iter().chain(scope).collect::<Vec<_>>(), words)
    };
    let (mut target, written) =
        side(target, first, MemoryAccess::MakePointerAvailable, MemoryAccess::MakePointerVisible);
    let second = if second.is_empty() { first } else { second };
    let (source, read) =
        side(source, second, MemoryAccess::MakePointerVisible, MemoryAccess::MakePointerAvailable);
    let (from, to) = (s.pointee(source[0]), s.pointee(target[0]));
    let value = s.op_with(OpKind::Load, from, &source, &read);
    target.insert(1, if from == to { value } else { s.op(OpKind::CopyLogical, to, &[value]) });
    s.effect(OpKind::Store, &target, &written);
    s.erase()
}
