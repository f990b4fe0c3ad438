//! The float functions of `OpenCL.std` on Vulkan, against OpenCL's bounds on their errors.
//!
//! `SPIRL_PRECISION_SAMPLES` sets how many random operands each gets, besides the special ones.

use super::functions::{apply, choices};
use std::f64::consts::{FRAC_PI_2, PI};

/// A function, how many operands it has, its bound in ULP, and its value.
type Row = (&'static str, usize, f64, fn([f64; 3]) -> f64);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("round", 1, 0.0, |[x, ..]| x.round()), ("copysign", 2, 0.0, |[x, y, _]| x.copysign(y)),
    ("fmod", 2, 0.0, |[x, y, _]| x % y), ("remainder", 2, 0.0, |[x, y, _]| libm::remainder(x, y)),
    ("fdim", 2, 0.5, |[x, y, _]| if x <= y { 0.0 } else { x - y }), ("fma", 3, 0.5, |[x, y, z]| x.mul_add(y, z)),
    ("logb", 1, 0.0, |[x, ..]| if x.is_normal() { libm::ilogb(x).into() } else { x.abs().log2() }),
    ("sqrt", 1, 3.0, |[x, ..]| x.sqrt()), ("rsqrt", 1, 2.0, |[x, ..]| x.sqrt().recip()),
    ("hypot", 2, 4.0, |[x, y, _]| x.hypot(y)), ("cbrt", 1, 2.0, |[x, ..]| x.cbrt()),
    ("sin", 1, 4.0, |[x, ..]| libm::sin(x)), ("cos", 1, 4.0, |[x, ..]| libm::cos(x)), ("tan", 1, 5.0, |[x, ..]| libm::tan(x)),
    ("sinpi", 1, 4.0, |[x, ..]| sinpi(x)), ("cospi", 1, 4.0, |[x, ..]| cospi(x)), ("tanpi", 1, 6.0, |[x, ..]| sinpi(x) / cospi(x)),
    ("asin", 1, 4.0, |[x, ..]| x.asin()), ("acos", 1, 4.0, |[x, ..]| x.acos()), ("atan", 1, 5.0, |[x, ..]| x.atan()),
    ("asinpi", 1, 5.0, |[x, ..]| x.asin() / PI), ("acospi", 1, 5.0, |[x, ..]| x.acos() / PI),
    ("atanpi", 1, 5.0, |[x, ..]| x.atan() / PI),
    ("atan2", 2, 6.0, |[y, x, _]| y.atan2(x)), ("atan2pi", 2, 6.0, |[y, x, _]| y.atan2(x) / PI),
    ("exp", 1, 3.0, |[x, ..]| x.exp()), ("exp2", 1, 3.0, |[x, ..]| x.exp2()),
    ("exp10", 1, 3.0, |[x, ..]| libm::pow(10.0, x)), ("expm1", 1, 3.0, |[x, ..]| x.exp_m1()),
    ("log", 1, 3.0, |[x, ..]| x.ln()), ("log2", 1, 3.0, |[x, ..]| x.log2()), ("log10", 1, 3.0, |[x, ..]| x.log10()),
    ("log1p", 1, 2.0, |[x, ..]| x.ln_1p()), ("pow", 2, 16.0, |[x, y, _]| x.powf(y)),
    ("sinh", 1, 4.0, |[x, ..]| x.sinh()), ("cosh", 1, 4.0, |[x, ..]| x.cosh()), ("tanh", 1, 5.0, |[x, ..]| x.tanh()),
    ("asinh", 1, 4.0, |[x, ..]| libm::asinh(x)), ("acosh", 1, 4.0, |[x, ..]| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    ("atanh", 1, 5.0, |[x, ..]| libm::atanh(x)),
    ("erf", 1, 16.0, |[x, ..]| libm::erf(x)), ("erfc", 1, 16.0, |[x, ..]| libm::erfc(x)),
    ("tgamma", 1, 16.0, |[x, ..]| libm::tgamma(x)),
    // OpenCL has no bound for it, since it loses all digits near its zeros.
    ("lgamma", 1, 1e5, |[x, ..]| libm::lgamma(x)),
];

fn sinpi(x: f64) -> f64 {
    let rest = libm::remainder(x, 2.0);
    let near = if rest.abs() > 0.5 { 1f64.copysign(rest) - rest } else { rest };
    if near == 0.0 { 0f64.copysign(x) } else { (near * PI).sin() }
}

fn cospi(x: f64) -> f64 {
    let rest = libm::remainder(x, 2.0).abs();
    if rest < 0.25 { (rest * PI).cos() } else { sinpi(0.5 - rest) }
}

/// Special operands, and random ones: near 1, of a middling size, and of any size up to `2^range`.
fn operands(count: usize, range: f64) -> Vec<[f64; 3]> {
    let sizes =
        [0.0, 1.0, 0.5, f64::INFINITY, 3.0, 1e-30, 3e38, 0.499_999_97, 2.0, FRAC_PI_2, 252.898_21, 88.7];
    let sizes = &sizes[..if count == 3 { 4 } else { sizes.len() }];
    let mut cases =
        choices(&sizes.iter().flat_map(|&x| [x, -x]).chain([f64::NAN]).collect::<Vec<_>>(), count);
    let mut state = 1u64;
    let mut unit = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / 2f64.powi(52) - 1.0
    };
    for index in 0..std::env::var("SPIRL_PRECISION_SAMPLES").map_or(200, |text| text.parse().unwrap()) {
        let [x, y, z] =
            [(); 3].map(|()| unit().signum() * (unit() * [1.0, 3.0, 10.0, range][index % 4]).exp2());
        // Such a sum cancels, and such a power is near the end of the range.
        cases.push(if index % 5 == 0 {
            [x, range / x.abs().log2() * unit(), z]
        } else if index % 5 == 1 {
            [x, y, -x * y]
        } else {
            [x, y, z]
        });
    }
    cases
}

/// `run` gives the results of each device. A device may take numbers below `2^(1 - range)` for zero.
fn check(
    precision: i32,
    range: i32,
    round: fn(f64) -> f64,
    run: impl Fn(&Row, &[[f64; 3]]) -> Vec<Vec<f64>>,
) {
    let (mut faults, least) = (Vec::new(), 2f64.powi(1 - range));
    for row @ &(function, count, bound, exact) in ROWS {
        let mut cases: Vec<_> =
            operands(count, (range - 1).into()).into_iter().map(|it| it.map(round)).collect();
        cases.retain(|case| case.iter().all(|&x| x == 0.0 || x.is_nan() || x.abs() >= least));
        let error = |case: [f64; 3], found: f64| match exact(case) {
            exact if exact.is_nan() => f64::from(u8::from(!found.is_nan())) * f64::MAX,
            exact if exact.abs() < least && found.abs() <= least || round(exact) == found => 0.0,
            exact => ((found - exact).abs()
                / libm::scalbn(1.0, libm::ilogb(exact).max(-range) + 1 - precision))
            .min(f64::MAX),
        };
        let results = run(row, &cases);
        let errors = results
            .iter()
            .flat_map(|all| cases.iter().zip(all))
            .map(|(&case, &found)| (error(case, found), case, found));
        let (worst, case, found) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{function}, {precision} bits: {worst:.2} ULP");
        if worst > bound {
            faults.push(format!("{function}{:?} is {found:e}, not {:e}", &case[..count], exact(case)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn singles_are_within_bounds() {
    check(
        24,
        127,
        |x| (x as f32).into(),
        |&(function, count, ..), cases| {
            let cases: Vec<_> = cases.iter().map(|case| case.map(|x| x as f32)).collect();
            let results = apply(function, "OpTypeFloat 32", count, &cases);
            results.into_iter().map(|all| all.into_iter().map(f64::from).collect()).collect()
        },
    );
}

/// What they are held against has errors of its own, so they must be better than their bounds.
#[test]
fn doubles_are_within_bounds() {
    check(53, 1023, |x| x, |&(function, count, ..), cases| apply(function, "OpTypeFloat 64", count, cases));
}
