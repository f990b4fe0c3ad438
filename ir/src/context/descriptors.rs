//! Arrays of descriptors.

use super::{Context, GlobalKind, ImageType, Type, TypeKind};
use crate::Value;
use crate::spv::{Capability, Decoration, Dim, StorageClass};

impl Context {
    /// Whether `ty` is a struct decorated `Block`.
    #[doc(hidden)]
    pub fn is_block(&self, ty: Type) -> bool {
        self.decoration(self.type_data(ty).decorations, Decoration::Block).is_some()
    }

    /// Whether `ty` is a struct decorated `BufferBlock`: a storage buffer, as SPIR-V 1.0 declares one.
    #[doc(hidden)]
    pub fn is_buffer_block(&self, ty: Type) -> bool {
        self.decoration(self.type_data(ty).decorations, Decoration::BufferBlock).is_some()
    }

    /// The built-in that a variable is.
    #[doc(hidden)]
    pub fn built_in(&self, variable: Value) -> Option<crate::spv::BuiltIn> {
        self.decoration_word(self.global(variable).decorations, Decoration::BuiltIn).map(crate::spv::BuiltIn)
    }

    /// The encoding of a float that is not IEEE's.
    #[doc(hidden)]
    pub fn float_encoding(&self, ty: Type) -> Option<crate::spv::FPEncoding> {
        match *self.type_kind(ty) {
            TypeKind::Generic { opcode: crate::spv::Opcode::TypeFloat, literals, .. } => {
                self.literals(literals).get(1).copied().map(crate::spv::FPEncoding)
            }
            _ => None,
        }
    }

    /// The capabilities with which memory that holds `ty` may have 8-bit and 16-bit numbers in it, without any
    /// arithmetic on them.
    #[doc(hidden)]
    pub fn narrow_storage(&self, storage: StorageClass, ty: Type) -> Option<[Capability; 2]> {
        Some(match storage {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
                [Capability::StorageBuffer8BitAccess, Capability::StorageBuffer16BitAccess]
            }
            StorageClass::Uniform if self.is_buffer_block(self.one_descriptor(ty)) => {
                [Capability::UniformAndStorageBuffer8BitAccess, Capability::StorageBuffer16BitAccess]
            }
            StorageClass::Uniform => [
                Capability::UniformAndStorageBuffer8BitAccess,
                Capability::UniformAndStorageBuffer16BitAccess,
            ],
            StorageClass::PushConstant => {
                [Capability::StoragePushConstant8, Capability::StoragePushConstant16]
            }
            StorageClass::Input | StorageClass::Output => {
                [Capability::Int8, Capability::StorageInputOutput16]
            }
            StorageClass::Workgroup if self.is_block(ty) => [
                Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
                Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            _ => return None,
        })
    }

    /// The type of one descriptor of a variable that holds `ty`.
    #[doc(hidden)]
    pub fn one_descriptor(&self, ty: Type) -> Type {
        match *self.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => element,
            _ => ty,
        }
    }

    /// For an array of descriptors, the capabilities for an index that is dynamic, and for one that is not uniform.
    #[doc(hidden)]
    pub fn descriptor_indexing(&self, variable: Value) -> Option<[Capability; 2]> {
        self.global_kind(variable).filter(|kind| matches!(kind, GlobalKind::Variable { .. }))?;
        let (storage, all) = self.as_pointer(self.global(variable).ty)?;
        let one = Some(self.one_descriptor(all)).filter(|&one| one != all)?;
        let is_storage_buffer =
            || self.decoration(self.type_data(one).decorations, Decoration::BufferBlock).is_some();
        let bare = if let TypeKind::SampledImage { image } = *self.type_kind(one) { image } else { one };
        Some(match (storage, self.type_kind(bare)) {
            (StorageClass::Uniform, _) if !is_storage_buffer() => [
                Capability::UniformBufferArrayDynamicIndexing,
                Capability::UniformBufferArrayNonUniformIndexing,
            ],
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) => [
                Capability::StorageBufferArrayDynamicIndexing,
                Capability::StorageBufferArrayNonUniformIndexing,
            ],
            (StorageClass::UniformConstant, TypeKind::Image(ImageType { dim: Dim::SubpassData, .. })) => [
                Capability::InputAttachmentArrayDynamicIndexing,
                Capability::InputAttachmentArrayNonUniformIndexing,
            ],
            (
                StorageClass::UniformConstant,
                TypeKind::Image(ImageType { dim: Dim::Buffer, sampled: 2, .. }),
            ) => [
                Capability::StorageTexelBufferArrayDynamicIndexing,
                Capability::StorageTexelBufferArrayNonUniformIndexing,
            ],
            (StorageClass::UniformConstant, TypeKind::Image(ImageType { dim: Dim::Buffer, .. })) => [
                Capability::UniformTexelBufferArrayDynamicIndexing,
                Capability::UniformTexelBufferArrayNonUniformIndexing,
            ],
            (StorageClass::UniformConstant, TypeKind::Image(ImageType { sampled: 2, .. })) => [
                Capability::StorageImageArrayDynamicIndexing,
                Capability::StorageImageArrayNonUniformIndexing,
            ],
            (StorageClass::UniformConstant, TypeKind::Image(_) | TypeKind::Sampler) => [
                Capability::SampledImageArrayDynamicIndexing,
                Capability::SampledImageArrayNonUniformIndexing,
            ],
            // An acceleration structure may be indexed in any way.
            (StorageClass::UniformConstant, _) => [Capability::Shader; 2],
            _ => return None,
        })
    }
}
