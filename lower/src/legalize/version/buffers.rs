//! Declares storage buffers in the way of the module's version.
//!
//! ```text
//! ptr<Uniform, struct [BufferBlock]>   <=>   ptr<StorageBuffer, struct [Block]>
//! ```
//!
//! The first form ends with SPIR-V 1.3, and the second starts there. An older module keeps the second,
//! with its extension, if it asks for that or has something that the first can't say.

use super::relaxed_layouts::refuse_relaxed_layouts;
use crate::Changed;
use crate::support::{expand, filtered, functions, retype, retype_memory};
use rustc_hash::FxHashMap;
use spirl_ir::spv::{Capability, Decoration, StorageClass, Version};
use spirl_ir::{
    Attribute, Contents, Context, Decorations, Error, KindSet, Module, OpKind, Role, Type, TypeKind, Value,
};

pub fn legalize_buffers(module: &mut Module) -> Result<Changed, Error> {
    refuse_relaxed_layouts(module)?;
    if module.version() >= Version::V1_4 && module.cx.may_have_decoration(Decoration::BufferBlock) {
        to_storage_class(module)
    } else if module.version() < Version::V1_3 && can_drop_storage_class(module) {
        to_buffer_blocks(module)
    } else {
        Ok(false)
    }
}

fn to_storage_class(module: &mut Module) -> Result<Changed, Error> {
    let cx = &mut module.cx;
    let mut changed = false;
    for variable in cx.declared().collect::<Vec<_>>() {
        if let Some((StorageClass::Uniform, held)) = cx.as_pointer(cx.global(variable).ty)
            && cx.is_buffer_block(cx.innermost_element(held))
        {
            cx.declared_mut(variable).ty = in_storage_buffer(cx, cx.global(variable).ty);
            changed = true;
        }
    }
    // Only these ops can make one pointer into `Uniform` from another.
    const DERIVING: KindSet = KindSet::with_role(Role::CHAIN).or(KindSet::of(&[OpKind::CopyObject]));
    expand(module, &DERIVING, |s, op| {
        let [base] = op.unpack();
        if let (Some(StorageClass::StorageBuffer), Some(result)) = (s.storage(base), op.result()) {
            s.edit(|cursor, _| cursor.func[result].ty = in_storage_buffer(cursor.cx, cursor.func[result].ty));
        }
        Ok(None)
    })?;
    changed |= retype(module, |cx, ty| {
        let marks = swapped(cx, cx.type_data(ty).decorations, Decoration::BufferBlock, Decoration::Block)?;
        Some((cx.type_kind(ty).clone(), marks))
    });
    if changed {
        // A pointer that was passed on, which takes a relaxed validator, now has the wrong class.
        spirl_ir::verify(module).map_err(|error| {
            error.with_note("from SPIR-V 1.4 on, a `BufferBlock` is in the `StorageBuffer` class")
        })?;
    }
    Ok(changed)
}

fn in_storage_buffer(cx: &mut Context, pointer: Type) -> Type {
    let Some((StorageClass::Uniform, pointee)) = cx.as_pointer(pointer) else { return pointer };
    cx.pointer_type(StorageClass::StorageBuffer, pointee)
}

fn swapped(cx: &mut Context, list: Decorations, old: Decoration, new: Decoration) -> Option<Decorations> {
    cx.decoration(list, old)?;
    let others = filtered(cx, list, |kind| kind != old);
    Some(cx.with_decoration(others, Attribute::new(new, &[])))
}

fn can_drop_storage_class(module: &Module) -> bool {
    let cx = &module.cx;
    let is_buffer = |ty| cx.storage_class(ty) == Some(StorageClass::StorageBuffer);
    if !cx.types().skip(Type::FIXED_COUNT).any(is_buffer) {
        return false;
    }
    let extensions = ["SPV_KHR_storage_buffer_storage_class", "SPV_KHR_variable_pointers"];
    let is_asked_for = module.extensions().iter().any(|name| {
        extensions.contains(&&**name) && module.target().is_none_or(|it| it.allows_extension(name))
    });
    let has_pointers = |it: &Capability| it.implies(Capability::VariablePointersStorageBuffer);
    // The capability for bytes in buffers covers the storage class alone.
    let needs_class =
        |ty| is_buffer(ty) && cx.as_pointer(ty).is_some_and(|(_, pointee)| cx.holds(pointee, Contents::INT8));
    // Untyped pointers, and the pointers into a heap of descriptors that come of them, have no block to mark.
    let is_untyped = |ty| cx.storage_class(ty).is_some() && cx.as_pointer(ty).is_none();
    let is_passed =
        functions(module).any(|func| func.params().iter().any(|&it: &Value| is_buffer(func[it].ty)));
    !(is_asked_for
        || is_passed
        || cx.types().any(is_untyped)
        || module.capabilities().iter().any(has_pointers)
        || cx.declared().any(|value| needs_class(cx.global(value).ty)))
}

fn to_buffer_blocks(module: &mut Module) -> Result<Changed, Error> {
    module.extensions_mut().retain(|name| name != "SPV_KHR_storage_buffer_storage_class");
    let mut twins = FxHashMap::default();
    retype_memory(module, |cx, ty| {
        let (_, pointee) = cx.as_pointer(ty).filter(|it| it.0 == StorageClass::StorageBuffer)?;
        let pointee = buffer_block(cx, pointee, &mut twins);
        Some((TypeKind::Pointer { storage: StorageClass::Uniform, pointee, stride: None }, Decorations::NONE))
    })
}

/// The `BufferBlock` twin of a block or of an array of them. A uniform buffer may share the original.
fn buffer_block(cx: &mut Context, ty: Type, twins: &mut FxHashMap<Type, Type>) -> Type {
    let mut kind = cx.type_kind(ty).clone();
    let (name, marks) = (cx.type_data(ty).name, cx.type_data(ty).decorations);
    match &mut kind {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => {
            *element = buffer_block(cx, *element, twins);
            cx.intern_decorated_type(kind, marks)
        }
        TypeKind::Struct { members } => {
            match swapped(cx, marks, Decoration::Block, Decoration::BufferBlock) {
                None => ty,
                Some(marks) => *twins.entry(ty).or_insert_with(|| {
                    let twin = cx.declare_struct(name, marks);
                    cx.define_struct(twin, std::mem::take(members));
                    twin
                }),
            }
        }
        _ => ty,
    }
}
