//! Which of Vulkan's sets of rules the offsets and strides of a block follow.
//!
//! They are those of "Offset and Stride Assignment" in its specification. What follows none of them is
//! taken to have the scalar layout.

use super::{MatrixLayout, Sizes};
use crate::spv::StorageClass;
use crate::{Context, Member, Type, TypeKind};
use rustc_hash::FxHashMap;

/// How far a layout departs from the rules of Vulkan 1.0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Laxity {
    /// The block breaks no rule.
    None,
    /// Some vector has only the alignment of its scalars, as Vulkan 1.1 allows.
    Relaxed,
    /// A uniform buffer is laid out as a storage buffer may be.
    Standard,
    /// It needs scalar block layout.
    Scalar,
}

/// The types that must follow the rules, each with its storage class.
pub fn laid_out_blocks(cx: &Context) -> impl Iterator<Item = (StorageClass, Type)> {
    use StorageClass as S;
    let variables = cx.declared().filter_map(|value| cx.as_pointer(cx.global(value).ty));
    let blocks = variables.map(|(storage, ty)| (storage, cx.one_descriptor(ty))).filter(|&(storage, ty)| {
        !matches!(storage, S::Input | S::Output | S::Private) && (cx.is_block(ty) || cx.is_buffer_block(ty))
    });
    blocks.chain(cx.types().filter_map(|ty| cx.as_pointer(ty)).filter(|it| it.0 == S::PhysicalStorageBuffer))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rules {
    /// Whether arrays, matrices and structs are aligned to 16 bytes, as in std140.
    is_extended: bool,
    /// Whether a vector needs only its scalars' alignment, as long as it does not straddle 16 bytes.
    is_relaxed: bool,
}

/// Finds which rules of layout a block breaks.
pub struct Judge<'a, 's> {
    cx: &'a Context,
    sizes: &'s mut Sizes<'a>,
    /// By rules, struct and offset modulo 16.
    verdicts: FxHashMap<(Rules, Type, u64), bool>,
    alignments: FxHashMap<(Rules, Type), u64>,
}

impl<'a, 's> Judge<'a, 's> {
    /// A judge that measures with `sizes`.
    pub fn new(cx: &'a Context, sizes: &'s mut Sizes<'a>) -> Self {
        Self { cx, sizes, verdicts: FxHashMap::default(), alignments: FxHashMap::default() }
    }

    /// The laxest layout that a block needs in this storage class.
    pub fn laxity(&mut self, storage: StorageClass, block: Type) -> Laxity {
        let is_uniform = storage == StorageClass::Uniform && self.cx.is_block(block);
        let mut follows = |is_extended, is_relaxed| {
            self.fits(Rules { is_extended, is_relaxed }, block, 0, MatrixLayout::default())
        };
        if follows(is_uniform, false) {
            Laxity::None
        } else if follows(is_uniform, true) {
            Laxity::Relaxed
        } else if follows(false, true) {
            Laxity::Standard
        } else {
            Laxity::Scalar
        }
    }

    fn matrices(&self, member: &Member) -> MatrixLayout {
        MatrixLayout::of(self.cx, member.decorations).unwrap_or_default()
    }

    fn alignment(&mut self, rules: Rules, ty: Type, matrices: MatrixLayout) -> u64 {
        let cx = self.cx;
        let of_parts = match *cx.type_kind(ty) {
            TypeKind::Matrix { column, count } => {
                let (lane, rows) = cx.lanes(column);
                self.sizes.of(lane).align
                    * u64::from(if matrices.by_rows { count } else { rows }).next_power_of_two()
            }
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => {
                self.alignment(rules, element, matrices)
            }
            TypeKind::Struct { ref members } => {
                self.alignments.get(&(rules, ty)).copied().unwrap_or_else(|| {
                    let most = members.iter().map(|it| self.alignment(rules, it.ty, self.matrices(it))).max();
                    *self.alignments.entry((rules, ty)).or_insert(most.unwrap_or(1))
                })
            }
            _ => return self.sizes.of(ty).align,
        };
        of_parts.max(if rules.is_extended { 16 } else { 1 })
    }

    /// Whether all inside a `ty` is in its place, if that starts `phase` bytes after a multiple of 16.
    fn fits(&mut self, rules: Rules, ty: Type, phase: u64, matrices: MatrixLayout) -> bool {
        let (cx, align) = (self.cx, self.alignment(rules, ty, matrices));
        match *cx.type_kind(ty) {
            TypeKind::Vector { .. } => phase == 0 || phase + self.sizes.of(ty).size <= 16,
            TypeKind::Matrix { .. } => u64::from(matrices.stride).is_multiple_of(align),
            TypeKind::Array { element, stride, .. } | TypeKind::RuntimeArray { element, stride } => {
                let (stride, count) = (stride.map_or(0, u64::from), cx.part_count(ty).unwrap_or(16));
                // Only a struct can be well placed at one multiple of its alignment and not at the next.
                let is_struct = matches!(cx.type_kind(element), TypeKind::Struct { .. });
                let mut starts =
                    (0..count.min(if is_struct { 16 } else { 1 })).map(|it| phase + u64::from(it) * stride);
                stride.is_multiple_of(align)
                    && starts.all(|start| self.fits(rules, element, start % 16, matrices))
            }
            TypeKind::Struct { ref members } => {
                self.verdicts.get(&(rules, ty, phase)).copied().unwrap_or_else(|| {
                    let verdict = self.members_fit(rules, members, phase);
                    *self.verdicts.entry((rules, ty, phase)).or_insert(verdict)
                })
            }
            _ => true,
        }
    }

    fn members_fit(&mut self, rules: Rules, members: &[Member], phase: u64) -> bool {
        let mut members: Vec<&Member> = members.iter().collect();
        members.sort_by_key(|member| member.offset);
        let mut free = 0;
        members.into_iter().all(|member| {
            let (offset, matrices) = (member.offset.map_or(0, u64::from), self.matrices(member));
            let (lane, count) = self.cx.lanes(member.ty);
            let align = self.alignment(rules, if rules.is_relaxed { lane } else { member.ty }, matrices);
            let end = offset.saturating_add(self.sizes.of_member(member).size);
            // Nothing may lie in the padding after an aggregate.
            let next = if count > 1 { end } else { end.checked_next_multiple_of(align).unwrap_or(end) };
            offset >= std::mem::replace(&mut free, next)
                && offset.is_multiple_of(align)
                && self.fits(rules, member.ty, (phase + offset) % 16, matrices)
        })
    }
}
