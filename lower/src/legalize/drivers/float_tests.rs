//! Tests the bits of a float for NaN and infinity, where a driver may assume that there are none.
//!
//! ```text
//! is_nan %x    =>    ugt (and (bitcast %x), 0x7fffffff), 0x7f800000
//! ```
//!
//! An op that has the licence to assume so stays, as does one whose entry points all ask for them to be kept.

use crate::Changed;
use crate::support::{Synth, expand_where, lane_width};
use spirl_ir::spv::ExecutionMode;
use spirl_ir::{Context, Error, Flags, Function, KindSet, Module, OpData, OpKind, Type, Value};

/// What a value compared with itself shows: whether it is NaN, and whether it is not.
const IF_NAN: [OpKind; 3] = [OpKind::FUnordNotEqual, OpKind::FUnordLessThan, OpKind::FUnordGreaterThan];
const UNLESS_NAN: [OpKind; 3] = [OpKind::FOrdEqual, OpKind::FOrdLessThanEqual, OpKind::FOrdGreaterThanEqual];
const TESTS: KindSet =
    KindSet::of(&[OpKind::IsNan, OpKind::IsInf]).or(KindSet::of(&IF_NAN)).or(KindSet::of(&UNLESS_NAN));

pub fn test_bits(module: &mut Module) -> Result<Changed, Error> {
    if !module.may_have(&TESTS) {
        return Ok(false);
    }
    let is_kept = [16, 32, 64].map(|width| {
        let keeps = |mode: &spirl_ir::Attribute<ExecutionMode>| {
            mode.kind == ExecutionMode::FPFastMathDefault
                || mode.kind == ExecutionMode::SignedZeroInfNanPreserve && mode.literals[..] == [width]
        };
        !module.entry_points.is_empty()
            && module.entry_points.iter().all(|entry| module[entry.func].modes().iter().any(keeps))
    });
    let is_at_risk = |cx: &Context, func: &Function, op: &OpData| {
        !op.flags().contains(if op.kind == OpKind::IsInf { Flags::NOT_INF } else { Flags::NOT_NAN })
            && op.operands.first() == op.operands.last()
            && !op.operands.iter().any(|&x| cx.is_undef(x))
            && lane_width(cx, func.type_of(cx, op.unpack::<1>()[0]))
                .is_some_and(|width| !is_kept[width as usize / 32])
    };
    expand_where(module, &TESTS, is_at_risk, |s, op| Ok(Some(test(s.strictly(), op))))
}

fn test(s: &Synth, op: &OpData) -> Value {
    let [x] = op.unpack();
    // Integers of another width than 32 would need a capability.
    let (bits, infinity) = match s.width(s.ty(x)) {
        64 => (high_words(s, x), 0x7ff0_0000),
        width => {
            let single =
                if width == 16 { s.op(OpKind::FConvert, s.like(s.ty(x), Type::F32), &[x]) } else { x };
            (s.cast(single, s.unsigned(s.ty(x), 32)), 0x7f80_0000)
        }
    };
    let relation = match op.kind {
        OpKind::IsInf => OpKind::IEqual,
        kind if UNLESS_NAN.contains(&kind) => OpKind::ULessThanEqual,
        _ => OpKind::UGreaterThan,
    };
    s.compare_to(relation, s.with_int(OpKind::BitwiseAnd, bits, 0x7fff_ffff), infinity)
}

/// The upper half of each double, with its lowest bit set if any of the lower half is.
fn high_words(s: &Synth, x: Value) -> Value {
    let one = |lane| {
        let words = s.cast(lane, s.vector(Type::U32, 2));
        s.same(OpKind::BitwiseOr, &[s.part(words, 1), s.with_int(OpKind::UMin, s.part(words, 0), 1)])
    };
    match s.lanes(s.ty(x)).1 {
        1 => one(x),
        _ => s.construct(s.unsigned(s.ty(x), 32), &s.parts(x).into_iter().map(one).collect::<Vec<_>>()),
    }
}
