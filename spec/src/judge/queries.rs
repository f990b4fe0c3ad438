//! Questions about types and decorations. Each takes the id of a type, unless it says otherwise.

use super::prelude::*;
use crate::rules::shape::{Component, Holder, Lanes};
use crate::spv::{Dim, ImageFormat, LinkageType};

impl<V: View> TypeQueries for V {}

pub trait TypeQueries: View {
    #[inline]
    fn holds(&self, ty: u32, parts: Holds) -> bool {
        self.contents(ty).intersects(parts)
    }

    /// The first parameter of a decoration of any id, or 0 if it has none.
    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.member_decoration(id, NONE, kind)
    }

    #[inline]
    fn is_decorated(&self, id: u32, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// Whether a variable or a function is imported.
    fn is_imported(&self, id: u32) -> bool {
        self.decoration(id, Decoration::LinkageAttributes) == Some(LinkageType::Import.0)
    }

    /// Whether a struct is a `Block` or a `BufferBlock`.
    fn is_block(&self, ty: u32) -> bool {
        self.is_decorated(ty, Decoration::Block) || self.is_decorated(ty, Decoration::BufferBlock)
    }

    /// Whether a struct's members are built-ins. If one is, all must be.
    #[inline]
    fn has_built_in_members(&self, ty: u32) -> bool {
        self.member_decoration(ty, 0, Decoration::BuiltIn).is_some()
    }

    /// The scalar type of a vector, a matrix or a cooperative matrix. Any other type is its own.
    #[inline]
    fn component(&self, ty: u32) -> Inst<'_> {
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
    fn width(&self, ty: u32) -> u32 {
        let component = self.component(ty);
        if is!(component, TypeInt TypeFloat) { component.arg(0) } else { 0 }
    }

    /// The length of a vector, 0 if specialisation decides it, and 1 for any other type.
    #[inline]
    fn lanes(&self, ty: u32) -> u32 {
        let def = self.def(ty);
        match def.op {
            Opcode::TypeVector => def.arg(1),
            Opcode::TypeVectorIdEXT => self.constant_u32(def.arg(1)).unwrap_or(0),
            _ => 1,
        }
    }

    fn is_vector(&self, ty: u32) -> bool {
        is!(self.def(ty), TypeVector TypeVectorIdEXT)
    }

    fn is_cooperative_matrix(&self, ty: u32) -> bool {
        is!(self.def(ty), TypeCooperativeMatrixKHR TypeCooperativeMatrixNV)
    }

    fn is_array(&self, ty: u32) -> bool {
        is!(self.def(ty), TypeArray TypeRuntimeArray)
    }

    /// The element of an array. Any other type is its own.
    fn element(&self, ty: u32) -> u32 {
        if self.is_array(ty) { self.def(ty).arg(0) } else { ty }
    }

    /// The element of an array of any number of dimensions.
    fn innermost(&self, mut ty: u32) -> u32 {
        while self.is_array(ty) {
            ty = self.def(ty).arg(0);
        }
        ty
    }

    /// How many parts a composite has, if it is one and that is known.
    fn part_count(&self, ty: u32) -> Option<u32> {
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
    fn part(&self, ty: u32, index: u32) -> Option<u32> {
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
    fn pointer(&self, ty: u32) -> Option<(StorageClass, u32)> {
        let def = self.def(ty);
        is!(def, TypePointer TypeUntypedPointerKHR).then(|| (StorageClass(def.arg(0)), def.arg(1)))
    }

    /// The image type that `ty` is, or that it samples.
    fn image(&self, ty: u32) -> Option<Image> {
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
    fn fits(&self, ty: u32, shape: Shape) -> bool {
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
    fn match_logically(&self, a: u32, b: u32) -> Verdict<bool> {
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

    /// OpenCL's `size_t`.
    fn size_type(&self) -> Shape {
        INT.bits(if self.addressing() == crate::spv::AddressingModel::Physical32 { 32 } else { 64 })
    }

    fn is_64_bit_handle(&self, ty: u32) -> bool {
        self.fits(ty, UINT.bits(64)) || self.fits(ty, U32.vec(2))
    }
}
