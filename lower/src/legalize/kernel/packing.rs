//! The packing functions of `GLSL.std.450`, and the conversions to half floats that need no `cl_khr_fp16`.

use crate::support::Synth;
use spirl_ir::spv::{FPRoundingMode, OpenCl, StorageClass};
use spirl_ir::{OpKind, Type, Value};

/// Whether the op's expansion has pointers to half floats.
pub fn uses_halves(kind: OpKind) -> bool {
    matches!(kind, OpKind::PackHalf2x16 | OpKind::UnpackHalf2x16 | OpKind::QuantizeToF16)
}

/// The expansion of an op on `x`, if it is one of these.
pub fn lower_packing(s: &Synth, kind: OpKind, x: Value) -> Option<Value> {
    let ty = s.result_type();
    Some(match kind {
        OpKind::PackSnorm4x8 | OpKind::PackSnorm2x16 => pack(s, x, true),
        OpKind::PackUnorm4x8 | OpKind::PackUnorm2x16 => pack(s, x, false),
        OpKind::UnpackSnorm4x8 | OpKind::UnpackSnorm2x16 => unpack(s, x, true),
        OpKind::UnpackUnorm4x8 | OpKind::UnpackUnorm2x16 => unpack(s, x, false),
        OpKind::PackDouble2x32 | OpKind::UnpackDouble2x32 => s.cast(x, ty),
        OpKind::PackHalf2x16 => s.cast(lane_by_lane(s, x, Type::U16, |lane| to_half(s, lane)), ty),
        OpKind::UnpackHalf2x16 => {
            lane_by_lane(s, s.cast(x, s.vector(Type::U16, 2)), Type::F32, |lane| from_half(s, lane))
        }
        OpKind::QuantizeToF16 => lane_by_lane(s, x, Type::F32, |lane| {
            // What is too small for a normal half becomes a zero of its sign.
            let bits = to_half(s, lane);
            let is_small = s.is_zero(s.with_int(OpKind::BitwiseAnd, bits, 0x7C00));
            from_half(s, s.select(is_small, s.with_int(OpKind::BitwiseAnd, bits, 0x8000), bits))
        }),
        _ => return None,
    })
}

fn lane_by_lane(s: &Synth, x: Value, lane: Type, convert: impl Fn(Value) -> Value) -> Value {
    match s.lanes(s.ty(x)).1 {
        1 => convert(x),
        count => s.construct(s.vector(lane, count), &s.parts(x).into_iter().map(convert).collect::<Vec<_>>()),
    }
}

/// The vector of integers that fills a word, for a vector of floats, and the integer that stands for 1.
fn fields(s: &Synth, floats: Type, is_signed: bool) -> (Type, Value) {
    let width = 32 / s.lanes(floats).1;
    (s.unsigned(floats, width), s.float(floats, f64::from((1u32 << (width - u32::from(is_signed))) - 1)))
}

fn pack(s: &Synth, x: Value, is_signed: bool) -> Value {
    let (ty, (fields, one)) = (s.ty(x), fields(s, s.ty(x), is_signed));
    let clamped =
        s.same(OpKind::ClFClamp, &[x, s.float(ty, if is_signed { -1.0 } else { 0.0 }), s.float(ty, 1.0)]);
    let rounded = s.same(OpKind::ClRint, &[s.same(OpKind::FMul, &[clamped, one])]);
    s.cast(
        s.op(if is_signed { OpKind::ConvertFToS } else { OpKind::ConvertFToU }, fields, &[rounded]),
        Type::U32,
    )
}

fn unpack(s: &Synth, x: Value, is_signed: bool) -> Value {
    let (ty, (fields, one)) = (s.result_type(), fields(s, s.result_type(), is_signed));
    let whole =
        s.op(if is_signed { OpKind::ConvertSToF } else { OpKind::ConvertUToF }, ty, &[s.cast(x, fields)]);
    let scaled = s.same(OpKind::FDiv, &[whole, one]);
    if is_signed { s.same(OpKind::ClFMax, &[scaled, s.float(ty, -1.0)]) } else { scaled }
}

/// A local of 16 bits, and its address as that of a half float.
fn half_variable(s: &Synth, first: &[Value]) -> (Value, Value) {
    let [bits, half] =
        [Type::U16, Type::F16].map(|ty| s.cx(|cx| cx.pointer_type(StorageClass::Function, ty)));
    let variable = s.op(OpKind::Variable, bits, first);
    (variable, s.cast(variable, half))
}

fn to_half(s: &Synth, x: Value) -> Value {
    let (variable, half) = half_variable(s, &[]);
    s.effect(
        OpKind::opencl(OpenCl::vstore_half_r),
        &[x, s.int(Type::U64, 0), half],
        &[FPRoundingMode::RTE.0],
    );
    s.op(OpKind::Load, Type::U16, &[variable])
}

fn from_half(s: &Synth, bits: Value) -> Value {
    s.op(OpKind::opencl(OpenCl::vload_half), Type::F32, &[s.int(Type::U64, 0), half_variable(s, &[bits]).1])
}
