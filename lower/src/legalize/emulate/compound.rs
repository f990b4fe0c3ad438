//! Spells out the ops that are made of several simpler ones, which are then emulated in turn.

use super::lacks::Lacks;
use super::words::lanes;
use crate::support::{Expansion, Synth};
use spirl_ir::spv::Opcode;
use spirl_ir::{Member, OpData, OpKind, Type, TypeKind, Value};

const HALF_DOTS: [OpKind; 2] =
    [OpKind::core(Opcode::FDot2MixAcc32VALVE), OpKind::core(Opcode::FDot2MixAcc16VALVE)];

pub(super) fn expand(s: &Synth, op: &OpData, lacks: &Lacks) -> Expansion {
    if let Some(signs) = signs_of_dot(op.kind) {
        return Ok(Some(dot(s, op, signs)));
    }
    let pair = |parts: [Value; 2]| Some(s.construct(s.result_type(), &parts));
    let one_if = |condition, ty| s.replace_where(condition, 1, s.int(ty, 0));
    Ok(match (op.kind, &op.operands[..]) {
        (OpKind::IAddCarry, &[a, b]) => {
            let sum = s.same(OpKind::IAdd, &[a, b]);
            pair([sum, one_if(s.compare(OpKind::ULessThan, sum, a), s.ty(a))])
        }
        (OpKind::ISubBorrow, &[a, b]) => {
            pair([s.same(OpKind::ISub, &[a, b]), one_if(s.compare(OpKind::ULessThan, a, b), s.ty(a))])
        }
        (OpKind::UMulExtended | OpKind::SMulExtended, &[a, b]) => {
            pair([s.same(OpKind::IMul, &[a, b]), high_product(s, a, b, op.kind == OpKind::SMulExtended)])
        }
        (OpKind::ModfStruct | OpKind::FrexpStruct, &[x]) => {
            pair(split_float(s, op.kind, x, s.part_type(s.result_type(), 1)))
        }
        (OpKind::Modf | OpKind::Frexp, &[x, pointer]) => {
            let kind = if op.kind == OpKind::Modf { OpKind::ModfStruct } else { OpKind::FrexpStruct };
            let [first, second] = split_float(s, kind, x, s.pointee(pointer));
            s.effect(OpKind::Store, &[pointer, second], &[]);
            Some(first)
        }
        (OpKind::Ldexp, &[x, power]) if lacks.lacks(s.lanes(s.ty(power)).0) => {
            // Far short of these bounds, every result is zero or infinite.
            let [least, most] = [-0x7FFF_i64, 0x7FFF].map(|bound| s.int(s.ty(power), bound as u64));
            let power = if s.width(s.ty(power)) == 64 {
                s.same(OpKind::SClamp, &[power, least, most])
            } else {
                power
            };
            s.rewrite(op.kind, &[x, s.sign_extend(power, s.like(s.ty(power), Type::I32))], &[])
        }
        // Vulkan's 32-bit base is all that is left of these.
        (
            OpKind::BitFieldInsert | OpKind::BitFieldSExtract | OpKind::BitFieldUExtract,
            &[ref values @ .., offset, count],
        ) => {
            let field = [offset, count].map(|it| s.zero_extend(it, Type::U32));
            s.rewrite(op.kind, &[values, &field].concat(), &[])
        }
        (kind, &[a, b, sum]) if HALF_DOTS.contains(&kind) => {
            let [a, b, sum] = [a, b, sum].map(|it| as_float(s, it, s.like(s.ty(it), Type::F32)));
            Some(as_float(
                s,
                s.same(OpKind::FAdd, &[s.op(OpKind::Dot, Type::F32, &[a, b]), sum]),
                s.result_type(),
            ))
        }
        _ => None,
    })
}

/// For a dot product of integers, whether each vector is signed.
pub(super) fn signs_of_dot(kind: OpKind) -> Option<[bool; 2]> {
    match kind {
        OpKind::SDot | OpKind::SDotAccSat => Some([true, true]),
        OpKind::SUDot | OpKind::SUDotAccSat => Some([true, false]),
        OpKind::UDot | OpKind::UDotAccSat => Some([false, false]),
        _ => None,
    }
}

fn dot(s: &Synth, op: &OpData, signs: [bool; 2]) -> Value {
    let ty = s.result_type();
    let [a, b] = [0, 1].map(|side| {
        let (vector, is_signed) = (op.operands[side], signs[side]);
        let byte = |at: u64| {
            let kind = if is_signed { OpKind::BitFieldSExtract } else { OpKind::BitFieldUExtract };
            s.same(kind, &[vector, s.int(Type::U32, 8 * at), s.int(Type::U32, 8)])
        };
        let all = if s.lanes(s.ty(vector)).1 == 1 { (0..4).map(byte).collect() } else { lanes(s, vector) };
        all.into_iter().map(move |it| if is_signed { s.sign_extend(it, ty) } else { s.zero_extend(it, ty) })
    });
    let product = s.reduce(OpKind::IAdd, a.zip(b).map(|(a, b)| s.same(OpKind::IMul, &[a, b])));
    let Some(&start) = op.operands.get(2) else { return product };
    let sum = s.same(OpKind::IAdd, &[product, start]);
    if !signs[0] {
        return s.replace_where(s.compare(OpKind::ULessThan, sum, start), u64::MAX, sum);
    }
    let overflows =
        s.same(OpKind::BitwiseAnd, &[product, start].map(|it| s.same(OpKind::BitwiseXor, &[it, sum])));
    let top = u64::from(s.width(ty)) - 1;
    let bound =
        s.with_int(OpKind::BitwiseXor, s.with_int(OpKind::ShiftRightArithmetic, start, top), (1 << top) - 1);
    s.select(s.compare_to(OpKind::SLessThan, overflows, 0), bound, sum)
}

/// The upper half of a product, from the products of halves.
fn high_product(s: &Synth, a: Value, b: Value, is_signed: bool) -> Value {
    let half = u64::from(s.width(s.ty(a))) / 2;
    let (low, high) = (
        |x| s.with_int(OpKind::BitwiseAnd, x, (1 << half) - 1),
        |x| s.with_int(OpKind::ShiftRightLogical, x, half),
    );
    let times_plus = |x, y, carried| s.same(OpKind::IAdd, &[s.same(OpKind::IMul, &[x, y]), carried]);
    let first = times_plus(high(a), low(b), high(s.same(OpKind::IMul, &[low(a), low(b)])));
    let second = times_plus(low(a), high(b), low(first));
    let unsigned = s.same(OpKind::IAdd, &[times_plus(high(a), high(b), high(first)), high(second)]);
    let if_negative =
        |x, y| s.same(OpKind::BitwiseAnd, &[s.with_int(OpKind::ShiftRightArithmetic, x, 2 * half - 1), y]);
    if is_signed {
        s.reduce(OpKind::ISub, [unsigned, if_negative(a, b), if_negative(b, a)])
    } else {
        unsigned
    }
}

/// The two results of `modf` or `frexp`, of which the second is a `second`. Both are exact in a wider float.
fn split_float(s: &Synth, kind: OpKind, x: Value, second: Type) -> [Value; 2] {
    let wide = if s.width(s.ty(x)) < 32 { s.like(s.ty(x), Type::F32) } else { s.ty(x) };
    let other = if kind == OpKind::ModfStruct { wide } else { s.like(wide, Type::I32) };
    let pair = s.cx(|cx| cx.intern_type(TypeKind::Struct { members: [wide, other].map(Member::new).into() }));
    let both = s.piece(kind, pair, &[as_float(s, x, wide)], &[]);
    let last = s.part(both, 1);
    let last =
        if kind == OpKind::ModfStruct { as_float(s, last, second) } else { s.sign_extend(last, second) };
    [as_float(s, s.part(both, 0), s.ty(x)), last]
}

fn as_float(s: &Synth, value: Value, ty: Type) -> Value {
    if s.ty(value) == ty { value } else { s.op(OpKind::FConvert, ty, &[value]) }
}
