//! Values of any type in untyped memory: each is taken apart into numbers, and a pointer is two words.

use super::access::{Access, piece_size, plus};
use super::cells::Needs;
use super::layout::{Layouts, align_at, unsigned};
use super::webs::has_pointer;
use crate::support::{Expansion, Synth};
use rustc_hash::FxHashMap;
use spirl_ir::{Context, Error, GlobalKind, Member, OpKind, Type, TypeKind, Value};
use std::cell::RefCell;

/// A place within a root: its offset, and what that is a multiple of.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: Value,
    pub align: u32,
}

/// Types as they were, and as they are once their pointers are addresses.
pub struct Types<'a> {
    pub layouts: &'a Layouts,
    lowered: RefCell<FxHashMap<Type, Type>>,
}

impl<'a> Types<'a> {
    pub fn new(layouts: &'a Layouts) -> Self {
        Self { layouts, lowered: RefCell::default() }
    }

    pub fn lowered(&self, cx: &mut Context, ty: Type) -> Type {
        let known = self.lowered.borrow().get(&ty).copied();
        let new = match cx.type_kind(ty).clone() {
            _ if known.is_some() || !has_pointer(cx, ty) => return known.unwrap_or(ty),
            TypeKind::Struct { members } => {
                let member = |it: &Member| Member { name: it.name, ..Member::new(self.lowered(cx, it.ty)) };
                let members: Vec<Member> = members.iter().map(member).collect();
                let new = cx.declare_struct(cx.type_data(ty).name, spirl_ir::Decorations::NONE);
                cx.define_struct(new, members);
                new
            }
            TypeKind::Array { element, length, .. } => {
                let element = self.lowered(cx, element);
                cx.intern_type(TypeKind::Array { element, length, stride: None })
            }
            _ => cx.vector_type(Type::U32, 2),
        };
        *self.lowered.borrow_mut().entry(ty).or_insert(new)
    }

    /// A constant whose pointers are all null or undefined, with addresses for them.
    pub fn constant(&self, cx: &mut Context, value: Value) -> Option<Value> {
        let (old, ty) = (cx.global(value).ty, self.lowered(cx, cx.global(value).ty));
        match cx.global(value).kind.clone() {
            _ if ty == old => Some(value),
            GlobalKind::Null | GlobalKind::Undef => Some(cx.null(ty)),
            GlobalKind::Composite(parts) => {
                let parts: Vec<Value> =
                    parts.iter().map(|&it| self.constant(cx, it)).collect::<Option<_>>()?;
                Some(cx.composite(ty, &parts))
            }
            _ => None,
        }
    }

    /// Notes the pieces in which a `ty` is moved.
    pub fn note(&self, cx: &Context, ty: Type, align: u32, needs: &mut Needs) {
        let number = match cx.type_kind(ty) {
            TypeKind::Bool => self.boolean(),
            TypeKind::Pointer { .. } => Type::U32,
            TypeKind::Int { .. } | TypeKind::Float { .. } => ty,
            kind => {
                // The first two elements of an array have all the alignments that any has.
                let most = if matches!(kind, TypeKind::Struct { .. }) { u32::MAX } else { 2 };
                for index in 0..cx.part_count(ty).unwrap_or(0).min(most) {
                    let Some((part, offset)) = self.layouts.part(cx, ty, index) else { return };
                    if needs.seen.insert((part, align_at(align, offset))) {
                        self.note(cx, part, align_at(align, offset), needs);
                    }
                }
                return;
            }
        };
        let size = cx.width(number).unwrap_or(32) / 8;
        needs.sizes |= piece_size(size, align);
        if align >= size {
            needs.typed |= size;
            needs.unit.get_or_insert(number);
        }
    }

    fn boolean(&self) -> Type {
        unsigned(self.layouts.extent(Type::BOOL).map_or(4, |it| it.size))
    }

    pub fn load(&self, from: &Access, at: Place, ty: Type) -> Result<Value, Error> {
        let s = from.s;
        if let Some(whole) = from.load_whole(at.offset, ty, at.align) {
            return Ok(whole);
        }
        let lowered = s.cx(|cx| self.lowered(cx, ty));
        Ok(match s.kind_of(ty) {
            TypeKind::Bool => s.compare_to(OpKind::INotEqual, self.load(from, at, self.boolean())?, 0),
            TypeKind::Int { .. } | TypeKind::Float { .. } => from.load_number(at.offset, ty, at.align),
            TypeKind::Pointer { .. } => {
                let at = Place { align: at.align.min(4), ..at };
                s.cast(self.load(from, at, s.vector(Type::U32, 2))?, lowered)
            }
            _ => {
                let parts = self.parts(s, at, ty)?.into_iter().map(|(part, at)| self.load(from, at, part));
                s.construct(lowered, &parts.collect::<Result<Vec<_>, _>>()?)
            }
        })
    }

    /// `value` had the type `ty` before it was lowered.
    pub fn store(&self, to: &Access, at: Place, ty: Type, value: Value) -> Expansion {
        let s = to.s;
        match s.kind_of(ty) {
            TypeKind::Pointer { .. } => {
                let (words, at) = (s.vector(Type::U32, 2), Place { align: at.align.min(4), ..at });
                self.store(to, at, words, s.cast(value, words))?;
            }
            TypeKind::Bool => {
                let [one, zero] = [1, 0].map(|bits| s.int(self.boolean(), bits));
                self.store(to, at, self.boolean(), s.select(value, one, zero))?;
            }
            _ if to.store_whole(at.offset, value, at.align).is_some() => {}
            TypeKind::Int { .. } | TypeKind::Float { .. } => to.store_number(at.offset, value, at.align),
            _ => {
                for ((part, at), index) in self.parts(s, at, ty)?.into_iter().zip(0..) {
                    self.store(to, at, part, s.part(value, index))?;
                }
            }
        }
        Ok(None)
    }

    fn parts(&self, s: &Synth, at: Place, ty: Type) -> Result<Vec<(Type, Place)>, Error> {
        let refuse = || {
            s.refuse(&format!("`{}` has no plain layout in bytes", s.cx(|cx| cx.type_name(ty).to_string())))
        };
        let Some(count) = s.cx(|cx| cx.part_count(ty)) else { return refuse() };
        s.spend(count)?;
        let Some(parts) =
            s.cx(|cx| (0..count).map(|it| self.layouts.part(cx, ty, it)).collect::<Option<Vec<_>>>())
        else {
            return refuse();
        };
        let place = |offset| Place { offset: plus(s, at.offset, offset), align: align_at(at.align, offset) };
        Ok(parts.into_iter().map(|(part, offset)| (part, place(offset))).collect())
    }
}
