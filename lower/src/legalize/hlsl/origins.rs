//! Leads an op that was given a copy of an input or an image back to the variable.
//!
//! ```text
//! %v = load @uv;  interpolate_at_centroid (call @stand_in(%v))    =>    interpolate_at_centroid @uv
//! ```

use super::stand_ins::{StandIns, interpolates};
use crate::Changed;
use crate::manager::each_function;
use crate::support::branches::{again, select};
use rustc_hash::FxHashSet;
use spirl_builder::rewrite::Cursor;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::StorageClass;
use spirl_ir::{At, Error, ErrorKind, Module, Op, OpData, OpKind, Role, Type, Value};
use std::ops::Range;

/// How many copies, swizzles, extractions and choices a value is followed through.
const MAX_STEPS: u32 = 256;

pub(super) fn restore(module: &mut Module, stand_ins: &StandIns) -> Result<(), Error> {
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        let mut calls = Vec::new();
        for op in func.ops().collect::<Vec<_>>() {
            func.resolve_operands(op);
            calls.extend(stand_ins.argument(&func[op]).map(|_| op));
            let call = func[op].operands.first().and_then(|&first| func.def_op(first));
            let Some(copy) = call.and_then(|call| stand_ins.argument(&func[call])) else { continue };
            let cursor = &mut Cursor::before(func, cx, op);
            let (new, what) = match interpolates(cursor.func[op].kind) {
                true => (interpolated(cursor, op, copy, &mut { MAX_STEPS }), "an input"),
                false => (texel(cursor, op, copy), "one descriptor"),
            };
            let Some(new) = new else {
                let message =
                    format!("`{}` needs {what}, and this can't be traced to one", func[op].kind.name());
                return Err(func
                    .error_at(cx, op, ErrorKind::Invalid, message)
                    .with_help("pass it on unchanged"));
            };
            func.replace_op(op, new);
        }
        calls.into_iter().for_each(|call| func.erase(call));
        func.resolve_aliases();
        func.prune_records();
    }
    Ok(())
}

/// Makes a choice among its parts of each load that picks at run time from a local that such a copy is in.
///
/// The local can then be taken apart.
pub(super) fn spell_out_tables(module: &mut Module, stand_ins: &StandIns) -> Changed {
    each_function(module, |module, id| {
        let (func, cx) = module.edit(id);
        let mut pending: Vec<Value> = func.ops().filter_map(|op| stand_ins.argument(&func[op])).collect();
        let (mut seen, mut tables) = (FxHashSet::default(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let Some(maker) = func.def_op(value).filter(|&op| seen.insert(op)) else { continue };
            match func[maker].pointer().filter(|_| func[maker].kind == OpKind::Load) {
                Some(pointer) => tables.extend(Some(func.root(cx, pointer)).filter(|root| !root.is_global())),
                None => pending
                    .extend(moved_by(&func[maker]).into_iter().flat_map(|at| &func[maker].operands[at])),
            }
        }
        let changed = Cursor::new(func, cx).rewrite(|cursor, op| {
            let pointer = cursor.func[op].pointer().filter(|_| cursor.func[op].kind == OpKind::Load)?;
            let path = cursor.func.path(cursor.cx, pointer);
            let indices = path.indices.filter(|all| all.iter().any(|&it| cursor.cx.as_bits(it).is_none()))?;
            let (_, whole) =
                cursor.cx.as_pointer(cursor.type_of(path.root)).filter(|_| tables.contains(&path.root))?;
            chosen(cursor, path.root, whole, &indices, &mut { MAX_STEPS })
        });
        func.resolve_aliases();
        changed
    })
}

/// The part that some indices lead to, loaded only through chains of constants.
fn chosen(
    cursor: &mut Cursor,
    pointer: Value,
    ty: Type,
    indices: &[Value],
    steps: &mut u32,
) -> Option<Value> {
    *steps = steps.checked_sub(1)?;
    let Some((&index, rest)) = indices.split_first() else {
        return Some(cursor.op(OpKind::Load, ty, &[pointer], &[]));
    };
    let mut all = None;
    for position in
        cursor.cx.as_u32(index).map_or(0..=cursor.cx.part_count(ty)?.checked_sub(1)?, |it| it..=it)
    {
        let (part, number) =
            (cursor.cx.part_type(ty, position)?, cursor.cx.scalar(cursor.type_of(index), position.into()));
        let to_part = cursor.cx.pointer_type(StorageClass::Function, part);
        let chain = cursor.op(OpKind::AccessChain, to_part, &[pointer, number], &[]);
        let own = chosen(cursor, chain, part, rest, steps)?;
        all = Some(all.map_or(own, |other| {
            let is_this = cursor.op(OpKind::IEqual, Type::BOOL, &[index, number], &[]);
            select(cursor, is_this, own, other)
        }));
    }
    all
}

/// Which operands an op only moves into its result, if that is all that it does.
fn moved_by(op: &OpData) -> Option<Range<usize>> {
    match op.kind {
        OpKind::Select => Some(1..3),
        OpKind::CompositeExtract | OpKind::VectorExtractDynamic | OpKind::CopyObject => Some(0..1),
        OpKind::VectorInsertDynamic => Some(0..2),
        kind => kind.is(Role::REARRANGE).then_some(0..op.operands.len()),
    }
}

fn texel(cursor: &mut Cursor, op: Op, image: Value) -> Option<Value> {
    let pointer = source(cursor, image, StorageClass::UniformConstant, &mut { MAX_STEPS })?;
    let (texel, of_image) = (with_first(cursor, op, pointer)?, Marks::of(cursor.func, cursor.cx, image));
    marks::expand(cursor.func, cursor.cx, of_image, texel);
    Some(texel)
}

/// What `op` gives for a value. Interpolating a swizzle or a choice is swizzling or choosing what is interpolated.
fn interpolated(cursor: &mut Cursor, op: Op, value: Value, steps: &mut u32) -> Option<Value> {
    *steps = steps.checked_sub(1)?;
    let Some(maker) = cursor.func.def_op(value) else { return value.is_global().then_some(value) };
    let (data, ty) = (cursor.func[maker].clone(), cursor.type_of(value));
    let is_number = |it: &Value| cursor.cx.width(cursor.cx.lanes(cursor.type_of(*it)).0).is_some();
    let Some(moved) = moved_by(&data).filter(|moved| data.operands[moved.clone()].iter().all(is_number))
    else {
        let pointer = source(cursor, value, StorageClass::Input, steps)?;
        let result = with_first(cursor, op, pointer)?;
        cursor.func[result].ty = ty;
        return Some(result);
    };
    let mut operands = data.operands.clone();
    for position in moved.clone() {
        let part = data.operands[position];
        let done = (moved.start..position).find(|&at| data.operands[at] == part).map(|at| operands[at]);
        operands[position] = done.or_else(|| interpolated(cursor, op, part, steps))?;
    }
    again(cursor, maker, &operands)
}

/// The pointer of this class that a value could be loaded through. It may be a choice, which legalising makes a branch.
fn source(cursor: &mut Cursor, value: Value, storage: StorageClass, steps: &mut u32) -> Option<Value> {
    *steps = steps.checked_sub(1)?;
    let (value, ty) = (cursor.func.resolve(value), cursor.cx.pointer_type(storage, cursor.type_of(value)));
    let maker = cursor.func.def_op(value)?;
    let data = cursor.func[maker].clone();
    match (data.kind, &data.operands[..]) {
        (OpKind::Load, &[from, ..]) => {
            (cursor.cx.storage_class(cursor.type_of(from)) == Some(storage)).then_some(from)
        }
        (OpKind::CopyObject, &[copied]) => source(cursor, copied, storage, steps),
        (OpKind::CompositeExtract, &[whole]) => {
            let mut operands = vec![source(cursor, whole, storage, steps)?];
            operands
                .extend(cursor.cx.literals(data.literals()).to_vec().into_iter().map(|it| cursor.cx.u32(it)));
            Some(cursor.op(OpKind::AccessChain, ty, &operands, &[]))
        }
        (OpKind::Select, &[condition, a, b]) if cursor.type_of(condition) == Type::BOOL => {
            let (a, b) = (source(cursor, a, storage, steps)?, source(cursor, b, storage, steps)?);
            Some(select(cursor, condition, a, b))
        }
        (OpKind::If | OpKind::Switch | OpKind::Scope, _) => {
            let (position, here) = (data.results().iter().position(|&it| it == value)?, cursor.at);
            for exit in cursor.func.ops().filter(|&op| cursor.func.exits(op, maker)).collect::<Vec<_>>() {
                cursor.at = At::Before(exit);
                let pointer = source(cursor, cursor.func.operand(exit, position), storage, steps)?;
                cursor.func.operands_mut(exit).push(pointer);
            }
            cursor.at = here;
            Some(cursor.func.add_result(maker, ty))
        }
        _ => None,
    }
}

/// An op once more, with another first operand.
fn with_first(cursor: &mut Cursor, op: Op, first: Value) -> Option<Value> {
    let copy = cursor.func.insert_copy(cursor.at, op);
    cursor.func.operands_mut(copy)[0] = first;
    cursor.func[copy].result()
}
