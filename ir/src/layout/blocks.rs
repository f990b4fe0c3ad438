//! Which of Vulkan's sets of rules the offsets and strides of a block follow.
//!
//! They are those of "Offset and Stride Assignment" in its specification. What follows none of them is
//! taken to have the scalar layout.

use super::{Extent, Layout, MatrixLayout, Sizes};
use crate::rules::layout::{Checker, Form, Member, Misplaced, Rules, Types};
use crate::spv::StorageClass;
use crate::{Context, Type, TypeKind};

/// How far a layout departs from the rules of Vulkan 1.0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequiredLayout {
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
    let variables = cx.declared().filter_map(|value| cx.as_pointer(cx.global(value).ty));
    let blocks = variables.map(|(storage, ty)| (storage, cx.one_descriptor(ty))).filter(|&(storage, ty)| {
        !matches!(storage, StorageClass::Input | StorageClass::Output | StorageClass::Private)
            && (cx.is_block(ty) || cx.is_buffer_block(ty))
    });
    blocks.chain(
        cx.types()
            .filter_map(|ty| cx.as_pointer(ty))
            .filter(|it| it.0 == StorageClass::PhysicalStorageBuffer),
    )
}

/// Finds which rules of layout a block breaks.
pub struct Judge<'a> {
    /// For storage buffers and for uniform buffers, the strict rules and the relaxed ones.
    checkers: [[Checker<'a, Sizes<'a>>; 2]; 2],
    cx: &'a Context,
}

impl<'a> Judge<'a> {
    /// A judge that takes the lengths of arrays from `sizes`.
    pub fn new(cx: &'a Context, sizes: &'a Sizes<'a>) -> Self {
        let both =
            |strict| [strict, Rules { relaxed: true, ..strict }].map(|rules| Checker::new(sizes, rules));
        Self { checkers: [Rules::STD430, Rules::STD140].map(both), cx }
    }

    /// The laxest layout that a block needs in this storage class.
    pub fn required_layout(&mut self, storage: StorageClass, block: Type) -> RequiredLayout {
        let is_uniform = self.is_uniform(storage, block);
        let mut follows = |is_extended, is_relaxed| {
            self.checkers[usize::from(is_extended)][usize::from(is_relaxed)].check(block).is_ok()
        };
        if follows(is_uniform, false) {
            RequiredLayout::None
        } else if follows(is_uniform, true) {
            RequiredLayout::Relaxed
        } else if follows(false, true) {
            RequiredLayout::Standard
        } else {
            RequiredLayout::Scalar
        }
    }

    /// The first member of a block that breaks the rules of Vulkan 1.0.
    pub fn strict_fault(&mut self, storage: StorageClass, block: Type) -> Option<Misplaced<Type>> {
        self.checkers[usize::from(self.is_uniform(storage, block))][0].check(block).err()
    }

    fn is_uniform(&self, storage: StorageClass, block: Type) -> bool {
        storage == StorageClass::Uniform && self.cx.is_block(block)
    }
}

/// As many elements as can start at different places within 16 bytes.
const ENOUGH_ELEMENTS: u32 = 16;

impl Types for Sizes<'_> {
    type Id = Type;

    fn form(&self, ty: Type) -> Form<Type> {
        let cx = self.cx;
        let bytes = |ty| Extent::of_plain(cx, ty, Layout::Scalar).map_or(0, |it| it.align as u32);
        match *cx.type_kind(ty) {
            TypeKind::Struct { ref members } => Form::Struct { members: members.len() as u32 },
            TypeKind::Matrix { column, count } => {
                Form::Matrix { bytes: bytes(column), rows: cx.lanes(column).1, columns: count }
            }
            TypeKind::Array { element, length, stride } => Form::Array {
                element,
                length: self.number(length).map(|it| u32::try_from(it).unwrap_or(u32::MAX)),
                stride,
            },
            TypeKind::RuntimeArray { element, stride } => {
                Form::Array { element, length: Some(ENOUGH_ELEMENTS), stride }
            }
            _ => Form::Vector { bytes: bytes(ty), count: cx.lanes(ty).1 },
        }
    }

    fn member(&self, ty: Type, index: u32) -> Member<Type> {
        let TypeKind::Struct { members } = self.cx.type_kind(ty) else {
            unreachable!("only a struct has members")
        };
        let crate::Member { ty, offset, decorations, .. } = members[index as usize];
        let matrix = MatrixLayout::of(self.cx, decorations);
        Member {
            ty,
            offset,
            matrix_stride: matrix.map(|it| it.stride),
            row_major: matrix.is_some_and(|it| it.by_rows),
        }
    }
}
