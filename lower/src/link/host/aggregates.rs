//! Makes a variable of each part of an array or a struct of descriptors.
//!
//! ```text
//! var @t: array<image, 3> [Binding(4)];  access_chain @t, 2    =>    var @"t[2]": image [Binding(6)]
//! ```
//!
//! Each descriptor counts as one binding, as DXC reserves them, and only the parts that are used are declared.
//! An index that is not a constant becomes a choice among variables, which `legalize-pointers` makes a branch.

use super::bindings::{descriptors, with_binding, with_number};
use super::dimensions::{flatten_arrays, has_rows};
use super::paths::{Place, Successor, redirect};
use crate::Changed;
use crate::support::source::is_for_vulkan;
use crate::support::{branches::select, type_at};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::{Decoration, StorageClass};
use spirl_ir::{Contents, Context, Error, GlobalKind, Module, OpKind, Type, TypeKind, Value};

/// The most descriptors that one op may choose among, or load.
const MAX_PARTS: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    /// Structs, and the arrays that hold them.
    Structs,
    All,
}

/// Vulkan has no descriptor that is a struct of others, or an array of arrays. OpenGL has.
pub fn legalize_descriptors(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    let is_such = |value| {
        cx.as_pointer(cx.global(value).ty).is_some_and(|(storage, held)| {
            Split::Structs.takes(cx, held)
                || matches!(
                    storage,
                    StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
                ) && has_rows(cx, held)
        })
    };
    if is_for_vulkan(module) && cx.declared().any(is_such) {
        Ok(split(module, Split::Structs)? | flatten_arrays(module)?)
    } else {
        Ok(false)
    }
}

pub fn split(module: &mut Module, split: Split) -> Result<Changed, Error> {
    let cx = &module.cx;
    let mut variables: Vec<Value> = descriptors(cx).into_iter().map(|(variable, _)| variable).collect();
    variables.retain(|&it| cx.as_pointer(cx.global(it).ty).is_some_and(|(_, held)| split.takes(cx, held)));
    if !variables.is_empty() {
        let mut parts = Parts { split, made: FxHashMap::default(), counts: FxHashMap::default(), spent: 0 };
        redirect(module, &variables, &mut parts)?;
    }
    Ok(!variables.is_empty())
}

impl Split {
    fn takes(self, cx: &Context, ty: Type) -> bool {
        match cx.type_kind(ty) {
            TypeKind::Struct { .. } => is_bundle(cx, ty),
            TypeKind::Array { .. } if cx.part_count(ty).is_some() => {
                self == Self::All || is_bundle(cx, cx.innermost_element(ty))
            }
            _ => false,
        }
    }
}

/// Whether a type is a struct of descriptors, and not a buffer.
fn is_bundle(cx: &Context, ty: Type) -> bool {
    matches!(cx.type_kind(ty), TypeKind::Struct { .. })
        && cx.holds(ty, Contents::HANDLE)
        && !cx.is_block(ty)
        && !cx.is_buffer_block(ty)
}

struct Parts {
    split: Split,
    made: FxHashMap<(Value, Vec<u32>), Value>,
    counts: FxHashMap<Type, u64>,
    /// How many parts the op at hand has come to.
    spent: u32,
}

impl Successor for Parts {
    fn pointer(&mut self, cursor: &mut Cursor, place: &Place) -> Result<Option<Value>, String> {
        self.spent = 0;
        self.follow(cursor, place, &mut Vec::new(), held_by(cursor.cx, place.variable))
    }

    fn load(&mut self, cursor: &mut Cursor, place: &Place, ty: Type) -> Result<Value, String> {
        self.spent = 0;
        let whole = held_by(cursor.cx, place.variable);
        place
            .clone()
            .gather(cursor, ty, &mut |cursor, place| self.follow(cursor, place, &mut Vec::new(), whole))
    }
}

impl Parts {
    /// The pointer for a place, whose first indices are taken to be `path` and lead to a `ty`.
    fn follow(
        &mut self,
        cursor: &mut Cursor,
        place: &Place,
        path: &mut Vec<u32>,
        ty: Type,
    ) -> Result<Option<Value>, String> {
        let rest = &place.indices[path.len()..];
        if !self.split.takes(cursor.cx, ty) {
            self.spent += 1;
            if self.spent > MAX_PARTS {
                return Err(format!("this op reaches more than {MAX_PARTS} of its descriptors"));
            }
            let (variable, part) =
                (self.variable(cursor.cx, place.variable, path)?, type_at(cursor.cx, ty, rest));
            return Ok(Some(place.chain(cursor, variable, rest, part.unwrap_or(ty))));
        }
        let Some(&index) = rest.first() else { return Ok(None) };
        let count = cursor.cx.part_count(ty).unwrap_or(0);
        // What an index out of bounds gets is undefined, so the last part serves.
        let known = cursor.cx.as_bits(index).map(|it| it.min(count.saturating_sub(1).into()) as u32);
        let mut chosen = None;
        for position in known.map_or(0..count, |it| it..it + 1).rev() {
            let part = cursor.cx.part_type(ty, position).ok_or("it is empty")?;
            path.push(position);
            let pointer = self.follow(cursor, place, path, part)?;
            path.pop();
            let Some(pointer) = pointer else { return Ok(None) };
            chosen = Some(chosen.map_or(pointer, |other| {
                let number = cursor.cx.scalar(cursor.type_of(index), position.into());
                let is_this = cursor.op(OpKind::IEqual, Type::BOOL, &[index, number], &[]);
                select(cursor, is_this, pointer, other)
            }));
        }
        Ok(chosen)
    }

    fn variable(&mut self, cx: &mut Context, whole: Value, path: &[u32]) -> Result<Value, String> {
        if let Some(&known) = self.made.get(&(whole, path.to_vec())) {
            return Ok(known);
        }
        let global = cx.global(whole).clone();
        let (mut ty, mut offset) = (held_by(cx, whole), 0u64);
        let mut name = global.name.map(|name| cx.name(name).to_owned());
        let mut of_members = Vec::new();
        for &position in path {
            let part = cx.part_type(ty, position).unwrap_or(ty);
            let (before, suffix) = match cx.type_kind(ty) {
                TypeKind::Struct { members } => {
                    let (earlier, own) = (&members[..position as usize], members[position as usize]);
                    of_members.extend_from_slice(cx.decorations(own.decorations));
                    let label = own.name.map_or(position.to_string(), |name| cx.name(name).into());
                    (self.total(cx, earlier.iter().map(|it| it.ty)), format!(".{label}"))
                }
                _ => (self.count(cx, part).saturating_mul(position.into()), format!("[{position}]")),
            };
            (ty, offset, name) = (part, offset.saturating_add(before), name.map(|name| name + &suffix));
        }
        if !cx.holds(ty, Contents::HANDLE | Contents::GENERIC | Contents::LAYOUT) {
            return Err(format!("its member of type `{}` is not a descriptor", cx.type_name(ty)));
        }
        let number = |cx: &Context, kind| cx.decoration_word(global.decorations, kind).map(u64::from);
        let binding = number(cx, Decoration::Binding).unwrap_or(0).saturating_add(offset);
        let mut list = with_binding(cx, whole, binding).map_err(|error| error.message().to_owned())?;
        if let Some(first) = number(cx, Decoration::InputAttachmentIndex) {
            list = with_number(cx, list, Decoration::InputAttachmentIndex, (first + offset) as u32);
        }
        let list = of_members.into_iter().fold(list, |list, it| cx.with_decoration(list, it));
        let storage = cx.storage_class(global.ty).ok_or("it has no storage class")?;
        let pointer = cx.pointer_type(storage, ty);
        let part = cx.declare(pointer, GlobalKind::Variable { initializer: None });
        cx.declared_mut(part).name = name.map(|name| cx.add_name(&name));
        cx.declared_mut(part).decorations = list;
        Ok(*self.made.entry((whole, path.to_vec())).or_insert(part))
    }

    /// How many bindings a type takes.
    fn count(&mut self, cx: &Context, ty: Type) -> u64 {
        if let Some(&known) = self.counts.get(&ty) {
            return known;
        }
        let count = match cx.type_kind(ty) {
            &TypeKind::Array { element, .. } => {
                self.count(cx, element).saturating_mul(cx.part_count(ty).unwrap_or(1).into())
            }
            TypeKind::Struct { members } if is_bundle(cx, ty) => {
                self.total(cx, members.iter().map(|it| it.ty))
            }
            _ => 1,
        };
        *self.counts.entry(ty).or_insert(count)
    }

    fn total(&mut self, cx: &Context, types: impl Iterator<Item = Type>) -> u64 {
        types.fold(0, |sum, ty| sum.saturating_add(self.count(cx, ty)))
    }
}

pub(super) fn held_by(cx: &Context, variable: Value) -> Type {
    cx.as_pointer(cx.global(variable).ty).map_or(Type::VOID, |(_, held)| held)
}
