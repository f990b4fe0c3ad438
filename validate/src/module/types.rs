//! Questions about types. Each takes the id of a type.

use std::ops::{BitAnd, BitOr};

use spirl_spec::ErrorKind;
use spirl_spec::rules::shape::{Component, Holder, Lanes};
use spirl_spec::spv::{Dim, FPEncoding, ImageFormat};

use crate::prelude::*;

/// How deep types may nest, which lets rules recurse over them.
const MAX_DEPTH: u16 = 1024;

/// What a type is or contains, not counting what its pointers point at, and how deep it nests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Holds {
    parts: u32,
    depth: u16,
    pub struct_depth: u16,
    /// The size of its largest scalar.
    pub widest_bytes: u8,
}

macro_rules! parts {
    ($($bit:literal $name:ident)*) => {
        impl Holds {
            pub const NOTHING: Self = Self { parts: 0, depth: 0, struct_depth: 0, widest_bytes: 0 };
            $(pub const $name: Self = Self { parts: 1 << $bit, ..Self::NOTHING };)*
        }
    };
}

parts! {
    0 BOOL 1 INT8 2 INT16 3 FLOAT16 4 BFLOAT16 5 FLOAT8 6 HANDLE 7 OTHER_OPAQUE 8 LOGICAL_POINTER 9 ADDRESS
    10 RUNTIME_ARRAY 11 COOPERATIVE_MATRIX 12 COOPERATIVE_VECTOR 13 MATRIX 14 NEEDS_FLAT 15 DESCRIPTOR 16 SAMPLED_IMAGE
}

impl BitOr for Holds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            parts: self.parts | other.parts,
            depth: self.depth.max(other.depth),
            struct_depth: self.struct_depth.max(other.struct_depth),
            widest_bytes: self.widest_bytes.max(other.widest_bytes),
        }
    }
}

impl BitAnd for Holds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self { parts: self.parts & other.parts, ..self }
    }
}

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub texel: u32,
    pub dim: Dim,
    pub depth: u32,
    pub arrayed: u32,
    pub multisampled: u32,
    pub sampled: u32,
    pub format: ImageFormat,
    pub access: Option<u32>,
}

impl<'a> Module<'a> {
    pub(super) fn contents(&self, ty: &Inst) -> Verdict<Holds> {
        let inner = |id: u32| match self.def(id) {
            // Only a pointer can be declared ahead.
            def if def.id == 0 && self.is_logical() => Holds::ADDRESS,
            def => def.holds,
        };
        let mut holds = match (ty.op, ty.args) {
            (Opcode::TypeBool, _) => Holds::BOOL,
            (Opcode::TypeInt, [8, _]) => Holds::INT8 | Holds::NEEDS_FLAT,
            (Opcode::TypeInt, [16, _]) => Holds::INT16 | Holds::NEEDS_FLAT,
            (Opcode::TypeInt, _) | (Opcode::TypeFloat, [64]) => Holds::NEEDS_FLAT,
            (Opcode::TypeFloat, [16]) => Holds::FLOAT16,
            (Opcode::TypeFloat, &[_, encoding]) => match FPEncoding(encoding) {
                FPEncoding::BFloat16KHR => Holds::BFLOAT16,
                any!(FPEncoding: Float8E4M3EXT Float8E5M2EXT) => Holds::FLOAT8,
                _ => Holds::NOTHING,
            },
            (op!(TypeVector TypeArray), _) => inner(ty.arg(0)),
            (Opcode::TypeVectorIdEXT, _) => inner(ty.arg(0)) | Holds::COOPERATIVE_VECTOR,
            (Opcode::TypeMatrix, _) => inner(ty.arg(0)) | Holds::MATRIX,
            (Opcode::TypeRuntimeArray, _) => inner(ty.arg(0)) | Holds::RUNTIME_ARRAY,
            (op!(TypeCooperativeMatrixKHR TypeCooperativeMatrixNV), _) => {
                inner(ty.arg(0)) | Holds::COOPERATIVE_MATRIX
            }
            (Opcode::TypeStruct, members) => {
                let mut holds = members.iter().fold(Holds::NOTHING, |holds, &member| holds | inner(member));
                holds.struct_depth += 1;
                holds
            }
            (op!(TypePointer TypeUntypedPointerKHR), _) => {
                let is_address = StorageClass(ty.arg(0)) == StorageClass::PhysicalStorageBuffer;
                if is_address { Holds::ADDRESS } else { Holds::LOGICAL_POINTER }
            }
            (op!(TypeImage TypeSampler), _) => Holds::HANDLE | Holds::DESCRIPTOR,
            (op!(TypeSampledImage), _) => Holds::HANDLE | Holds::SAMPLED_IMAGE,
            (op!(TypeAccelerationStructureKHR TypeBufferEXT TypeTensorARM), _) => Holds::DESCRIPTOR,
            (
                op!(TypeOpaque TypeEvent TypeDeviceEvent TypeReserveId
                TypeQueue TypePipe TypePipeStorage TypeNamedBarrier),
                _,
            ) => Holds::OTHER_OPAQUE,
            _ => Holds::NOTHING,
        };
        holds.depth += 1;
        if is!(ty, TypeInt TypeFloat) {
            holds.widest_bytes = (ty.arg(0) / 8).min(8) as u8;
        }
        if holds.depth > MAX_DEPTH {
            return Err(fault!(["2.17"] "types nest more than {MAX_DEPTH} deep").kind(ErrorKind::Limit));
        }
        Ok(holds)
    }

    #[inline]
    pub fn holds(&self, ty: u32, parts: Holds) -> bool {
        self.def(ty).holds.parts & parts.parts != 0
    }

    pub(super) fn find_stored_only(&self) -> Holds {
        let unless = |capability, holds| if self.has(capability) { Holds::NOTHING } else { holds };
        if !has!(self, Shader) {
            return Holds::NOTHING;
        }
        unless(Capability::Int8, Holds::INT8)
            | unless(Capability::Int16, Holds::INT16)
            | unless(Capability::Float16, Holds::FLOAT16)
    }

    /// The scalar type of a vector, a matrix or a cooperative matrix. Any other type is its own.
    #[inline]
    pub fn component(&self, ty: u32) -> &Inst<'a> {
        let def = self.def(ty);
        match def.op {
            op!(TypeVector TypeVectorIdEXT TypeCooperativeMatrixKHR TypeCooperativeMatrixNV) => {
                self.def(def.arg(0))
            }
            op!(TypeMatrix) => self.def(self.def(def.arg(0)).arg(0)),
            _ => def,
        }
    }

    /// The width of a number or of its components, or else 0.
    pub fn width(&self, ty: u32) -> u32 {
        let component = self.component(ty);
        if is!(component, TypeInt TypeFloat) { component.arg(0) } else { 0 }
    }

    /// The length of a vector, 0 if specialisation decides it, and 1 for any other type.
    #[inline]
    pub fn lanes(&self, ty: u32) -> u32 {
        let def = self.def(ty);
        match def.op {
            Opcode::TypeVector => def.arg(1),
            Opcode::TypeVectorIdEXT => self.constant_u32(def.arg(1)).unwrap_or(0),
            _ => 1,
        }
    }

    pub fn is_vector(&self, ty: u32) -> bool {
        is!(self.def(ty), TypeVector TypeVectorIdEXT)
    }

    pub fn is_cooperative_matrix(&self, ty: u32) -> bool {
        is!(self.def(ty), TypeCooperativeMatrixKHR TypeCooperativeMatrixNV)
    }

    pub fn is_array(&self, ty: u32) -> bool {
        is!(self.def(ty), TypeArray TypeRuntimeArray)
    }

    /// The element of an array. Any other type is its own.
    pub fn element(&self, ty: u32) -> u32 {
        if self.is_array(ty) { self.def(ty).arg(0) } else { ty }
    }

    /// The element of an array of any number of dimensions.
    pub fn innermost(&self, mut ty: u32) -> u32 {
        while self.is_array(ty) {
            ty = self.def(ty).arg(0);
        }
        ty
    }

    /// How many parts a composite has, if it is one and that is known.
    pub fn part_count(&self, ty: u32) -> Option<u32> {
        let def = self.def(ty);
        match def.op {
            op!(TypeVector TypeMatrix) => Some(def.arg(1)),
            op!(TypeArray TypeVectorIdEXT) => {
                self.constant(def.arg(1)).map(|count| count.min(u32::MAX.into()) as u32)
            }
            op!(TypeStruct) => Some(def.args.len() as u32),
            _ => None,
        }
    }

    /// The type of a part of a composite. Only a struct minds the index.
    #[inline]
    pub fn part(&self, ty: u32, index: u32) -> Option<u32> {
        let def = self.def(ty);
        match def.op {
            op!(TypeStruct) => def.args.get(index as usize).copied(),
            op!(TypeVector TypeMatrix TypeArray TypeRuntimeArray TypeVectorIdEXT TypeCooperativeMatrixKHR
                TypeCooperativeMatrixNV TypeNodePayloadArrayAMDX) => Some(def.arg(0)),
            _ => None,
        }
    }

    /// The storage class of a pointer type, and its pointee, which is 0 if it is untyped.
    #[inline]
    pub fn pointer(&self, ty: u32) -> Option<(StorageClass, u32)> {
        let def = self.def(ty);
        is!(def, TypePointer TypeUntypedPointerKHR).then(|| (StorageClass(def.arg(0)), def.arg(1)))
    }

    /// The image type that `ty` is, or that it samples.
    pub fn image(&self, ty: u32) -> Option<Image> {
        let def = self.def(ty);
        let def = if is!(def, TypeSampledImage) { self.def(def.arg(0)) } else { def };
        is!(def, TypeImage).then(|| Image {
            texel: def.arg(0),
            dim: Dim(def.arg(1)),
            depth: def.arg(2),
            arrayed: def.arg(3),
            multisampled: def.arg(4),
            sampled: def.arg(5),
            format: ImageFormat(def.arg(6)),
            access: def.args.get(7).copied(),
        })
    }

    #[inline]
    pub fn fits(&self, ty: u32, shape: Shape) -> bool {
        let mut def = self.def(ty);
        match (shape.holder, def.op) {
            (Holder::None, _) => {}
            (Holder::Array(length), Opcode::TypeArray)
                if length.is_none() || length == self.part_count(ty) =>
            {
                def = self.def(def.arg(0));
            }
            (Holder::Matrix(columns), Opcode::TypeMatrix) if def.arg(1) == columns => {
                def = self.def(def.arg(0))
            }
            _ => return false,
        }
        let is_vector = is!(def, TypeVector TypeVectorIdEXT);
        let has_lanes = match shape.lanes {
            Lanes::Scalar => !is_vector,
            Lanes::Exactly(count) => is_vector && self.lanes(def.id) == count,
            Lanes::Vector => is_vector,
            Lanes::ScalarOrVector => true,
        };
        let scalar = if is_vector { self.def(def.arg(0)) } else { def };
        let has_component = match shape.component {
            Component::Bool => is!(scalar, TypeBool),
            Component::Int => is!(scalar, TypeInt),
            Component::Unsigned => is!(scalar, TypeInt) && scalar.arg(1) == 0,
            Component::Float => is!(scalar, TypeFloat),
            Component::Number => is!(scalar, TypeInt TypeFloat),
            Component::Any => is!(scalar, TypeInt TypeFloat TypeBool),
        };
        has_lanes && has_component && shape.width.is_none_or(|width| scalar.arg(0) == width)
    }

    /// Whether two types are the same but for their decorations, as `OpCopyLogical` asks.
    pub fn match_logically(&self, a: u32, b: u32) -> Verdict<bool> {
        let (mut seen, mut pending) = (std::collections::HashSet::new(), vec![(a, b)]);
        while let Some((a, b)) = pending.pop() {
            if a == b || !seen.insert((a, b)) {
                continue;
            }
            let (a, b) = (self.def(a), self.def(b));
            self.spend(a.args.len())?;
            match (a.op, b.op) {
                (Opcode::TypeArray, Opcode::TypeArray) if a.arg(1) == b.arg(1) => {
                    pending.push((a.arg(0), b.arg(0)))
                }
                (Opcode::TypeStruct, Opcode::TypeStruct) if a.args.len() == b.args.len() => {
                    pending.extend(a.args.iter().copied().zip(b.args.iter().copied()));
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

impl Module<'_> {
    /// OpenCL's `size_t`.
    pub fn size_type(&self) -> Shape {
        INT.bits(if self.addressing == spirl_spec::spv::AddressingModel::Physical32 { 32 } else { 64 })
    }

    pub fn is_64_bit_handle(&self, ty: u32) -> bool {
        self.fits(ty, UINT.bits(64)) || self.fits(ty, U32.vec(2))
    }
}
