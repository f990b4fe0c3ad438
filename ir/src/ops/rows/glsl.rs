//! `GLSL.std.450`.

use super::*;

// The transcendental functions have no `f64` form.
const NARROW_1: &str = "<T: f16 | f32, N>(vec<N, T>) -> vec<N, T>";
const NARROW_2: &str = "<T: f16 | f32, N>(vec<N, T>, vec<N, T>) -> vec<N, T>";
// Legalisation builds the searches of other widths from those of 32 bits.
const FIND: &str = "<T: int, N>(vec<N, T>) -> vec<N, ~T>";
const PACK_4: &str = "(vec<4, f32>) -> int32";
const PACK_2: &str = "(vec<2, f32>) -> int32";
const UNPACK_4: &str = "(int32) -> vec<4, f32>";
const UNPACK_2: &str = "(int32) -> vec<2, f32>";

rows! { glsl_methods in glsl(Glsl);
    Round round(x) [FLOAT_1].math()
        .eval(|l| l.floats(|[x]| Marked::chosen_if(x.fract().abs() == 0.5, libm::roundeven(x))));
    RoundEven round_even(x) [FLOAT_1].math().eval(|l| l.floats(|[x]| libm::roundeven(x)));
    Trunc trunc(x) [FLOAT_1].math().eval(|l| l.floats(|[x]| libm::trunc(x)));
    Floor floor(x) [FLOAT_1].math().eval(|l| l.floats(|[x]| libm::floor(x)));
    Ceil ceil(x) [FLOAT_1].math().eval(|l| l.floats(|[x]| libm::ceil(x)));
    Fract fract(x) [FLOAT_1].math().eval(|l| l.map(f::fract));
    FAbs fabs(x) [FLOAT_1].math().eval(|l| l.floats(|[x]| x.abs())).is(Role::CHEAP);
    SAbs sabs(x) [INT_1].eval(|l| l.map(|[x]| x.s().unsigned_abs()));
    FSign fsign(x) [FLOAT_1].math().eval(|l| l.floats(f::sign));
    SSign ssign(x) [INT_1].eval(|l| l.map(|[x]| x.s().signum()));

    Radians radians(degrees) [NARROW_1].approximate().eval(|l| l.floats(|[x]| x.to_radians()));
    Degrees degrees(radians) [NARROW_1].approximate().eval(|l| l.floats(|[x]| x.to_degrees()));
    Sin sin(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::sin(x)));
    Cos cos(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::cos(x)));
    Tan tan(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::tan(x)));
    Asin asin(x) [NARROW_1].approximate()
        .eval(|l| l.floats(|[x]| Marked::defined_if(x.abs() <= 1.0, libm::asin(x))));
    Acos acos(x) [NARROW_1].approximate()
        .eval(|l| l.floats(|[x]| Marked::defined_if(x.abs() <= 1.0, libm::acos(x))));
    Atan atan(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::atan(x)));
    Sinh sinh(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::sinh(x)));
    Cosh cosh(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::cosh(x)));
    Tanh tanh(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::tanh(x)));
    Asinh asinh(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::asinh(x)));
    Acosh acosh(x) [NARROW_1].approximate()
        .eval(|l| l.floats(|[x]| Marked::defined_if(x >= 1.0, libm::acosh(x))));
    Atanh atanh(x) [NARROW_1].approximate()
        .eval(|l| l.floats(|[x]| Marked::defined_if(x.abs() < 1.0, libm::atanh(x))));
    Atan2 atan2(y, x) [NARROW_2].approximate()
        .eval(|l| l.floats(|[y, x]| Marked::defined_if(x != 0.0 || y != 0.0, libm::atan2(y, x))));
    Pow pow(x, y) [NARROW_2].approximate()
        .eval(|l| l.floats(|[x, y]| Marked::defined_if(x > 0.0 || x == 0.0 && y > 0.0, libm::pow(x, y))));
    Exp exp(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::exp(x)));
    Log log(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| Marked::defined_if(x > 0.0, libm::log(x))));
    Exp2 exp2(x) [NARROW_1].approximate().eval(|l| l.floats(|[x]| libm::exp2(x)));
    Log2 log2(x) [NARROW_1].approximate()
        .eval(|l| l.floats(|[x]| Marked::defined_if(x > 0.0, libm::log2(x))));
    Sqrt sqrt(x) [FLOAT_1].approximate().eval(|l| l.floats(|[x]| Marked::defined_if(x >= 0.0, x.sqrt())));
    InverseSqrt inverse_sqrt(x) [FLOAT_1].approximate()
        .eval(|l| l.floats(|[x]| Marked::defined_if(x > 0.0, x.sqrt().recip())));

    Determinant determinant(matrix) ["<T: float, N>(mat<N, N, T>) -> T"].approximate()
        .eval(|l| l.parts(f::determinant));
    MatrixInverse matrix_inverse(matrix) ["<T: float, N>(mat<N, N, T>) -> mat<N, N, T>"].approximate()
        .eval(|l| l.parts(f::inverse));

    Modf modf_to(x, whole) ["<T: float, N>(vec<N, T>, ptr<?Function, vec<N, T>, write>) -> vec<N, T>"]
        .math().writes().eval(f::modf);
    ModfStruct modf(x) ["<T: float, N>(vec<N, T>) -> pair<vec<N, T>, vec<N, T>>"].math().eval(f::modf);
    Frexp frexp_to(x, exponent) ["<T: float, N>(vec<N, T>, ptr<?Function, vec<N, ?i32>, write>) -> vec<N, T>"]
        .math().writes().eval(f::frexp);
    FrexpStruct frexp(x) ["<T: float, N>(vec<N, T>) -> pair<vec<N, T>, vec<N, ?i32>>"].math().eval(f::frexp);
    Ldexp ldexp(x, exponent) ["<T: float, N>(vec<N, T>, vec<N, ?i32>) -> vec<N, T>"].math()
        .eval(|l| l.map(f::ldexp));

    FMin fmin(a, b) [FLOAT_2].math().eval(|l| l.floats(f::float_min)).is(Role::CHEAP);
    FMax fmax(a, b) [FLOAT_2].math().eval(|l| l.floats(f::float_max)).is(Role::CHEAP);
    NMin nmin(a, b) [FLOAT_2].math().eval(|l| l.floats(f::number_min));
    NMax nmax(a, b) [FLOAT_2].math().eval(|l| l.floats(f::number_max));
    UMin umin(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.u().min(b.u()))).is(Role::CHEAP);
    UMax umax(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.u().max(b.u()))).is(Role::CHEAP);
    SMin smin(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.s().min(b.s()))).is(Role::CHEAP);
    SMax smax(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.s().max(b.s()))).is(Role::CHEAP);
    FClamp fclamp(x, low, high) [FLOAT_3].math()
        .eval(|l| l.floats(|x| f::clamp(x, [f::float_min, f::float_max]))).is(Role::CHEAP);
    NClamp nclamp(x, low, high) [FLOAT_3].math()
        .eval(|l| l.floats(|x| f::clamp(x, [f::number_min, f::number_max])));
    UClamp uclamp(x, low, high) [INT_3]
        .eval(|l| l.map(|[x, low, high]| f::int_clamp(x.u(), low.u(), high.u())));
    SClamp sclamp(x, low, high) [INT_3]
        .eval(|l| l.map(|[x, low, high]| f::int_clamp(x.s(), low.s(), high.s())));
    FMix mix(x, y, a) [FLOAT_3].approximate().eval(|l| l.floats(|[x, y, a]| x * (1.0 - a) + y * a));
    Step step(edge, x) [FLOAT_2].math().eval(|l| l.floats(f::step));
    SmoothStep smooth_step(low, high, x) [FLOAT_3].approximate().eval(|l| l.floats(f::smooth_step));
    // A device may round the product too.
    Fma fma(a, b, c) [FLOAT_3].contracts().approximate().eval(|l| l.map(f::fma)).is(Role::CHEAP);

    PackSnorm4x8 pack_snorm4x8(vector) [PACK_4].math()
        .eval(|l| f::pack(l, |x, width| f::to_norm(x, width, true)));
    PackUnorm4x8 pack_unorm4x8(vector) [PACK_4].math()
        .eval(|l| f::pack(l, |x, width| f::to_norm(x, width, false)));
    PackSnorm2x16 pack_snorm2x16(vector) [PACK_2].math()
        .eval(|l| f::pack(l, |x, width| f::to_norm(x, width, true)));
    PackUnorm2x16 pack_unorm2x16(vector) [PACK_2].math()
        .eval(|l| f::pack(l, |x, width| f::to_norm(x, width, false)));
    PackHalf2x16 pack_half2x16(vector) [PACK_2].math().eval(|l| f::pack(l, f::to_half));
    PackDouble2x32 pack_double2x32(vector) ["(vec<2, int32>) -> f64"].math().eval(f::bitcast);
    UnpackSnorm4x8 unpack_snorm4x8(bits) [UNPACK_4].approximate()
        .eval(|l| f::unpack(l, |x| f::from_norm(x, true)));
    UnpackUnorm4x8 unpack_unorm4x8(bits) [UNPACK_4].approximate()
        .eval(|l| f::unpack(l, |x| f::from_norm(x, false)));
    UnpackSnorm2x16 unpack_snorm2x16(bits) [UNPACK_2].approximate()
        .eval(|l| f::unpack(l, |x| f::from_norm(x, true)));
    UnpackUnorm2x16 unpack_unorm2x16(bits) [UNPACK_2].approximate()
        .eval(|l| f::unpack(l, |x| f::from_norm(x, false)));
    UnpackHalf2x16 unpack_half2x16(bits) [UNPACK_2].math().eval(|l| f::unpack(l, f::from_half));
    UnpackDouble2x32 unpack_double2x32(x) ["(f64) -> vec<2, int32>"].eval(f::bitcast);

    Length length(x) [LENGTH].approximate().eval(|l| l.parts(f::length));
    Distance distance(a, b) [DISTANCE].approximate().eval(|l| l.parts(f::distance));
    Cross cross(a, b) ["<T: float>(vec<3, T>, vec<3, T>) -> vec<3, T>"].approximate()
        .eval(|l| l.parts(f::cross));
    Normalize normalize(x) [FLOAT_1].approximate().eval(|l| l.parts(f::normalize));
    FaceForward face_forward(normal, incident, reference) [FLOAT_3].approximate()
        .eval(|l| l.parts(|x, c| if f::dot(x, 2, 1) < 0.0 { x.f(0, c) } else { -x.f(0, c) }));
    Reflect reflect(incident, normal) [FLOAT_2].approximate()
        .eval(|l| l.parts(|x, c| x.f(0, c) - 2.0 * f::dot(x, 1, 0) * x.f(1, c)));
    Refract refract(incident, normal, eta)
        ["<T: float, N>(vec<N, T>, vec<N, T>, ?T) -> vec<N, T>"].approximate().eval(|l| l.parts(f::refract));

    FindILsb find_lsb(x) [FIND].eval(|l| l.map(|[x]| f::highest_bit(x.u() & x.u().wrapping_neg())));
    FindSMsb find_smsb(x) [FIND].eval(|l| l.map(|[x]| f::highest_bit((x.s() ^ x.s() >> 63) as u64)));
    FindUMsb find_umsb(x) [FIND].eval(|l| l.map(|[x]| f::highest_bit(x.u())));

    InterpolateAtCentroid interpolate_at_centroid(input)
        ["<T: ?f32, N>(ptr<Input, vec<N, T>>) -> vec<N, T>"].only(Stages::FRAGMENT).reads();
    // Devices find these from derivatives.
    InterpolateAtSample interpolate_at_sample(input, sample)
        ["<T: ?f32, N>(ptr<Input, vec<N, T>>, int32) -> vec<N, T>"]
        .only(Stages::FRAGMENT).reads().convergent();
    InterpolateAtOffset interpolate_at_offset(input, offset)
        ["<T: ?f32, N>(ptr<Input, vec<N, T>>, vec<2, ?f32>) -> vec<N, T>"]
        .only(Stages::FRAGMENT).reads().convergent();
}
