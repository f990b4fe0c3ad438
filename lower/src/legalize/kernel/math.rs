//! Replaces `GLSL.std.450` by `OpenCL.std`, and spells out the core ops that OpenCL has no function for.

use super::packing::{lower_packing, uses_halves};
use crate::Changed;
use crate::legalize::bit_widths::bit_field;
use crate::support::{Synth, expand, expand_where, functions, has_op};
use spirl_ir::spv::{Capability, OpenCl, StorageClass};
use spirl_ir::{Contents, Encoding, Error, KindSet, Module, OpData, OpKind, Type, Value};

/// The ops that OpenCL has under another name. Its own are defined for at least the same operands.
#[rustfmt::skip]
const TWINS: &[(OpKind, OpKind)] = &[
    (OpKind::Round, OpKind::ClRint), (OpKind::RoundEven, OpKind::ClRint),
    (OpKind::Trunc, OpKind::ClTrunc), (OpKind::Floor, OpKind::ClFloor),
    (OpKind::Ceil, OpKind::ClCeil), (OpKind::FAbs, OpKind::ClFAbs),
    (OpKind::SAbs, OpKind::ClSAbs), (OpKind::FSign, OpKind::ClSign),
    (OpKind::Radians, OpKind::ClRadians), (OpKind::Degrees, OpKind::ClDegrees),
    (OpKind::Sin, OpKind::ClSin), (OpKind::Cos, OpKind::ClCos),
    (OpKind::Tan, OpKind::ClTan), (OpKind::Asin, OpKind::ClAsin),
    (OpKind::Acos, OpKind::ClAcos), (OpKind::Atan, OpKind::ClAtan),
    (OpKind::Sinh, OpKind::ClSinh), (OpKind::Cosh, OpKind::ClCosh),
    (OpKind::Tanh, OpKind::ClTanh), (OpKind::Asinh, OpKind::ClAsinh),
    (OpKind::Acosh, OpKind::ClAcosh), (OpKind::Atanh, OpKind::ClAtanh),
    (OpKind::Atan2, OpKind::ClAtan2), (OpKind::Pow, OpKind::ClPow),
    (OpKind::Exp, OpKind::ClExp), (OpKind::Log, OpKind::ClLog),
    (OpKind::Exp2, OpKind::ClExp2), (OpKind::Log2, OpKind::ClLog2),
    (OpKind::Sqrt, OpKind::ClSqrt), (OpKind::InverseSqrt, OpKind::ClRsqrt),
    (OpKind::FMin, OpKind::ClFMin), (OpKind::FMax, OpKind::ClFMax),
    (OpKind::NMin, OpKind::ClFMin), (OpKind::NMax, OpKind::ClFMax),
    (OpKind::UMin, OpKind::ClUMin), (OpKind::UMax, OpKind::ClUMax),
    (OpKind::SMin, OpKind::ClSMin), (OpKind::SMax, OpKind::ClSMax),
    (OpKind::FClamp, OpKind::ClFClamp), (OpKind::NClamp, OpKind::ClFClamp),
    (OpKind::UClamp, OpKind::ClUClamp), (OpKind::SClamp, OpKind::ClSClamp),
    (OpKind::Step, OpKind::ClStep), (OpKind::SmoothStep, OpKind::ClSmoothStep),
    (OpKind::Fma, OpKind::ClFma), (OpKind::Length, OpKind::ClLength),
    (OpKind::Distance, OpKind::ClDistance), (OpKind::Cross, OpKind::ClCross),
    (OpKind::Normalize, OpKind::ClNormalize),
];

pub fn lower_math(module: &mut Module) -> Result<(), Error> {
    let has_halves = functions(module).any(|func| {
        let mut values = func.ops_unordered().flat_map(|(_, op)| op.operands.iter().chain(op.results()));
        values.any(|&value| module.cx.holds(func.type_of(&module.cx, value), Contents::FLOAT16))
    });
    // Pointers to half floats need less than values do, and the emitter does not tell the two apart.
    if !has_halves && has_op(module, |op| uses_halves(op.kind)) {
        module.require_capability(Capability::Float16Buffer);
    }
    expand_where(module, &KindSet::ALL, |_, _, op| !op.kind.is_control() && !op.operands.is_empty(), lower)
        .map(drop)
}

/// LLVM finds reversals of bits in plain OpenCL C, and a kernel has an op for them only by an extension.
pub fn lower_reversals(module: &mut Module) -> Result<Changed, Error> {
    if module.capabilities().contains(&Capability::BitInstructions) {
        return Ok(false);
    }
    expand(module, &const { KindSet::of(&[OpKind::BitReverse]) }, |s, op| {
        Ok(Some(reverse(s, op.operands[0])))
    })
}

fn lower(s: &Synth, op: &OpData) -> Result<Option<Value>, Error> {
    let ([x], ty) = (op.unpack(), s.result_type());
    let replacement = match TWINS.iter().find(|twins| twins.0 == op.kind) {
        Some(&(_, twin)) => Some(s.op(twin, ty, &op.operands)),
        None if matches!(op.kind, OpKind::Bitcast | OpKind::PtrEqual | OpKind::PtrNotEqual) => {
            by_way_of_address(s, op)
        }
        None => lower_packing(s, op.kind, x).or_else(|| lower_float(s, op)).or_else(|| lower_integer(s, op)),
    };
    if replacement.is_none() && matches!(op.kind.encoding(), Encoding::Glsl(_)) {
        return s.refuse("OpenCL has no such function");
    }
    Ok(replacement)
}

/// The versions that OpenCL takes can't compare pointers, nor cast them from and to vectors.
fn by_way_of_address(s: &Synth, op: &OpData) -> Option<Value> {
    let ([x], ty) = (op.unpack(), s.result_type());
    let is_pointer = |ty| s.cx(|cx| cx.storage_class(ty).is_some());
    let address = |pointer| s.op(OpKind::ConvertPtrToU, Type::U64, &[pointer]);
    Some(match op.kind {
        OpKind::PtrEqual => s.compare(OpKind::IEqual, address(x), address(op.named("b")?)),
        OpKind::PtrNotEqual => s.compare(OpKind::INotEqual, address(x), address(op.named("b")?)),
        _ if is_pointer(ty) && s.lanes(s.ty(x)).1 > 1 => {
            s.op(OpKind::ConvertUToPtr, ty, &[s.cast(x, Type::U64)])
        }
        _ if is_pointer(s.ty(x)) && s.lanes(ty).1 > 1 => s.cast(address(x), ty),
        _ => return None,
    })
}

fn lower_float(s: &Synth, op: &OpData) -> Option<Value> {
    let ty = s.result_type();
    let mul = |a, b| s.same(OpKind::FMul, &[a, s.splat(b, s.lanes(s.ty(a)).1)]);
    let sub = |a, b| s.same(OpKind::FSub, &[a, b]);
    let dot = |a, b| match s.lanes(s.ty(a)) {
        (_, 1) => mul(a, b),
        (lane, _) => s.op(OpKind::Dot, lane, &[a, b]),
    };
    let is_negative = |x| s.compare(OpKind::FOrdLessThan, x, s.float(s.ty(x), 0.0));
    Some(match (op.kind, &op.operands[..]) {
        (OpKind::Fract, &[x]) => sub(x, s.same(OpKind::ClFloor, &[x])),
        // OpenCL's own is undefined outside the range from 0 to 1.
        (OpKind::FMix, &[x, y, a]) => s.same(OpKind::FAdd, &[mul(x, sub(s.float(ty, 1.0), a)), mul(y, a)]),
        (OpKind::Ldexp, &[x, exponent]) => {
            s.same(OpKind::ClLdexp, &[x, s.sign_extend(exponent, s.like(ty, Type::U32))])
        }
        (OpKind::Modf | OpKind::Frexp, &[x, pointer]) => {
            let [first, second] = in_two(s, op.kind == OpKind::Frexp, x, s.pointee(pointer));
            s.effect(OpKind::Store, &[pointer, second], &[]);
            first
        }
        (OpKind::ModfStruct | OpKind::FrexpStruct, &[x]) => {
            s.construct(ty, &in_two(s, op.kind == OpKind::FrexpStruct, x, s.part_type(ty, 1)))
        }
        (OpKind::FaceForward, &[normal, incident, reference]) => {
            s.select(is_negative(dot(reference, incident)), normal, s.same(OpKind::FNegate, &[normal]))
        }
        (OpKind::Reflect, &[incident, normal]) => {
            let along = dot(normal, incident);
            sub(incident, mul(normal, s.same(OpKind::FAdd, &[along, along])))
        }
        (OpKind::Refract, &[incident, normal, eta]) => {
            let lane = s.lanes(ty).0;
            let eta = if s.ty(eta) == lane { eta } else { s.op(OpKind::FConvert, lane, &[eta]) };
            let (one, cosine) = (s.float(lane, 1.0), dot(normal, incident));
            let k = sub(one, mul(mul(eta, eta), sub(one, mul(cosine, cosine))));
            let bend = s.same(OpKind::FAdd, &[mul(eta, cosine), s.same(OpKind::ClSqrt, &[k])]);
            s.select(is_negative(k), s.float(ty, 0.0), sub(mul(incident, eta), mul(normal, bend)))
        }
        _ => return None,
    })
}

/// The two results of `frexp` or `modf`. OpenCL gives the second through a pointer.
fn in_two(s: &Synth, is_frexp: bool, x: Value, second: Type) -> [Value; 2] {
    let (kind, held) =
        if is_frexp { (OpKind::ClFrexp, s.like(second, Type::U32)) } else { (OpKind::ClModf, second) };
    let variable = s.op(OpKind::Variable, s.cx(|cx| cx.pointer_type(StorageClass::Function, held)), &[]);
    [s.same(kind, &[x, variable]), s.sign_extend(s.op(OpKind::Load, held, &[variable]), second)]
}

fn lower_integer(s: &Synth, op: &OpData) -> Option<Value> {
    let (ty, own) = (s.result_type(), s.ty(*op.operands.first()?));
    let last_bit = u64::from(s.width(own)).wrapping_sub(1);
    let highest = |x| s.same(OpKind::ISub, &[s.int(own, last_bit), s.same(OpKind::ClClz, &[x])]);
    let is_below = |a, b| s.select(s.compare(OpKind::ULessThan, a, b), s.int(own, 1), s.int(own, 0));
    let product =
        |high, a, b| s.construct(ty, &[s.same(OpKind::IMul, &[a, b]), s.same(OpKind::opencl(high), &[a, b])]);
    Some(match (op.kind, &op.operands[..]) {
        (OpKind::SSign, &[x]) => s.same(OpKind::ClSClamp, &[x, s.int(ty, u64::MAX), s.int(ty, 1)]),
        (OpKind::FindUMsb, &[x]) => highest(x),
        (OpKind::FindSMsb, &[x]) => {
            highest(s.same(OpKind::BitwiseXor, &[x, s.with_int(OpKind::ShiftRightArithmetic, x, last_bit)]))
        }
        (OpKind::FindILsb, &[x]) => highest(s.same(OpKind::BitwiseAnd, &[x, s.same(OpKind::SNegate, &[x])])),
        (OpKind::BitFieldInsert | OpKind::BitFieldSExtract | OpKind::BitFieldUExtract, _) => bit_field(s, op),
        (OpKind::BitReverse, &[x]) => reverse(s, x),
        (OpKind::IAddCarry, &[a, b]) => {
            let sum = s.same(OpKind::IAdd, &[a, b]);
            s.construct(ty, &[sum, is_below(sum, a)])
        }
        (OpKind::ISubBorrow, &[a, b]) => s.construct(ty, &[s.same(OpKind::ISub, &[a, b]), is_below(a, b)]),
        (OpKind::UMulExtended, &[a, b]) => product(OpenCl::u_mul_hi, a, b),
        (OpKind::SMulExtended, &[a, b]) => product(OpenCl::s_mul_hi, a, b),
        // Drivers hand these to LLVM, which wants one width throughout.
        (OpKind::BitCount, &[x]) if own != ty => s.zero_extend(s.same(op.kind, &[x]), ty),
        (OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic, &[x, by])
            if s.ty(by) != ty =>
        {
            s.same(op.kind, &[x, s.zero_extend(by, ty)])
        }
        _ => return None,
    })
}

/// Swaps neighbouring bits, then pairs of them, and so on.
fn reverse(s: &Synth, x: Value) -> Value {
    (0..s.width(s.ty(x)).ilog2()).fold(x, |x, round| {
        let span = 1 << round;
        let low_groups = u64::MAX / ((1 << span) + 1);
        let up = s.with_int(OpKind::ShiftLeftLogical, s.with_int(OpKind::BitwiseAnd, x, low_groups), span);
        let down = s.with_int(OpKind::BitwiseAnd, s.with_int(OpKind::ShiftRightLogical, x, span), low_groups);
        s.same(OpKind::BitwiseOr, &[up, down])
    })
}
