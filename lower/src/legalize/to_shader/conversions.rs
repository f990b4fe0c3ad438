//! Conversions that saturate or round, and the tests on floats that only a kernel has.

use super::formula::Term;
use crate::support::{Expansion, Synth};
use spirl_ir::spv::{Decoration, ExecutionMode, FPRoundingMode as Rounding, Opcode};
use spirl_ir::{Attribute, Decorations, Flags, Func, Module, OpData, OpKind, Type};

const SIGNED_TO_UNSIGNED: OpKind = OpKind::core(Opcode::SatConvertSToU);
const UNSIGNED_TO_SIGNED: OpKind = OpKind::core(Opcode::SatConvertUToS);
const LESS_OR_GREATER: OpKind = OpKind::core(Opcode::LessOrGreater);

pub fn lower(s: &Synth, op: &OpData) -> Expansion {
    let (Some(&x), Some(result)) = (op.operands.first(), op.result()) else { return Ok(None) };
    let (x, lane) = (Term::new(s, x), s.lanes(s.result_type()).0);
    let (saturates, rounding) = s.look(|func, cx| {
        let marks = func[result].decorations;
        let saturates = cx.decoration(marks, Decoration::SaturatedConversion).is_some();
        (saturates, cx.decoration_word(marks, Decoration::FPRoundingMode).map(Rounding))
    });
    let other = || x.with(op.operands[1]);
    let new = match (op.kind, rounding) {
        (OpKind::IsFinite, _) => x.is_finite(),
        (OpKind::IsNormal, _) => {
            let (magnitude, infinity) = x.magnitude();
            x.is_finite() & (magnitude & infinity).gt(0)
        }
        (OpKind::SignBitSet, _) => x.is_negative(),
        (OpKind::Ordered, _) => !(x.is_nan() | other().is_nan()),
        (OpKind::Unordered, _) => x.is_nan() | other().is_nan(),
        (LESS_OR_GREATER, _) => x.is(OpKind::FOrdNotEqual, other()),
        (SIGNED_TO_UNSIGNED, _) => saturated(x, [true, false], lane),
        (UNSIGNED_TO_SIGNED, _) => saturated(x, [false, true], lane),
        (OpKind::SConvert | OpKind::UConvert, _) if saturates => {
            saturated(x, [op.kind == OpKind::SConvert; 2], lane)
        }
        (OpKind::ConvertFToS | OpKind::ConvertFToU, _) if saturates || rounding.is_some() => {
            to_integer(x, op.kind, lane, rounding, saturates)
        }
        (OpKind::FConvert, Some(_)) if u64::from(s.width(lane)) > x.width() => x.convert(op.kind, lane),
        (OpKind::FConvert, Some(rounding)) if lane == Type::F16 => {
            half_bits(x, rounding).convert(OpKind::UConvert, Type::U16).cast(s.result_type())
        }
        (OpKind::FConvert | OpKind::ConvertSToF | OpKind::ConvertUToF, Some(Rounding::RTE)) => {
            x.convert(op.kind, lane)
        }
        (OpKind::FConvert, Some(rounding)) => {
            let (bits, is_exact) = towards_zero(x);
            bits.unless(!is_exact & is_away(x.is_negative(), rounding), bits + 1).cast(s.result_type())
        }
        (OpKind::ConvertSToF | OpKind::ConvertUToF, Some(rounding)) if lane == Type::F16 => {
            let bits = half_bits(from_integer(x, op.kind, Type::F32, rounding), rounding);
            bits.convert(OpKind::UConvert, Type::U16).cast(s.result_type())
        }
        (OpKind::ConvertSToF | OpKind::ConvertUToF, Some(rounding)) => {
            from_integer(x, op.kind, lane, rounding)
        }
        (_, Some(_)) => return s.refuse("Vulkan can't round this conversion in a chosen direction"),
        _ => return Ok(None),
    };
    // The formula has met the demands on the op.
    s.edit(|cursor, _| cursor.func[result].decorations = Decorations::NONE);
    Ok(Some(new.value))
}

/// Marks each strict conversion to a narrower float, which a driver would else cancel against the way back.
pub fn keep_roundings(module: &mut Module, id: Func) {
    let (func, cx) = module.edit(id);
    // With defaults of its own, a shader may not have the mark.
    if func.modes().iter().any(|mode| mode.kind == ExecutionMode::FPFastMathDefault) {
        return;
    }
    for op in func.ops().filter(|&op| func[op].kind == OpKind::FConvert).collect::<Vec<_>>() {
        let width = |value| cx.width(cx.lanes(func.type_of(cx, value)).0);
        if let Some(result) = func[op].result().filter(|&it| width(it) < width(func[op].operands[0]))
            && !func[op].flags().contains(Flags::CONTRACT)
            && cx.decoration(func[result].decorations, Decoration::FPFastMathMode).is_none()
        {
            let mark = Attribute::new(Decoration::NoContraction, &[]);
            func[result].decorations = cx.with_decoration(func[result].decorations, mark);
        }
    }
}

/// The greatest number of this width.
fn greatest(width: u64, is_signed: bool) -> u64 {
    u64::MAX >> (64 - width + u64::from(is_signed))
}

fn saturated<'a, 's>(x: Term<'a, 's>, [is_signed, becomes_signed]: [bool; 2], lane: Type) -> Term<'a, 's> {
    let (s, most) = (x.s, greatest(x.s.width(lane).into(), becomes_signed));
    let is_narrowed = most < greatest(x.width(), is_signed);
    let x = match (is_signed, becomes_signed) {
        (true, false) => x.zip(OpKind::SMax, 0),
        (true, true) if is_narrowed => x.zip(OpKind::SMax, !most),
        _ => x,
    };
    let x = if is_narrowed { x.zip(if is_signed { OpKind::SMin } else { OpKind::UMin }, most) } else { x };
    let ty = s.like(x.ty(), lane);
    x.with(if is_signed { s.sign_extend(x.value, ty) } else { s.zero_extend(x.value, ty) })
}

fn to_integer<'a, 's>(
    x: Term<'a, 's>,
    kind: OpKind,
    lane: Type,
    rounding: Option<Rounding>,
    saturates: bool,
) -> Term<'a, 's> {
    let x = if x.width() == 16 { x.convert(OpKind::FConvert, Type::F32) } else { x };
    let x = match rounding {
        Some(Rounding::RTE) => x.map(OpKind::RoundEven),
        Some(Rounding::RTP) => x.map(OpKind::Ceil),
        Some(Rounding::RTN) => x.map(OpKind::Floor),
        _ => x,
    };
    if !saturates {
        return x.convert(kind, lane);
    }
    let is_signed = kind == OpKind::ConvertFToS;
    let most = greatest(x.s.width(lane).into(), is_signed);
    let beyond = 2f64.powi(most.count_ones() as i32);
    let is_high = x.is(OpKind::FOrdGreaterThanEqual, beyond);
    let within = x.zip(OpKind::NMax, if is_signed { -beyond } else { 0.0 }).unless(is_high | x.is_nan(), 0.0);
    within.convert(kind, lane).unless(is_high, most)
}

/// The bits that the float can't hold are cut off first, so that the conversion itself is exact.
fn from_integer<'a, 's>(x: Term<'a, 's>, kind: OpKind, lane: Type, rounding: Rounding) -> Term<'a, 's> {
    let precision = if lane == Type::F64 { 53 } else { 24 };
    if x.width() <= precision {
        return x.convert(kind, lane);
    }
    let is_negative = x.is_negative() & x.number(u64::from(kind == OpKind::ConvertSToF)).eq(1);
    let size = x.unless(is_negative, -x);
    let lost = (size.map(OpKind::FindUMsb) - (precision - 1)).zip(OpKind::SMax, 0);
    let kept = size >> lost << lost;
    let float = kept.convert(OpKind::ConvertUToF, lane);
    let float =
        float.unless(kept.lt(size) & is_away(is_negative, rounding), (float.bits() + 1).cast(float.ty()));
    float.unless(is_negative, -float)
}

/// Whether a directed rounding goes away from zero.
fn is_away<'a, 's>(is_negative: Term<'a, 's>, rounding: Rounding) -> Term<'a, 's> {
    match rounding {
        Rounding::RTP => !is_negative,
        Rounding::RTN => is_negative,
        _ => is_negative.number(0),
    }
}

/// The bits of the `f32` that an `f64` is cut to, and whether that loses nothing.
fn towards_zero<'a, 's>(x: Term<'a, 's>) -> (Term<'a, 's>, Term<'a, 's>) {
    let (size, least) = (x.magnitude().0, f64::from(f32::from_bits(1)).to_bits());
    // A denormal keeps fewer bits.
    let lost = (-(size >> 52).zip(OpKind::UMin, 897) + 926).zip(OpKind::UMin, 52);
    let kept =
        (size >> lost << lost).unless(size.lt(least), 0).zip(OpKind::UMin, f64::from(f32::MAX).to_bits());
    let kept = kept.unless(!x.is_finite(), size);
    (kept.cast(x.ty()).with_sign_of(x).convert(OpKind::FConvert, Type::F32).bits(), kept.eq(size))
}

/// The bits of the `f16` that a wider float rounds to, in a `u32`. Vulkan's own conversion rounds as it likes.
pub fn half_bits<'a, 's>(x: Term<'a, 's>, rounding: Rounding) -> Term<'a, 's> {
    // An odd last bit keeps in mind that more followed.
    let x = match x.width() {
        64 => {
            let (bits, is_exact) = towards_zero(x);
            (bits | 1).unless(is_exact, bits)
        }
        _ => x,
    };
    let x = x.cast(x.s.like(x.ty(), Type::F32));
    let magnitude = x.magnitude().0;
    let exponent = magnitude >> 23;
    let is_tiny = exponent.lt(113);
    let fraction = ((magnitude & 0x7f_ffff) | 1 << 23).unless(exponent.eq(0), magnitude);
    let wide = (magnitude - (112 << 23)).unless(is_tiny, fraction);
    let lost = exponent.number(13).unless(is_tiny, (-exponent + 126).zip(OpKind::UMin, 31));
    let (kept, one) = (wide >> lost, wide.number(1));
    let rest = wide - (kept << lost);
    let (goes_up, overflows) = match rounding {
        Rounding::RTE => ((rest + (kept & 1)).gt(one << (lost - 1)), is_tiny.number(1)),
        _ => (rest.gt(0) & is_away(x.is_negative(), rounding), is_away(x.is_negative(), rounding)),
    };
    let most = one.number(0x7bff).unless(overflows | !x.is_finite(), 0x7c00);
    kept.unless(goes_up, kept + 1).zip(OpKind::UMin, most).unless(x.is_nan(), 0x7e00) | (x.bits() >> 31 << 15)
}
