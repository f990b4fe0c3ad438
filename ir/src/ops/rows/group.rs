//! Subgroup ops and cooperative matrices.

use super::*;

const VOTE: &str = "(scope = Subgroup, bool) -> bool";
const EXCHANGE: &str = "<T: scalar, N>(scope = Subgroup, vec<N, T>, uint = 1) -> vec<N, T>";
const BALLOT_FIND: &str = "(scope = Subgroup, vec<4, u32> = 44) -> uint";

/// The overloads of a reduction: over the subgroup, over clusters, and over a partition.
macro_rules! reduction {
    ($whole:ident $clustered:ident $partitioned:ident: $set:literal) => {
        const $whole: &str =
            concat!("<T: ", $set, ", N, G: scan>(scope = Subgroup, #G, vec<N, T>) -> vec<N, T>");
        const $clustered: &str = concat!(
            "<T: ",
            $set,
            ", N>(scope = Subgroup, #GroupOperation.ClusteredReduce, vec<N, T>, const uint = 4) -> vec<N, T>"
        );
        const $partitioned: &str = concat!(
            "<T: ",
            $set,
            ", N: ?1, G: partitioned>(scope = Subgroup, #G, vec<N, T>, vec<4, int>) -> vec<N, T>"
        );
    };
}

reduction!(INTS INT_CLUSTERS INT_PARTS: "int");
reduction!(UINTS UINT_CLUSTERS UINT_PARTS: "uint");
reduction!(FLOATS FLOAT_CLUSTERS FLOAT_PARTS: "float");
reduction!(BOOLS BOOL_CLUSTERS BOOL_PARTS: "bool");

// The pointer's type only gives the unit of the stride.
const COOP_LOAD: &str = "<T: ?f16 | f32 | int32, S: shared, U>(ptr<S, vec<?1, number>>, const int32 = 0, int = 8, ..) -> as coop<T, ?8, ?8, U>";
const COOP_STORE: &str = "<T: ?f16 | f32 | int32, S: shared, U>(ptr<S, vec<?1, number>, write>, coop<T, ?8, ?8, U>, const int32 = 0, int = 8, ..)";
// Layouts that extensions add need no stride.
const COOP_LOAD_PACKED: &str = "<P: pointer>(P, const int32) -> as coop<number, ?8, ?8, ?MatrixAKHR>";
const COOP_STORE_PACKED: &str = "<P: pointer>(P, coop<number, ?8, ?8, ?MatrixAKHR>, const int32)";

macro_rules! mul_add {
    ($factors:literal, $sums:literal) => {
        concat!(
            "<T: ?",
            $factors,
            ", A: ?",
            $sums,
            ", M: ?8, N: ?8, K: ?8>(coop<T, M, K, MatrixAKHR>, coop<?T, K, N, MatrixBKHR>, ",
            "coop<A, M, N, MatrixAccumulatorKHR>, ..) -> coop<?A, M, N, MatrixAccumulatorKHR>"
        )
    };
}

rows! { group_methods in core(Opcode);
    GroupNonUniformElect subgroup_elect(scope) -> _ ["(scope = Subgroup) -> bool"].collective();
    GroupNonUniformAll subgroup_all(scope, predicate) -> _ [VOTE].collective();
    GroupNonUniformAny subgroup_any(scope, predicate) -> _ [VOTE].collective();
    GroupNonUniformAllEqual subgroup_all_equal(scope, value) -> _
        ["<T: scalar, N>(scope = Subgroup, vec<N, T>) -> bool"].collective();
    GroupNonUniformBroadcast subgroup_broadcast(scope, value, id) -> _ [EXCHANGE].collective();
    GroupNonUniformBroadcastFirst subgroup_broadcast_first(scope, value) -> _
        ["<T: scalar, N>(scope = Subgroup, vec<N, T>) -> vec<N, T>"].collective();
    GroupNonUniformShuffle subgroup_shuffle(scope, value, id) -> _ [EXCHANGE].collective();
    GroupNonUniformShuffleXor subgroup_shuffle_xor(scope, value, mask) -> _ [EXCHANGE].collective();
    GroupNonUniformShuffleUp subgroup_shuffle_up(scope, value, delta) -> _ [EXCHANGE].collective();
    GroupNonUniformShuffleDown subgroup_shuffle_down(scope, value, delta) -> _ [EXCHANGE].collective();
    GroupNonUniformRotateKHR subgroup_rotate(scope, value, delta; cluster_size) -> _
        [EXCHANGE, "<T: scalar, N>(scope = Subgroup, vec<N, T>, uint = 1, const uint = 4) -> vec<N, T>"]
        .collective();
    GroupNonUniformQuadBroadcast quad_broadcast(scope, value, index) -> _ [EXCHANGE].collective();
    GroupNonUniformQuadSwap quad_swap(scope, value, direction) -> _
        ["<T: scalar, N>(scope = Subgroup, vec<N, T>, const uint = 1) -> vec<N, T>"].collective();

    GroupNonUniformBallot subgroup_ballot(scope, predicate) -> _
        ["(scope = Subgroup, bool) -> vec<4, u32>"].collective();
    GroupNonUniformInverseBallot subgroup_inverse_ballot(scope, ballot) -> _
        ["(scope = Subgroup, vec<4, u32> = 37) -> bool"].collective();
    GroupNonUniformBallotBitExtract subgroup_ballot_bit_extract(scope, ballot, index) -> _
        ["(scope = Subgroup, vec<4, u32>, uint = 2) -> bool"].collective();
    GroupNonUniformBallotBitCount subgroup_ballot_bit_count(scope, ballot) -> _
        ["<G: scan>(scope = Subgroup, #G, vec<4, u32>) -> uint"].collective();
    GroupNonUniformBallotFindLSB subgroup_ballot_find_lsb(scope, ballot) -> _ [BALLOT_FIND].collective();
    GroupNonUniformBallotFindMSB subgroup_ballot_find_msb(scope, ballot) -> _ [BALLOT_FIND].collective();

    GroupNonUniformIAdd subgroup_iadd(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::IAdd);
    GroupNonUniformIMul subgroup_imul(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::IMul);
    GroupNonUniformSMin subgroup_smin(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::SMin);
    GroupNonUniformSMax subgroup_smax(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::SMax);
    GroupNonUniformUMin subgroup_umin(scope, value; group) -> _
        [UINTS, UINT_CLUSTERS, UINT_PARTS].collective().combines(OpKind::UMin);
    GroupNonUniformUMax subgroup_umax(scope, value; group) -> _
        [UINTS, UINT_CLUSTERS, UINT_PARTS].collective().combines(OpKind::UMax);
    GroupNonUniformFAdd subgroup_fadd(scope, value; group) -> _
        [FLOATS, FLOAT_CLUSTERS, FLOAT_PARTS].collective().math().combines(OpKind::FAdd);
    GroupNonUniformFMul subgroup_fmul(scope, value; group) -> _
        [FLOATS, FLOAT_CLUSTERS, FLOAT_PARTS].collective().math().combines(OpKind::FMul);
    GroupNonUniformFMin subgroup_fmin(scope, value; group) -> _
        [FLOATS, FLOAT_CLUSTERS, FLOAT_PARTS].collective().math().combines(OpKind::NMin);
    GroupNonUniformFMax subgroup_fmax(scope, value; group) -> _
        [FLOATS, FLOAT_CLUSTERS, FLOAT_PARTS].collective().math().combines(OpKind::NMax);
    GroupNonUniformBitwiseAnd subgroup_bitwise_and(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::BitwiseAnd);
    GroupNonUniformBitwiseOr subgroup_bitwise_or(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::BitwiseOr);
    GroupNonUniformBitwiseXor subgroup_bitwise_xor(scope, value; group) -> _
        [INTS, INT_CLUSTERS, INT_PARTS].collective().combines(OpKind::BitwiseXor);
    GroupNonUniformLogicalAnd subgroup_logical_and(scope, value; group) -> _
        [BOOLS, BOOL_CLUSTERS, BOOL_PARTS].collective().combines(OpKind::LogicalAnd);
    GroupNonUniformLogicalOr subgroup_logical_or(scope, value; group) -> _
        [BOOLS, BOOL_CLUSTERS, BOOL_PARTS].collective().combines(OpKind::LogicalOr);
    GroupNonUniformLogicalXor subgroup_logical_xor(scope, value; group) -> _
        [BOOLS, BOOL_CLUSTERS, BOOL_PARTS].collective().combines(OpKind::LogicalNotEqual);

    CooperativeMatrixLoadKHR coop_load(pointer, layout; stride) -> _
        [COOP_LOAD, COOP_LOAD_PACKED].reads().convergent().is(Role::LOAD);
    CooperativeMatrixStoreKHR coop_store(pointer, matrix, layout; stride) -> _
        [COOP_STORE, COOP_STORE_PACKED].writes().convergent().is(Role::STORE);
    CooperativeMatrixMulAddKHR coop_mul_add(a, b, c) -> _
        [mul_add!("f16", "f16 | f32"), mul_add!("u8 | i8", "int32")].convergent().guarded();
    CooperativeMatrixLengthKHR coop_length(ty) -> _ [].rule(rules::cooperative_length);
}
