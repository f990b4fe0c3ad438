//! Visits the ops of some kinds, to replace each by a formula. A function without any costs one test.

use super::Synth;
use crate::Changed;
use spirl_ir::marks::{self, Marks};
use spirl_ir::{At, Context, Error, ErrorKind, Func, Function, KindSet, MAX_VALUES, Module, OpData, Value};

/// What a visit gives: a value that takes the op's place, or nothing.
pub type Expansion = Result<Option<Value>, Error>;

/// Visits the ops of these kinds in order. With a kind that has no row, others without one may come too.
#[inline]
pub fn expand(
    module: &mut Module,
    kinds: &KindSet,
    mut visit: impl FnMut(&Synth, &OpData) -> Expansion,
) -> Result<Changed, Error> {
    let mut changed = false;
    for index in 0..module.funcs().len() {
        let id = module.funcs()[index];
        if module[id].kinds().intersects(kinds) {
            changed |= expand_in(module, id, &|_, _, op| kinds.contains(op.kind), &mut visit)?;
        }
    }
    Ok(changed)
}

/// As [`expand`], for kinds that are common, of which few ops are `wanted`.
#[inline]
pub fn expand_where(
    module: &mut Module,
    kinds: &KindSet,
    wanted: impl Fn(&Context, &Function, &OpData) -> bool,
    mut visit: impl FnMut(&Synth, &OpData) -> Expansion,
) -> Result<Changed, Error> {
    let mut changed = false;
    for index in 0..module.funcs().len() {
        let id = module.funcs()[index];
        let func = &module[id];
        if func.kinds().intersects(kinds)
            && func.ops_of(|kind| kinds.contains(kind)).any(|(_, op)| wanted(&module.cx, func, op))
        {
            let wanted =
                |cx: &Context, func: &Function, op: &OpData| kinds.contains(op.kind) && wanted(cx, func, op);
            changed |= expand_in(module, id, &wanted, &mut visit)?;
        }
    }
    Ok(changed)
}

/// Visits the `wanted` ops of one function.
pub fn expand_in(
    module: &mut Module,
    id: Func,
    wanted: &dyn Fn(&Context, &Function, &OpData) -> bool,
    visit: &mut dyn FnMut(&Synth, &OpData) -> Expansion,
) -> Result<Changed, Error> {
    let ((func, cx), mut changed) = (module.edit(id), false);
    for op in func.ops().filter(|&op| wanted(cx, func, &func[op])).collect::<Vec<_>>() {
        func.resolve_operands(op);
        let (data, old_values) = (func[op].clone(), func.value_count());
        let synth = Synth::before(func, cx, op);
        if old_values > MAX_VALUES / 4 {
            return Err(synth.error(ErrorKind::Limit, "the function grows beyond SPIR-V's limit on ids"));
        }
        let replacement = visit(&synth, &data)?;
        changed |= synth.changed.get() || replacement.is_some();
        let (Some(new), Some(old)) = (replacement, data.result()) else { continue };
        let marks = Marks::new(data.flags(), func[old].decorations);
        let new = if !new.is_global() && new.index() >= old_values {
            func[new].name = func[old].name;
            marks::expand(func, cx, marks, new);
            new
        } else {
            marks::replace(func, cx, At::Before(op), marks, new)
        };
        func.replace_op(op, new);
    }
    func.resolve_aliases();
    Ok(changed)
}
