//! What passes share: questions about a module, expanding ops, and changing types throughout.

pub mod branches;
mod constants;
mod copy_memory;
mod expand;
pub mod image_offsets;
pub mod loops;
mod memory;
mod retype;
pub mod source;
mod symbols;
mod synth;
mod synth_control;
mod undefs;
mod variables;
mod webgpu;

pub use constants::{as_spec_op, is_negative, spec_composite, spec_op, splat};
pub use copy_memory::{first_mask_length, load_and_store};
pub use expand::{Expansion, expand, expand_in, expand_where};
pub use memory::{accesses, has_no_alias, keeps_pointers};
pub use retype::{replace_declared, replace_structs, retype, retype_memory};
pub use symbols::{distinguish_names, forget_in_debug_information, is_exported, roots};
pub use synth::Synth;
pub use undefs::replace_undefs;
pub use variables::{erase_variables, with_innermost};
pub use webgpu::is_beyond_webgpu;

use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Context, Decorations, Error, ErrorKind, Function, Module, OpData, Type, TypeKind, Value};

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

pub fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    module.funcs().iter().map(|&func| &module[func])
}

pub fn has_op(module: &Module, wanted: impl Fn(&OpData) -> bool) -> bool {
    functions(module).any(|func| func.ops_unordered().any(|(_, data)| wanted(data)))
}

/// An error at the first op that uses a module-level value, if any does.
pub fn error_at_use(module: &Module, value: Value, kind: ErrorKind, message: String) -> Error {
    let found = functions(module)
        .find_map(|func| Some((func, func.ops().find(|&op| func[op].operands.contains(&value))?)));
    match found {
        Some((func, op)) => func.error_at(&module.cx, op, kind, message),
        None => Error::new(kind, message),
    }
}

/// Declares what it takes to pick descriptors at run time. The emitter derives that only for a built module.
pub fn require_dynamic_indexing(module: &mut Module) {
    let choices = functions(module)
        .flat_map(|func| func.ops_unordered())
        .filter_map(|it| it.1.descriptor_choice(&module.cx));
    let mut needs: Vec<_> = choices.map(|(_, [dynamic, _])| dynamic).collect();
    needs.sort_unstable();
    needs.dedup();
    if module.provenance() == spirl_ir::Provenance::Read {
        needs.into_iter().for_each(|capability| module.require_capability(capability));
    }
}

pub fn has_decoration(cx: &Context, list: Decorations, kind: Decoration) -> bool {
    cx.decoration(list, kind).is_some()
}

/// The width of a number, or of the lanes of a vector of numbers.
pub fn lane_width(cx: &Context, ty: Type) -> Option<u32> {
    cx.width(cx.lanes(ty).0)
}

/// The type that the indices of an access chain lead to, within `whole`.
pub fn type_at(cx: &Context, whole: Type, indices: &[Value]) -> Option<Type> {
    indices.iter().try_fold(whole, |ty, &index| cx.part_type(ty, cx.as_u32(index).unwrap_or(0)))
}

pub fn is_cooperative_matrix(cx: &Context, ty: Type) -> bool {
    let matrices = [Opcode::TypeCooperativeMatrixKHR, Opcode::TypeCooperativeMatrixNV];
    matches!(cx.type_kind(ty), TypeKind::Generic { opcode, .. } if matrices.contains(opcode))
}

/// A list with only the decorations for which `keep` is true.
pub fn filtered(cx: &mut Context, list: Decorations, keep: impl Fn(Decoration) -> bool) -> Decorations {
    cx.filter_decorations(list, |it| keep(it.kind))
}
