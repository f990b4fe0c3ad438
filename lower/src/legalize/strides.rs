//! Gives a stride to each type of pointer that is stepped through memory with a layout, as a shader must.
//!
//! That is the stride of the array that the pointer was taken from. Where this is not known, an address steps by
//! its size in std430, and any other pointer by the stride that all arrays of its type agree on.

use crate::Changed;
use crate::support::{functions, retype, type_at};
use rustc_hash::FxHashMap;
use spirl_ir::analysis::Substitutes;
use spirl_ir::layout::Sizes;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Error, ErrorKind, Function, Module, Role, Type, TypeKind, Value};

pub fn give_strides(module: &mut Module) -> Result<Changed, Error> {
    if module.is_kernel() {
        return Ok(false);
    }
    let (cx, mut strides, defaults) = (&module.cx, FxHashMap::default(), Substitutes::default());
    let has_views = cx
        .declared()
        .any(|it| matches!(cx.as_pointer(cx.global(it).ty), Some((StorageClass::Workgroup, ty)) if cx.is_block(ty)));
    for func in functions(module) {
        for op in func.ops().filter(|&op| func[op].kind.is(Role::STEP)) {
            let Some(base) = func[op].as_chain().map(|chain| chain.base) else { continue };
            let ty = func.type_of(cx, base);
            let TypeKind::Pointer { storage, pointee, stride: None } = *cx.type_kind(ty) else { continue };
            let known = strides.get(&ty).copied();
            let stride = match storage {
                StorageClass::Workgroup if !has_views => continue,
                StorageClass::Workgroup | StorageClass::StorageBuffer => {
                    array_stride(cx, func, base).or(known).or_else(|| common_stride(cx, pointee))
                }
                StorageClass::PhysicalStorageBuffer => array_stride(cx, func, base)
                    .or(known)
                    .or_else(|| u32::try_from(Sizes::new(cx, &defaults).of(pointee).stride()).ok()),
                _ => continue,
            };
            match stride.filter(|&stride| stride > 0 && known.is_none_or(|known| known == stride)) {
                Some(stride) => _ = strides.insert(ty, stride),
                None => {
                    let message = format!(
                        "`{}` steps a `{}`, whose stride is not known",
                        func[op].kind,
                        cx.type_name(ty)
                    );
                    return Err(func
                        .error_at(cx, op, ErrorKind::Invalid, message)
                        .with_help("give the pointer's type a stride"));
                }
            }
        }
    }
    Ok(!strides.is_empty()
        && retype(module, |cx, ty| {
            let ((storage, pointee), stride) = (cx.as_pointer(ty)?, Some(*strides.get(&ty)?));
            Some((TypeKind::Pointer { storage, pointee, stride }, cx.type_data(ty).decorations))
        }))
}

/// The stride of the array that a pointer is to an element of.
fn array_stride(cx: &Context, func: &Function, pointer: Value) -> Option<u32> {
    let path = func.path(cx, pointer);
    let (_, whole) = cx.as_pointer(func.type_of(cx, path.root))?;
    elements(cx, type_at(cx, whole, path.indices?.split_last()?.1)?).map(|(_, stride)| stride)
}

fn common_stride(cx: &Context, element: Type) -> Option<u32> {
    let mut strides =
        cx.types().filter_map(|ty| elements(cx, ty)).filter(|it| it.0 == element).map(|it| it.1);
    strides.next().filter(|&first| strides.all(|stride| stride == first))
}

fn elements(cx: &Context, array: Type) -> Option<(Type, u32)> {
    match *cx.type_kind(array) {
        TypeKind::Array { element, stride, .. } | TypeKind::RuntimeArray { element, stride } => {
            Some((element, stride?))
        }
        _ => None,
    }
}
