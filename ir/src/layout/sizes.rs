//! The sizes of types as a module has them: by their offsets and strides, or else as in std430.
//!
//! Sizes saturate, since a type may claim any length.

use super::Layout;
use crate::analysis::Substitutes;
use crate::spv::Decoration;
use crate::{Context, Decorations, Member, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

/// The room that a value takes, in bytes.
#[derive(Clone, Copy)]
pub struct Extent {
    /// How many bytes a type takes.
    pub size: u64,
    /// What its address must be a multiple of.
    pub align: u64,
}

impl Extent {
    const EMPTY: Self = Self { size: 0, align: 1 };

    /// That of a scalar, a pointer or a vector.
    pub(super) fn of_plain(cx: &Context, ty: Type, layout: Layout) -> Option<Self> {
        let (lane, count) = cx.lanes(ty);
        let bytes = match cx.type_kind(lane) {
            TypeKind::Bool => 4,
            TypeKind::Pointer { .. } => 8,
            _ => u64::from(cx.number_type(lane)?.width().div_ceil(8).max(1)),
        };
        let (size, padded) = (bytes * u64::from(count), bytes * u64::from(count).next_power_of_two());
        // Vulkan aligns no vector to more than four lanes, but the host's wider ones are aligned to their size.
        let align = match layout.rules() {
            rules if count > 4 && !rules.scalar => padded,
            rules => rules.vector_alignment(bytes as u32, count).into(),
        };
        Some(Self { size: if layout == Layout::OpenCl { padded } else { size }, align })
    }

    /// It as an element of an array, or as a struct.
    pub(super) fn in_aggregate(self, layout: Layout) -> Self {
        Self { align: self.align.max(layout.rules().aggregate_alignment(1).into()), ..self }
    }

    /// The first offset from `end` on that suits it.
    pub fn place(self, end: u64) -> u64 {
        end.checked_next_multiple_of(self.align).unwrap_or(u64::MAX)
    }

    /// The distance from one to the next.
    pub fn stride(self) -> u64 {
        self.place(self.size)
    }
}

/// Measures types, each only once.
pub struct Sizes<'a> {
    pub(super) cx: &'a Context,
    /// Without them, all is taken at its least.
    defaults: Option<&'a Substitutes>,
    /// The rules for what states no offset or stride.
    layout: Layout,
    known: FxHashMap<Type, Extent>,
}

impl<'a> Sizes<'a> {
    /// It takes specialisation constants to be their `defaults`.
    pub fn new(cx: &'a Context, defaults: &'a Substitutes) -> Self {
        Self { cx, defaults: Some(defaults), layout: Layout::Std430, known: FxHashMap::default() }
    }

    /// As [`Self::new`], by the rules of OpenCL C, where a boolean is a byte.
    pub fn of_kernel(cx: &'a Context, defaults: &'a Substitutes) -> Self {
        Self { layout: Layout::OpenCl, ..Self::new(cx, defaults) }
    }

    /// Sizes that hold on any device: no padding but what a layout states before the last scalar, and 1 for a
    /// length that the host sets. An alignment is the size of the largest scalar.
    pub fn least(cx: &'a Context) -> Self {
        Self { cx, defaults: None, layout: Layout::Scalar, known: FxHashMap::default() }
    }

    /// The value of a constant, or the default of a specialised one.
    pub fn number(&self, value: Value) -> Option<u64> {
        self.defaults.map_or(self.cx.as_bits(value).or(Some(1)), |it| self.cx.as_bits(it.value(value)))
    }

    /// The size and alignment of a type.
    pub fn of(&mut self, ty: Type) -> Extent {
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let extent = self.measure(ty);
        *self.known.entry(ty).or_insert(extent)
    }

    fn measure(&mut self, ty: Type) -> Extent {
        let cx = self.cx;
        match *cx.type_kind(ty) {
            TypeKind::Matrix { column, count } => {
                let one = self.of(column);
                self.repeated(one, count.into(), None)
            }
            TypeKind::Array { element, length, stride } => {
                let one = self.of(element);
                self.repeated(one, self.number(length).unwrap_or(0), stride)
            }
            TypeKind::RuntimeArray { element, .. } => Extent { size: 0, ..self.of(element) },
            TypeKind::Struct { .. } => self.place_members(ty, |_| {}),
            TypeKind::Bool if self.layout == Layout::OpenCl => Extent { size: 1, align: 1 },
            _ => Extent::of_plain(cx, ty, self.layout).unwrap_or(Extent::EMPTY),
        }
    }

    /// Where each member of a struct starts.
    pub fn offsets(&mut self, ty: Type) -> Vec<u64> {
        let mut offsets = Vec::new();
        self.place_members(ty, |offset| offsets.push(offset));
        offsets
    }

    fn place_members(&mut self, ty: Type, mut starts_at: impl FnMut(u64)) -> Extent {
        let (cx, mut whole) = (self.cx, Extent::EMPTY);
        let TypeKind::Struct { members } = cx.type_kind(ty) else { return whole };
        let is_packed = cx.decoration(cx.type_data(ty).decorations, Decoration::CPacked).is_some();
        let pads = self.defaults.is_some() && !is_packed;
        for member in members {
            let part = self.of_member(member);
            let next = if pads { part.place(whole.size) } else { whole.size };
            let offset = member.offset.map_or(next, u64::from);
            starts_at(offset);
            whole.size = whole.size.max(offset.saturating_add(part.size));
            whole.align = if is_packed { 1 } else { whole.align.max(part.align) };
        }
        let is_stated = members.iter().any(|member| member.offset.is_some());
        Extent { size: if pads && !is_stated { whole.stride() } else { whole.size }, ..whole }
    }

    fn repeated(&self, one: Extent, count: u64, stride: Option<u32>) -> Extent {
        let size = match self.defaults {
            Some(_) => count.saturating_mul(stride.map_or(one.stride(), u64::from)),
            None => count
                .saturating_sub(1)
                .saturating_mul(stride.map_or(one.size, u64::from))
                .saturating_add(one.size),
        };
        Extent { size, ..one }
    }

    /// A matrix has its stride and order from the member that holds it.
    pub fn of_member(&mut self, member: &Member) -> Extent {
        let (cx, extent) = (self.cx, self.of(member.ty));
        match (cx.type_kind(member.ty), MatrixLayout::of(cx, member.decorations)) {
            (&TypeKind::Matrix { column, count }, Some(MatrixLayout { stride, by_rows })) => {
                let lines = u64::from(if by_rows { cx.lanes(column).1 } else { count });
                self.repeated(Extent { size: extent.size / lines, ..extent }, lines, Some(stride))
            }
            _ => extent,
        }
    }
}

/// How a member of a struct lays out the matrices that it holds.
#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    /// The bytes from one column, or row, to the next.
    pub stride: u32,
    /// Whether rows lie together in memory.
    pub by_rows: bool,
}

impl MatrixLayout {
    pub(super) fn of(cx: &Context, member: Decorations) -> Option<Self> {
        let stride = cx.decoration_word(member, Decoration::MatrixStride)?;
        Some(Self { stride, by_rows: cx.decoration(member, Decoration::RowMajor).is_some() })
    }
}

/// Where the parts of a laid-out composite lie: part `i` at `offset + i * stride`.
pub struct Step {
    /// Its type.
    pub ty: Type,
    /// Where it starts.
    pub offset: u32,
    /// The bytes from one of its elements to the next.
    pub stride: u32,
    /// How the matrices in it lie.
    pub matrix: Option<MatrixLayout>,
}

/// The step to a part of `ty`. Only a struct looks at `index`. `None` if the type does not state its layout.
pub fn step(cx: &Context, ty: Type, index: u32, matrix: Option<MatrixLayout>) -> Option<Step> {
    let lane_bytes = |vector| Some(Extent::of_plain(cx, vector, Layout::Scalar)?.align as u32);
    let across = matrix.filter(|matrix| matrix.by_rows).map(|matrix| matrix.stride);
    let (part, stride) = match *cx.type_kind(ty) {
        TypeKind::Struct { ref members } => {
            let member = members.get(index as usize)?;
            let matrix = MatrixLayout::of(cx, member.decorations);
            return Some(Step { ty: member.ty, offset: member.offset?, stride: 0, matrix });
        }
        TypeKind::Array { element, stride, .. } | TypeKind::RuntimeArray { element, stride } => {
            (element, stride?)
        }
        TypeKind::Matrix { column, .. } => {
            (column, if across.is_some() { lane_bytes(column)? } else { matrix?.stride })
        }
        TypeKind::Vector { element, .. } => (element, across.or(lane_bytes(ty))?),
        _ => return None,
    };
    Some(Step { ty: part, offset: 0, stride, matrix })
}
