//! Vulkan's built-in variables: the type of each, and the stages that read and write it.

use super::shape::{BOOL, F32, I32, INT, U32};
use super::{Models as M, Shape};
use crate::Api;
use crate::spv::{BuiltIn, ExecutionMode, StorageClass};

/// What Vulkan asks of one built-in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The built-in.
    pub built_in: BuiltIn,
    /// Its type.
    pub shape: Shape,
    /// The stages in which it may be an input.
    pub inputs: M,
    /// The stages in which it may be an output.
    pub outputs: M,
    /// What it has a value for.
    pub rate: Rate,
    /// A mode that an entry point which uses it must have.
    pub mode: Option<ExecutionMode>,
    /// The numbers of the VUIDs on its stages, its storage class and its type.
    pub vuids: [u16; 3],
    /// Whether spirv-val leaves the row unchecked, so that modules which break it are in use.
    pub advisory: bool,
}

/// What a built-in has a value for, which decides whether a variable is an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// The invocation.
    Invocation,
    /// Each vertex, in the stages that see several.
    Vertex,
    /// Each primitive, in a mesh shader.
    Primitive,
    /// Its own array has an element for each primitive.
    Indices,
}

impl Row {
    /// The stages that have it.
    pub const fn models(&self) -> M {
        self.inputs.or(self.outputs)
    }

    /// The stages that have it in this storage class.
    pub fn models_in(&self, storage: StorageClass) -> M {
        match storage {
            StorageClass::Input => self.inputs,
            StorageClass::Output => self.outputs,
            _ => M::NONE,
        }
    }

    /// One of [`vuids`](Self::vuids) in full.
    pub fn vuid(&self, which: usize) -> String {
        format!("VUID-{0}-{0}-{1:05}", self.built_in, self.vuids[which])
    }

    const fn per(self, rate: Rate) -> Self {
        Self { rate, ..self }
    }

    const fn indices(self, mode: ExecutionMode) -> Self {
        Self { rate: Rate::Indices, mode: Some(mode), ..self }
    }

    const fn advisory(self) -> Self {
        Self { advisory: true, ..self }
    }
}

/// The row of a built-in, if Vulkan has rules for it.
pub fn row(built_in: BuiltIn) -> Option<&'static Row> {
    static POSITIONS: [u8; super::NEAR] = {
        let (mut positions, mut at) = ([u8::MAX; super::NEAR], 0);
        while at < ROWS.len() {
            if (ROWS[at].built_in.0 as usize) < super::NEAR {
                positions[ROWS[at].built_in.0 as usize] = at as u8;
            }
            at += 1;
        }
        positions
    };
    match POSITIONS.get(built_in.0 as usize) {
        Some(&at) => ROWS.get(usize::from(at)),
        None => ROWS.iter().find(|row| row.built_in == built_in),
    }
}

/// What becomes of an input of a vertex shader that only the other graphics API has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counterpart {
    /// This one has the same value.
    Same(BuiltIn),
    /// This one differs by the draw's first instance.
    Shifted(BuiltIn),
}

/// What an API has in the place of a vertex shader's built-in, if it lacks that.
pub fn counterpart(api: Api, built_in: BuiltIn) -> Option<Counterpart> {
    match (api, built_in) {
        (Api::Vulkan, BuiltIn::VertexId) => Some(Counterpart::Same(BuiltIn::VertexIndex)),
        (Api::Vulkan, BuiltIn::InstanceId) => Some(Counterpart::Shifted(BuiltIn::InstanceIndex)),
        (Api::OpenGl, BuiltIn::VertexIndex) => Some(Counterpart::Same(BuiltIn::VertexId)),
        (Api::OpenGl, BuiltIn::InstanceIndex) => Some(Counterpart::Shifted(BuiltIn::InstanceId)),
        _ => None,
    }
}

const NO: M = M::NONE;
const VERTICES_IN: M = M::TESSELLATION.or(M::GEOMETRY);
const VERTICES_OUT: M = VERTICES_IN.or(M::VERTEX).or(M::MESH);
const LAST_GEOMETRY: M = VERTICES_OUT.without(M::CONTROL);
const CANDIDATE: M = M::HIT.or(M::INTERSECTION);
const RAY: M = CANDIDATE.or(M::MISS);
const TILES: M = M::FRAGMENT.or(M::COMPUTE);

macro_rules! rows {
    ($($name:ident $shape:expr, $inputs:expr, $outputs:expr, $vuids:tt $(.$more:ident $arguments:tt)*;)*) => {
        /// Every row: the built-in, its type, the stages that read it and those that write it, and its VUIDs.
        pub static ROWS: &[Row] = &[$(Row {
            built_in: BuiltIn::$name,
            shape: $shape,
            inputs: $inputs,
            outputs: $outputs,
            rate: Rate::Invocation,
            mode: None,
            vuids: $vuids,
            advisory: false,
        }$(.$more $arguments)*),*];
    };
}

rows! {
    Position F32.vec(4), VERTICES_IN, VERTICES_OUT, [4318, 4319, 4321].per(Rate::Vertex);
    PointSize F32, VERTICES_IN, VERTICES_OUT, [4314, 4315, 4317].per(Rate::Vertex);
    ClipDistance F32.array(), VERTICES_IN.or(M::FRAGMENT), VERTICES_OUT, [4187, 4188, 4191].per(Rate::Vertex);
    CullDistance F32.array(), VERTICES_IN.or(M::FRAGMENT), VERTICES_OUT, [4196, 4197, 4200].per(Rate::Vertex);
    PrimitiveId I32, VERTICES_IN.or(M::FRAGMENT).or(CANDIDATE), M::GEOMETRY.or(M::MESH), [4330, 4334, 4337]
        .per(Rate::Primitive);
    Layer I32, M::FRAGMENT, LAST_GEOMETRY, [4272, 4274, 4276].per(Rate::Primitive);
    ViewportIndex I32, M::FRAGMENT, LAST_GEOMETRY, [4404, 4406, 4408].per(Rate::Primitive);
    PrimitiveShadingRateKHR I32, NO, LAST_GEOMETRY.without(M::EVALUATION), [4484, 4485, 4486].per(Rate::Primitive);
    VertexIndex I32, M::VERTEX, NO, [4398, 4399, 4400];
    InstanceIndex I32, M::VERTEX, NO, [4263, 4264, 4265];
    BaseVertex I32, M::VERTEX, NO, [4184, 4185, 4186];
    BaseInstance I32, M::VERTEX, NO, [4181, 4182, 4183];
    DrawIndex I32, M::VERTEX.or(M::MESH).or(M::TASK), NO, [4207, 4208, 4209];
    ViewIndex I32, M::ALL.without(M::COMPUTE), NO, [4401, 4402, 4403];
    DeviceIndex I32, M::ALL, NO, [4205, 4205, 4206];
    InvocationId I32, M::CONTROL.or(M::GEOMETRY), NO, [4257, 4258, 4259];
    TessLevelOuter F32.array_of(4), M::EVALUATION, M::CONTROL, [4390, 4391, 4393];
    TessLevelInner F32.array_of(2), M::EVALUATION, M::CONTROL, [4394, 4395, 4397];
    TessCoord F32.vec(3), M::EVALUATION, NO, [4387, 4388, 4389];
    PatchVertices I32, M::TESSELLATION, NO, [4308, 4309, 4310];

    FragCoord F32.vec(4), M::FRAGMENT, NO, [4210, 4211, 4212];
    PointCoord F32.vec(2), M::FRAGMENT, NO, [4311, 4312, 4313];
    FrontFacing BOOL, M::FRAGMENT, NO, [4229, 4230, 4231];
    SampleId I32, M::FRAGMENT, NO, [4354, 4355, 4356];
    SamplePosition F32.vec(2), M::FRAGMENT, NO, [4360, 4361, 4362];
    SampleMask I32.array(), M::FRAGMENT, M::FRAGMENT, [4357, 4358, 4359];
    FragDepth F32, NO, M::FRAGMENT, [4213, 4214, 4215];
    HelperInvocation BOOL, M::FRAGMENT, NO, [4239, 4240, 4241];
    FragStencilRefEXT INT, NO, M::FRAGMENT, [4223, 4224, 4225];
    FullyCoveredEXT BOOL, M::FRAGMENT, NO, [4232, 4233, 4234];
    FragSizeEXT I32.vec(2), M::FRAGMENT, NO, [4220, 4221, 4222];
    FragInvocationCountEXT I32, M::FRAGMENT, NO, [4217, 4218, 4219];
    ShadingRateKHR I32, M::FRAGMENT, NO, [4490, 4491, 4492];
    BaryCoordKHR F32.vec(3), M::FRAGMENT, NO, [4154, 4155, 4156];
    BaryCoordNoPerspKHR F32.vec(3), M::FRAGMENT, NO, [4160, 4161, 4162];
    BaryCoordNoPerspAMD F32.vec(2), M::FRAGMENT, NO, [4157, 4158, 4159].advisory();
    BaryCoordNoPerspSampleAMD F32.vec(2), M::FRAGMENT, NO, [4166, 4167, 4168].advisory();
    BaryCoordSmoothAMD F32.vec(2), M::FRAGMENT, NO, [4172, 4173, 4174].advisory();
    BaryCoordSmoothCentroidAMD F32.vec(2), M::FRAGMENT, NO, [4175, 4176, 4177].advisory();
    BaryCoordSmoothSampleAMD F32.vec(2), M::FRAGMENT, NO, [4178, 4179, 4180].advisory();
    BaryCoordPullModelAMD F32.vec(3), M::FRAGMENT, NO, [4169, 4170, 4171].advisory();
    TileOffsetQCOM U32.vec(2), TILES, NO, [10626, 10627, 10628];
    TileDimensionQCOM U32.vec(3), TILES, NO, [10629, 10630, 10631];
    TileApronSizeQCOM U32.vec(2), TILES, NO, [10632, 10633, 10634];

    NumWorkgroups I32.vec(3), M::WORKGROUPS, NO, [4296, 4297, 4298];
    WorkgroupSize I32.vec(3), M::WORKGROUPS, NO, [4425, 4426, 4427];
    WorkgroupId I32.vec(3), M::WORKGROUPS, NO, [4422, 4423, 4424];
    LocalInvocationId I32.vec(3), M::WORKGROUPS, NO, [4281, 4282, 4283];
    GlobalInvocationId I32.vec(3), M::WORKGROUPS, NO, [4236, 4237, 4238];
    LocalInvocationIndex I32, M::WORKGROUPS, NO, [4284, 4285, 4286];
    NumSubgroups I32, M::WORKGROUPS, NO, [4293, 4294, 4295];
    SubgroupId I32, M::WORKGROUPS, NO, [4367, 4368, 4369];
    SubgroupSize I32, M::ALL, NO, [4382, 4382, 4383];
    SubgroupLocalInvocationId I32, M::ALL, NO, [4380, 4380, 4381];
    SubgroupEqMask I32.vec(4), M::ALL, NO, [4370, 4370, 4371];
    SubgroupGeMask I32.vec(4), M::ALL, NO, [4372, 4372, 4373];
    SubgroupGtMask I32.vec(4), M::ALL, NO, [4374, 4374, 4375];
    SubgroupLeMask I32.vec(4), M::ALL, NO, [4376, 4376, 4377];
    SubgroupLtMask I32.vec(4), M::ALL, NO, [4378, 4378, 4379];
    CoreIDARM I32, M::ALL, NO, [7599, 7599, 7600];
    CoreCountARM I32, M::ALL, NO, [7595, 7595, 7596];
    CoreMaxIDARM I32, M::ALL, NO, [7597, 7597, 7598];
    WarpIDARM I32, M::ALL, NO, [7603, 7603, 7604];
    WarpMaxIDARM I32, M::ALL, NO, [7601, 7601, 7602];
    WarpsPerSMNV I32, M::ALL, NO, [4418, 4418, 4419];
    SMCountNV I32, M::ALL, NO, [4363, 4363, 4364];
    WarpIDNV I32, M::ALL, NO, [4420, 4420, 4421];
    SMIDNV I32, M::ALL, NO, [4365, 4365, 4366];

    PrimitivePointIndicesEXT I32.array(), NO, M::MESH_EXT, [7041, 7043, 7044].indices(ExecutionMode::OutputPoints);
    PrimitiveLineIndicesEXT I32.vec(2).array(), NO, M::MESH_EXT, [7047, 7049, 7050]
        .indices(ExecutionMode::OutputLinesEXT);
    PrimitiveTriangleIndicesEXT I32.vec(3).array(), NO, M::MESH_EXT, [7053, 7055, 7056]
        .indices(ExecutionMode::OutputTrianglesEXT);
    CullPrimitiveEXT BOOL, NO, M::MESH_EXT, [7034, 7035, 7036].per(Rate::Primitive);
    TaskCountNV I32, NO, M::TASK_NV, [4384, 4385, 4386].advisory();
    PrimitiveCountNV I32, NO, M::MESH_NV, [4327, 4328, 4329].advisory();
    PrimitiveIndicesNV I32.array(), NO, M::MESH_NV, [4338, 4339, 4340].advisory();
    MeshViewCountNV I32, M::MESH_NV.or(M::TASK_NV), NO, [4287, 4288, 4289].advisory();
    MeshViewIndicesNV I32.array(), M::MESH_NV.or(M::TASK_NV), NO, [4290, 4291, 4292].advisory();

    LaunchIdKHR I32.vec(3), M::RAYS, NO, [4266, 4267, 4268];
    LaunchSizeKHR I32.vec(3), M::RAYS, NO, [4269, 4270, 4271];
    WorldRayOriginKHR F32.vec(3), RAY, NO, [4431, 4432, 4433];
    WorldRayDirectionKHR F32.vec(3), RAY, NO, [4428, 4429, 4430];
    RayTminKHR F32, RAY, NO, [4351, 4352, 4353];
    RayTmaxKHR F32, RAY, NO, [4348, 4349, 4350];
    IncomingRayFlagsKHR I32, RAY, NO, [4248, 4249, 4250];
    CullMaskKHR I32, RAY, NO, [6735, 6736, 6737];
    CurrentRayTimeNV F32, RAY, NO, [4942, 4943, 4944].advisory();
    ObjectRayOriginKHR F32.vec(3), CANDIDATE, NO, [4302, 4303, 4304];
    ObjectRayDirectionKHR F32.vec(3), CANDIDATE, NO, [4299, 4300, 4301];
    InstanceId I32, CANDIDATE, NO, [4254, 4255, 4256];
    InstanceCustomIndexKHR I32, CANDIDATE, NO, [4251, 4252, 4253];
    RayGeometryIndexKHR I32, CANDIDATE, NO, [4345, 4346, 4347];
    ObjectToWorldKHR F32.vec(3).columns(4), CANDIDATE, NO, [4305, 4306, 4307];
    WorldToObjectKHR F32.vec(3).columns(4), CANDIDATE, NO, [4434, 4435, 4436];
    HitKindKHR I32, M::HIT, NO, [4242, 4243, 4244];
    HitTNV F32, M::HIT, NO, [4245, 4246, 4247];
    HitTriangleVertexPositionsKHR F32.vec(3).array_of(3), M::HIT, NO, [8747, 8748, 8749];
    HitIsSphereNV BOOL, M::HIT, NO, [10513, 10514, 10515].advisory();
    HitIsLSSNV BOOL, M::HIT, NO, [10516, 10517, 10518].advisory();
    HitSpherePositionNV F32.vec(3), M::HIT, NO, [10519, 10520, 10521].advisory();
    HitSphereRadiusNV F32, M::HIT, NO, [10522, 10523, 10524].advisory();
    HitLSSPositionsNV F32.vec(3).array_of(2), M::HIT, NO, [10525, 10526, 10527].advisory();
    HitLSSRadiiNV F32.array_of(2), M::HIT, NO, [10528, 10529, 10530].advisory();
    ClusterIDNV I32, M::HIT, NO, [10531, 10532, 10533].advisory();
}
