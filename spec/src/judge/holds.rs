//! What a type is made of.

use std::ops::{BitAnd, BitOr};

use super::prelude::*;
use crate::ErrorKind;
use crate::spv::FPEncoding;

/// How deep types may nest, which lets rules recurse over them.
const MAX_DEPTH: u16 = 1024;

/// What a type is or contains, not counting what its pointers point at, and how deep it nests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Holds {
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
    10 RUNTIME_ARRAY 11 COOPERATIVE_MATRIX 12 COOPERATIVE_VECTOR 13 MATRIX 14 NEEDS_FLAT 15 DESCRIPTOR 16 SAMPLED_IMAGE 17 LONG_VECTOR 18 PART_OF_BYTE
}

impl BitOr for Holds {
    type Output = Self;

    #[inline]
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

impl Holds {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.parts == 0
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.parts & other.parts != 0
    }

    /// That of a type whose parts are known.
    pub fn of(m: &impl View, ty: &Inst) -> Verdict<Holds> {
        let inner = |id: u32| match m.contents(id) {
            // Only a pointer can be declared ahead.
            holds if holds.depth == 0 && m.is_logical() => Holds::ADDRESS,
            holds => holds,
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
                any!(FPEncoding: Float4E2M1EXT Float6E2M3EXT Float6E3M2EXT) => Holds::PART_OF_BYTE,
                _ => Holds::NOTHING,
            },
            (Opcode::TypeVector, &[component, (5..)]) => inner(component) | Holds::LONG_VECTOR,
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
}
