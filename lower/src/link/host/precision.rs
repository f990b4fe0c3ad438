//! Gives the licence `RelaxedPrecision`, and takes it up for a device that would not.
//!
//! ```text
//! %c = fmul %a, %b [RelaxedPrecision]    =>    %c = fconvert (fmul (fconvert %a), (fconvert %b))
//! ```
//!
//! Between two such ops the value stays in 16 bits.

use crate::Changed;
use crate::support::has_decoration;
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::{Capability, Decoration};
use spirl_ir::{Attribute, Context, Effects, Error, Function, Module, Op, OpKind, Role, Type, Value, ops};

pub fn relax_floats(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = false;
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        for result in func.ops().filter_map(|op| float_result(func, cx, op)).collect::<Vec<_>>() {
            let licence = Attribute::new(Decoration::RelaxedPrecision, &[]);
            func[result].decorations = cx.with_decoration(func[result].decorations, licence);
            changed = true;
        }
    }
    Ok(changed)
}

pub fn relaxed_to_half(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = false;
    for id in module.funcs().to_vec() {
        let ((func, cx), mut halves) = (module.edit(id), FxHashMap::default());
        changed |= Cursor::new(func, cx).rewrite(|cursor, op| {
            let (wide, half) = in_half(cursor, op, &halves)?;
            halves.insert(wide, half);
            Some(wide)
        });
        func.resolve_aliases();
        let uses = spirl_ir::analysis::Uses::new(func);
        let mut unused: Vec<Value> = halves.into_keys().filter(|&wide| uses.of(wide).is_empty()).collect();
        unused.sort_by_key(|value| value.index());
        let unused: Vec<Op> = unused.into_iter().filter_map(|wide| func.def_op(wide)).collect();
        unused.into_iter().for_each(|op| func.erase(op));
        func.prune_records();
    }
    if changed {
        module.require_capability(Capability::Float16);
    }
    Ok(changed)
}

/// The result of an op that computes 32-bit floats from others, and has a form for 16 bits.
fn float_result(func: &Function, cx: &Context, op: Op) -> Option<Value> {
    let data = &func[op];
    let is_float = |&value: &Value| cx.lanes(func.type_of(cx, value)).0 == Type::F32;
    let is_plain = data.kind.is_float_math()
        && data.kind.is(Role::NUMERIC)
        && data.kind != OpKind::QuantizeToF16
        && !ops::effects_of(cx, func, data).intersects(Effects::CONVERGENT);
    data.result().filter(|result| is_plain && is_float(result) && data.operands.iter().all(is_float))
}

/// The result of the op in 16 bits: widened again, and as it is.
fn in_half(cursor: &mut Cursor, op: Op, halves: &FxHashMap<Value, Value>) -> Option<(Value, Value)> {
    let old = float_result(cursor.func, cursor.cx, op)?;
    let (ty, marks) = (cursor.func[old].ty, cursor.func[old].decorations);
    has_decoration(cursor.cx, marks, Decoration::RelaxedPrecision).then_some(())?;
    let mut operands = cursor.func[op].operands.clone();
    for operand in operands.iter_mut() {
        let narrow = half_type(cursor, *operand);
        let folded = cursor
            .cx
            .is_constant(*operand)
            .then(|| ops::fold(cursor.cx, OpKind::FConvert, &[*operand], &[], narrow));
        let known = halves.get(operand).copied().or(folded.flatten());
        *operand = known.unwrap_or_else(|| cursor.op(OpKind::FConvert, narrow, &[*operand], &[]));
    }
    let copy = cursor.func.insert_copy(cursor.at, op);
    *cursor.func.operands_mut(copy) = operands;
    let half = cursor.func[copy].result()?;
    cursor.func[half].ty = half_type(cursor, old);
    cursor.func[half].decorations =
        cursor.cx.filter_decorations(marks, |it| it.kind != Decoration::RelaxedPrecision);
    Some((cursor.op(OpKind::FConvert, ty, &[half], &[]), half))
}

fn half_type(cursor: &mut Cursor, value: Value) -> Type {
    let count = cursor.cx.lanes(cursor.type_of(value)).1;
    cursor.cx.vector_type(Type::F16, count)
}
