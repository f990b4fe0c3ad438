//! Leads an op that was given a copy of an input or an image back to the variable.
//!
//! ```text
//! %v = load @uv;  interpolate_at_centroid (call @stand_in(%v))    =>    interpolate_at_centroid @uv
//! ```

use super::stand_ins::{StandIns, interpolates};
use spirl_builder::rewrite::Cursor;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Error, ErrorKind, Module, Op, OpKind, Operands, Role, Value};

/// How many copies, swizzles and extractions a value is followed through.
const MAX_STEPS: u32 = 6;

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
                true => (interpolated(cursor, op, copy, MAX_STEPS), "an input"),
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

fn texel(cursor: &mut Cursor, op: Op, image: Value) -> Option<Value> {
    let pointer = source(cursor, image, StorageClass::UniformConstant, MAX_STEPS)?;
    let (texel, of_image) = (with_first(cursor, op, pointer)?, Marks::of(cursor.func, cursor.cx, image));
    marks::expand(cursor.func, cursor.cx, of_image, texel);
    Some(texel)
}

/// What `op` gives for a value. Interpolating a swizzle is swizzling what is interpolated.
fn interpolated(cursor: &mut Cursor, op: Op, value: Value, steps: u32) -> Option<Value> {
    let ty = cursor.type_of(value);
    if let Some(pointer) = source(cursor, value, StorageClass::Input, steps) {
        let result = with_first(cursor, op, pointer)?;
        cursor.func[result].ty = ty;
        return Some(result);
    }
    let Some(maker) = cursor.func.def_op(value) else { return value.is_global().then_some(value) };
    let data = cursor.func[maker].clone();
    let takes_lanes =
        data.operands.iter().all(|&it| cursor.cx.width(cursor.cx.lanes(cursor.type_of(it)).0).is_some());
    (takes_lanes && (data.kind.is(Role::REARRANGE) || data.kind == OpKind::CompositeExtract)).then_some(())?;
    let steps = steps.checked_sub(1)?;
    let mut operands = Operands::new();
    for (position, &part) in data.operands.iter().enumerate() {
        let done =
            data.operands[..position].iter().position(|&earlier| earlier == part).map(|at| operands[at]);
        operands.push(done.or_else(|| interpolated(cursor, op, part, steps))?);
    }
    let copy = cursor.func.insert_copy(cursor.at, maker);
    *cursor.func.operands_mut(copy) = operands;
    cursor.func[copy].result()
}

/// The pointer of this class that a value could be loaded through.
fn source(cursor: &mut Cursor, value: Value, storage: StorageClass, steps: u32) -> Option<Value> {
    let (data, steps) = (cursor.func[cursor.func.def_op(value)?].clone(), steps.checked_sub(1)?);
    let first = cursor.func.resolve(*data.operands.first()?);
    match data.kind {
        OpKind::Load => (cursor.cx.storage_class(cursor.type_of(first)) == Some(storage)).then_some(first),
        OpKind::CopyObject => source(cursor, first, storage, steps),
        OpKind::CompositeExtract => {
            let mut operands = vec![source(cursor, first, storage, steps)?];
            operands
                .extend(cursor.cx.literals(data.literals()).to_vec().into_iter().map(|it| cursor.cx.u32(it)));
            let ty = cursor.cx.pointer_type(storage, cursor.type_of(value));
            Some(cursor.op(OpKind::AccessChain, ty, &operands, &[]))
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
