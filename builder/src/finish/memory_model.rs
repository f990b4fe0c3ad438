//! Gives a built module under the Vulkan memory model the meaning that it has under GLSL's.
//!
//! There a plain access is private, so no barrier orders it, and a barrier moves no data unless it says
//! so. Such a module validates, and usually runs, while it races. This makes accesses to shared memory
//! non-private, lets barriers and atomics make writes available and visible, and turns the `Coherent`
//! and `Volatile` decorations, which that model forbids, into operands.

use crate::memory::pointers::root;
use crate::rewrite::Cursor;
use crate::{Result, misuse};
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{
    Decoration, Dim, ImageOperands, MemoryAccess, MemorySemantics, Opcode, Scope, StorageClass,
};
use spirl_ir::{Context, Function, Module, Op, OpData, OpKind, Type, TypeKind, Value};

/// The decorations that the Vulkan memory model has operands for.
const FORBIDDEN: [Decoration; 2] = [Decoration::Coherent, Decoration::Volatile];

/// Moves a module from GLSL's memory model to Vulkan's, with the operands that keep its meaning.
pub fn adopt_vulkan_memory_model(module: &mut Module) {
    module.memory_model = spirl_ir::spv::MemoryModel::Vulkan;
    adapt(module);
}

pub(super) fn adapt(module: &mut Module) {
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        for op in func.ops().collect::<Vec<_>>() {
            match func[op].kind.opcode() {
                Some(Opcode::Load | Opcode::CooperativeMatrixLoadKHR) => share_memory(func, cx, op, false),
                Some(Opcode::Store | Opcode::CooperativeMatrixStoreKHR) => share_memory(func, cx, op, true),
                Some(Opcode::CopyMemory) => share_copy(func, cx, op),
                Some(Opcode::ImageRead | Opcode::ImageSparseRead) => share_texel(func, cx, op, false),
                Some(Opcode::ImageWrite) => share_texel(func, cx, op, true),
                _ => strengthen_semantics(func, cx, op),
            }
        }
    }
    drop_forbidden_marks(module);
}

fn drop_forbidden_marks(module: &mut Module) {
    if !FORBIDDEN.into_iter().any(|kind| module.cx.may_have_decoration(kind)) {
        return;
    }
    let allowed = |cx: &mut Context, list| {
        let mut marks = cx.decorations(list).to_vec();
        marks.retain(|mark| !FORBIDDEN.contains(&mark.kind));
        cx.intern_decorations(&marks)
    };
    for value in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        cx.declared_mut(value).decorations = allowed(cx, cx.global(value).decorations);
    }
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.values_mut().for_each(|value| value.decorations = allowed(cx, value.decorations));
    }
}

/// Fails if a member has a decoration that [`adapt`] finds only on variables.
pub(super) fn check_members(cx: &Context) -> Result {
    for kind in FORBIDDEN.into_iter().filter(|&kind| cx.may_have_decoration(kind)) {
        let is_marked = |&ty: &Type| match cx.type_kind(ty) {
            TypeKind::Struct { members } => {
                members.iter().any(|it| cx.decoration(it.decorations, kind).is_some())
            }
            _ => false,
        };
        if let Some(name) = cx.types().find(is_marked).map(|ty| cx.type_name(ty)) {
            let message = format!("under the Vulkan memory model, a member of {name} can't be {kind}");
            return Err(misuse(message).with_help("`decorate` the buffer that holds it"));
        }
    }
    Ok(())
}

fn is_shared(func: &Function, cx: &Context, pointer: Value) -> bool {
    use StorageClass as S;
    match cx.storage_class(func.type_of(cx, pointer)) {
        Some(S::Workgroup | S::StorageBuffer | S::PhysicalStorageBuffer) => true,
        // Up to SPIR-V 1.3, a storage buffer may be in this class.
        Some(S::Uniform) => cx.as_pointer(func.type_of(cx, root(func, pointer))).is_some_and(|(_, held)| {
            cx.decoration(cx.type_data(cx.one_descriptor(held)).decorations, Decoration::BufferBlock)
                .is_some()
        }),
        _ => false,
    }
}

/// Whether the variable behind a pointer is coherent, and whether it is volatile. One that is passed in may be any.
fn qualities(func: &Function, cx: &Context, pointer: Value) -> (bool, bool) {
    let root = root(func, pointer);
    let has = |kind| match root.is_global() {
        true => cx.decoration(cx.global(root).decorations, kind).is_some(),
        false => {
            func.def_op(root).is_none_or(|op| func[op].kind != OpKind::Variable)
                && cx.may_have_decoration(kind)
        }
    };
    (has(Decoration::Coherent) || has(Decoration::Volatile), has(Decoration::Volatile))
}

fn share_memory(func: &mut Function, cx: &mut Context, op: Op, writes: bool) {
    let pointer = func[op].operands[0];
    let (is_coherent, is_volatile) = qualities(func, cx, pointer);
    let mut bits = if is_volatile { MemoryAccess::Volatile } else { MemoryAccess::None };
    let mut scoped = MemoryAccess::None;
    if is_shared(func, cx, pointer) {
        bits |= MemoryAccess::NonPrivatePointer;
        if is_coherent {
            scoped =
                if writes { MemoryAccess::MakePointerAvailable } else { MemoryAccess::MakePointerVisible };
        }
    }
    add_bits(func, cx, op, bits.0, scoped.0);
}

/// The two sides of a copy may differ in how they are shared, so it becomes a load and a store.
fn share_copy(func: &mut Function, cx: &mut Context, op: Op) {
    let [target, source] = func[op].operands[..] else { return };
    let Some((_, ty)) = cx.as_pointer(func.type_of(cx, source)) else { return };
    // The target's mask comes first, and holds for the source too unless that has its own.
    let masks = cx.literals(func[op].literals).to_vec();
    let is_aligned = masks.first().is_some_and(|&mask| MemoryAccess(mask).contains(MemoryAccess::Aligned));
    let (written, read) = masks.split_at(masks.len().min(1 + usize::from(is_aligned)));
    let read = if read.is_empty() { written } else { read };
    let value = Cursor::before(func, cx, op).op(OpKind::Load, ty, &[source], read);
    func.overwrite(
        op,
        OpData::new(OpKind::Store, &[target, value]).with_literals(cx.intern_literals(written)),
    );
    if let Some(load) = func.def_op(value) {
        share_memory(func, cx, load, false);
    }
    share_memory(func, cx, op, true);
}

fn share_texel(func: &mut Function, cx: &mut Context, op: Op, writes: bool) {
    let image = func[op].operands[0];
    if matches!(cx.type_kind(func.type_of(cx, image)), TypeKind::Image(image) if image.dim == Dim::SubpassData)
    {
        return;
    }
    let load = func.def_op(image).filter(|&load| func[load].kind == OpKind::Load);
    let (is_coherent, is_volatile) = qualities(func, cx, load.map_or(image, |load| func[load].operands[0]));
    let volatile = if is_volatile { ImageOperands::VolatileTexel } else { ImageOperands::None };
    let scoped = if writes { ImageOperands::MakeTexelAvailable } else { ImageOperands::MakeTexelVisible };
    add_bits(
        func,
        cx,
        op,
        (ImageOperands::NonPrivateTexel | volatile).0,
        if is_coherent { scoped.0 } else { 0 },
    );
}

/// Sets bits in an op's mask, which is its first literal. `scoped` is a bit whose scope is the last id.
fn add_bits(func: &mut Function, cx: &mut Context, op: Op, bits: u32, scoped: u32) {
    let mut words = cx.literals(func[op].literals).to_vec();
    if words.is_empty() {
        words.push(0);
    }
    if scoped & !words[0] != 0 {
        func[op].operands.push(cx.u32(Scope::QueueFamily.0));
    }
    words[0] |= bits | scoped;
    if words[0] != 0 {
        func[op].literals = cx.intern_literals(&words);
    }
}

fn strengthen_semantics(func: &mut Function, cx: &mut Context, op: Op) {
    use MemorySemantics as M;
    let Some(instruction) = func[op].kind.instruction().filter(|instruction| instruction.only_ids) else {
        return;
    };
    for (value, operand) in func[op].operands.iter_mut().zip(instruction.operands) {
        match (operand.kind, cx.as_u32(*value)) {
            // GLSL's device is one queue family; this model's is more, and needs a feature of its own.
            (OperandKind::IdScope, Some(scope)) if operand.name == "Memory" && scope == Scope::Device.0 => {
                *value = cx.u32(Scope::QueueFamily.0);
            }
            (OperandKind::IdMemorySemantics, Some(word)) => {
                let mut semantics = M(word);
                if semantics.intersects(M::Release | M::AcquireRelease | M::SequentiallyConsistent) {
                    semantics |= M::MakeAvailable;
                }
                if semantics.intersects(M::Acquire | M::AcquireRelease | M::SequentiallyConsistent) {
                    semantics |= M::MakeVisible;
                }
                *value = cx.u32(semantics.0);
            }
            _ => {}
        }
    }
}
