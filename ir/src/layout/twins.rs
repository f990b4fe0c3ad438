//! Deriving the laid-out twin of a plain type, and finding the way back.

use super::measure::{member_error, member_name};
use super::{Dictated, Layout, TypeLayout};
use crate::spv::Decoration;
use crate::{Attribute, Context, Decorations, Error, Member, Type, TypeKind};
use rustc_hash::FxHashMap;

/// What would contradict the layout that a twin gives a member.
const DERIVED: [Decoration; 3] = [Decoration::Offset, Decoration::RowMajor, Decoration::MatrixStride];

/// The layouts and twins made so far for one module.
#[derive(Default)]
pub struct Layouts {
    pub(super) measured: FxHashMap<(Type, Layout), TypeLayout>,
    pub(super) dictated: FxHashMap<Type, Vec<Dictated>>,
    twins: FxHashMap<(Type, Layout), Type>,
    blocks: FxHashMap<(Type, Layout), Type>,
    /// By the index of a twin, since every load and store asks.
    origins: Vec<Option<Origin>>,
}

#[derive(Clone, Copy)]
struct Origin {
    plain: Type,
    wraps: bool,
}

impl Layouts {
    /// Records what the host has decided for each member of a new struct.
    pub fn dictate(&mut self, ty: Type, members: Vec<Dictated>) {
        self.dictated.insert(ty, members);
    }

    /// The type that holds `plain` in memory.
    pub fn twin(&mut self, cx: &mut Context, plain: Type, layout: Layout) -> Result<Type, Error> {
        if let Some(&twin) = self.twins.get(&(plain, layout)) {
            return Ok(twin);
        }
        self.measure(cx, plain, layout)?;
        let twin = match *cx.type_kind(plain) {
            TypeKind::Bool => Type::U32,
            TypeKind::Vector { element: Type::BOOL, count } => cx.vector_type(Type::U32, count),
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => {
                let stride = Some(self.measure(cx, element, layout)?.stride);
                let element = self.twin(cx, element, layout)?;
                let twin = array_like(cx, plain, element, stride);
                // An array of booleans has the twin of an array of `u32`, and is read as that by default.
                let plain = array_like(cx, plain, self.plain(element), None);
                self.record(twin, Origin { plain, wraps: false })
            }
            TypeKind::Struct { .. } => {
                self.struct_twin(cx, plain, layout, cx.type_data(plain).decorations)?
            }
            _ => plain,
        };
        self.twins.insert((plain, layout), twin);
        Ok(twin)
    }

    /// The `Block` struct that a variable needs to hold `plain`: its twin, or a wrapper around that.
    pub fn block(&mut self, cx: &mut Context, plain: Type, layout: Layout) -> Result<Type, Error> {
        if let Some(&block) = self.blocks.get(&(plain, layout)) {
            return Ok(block);
        }
        let mark = Attribute::new(Decoration::Block, &[]);
        let block = if matches!(cx.type_kind(plain), TypeKind::Struct { .. }) {
            let decorations = cx.with_decoration(cx.type_data(plain).decorations, mark);
            self.struct_twin(cx, plain, layout, decorations)?
        } else {
            let member = self.member_twin(cx, Member::new(plain), 0, layout)?;
            let decorations = cx.intern_decorations(&[mark]);
            let wrapper = cx.declare_struct(None, decorations);
            cx.define_struct(wrapper, [member]);
            self.record(wrapper, Origin { plain, wraps: true })
        };
        self.blocks.insert((plain, layout), block);
        Ok(block)
    }

    /// The type that `ty` is the twin of, or else `ty` itself. Outside a struct, a `u32` never reads as a boolean.
    #[inline]
    pub fn plain(&self, ty: Type) -> Type {
        self.origin(ty).map_or(ty, |origin| origin.plain)
    }

    /// Whether `ty` is a struct that only exists to carry `Block`, so that paths pass through it.
    #[inline]
    pub fn is_wrapper(&self, ty: Type) -> bool {
        self.origin(ty).is_some_and(|origin| origin.wraps)
    }

    #[inline]
    fn origin(&self, ty: Type) -> Option<Origin> {
        *self.origins.get(ty.index())?
    }

    fn record(&mut self, twin: Type, origin: Origin) -> Type {
        if self.origins.len() <= twin.index() {
            self.origins.resize(twin.index() + 1, None);
        }
        self.origins[twin.index()] = Some(origin);
        twin
    }

    fn struct_twin(
        &mut self,
        cx: &mut Context,
        plain: Type,
        layout: Layout,
        decorations: Decorations,
    ) -> Result<Type, Error> {
        let offsets: Vec<u32> = self.measure(cx, plain, layout)?.offsets().collect();
        let TypeKind::Struct { mut members } = cx.type_kind(plain).clone() else { return Ok(plain) };
        for (index, (member, offset)) in members.iter_mut().zip(offsets).enumerate() {
            if let Some(kind) =
                DERIVED.into_iter().find(|&kind| cx.decoration(member.decorations, kind).is_some())
            {
                let fault = format!("can't have {kind}, since its layout is derived");
                return Err(member_error(cx, plain, &member_name(cx, member, index), &fault)
                    .with_help("`Field::at` sets an offset, and matrices are stored by columns"));
            }
            *member = self.member_twin(cx, *member, offset, layout)?;
        }
        let twin = cx.declare_struct(cx.type_data(plain).name, decorations);
        cx.define_struct(twin, members);
        Ok(self.record(twin, Origin { plain, wraps: false }))
    }

    fn member_twin(
        &mut self,
        cx: &mut Context,
        plain: Member,
        offset: u32,
        layout: Layout,
    ) -> Result<Member, Error> {
        let mut twin = Member { ty: self.twin(cx, plain.ty, layout)?, offset: Some(offset), ..plain };
        let mut inner = plain.ty;
        while let TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } =
            cx.type_kind(inner)
        {
            inner = *element;
        }
        // A matrix's layout is not in its type but on the member that holds it, through any arrays.
        if let TypeKind::Matrix { column, .. } = *cx.type_kind(inner) {
            let stride = self.measure(cx, column, layout)?.stride;
            for mark in [
                Attribute::new(Decoration::ColMajor, &[]),
                Attribute::new(Decoration::MatrixStride, &[stride]),
            ] {
                twin.decorations = cx.with_decoration(twin.decorations, mark);
            }
        }
        Ok(twin)
    }
}

/// An array as long as `model`.
fn array_like(cx: &mut Context, model: Type, element: Type, stride: Option<u32>) -> Type {
    cx.intern_type(match *cx.type_kind(model) {
        TypeKind::Array { length, .. } => TypeKind::Array { element, length, stride },
        _ => TypeKind::RuntimeArray { element, stride },
    })
}
