//! Replaces users' ops by what their snippets and closures build.

use super::custom_op::Closure;
use crate::rewrite::Cursor;
use spirl_ir::marks::{self, Marks};
use spirl_ir::ops::{Lowering, OpDefinition, overload_capabilities};
use spirl_ir::spv::Capability;
use spirl_ir::{At, Context, Error, ErrorKind, Function, Module, Op, Type};

/// How deep users' ops may be defined by each other. Beyond it, one is taken to be defined by itself.
const MAX_DEPTH: usize = 64;

/// How many ops lowering may leave in a function, since each level can multiply them.
const MAX_OPS: usize = 1 << 21;

/// Lowers the users' ops for which `select` holds, and those that they lower to. Returns whether there were any.
///
/// The module gets the capabilities that their overloads name. What is built is verified. After an
/// error the module is half lowered, and must be dropped.
#[doc(hidden)]
pub fn lower_custom_ops(module: &mut Module, select: impl Fn(&OpDefinition) -> bool) -> Result<bool, Error> {
    if !module.cx.custom_ops().iter().any(&select) {
        return Ok(false);
    }
    let (mut capabilities, mut changed) = (Vec::new(), false);
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        for depth in 0.. {
            let pending: Vec<Op> =
                func.ops().filter(|&op| cx.custom_op(func[op].kind).is_some_and(&select)).collect();
            if pending.is_empty() {
                break;
            }
            for op in pending {
                if depth == MAX_DEPTH || func.op_count() > MAX_OPS {
                    let message = format!("lowering `{}` does not come to an end", cx.op_name(func[op].kind));
                    return Err(func.error_at(cx, op, ErrorKind::Limit, message));
                }
                lower(func, cx, op, &mut capabilities)?;
            }
            func.resolve_aliases();
            changed = true;
        }
    }
    capabilities.into_iter().for_each(|capability| module.require_capability(capability));
    if module.cx.custom_ops().iter().all(&select) {
        module.cx.forget_custom_ops();
    }
    if changed {
        spirl_ir::verify(module)?;
    }
    Ok(changed)
}

fn lower(
    func: &mut Function,
    cx: &mut Context,
    op: Op,
    capabilities: &mut Vec<Capability>,
) -> Result<(), Error> {
    func.resolve_operands(op);
    let data = func[op].clone();
    let name = cx.op_name(data.kind).to_owned();
    let Some(lowering) = cx.custom_op(data.kind).and_then(|custom| custom.lowering.clone()) else {
        return Err(func
            .error_at(cx, op, ErrorKind::Unsupported, format!("`{name}` has no lowering"))
            .with_help("give it a snippet, or register it with its closure"));
    };
    capabilities.extend(overload_capabilities(cx, func, &data)?);
    let (ty, first_new) = (data.result().map_or(Type::VOID, |result| func[result].ty), func.value_count());
    let built = Cursor::before(func, cx, op).build(|b| {
        b.set_fast_math(data.flags());
        let value = match &lowering {
            Lowering::Snippet(snippet) => b.snippet(snippet, ty, &data.operands[..]),
            Lowering::Closure(build) => {
                let build: &Closure = build.downcast_ref().expect("only `CustomOp::lower` makes closures");
                build(b, &data.operands, ty)
            }
        };
        (ty != Type::VOID).then(|| (value, b.type_of(value)))
    });
    match built.map_err(|error| error.with_note(format!("in the lowering of `{name}`")))? {
        None => func.erase(op),
        Some((value, built)) if built == ty => {
            let old = Marks::of_op(func, op);
            if !value.is_global() && value.index() >= first_new {
                marks::expand(func, cx, old, value);
            }
            let value = marks::replace(func, cx, At::Before(op), old, value);
            func.replace_op(op, value);
        }
        Some((_, built)) => {
            let message = format!(
                "`{name}` gives {}, but its lowering gives {}",
                cx.type_name(ty),
                cx.type_name(built)
            );
            return Err(func.error_at(cx, op, ErrorKind::Invalid, message));
        }
    }
    Ok(())
}
