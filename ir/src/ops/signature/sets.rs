//! The sets that template parameters range over, and their names.

use super::Extent;
use crate::grammar::OperandKind;
use crate::spv::{Dim, Opcode, StorageClass};
use crate::{Context, ImageType, Type, TypeKind};

// The order of the scalar types is also that of a set's bits.
pub(in crate::ops) use crate::spell::SCALAR_NAMES as SCALARS;

const BOOL: u32 = 1 << 1;
const INT32: u32 = 1 << 2 | 1 << 3;
const OTHER_INT: u32 = 1 << 13;
const OTHER_FLOAT: u32 = 1 << 14;
const POINTER: u32 = 1 << 15;
const OTHER: u32 = 1 << 16;
const UINT: u32 = 1 << 2 | 1 << 5 | 1 << 7 | 1 << 10;
const SINT: u32 = UINT << 1;
const INT: u32 = UINT | SINT | OTHER_INT;
const FLOAT: u32 = 1 << 4 | 1 << 9 | 1 << 12 | OTHER_FLOAT;

const TYPE_SETS: [(&str, u32); 9] = [
    ("int", INT),
    ("uint", UINT | OTHER_INT),
    ("sint", SINT | OTHER_INT),
    ("int32", INT32),
    ("float", FLOAT),
    ("number", INT | FLOAT),
    ("scalar", INT | FLOAT | BOOL),
    ("pointer", POINTER),
    ("any", INT | FLOAT | BOOL | POINTER | OTHER),
];

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ops) struct TypeSet {
    accepted: u32,
    tried: u32,
}

impl TypeSet {
    pub fn named(name: &str) -> Option<Self> {
        let scalar = SCALARS.iter().position(|&(known, _)| known == name).map(|bit| 1 << bit);
        let bits = scalar.or_else(|| Some(TYPE_SETS.iter().find(|set| set.0 == name)?.1))?;
        Some(Self { accepted: bits, tried: bits })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        SCALARS.iter().map(|scalar| scalar.0).chain(TYPE_SETS.iter().map(|set| set.0))
    }

    /// The set of one scalar type.
    pub fn only(ty: Type) -> Self {
        Self { accepted: 1 << ty.index(), tried: 1 << ty.index() }
    }

    pub fn has_composites(self) -> bool {
        self.tried & OTHER != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self { accepted: self.accepted | other.accepted, tried: self.tried | other.tried }
    }

    /// The set that also accepts all integers if it has one, and all floats if it has one.
    pub fn loosened(self) -> Self {
        let families = [INT, FLOAT].into_iter().filter(|family| family & self.accepted != 0);
        Self { accepted: families.fold(self.accepted, |all, family| all | family), ..self }
    }

    #[inline]
    pub fn accepts(self, cx: &Context, ty: Type) -> bool {
        let bit = if ty.index() < SCALARS.len() {
            1 << ty.index()
        } else {
            match cx.type_kind(ty) {
                TypeKind::Int { .. } | TypeKind::Generic { opcode: Opcode::TypeInt, .. } => OTHER_INT,
                TypeKind::Float { .. } | TypeKind::Generic { opcode: Opcode::TypeFloat, .. } => OTHER_FLOAT,
                TypeKind::Pointer { .. }
                | TypeKind::Generic { opcode: Opcode::TypeUntypedPointerKHR, .. } => POINTER,
                TypeKind::Function { .. } => 0,
                _ => OTHER,
            }
        };
        self.accepted & bit != 0
    }

    /// The scalars that tests try. The first is what the set stands for where it is not a template parameter.
    pub fn scalars(self) -> impl Iterator<Item = Type> {
        SCALARS[1..].iter().map(|scalar| scalar.1).filter(move |ty| self.tried >> ty.index() & 1 != 0)
    }

    /// Its name, or those of its members.
    pub fn describe(self) -> String {
        if let Some((name, _)) = TYPE_SETS.iter().find(|set| set.1 == self.accepted) {
            return (*name).to_owned();
        }
        let members = SCALARS.iter().filter(|(_, ty)| self.accepted >> ty.index() & 1 != 0);
        members.map(|scalar| scalar.0).collect::<Vec<_>>().join(" | ")
    }
}

/// What a word in a pattern means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ops) enum Sort {
    Number,
    Enum(OperandKind),
    /// An image's dimension, and whether it is arrayed and multisampled.
    Shape,
    Access,
}

pub(in crate::ops) const READ: u32 = 1;
pub(in crate::ops) const WRITE: u32 = 2;
const ACCESSES: [(&str, u32); 3] = [("read", READ), ("write", WRITE), ("read_write", READ | WRITE)];

const ARRAY: u32 = 1 << 16;
const MS: u32 = 1 << 17;
const D1: u32 = 0;
const D2: u32 = 1;
const D3: u32 = 2;
const CUBE: u32 = Dim::Cube.0;
const RECT: u32 = Dim::Rect.0;
const BUFFER: u32 = Dim::Buffer.0;
const SUBPASS: u32 = Dim::SubpassData.0;
const SHAPES: [(&str, u32); 13] = [
    ("1d", D1),
    ("2d", D2),
    ("3d", D3),
    ("cube", CUBE),
    ("rect", RECT),
    ("buffer", BUFFER),
    ("subpass", SUBPASS),
    ("1d_array", D1 | ARRAY),
    ("2d_array", D2 | ARRAY),
    ("cube_array", CUBE | ARRAY),
    ("2d_ms", D2 | MS),
    ("2d_ms_array", D2 | MS | ARRAY),
    ("subpass_ms", SUBPASS | MS),
];

impl Sort {
    pub const STORAGE: Self = Self::Enum(OperandKind::StorageClass);
    pub const USE: Self = Self::Enum(OperandKind::CooperativeMatrixUse);

    pub fn value(self, name: &str) -> Option<u32> {
        let find = |names: &[(&str, u32)]| names.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        match self {
            Self::Number => name.parse().ok(),
            Self::Enum(kind) => kind.value_named(name),
            Self::Shape => find(&SHAPES),
            Self::Access => find(&ACCESSES),
        }
    }

    pub fn spell(self, word: u32) -> String {
        let find = |names: &[(&str, u32)]| {
            names.iter().find(|entry| entry.1 == word).map(|entry| entry.0.to_owned())
        };
        let name = match self {
            Self::Number => None,
            Self::Enum(kind) => {
                let mut text = String::new();
                kind.write_value(word, &mut text).ok().map(|()| text)
            }
            Self::Shape => find(&SHAPES),
            Self::Access => find(&ACCESSES),
        };
        name.unwrap_or_else(|| word.to_string())
    }
}

/// A set of numbers or enumerants.
#[derive(Clone, Debug)]
pub(in crate::ops) struct WordSet {
    pub sort: Sort,
    /// What it accepts, if that is more than it tries.
    pub accepted: Option<fn(u32) -> bool>,
    pub tried: Vec<u32>,
}

const fn dim(shape: u32) -> u32 {
    shape & 0xFFFF
}

type NamedSet = (&'static str, Sort, fn(u32) -> bool, &'static [u32]);

#[rustfmt::skip]
const WORD_SETS: &[NamedSet] = {
    const GROUP: Sort = Sort::Enum(OperandKind::GroupOperation);
    &[
        ("lanes", Sort::Number, |_| true, &[1, 2, 3, 4]),
        ("many", Sort::Number, |count| count > 1, &[2, 3, 4]),
        ("storage", Sort::STORAGE, |_| true,
            &[StorageClass::Function.0, StorageClass::Private.0, StorageClass::Workgroup.0,
                StorageClass::StorageBuffer.0, StorageClass::Uniform.0, StorageClass::PushConstant.0]),
        ("shared", Sort::STORAGE, |_| true, &[StorageClass::Workgroup.0, StorageClass::StorageBuffer.0]),
        ("use", Sort::USE, |_| true, &[0, 1, 2]),
        ("access", Sort::Access, |_| true, &[READ, READ | WRITE]),
        ("scan", GROUP, |operation| operation < 3, &[0, 1, 2]),
        ("partitioned", GROUP, |operation| (6..9).contains(&operation), &[6, 7, 8]),
        ("shape", Sort::Shape, |_| true,
            &[D1, D2, D3, CUBE, BUFFER, D1 | ARRAY, D2 | ARRAY, CUBE | ARRAY, D2 | MS, D2 | MS | ARRAY]),
        ("filtered", Sort::Shape, |s| s & MS == 0 && dim(s) <= RECT, &[D1, D2, D3, CUBE, D1 | ARRAY, D2 | ARRAY, CUBE | ARRAY]),
        ("compared", Sort::Shape, |s| s & MS == 0 && dim(s) <= RECT, &[D1, D2, CUBE, D1 | ARRAY, D2 | ARRAY, CUBE | ARRAY]),
        ("mipmapped", Sort::Shape, |s| s & MS == 0 && dim(s) <= CUBE, &[D1, D2, D3, CUBE, D1 | ARRAY, D2 | ARRAY, CUBE | ARRAY]),
        ("projected", Sort::Shape, |s| matches!(s, D1 | D2 | D3 | RECT), &[D1, D2]),
        ("gathered", Sort::Shape, |s| matches!(s & !ARRAY, D2 | CUBE | RECT), &[D2, CUBE, D2 | ARRAY, CUBE | ARRAY]),
        ("fetched", Sort::Shape, |s| dim(s) != CUBE, &[D1, D2, D3, BUFFER, D1 | ARRAY, D2 | ARRAY, D2 | MS, D2 | MS | ARRAY]),
        ("single_level", Sort::Shape, |s| s & MS != 0 || matches!(dim(s), RECT | BUFFER), &[BUFFER, D2 | MS, D2 | MS | ARRAY]),
        ("multisampled", Sort::Shape, |s| s & MS != 0, &[D2 | MS, D2 | MS | ARRAY]),
    ]
};

impl WordSet {
    pub fn named(name: &str) -> Option<Self> {
        let &(_, sort, accepted, tried) = WORD_SETS.iter().find(|set| set.0 == name)?;
        Some(Self { sort, accepted: Some(accepted), tried: tried.to_vec() })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        WORD_SETS.iter().map(|set| set.0)
    }

    #[inline]
    pub fn accepts(&self, word: u32) -> bool {
        self.accepted.map_or_else(|| self.tried.contains(&word), |accepts| accepts(word))
    }
}

/// What a pointer into `storage` allows. `Uniform` can be written where its block is a `BufferBlock`.
#[inline]
pub(super) fn access_of(storage: StorageClass) -> u32 {
    match storage {
        StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant => READ,
        _ => READ | WRITE,
    }
}

pub(in crate::ops) fn shape_of(image: &ImageType) -> u32 {
    dim(image.dim.0) | if image.arrayed { ARRAY } else { 0 } | if image.multisampled { MS } else { 0 }
}

/// The dimension of a shape, whether it is arrayed, and whether it is multisampled.
pub(in crate::ops) fn shape_parts(shape: u32) -> (Dim, bool, bool) {
    (Dim(dim(shape)), shape & ARRAY != 0, shape & MS != 0)
}

impl Extent {
    /// How many components it has for an image of this shape.
    pub(in crate::ops) fn count(self, shape: u32) -> u32 {
        let plane = match dim(shape) {
            D1 | BUFFER => 1,
            D3 | CUBE => 3,
            _ => 2,
        };
        let (layer, cube) = (u32::from(shape & ARRAY != 0), dim(shape) == CUBE);
        match self {
            Self::Plane => plane,
            Self::Projective => plane + 1,
            Self::Texel if cube => 3,
            Self::Size if cube => 2 + layer,
            Self::Coordinate | Self::Texel | Self::Size => plane + layer,
        }
    }
}
