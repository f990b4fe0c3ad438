//! Types, and what each may be used for.

use crate::args::Arg;
use crate::state::State;
use crate::{Builder, Operand, Result, ensure, misuse};
use spirl_ir::layout::{Dictated, Layout, TypeLayout};
use spirl_ir::spv::{AddressingModel, Decoration, Opcode, StorageClass};
use spirl_ir::{
    Attribute, Contents, Decorations, Error, ErrorKind, GlobalKind, MAX_TYPE_DEPTH, Member, Type, TypeKind,
    Value,
};

/// SPIR-V's limit on the members of a struct.
const MAX_MEMBERS: usize = 16_383;

/// A member of a struct. A pair of a name and a type converts to one.
///
/// ```
/// use spirl::Type;
/// use spirl::builder::{Field, Layout};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// let header = b.structure("Header", [Field::new("tag", Type::U32), Field::new("scale", Type::F32).at(12)]);
/// assert_eq!(b.layout_of(header, Layout::Std430).size(), 16);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Field {
    name: String,
    ty: Type,
    dictated: Dictated,
    decorations: Vec<Attribute<Decoration>>,
}

impl Field {
    /// A member that lies where the layout puts it.
    pub fn new(name: &str, ty: Type) -> Self {
        Self { name: name.to_owned(), ty, dictated: Dictated::default(), decorations: Vec::new() }
    }

    /// Puts it at this offset in bytes, which the layout must allow. Later members follow it.
    pub fn at(mut self, offset: u32) -> Self {
        self.dictated.offset = Some(offset);
        self
    }

    /// Pads it to this many bytes. On a last member, that sets the struct's size and stride.
    pub fn size(mut self, bytes: u32) -> Self {
        self.dictated.size = Some(bytes);
        self
    }

    /// Gives it a decoration, with the words of its parameters.
    pub fn decorated(mut self, decoration: Decoration, parameters: &[u32]) -> Self {
        self.decorations.push(Attribute::new(decoration, parameters));
        self
    }
}

impl From<(&str, Type)> for Field {
    fn from((name, ty): (&str, Type)) -> Self {
        Self::new(name, ty)
    }
}

/// Types. The scalars are constants of [`Type`].
impl<'a> Builder<'a> {
    #[track_caller]
    pub(crate) fn new_type(&self, make: impl FnOnce(&mut State<'a>) -> Result<Type>) -> Type {
        let made = self.attempt(|s| {
            let ty = make(s)?;
            // The twin of a type is wrapped in a block, an array of descriptors and a pointer.
            if s.cx().type_data(ty).depth > MAX_TYPE_DEPTH - 50 {
                return Err(Error::new(ErrorKind::Limit, "this type nests too deep"));
            }
            Ok(ty)
        });
        made.unwrap_or(Type::VOID)
    }

    /// A vector of 2, 3 or 4 scalars.
    #[track_caller]
    pub fn vector(&self, element: Type, count: u32) -> Type {
        self.new_type(|s| s.vector(element, count))
    }

    /// A matrix of floats, with 2 to 4 columns and rows.
    #[track_caller]
    pub fn matrix(&self, element: Type, columns: u32, rows: u32) -> Type {
        self.new_type(|s| {
            ensure((2..=4).contains(&rows), || format!("a matrix has 2 to 4 rows, not {rows}"))?;
            let column = s.vector(element, rows)?;
            let is_float = matches!(s.cx().type_kind(element), TypeKind::Float { .. });
            ensure(is_float, || format!("a matrix holds floats, not {}", s.show(element)))?;
            ensure((2..=4).contains(&columns), || format!("a matrix has 2 to 4 columns, not {columns}"))?;
            Ok(s.cx_mut().intern_type(TypeKind::Matrix { column, count: columns }))
        })
    }

    /// An array whose length is a number, a constant or a specialisation constant.
    #[track_caller]
    pub fn array(&self, element: Type, length: impl Operand) -> Type {
        let length = length.arg();
        self.new_type(|s| s.array(element, length))
    }

    /// An array that is as long as its buffer allows, as the last member of a struct.
    #[track_caller]
    pub fn runtime_array(&self, element: Type) -> Type {
        self.new_type(|s| s.runtime_array(element))
    }

    /// A new struct. It has no layout: each buffer that holds it derives its own.
    #[track_caller]
    pub fn structure(&self, name: &str, fields: impl IntoIterator<Item: Into<Field>>) -> Type {
        let fields = fields.into_iter().map(Into::into).collect();
        self.new_type(|s| s.structure(name, fields, Decorations::NONE))
    }

    /// A struct decorated as a `Block`, for inputs and outputs that come as one.
    #[track_caller]
    pub fn interface_block(&self, name: &str, fields: impl IntoIterator<Item: Into<Field>>) -> Type {
        let fields = fields.into_iter().map(Into::into).collect();
        self.new_type(|s| {
            let block = s.cx_mut().intern_decorations(&[Attribute::new(Decoration::Block, &[])]);
            s.structure(name, fields, block)
        })
    }

    /// A pointer, as the type of a parameter. A [`var`](Self::var) is in `Function` storage.
    #[track_caller]
    pub fn pointer(&self, storage: StorageClass, pointee: Type) -> Type {
        self.new_type(|s| {
            ensure(storage != StorageClass::PhysicalStorageBuffer, || "use `address` for a device address")?;
            s.check_data(pointee, "what a pointer points to")?;
            Ok(s.cx_mut().pointer_type(storage, pointee))
        })
    }

    /// The device address of a buffer that holds `contents`, such as a [`runtime_array`](Self::runtime_array).
    ///
    /// It takes 8 bytes in push constants or in a buffer. Accesses through it get their alignment.
    #[track_caller]
    pub fn address(&self, contents: Type, layout: Layout) -> Type {
        self.new_type(|s| {
            s.module()?.set_addressing(AddressingModel::PhysicalStorageBuffer64);
            let block = s.block_type(contents, layout)?;
            Ok(s.cx_mut().pointer_type(StorageClass::PhysicalStorageBuffer, block))
        })
    }

    /// The shape of a type; void after a misuse.
    #[track_caller]
    pub fn type_kind(&self, ty: Type) -> TypeKind {
        self.attempt(|s| s.check_type(ty).map(|()| s.cx().type_kind(ty).clone())).unwrap_or(TypeKind::Void)
    }

    /// The size, alignment, stride and offsets that `ty` has under `layout`, for the host's side.
    #[track_caller]
    pub fn layout_of(&self, ty: Type, layout: Layout) -> TypeLayout {
        let measured = self.attempt(|s| {
            s.check_type(ty)?;
            s.with_layouts(|layouts, cx| layouts.measure(cx, ty, layout).cloned())
        });
        measured.unwrap_or_default()
    }
}

impl State<'_> {
    pub fn vector(&mut self, element: Type, count: u32) -> Result<Type> {
        self.check_type(element)?;
        let is_scalar = element == Type::BOOL
            || self.cx().width(element).is_some()
            || matches!(self.cx().type_kind(element), TypeKind::Generic { opcode: Opcode::TypeFloat, .. });
        ensure(is_scalar, || format!("a vector holds scalars, not {}", self.show(element)))?;
        ensure(matches!(count, 2..=4 | 8 | 16), || {
            format!("a vector has 2, 3, 4, 8 or 16 lanes, not {count}")
        })?;
        Ok(self.cx_mut().vector_type(element, count))
    }

    pub fn array(&mut self, element: Type, length: Arg) -> Result<Type> {
        self.check_sized(element, "the element of an array")?;
        let length = self.count(length, "the length of an array")?;
        Ok(self.cx_mut().intern_type(TypeKind::Array { element, length, stride: None }))
    }

    pub fn runtime_array(&mut self, element: Type) -> Result<Type> {
        self.check_sized(element, "the element of an array")?;
        Ok(self.cx_mut().intern_type(TypeKind::RuntimeArray { element, stride: None }))
    }

    /// A positive integer that is known when a pipeline is created.
    pub fn count(&mut self, arg: Arg, what: &str) -> Result<Value> {
        let count = self.index(arg, what)?;
        let bits = match self.cx().global_kind(count) {
            Some(&(GlobalKind::Scalar(bits) | GlobalKind::Spec(bits))) => bits,
            Some(GlobalKind::Generic { .. }) => 1,
            _ => return Err(misuse(format!("{what} must be a constant or a specialisation constant"))),
        };
        let sign = match *self.cx().type_kind(self.ty(count)) {
            TypeKind::Int { width, signed: true } => bits >> (width - 1),
            _ => 0,
        };
        ensure(bits != 0 && sign == 0, || format!("{what} must be at least 1"))?;
        Ok(count)
    }

    pub fn structure(&mut self, name: &str, fields: Vec<Field>, decorations: Decorations) -> Result<Type> {
        ensure(fields.len() <= MAX_MEMBERS, || format!("a struct has at most {MAX_MEMBERS} members"))?;
        let mut members = Vec::with_capacity(fields.len());
        let mut names = rustc_hash::FxHashSet::default();
        for (index, field) in fields.iter().enumerate() {
            self.check_type(field.ty)?;
            let what = format!("member `{}`", field.name);
            let is_tail = matches!(self.cx().type_kind(field.ty), TypeKind::RuntimeArray { .. });
            if !is_tail || index + 1 < fields.len() {
                self.check_sized(field.ty, &what)?;
            }
            let is_opaque = self.cx().holds(field.ty, Contents::HANDLE);
            ensure(!is_opaque, || format!("{what} can't be {}", self.show(field.ty)))?;
            ensure(field.name.is_empty() || names.insert(&field.name), || format!("{what} is given twice"))?;
            self.needs_verifier |= !field.decorations.is_empty();
            let cx = self.cx_mut();
            let name = (!field.name.is_empty()).then(|| cx.add_name(&field.name));
            let decorations = cx.intern_decorations(&field.decorations);
            members.push(Member { name, decorations, ..Member::new(field.ty) });
        }
        let cx = self.cx_mut();
        let name = (!name.is_empty()).then(|| cx.add_name(name));
        let ty = cx.declare_struct(name, decorations);
        cx.define_struct(ty, members);
        self.layouts.dictate(ty, fields.iter().map(|field| field.dictated).collect());
        Ok(ty)
    }

    /// Fails unless `ty`, which is that of `what`, can have values.
    pub fn check_data(&self, ty: Type, what: &str) -> Result {
        self.check_type(ty)?;
        let is_data = !matches!(self.cx().type_kind(ty), TypeKind::Void | TypeKind::Function { .. });
        ensure(is_data, || format!("{what} can't be {}", self.show(ty)))
    }

    /// As [`Self::check_data`], and it does not end in a runtime array.
    pub fn check_sized(&self, ty: Type, what: &str) -> Result {
        self.check_data(ty, what)?;
        let last = match self.cx().type_kind(ty) {
            TypeKind::Struct { members } => members.last().map_or(ty, |member| member.ty),
            _ => ty,
        };
        let is_sized = !matches!(self.cx().type_kind(last), TypeKind::RuntimeArray { .. });
        ensure(is_sized, || format!("{what} can't be {}, which has no fixed size", self.show(ty)))
    }

    /// As [`Self::check_sized`], and a variable can hold it.
    pub fn check_storable(&self, ty: Type, what: &str) -> Result {
        self.check_sized(ty, what)?;
        let is_opaque = self.cx().holds(self.cx().as_pointer(ty).map_or(ty, |it| it.1), Contents::HANDLE);
        ensure(!is_opaque, || format!("{what} can't be {}: only data can be stored", self.show(ty)))
    }
}
