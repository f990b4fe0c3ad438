//! Access chains, and loads from constant tables.

use super::{Rewrite, made_by};
use crate::FuncContext;
use spirl_ir::analysis::Path;
use spirl_ir::spv::{Decoration, StorageClass};
use spirl_ir::{GlobalKind, Literals, Op};

/// The longest chain that merging makes. SPIR-V allows 255 indices, and each merge copies them all.
const MAX_INDICES: usize = 16;

/// A chain without indices is its base, and a chain on a chain is one chain.
pub(super) fn chain(cx: &FuncContext, op: Op) -> Option<Rewrite> {
    let (kind, outer) = (cx.func[op].kind, cx.func[op].as_plain_chain()?);
    if outer.indices.is_empty() {
        return Some(Rewrite::Value(outer.base));
    }
    let inner = &cx.func[made_by(cx, outer.base, kind)?].operands;
    let merged = inner.iter().chain(outer.indices).copied();
    (inner.len() + outer.indices.len() < MAX_INDICES)
        .then(|| Rewrite::Op(kind, merged.collect(), Literals::NONE))
}

/// A load at constant indices from a variable that starts as a constant and can't be written.
#[inline]
pub(super) fn load_of_table(cx: &mut FuncContext, op: Op) -> Option<Rewrite> {
    let pointer = cx.func[op].pointer().filter(|_| cx.facts.is_kernel)?;
    let Path { root, indices: Some(indices) } = cx.func.path(cx.cx, pointer) else { return None };
    let &GlobalKind::Variable { initializer: Some(table) } = cx.cx.global_kind(root)? else { return None };
    let global = cx.cx.global(root);
    // An OpenGL uniform has an initialiser that the host may overwrite, and linking may replace an export.
    let is_fixed = cx.cx.storage_class(global.ty) == Some(StorageClass::UniformConstant)
        && cx.cx.decoration(global.decorations, Decoration::LinkageAttributes).is_none();
    if !is_fixed || !cx.cx.is_constant(table) || cx.is_volatile(op) {
        return None;
    }
    indices
        .iter()
        .try_fold(table, |whole, &index| cx.cx.constant_part(whole, cx.cx.as_u32(index)?))
        .map(Rewrite::Value)
}
