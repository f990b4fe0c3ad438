//! Instructions whose rule is a list of types and a set of stages: ray tracing, mesh shading, votes, kernels' queues.

use crate::spv::AccessQualifier;
use Slot::*;

use super::prelude::*;

/// What an operand or a result must be.
#[derive(Clone, Copy)]
enum Slot {
    Any,
    Is(Shape),
    Constant(Shape),
    /// A value of a type that is declared with this opcode, or a pointer to one.
    Of(Opcode),
    To(Opcode),
    /// A variable in one of these storage classes.
    In(&'static [StorageClass]),
    LikeResult,
    Handle,
    Pointer,
    /// For a result: the op table has the types.
    ByOpTable,
}

const I: Slot = Is(I32);
const U: Slot = Is(U32);
const F: Slot = Is(F32);
const B: Slot = Is(BOOL);
const V: Slot = Is(F32.vec(3));
const MATRIX: Slot = Is(F32.vec(3).columns(4));
const SCENE: Slot = Of(Opcode::TypeAccelerationStructureKHR);
const QUERY: Slot = To(Opcode::TypeRayQueryKHR);
/// Chooses between the candidate intersection and the committed one.
const WHICH: Slot = Constant(I32);
const NV: Slot = To(Opcode::TypeHitObjectNV);
const EXT: Slot = To(Opcode::TypeHitObjectEXT);
const PAYLOAD: Slot = In(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR]);
const CALLABLE: Slot = In(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR]);
const NV_ATTRIBUTES: Slot = In(&[StorageClass::HitObjectAttributeNV]);
const EXT_ATTRIBUTES: Slot = In(&[StorageClass::HitObjectAttributeEXT]);

const ALL: Models = Models::ALL;
const TRACING: Models = Models::TRACING;
const GENERATION: Models = Models::RAY_GENERATION;

macro_rules! signatures {
    ($($($name:ident)+: $models:expr, ($($operand:expr),*) -> $result:expr;)*) => {
        fn signature(op: Opcode) -> Option<(Models, &'static [Slot], Slot)> {
            match op {
                $(op!($($name)+) => Some(($models, const { &[$($operand),*] }, $result)),)*
                _ => None,
            }
        }
    };
}

signatures! {
    Kill TerminateInvocation DemoteToHelperInvocation: Models::FRAGMENT, () -> Any;
    BeginInvocationInterlockEXT EndInvocationInterlockEXT: Models::FRAGMENT, () -> Any;
    IsHelperInvocationEXT: Models::FRAGMENT, () -> B;
    DepthAttachmentReadEXT: Models::FRAGMENT, (I) -> F;
    StencilAttachmentReadEXT: Models::FRAGMENT, (I) -> I;
    ColorAttachmentReadEXT: Models::FRAGMENT, (Of(Opcode::TypeImage), I) -> Is(NUMBER.or_vector());
    EmitVertex EndPrimitive: Models::GEOMETRY, () -> Any;
    EmitStreamVertex EndStreamPrimitive: Models::GEOMETRY, (Constant(INT)) -> Any;
    EmitMeshTasksEXT: Models::TASK_EXT, (U, U, U, In(&[StorageClass::TaskPayloadWorkgroupEXT])) -> Any;
    SetMeshOutputsEXT: Models::MESH_EXT, (U, U) -> Any;
    AssumeTrueKHR: ALL, (B) -> Any;
    ExpectKHR: ALL, (LikeResult, LikeResult) -> Is(SCALAR.or_vector());


    LifetimeStart LifetimeStop: ALL, (Pointer) -> Any;


    FreezeKHR: ALL, (LikeResult) -> Any;

    GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual GroupNonUniformBallot
        GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract GroupNonUniformBallotFindLSB
        GroupNonUniformBallotFindMSB: ALL, () -> ByOpTable;
    GroupAll GroupAny: ALL, (Any, B) -> B;
    GroupWaitEvents: ALL, (Any, I, To(Opcode::TypeEvent)) -> Any;

    TraceRayKHR: TRACING, (SCENE, I, I, I, I, I, V, F, V, F, PAYLOAD) -> Any;
    ExecuteCallableKHR: TRACING.or(Models::CALLABLE), (U, CALLABLE) -> Any;
    ReportIntersectionKHR: Models::INTERSECTION, (F, U) -> B;
    IgnoreIntersectionKHR TerminateRayKHR: Models::ANY_HIT, () -> Any;
    ConvertUToAccelerationStructureKHR: ALL, (Handle) -> SCENE;

    RayQueryInitializeKHR: ALL, (QUERY, SCENE, I, I, V, F, V, F) -> Any;
    RayQueryTerminateKHR RayQueryConfirmIntersectionKHR: ALL, (QUERY) -> Any;
    RayQueryGenerateIntersectionKHR: ALL, (QUERY, F) -> Any;
    RayQueryProceedKHR: ALL, (QUERY) -> B;
    RayQueryGetRayTMinKHR RayQueryGetRayFlagsKHR RayQueryGetWorldRayDirectionKHR RayQueryGetWorldRayOriginKHR
        RayQueryGetIntersectionCandidateAABBOpaqueKHR RayQueryGetIntersectionFrontFaceKHR RayQueryGetIntersectionTKHR
        RayQueryGetIntersectionTypeKHR RayQueryGetIntersectionInstanceCustomIndexKHR
        RayQueryGetIntersectionInstanceIdKHR RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        RayQueryGetIntersectionGeometryIndexKHR RayQueryGetIntersectionPrimitiveIndexKHR
        RayQueryGetIntersectionObjectRayDirectionKHR RayQueryGetIntersectionObjectRayOriginKHR
        RayQueryGetIntersectionBarycentricsKHR RayQueryGetIntersectionObjectToWorldKHR
        RayQueryGetIntersectionWorldToObjectKHR RayQueryGetIntersectionTriangleVertexPositionsKHR:
        ALL, (QUERY) -> ByOpTable;
    RayQueryIsSphereHitNV RayQueryIsLSSHitNV: ALL, (QUERY, WHICH) -> B;
    RayQueryGetIntersectionSphereRadiusNV RayQueryGetIntersectionLSSHitValueNV: ALL, (QUERY, WHICH) -> F;
    RayQueryGetIntersectionClusterIdNV: ALL, (QUERY, WHICH) -> I;
    RayQueryGetIntersectionSpherePositionNV: ALL, (QUERY, WHICH) -> V;
    RayQueryGetIntersectionLSSPositionsNV: ALL, (QUERY, WHICH) -> Is(F32.vec(3).array_of(2));
    RayQueryGetIntersectionLSSRadiiNV: ALL, (QUERY, WHICH) -> Is(F32.array_of(2));

    ReorderThreadWithHintNV ReorderThreadWithHintEXT: GENERATION, (I, I) -> Any;
    ReorderThreadWithHitObjectNV: GENERATION, (NV, I, I) -> Any;
    HitObjectRecordEmptyNV: TRACING, (NV) -> Any;
    HitObjectExecuteShaderNV: TRACING, (NV, PAYLOAD) -> Any;
    HitObjectGetAttributesNV: TRACING, (NV, NV_ATTRIBUTES) -> Any;
    HitObjectTraceRayNV: TRACING, (NV, SCENE, I, U, U, U, U, V, F, V, F, PAYLOAD) -> Any;
    HitObjectTraceRayMotionNV: TRACING, (NV, SCENE, I, U, U, U, U, V, F, V, F, F, PAYLOAD) -> Any;
    HitObjectRecordHitNV: TRACING, (NV, SCENE, I, I, I, U, U, U, V, F, V, F, NV_ATTRIBUTES) -> Any;
    HitObjectRecordHitMotionNV: TRACING, (NV, SCENE, I, I, I, U, U, U, V, F, V, F, F, NV_ATTRIBUTES) -> Any;
    HitObjectRecordHitWithIndexNV: TRACING, (NV, SCENE, I, I, I, U, U, V, F, V, F, NV_ATTRIBUTES) -> Any;
    HitObjectRecordHitWithIndexMotionNV: TRACING, (NV, SCENE, I, I, I, U, U, V, F, V, F, F, NV_ATTRIBUTES) -> Any;
    HitObjectRecordMissNV HitObjectRecordMissMotionNV: TRACING, (NV, U, V, F, V, F, F) -> Any;
    HitObjectIsEmptyNV HitObjectIsHitNV HitObjectIsMissNV: TRACING, (NV) -> B;
    HitObjectGetCurrentTimeNV HitObjectGetRayTMaxNV HitObjectGetRayTMinNV: TRACING, (NV) -> F;
    HitObjectGetHitKindNV HitObjectGetPrimitiveIndexNV HitObjectGetGeometryIndexNV HitObjectGetInstanceIdNV
        HitObjectGetInstanceCustomIndexNV HitObjectGetShaderBindingTableRecordIndexNV: TRACING, (NV) -> I;
    HitObjectGetObjectRayOriginNV HitObjectGetObjectRayDirectionNV HitObjectGetWorldRayOriginNV
        HitObjectGetWorldRayDirectionNV: TRACING, (NV) -> V;
    HitObjectGetObjectToWorldNV HitObjectGetWorldToObjectNV: TRACING, (NV) -> MATRIX;
    HitObjectGetShaderRecordBufferHandleNV: TRACING, (NV) -> Is(I32.vec(2));
    HitObjectGetClusterIdNV: TRACING, (NV) -> I;
    HitObjectIsSphereHitNV HitObjectIsLSSHitNV: TRACING, (NV) -> B;
    HitObjectGetSpherePositionNV: TRACING, (NV) -> V;
    HitObjectGetSphereRadiusNV: TRACING, (NV) -> F;
    HitObjectGetLSSPositionsNV: TRACING, (NV) -> Is(F32.vec(3).array_of(2));
    HitObjectGetLSSRadiiNV: TRACING, (NV) -> Is(F32.array_of(2));

    ReorderThreadWithHitObjectEXT: GENERATION, (EXT, I, I) -> Any;
    HitObjectReorderExecuteShaderEXT: GENERATION, (EXT, PAYLOAD, I, I) -> Any;
    HitObjectTraceReorderExecuteEXT: GENERATION, (EXT, SCENE, I, U, U, U, U, V, F, V, F, PAYLOAD, I, I) -> Any;
    HitObjectTraceMotionReorderExecuteEXT: GENERATION, (EXT, SCENE, I, U, U, U, U, V, F, V, F, F, PAYLOAD, I, I) -> Any;
    HitObjectRecordEmptyEXT: TRACING, (EXT) -> Any;
    HitObjectExecuteShaderEXT: TRACING, (EXT, PAYLOAD) -> Any;
    HitObjectGetAttributesEXT: TRACING, (EXT, EXT_ATTRIBUTES) -> Any;
    HitObjectSetShaderBindingTableRecordIndexEXT: TRACING, (EXT, I) -> Any;
    HitObjectTraceRayEXT: TRACING, (EXT, SCENE, I, U, U, U, U, V, F, V, F, PAYLOAD) -> Any;
    HitObjectTraceRayMotionEXT: TRACING, (EXT, SCENE, I, U, U, U, U, V, F, V, F, F, PAYLOAD) -> Any;
    HitObjectRecordFromQueryEXT: TRACING, (EXT, QUERY, I, EXT_ATTRIBUTES) -> Any;
    HitObjectRecordMissEXT HitObjectRecordMissMotionEXT: TRACING, (EXT, I, U, V, F, V, F, F) -> Any;
    HitObjectIsEmptyEXT HitObjectIsHitEXT HitObjectIsMissEXT: TRACING, (EXT) -> B;
    HitObjectGetCurrentTimeEXT HitObjectGetRayTMaxEXT HitObjectGetRayTMinEXT: TRACING, (EXT) -> F;
    HitObjectGetHitKindEXT HitObjectGetPrimitiveIndexEXT HitObjectGetGeometryIndexEXT HitObjectGetInstanceIdEXT
        HitObjectGetInstanceCustomIndexEXT HitObjectGetShaderBindingTableRecordIndexEXT HitObjectGetRayFlagsEXT:
        TRACING, (EXT) -> I;
    HitObjectGetObjectRayOriginEXT HitObjectGetObjectRayDirectionEXT HitObjectGetWorldRayOriginEXT
        HitObjectGetWorldRayDirectionEXT: TRACING, (EXT) -> V;
    HitObjectGetObjectToWorldEXT HitObjectGetWorldToObjectEXT: TRACING, (EXT) -> MATRIX;
    HitObjectGetShaderRecordBufferHandleEXT: TRACING, (EXT) -> Is(I32.vec(2));
    HitObjectGetIntersectionTriangleVertexPositionsEXT: TRACING, (EXT) -> Is(F32.vec(3).array_of(3));

    ReadPipe WritePipe: ALL, (Of(Opcode::TypePipe), Pointer, I, I) -> I;
    ReservedReadPipe ReservedWritePipe: ALL, (Of(Opcode::TypePipe), Of(Opcode::TypeReserveId), I, Pointer, I, I) -> I;
    ReserveReadPipePackets ReserveWritePipePackets: ALL, (Of(Opcode::TypePipe), I, I, I) -> Of(Opcode::TypeReserveId);
    CommitReadPipe CommitWritePipe: ALL, (Of(Opcode::TypePipe), Of(Opcode::TypeReserveId), I, I) -> Any;
    GroupReserveReadPipePackets GroupReserveWritePipePackets:
        ALL, (Any, Of(Opcode::TypePipe), I, I, I) -> Of(Opcode::TypeReserveId);
    GroupCommitReadPipe GroupCommitWritePipe: ALL, (Any, Of(Opcode::TypePipe), Of(Opcode::TypeReserveId), I, I) -> Any;
    GetNumPipePackets GetMaxPipePackets: ALL, (Of(Opcode::TypePipe), I, I) -> I;
    IsValidReserveId: ALL, (Of(Opcode::TypeReserveId)) -> B;
    CreatePipeFromPipeStorage: ALL, (Any) -> Of(Opcode::TypePipe);
}

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    if is!(inst, CreateTensorLayoutNV CreateTensorViewNV TensorLayoutSetDimensionNV TensorLayoutSetStrideNV
        TensorLayoutSliceNV TensorLayoutSetClampValueNV TensorLayoutSetBlockSizeNV TensorViewSetDimensionNV
        TensorViewSetStrideNV TensorViewSetClipNV)
    {
        return tensor_addressing(m, inst);
    }
    let Some((models, operands, result)) = signature(inst.op) else { return Ok(()) };
    // spirv-val does not look at these.
    if is!(inst, HitObjectRecordHitMotionNV HitObjectRecordHitWithIndexMotionNV HitObjectRecordMissMotionNV FreezeKHR)
    {
        m.advise(inst, check_types(m, inst, operands, result));
        return Ok(());
    }
    if models != ALL {
        m.only_in(inst, models);
    }
    check_types(m, inst, operands, result)
}

fn check_types(m: &impl View, inst: &Inst, operands: &[Slot], result: Slot) -> Verdict {
    match result {
        Is(shape) => m.result_is(inst, shape)?,
        Of(op) => _ = m.result_of(inst, op)?,

        ByOpTable => m.check_by_op_table(inst)?,
        _ => {}
    }
    for (&slot, &value) in operands.iter().zip(inst.args) {
        check_operand(m, inst, slot, value)?;
    }
    match inst.op {
        op!(BeginInvocationInterlockEXT EndInvocationInterlockEXT) => m.demand(inst, Need::Interlock),
        op!(ReadPipe ReservedReadPipe ReserveReadPipePackets CommitReadPipe GroupReserveReadPipePackets
            GroupCommitReadPipe) => pipe(m, inst, AccessQualifier::ReadOnly)?,
        op!(WritePipe ReservedWritePipe ReserveWritePipePackets CommitWritePipe GroupReserveWritePipePackets
            GroupCommitWritePipe) => pipe(m, inst, AccessQualifier::WriteOnly)?,
        op!(SetMeshOutputsEXT) => {
            for (mode, &count) in
                [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT].into_iter().zip(inst.args)
            {
                m.demand(inst, Need::AtLeast(mode, m.constant_u32(count).unwrap_or(0)));
            }
        }
        op!(TraceRayKHR ExecuteCallableKHR ReportIntersectionKHR) if m.is_vulkan() => {
            m.demand(inst, Need::NoMaximalReconvergence("it can't call other shaders"))
        }
        op!(ExpectKHR) => {
            ensure!(!m.fits(inst.ty, FLOAT.or_vector()), "OpExpectKHR is for integers and Booleans")
        }
        op!(ReorderThreadWithHitObjectNV ReorderThreadWithHitObjectEXT HitObjectReorderExecuteShaderEXT
            HitObjectTraceReorderExecuteEXT HitObjectTraceMotionReorderExecuteEXT) => {
            ensure!(inst.args.len() + 1 != operands.len(), "a hint needs its number of bits too");
        }
        _ => {}
    }
    Ok(())
}

fn pipe(m: &impl View, inst: &Inst, access: AccessQualifier) -> Verdict {
    let mut types = inst.args.iter().map(|&operand| m.def(m.type_of(operand)));
    ensure!(
        types.any(|ty| is!(ty, TypePipe) && ty.arg(0) == access.0),
        "{} needs a pipe that is {access}",
        inst.op
    );
    Ok(())
}

fn check_operand(m: &impl View, inst: &Inst, slot: Slot, value: u32) -> Verdict {
    match slot {
        Any | ByOpTable => {}
        Is(shape) => m.value_is(value, shape)?,
        Constant(shape) => m.constant_is(value, shape)?,
        Of(op) => _ = m.value_of(value, op)?,
        To(op) => {
            ensure!(m.def(m.pointer_value(value)?.1).op == op, "%{value} must point at an {op}");
            ensure!(
                op != Opcode::TypeRayQueryKHR || is!(m.def(value), Variable FunctionParameter AccessChain),
                "the ray query %{value} must be a variable, a parameter or an access chain"
            );
        }
        In(classes) => {
            let def = m.def(value);
            ensure!(
                def.is_variable() && classes.contains(&StorageClass(def.arg(0))),
                "%{value} must be a variable in {}",
                one_of(classes)
            );
        }
        Pointer => _ = m.pointer_value(value)?,
        LikeResult => m.value_has_type(value, inst.ty)?,
        Handle => ensure!(
            m.is_64_bit_handle(m.type_of(value)),
            "%{value} must be a 64-bit unsigned integer, or two of 32 bits"
        ),
    }
    Ok(())
}

fn tensor_addressing(m: &impl View, inst: &Inst) -> Verdict {
    let is_view =
        is!(inst, CreateTensorViewNV TensorViewSetDimensionNV TensorViewSetStrideNV TensorViewSetClipNV);
    let ty =
        m.result_of(inst, if is_view { Opcode::TypeTensorViewNV } else { Opcode::TypeTensorLayoutNV })?;
    let [old, values @ ..] = inst.args else { return Ok(()) };
    m.value_has_type(*old, inst.ty)?;
    if let Some(dimensions) =
        m.constant(ty.arg(0)).filter(|_| !is!(inst, TensorLayoutSetClampValueNV TensorViewSetClipNV))
    {
        let wanted = dimensions.saturating_mul(if is!(inst, TensorLayoutSliceNV) { 2 } else { 1 });
        ensure!(
            values.len() as u64 == wanted,
            "{} takes {wanted} values here, not {}",
            inst.op,
            values.len()
        );
    }
    values.iter().try_for_each(|&value| m.value_is(value, I32))
}
