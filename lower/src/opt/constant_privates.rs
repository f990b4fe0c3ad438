//! Makes the loads of a `Private` variable constant, where it is only ever given one constant.
//!
//! ```text
//! store @width, 8; … load @width    =>    … 8
//! ```
//!
//! A load that comes before the store may give any value, so it may as well give that one.

use crate::Changed;
use crate::support::{functions, is_exported};
use rustc_hash::FxHashMap;
use spirl_ir::marks::Marks;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Error, Flags, Literals, Module, Op, OpKind, Role, Value};

pub fn constant_privates(module: &mut Module) -> Result<Changed, Error> {
    let mut held = candidates(module);
    if held.is_empty() {
        return Ok(false);
    }
    let cx = &module.cx;
    for func in functions(module) {
        for (op, data) in func.ops_of(|kind| !kind.is(Role::NUMERIC)) {
            let is_plain = data.literals() == Literals::NONE && Marks::of_op(func, op).are_optional(cx);
            match (data.kind, &data.operands[..]) {
                (OpKind::Load, _) if is_plain => {}
                (OpKind::Store, &[pointer, value]) if is_plain && cx.is_constant(value) => {
                    if held.get_mut(&pointer).is_some_and(|known| *known.get_or_insert(value) != value) {
                        held.remove(&pointer);
                    }
                }
                (_, operands) => {
                    operands.iter().filter(|it| it.is_global()).for_each(|it| _ = held.remove(it))
                }
            }
        }
    }
    held.retain(|_, constant| constant.is_some());
    let mut changed = false;
    for id in if held.is_empty() { Vec::new() } else { module.funcs().to_vec() } {
        let func = &mut module[id];
        let constant_of = |op: Op| Some((op, (*held.get(&func[op].pointer()?)?)?));
        for (access, constant) in func.ops().filter_map(constant_of).collect::<Vec<_>>() {
            match func[access].kind {
                OpKind::Load => func.replace_op(access, constant),
                _ => func.erase(access),
            }
            changed = true;
        }
    }
    Ok(changed)
}

/// The variables that only this module's code can reach, each with its initialiser.
fn candidates(module: &Module) -> FxHashMap<Value, Option<Value>> {
    let cx = &module.cx;
    let private = cx.declared().filter_map(|value| {
        let global = Some(cx.global(value)).filter(|global| global.is_variable())?;
        let (StorageClass::Private, ty) = cx.as_pointer(global.ty)? else { return None };
        let initializer = global.kind.operands().first().copied();
        let is_plain = Marks::new(Flags::NONE, global.decorations).are_optional(cx)
            && !cx.holds(ty, Contents::VOLATILE | Contents::POINTER | Contents::HANDLE)
            && !is_exported(cx, global.decorations);
        (is_plain && initializer.is_none_or(|it| cx.is_constant(it))).then_some((value, initializer))
    });
    let mut held: FxHashMap<_, _> = private.collect();
    for value in
        cx.declared().filter(|&value| !held.is_empty() && !cx.is_debug_information(value)).collect::<Vec<_>>()
    {
        cx.global(value).kind.operands().iter().for_each(|named| _ = held.remove(named));
    }
    held
}
