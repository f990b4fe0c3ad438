//! Memory, pointers, composites, calls, atomics, barriers, and the ops that end an invocation.

use super::*;

const POINTER_COMPARE: &str = "<T: pointer>(T, ?T) -> bool";
const POINTER_CAST: &str = "<T: pointer, R: pointer>(T) -> as R";

/// An overload of an atomic: the types of its value, and what follows the pointer and the scope.
macro_rules! atomic {
    ($types:literal, $access:literal, $rest:literal) => {
        concat!(
            "<T: ?",
            $types,
            ", S: shared>(ptr<S, T, ",
            $access,
            ">, scope = Device, semantics = None",
            $rest
        )
    };
}

const ATOMIC_STEP: &str = atomic!("int32 | u64 | i64", "read_write", ") -> T");
const ATOMIC_INT: &str = atomic!("int32 | u64 | i64", "read_write", ", T) -> T");
// An extension has these for vectors of `f16`.
const ATOMIC_FLOAT: &str = "<T: ?f32 | f64, S: shared, N: ?1>(ptr<S, vec<N, T>, read_write>, scope = Device, semantics = None, vec<N, T>) -> vec<N, T>";

rows! { memory_methods in core(Opcode);
    Variable variable(; initializer) -> _ [].rule(rules::variable).effects(Effects::UNIQUE);
    Load load(pointer) -> _ ["<T, S, A>(ptr<S, T, A>, ..) -> T"].reads().is(Role::LOAD);
    Store store(pointer, value) -> _ ["<T, S>(ptr<S, T, write>, T, ..)"].writes().is(Role::STORE);
    CopyMemory copy_memory(target, source) -> ()
        ["<T, S>(ptr<?Function, T, write>, ptr<S, T>, ..)"].reads().writes().is(Role::LOAD).is(Role::STORE);
    // An index out of bounds is undefined behaviour even if the pointer is never used.
    AccessChain access_chain(base; indices) -> _ [].rule(rules::access_chain).guarded().is(Role::CHAIN);
    InBoundsAccessChain in_bounds_access_chain(base; indices) -> _ [].rule(rules::access_chain).guarded().is(Role::CHAIN);
    PtrAccessChain ptr_access_chain(base, element; indices) -> _
        [].rule(rules::pointer_access_chain).guarded().is(Role::STEP);
    InBoundsPtrAccessChain in_bounds_ptr_access_chain(base, element; indices) -> _
        [].rule(rules::pointer_access_chain).guarded().is(Role::STEP);
    ArrayLength array_length(pointer) -> _ [].rule(rules::array_length).guarded();
    PtrEqual ptr_eq(a, b) [POINTER_COMPARE].commutes().is(Role::POINTER_TEST);
    PtrNotEqual ptr_ne(a, b) [POINTER_COMPARE].commutes().is(Role::POINTER_TEST);
    PtrDiff ptr_diff(a, b) -> Type ["<T: pointer>(T, ?T) -> as int"].guarded().is(Role::POINTER_TEST);
    ConvertPtrToU convert_ptr_to_u(pointer) -> Type ["<T: pointer, N>(vec<N, T>) -> as vec<N, uint>"];
    ConvertUToPtr convert_u_to_ptr(address) -> Type ["<R: pointer, N>(vec<N, int>) -> as vec<N, R>"];
    PtrCastToGeneric ptr_cast_to_generic(pointer) -> Type [POINTER_CAST].is(Role::FORWARD);
    GenericCastToPtr generic_cast_to_ptr(pointer) -> Type [POINTER_CAST].guarded().is(Role::FORWARD);

    CompositeConstruct construct(; parts) -> _ [].rule(rules::construct).is(Role::REARRANGE);
    CompositeExtract extract(composite) -> _ [].rule(rules::extract);
    CompositeInsert insert(part, composite) -> _ [].rule(rules::insert).is(Role::REARRANGE);
    VectorShuffle shuffle(a, b) -> _ [].rule(rules::shuffle).eval(|l| l.parts(f::shuffle)).is(Role::REARRANGE);
    VectorExtractDynamic extract_dynamic(vector, index) ["<T: scalar, N: many>(vec<N, T>, int) -> T"]
        .guarded().eval(|l| l.parts(f::extract_dynamic));
    VectorInsertDynamic insert_dynamic(vector, component, index)
        ["<T: scalar, N: many>(vec<N, T>, T, int) -> vec<N, T>"]
        .guarded().eval(|l| l.parts(f::insert_dynamic));
    CopyObject copy(value) ["<T>(T) -> T"].eval(|l| l.parts(|x, c| x.at(0, c).u())).is(Role::FORWARD);
    CopyLogical copy_logical(value) -> Type [].rule(rules::copy_logical);

    // A call has its callee's effects, which only an analysis of the module knows.
    FunctionCall call(callee; arguments) -> _ [].rule(rules::call).effects(Effects::ALL);

    AtomicLoad atomic_load(pointer, scope, semantics)
        [atomic!("int32 | u64 | i64 | f32", "read", ") -> T")].atomic();
    AtomicStore atomic_store(pointer, scope, semantics, value) -> ()
        [atomic!("int32 | u64 | i64 | f32", "write", ", T)")].atomic();
    AtomicExchange atomic_exchange(pointer, scope, semantics, value) [ATOMIC_INT, ATOMIC_FLOAT].atomic();
    AtomicCompareExchange atomic_compare_exchange(pointer, scope, equal, unequal, value, comparator)
        [atomic!("int32 | u64 | i64", "read_write", ", semantics = None, T, T) -> T")].atomic();
    AtomicIIncrement atomic_increment(pointer, scope, semantics) [ATOMIC_STEP].atomic();
    AtomicIDecrement atomic_decrement(pointer, scope, semantics) [ATOMIC_STEP].atomic();
    AtomicIAdd atomic_iadd(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::IAdd);
    AtomicISub atomic_isub(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::ISub);
    AtomicSMin atomic_smin(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::SMin);
    AtomicUMin atomic_umin(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::UMin);
    AtomicSMax atomic_smax(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::SMax);
    AtomicUMax atomic_umax(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::UMax);
    AtomicAnd atomic_and(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::BitwiseAnd);
    AtomicOr atomic_or(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::BitwiseOr);
    AtomicXor atomic_xor(pointer, scope, semantics, value) [ATOMIC_INT].atomic().combines(OpKind::BitwiseXor);
    AtomicFAddEXT atomic_fadd(pointer, scope, semantics, value)
        [ATOMIC_FLOAT].atomic().combines(OpKind::FAdd);
    AtomicFMinEXT atomic_fmin(pointer, scope, semantics, value)
        [ATOMIC_FLOAT].atomic().combines(OpKind::NMin);
    AtomicFMaxEXT atomic_fmax(pointer, scope, semantics, value)
        [ATOMIC_FLOAT].atomic().combines(OpKind::NMax);

    ControlBarrier control_barrier(execution, memory, semantics) -> ()
        ["(scope = Subgroup, scope = Subgroup, semantics = AcquireRelease | ImageMemory)"]
        .barrier();
    MemoryBarrier memory_barrier(memory, semantics) -> ()
        ["(scope = Device, semantics = AcquireRelease | ImageMemory)"].barrier();

    Unreachable unreachable() -> _ ["()"].guarded();
    Kill kill() -> _ ["()"].only(Stages::FRAGMENT).writes();
    TerminateInvocation terminate_invocation() -> _ ["()"].only(Stages::FRAGMENT).writes();
    DemoteToHelperInvocation demote() -> () ["()"].only(Stages::FRAGMENT).writes();
    IsHelperInvocationEXT is_helper_invocation()
        ["() -> bool"].only(Stages::FRAGMENT).effects(Effects::READS);
}
