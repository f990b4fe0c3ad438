//! The places where a kernel takes a buffer, and the keys that name them.

use super::{Layout, Shape, Shapes, Texels, has, members, name_of};
use crate::launch::Label;
use crate::{Key, NumberType, list, misuse};
use spirl_ir::spv::{Decoration, StorageClass};
use spirl_ir::{Context, Error, Global, ImageType, Type, TypeKind};
use std::sync::Arc;

/// How a kernel finds a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Binding {
        set: u32,
        binding: u32,
    },
    /// By the pointer at this offset in the push constants.
    Pushed(usize),
    /// It does not have this buffer.
    Nowhere,
}

impl Address {
    /// The binding of a variable, if it has one.
    pub fn of(cx: &Context, variable: &Global) -> Option<Self> {
        let word = |kind| cx.decoration_word(variable.decorations, kind);
        let (set, binding) = (word(Decoration::DescriptorSet).unwrap_or(0), word(Decoration::Binding)?);
        Some(Self::Binding { set, binding })
    }
}

/// A place for a buffer, an image or a sampler. All variables on one binding share it.
#[derive(Clone, Debug)]
pub struct BufferSlot {
    pub address: Address,
    pub names: Vec<String>,
    /// The shape of each variable, those that the entry point uses first.
    pub views: Vec<Arc<Shape>>,
    /// The least size that serves every variable in use.
    pub least_size: u64,
    /// How many buffers it takes: `None` for a runtime array of them.
    pub count: Option<u64>,
    /// Set if it takes an image.
    pub texels: Option<Texels>,
    pub is_uniform: bool,
    pub is_writable: bool,
    pub is_used: bool,
}

impl BufferSlot {
    /// The slot of a variable of the StorageBuffer or Uniform class.
    pub fn of(variable: &Global, is_used: bool, shapes: &mut Shapes) -> Result<Self, Error> {
        let cx = &shapes.constants.cx;
        let (storage, ty) = cx.as_pointer(variable.ty).expect("its class is known");
        let block = cx.one_descriptor(ty);
        let (shape, members) = (shapes.of(block, Layout::Explicit)?, members(cx, block));
        let is_uniform = storage == StorageClass::Uniform
            && !has(cx, cx.type_data(block).decorations, Decoration::BufferBlock);
        let is_read_only = is_uniform
            || has(cx, variable.decorations, Decoration::NonWritable)
            || members.iter().all(|member| has(cx, member.decorations, Decoration::NonWritable));
        let only_member = members.first().filter(|_| members.len() == 1).and_then(|member| member.name);
        let names = [variable.name, only_member, cx.type_data(block).name];
        Ok(Self {
            names: names.into_iter().filter_map(|name| name_of(cx, name)).collect(),
            least_size: if is_used { shape.size } else { 0 },
            views: vec![shape],
            is_uniform,
            is_writable: is_used && !is_read_only,
            ..Self::descriptor(variable, ty, is_used, shapes)?
        })
    }

    /// The slot of a variable that holds `ty`, with no more than a sampler needs.
    pub fn descriptor(variable: &Global, ty: Type, is_used: bool, shapes: &Shapes) -> Result<Self, Error> {
        let cx = &shapes.constants.cx;
        let address = Address::of(cx, variable)
            .ok_or_else(|| misuse("a buffer, image or sampler of the kernel has no binding"))?;
        let count = match *cx.type_kind(ty) {
            TypeKind::Array { length, .. } => Some(shapes.constants.bits(length, "the length of an array")?),
            TypeKind::RuntimeArray { .. } => None,
            _ => Some(1),
        };
        let names = name_of(cx, variable.name).into_iter().collect();
        Ok(Self { names, count, is_writable: false, is_used, ..Self::array(address, NumberType::U8) })
    }

    /// Makes the slot of a [descriptor](Self::descriptor) that of an image.
    pub fn for_image(self, cx: &Context, variable: &Global, image: &ImageType) -> Result<Self, Error> {
        let texels = Texels::of(cx, image)?;
        let is_read_only = image.sampled == 1 || has(cx, variable.decorations, Decoration::NonWritable);
        Ok(Self {
            views: vec![Shape::repeat(Shape::number(texels.number), None, None)],
            texels: Some(texels),
            is_writable: self.is_used && !is_read_only,
            ..self
        })
    }

    /// Takes in the slot of another variable on the same binding.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        let kind = |slot: &Self| (slot.is_uniform, slot.count, slot.texels);
        if other.is_used && kind(self) != kind(&other) {
            return Err(misuse(format!("{} has variables of different kinds", self.describe())));
        }
        self.names.extend(other.names);
        self.views.extend(other.views);
        self.least_size = self.least_size.max(other.least_size);
        self.is_writable |= other.is_writable;
        self.is_used |= other.is_used;
        Ok(())
    }

    /// A slot that no variable describes: an array of `element`.
    pub fn array(address: Address, element: NumberType) -> Self {
        Self {
            address,
            names: Vec::new(),
            views: vec![Shape::repeat(Shape::number(element), None, None)],
            least_size: 0,
            count: Some(1),
            texels: None,
            is_uniform: false,
            is_writable: address != Address::Nowhere,
            is_used: false,
        }
    }

    pub fn shape(&self) -> &Shape {
        &self.views[0]
    }

    pub fn has_key(&self, key: &Key) -> bool {
        match key.label {
            Label::Name(ref name) => self.names.contains(name),
            Label::Number { set, number } => self.address == Address::Binding { set, binding: number },
        }
    }

    /// Its name and binding, for messages.
    pub fn describe(&self) -> String {
        let place = match self.address {
            Address::Binding { set: 0, binding } => format!("binding {binding}"),
            Address::Binding { set, binding } => format!("set {set}, binding {binding}"),
            Address::Pushed(_) => "by address".into(),
            Address::Nowhere => "not in the kernel".into(),
        };
        self.names.first().map_or(place.clone(), |name| format!("`{name}` ({place})"))
    }

    /// Refuses a slice whose type is surely a slip, such as Rust's default `f64` for a buffer of `f32`.
    pub fn check_type(&self, key: &Key, given: NumberType) -> Result<(), Error> {
        let is_raw = self.views.iter().any(|view| view.number_type.is_none_or(|held| held.passes_as(given)));
        match self.shape().number_type {
            Some(held) if !is_raw => Err(misuse(format!("buffer `{key}` holds {held}, not {given}"))
                .with_help("unsigned integers pass as raw bits")),
            _ => Ok(()),
        }
    }
}

/// The slot that a key names.
pub fn find_buffer<'a>(
    slots: impl Iterator<Item = &'a BufferSlot> + Clone,
    key: &Key,
) -> Result<&'a BufferSlot, Error> {
    find_slot("buffer", slots, key)
}

/// The slot that a key names, among those for `what`.
pub fn find_slot<'a>(
    what: &str,
    slots: impl Iterator<Item = &'a BufferSlot> + Clone,
    key: &Key,
) -> Result<&'a BufferSlot, Error> {
    let Some(slot) = slots.clone().find(|slot| slot.has_key(key)) else {
        let all: Vec<_> = slots.clone().map(BufferSlot::describe).collect();
        return Err(unknown_key(what, key, &all, slots.flat_map(|slot| &slot.names)));
    };
    match slots.into_iter().find(|other| other.has_key(key) && other.address != slot.address) {
        None => Ok(slot),
        Some(other) => {
            Err(misuse(format!("`{key}` names both {} and {}", slot.describe(), other.describe()))
                .with_help("give the binding's number"))
        }
    }
}

/// The error for a key that names none of `all`.
pub fn unknown_key<'a>(
    what: &str,
    key: &Key,
    all: &[String],
    names: impl Iterator<Item = &'a String>,
) -> Error {
    misuse(format!("the kernel has no {what} `{key}`"))
        .with_note(format!("its {what}s: {}", list(all)))
        .suggesting(&key.to_string(), names.map(String::as_str))
}
