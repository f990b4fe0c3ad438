//! Storage classes: who has each, and what its variables may hold.

use super::Models as M;
use crate::Api;
use crate::spv::{Capability as C, FPEncoding, StorageClass as S};

/// What holds for one storage class.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The storage class.
    pub class: S,
    /// The stages that may use it.
    pub models: M,
    /// The VUID that limits the stages.
    pub models_rule: &'static str,
    /// What is true of it.
    pub traits: Traits,
    /// The capability that lets it hold 16-bit numbers in a module that can't compute with them.
    pub holds_16_bits: Option<C>,
    /// The same for 8-bit numbers.
    pub holds_8_bits: Option<C>,
}

/// A set of the constants of this module.
pub type Traits = u16;

/// Vulkan has it.
pub const VULKAN: Traits = 1;
/// Nothing may store to it.
pub const READ_ONLY: Traits = 1 << 1;
/// It may hold Booleans, having no layout that anything outside sees.
pub const BOOLEANS: Traits = 1 << 2;
/// What it holds has offsets and strides.
pub const LAID_OUT: Traits = 1 << 3;
/// Its variables are bound through descriptors.
pub const DESCRIPTORS: Traits = 1 << 4;
/// Its variables may have a `Location` in Vulkan.
pub const LOCATIONS: Traits = 1 << 5;
/// Its variables may have an initializer in Vulkan.
pub const INITIALIZED: Traits = 1 << 6;
/// Its variables have no initializer anywhere.
pub const NEVER_INITIALIZED: Traits = 1 << 7;
/// Atomics work on it.
pub const ATOMICS: Traits = 1 << 8;
/// Atomics work on it in Vulkan.
pub const VULKAN_ATOMICS: Traits = 1 << 9;
/// An access to it may be `NonPrivatePointer`.
pub const SHARED: Traits = 1 << 10;
/// An entry point has at most one variable of it in Vulkan.
pub const SINGLE: Traits = 1 << 11;
/// Vulkan has untyped pointers into it.
pub const UNTYPED: Traits = 1 << 12;
/// Only Vulkan limits its stages.
pub const VULKAN_STAGES: Traits = 1 << 13;

const BUFFER: Traits = VULKAN | LAID_OUT | ATOMICS | VULKAN_ATOMICS | SHARED | UNTYPED;
const RAY_DATA: Traits = VULKAN | BOOLEANS | LOCATIONS;

/// The row of a storage class. An unknown class has no traits, and is for any stage.
#[inline]
pub fn row(class: S) -> &'static Row {
    static UNKNOWN: Row = with(S(u32::MAX), 0);
    let near = ROWS.get(class.0 as usize).filter(|row| row.class == class);
    near.or_else(|| ROWS.iter().find(|row| row.class == class)).unwrap_or(&UNKNOWN)
}

/// Whether a storage class has any of these traits.
#[inline]
pub fn is(class: S, traits: Traits) -> bool {
    row(class).traits & traits != 0
}

/// Whether memory of a storage class may hold floats of an encoding that is not IEEE's.
pub fn may_store(api: Api, encoding: FPEncoding, storage: S) -> bool {
    match encoding {
        // These have no size in bytes.
        FPEncoding::Float4E2M1EXT | FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT => {
            matches!(storage, S::Function | S::Private)
        }
        _ => api != Api::Vulkan || !matches!(storage, S::Input | S::Output),
    }
}

const fn with(class: S, traits: Traits) -> Row {
    Row { class, models: M::ALL, models_rule: "", traits, holds_16_bits: None, holds_8_bits: None }
}

impl Row {
    const fn only(self, models: M, models_rule: &'static str) -> Self {
        Self { models, models_rule, ..self }
    }

    const fn narrow(self, holds_16_bits: C, holds_8_bits: Option<C>) -> Self {
        Self { holds_16_bits: Some(holds_16_bits), holds_8_bits, ..self }
    }
}

/// Every row, the core's in order of their numbers.
pub static ROWS: &[Row] = &[
    with(S::UniformConstant, VULKAN | READ_ONLY | BOOLEANS | DESCRIPTORS | UNTYPED),
    with(S::Input, VULKAN | READ_ONLY | LOCATIONS | NEVER_INITIALIZED).narrow(C::StorageInputOutput16, None),
    with(S::Uniform, BUFFER | DESCRIPTORS)
        .narrow(C::UniformAndStorageBuffer16BitAccess, Some(C::UniformAndStorageBuffer8BitAccess)),
    with(S::Output, VULKAN | LOCATIONS | INITIALIZED | VULKAN_STAGES)
        .only(M::ALL.without(M::COMPUTE).without(M::RAYS), "None-04644")
        .narrow(C::StorageInputOutput16, None),
    with(S::Workgroup, BUFFER & !LAID_OUT | BOOLEANS | INITIALIZED | VULKAN_STAGES)
        .only(M::WORKGROUPS, "None-04645")
        .narrow(
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
        ),
    with(S::CrossWorkgroup, BOOLEANS | ATOMICS | SHARED),
    with(S::Private, VULKAN | BOOLEANS | INITIALIZED),
    with(S::Function, VULKAN | BOOLEANS | INITIALIZED | ATOMICS),
    with(S::Generic, ATOMICS | SHARED),
    with(S::PushConstant, VULKAN | READ_ONLY | LAID_OUT | SINGLE | UNTYPED)
        .narrow(C::StoragePushConstant16, Some(C::StoragePushConstant8)),
    with(S::AtomicCounter, ATOMICS),
    with(S::Image, BUFFER & !LAID_OUT),
    with(S::StorageBuffer, BUFFER | DESCRIPTORS)
        .narrow(C::StorageBuffer16BitAccess, Some(C::StorageBuffer8BitAccess)),
    with(S::PhysicalStorageBuffer, BUFFER)
        .narrow(C::StorageBuffer16BitAccess, Some(C::StorageBuffer8BitAccess)),
    with(S::TileImageEXT, VULKAN | LOCATIONS),
    with(S::TileAttachmentQCOM, VULKAN | DESCRIPTORS),
    with(S::NodePayloadAMDX, VULKAN | BOOLEANS),
    with(S::CallableDataKHR, RAY_DATA).only(M::TRACING.or(M::CALLABLE), "CallableDataKHR-04704"),
    with(S::IncomingCallableDataKHR, RAY_DATA | SINGLE).only(M::CALLABLE, "IncomingCallableDataKHR-04705"),
    with(S::RayPayloadKHR, RAY_DATA).only(M::TRACING, "RayPayloadKHR-04698"),
    with(S::HitAttributeKHR, RAY_DATA | SINGLE).only(M::HIT.or(M::INTERSECTION), "HitAttributeKHR-04701"),
    with(S::IncomingRayPayloadKHR, RAY_DATA | SINGLE).only(M::HIT.or(M::MISS), "IncomingRayPayloadKHR-04699"),
    with(S::ShaderRecordBufferKHR, VULKAN | READ_ONLY | LOCATIONS)
        .only(M::RAYS, "ShaderRecordBufferKHR-07119"),
    with(S::HitObjectAttributeNV, RAY_DATA | NEVER_INITIALIZED)
        .only(M::TRACING, "SPV_NV_shader_invocation_reorder"),
    with(S::HitObjectAttributeEXT, RAY_DATA | NEVER_INITIALIZED)
        .only(M::TRACING, "SPV_EXT_shader_invocation_reorder"),
    with(S::TaskPayloadWorkgroupEXT, VULKAN | BOOLEANS | NEVER_INITIALIZED | ATOMICS | VULKAN_ATOMICS)
        .only(M::TASK_EXT.or(M::MESH_EXT), "SPV_EXT_mesh_shader"),
];
