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
    /// The capabilities.
    pub capabilities: &'static [C],
}

macro_rules! rows {
    ($($api:ident $since:tt $given:expr => [$($name:ident)*])*) => {
        /// Every row. An API without any takes every capability.
        pub static ROWS: &[Row] =
            &[$(Row { api: Api::$api, since: $since, given: $given, capabilities: &[$(C::$name),*] }),*];
    };
}

rows! {
    Vulkan (1, 0) None => [Matrix Shader InputAttachment Sampled1D Image1D SampledBuffer ImageBuffer ImageQuery
        DerivativeControl Geometry Tessellation Float16 Float64 Int8 Int16 Int64 Int64Atomics TessellationPointSize
        GeometryPointSize ImageGatherExtended StorageImageMultisample UniformBufferArrayDynamicIndexing
        SampledImageArrayDynamicIndexing StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing
        ClipDistance CullDistance ImageCubeArray SampleRateShading SparseResidency MinLod SampledCubeArray
        ImageMSArray StorageImageExtendedFormats InterpolationFunction StorageImageReadWithoutFormat
        StorageImageWriteWithoutFormat MultiViewport TransformFeedback GeometryStreams]
    Vulkan (1, 1) None => [DeviceGroup MultiView DrawParameters GroupNonUniform GroupNonUniformVote
        GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative
        GroupNonUniformClustered GroupNonUniformQuad StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess
        StoragePushConstant16 StorageInputOutput16 VariablePointersStorageBuffer VariablePointers]
    Vulkan (1, 2) None => [ShaderNonUniform DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve
        RoundingModeRTE RoundingModeRTZ VulkanMemoryModel VulkanMemoryModelDeviceScope StorageBuffer8BitAccess
        UniformAndStorageBuffer8BitAccess StoragePushConstant8 ShaderViewportIndex ShaderLayer
        PhysicalStorageBufferAddresses RuntimeDescriptorArray InputAttachmentArrayDynamicIndexing
        UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing
        UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
        StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing
        InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing
        StorageTexelBufferArrayNonUniformIndexing]
    Vulkan (1, 3) None => [DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked
        DemoteToHelperInvocation]
    OpenCl (1, 2) None => [Addresses Float16 Float16Buffer Int8 Int16 Int64 Kernel Linkage Vector16 ImageBasic Float64]
    OpenCl (1, 2) Some(C::ImageBasic) => [LiteralSampler Sampled1D Image1D SampledBuffer ImageBuffer]
    OpenCl (2, 0) None => [DeviceEnqueue GenericPointer Groups Pipes]

    OpenCl (2, 2) None => [SubgroupDispatch PipeStorage]
    OpenCl (3, 0) None => [Int64Atomics ImageMipmap ImageReadWrite NamedBarrier GroupNonUniform GroupNonUniformVote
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
