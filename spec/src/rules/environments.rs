//! What each environment takes: capabilities, addressing and memory models, and the universal limits.

use crate::spv::{AddressingModel, Capability as C, MemoryModel, Version};
use crate::{Api, Env};

/// Capabilities that an API has from one of its versions on, without an extension of SPIR-V.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The API.
    pub api: Api,
    /// Its first version that has them.
    pub since: (u8, u8),
    /// A capability that the module must declare to have them.
    pub given: Option<C>,
    /// Whether every device has them.
    pub is_required: bool,
    /// The capabilities.
    pub capabilities: &'static [C],
}

const REQUIRED: bool = true;
const OPTIONAL: bool = false;

macro_rules! rows {
    ($($api:ident $since:tt $is_required:ident $given:expr => [$($name:ident)*])*) => {
        /// Every row. An API without any takes every capability.
        pub static ROWS: &[Row] =
            &[$(Row { api: Api::$api, since: $since, given: $given, is_required: $is_required, capabilities: &[$(C::$name),*] }),*];
    };
}

rows! {
    Vulkan (1, 0) REQUIRED None => [Matrix Shader InputAttachment Sampled1D Image1D SampledBuffer ImageBuffer
        ImageQuery DerivativeControl StorageImageExtendedFormats]
    Vulkan (1, 0) OPTIONAL None => [Geometry Tessellation Float16 Float64 Int8 Int16 Int64 Int64Atomics TessellationPointSize
        GeometryPointSize ImageGatherExtended StorageImageMultisample UniformBufferArrayDynamicIndexing
        SampledImageArrayDynamicIndexing StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing
        ClipDistance CullDistance ImageCubeArray SampleRateShading SparseResidency MinLod SampledCubeArray
        ImageMSArray InterpolationFunction StorageImageReadWithoutFormat
        StorageImageWriteWithoutFormat MultiViewport TransformFeedback GeometryStreams]
    Vulkan (1, 1) OPTIONAL None => [DeviceGroup MultiView DrawParameters GroupNonUniform GroupNonUniformVote
        GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative
        GroupNonUniformClustered GroupNonUniformQuad StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess
        StoragePushConstant16 StorageInputOutput16 VariablePointersStorageBuffer VariablePointers]
    Vulkan (1, 2) OPTIONAL None => [ShaderNonUniform DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve
        RoundingModeRTE RoundingModeRTZ VulkanMemoryModel VulkanMemoryModelDeviceScope StorageBuffer8BitAccess
        UniformAndStorageBuffer8BitAccess StoragePushConstant8 ShaderViewportIndex ShaderLayer
        PhysicalStorageBufferAddresses RuntimeDescriptorArray InputAttachmentArrayDynamicIndexing
        UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing
        UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
        StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing
        InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing
        StorageTexelBufferArrayNonUniformIndexing]
    Vulkan (1, 3) OPTIONAL None => [DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked
        DemoteToHelperInvocation]
    OpenCl (1, 2) REQUIRED None => [Addresses Float16Buffer Int8 Int16 Int64 Kernel Linkage Vector16]
    OpenCl (1, 2) OPTIONAL None => [Float16 Float64 ImageBasic]
    OpenCl (1, 2) OPTIONAL Some(C::ImageBasic) => [LiteralSampler Sampled1D Image1D SampledBuffer ImageBuffer]
    OpenCl (2, 0) OPTIONAL None => [DeviceEnqueue GenericPointer Groups Pipes]
    OpenCl (2, 2) OPTIONAL None => [SubgroupDispatch PipeStorage]
    OpenCl (3, 0) OPTIONAL None => [Int64Atomics ImageMipmap ImageReadWrite NamedBarrier GroupNonUniform GroupNonUniformVote
        GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative
        GroupNonUniformClustered]
}

/// Whether an environment has a capability without an extension, in a module that declares what `declares` says.
pub fn has_capability(env: Env, capability: C, declares: impl Fn(C) -> bool) -> bool {
    if capability == C::Int64 && env.is_embedded() {
        return false;
    }
    let mut rows = ROWS.iter().filter(|row| row.api == env.api()).peekable();
    rows.peek().is_none()
        || rows.any(|row| {
            row.since <= env.api_version()
                && row.capabilities.contains(&capability)
                && row.given.is_none_or(&declares)
        })
}

/// A version that no API has reached.
const NEVER: (u8, u8) = (u8::MAX, 0);

/// What an API lacks before one of its versions, whatever extensions a device has, where the rows can't say so.
const LACKING: &[(Api, (u8, u8), &[C])] = &[
    (
        Api::OpenGl,
        NEVER,
        &[C::Kernel, C::Addresses, C::InputAttachment, C::VulkanMemoryModel, C::DeviceGroup],
    ),
    (Api::OpenGl, NEVER, &[C::PhysicalStorageBufferAddresses, C::RuntimeDescriptorArray]),
    (Api::OpenGl, NEVER, &[C::RayTracingKHR, C::RayTracingNV, C::RayQueryKHR]),
    (Api::OpenCl, NEVER, &[C::RawAccessChainsNV]),
    (Api::OpenCl, (2, 0), &[C::Groups, C::ImageReadWrite]),
    (Api::OpenCl, (2, 2), &[C::NamedBarrier]),
];

fn row_of(api: Api, capability: C) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.api == api && row.capabilities.contains(&capability))
}

impl Env {
    /// Whether any device of this environment can have a capability.
    pub fn could_have(self, capability: C) -> bool {
        let (api, Some(entry)) = (self.api(), capability.enumerant()) else { return true };
        // What is too new for Vulkan is too new for its SPIR-V, and OpenCL 3.0 lists what extensions gave before.
        let is_in_reach =
            |row: &Row| api == Api::Vulkan || row.since <= self.api_version() || row.since == (3, 0);
        let is_listed = !matches!(api, Api::Vulkan | Api::OpenCl)
            || !entry.requires.extensions.is_empty()
            || row_of(api, capability).is_some_and(is_in_reach);
        is_listed
            && !LACKING
                .iter()
                .any(|row| row.0 == api && self.api_version() < row.1 && row.2.contains(&capability))
            && entry.requires.capabilities.iter().all(|&implied| self.could_have(implied))
    }
}

/// Whether every device of an environment has a capability.
pub fn always_has(env: Env, capability: C) -> bool {
    match env.api() {
        Api::OpenGl | Api::Universal => matches!(capability, C::Matrix | C::Shader),
        api => {
            row_of(api, capability).is_some_and(|row| row.is_required)
                && has_capability(env, capability, |_| false)
        }
    }
}

/// Whether only an extension of OpenCL itself gives a capability, which a module has no way to name.
pub fn is_of_api_extension(env: Env, capability: C) -> bool {
    env.api() == Api::OpenCl
        && env.api_version() < (3, 0)
        && matches!(capability, C::Int64Atomics | C::ImageMipmap | C::NamedBarrier)
}

/// Whether an API takes an addressing model.
pub fn has_addressing_model(api: Api, model: AddressingModel) -> bool {
    let is_physical = matches!(model, AddressingModel::Physical32 | AddressingModel::Physical64);
    match api {
        Api::Vulkan => !is_physical,
        Api::OpenCl => is_physical,
        Api::Universal | Api::OpenGl => true,
    }
}

/// Whether an API takes a memory model.
pub fn has_memory_model(api: Api, model: MemoryModel) -> bool {
    api != Api::OpenCl || model == MemoryModel::OpenCL
}

/// The oldest SPIR-V that an extension can be used with.
pub fn first_version_of(extension: &str) -> Version {
    match extension {
        "SPV_KHR_vulkan_memory_model" | "SPV_QCOM_cooperative_matrix_conversion" => Version::V1_3,
        "SPV_KHR_workgroup_memory_explicit_layout"
        | "SPV_EXT_mesh_shader"
        | "SPV_KHR_opacity_micromap"
        | "SPV_NV_shader_invocation_reorder"
        | "SPV_EXT_shader_invocation_reorder"
        | "SPV_NV_cluster_acceleration_structure"
        | "SPV_NV_linear_swept_spheres"
        | "SPV_QCOM_image_processing"
        | "SPV_QCOM_image_processing2" => Version::V1_4,
        _ => Version::V1_0,
    }
}

/// How much of each thing a module may have. The default is what section 2.17 promises of every consumer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UniversalLimits {
    /// Members of a struct.
    pub struct_members: u32,
    /// Structs within each other.
    pub struct_depth: u32,
    /// Variables of a function.
    pub local_variables: u32,
    /// Variables outside functions.
    pub global_variables: u32,
    /// Cases of a switch.
    pub switch_branches: u32,
    /// Parameters of a function.
    pub function_args: u32,
    /// Constructs within each other.
    pub control_flow_nesting_depth: u32,
    /// Indices of an access chain.
    pub access_chain_indexes: u32,
    /// The bound of ids in the header.
    pub id_bound: u32,
}

impl Default for UniversalLimits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 4_194_303,
        }
    }
}

/// A rule that a device feature lifts, or that a module need not keep yet. Each is a flag of spirv-val.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relaxation {
    /// Variables and functions may hold and return pointers under logical addressing.
    LogicalPointer,
    /// `VK_KHR_relaxed_block_layout`, which Vulkan has from 1.1.
    BlockLayout,
    /// The feature `uniformBufferStandardLayout`.
    UniformBufferStandardLayout,
    /// The feature `scalarBlockLayout`.
    ScalarBlockLayout,
    /// The feature `workgroupMemoryExplicitLayoutScalarBlockLayout`.
    WorkgroupScalarBlockLayout,
    /// Offsets and strides may be anything.
    SkipBlockLayout,
    /// A struct may be stored through a pointer to another of the same layout.
    StructStore,
    /// `LocalSizeId` before Vulkan 1.3, as with the feature `maintenance4`.
    LocalSizeId,
    /// The image operand `Offset` outside gathers, as with the feature `maintenance8`.
    OffsetTextureOperand,
    /// Bit operations on other widths than 32, as with the feature `maintenance9`.
    BitwiseWidths,
    /// What front ends for HLSL write before legalisation. It includes [`Self::LogicalPointer`].
    BeforeHlslLegalization,
}
