//! Arithmetic, bits, logic, comparisons, conversions and matrices.

use super::*;

const UINT_2: &str = "<T: uint, N>(vec<N, T>, vec<N, T>) -> vec<N, T>";
const UINT_WIDE: &str = "<T: uint, N>(vec<N, T>, vec<N, T>) -> pair<vec<N, T>, vec<N, T>>";
const INT_WIDE: &str = "<T: int, N>(vec<N, T>, vec<N, T>) -> pair<vec<N, T>, vec<N, T>>";
const SHIFT: &str = "<T: int, N>(vec<N, T>, vec<N, ?T>) -> vec<N, ~T>";
const INT_COMPARE: &str = "<T: int, N>(vec<N, T>, vec<N, ~T>) -> vec<N, bool>";
const FLOAT_COMPARE: &str = "<T: float, N>(vec<N, T>, vec<N, T>) -> vec<N, bool>";
const FLOAT_TEST: &str = "<T: float, N>(vec<N, T>) -> vec<N, bool>";
const BOOL_2: &str = "<N>(vec<N, bool>, vec<N, bool>) -> vec<N, bool>";
const BOOL_FOLD: &str = "<N: many>(vec<N, bool>) -> bool";
const DERIVATIVE: &str = "<T: ?f32, N>(vec<N, T>) -> vec<N, T>";

// Vulkan has these bit ops for 32 bits alone, from which legalisation builds the others.
const EXTRACT: &str = "<T: int, N>(vec<N, T>, int, int) -> vec<N, T>";
const INSERT: &str = "<T: int, N>(vec<N, T>, vec<N, T>, int, int) -> vec<N, T>";
const REVERSE: &str = "<T: int, N>(vec<N, T>) -> vec<N, T>";
const COUNT: &str = "<T: int, N>(vec<N, T>) -> vec<N, ?T>";

const COOP_INT_1: &str = "<T: ?int32, R: ?8, C: ?8, U>(coop<T, R, C, U>) -> coop<~T, R, C, U>";
const COOP_INT_2: &str =
    "<T: ?int32, R: ?8, C: ?8, U>(coop<T, R, C, U>, coop<~T, R, C, U>) -> coop<~T, R, C, U>";
const COOP_UINT_2: &str =
    "<T: ?u32, R: ?8, C: ?8, U>(coop<T, R, C, U>, coop<T, R, C, U>) -> coop<T, R, C, U>";
const COOP_FLOAT_1: &str = "<T: ?f16 | f32, R: ?8, C: ?8, U>(coop<T, R, C, U>) -> coop<T, R, C, U>";
const COOP_FLOAT_2: &str =
    "<T: ?f16 | f32, R: ?8, C: ?8, U>(coop<T, R, C, U>, coop<T, R, C, U>) -> coop<T, R, C, U>";
const COOP_SCALE: &str = "<T: ?f16 | f32 | int32, R: ?8, C: ?8, U>(coop<T, R, C, U>, T) -> coop<T, R, C, U>";

/// The overloads of a conversion. Extensions let one change a cooperative matrix's use, or transpose it.
macro_rules! convert {
    ($from:literal, $to:literal $(, $condition:literal)?) => {
        concat!("<T: ", $from, ", R: ", $to, ", N>(vec<N, T>) -> as vec<N, R>" $(, " where ", $condition)?)
    };
    (coop $from:literal, $to:literal $(, $condition:literal)?) => {
        concat!("<T: ?", $from, ", R: ?", $to, ", U>(coop<T, ?8, ?8, U>) -> as coop<R, ?8, ?8, ?U>" $(, " where ", $condition)?)
    };
}

const BITCAST: &str = "<T: number, R: number, N, M>(vec<N, T>) -> as vec<M, R> where same_size";
const COOP_BITCAST: &str = convert!(coop "f32 | int32", "f32 | int32", "same_size");
const POINTER_BITCAST: &str = "<T: pointer, R: pointer>(T) -> as R";
const POINTER_TO_BITS: &str = "<T: pointer>(T) -> as vec<?1, int>";
const POINTER_FROM_BITS: &str = "<R: pointer>(vec<?1, int>) -> as R";

const INT_DOT: &str = "<T: int, R: int, N: many>(vec<N, T>, vec<N, ~T>) -> as R where no_narrower";
const UINT_DOT: &str = "<T: uint, R: uint, N: many>(vec<N, T>, vec<N, T>) -> as R where no_narrower";
const MIXED_DOT: &str = "<T: uint, R: int, N: many>(vec<N, ~T>, vec<N, T>) -> as R where no_narrower";
const INT_DOT_ADD: &str = "<T: int, R: int, N: many>(vec<N, T>, vec<N, ~T>, R) -> R where no_narrower";
const UINT_DOT_ADD: &str = "<T: uint, R: uint, N: many>(vec<N, T>, vec<N, T>, R) -> R where no_narrower";
const MIXED_DOT_ADD: &str = "<T: uint, R: int, N: many>(vec<N, ~T>, vec<N, T>, R) -> R where no_narrower";
const PACKED_DOT: &str = "<R: int>(int32, int32, #PackedVectorFormat.PackedVectorFormat4x8Bit) -> as R";
const PACKED_UDOT: &str = "<R: uint>(int32, int32, #PackedVectorFormat.PackedVectorFormat4x8Bit) -> as R";
const PACKED_DOT_ADD: &str = "<R: int>(int32, int32, R, #PackedVectorFormat.PackedVectorFormat4x8Bit) -> R";
const PACKED_UDOT_ADD: &str = "<R: uint>(int32, int32, R, #PackedVectorFormat.PackedVectorFormat4x8Bit) -> R";

rows! { arithmetic_methods in core(Opcode);
    SNegate snegate(x) [INT_1, COOP_INT_1].eval(|l| l.map(|[x]| x.u().wrapping_neg()));
    IAdd iadd(a, b) [INT_2, COOP_INT_2].commutes().eval(|l| l.map(|[a, b]| a.u().wrapping_add(b.u())));
    ISub isub(a, b) [INT_2, COOP_INT_2].eval(|l| l.map(|[a, b]| a.u().wrapping_sub(b.u())));
    IMul imul(a, b) [INT_2, COOP_INT_2].commutes().eval(|l| l.map(|[a, b]| a.u().wrapping_mul(b.u())));
    UDiv udiv(a, b) [UINT_2, COOP_UINT_2].guarded().eval(|l| f::unsigned_division(l, |a, b| a / b));
    SDiv sdiv(a, b) [INT_2, COOP_INT_2].guarded().eval(|l| f::signed_division(l, |a, b| a / b));
    UMod umod(a, b) [UINT_2].guarded().eval(|l| f::unsigned_division(l, |a, b| a % b));
    SRem srem(a, b) [INT_2].guarded().eval(|l| f::signed_division(l, |a, b| a % b));
    SMod smod(a, b) [INT_2].guarded().eval(|l| f::signed_division(l, f::modulo));
    IAddCarry iadd_carry(a, b) [UINT_WIDE].commutes()
        .eval(|l| f::halves(l, |a, b| u128::from(a.u()) + u128::from(b.u())));
    ISubBorrow isub_borrow(a, b) [UINT_WIDE].eval(|l| f::halves(l, f::borrowing_sub));
    UMulExtended umul_extended(a, b) [UINT_WIDE].commutes()
        .eval(|l| f::halves(l, |a, b| u128::from(a.u()) * u128::from(b.u())));
    SMulExtended smul_extended(a, b) [INT_WIDE].commutes()
        .eval(|l| f::halves(l, |a, b| (i128::from(a.s()) * i128::from(b.s())) as u128));

    FNegate fnegate(x) [FLOAT_1, COOP_FLOAT_1].contracts()
        .eval(|l| l.map(|[x]| x.u() ^ 1 << (x.width() - 1)));
    FAdd fadd(a, b) [FLOAT_2, COOP_FLOAT_2].commutes().contracts().eval(|l| l.floats(|[a, b]| a + b));
    FSub fsub(a, b) [FLOAT_2, COOP_FLOAT_2].contracts().eval(|l| l.floats(|[a, b]| a - b));
    FMul fmul(a, b) [FLOAT_2, COOP_FLOAT_2].commutes().contracts().eval(|l| l.floats(|[a, b]| a * b));
    FDiv fdiv(a, b) [FLOAT_2, COOP_FLOAT_2].contracts()
        .eval(|l| l.floats(|[a, b]| Marked::chosen_if(b == 0.0, a / b)));
    FRem frem(a, b) [FLOAT_2].contracts().approximate()
        .eval(|l| l.floats(|[a, b]| Marked::defined_if(b != 0.0, a % b)));
    FMod fmod(a, b) [FLOAT_2].contracts().approximate().eval(|l| l.floats(f::float_modulo));

    VectorTimesScalar vector_times_scalar(vector, scalar) ["<T: float, N: many>(vec<N, T>, T) -> vec<N, T>"]
        .contracts().eval(|l| l.floats(|[a, b]| a * b));
    MatrixTimesScalar matrix_times_scalar(matrix, scalar)
        ["<T: float, C, R>(mat<C, R, T>, T) -> mat<C, R, T>", COOP_SCALE]
        .contracts().eval(f::scale);
    VectorTimesMatrix vector_times_matrix(vector, matrix)
        ["<T: float, C: many, R: many>(vec<R, T>, mat<C, R, T>) -> vec<C, T>"]
        .contracts().approximate().eval(|l| l.parts(f::row_product));
    MatrixTimesVector matrix_times_vector(matrix, vector)
        ["<T: float, C, R>(mat<C, R, T>, vec<C, T>) -> vec<R, T>"]
        .contracts().approximate().eval(|l| l.parts(f::product));
    MatrixTimesMatrix matrix_times_matrix(a, b)
        ["<T: float, C, R, K>(mat<K, R, T>, mat<C, K, T>) -> mat<C, R, T>"]
        .contracts().approximate().eval(|l| l.parts(f::product));
    OuterProduct outer_product(a, b) ["<T: float, C: many, R: many>(vec<R, T>, vec<C, T>) -> mat<C, R, T>"]
        .contracts().eval(|l| l.parts(|x, c| x.f(0, c % x.count(0)) * x.f(1, c / x.count(0))));
    Transpose transpose(matrix) ["<T: float, C, R>(mat<C, R, T>) -> mat<R, C, T>"]
        .eval(|l| l.parts(f::transpose));
    Dot dot(a, b) ["<T: float, N: many>(vec<N, T>, vec<N, T>) -> T"]
        .commutes().contracts().approximate().eval(|l| l.parts(|x, _| f::dot(x, 0, 1)));

    SDot sdot(a, b) -> Type [INT_DOT, PACKED_DOT].eval(|l| f::int_dot(l, [true, true]));
    UDot udot(a, b) -> Type [UINT_DOT, PACKED_UDOT].eval(|l| f::int_dot(l, [false, false]));
    SUDot sudot(a, b) -> Type [MIXED_DOT, PACKED_DOT].eval(|l| f::int_dot(l, [true, false]));
    SDotAccSat sdot_acc_sat(a, b, accumulator) [INT_DOT_ADD, PACKED_DOT_ADD]
        .eval(|l| f::int_dot(l, [true, true]));
    UDotAccSat udot_acc_sat(a, b, accumulator) [UINT_DOT_ADD, PACKED_UDOT_ADD]
        .eval(|l| f::int_dot(l, [false, false]));
    SUDotAccSat sudot_acc_sat(a, b, accumulator) [MIXED_DOT_ADD, PACKED_DOT_ADD]
        .eval(|l| f::int_dot(l, [true, false]));

    ShiftLeftLogical shl(base, shift) [SHIFT].eval(|l| f::shift(l, |x, by| x.u() << by));
    ShiftRightLogical ushr(base, shift) [SHIFT].eval(|l| f::shift(l, |x, by| x.u() >> by));
    ShiftRightArithmetic sshr(base, shift) [SHIFT].eval(|l| f::shift(l, |x, by| (x.s() >> by) as u64));
    BitwiseAnd bitwise_and(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.u() & b.u()));
    BitwiseOr bitwise_or(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.u() | b.u()));
    BitwiseXor bitwise_xor(a, b) [INT_2].commutes().eval(|l| l.map(|[a, b]| a.u() ^ b.u()));
    Not bitwise_not(x) [INT_1].eval(|l| l.map(|[x]| !x.u()));
    BitFieldInsert bit_field_insert(base, insert, offset, count) [INSERT].eval(|l| l.map(f::bit_field_insert));
    BitFieldSExtract bit_field_sextract(base, offset, count) [EXTRACT].eval(|l| l.map(|x| f::bit_field_extract(x, true)));
    BitFieldUExtract bit_field_uextract(base, offset, count) [EXTRACT].eval(|l| l.map(|x| f::bit_field_extract(x, false)));
    BitReverse bit_reverse(x) [REVERSE].eval(|l| l.map(|[x]| x.u().reverse_bits() >> (64 - x.width())));
    BitCount bit_count(x) [COUNT].eval(|l| l.map(|[x]| u64::from(x.u().count_ones())));

    LogicalAnd logical_and(a, b) [BOOL_2].commutes().eval(|l| l.map(|[a, b]| a.u() & b.u()));
    LogicalOr logical_or(a, b) [BOOL_2].commutes().eval(|l| l.map(|[a, b]| a.u() | b.u()));
    LogicalEqual logical_eq(a, b) [BOOL_2].commutes().eval(|l| l.map(|[a, b]| a.u() == b.u()));
    LogicalNotEqual logical_ne(a, b) [BOOL_2].commutes().eval(|l| l.map(|[a, b]| a.u() != b.u()));
    LogicalNot logical_not(x) ["<N>(vec<N, bool>) -> vec<N, bool>"].eval(|l| l.map(|[x]| !x.b()));
    Any any(vector) [BOOL_FOLD].eval(|l| l.parts(|x, _| (0..x.count(0)).any(|c| x.at(0, c).b())));
    All all(vector) [BOOL_FOLD].eval(|l| l.parts(|x, _| (0..x.count(0)).all(|c| x.at(0, c).b())));
    Select select(condition, if_true, if_false)
        ["<T>(bool, T, T) -> T", "<T: scalar, N: many>(vec<N, bool>, vec<N, T>, vec<N, T>) -> vec<N, T>"]
        .eval(f::select);

    IEqual ieq(a, b) [INT_COMPARE].commutes().eval(|l| l.map(|[a, b]| a.u() == b.u()));
    INotEqual ine(a, b) [INT_COMPARE].commutes().eval(|l| l.map(|[a, b]| a.u() != b.u()));
    ULessThan ult(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.u() < b.u()));
    ULessThanEqual ule(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.u() <= b.u()));
    UGreaterThan ugt(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.u() > b.u()));
    UGreaterThanEqual uge(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.u() >= b.u()));
    SLessThan slt(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.s() < b.s()));
    SLessThanEqual sle(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.s() <= b.s()));
    SGreaterThan sgt(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.s() > b.s()));
    SGreaterThanEqual sge(a, b) [INT_COMPARE].eval(|l| l.map(|[a, b]| a.s() >= b.s()));

    FOrdEqual feq(a, b) [FLOAT_COMPARE].commutes().math().eval(|l| l.floats(|[a, b]| a == b));
    FOrdNotEqual fne(a, b) [FLOAT_COMPARE].commutes().math()
        .eval(|l| l.floats(|x @ [a, b]| !f::unordered(x) && a != b));
    FOrdLessThan flt(a, b) [FLOAT_COMPARE].math().eval(|l| l.floats(|[a, b]| a < b));
    FOrdLessThanEqual fle(a, b) [FLOAT_COMPARE].math().eval(|l| l.floats(|[a, b]| a <= b));
    FOrdGreaterThan fgt(a, b) [FLOAT_COMPARE].math().eval(|l| l.floats(|[a, b]| a > b));
    FOrdGreaterThanEqual fge(a, b) [FLOAT_COMPARE].math().eval(|l| l.floats(|[a, b]| a >= b));
    FUnordEqual funord_eq(a, b) [FLOAT_COMPARE].commutes().math()
        .eval(|l| l.floats(|x @ [a, b]| f::unordered(x) || a == b));
    FUnordNotEqual funord_ne(a, b) [FLOAT_COMPARE].commutes().math().eval(|l| l.floats(|[a, b]| a != b));
    FUnordLessThan funord_lt(a, b) [FLOAT_COMPARE].math()
        .eval(|l| l.floats(|x @ [a, b]| f::unordered(x) || a < b));
    FUnordLessThanEqual funord_le(a, b) [FLOAT_COMPARE].math()
        .eval(|l| l.floats(|x @ [a, b]| f::unordered(x) || a <= b));
    FUnordGreaterThan funord_gt(a, b) [FLOAT_COMPARE].math()
        .eval(|l| l.floats(|x @ [a, b]| f::unordered(x) || a > b));
    FUnordGreaterThanEqual funord_ge(a, b) [FLOAT_COMPARE].math()
        .eval(|l| l.floats(|x @ [a, b]| f::unordered(x) || a >= b));
    Ordered ordered(a, b) [FLOAT_COMPARE].commutes().math().eval(|l| l.floats(|x| !f::unordered(x)));
    Unordered unordered(a, b) [FLOAT_COMPARE].commutes().math().eval(|l| l.floats(f::unordered));
    IsNan is_nan(x) [FLOAT_TEST].math().eval(|l| l.floats(|[x]| x.is_nan()));
    IsInf is_inf(x) [FLOAT_TEST].math().eval(|l| l.floats(|[x]| x.is_infinite()));
    IsFinite is_finite(x) [FLOAT_TEST].math().eval(|l| l.floats(|[x]| x.is_finite()));
    IsNormal is_normal(x) [FLOAT_TEST].math().eval(|l| l.map(|[x]| x.is_normal()));
    SignBitSet sign_bit_set(x) [FLOAT_TEST].math().eval(|l| l.map(|[x]| x.s() < 0));

    ConvertFToU convert_f_to_u(x) -> Type [convert!("float", "uint"), convert!(coop "f32", "u32")]
        .converts().math().guarded().eval(|l| f::float_to_int(l, false));
    ConvertFToS convert_f_to_s(x) -> Type [convert!("float", "int"), convert!(coop "f32", "i32")]
        .converts().math().guarded().eval(|l| f::float_to_int(l, true));
    ConvertSToF convert_s_to_f(x) -> Type [convert!("int", "float"), convert!(coop "i32", "f32")]
        .converts().math().eval(|l| f::int_to_float(l, true));
    ConvertUToF convert_u_to_f(x) -> Type [convert!("int", "float"), convert!(coop "u32", "f32")]
        .converts().math().eval(|l| f::int_to_float(l, false));
    UConvert uconvert(x) -> Type
        [convert!("int", "uint", "resized"), convert!(coop "u8 | u32", "u8 | u32", "resized")]
        .converts().eval(|l| l.map(|[x]| x.u()));
    SConvert sconvert(x) -> Type
        [convert!("int", "int", "resized"), convert!(coop "i8 | i32", "i8 | i32", "resized")]
        .converts().eval(|l| l.map(|[x]| x.s()));
    FConvert fconvert(x) -> Type
        [convert!("float", "float", "resized"), convert!(coop "f16 | f32", "f16 | f32", "resized")]
        .converts().math().eval(f::float_to_float);
    QuantizeToF16 quantize_to_f16(x) ["<N>(vec<N, f32>) -> vec<N, f32>"].math()
        .eval(|l| l.floats(f::quantize));
    Bitcast bitcast(x) -> Type [BITCAST, COOP_BITCAST, POINTER_BITCAST, POINTER_TO_BITS, POINTER_FROM_BITS]
        .eval(f::bitcast).is(Role::FORWARD);

    DPdx dpdx(x) [DERIVATIVE].derives();
    DPdy dpdy(x) [DERIVATIVE].derives();
    Fwidth fwidth(x) [DERIVATIVE].derives();
    DPdxFine dpdx_fine(x) [DERIVATIVE].derives();
    DPdyFine dpdy_fine(x) [DERIVATIVE].derives();
    FwidthFine fwidth_fine(x) [DERIVATIVE].derives();
    DPdxCoarse dpdx_coarse(x) [DERIVATIVE].derives();
    DPdyCoarse dpdy_coarse(x) [DERIVATIVE].derives();
    FwidthCoarse fwidth_coarse(x) [DERIVATIVE].derives();
}
