//! Replaces `GLSL.std.450` by `OpenCL.std`, and spells out the core ops that OpenCL has no function for.

use super::packing::{lower_packing, uses_halves};
use crate::Changed;
use crate::legalize::bit_widths::bit_field;
use crate::support::{Synth, expand, expand_where, functions, has_op};
use spirl_ir::spv::{Capability, OpenCl, StorageClass};
use spirl_ir::{Contents, Encoding, Error, KindSet, Module, OpData, OpKind as K, Type, Value};

/// The ops that OpenCL has under another name. Its own are defined for at least the same operands.
#[rustfmt::skip]
const TWINS: &[(K, K)] = &[
    (K::Round, K::ClRint), (K::RoundEven, K::ClRint), (K::Trunc, K::ClTrunc), (K::Floor, K::ClFloor),
    (K::Ceil, K::ClCeil), (K::FAbs, K::ClFAbs), (K::SAbs, K::ClSAbs), (K::FSign, K::ClSign),
    (K::Radians, K::ClRadians), (K::Degrees, K::ClDegrees), (K::Sin, K::ClSin), (K::Cos, K::ClCos),
    (K::Tan, K::ClTan), (K::Asin, K::ClAsin), (K::Acos, K::ClAcos), (K::Atan, K::ClAtan),
    (K::Sinh, K::ClSinh), (K::Cosh, K::ClCosh), (K::Tanh, K::ClTanh), (K::Asinh, K::ClAsinh),
    (K::Acosh, K::ClAcosh), (K::Atanh, K::ClAtanh), (K::Atan2, K::ClAtan2), (K::Pow, K::ClPow),
    (K::Exp, K::ClExp), (K::Log, K::ClLog), (K::Exp2, K::ClExp2), (K::Log2, K::ClLog2),
    (K::Sqrt, K::ClSqrt), (K::InverseSqrt, K::ClRsqrt), (K::FMin, K::ClFMin), (K::FMax, K::ClFMax),
    (K::NMin, K::ClFMin), (K::NMax, K::ClFMax), (K::UMin, K::ClUMin), (K::UMax, K::ClUMax),
    (K::SMin, K::ClSMin), (K::SMax, K::ClSMax), (K::FClamp, K::ClFClamp), (K::NClamp, K::ClFClamp),
    (K::UClamp, K::ClUClamp), (K::SClamp, K::ClSClamp), (K::Step, K::ClStep), (K::SmoothStep, K::ClSmoothStep),
    (K::Fma, K::ClFma), (K::Length, K::ClLength), (K::Distance, K::ClDistance), (K::Cross, K::ClCross),
    (K::Normalize, K::ClNormalize),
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
    expand(module, &const { KindSet::of(&[K::BitReverse]) }, |s, op| Ok(Some(reverse(s, op.operands[0]))))
}

fn lower(s: &Synth, op: &OpData) -> Result<Option<Value>, Error> {
    let ([x], ty) = (op.unpack(), s.result_type());
    let replacement = match TWINS.iter().find(|twins| twins.0 == op.kind) {
        Some(&(_, twin)) => Some(s.op(twin, ty, &op.operands)),
        None if matches!(op.kind, K::Bitcast | K::PtrEqual | K::PtrNotEqual) => by_way_of_address(s, op),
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
    let address = |pointer| s.op(K::ConvertPtrToU, Type::U64, &[pointer]);
    Some(match op.kind {
        K::PtrEqual => s.compare(K::IEqual, address(x), address(op.named("b")?)),
        K::PtrNotEqual => s.compare(K::INotEqual, address(x), address(op.named("b")?)),
        _ if is_pointer(ty) && s.lanes(s.ty(x)).1 > 1 => s.op(K::ConvertUToPtr, ty, &[s.cast(x, Type::U64)]),
        _ if is_pointer(s.ty(x)) && s.lanes(ty).1 > 1 => s.cast(address(x), ty),
        _ => return None,
    })
}

fn lower_float(s: &Synth, op: &OpData) -> Option<Value> {
    let ty = s.result_type();
    let mul = |a, b| s.same(K::FMul, &[a, s.splat(b, s.lanes(s.ty(a)).1)]);
    let sub = |a, b| s.same(K::FSub, &[a, b]);
    let dot = |a, b| match s.lanes(s.ty(a)) {
        (_, 1) => mul(a, b),
        (lane, _) => s.op(K::Dot, lane, &[a, b]),
    };
    let is_negative = |x| s.compare(K::FOrdLessThan, x, s.float(s.ty(x), 0.0));
    Some(match (op.kind, &op.operands[..]) {
        (K::Fract, &[x]) => sub(x, s.same(K::ClFloor, &[x])),
        // OpenCL's own is undefined outside the range from 0 to 1.
        (K::FMix, &[x, y, a]) => s.same(K::FAdd, &[mul(x, sub(s.float(ty, 1.0), a)), mul(y, a)]),
        (K::Ldexp, &[x, exponent]) => {
            s.same(K::ClLdexp, &[x, s.sign_extend(exponent, s.like(ty, Type::U32))])
        }
        (K::Modf | K::Frexp, &[x, pointer]) => {
            let [first, second] = in_two(s, op.kind == K::Frexp, x, s.pointee(pointer));
            s.effect(K::Store, &[pointer, second], &[]);
            first
        }
        (K::ModfStruct | K::FrexpStruct, &[x]) => {
            s.construct(ty, &in_two(s, op.kind == K::FrexpStruct, x, s.part_type(ty, 1)))
        }
        (K::FaceForward, &[normal, incident, reference]) => {
            s.select(is_negative(dot(reference, incident)), normal, s.same(K::FNegate, &[normal]))
        }
        (K::Reflect, &[incident, normal]) => {
            let along = dot(normal, incident);
            sub(incident, mul(normal, s.same(K::FAdd, &[along, along])))
        }
        (K::Refract, &[incident, normal, eta]) => {
            let lane = s.lanes(ty).0;
            let eta = if s.ty(eta) == lane { eta } else { s.op(K::FConvert, lane, &[eta]) };
            let (one, cosine) = (s.float(lane, 1.0), dot(normal, incident));
            let k = sub(one, mul(mul(eta, eta), sub(one, mul(cosine, cosine))));
            let bend = s.same(K::FAdd, &[mul(eta, cosine), s.same(K::ClSqrt, &[k])]);
            s.select(is_negative(k), s.float(ty, 0.0), sub(mul(incident, eta), mul(normal, bend)))
        }
        _ => return None,
    })
}

/// The two results of `frexp` or `modf`. OpenCL gives the second through a pointer.
fn in_two(s: &Synth, is_frexp: bool, x: Value, second: Type) -> [Value; 2] {
    let (kind, held) = if is_frexp { (K::ClFrexp, s.like(second, Type::U32)) } else { (K::ClModf, second) };
    let variable = s.op(K::Variable, s.cx(|cx| cx.pointer_type(StorageClass::Function, held)), &[]);
    [s.same(kind, &[x, variable]), s.sign_extend(s.op(K::Load, held, &[variable]), second)]
}

fn lower_integer(s: &Synth, op: &OpData) -> Option<Value> {
    let (ty, own) = (s.result_type(), s.ty(*op.operands.first()?));
    let last_bit = u64::from(s.width(own)).wrapping_sub(1);
    let highest = |x| s.same(K::ISub, &[s.int(own, last_bit), s.same(K::ClClz, &[x])]);
    let is_below = |a, b| s.select(s.compare(K::ULessThan, a, b), s.int(own, 1), s.int(own, 0));
    let product = |high, a, b| s.construct(ty, &[s.same(K::IMul, &[a, b]), s.same(K::opencl(high), &[a, b])]);
    Some(match (op.kind, &op.operands[..]) {
        (K::SSign, &[x]) => s.same(K::ClSClamp, &[x, s.int(ty, u64::MAX), s.int(ty, 1)]),
        (K::FindUMsb, &[x]) => highest(x),
        (K::FindSMsb, &[x]) => {
            highest(s.same(K::BitwiseXor, &[x, s.with_int(K::ShiftRightArithmetic, x, last_bit)]))
        }
        (K::FindILsb, &[x]) => highest(s.same(K::BitwiseAnd, &[x, s.same(K::SNegate, &[x])])),
        (K::BitFieldInsert | K::BitFieldSExtract | K::BitFieldUExtract, _) => bit_field(s, op),
        (K::BitReverse, &[x]) => reverse(s, x),
        (K::IAddCarry, &[a, b]) => {
            let sum = s.same(K::IAdd, &[a, b]);
            s.construct(ty, &[sum, is_below(sum, a)])
        }
        (K::ISubBorrow, &[a, b]) => s.construct(ty, &[s.same(K::ISub, &[a, b]), is_below(a, b)]),
        (K::UMulExtended, &[a, b]) => product(OpenCl::u_mul_hi, a, b),
        (K::SMulExtended, &[a, b]) => product(OpenCl::s_mul_hi, a, b),
        // Drivers hand these to LLVM, which wants one width throughout.
        (K::BitCount, &[x]) if own != ty => s.zero_extend(s.same(op.kind, &[x]), ty),
        (K::ShiftLeftLogical | K::ShiftRightLogical | K::ShiftRightArithmetic, &[x, by])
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
        let up = s.with_int(K::ShiftLeftLogical, s.with_int(K::BitwiseAnd, x, low_groups), span);
        let down = s.with_int(K::BitwiseAnd, s.with_int(K::ShiftRightLogical, x, span), low_groups);
        s.same(K::BitwiseOr, &[up, down])
    })
}
