//! What rules see of instructions and decorations.

use super::prelude::*;
use crate::grammar::{self, Class};
use crate::spv::{Dim, ImageFormat};

/// The index of no member, and the site of nothing.
pub const NONE: u32 = u32::MAX;

/// An instruction, with its operands as SPIR-V encodes them.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Opcode,
    pub class: Class,
    /// The result type and the result, or 0.
    pub ty: u32,
    pub id: u32,
    /// The words after those.
    pub args: &'a [u32],
    /// Its *site*: the number by which the view knows where to put a fault.
    pub index: u32,
}

impl<'a> Inst<'a> {
    /// The definition of an id that has none.
    pub const MISSING: Self =
        Self { op: Opcode::Nop, class: Class::Miscellaneous, ty: 0, id: 0, args: &[], index: NONE };

    /// The grammar leaves the types and constants of some extensions out of their classes.
    #[inline]
    pub fn class_of(entry: &grammar::Instruction) -> Class {
        match entry.class {
            Class::Reserved | Class::Exclude | Class::Pipe | Class::Graph => match entry.name.as_bytes() {
                [_, _, b'T', b'y', b'p', b'e', ..] => Class::TypeDeclaration,
                name if name.starts_with(b"OpConstant") || name.starts_with(b"OpSpecConstant") => {
                    Class::ConstantCreation
                }
                _ => entry.class,
            },
            class => class,
        }
    }

    #[inline]
    pub fn arg(&self, index: usize) -> u32 {
        self.args.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn args_from(&self, index: usize) -> &'a [u32] {
        self.args.get(index..).unwrap_or_default()
    }

    pub fn string(&self, index: usize) -> String {
        grammar::decode_string(self.args_from(index)).unwrap_or_default().0
    }

    #[inline]
    pub fn is_type(&self) -> bool {
        self.class == Class::TypeDeclaration && self.id != 0
    }

    #[inline]
    pub fn is_variable(&self) -> bool {
        is!(self, Variable UntypedVariableKHR)
    }

    /// Whether it is a constant or a specialisation constant.
    pub fn is_constant(&self) -> bool {
        self.class == Class::ConstantCreation
    }

    pub fn is_specialized(&self) -> bool {
        is!(self, SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite SpecConstantOp
            SpecConstantCompositeReplicateEXT SpecConstantStringAMDX SpecConstantDataKHR SpecConstantTargetINTEL
            SpecConstantArchitectureINTEL SpecConstantCapabilitiesINTEL ConstantSizeOfEXT)
    }

    /// Whether an operand may be a type.
    pub fn takes_types(&self) -> bool {
        self.class == Class::TypeDeclaration
            || self.is_untyped_chain()
            || is!(self, Function CooperativeMatrixLengthKHR CooperativeMatrixLengthNV UntypedVariableKHR
                    UntypedArrayLengthKHR UntypedImageTexelPointerEXT ExecutionModeId ConstantSizeOfEXT AbortKHR
                    SizeOf IsNodePayloadValidAMDX UntypedVariableLengthArrayINTEL AsmINTEL)
    }

    /// Whether it gives a logical pointer that is known before run time.
    pub fn makes_pointers(&self) -> bool {
        self.is_access_chain()
            || is!(self, FunctionParameter ImageTexelPointer UntypedImageTexelPointerEXT CopyObject Undef
                RawAccessChainNV AllocateNodePayloadsAMDX BufferPointerEXT)
    }

    pub fn is_access_chain(&self) -> bool {
        is!(self, AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain)
            || self.is_untyped_chain()
    }

    pub fn is_untyped_chain(&self) -> bool {
        is!(self, UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
            UntypedInBoundsPtrAccessChainKHR)
    }
}

/// A decoration on an id or on a member.
#[derive(Clone, Copy)]
pub struct Decorated {
    pub target: u32,
    /// `NONE` for the id itself.
    pub member: u32,
    pub kind: Decoration,
    /// Its first parameter, or 0. For `LinkageAttributes`, the type of linkage.
    pub value: u32,
    pub site: u32,
}

impl Decorated {
    #[inline]
    pub fn is_on_member(&self) -> bool {
        self.member != NONE
    }
}

/// It is displayed as its target.
impl std::fmt::Display for Decorated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_on_member() {
            write!(f, "member {} of ", self.member)?;
        }
        write!(f, "%{}", self.target)
    }
}

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy)]
pub struct Image {
    pub texel: u32,
    pub dim: Dim,
    pub depth: u32,
    pub arrayed: u32,
    pub multisampled: u32,
    pub sampled: u32,
    pub format: ImageFormat,
    pub access: Option<u32>,
}

impl Image {
    /// How many coordinates name a point within a layer.
    pub fn plane(&self) -> u32 {
        match self.dim {
            any!(Dim: Dim1D Buffer) => 1,
            any!(Dim: Dim3D Cube) => 3,
            _ => 2,
        }
    }

    pub fn has_levels(&self) -> bool {
        matches!(self.dim, any!(Dim: Dim1D Dim2D Dim3D Cube))
    }
}
