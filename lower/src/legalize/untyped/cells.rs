//! What a root becomes: an array of one unit, or a buffer with a view for each type. A device address needs neither.

use super::addresses::{in_units, join};
use super::layout::{Layouts, align_at, unsigned};
use crate::support::{Synth, filtered, spec_op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::spv::{Capability, Decoration, Opcode, StorageClass};
use spirl_ir::{
    Api, Attribute, Context, Decorations, GlobalKind, Member, Module, Name, OpKind, Type, TypeKind, Value,
    marks,
};
use std::cell::RefCell;

/// The largest initialiser that is spelled out, in bytes.
const MAX_TABLE: u32 = 1 << 22;

/// What the accesses to a root ask of it.
#[derive(Clone, Default)]
pub struct Needs {
    /// The sizes of all pieces, each as its own bit.
    pub sizes: u32,
    /// The sizes of the pieces that are written.
    pub written: u32,
    /// The sizes of the pieces that are numbers of the program's own types.
    pub typed: u32,
    /// The type of one such number. An atomic's comes first.
    pub unit: Option<Type>,
    /// The types that are noted, each with an alignment.
    pub seen: FxHashSet<(Type, u32)>,
}

/// What the target lets a buffer be, and the views that have been declared.
pub struct Buffers {
    /// The sizes below a word that a number in a buffer may have, each as its own bit.
    pub narrow: u32,
    pub has_addresses: bool,
    is_kernel: bool,
    /// The variable that shows a buffer as an array of a type.
    views: RefCell<FxHashMap<(Value, Type), Value>>,
}

impl Buffers {
    pub fn new(module: &Module) -> Self {
        let allows = |it| module.target().map_or(module.env.could_have(it), |target| target.allows(it));
        let stores = |it| module.env.api() == Api::OpenCl || allows(it);
        Self {
            narrow: u32::from(stores(Capability::StorageBuffer8BitAccess))
                | u32::from(stores(Capability::StorageBuffer16BitAccess)) << 1,
            has_addresses: allows(Capability::PhysicalStorageBufferAddresses),
            is_kernel: module.is_kernel(),
            views: RefCell::default(),
        }
    }

    /// The sizes of the numbers that are moved whole. A shader gets no narrow type but those that it has, `typed`.
    fn sizes(&self, typed: u32) -> u32 {
        (self.narrow & if self.is_kernel { !0 } else { typed }) | 4 | 8
    }
}

pub struct Cells<'a> {
    pub storage: StorageClass,
    /// Whether other invocations may write one part of a word while this one touches another.
    pub is_contended: bool,
    form: Form<'a>,
}

enum Form<'a> {
    Array {
        variable: Value,
        unit: Type,
    },
    /// `sizes` has a bit for each size of number that a view may have.
    Views {
        model: Value,
        sizes: u32,
        buffers: &'a Buffers,
    },
    /// `base` is a `u64`.
    Device {
        base: Value,
        sizes: u32,
    },
}

/// Why a root can't have cells, as the rest of a sentence that starts with its name.
pub struct Lack {
    pub why: String,
    pub help: &'static str,
}

impl From<&str> for Lack {
    fn from(why: &str) -> Self {
        let help = "use it by its own type, or put the data in a buffer";
        Self { why: format!("is used as untyped memory, but it {why}"), help }
    }
}

impl<'a> Cells<'a> {
    pub fn new(
        s: &Synth,
        layouts: &Layouts,
        root: Value,
        ty: Type,
        needs: &Needs,
        buffers: &'a Buffers,
    ) -> Result<Self, Lack> {
        let (storage, held) = s.cx(|cx| cx.as_pointer(ty)).ok_or("has no type")?;
        if storage == StorageClass::StorageBuffer || s.cx(|cx| cx.is_buffer_block(held)) {
            s.cx(|cx| cx.one_descriptor(held) == held).then_some(()).ok_or("is an array of descriptors")?;
            let own = s.cx(|cx| view_type(cx, layouts, held));
            buffers.views.borrow_mut().extend(own.map(|unit| ((root, unit), root)));
            let sizes = buffers.sizes(needs.typed | own.map_or(0, |unit| s.width(unit) / 8));
            let (storage, form) = (StorageClass::StorageBuffer, Form::Views { model: root, sizes, buffers });
            return Ok(Self { storage, is_contended: needs.written & !sizes != 0, form });
        }
        let unit = needs.unit.filter(|_| needs.sizes.is_power_of_two()).unwrap_or(Type::U32);
        let size = s.width(unit) / 8;
        let length = s.cx(|cx| length(cx, layouts, held, size)).ok_or("has no size in bytes")?;
        let array = s.cx(|cx| cx.intern_type(TypeKind::Array { element: unit, length, stride: None }));
        let initializer = s.cx(|cx| cx.global_kind(root).and_then(|kind| kind.operands().first().copied()));
        // llvm-spirv starts a `local` struct as undefined members. A kernel can start one only as null.
        let is_null = |&it: &Value| s.cx(|cx| matches!(cx.global(it).kind, GlobalKind::Null));
        let initializer =
            initializer.filter(|it| !layouts.is_kernel || storage != StorageClass::Workgroup || is_null(it));
        let (storage, variable) = match (storage, initializer) {
            _ if is_copied(storage) || storage == StorageClass::Function => {
                (StorageClass::Function, s.local(array, None))
            }
            (StorageClass::Workgroup, _) if s.cx(|cx| cx.is_block(held)) => {
                return Err("shares its memory with other blocks".into());
            }
            (StorageClass::CrossWorkgroup, _) if needs.written != 0 || initializer.is_none() => {
                let why = "is a `global` variable at program scope that changes, which Vulkan lacks".into();
                return Err(Lack { why, help: "make it a `global` pointer argument of the kernel" });
            }
            (StorageClass::Private | StorageClass::Workgroup, _)
            | (StorageClass::UniformConstant | StorageClass::CrossWorkgroup, Some(_)) => s.cx(|cx| {
                let storage =
                    if storage == StorageClass::Workgroup { storage } else { StorageClass::Private };
                let table =
                    |value| table(cx, layouts, value, array).ok_or("starts with what is not plain numbers");
                let initializer = initializer.map(table).transpose()?;
                let marks = marks::with_access_demands(cx, Decorations::NONE, cx.global(root).decorations);
                let marks = with_demands_of_members(cx, marks, held);
                Ok::<_, Lack>((
                    storage,
                    declare(cx, (storage, array), initializer, cx.global(root).name, marks),
                ))
            })?,
            _ => return Err("is in a storage class that has no bytes".into()),
        };
        let is_contended = storage == StorageClass::Workgroup && !needs.written.is_multiple_of(size);
        Ok(Self { storage, is_contended, form: Form::Array { variable, unit } })
    }

    /// The memory around a device address, and the offset of that address in it.
    pub fn around(s: &Synth, address: Value, needs: &Needs, buffers: &Buffers) -> (Self, Value) {
        let (low, sizes) = (s.part(address, 0), buffers.sizes(needs.typed));
        let mut offset = s.int(Type::U32, 0);
        let mut base = address;
        if needs.sizes & !sizes != 0 {
            // Part of a word is found from the word's start.
            offset = s.with_int(OpKind::BitwiseAnd, low, 3);
            base = join(s, s.same(OpKind::ISub, &[low, offset]), s.part(address, 1));
        }
        let form = Form::Device { base: s.cast(base, Type::U64), sizes };
        (
            Self { storage: StorageClass::StorageBuffer, is_contended: needs.written & !sizes != 0, form },
            offset,
        )
    }

    /// How far `offset` is past the start of a word.
    pub fn place_in_word(&self, s: &Synth, offset: Value) -> Value {
        let whole = match self.form {
            Form::Device { base, .. } => s.same(OpKind::IAdd, &[s.zero_extend(base, Type::U32), offset]),
            _ => offset,
        };
        s.with_int(OpKind::BitwiseAnd, whole, 3)
    }

    pub fn is_buffer(&self) -> bool {
        self.storage == StorageClass::StorageBuffer
    }

    /// The size of a binding in bytes, cut to a multiple of a unit that divides `multiple`.
    pub fn size(&self, s: &Synth, multiple: u32) -> Option<Value> {
        let Form::Views { model, buffers, .. } = self.form else { return None };
        let unit = Some(align_at(4, multiple)).filter(|&it| (buffers.narrow | 4) & it != 0)?;
        let view = s.cx(|cx| view(cx, model, buffers, unsigned(unit), unit));
        Some(s.with_int(OpKind::IMul, s.op_with(OpKind::ArrayLength, Type::U32, &[view], &[0]), unit.into()))
    }

    /// A pointer to what lies at `offset`, if it can be had in one piece. It points to a `ty`, or to as many bits.
    pub fn cell(&self, s: &Synth, offset: Value, ty: Type) -> Option<Value> {
        let (lane, count) = (s.width(ty) / 8, s.lanes(ty).1);
        let index = || match lane * count {
            1 => offset,
            size => in_units(s, offset, size)
                .unwrap_or_else(|| s.with_int(OpKind::ShiftRightLogical, offset, size.ilog2().into())),
        };
        match &self.form {
            Form::Array { variable, unit } => {
                (count == 1 && s.width(*unit) == s.width(ty)).then(|| s.chain(*variable, &[index()]))
            }
            Form::Device { base, sizes } => (sizes & lane != 0).then(|| {
                let start = s.with_int(OpKind::BitwiseAnd, offset, !u64::from(lane.min(4) - 1));
                let address = s.same(OpKind::IAdd, &[*base, s.zero_extend(start, Type::U64)]);
                s.op(
                    OpKind::ConvertUToPtr,
                    s.cx(|cx| cx.pointer_type(StorageClass::PhysicalStorageBuffer, ty)),
                    &[address],
                )
            }),
            Form::Views { model, sizes, buffers } => (sizes & lane != 0).then(|| {
                let view = s.cx(|cx| view(cx, *model, buffers, ty, lane * count));
                s.chain(view, &[s.int(Type::U32, 0), index()])
            }),
        }
    }
}

/// Whether memory of this class can only be read, and so is seen as bytes through a copy.
pub fn is_copied(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Input | StorageClass::PushConstant | StorageClass::Uniform)
}

/// What any member of a `ty` demands of its accesses, the cells that hold them all demand of each.
fn with_demands_of_members(cx: &mut Context, mut list: Decorations, ty: Type) -> Decorations {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if let TypeKind::Struct { members } = cx.type_kind(cx.innermost_element(ty)).clone() {
            for member in members {
                list = marks::with_access_demands(cx, list, member.decorations);
                pending.extend(seen.insert(member.ty).then_some(member.ty));
            }
        }
    }
    list
}

pub fn declare(
    cx: &mut Context,
    (storage, held): (StorageClass, Type),
    initializer: Option<Value>,
    name: Option<Name>,
    decorations: Decorations,
) -> Value {
    let pointer = cx.pointer_type(storage, held);
    let variable = cx.declare(pointer, GlobalKind::Variable { initializer });
    let global = cx.declared_mut(variable);
    (global.name, global.decorations) = (name, decorations);
    variable
}

/// A block that holds nothing but a runtime array.
pub fn block_of(cx: &mut Context, element: Type, stride: u32, mark: Decoration) -> Type {
    let array = cx.intern_type(TypeKind::RuntimeArray { element, stride: Some(stride) });
    let marks = cx.intern_decorations(&[Attribute::new(mark, &[])]);
    let block = cx.declare_struct(None, marks);
    cx.define_struct(block, [Member { offset: Some(0), ..Member::new(array) }]);
    block
}

/// The element of a block that is a view as it stands.
fn view_type(cx: &Context, layouts: &Layouts, block: Type) -> Option<Type> {
    let TypeKind::Struct { members } = cx.type_kind(block) else { return None };
    let [Member { ty, offset: Some(0), .. }] = **members else { return None };
    let TypeKind::RuntimeArray { element, stride } = *cx.type_kind(ty) else { return None };
    (stride == layouts.stride(element)).then_some(element)
}

/// The variable that shows the buffer `model` as an array of `ty`.
fn view(cx: &mut Context, model: Value, buffers: &Buffers, ty: Type, stride: u32) -> Value {
    if let Some(&known) = buffers.views.borrow().get(&(model, ty)) {
        return known;
    }
    let (storage, held) = cx.as_pointer(cx.global(model).ty).expect("a buffer is a pointer");
    // The views overlap, whatever the buffer promised about others.
    let plain = filtered(cx, cx.global(model).decorations, |it| {
        !matches!(it, Decoration::Restrict | Decoration::Aliased)
    });
    let marks = cx.with_decoration(plain, Attribute::new(Decoration::Aliased, &[]));
    cx.declared_mut(model).decorations = marks;
    let marks = with_demands_of_members(cx, marks, held);
    let mark = if cx.is_buffer_block(held) { Decoration::BufferBlock } else { Decoration::Block };
    let block = block_of(cx, ty, stride, mark);
    let variable = declare(cx, (storage, block), None, cx.global(model).name, marks);
    buffers.views.borrow_mut().insert((model, ty), variable);
    variable
}

/// How many units of `size` bytes hold a `ty`. For an array of a specialised length, that is specialised too.
fn length(cx: &mut Context, layouts: &Layouts, ty: Type, size: u32) -> Option<Value> {
    if let Some(extent) = layouts.extent(ty) {
        return Some(cx.u32(extent.size.div_ceil(size).max(1)));
    }
    let TypeKind::Array { length, .. } = *cx.type_kind(ty) else { return None };
    let (stride, counter) = (layouts.part_stride(cx, ty)?, cx.global(length).ty);
    let steps = [(Opcode::IMul, stride, 1), (Opcode::IAdd, size - 1, 0), (Opcode::UDiv, size, 1)];
    let steps = steps.into_iter().filter(|&(_, number, neutral)| number != neutral);
    (!cx.is_constant(length)).then(|| {
        steps.fold(length, |so_far, (operation, number, _)| {
            let number = cx.scalar(counter, number.into());
            let kind = spec_op(cx, operation, &[so_far, number]);
            cx.declare(counter, kind)
        })
    })
}

/// A constant as an `array` of units with the same bytes.
fn table(cx: &mut Context, layouts: &Layouts, constant: Value, array: Type) -> Option<Value> {
    if matches!(cx.global(constant).kind, GlobalKind::Null | GlobalKind::Undef) {
        return Some(cx.null(array));
    }
    let unit = cx.part_type(array, 0)?;
    let size = cx.width(unit)? / 8;
    let mut bytes =
        vec![0; cx.part_count(array)?.checked_mul(size).filter(|&all| all <= MAX_TABLE)? as usize];
    let mut pending = vec![(constant, 0)];
    while let Some((value, offset)) = pending.pop() {
        let ty = cx.global(value).ty;
        match &cx.global(value).kind {
            GlobalKind::Null | GlobalKind::Undef => {}
            GlobalKind::Scalar(bits) => {
                let size = layouts.extent(ty)?.size as usize;
                bytes.get_mut(offset..offset + size)?.copy_from_slice(&bits.to_le_bytes()[..size]);
            }
            GlobalKind::Composite(parts) => {
                for (&part, index) in parts.iter().zip(0..) {
                    pending.push((part, offset + layouts.part(cx, ty, index)?.1 as usize));
                }
            }
            _ => return None,
        }
    }
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte));
    let units: Vec<Value> = bytes.chunks(size as usize).map(|bytes| cx.scalar(unit, bits(bytes))).collect();
    Some(cx.composite(array, &units))
}
