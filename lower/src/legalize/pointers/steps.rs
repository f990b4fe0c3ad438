//! Makes an index of a step from one element of an array to another.
//!
//! ```text
//! ptr_access_chain (access_chain @a, %i), %n    =>    access_chain @a, (iadd %i, %n)
//! ```

use super::rules::Rules;
use crate::Changed;
use crate::support::{Synth, expand_in};
use spirl_ir::analysis::Path;
use spirl_ir::{Context, Error, Func, Function, Module, OpData, OpKind, Role, TypeKind, Value, marks};

/// Does so for the pointers that can't be stepped as they are.
pub(super) fn fold_steps(module: &mut Module, id: Func, rules: Rules) -> Result<Changed, Error> {
    let is_bound = |cx: &Context, func: &Function, op: &OpData| {
        op.kind.is(Role::STEP)
            && op.as_chain().is_some_and(|chain| rules.binds(cx, func.type_of(cx, chain.base)))
    };
    expand_in(module, id, &is_bound, &mut |s, op| Ok(fold(s, op)))
}

fn fold(s: &Synth, op: &OpData) -> Option<Value> {
    let chain = op.as_chain().filter(|chain| chain.base_type.is_none())?;
    let element = chain.element?;
    if s.bits(element) == Some(0) {
        return s.rewrite(OpKind::AccessChain, &[&[chain.base], chain.indices].concat(), &[]);
    }
    let Path { root, indices } = s.look(|func, cx| func.path(cx, chain.base));
    let (&last, outer) = indices.as_ref()?.split_last()?;
    match (s.kind_of(s.pointee_at(root, outer)), s.kind_of(s.ty(chain.base))) {
        (
            TypeKind::Array { stride, .. } | TypeKind::RuntimeArray { stride, .. },
            TypeKind::Pointer { stride: own, .. },
        ) if own.is_none() || stride.is_none() || own == stride => {}
        _ => return None,
    }
    let ty = s.ty(if s.width(s.ty(element)) > s.width(s.ty(last)) { element } else { last });
    let index = s.same(OpKind::IAdd, &[s.index(last, ty), s.index(element, ty)]);
    s.edit(|cursor, id| marks::derive(cursor.func, cursor.cx, chain.base, id));
    s.rewrite(OpKind::AccessChain, &[&[root], outer, &[index], chain.indices].concat(), &[])
}
