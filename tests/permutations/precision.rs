//! How far a Vulkan device may be from the exact result, after the specification's appendix on SPIR-V.
//!
//! Where that defines an op by a formula, the bound here is a few roundings of the formula's largest term.

use spirl::ir::OpKind;
use std::f64::consts::PI;

/// The floats that go into one case of an op.
pub struct Operands {
    /// Each operand's scalars; none for an operand that is not made of floats.
    pub floats: Vec<Vec<f64>>,
    pub is_ordinary: bool,
}

/// The error that component `c` may have, or `None` if nothing is promised for these operands.
pub fn tolerance(kind: OpKind, width: u32, operands: &Operands, c: usize, exact: f64) -> Option<f64> {
    let is_half = width == 16;
    let per_width = |half: f64, single: f64| if is_half { half } else { single };
    let ulp_at = |epsilon: f64, x: f64| if x == 0.0 { 0.0 } else { epsilon * x.abs().log2().floor().exp2() };
    let own_epsilon =
        if width == 64 { f64::EPSILON } else { per_width(0.5f64.powi(10), f32::EPSILON.into()) };
    // Beyond basic arithmetic, an `f64` need only be as good as an `f32`.
    let epsilon = own_epsilon.max(f32::EPSILON.into());
    let ulps = |count: f64| count * ulp_at(epsilon, exact);
    let at = |operand: usize| operands.floats[operand][c % operands.floats[operand].len()];
    let largest = operands.floats.iter().flatten().fold(1f64, |largest, x| largest.max(x.abs()));
    let formula = |error: f64| Some(error).filter(|_| operands.is_ordinary);
    let terms = |count: f64, degree: i32| formula(count * epsilon * largest.powi(degree));
    let (trigonometric, logarithmic) =
        (per_width(0.5f64.powi(7), 0.5f64.powi(11)), per_width(0.5f64.powi(7), 0.5f64.powi(21)));
    match kind {
        // Correct rounding may go either way.
        OpKind::FAdd
        | OpKind::FSub
        | OpKind::FMul
        | OpKind::VectorTimesScalar
        | OpKind::MatrixTimesScalar
        | OpKind::OuterProduct
        | OpKind::Fract => Some(ulp_at(own_epsilon, exact)),
        OpKind::ConvertSToF | OpKind::ConvertUToF | OpKind::AtomicFAddEXT => Some(ulp_at(own_epsilon, exact)),
        OpKind::FDiv => (at(1).abs().log2().abs() <= per_width(14.0, 126.0)).then(|| ulps(2.5)),
        OpKind::FRem | OpKind::FMod => {
            // At a multiple of the divisor, the result may be off by the whole divisor.
            let quotient = at(0) / at(1);
            terms(8.0, 1).filter(|_| (quotient - quotient.round()).abs() > 8.0 * epsilon * quotient.abs())
        }
        OpKind::Exp | OpKind::Exp2 => Some(ulps(per_width(1.0, 3.0) + 2.0 * at(0).abs() + 0.5)),
        OpKind::Log | OpKind::Log2 => {
            Some(if (0.5..=2.0).contains(&at(0)) { logarithmic } else { ulps(3.5) })
        }
        OpKind::Pow => {
            formula(exact.abs() * (at(1).abs() * logarithmic + (8.0 + 8.0 * exact.log2().abs()) * epsilon))
        }
        OpKind::InverseSqrt => Some(ulps(2.5)),
        OpKind::Sqrt => Some(ulps(6.0)),
        OpKind::Sin | OpKind::Cos => (at(0).abs() <= PI).then_some(trigonometric),
        OpKind::Tan => {
            formula(2.0 * trigonometric * (1.0 + exact * exact) + ulps(3.0)).filter(|_| at(0).abs() <= PI)
        }
        OpKind::Atan | OpKind::Atan2 => formula(ulps(per_width(5.5, 4096.0))),
        OpKind::Asin | OpKind::Acos => {
            formula(ulps(per_width(5.5, 4096.0)) + 8.0 * epsilon / (1.0 - at(0) * at(0)).sqrt())
        }
        OpKind::Sinh | OpKind::Cosh => formula((4.0 + 2.0 * largest) * epsilon * at(0).cosh()),
        OpKind::Tanh => formula((12.0 + 4.0 * largest) * epsilon),
        OpKind::Asinh | OpKind::Acosh | OpKind::Atanh => {
            let steepness = if kind == OpKind::Asinh { 1.0 } else { (1.0 - at(0).abs()).abs().recip() };
            terms(8.0 * steepness.max(1.0), 2).map(|error| error + logarithmic)
        }
        OpKind::Radians | OpKind::Degrees => Some(ulps(3.0)),
        OpKind::UnpackSnorm4x8
        | OpKind::UnpackUnorm4x8
        | OpKind::UnpackSnorm2x16
        | OpKind::UnpackUnorm2x16 => Some(ulps(3.0)),
        OpKind::Length | OpKind::Distance => terms(24.0, 1),
        OpKind::Normalize => formula(12.0 * epsilon),
        OpKind::FaceForward => formula(0.0),
        OpKind::SmoothStep => terms(16.0 / (at(1) - at(0)).min(1.0), 1),
        OpKind::Fma | OpKind::FMix | OpKind::Cross => terms(4.0, 2),
        OpKind::Dot | OpKind::VectorTimesMatrix | OpKind::MatrixTimesVector | OpKind::MatrixTimesMatrix => {
            terms(8.0, 2)
        }
        OpKind::CooperativeMatrixMulAddKHR => formula(32.0 * 0.5f64.powi(10) * 9.0),
        OpKind::Reflect => terms(16.0, 3),
        OpKind::Refract => terms(64.0, 4),
        OpKind::Determinant => terms(24.0, operands.floats[0].len().isqrt() as i32),
        // The error grows with the condition of the matrix, which the size of its inverse shows.
        OpKind::MatrixInverse => terms(256.0 * (1.0 + exact.abs()).powi(2), 2),
        OpKind::GroupNonUniformFAdd => formula(8.0 * own_epsilon * 24.0),
        OpKind::GroupNonUniformFMul => formula(16.0 * ulp_at(own_epsilon, exact)),
        _ => {
            assert!(!kind.is_approximate(), "`{}` needs a bound", kind.name());
            Some(0.0)
        }
    }
}
