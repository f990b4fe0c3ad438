//! Results that no device can vouch for: where folding must decline, exact rounding, and OpenCL's functions.

use spirl::ir::OpKind;
use spirl::ops::{Answer, Evaluator, Outcome, fold, fold_approximately};
use spirl::{Env, Module, Type};

type Number = (Type, u64);

fn u32(value: u32) -> Number {
    (Type::U32, value.into())
}

fn i32(value: i32) -> Number {
    (Type::I32, u64::from(value as u32))
}

fn f32(value: f32) -> Number {
    (Type::F32, value.to_bits().into())
}

fn f64(value: f64) -> Number {
    (Type::F64, value.to_bits())
}

fn folded(kind: OpKind, operands: &[Number], ty: Type) -> Option<Number> {
    let cx = &mut Module::new(Env::SPV_1_6).cx;
    let operands: Vec<_> = operands.iter().map(|&(ty, bits)| cx.scalar(ty, bits)).collect();
    fold(cx, kind, &operands, &[], ty).map(|value| (ty, cx.as_bits(value).unwrap()))
}

#[test]
fn folding_declines_what_is_undefined_or_up_to_the_device() {
    let cases: [(OpKind, &[Number], Type); 19] = [
        (OpKind::UDiv, &[u32(1), u32(0)], Type::U32),
        (OpKind::SDiv, &[i32(i32::MIN), i32(-1)], Type::I32),
        (OpKind::SMod, &[i32(i32::MIN), i32(-1)], Type::I32),
        (OpKind::ShiftLeftLogical, &[u32(1), u32(32)], Type::U32),
        (OpKind::ShiftRightArithmetic, &[i32(1), i32(-1)], Type::I32),
        (OpKind::BitFieldUExtract, &[u32(1), u32(30), u32(3)], Type::U32),
        (OpKind::ConvertFToU, &[f32(-1.0)], Type::U32),
        (OpKind::ConvertFToS, &[f32(2147483648.0)], Type::I32),
        (OpKind::ConvertFToS, &[f32(f32::NAN)], Type::I32),
        (OpKind::FAdd, &[f32(f32::INFINITY), f32(f32::NEG_INFINITY)], Type::F32),
        (OpKind::FMul, &[f32(f32::MIN_POSITIVE), f32(0.5)], Type::F32),
        (OpKind::FOrdEqual, &[f32(1e-40), f32(0.0)], Type::BOOL),
        (OpKind::FDiv, &[f32(1.0), f32(0.0)], Type::F32),
        (OpKind::FMin, &[f32(0.0), f32(-0.0)], Type::F32),
        (OpKind::FClamp, &[f32(0.0), f32(2.0), f32(1.0)], Type::F32),
        (OpKind::Round, &[f32(0.5)], Type::F32),
        (OpKind::FConvert, &[f32(0.1)], Type::F16),
        (OpKind::Sin, &[f32(1.0)], Type::F32),
        (OpKind::DPdx, &[f32(1.0)], Type::F32),
    ];
    for (kind, operands, ty) in cases {
        assert_eq!(folded(kind, operands, ty), None, "{}", kind.name());
    }
}

#[test]
fn folding_goes_right_up_to_those_limits() {
    let cases: [(OpKind, &[Number], Number); 14] = [
        (OpKind::SRem, &[i32(-7), i32(3)], i32(-1)),
        (OpKind::SMod, &[i32(-7), i32(3)], i32(2)),
        (OpKind::SMod, &[i32(7), i32(-3)], i32(-2)),
        (OpKind::ShiftRightArithmetic, &[i32(i32::MIN), u32(31)], i32(-1)),
        (OpKind::BitFieldSExtract, &[u32(0x8000_0000), u32(30), u32(2)], u32(-2i32 as u32)),
        (OpKind::BitFieldUExtract, &[u32(u32::MAX), u32(32), u32(0)], u32(0)),
        (OpKind::ConvertFToU, &[f32(-0.75)], u32(0)),
        (OpKind::ConvertFToS, &[f64(-2147483648.5)], i32(i32::MIN)),
        (OpKind::ConvertFToS, &[f64(-9223372036854775808.0)], (Type::I64, 1 << 63)),
        // By way of `f64`, this would become a tie and round down.
        (OpKind::ConvertUToF, &[(Type::U64, (1 << 63) + (1 << 39) + 1)], (Type::F32, 0x5F00_0001)),
        (OpKind::Bitcast, &[f32(f32::from_bits(0x7FA0_0001))], u32(0x7FA0_0001)),
        (OpKind::FMul, &[f32(f32::MAX), f32(2.0)], f32(f32::INFINITY)),
        (OpKind::RoundEven, &[f32(2.5)], f32(2.0)),
        (
            OpKind::ClFma,
            &[f32(1.0 + f32::EPSILON), f32(1.0 - f32::EPSILON), f32(-1.0)],
            f32(-f32::EPSILON * f32::EPSILON),
        ),
    ];
    for (kind, operands, expected) in cases {
        assert_eq!(folded(kind, operands, expected.0), Some(expected), "{}", kind.name());
    }
}

#[test]
fn a_half_is_rounded_once() {
    let tie = 1.0 + 0.5f64.powi(11);
    assert_eq!(
        [tie, tie + f64::EPSILON, -tie - f64::EPSILON].map(|x| x.encode(16).0),
        [0x3C00, 0x3C01, 0xBC01]
    );
}

#[test]
fn composites_are_folded_but_a_large_null_stays_whole() {
    let cx = &mut Module::new(Env::SPV_1_6).cx;
    let [pair, triple] = [2, 3].map(|count| cx.vector_type(Type::U32, count));
    let (zero, seven, null) = (cx.u32(0), cx.u32(7), cx.null(pair));
    let built = fold(cx, OpKind::CompositeConstruct, &[null, seven], &[], triple).unwrap();
    assert_eq!(built, cx.composite(triple, &[zero, zero, seven]));
    let shuffled = fold(cx, OpKind::VectorShuffle, &[built, null], &[2, 4], pair);
    assert_eq!(shuffled, fold(cx, OpKind::CompositeInsert, &[seven, null], &[0], pair));
    assert_eq!(fold(cx, OpKind::CompositeExtract, &[shuffled.unwrap()], &[0], Type::U32), Some(seven));
    let vast = cx.array_type(Type::U32, 1 << 30);
    let null = cx.null(vast);
    assert_eq!(fold(cx, OpKind::CompositeInsert, &[seven, null], &[5], vast), None);
}

#[test]
fn an_evaluator_says_which_invocations_are_undefined() {
    let cx = &mut Module::new(Env::SPV_1_6).cx;
    let pair = cx.vector_type(Type::U32, 2);
    let evaluator = Evaluator::new(cx, OpKind::UDiv, &[pair, pair], &[], pair).unwrap();
    let (mut result, mut outcomes) = ([0; 6], [Outcome::Exact; 3]);
    let worst = evaluator.run(&[&[8, 8, 8, 9, 9, 9], &[1, 2, 4, 3, 0, 9]], &mut result, &mut outcomes);
    assert_eq!((worst, outcomes), (Outcome::Undefined, [Outcome::Exact, Outcome::Undefined, Outcome::Exact]));
    assert_eq!([result[0], result[2], result[3], result[5]], [8, 2, 3, 1]);
}

/// No driver here runs OpenCL's functions, so they are held against GLSL's, which devices do check.
#[test]
fn opencl_functions_agree_with_their_counterparts() {
    let cx = &mut Module::new(Env::SPV_1_6).cx;
    let renamed = [("rint", "round_even"), ("sign", "fsign"), ("rsqrt", "inverse_sqrt"), ("mad", "fma")];
    let on_their_own = ["cl_fract", "cl_modf", "cl_frexp", "cl_clz", "cl_ctz"];
    for kind in
        OpKind::rows().filter(|kind| kind.name().starts_with("cl_") && !on_their_own.contains(&kind.name()))
    {
        let name = kind.name()[3..].trim_end_matches("_common");
        let twin = OpKind::from_name(renamed.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1))
            .unwrap();
        let wanted = |it: &spirl::ops::Permutation| {
            ["(vec3<f32>", "(vec3<u32>"].iter().any(|ty| it.description().contains(ty))
        };
        let signature = kind.permutations().into_iter().find(wanted).unwrap().signature(cx);
        let mut compared = 0;
        for start in [-1.75, 0.125, 1.25] {
            let operand = |(index, parameter): (usize, &spirl::ops::Parameter)| {
                let element = cx.lanes(parameter.ty).0;
                let parts = [0.0, 0.125, 0.0625].map(|step| {
                    let value: f64 = start + step + [0.0, 0.125, 0.5][index];
                    cx.scalar(
                        element,
                        if element == Type::F32 { value.encode(32).0 } else { (value * 16.0) as i64 as u64 },
                    )
                });
                cx.composite(parameter.ty, &parts)
            };
            let operands: Vec<_> = signature.parameters.iter().enumerate().map(operand).collect();
            let both =
                [kind, twin].map(|kind| fold_approximately(cx, kind, &operands, &[], signature.result));
            if let [Some(own), Some(twins)] = both {
                assert_eq!(own, twins, "{} from {start}", kind.name());
                compared += 1;
            }
        }
        assert!(compared > 0, "{}", kind.name());
    }
    assert_eq!(folded(OpKind::ClRound, &[f32(-2.5)], Type::F32), Some(f32(-3.0)));
    assert_eq!([0, 1, 6].map(|x| folded(OpKind::ClClz, &[(Type::U8, x)], Type::U8).unwrap().1), [8, 7, 5]);
    assert_eq!([0, 1, 6].map(|x| folded(OpKind::ClCtz, &[(Type::U8, x)], Type::U8).unwrap().1), [8, 0, 1]);
    let pointer = cx.pointer_type(spirl::spv::StorageClass::Function, Type::F32);
    let (fract, mut result) =
        (Evaluator::new(cx, OpKind::ClFract, &[Type::F32, pointer], &[], Type::F32).unwrap(), [0; 2]);
    fract.run(&[&[f32(-1e-20).1]], &mut result, &mut [Outcome::Exact]);
    assert_eq!(result, [0x3F7F_FFFF, f32(-1.0).1]);
}
