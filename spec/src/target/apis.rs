//! Where the APIs differ, and where the floats that are not IEEE's may be.
//!
//! The sources are "Vulkan Environment for SPIR-V", `GL_ARB_gl_spirv`, and "The OpenCL SPIR-V Environment".

use super::{Api, Env};
use crate::spv::{BuiltIn, Capability as C, FPEncoding, StorageClass as S};

/// A version that no API has reached.
const NEVER: (u8, u8) = (u8::MAX, 0);

/// Capabilities that an API lacks before one of its versions, with all that imply them.
const LACKING: &[(Api, (u8, u8), &[C])] = &[
    (Api::Vulkan, NEVER, &[C::Kernel, C::Addresses, C::Linkage, C::AtomicStorage, C::SampledRect]),
    (
        Api::OpenGl,
        NEVER,
        &[C::Kernel, C::Addresses, C::InputAttachment, C::VulkanMemoryModel, C::DeviceGroup],
    ),
    (Api::OpenGl, NEVER, &[C::PhysicalStorageBufferAddresses, C::RuntimeDescriptorArray]),
    (Api::OpenGl, NEVER, &[C::RayTracingKHR, C::RayTracingNV, C::RayQueryKHR]),
    (Api::OpenCl, NEVER, &[C::Matrix, C::RawAccessChainsNV]),
    (Api::OpenCl, (2, 0), &[C::Groups, C::DeviceEnqueue, C::GenericPointer, C::Pipes, C::ImageReadWrite]),
    (Api::OpenCl, (2, 2), &[C::SubgroupDispatch, C::PipeStorage, C::NamedBarrier]),
];

/// Capabilities that only an extension of OpenCL itself gives, which a module has no way to name.
pub(super) const OF_OPENCL_EXTENSIONS: &[C] = &[C::Int64Atomics, C::ImageMipmap, C::NamedBarrier];

impl Env {
    /// Whether any device of this environment can have a capability.
    pub fn could_have(self, capability: C) -> bool {
        let rows = LACKING.iter().filter(|&&(api, since, _)| api == self.api() && self.api_version() < since);
        !rows.flat_map(|row| row.2).any(|&lacking| capability.implies(lacking))
    }

    /// Whether every device of this environment has a capability.
    pub(super) fn always_has(self, capability: C) -> bool {
        let all: &[C] = match self.api() {
            Api::Vulkan => &[
                C::Matrix,
                C::Shader,
                C::InputAttachment,
                C::Sampled1D,
                C::Image1D,
                C::SampledBuffer,
                C::ImageBuffer,
                C::ImageQuery,
                C::DerivativeControl,
                C::StorageImageExtendedFormats,
            ],
            Api::OpenCl if capability == C::Int64 => return !self.is_embedded(),
            Api::OpenCl => {
                &[C::Addresses, C::Float16Buffer, C::Int8, C::Int16, C::Kernel, C::Linkage, C::Vector16]
            }
            Api::OpenGl | Api::Universal => &[C::Matrix, C::Shader],
        };
        all.contains(&capability)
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
