//! Types. All but structs are interned, strides and decorations included, so equal types have equal handles.

use super::{Context, Decorations, GlobalKind, Literals, Name};
use crate::grammar::NumberType;
use crate::marks::Traits;
use crate::ops::TypeKey;
use crate::spv::{AccessQualifier, Dim, FPEncoding, ImageFormat, Opcode, StorageClass};
use crate::{HashIndex, Spare, Value};
use std::ops::BitOr;

/// How deep types may nest in input, which lets code recurse over them. SPIR-V allows structs 255.
pub const MAX_TYPE_DEPTH: u32 = 300;

/// A handle of a type. The scalar types are the same in every module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

macro_rules! scalar_types {
    ($($index:literal $name:ident = $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", stringify!($kind), "`")] pub const $name: Self = Self($index);)*
        }
        const SCALARS: &[TypeKind] = &[$($kind),*];
    };
}

scalar_types! {
    0 VOID = TypeKind::Void;
    1 BOOL = TypeKind::Bool;
    2 U32 = TypeKind::Int { width: 32, signed: false };
    3 I32 = TypeKind::Int { width: 32, signed: true };
    4 F32 = TypeKind::Float { width: 32 };
    5 U8 = TypeKind::Int { width: 8, signed: false };
    6 I8 = TypeKind::Int { width: 8, signed: true };
    7 U16 = TypeKind::Int { width: 16, signed: false };
    8 I16 = TypeKind::Int { width: 16, signed: true };
    9 F16 = TypeKind::Float { width: 16 };
    10 U64 = TypeKind::Int { width: 64, signed: false };
    11 I64 = TypeKind::Int { width: 64, signed: true };
    12 F64 = TypeKind::Float { width: 64 };
}

/// The scalars whose vectors of two to four are the same in every module too. They follow the scalars.
const FIXED_LANES: [Type; 4] = [Type::BOOL, Type::U32, Type::I32, Type::F32];

impl Type {
    /// bfloat16, the generic type `Float<16, BFloat16KHR>`. It can be moved and converted, and has no arithmetic.
    pub const BF16: Self = Self(Self::FIXED_COUNT as u32 - 1);

    /// How many types are the same in every module.
    #[doc(hidden)]
    pub const FIXED_COUNT: usize = SCALARS.len() + 3 * FIXED_LANES.len() + 1;

    #[inline]
    fn fixed_vector(element: Self, count: u32) -> Option<Self> {
        let (lane, size) = (element.0.wrapping_sub(FIXED_LANES[0].0), count.wrapping_sub(2));
        ((lane as usize) < FIXED_LANES.len() && size < 3)
            .then(|| Self(SCALARS.len() as u32 + 3 * lane + size))
    }

    /// Its position among [`Context::types`], for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The shape of a type. A `stride` is in bytes. The set is closed: a type that SPIR-V gains is `Generic`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum TypeKind {
    Void,
    Bool,
    /// An integer of 8, 16, 32 or 64 bits. The op gives the meaning, not `signed`.
    Int {
        width: u32,
        signed: bool,
    },
    /// An IEEE float of 16, 32 or 64 bits. Other encodings are generic types.
    Float {
        width: u32,
    },
    Vector {
        element: Type,
        count: u32,
    },
    Matrix {
        column: Type,
        count: u32,
    },
    /// `length` is a constant or a specialisation constant.
    Array {
        element: Type,
        length: Value,
        stride: Option<u32>,
    },
    RuntimeArray {
        element: Type,
        stride: Option<u32>,
    },
    Struct {
        members: Box<[Member]>,
    },
    Pointer {
        storage: StorageClass,
        pointee: Type,
        stride: Option<u32>,
    },
    Function {
        result: Type,
        params: Box<[Type]>,
    },
    Image(ImageType),
    Sampler,
    SampledImage {
        image: Type,
    },
    /// Any other type instruction, with its operands held as a generic op holds them.
    Generic {
        opcode: Opcode,
        operands: Box<[Value]>,
        literals: Literals,
    },
}

/// A member of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its type.
    pub ty: Type,
    /// Its name.
    pub name: Option<Name>,
    /// Its offset in bytes, in a struct that is laid out.
    pub offset: Option<u32>,
    /// Its other decorations, a matrix's stride and order among them.
    pub decorations: Decorations,
}

impl Member {
    /// A member without name, layout or decorations.
    pub fn new(ty: Type) -> Self {
        Self { ty, name: None, offset: None, decorations: Decorations::NONE }
    }
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct ImageType {
    pub texel: Type,
    pub dim: Dim,
    /// 0: not a depth image, 1: a depth image, 2: unknown.
    pub depth: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 0: known at run time, 1: used with a sampler, 2: read and written without one.
    pub sampled: u32,
    pub format: ImageFormat,
    pub access: Option<AccessQualifier>,
}

/// What a value of some type holds, at any depth. It does not look behind pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents(u16);

#[allow(missing_docs)]
impl Contents {
    pub const INT8: Self = Self(1);
    pub const INT16: Self = Self(1 << 1);
    pub const FLOAT16: Self = Self(1 << 2);
    /// An image, a sampler, a sampled image or an acceleration structure.
    pub const HANDLE: Self = Self(1 << 3);
    /// A pointer of any storage class but `PhysicalStorageBuffer`.
    pub const POINTER: Self = Self(1 << 4);
    /// A pointer into `PhysicalStorageBuffer`.
    pub const ADDRESS: Self = Self(1 << 5);
    /// A generic type.
    pub const GENERIC: Self = Self(1 << 6);
    /// An array whose length is not a plain constant.
    pub const OPEN_LENGTH: Self = Self(1 << 7);
    /// A member whose accesses must happen as they are written.
    pub const VOLATILE: Self = Self(1 << 8);
    /// A vector of more than four lanes.
    pub const WIDE_VECTOR: Self = Self(1 << 9);
    /// An offset or a stride.
    pub const LAYOUT: Self = Self(1 << 10);
    /// A logical pointer or a handle inside a composite, or behind a pointer to an invocation's own memory.
    pub const NESTED: Self = Self(1 << 11);
    /// A float that is not IEEE's.
    pub const ENCODED_FLOAT: Self = Self(1 << 12);
    /// The scalars that a module may be allowed to store without being allowed to compute with them.
    pub const NARROW: Self = Self(Self::INT8.0 | Self::INT16.0 | Self::FLOAT16.0);

    /// Whether the two have anything in common.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitAnd for Contents {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Contents {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A type with what is known of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypeData {
    /// Its shape.
    pub kind: TypeKind,
    /// Its decorations, the stride aside.
    pub decorations: Decorations,
    /// A struct's name.
    pub name: Option<Name>,
    /// What its values hold.
    #[doc(hidden)]
    pub contents: Contents,
    /// How deep it nests. A pointer to a struct starts anew, since structs can point to themselves.
    #[doc(hidden)]
    pub depth: u32,
    #[doc(hidden)]
    pub key: TypeKey,
}

#[derive(Clone)]
pub(super) struct Types {
    data: Spare<TypeData>,
    interned: HashIndex,
    /// What any of them holds, the fixed ones aside.
    contents: Contents,
}

impl Types {
    pub fn new() -> Self {
        static FIXED: std::sync::LazyLock<Vec<TypeData>> = std::sync::LazyLock::new(|| {
            let vectors = FIXED_LANES
                .iter()
                .flat_map(|&element| (2..=4).map(move |count| TypeKind::Vector { element, count }));
            let data = |(kind, index)| {
                let key = TypeKey::of_position(index);
                let contents = match kind {
                    TypeKind::Int { width: 8, .. } => Contents::INT8,
                    TypeKind::Int { width: 16, .. } => Contents::INT16,
                    TypeKind::Float { width: 16 } => Contents::FLOAT16,
                    TypeKind::Generic { .. } => Contents::GENERIC | Contents::ENCODED_FLOAT,
                    _ => Contents::default(),
                };
                let depth = matches!(kind, TypeKind::Vector { .. }).into();
                TypeData { kind, decorations: Decorations::NONE, name: None, contents, depth, key }
            };
            let bf16 = TypeKind::Generic {
                opcode: Opcode::TypeFloat,
                operands: [].into(),
                literals: Literals::OF_BF16,
            };
            SCALARS.iter().cloned().chain(vectors).chain([bf16]).zip(0..).map(data).collect()
        });
        let mut data = Spare::new();
        data.extend_from_slice(&FIXED);
        Self { data, interned: HashIndex::with_capacity(63), contents: Contents::default() }
    }
}

impl Context {
    /// The handle of a type. A struct is a new type each time.
    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        self.intern_decorated_type(kind, Decorations::NONE)
    }

    /// The handle of a type with decorations. Scalars take none, since SPIR-V has each of them once.
    pub fn intern_decorated_type(&mut self, kind: TypeKind, decorations: Decorations) -> Type {
        match kind {
            TypeKind::Struct { members } => {
                let ty = self.declare_struct(None, decorations);
                self.define_struct(ty, members);
                return ty;
            }
            TypeKind::Void => return Type::VOID,
            TypeKind::Bool => return Type::BOOL,
            TypeKind::Int { width: 32, signed } => return if signed { Type::I32 } else { Type::U32 },
            TypeKind::Float { width: 32 } => return Type::F32,
            TypeKind::Int { .. } | TypeKind::Float { .. } => {
                if let Some(index) = SCALARS.iter().position(|scalar| *scalar == kind) {
                    return Type(index as u32);
                }
            }
            TypeKind::Vector { element, count } if decorations == Decorations::NONE => {
                if let Some(ty) = Type::fixed_vector(element, count) {
                    return ty;
                }
            }
            TypeKind::Generic { opcode: Opcode::TypeFloat, literals: Literals::OF_BF16, ref operands }
                if operands.is_empty() =>
            {
                self.types.contents = self.types.contents | self.type_data(Type::BF16).contents;
                return Type::BF16;
            }
            _ => {}
        }
        let probe = self.types.interned.probe(HashIndex::hash((&kind, decorations)), |index| {
            let data = &self.types.data[index as usize];
            data.kind == kind && data.decorations == decorations
        });
        probe.found.map(Type).unwrap_or_else(|| {
            self.types.interned.set(probe, self.types.data.len() as u32);
            self.push_type(kind, decorations, None)
        })
    }

    /// A new struct whose members come later, so that they can point to it.
    ///
    /// Define it before any type that holds it by value is made.
    pub fn declare_struct(&mut self, name: Option<Name>, decorations: Decorations) -> Type {
        self.push_type(TypeKind::Struct { members: Box::new([]) }, decorations, name)
    }

    /// Gives a declared struct its members.
    pub fn define_struct(&mut self, ty: Type, members: impl Into<Box<[Member]>>) {
        let kind = TypeKind::Struct { members: members.into() };
        let (contents, depth) = self.contents_and_depth(&kind);
        (self.is_verified, self.types.contents) = (false, self.types.contents | contents);
        self.serial = Default::default();
        let data = &mut self.types.data[ty.index()];
        (data.kind, data.contents, data.depth) = (kind, contents, depth);
    }

    /// Forgets the names of all structs and their members.
    #[doc(hidden)]
    pub fn strip_type_names(&mut self) {
        for data in self.types.data.iter_mut() {
            data.name = None;
            if let TypeKind::Struct { members } = &mut data.kind {
                members.iter_mut().for_each(|member| member.name = None);
            }
        }
    }

    fn push_type(&mut self, kind: TypeKind, decorations: Decorations, name: Option<Name>) -> Type {
        let (contents, depth) = self.contents_and_depth(&kind);
        self.types.contents = self.types.contents | contents;
        let key = match kind {
            TypeKind::Pointer { storage: StorageClass(class @ ..16), pointee, stride: None }
                if pointee.index() < Type::FIXED_COUNT && decorations == Decorations::NONE =>
            {
                TypeKey::of_plain_pointer(class, pointee)
            }
            _ => TypeKey::of_position(self.types.data.len()),
        };
        self.types.data.push(TypeData { kind, decorations, name, contents, depth, key });
        Type(self.types.data.len() as u32 - 1)
    }

    fn contents_and_depth(&self, kind: &TypeKind) -> (Contents, u32) {
        let (mut inner, mut depth) = (Contents::default(), 0);
        self.for_each_inner_type(kind, |ty| {
            inner = inner | self.type_data(ty).contents;
            depth = depth.max(self.type_data(ty).depth + 1);
        });
        if let TypeKind::Array { stride: Some(_), .. } | TypeKind::RuntimeArray { stride: Some(_), .. } = kind
        {
            inner = inner | Contents::LAYOUT;
        }
        let nested = match inner.intersects(Contents::POINTER | Contents::HANDLE)
            && !matches!(kind, TypeKind::Function { .. })
        {
            true => Contents::NESTED,
            false => Contents::default(),
        };
        inner = inner | nested;
        match *kind {
            TypeKind::Struct { ref members } => {
                for member in members {
                    if member.offset.is_some() {
                        inner = inner | Contents::LAYOUT;
                    }
                    if self.traits(member.decorations).has(Traits::OF_ACCESSES) {
                        inner = inner | Contents::VOLATILE;
                    }
                }
                (inner, depth)
            }
            TypeKind::Vector { count: 5.., .. } => (inner | Contents::WIDE_VECTOR, depth),
            TypeKind::Pointer { storage, pointee, .. } => {
                let contents = match storage {
                    StorageClass::PhysicalStorageBuffer => Contents::ADDRESS,
                    StorageClass::Function | StorageClass::Private => Contents::POINTER | nested,
                    _ => Contents::POINTER,
                };
                (contents, if matches!(self.type_kind(pointee), TypeKind::Struct { .. }) { 1 } else { depth })
            }
            TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage { .. } => {
                (Contents::HANDLE, depth)
            }
            TypeKind::Array { length, .. } if self.as_bits(length).is_some() => (inner, depth),
            TypeKind::Array { .. } | TypeKind::RuntimeArray { .. } => (inner | Contents::OPEN_LENGTH, depth),
            TypeKind::Generic { opcode: Opcode::TypeAccelerationStructureKHR, .. } => {
                (Contents::HANDLE | Contents::GENERIC, depth)
            }
            TypeKind::Generic { opcode: Opcode::TypeFloat, .. } => {
                (Contents::GENERIC | Contents::ENCODED_FLOAT, depth)
            }
            TypeKind::Generic { .. } => (inner | Contents::GENERIC, depth),
            _ => (inner, depth),
        }
    }

    /// Visits the types that `kind` names directly.
    #[doc(hidden)]
    #[inline]
    pub fn for_each_inner_type(&self, kind: &TypeKind, mut visit: impl FnMut(Type)) {
        match kind {
            TypeKind::Vector { element: inner, .. }
            | TypeKind::Matrix { column: inner, .. }
            | TypeKind::Array { element: inner, .. }
            | TypeKind::RuntimeArray { element: inner, .. }
            | TypeKind::Pointer { pointee: inner, .. }
            | TypeKind::Image(ImageType { texel: inner, .. })
            | TypeKind::SampledImage { image: inner } => visit(*inner),
            TypeKind::Struct { members } => members.iter().for_each(|member| visit(member.ty)),
            TypeKind::Function { result, params } => {
                visit(*result);
                params.iter().copied().for_each(visit);
            }
            TypeKind::Generic { operands, .. } => {
                for &operand in operands {
                    if let GlobalKind::Type(ty) = self.global(operand).kind {
                        visit(ty);
                    }
                }
            }
            TypeKind::Void
            | TypeKind::Bool
            | TypeKind::Int { .. }
            | TypeKind::Float { .. }
            | TypeKind::Sampler => {}
        }
    }

    /// How many types exist.
    #[doc(hidden)]
    #[inline]
    pub fn type_count(&self) -> usize {
        self.types.data.len()
    }

    /// All types made so far, used or not. Their order must not reach any output.
    pub fn types(&self) -> impl Iterator<Item = Type> + use<> {
        self.types_from(0)
    }

    pub(crate) fn types_from(&self, position: usize) -> impl Iterator<Item = Type> + use<> {
        (position as u32..self.type_count() as u32).map(Type)
    }

    /// Everything about a type.
    #[inline]
    pub fn type_data(&self, ty: Type) -> &TypeData {
        &self.types.data[ty.index()]
    }

    /// The shape of a type.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        &self.type_data(ty).kind
    }

    /// Whether values of `ty` hold any of `contents`.
    #[doc(hidden)]
    #[inline]
    pub fn holds(&self, ty: Type, contents: Contents) -> bool {
        self.type_data(ty).contents.intersects(contents)
    }

    /// Whether any type made so far, the scalars aside, holds any of `contents`.
    #[doc(hidden)]
    #[inline]
    pub fn may_hold(&self, contents: Contents) -> bool {
        self.types.contents.intersects(contents)
    }

    /// The type inside any arrays.
    #[doc(hidden)]
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } =
            *self.type_kind(ty)
        {
            ty = element;
        }
        ty
    }

    /// A vector of `count` elements; for a count of 1, the element itself.
    pub fn vector_type(&mut self, element: Type, count: u32) -> Type {
        if count == 1 { element } else { self.intern_type(TypeKind::Vector { element, count }) }
    }

    /// An array of `length` elements, without layout.
    pub fn array_type(&mut self, element: Type, length: u32) -> Type {
        let length = self.u32(length);
        self.intern_type(TypeKind::Array { element, length, stride: None })
    }

    /// A pointer without a stride.
    pub fn pointer_type(&mut self, storage: StorageClass, pointee: Type) -> Type {
        self.intern_type(TypeKind::Pointer { storage, pointee, stride: None })
    }

    /// The storage class and pointee of a typed pointer.
    #[inline]
    pub fn as_pointer(&self, ty: Type) -> Option<(StorageClass, Type)> {
        match *self.type_kind(ty) {
            TypeKind::Pointer { storage, pointee, .. } => Some((storage, pointee)),
            _ => None,
        }
    }

    /// The storage class of a pointer, typed or untyped.
    #[inline]
    pub fn storage_class(&self, ty: Type) -> Option<StorageClass> {
        match *self.type_kind(ty) {
            TypeKind::Pointer { storage, .. } => Some(storage),
            TypeKind::Generic { opcode: Opcode::TypeUntypedPointerKHR, literals, .. } => {
                self.literals(literals).first().map(|&word| StorageClass(word))
            }
            _ => None,
        }
    }

    /// A vector's element and count; for any other type, itself and 1.
    #[inline]
    pub fn lanes(&self, ty: Type) -> (Type, u32) {
        match *self.type_kind(ty) {
            TypeKind::Vector { element, count } => (element, count),
            _ => (ty, 1),
        }
    }

    /// The width in bits of an integer or float.
    #[inline]
    pub fn width(&self, ty: Type) -> Option<u32> {
        match *self.type_kind(ty) {
            TypeKind::Int { width, .. } | TypeKind::Float { width } => Some(width),
            _ => None,
        }
    }

    /// How the numbers of a scalar type are spelled, whatever its width and encoding.
    #[doc(hidden)]
    pub fn number_type(&self, ty: Type) -> Option<NumberType> {
        match *self.type_kind(ty) {
            TypeKind::Int { width, signed } => Some(NumberType::Int { width, signed }),
            TypeKind::Float { width } => Some(NumberType::Float { width, encoding: None }),
            TypeKind::Generic { opcode, literals, .. } => match (opcode, self.literals(literals)) {
                (Opcode::TypeInt, &[width, signed]) => Some(NumberType::Int { width, signed: signed != 0 }),
                (Opcode::TypeFloat, &[width, ref encoding @ ..]) => {
                    Some(NumberType::Float { width, encoding: encoding.first().copied().map(FPEncoding) })
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// How many parts a composite has, unless that is decided later.
    #[inline]
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self.type_kind(ty) {
            TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => Some(*count),
            TypeKind::Array { length, .. } => self.as_u32(*length),
            TypeKind::Struct { members } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// As [`Self::part_type`], if the composite is known to have a part of this number.
    #[doc(hidden)]
    #[inline]
    pub fn part_within(&self, ty: Type, index: u32) -> Option<Type> {
        self.part_type(ty, index).filter(|_| Some(index) < self.part_count(ty))
    }

    /// The type of a composite's part. Only a struct looks at `index`.
    #[inline]
    pub fn part_type(&self, ty: Type, index: u32) -> Option<Type> {
        match self.type_kind(ty) {
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::RuntimeArray { element, .. } => Some(*element),
            TypeKind::Struct { members } => members.get(index as usize).map(|member| member.ty),
            _ => None,
        }
    }
}
