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
        use {Capability as C, StorageClass as S};
        Some(match storage {
            S::StorageBuffer | S::PhysicalStorageBuffer => {
                [C::StorageBuffer8BitAccess, C::StorageBuffer16BitAccess]
            }
            S::Uniform if self.is_buffer_block(self.one_descriptor(ty)) => {
                [C::UniformAndStorageBuffer8BitAccess, C::StorageBuffer16BitAccess]
            }
            S::Uniform => [C::UniformAndStorageBuffer8BitAccess, C::UniformAndStorageBuffer16BitAccess],
            S::PushConstant => [C::StoragePushConstant8, C::StoragePushConstant16],
            S::Input | S::Output => [C::Int8, C::StorageInputOutput16],
            S::Workgroup if self.is_block(ty) => [
                C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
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
        use {Capability as C, StorageClass as S};
        self.global_kind(variable).filter(|kind| matches!(kind, GlobalKind::Variable { .. }))?;
        let (storage, all) = self.as_pointer(self.global(variable).ty)?;
        let one = Some(self.one_descriptor(all)).filter(|&one| one != all)?;
        let is_storage_buffer =
            || self.decoration(self.type_data(one).decorations, Decoration::BufferBlock).is_some();
        let bare = if let TypeKind::SampledImage { image } = *self.type_kind(one) { image } else { one };
        Some(match (storage, self.type_kind(bare)) {
            (S::Uniform, _) if !is_storage_buffer() => {
                [C::UniformBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing]
            }
            (S::Uniform | S::StorageBuffer, _) => {
                [C::StorageBufferArrayDynamicIndexing, C::StorageBufferArrayNonUniformIndexing]
            }
            (S::UniformConstant, TypeKind::Image(ImageType { dim: Dim::SubpassData, .. })) => {
                [C::InputAttachmentArrayDynamicIndexing, C::InputAttachmentArrayNonUniformIndexing]
            }
            (S::UniformConstant, TypeKind::Image(ImageType { dim: Dim::Buffer, sampled: 2, .. })) => {
                [C::StorageTexelBufferArrayDynamicIndexing, C::StorageTexelBufferArrayNonUniformIndexing]
            }
            (S::UniformConstant, TypeKind::Image(ImageType { dim: Dim::Buffer, .. })) => {
                [C::UniformTexelBufferArrayDynamicIndexing, C::UniformTexelBufferArrayNonUniformIndexing]
            }
            (S::UniformConstant, TypeKind::Image(ImageType { sampled: 2, .. })) => {
                [C::StorageImageArrayDynamicIndexing, C::StorageImageArrayNonUniformIndexing]
            }
            (S::UniformConstant, TypeKind::Image(_) | TypeKind::Sampler) => {
                [C::SampledImageArrayDynamicIndexing, C::SampledImageArrayNonUniformIndexing]
            }
            // An acceleration structure may be indexed in any way.
            (S::UniformConstant, _) => [C::Shader; 2],
            _ => return None,
        })
    }
}
