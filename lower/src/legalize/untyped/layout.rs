//! Where the bytes of a value lie. This is a table of what [`Sizes`] says, to be asked while types are being made.

use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::Substitutes;
use spirl_ir::layout::Sizes;
use spirl_ir::spv::Decoration;
use spirl_ir::{Context, Member, Type, TypeKind};

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u32,
    pub align: u32,
}

/// The layouts of the types that a module had when this was made. An opaque or huge type has none.
pub struct Layouts {
    pub is_kernel: bool,
    extents: FxHashMap<Type, Extent>,
    offsets: FxHashMap<Type, Vec<u64>>,
}

impl Layouts {
    pub fn new(cx: &Context, is_kernel: bool) -> Self {
        let mut this = Self { is_kernel, extents: FxHashMap::default(), offsets: FxHashMap::default() };
        let (defaults, mut known) = (Substitutes::default(), FxHashMap::default());
        let mut sizes = if is_kernel { Sizes::of_kernel(cx, &defaults) } else { Sizes::new(cx, &defaults) };
        for ty in cx.types().filter(|&ty| has_bytes(cx, ty, &mut known)) {
            let extent = sizes.of(ty);
            if let (Ok(size), Ok(align)) = (extent.size.try_into(), extent.align.try_into()) {
                this.extents.insert(ty, Extent { size, align });
                this.offsets.insert(ty, sizes.offsets(ty));
            }
        }
        this
    }

    pub fn extent(&self, ty: Type) -> Option<Extent> {
        self.extents.get(&ty).copied()
    }

    /// The distance between values of a type in an array that states none.
    pub fn stride(&self, ty: Type) -> Option<u32> {
        self.extent(ty).and_then(|it| it.size.checked_next_multiple_of(it.align))
    }

    /// The distance between the parts of an array, a matrix or a vector.
    pub fn part_stride(&self, cx: &Context, ty: Type) -> Option<u32> {
        match *cx.type_kind(ty) {
            TypeKind::Array { stride: Some(stride), .. }
            | TypeKind::RuntimeArray { stride: Some(stride), .. } => Some(stride),
            TypeKind::Struct { .. } | TypeKind::Generic { .. } => None,
            _ => self.stride(cx.part_type(ty, 0)?),
        }
    }

    /// By how much a pointer of this type is stepped.
    pub fn step(&self, cx: &Context, pointer: Type) -> Option<u32> {
        let TypeKind::Pointer { pointee, stride, .. } = *cx.type_kind(pointer) else { return None };
        stride.or_else(|| self.stride(pointee))
    }

    /// Whether a pointer that states no stride may be into an array within `whole` that states an unusual one.
    pub fn is_step_in_doubt(&self, cx: &Context, pointer: Type, whole: Type) -> bool {
        let TypeKind::Pointer { pointee, stride: None, .. } = *cx.type_kind(pointer) else { return false };
        let (mut pending, mut seen) = (vec![whole], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let stride = self.part_stride(cx, ty).filter(|_| cx.part_type(ty, 0) == Some(pointee));
            if stride.is_some_and(|it| Some(it) != self.stride(pointee)) {
                return true;
            }
            cx.for_each_inner_type(cx.type_kind(ty), |inner| {
                pending.extend(seen.insert(inner).then_some(inner))
            });
        }
        false
    }

    /// The type and the offset of a part.
    pub fn part(&self, cx: &Context, ty: Type, index: u32) -> Option<(Type, u32)> {
        let offset = match cx.type_kind(ty) {
            TypeKind::Struct { members } => {
                self.is_plain(cx, members.get(index as usize)?).then_some(())?;
                u32::try_from(*self.offsets.get(&ty)?.get(index as usize)?).ok()?
            }
            _ => self.part_stride(cx, ty)?.checked_mul(index)?,
        };
        Some((cx.part_type(ty, index)?, offset))
    }

    /// Whether a member lies as its type alone says, which a matrix need not.
    fn is_plain(&self, cx: &Context, member: &Member) -> bool {
        let stride = cx.decoration_word(member.decorations, Decoration::MatrixStride);
        cx.decoration(member.decorations, Decoration::RowMajor).is_none()
            && stride.is_none_or(|it| Some(it) == self.part_stride(cx, cx.innermost_element(member.ty)))
    }
}

/// Whether a type is made of numbers and pointers, and has no length that is specialised.
fn has_bytes(cx: &Context, ty: Type, known: &mut FxHashMap<Type, bool>) -> bool {
    if let Some(&known) = known.get(&ty) {
        return known;
    }
    let has = match *cx.type_kind(ty) {
        TypeKind::Bool | TypeKind::Pointer { .. } | TypeKind::Matrix { .. } => true,
        TypeKind::Array { element, length, .. } => {
            cx.as_bits(length).is_some() && has_bytes(cx, element, known)
        }
        TypeKind::RuntimeArray { element, .. } | TypeKind::Vector { element, .. } => {
            has_bytes(cx, element, known)
        }
        TypeKind::Struct { ref members } => members.iter().all(|member| has_bytes(cx, member.ty, known)),
        _ => cx.width(ty).is_some(),
    };
    *known.entry(ty).or_insert(has)
}

/// The alignment that is left `offset` bytes from a place with this one.
pub fn align_at(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

/// The unsigned integer of 1, 2, 4 or 8 bytes.
pub fn unsigned(size: u32) -> Type {
    [Type::U8, Type::U16, Type::U32, Type::U64][size.ilog2() as usize]
}
