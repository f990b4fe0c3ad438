//! Lets a callee work on a local itself, in place of a copy that is written back after the call.
//!
//! ```text
//! store %copy, %x; call @f(%copy); store %local, (load %copy)    =>    store %local, %x; call @f(%local)
//! ```
//!
//! That is how GLSL passes `inout` and `out` arguments. The callee must have no other way to the local.

use crate::support::{has_no_alias, keeps_pointers};
use crate::{Changed, FuncContext};
use rustc_hash::FxHashSet;
use spirl_ir::analysis::Uses;
use spirl_ir::ops::view::Store;
use spirl_ir::{At, Contents, Literals, Op, OpKind, Value};

/// How many ops may stand between a call and the load or store that copies an argument back.
const WINDOW: usize = 16;

pub fn call_copies(cx: &mut FuncContext) -> Changed {
    if cx.facts.is_kernel
        || cx.facts.joins_anything
        || !cx.func.may_have(OpKind::Variable)
        || keeps_pointers(cx.cx)
    {
        return false;
    }
    let calls: Vec<Op> = cx.func.ops().filter(|&op| cx.func[op].kind == OpKind::FunctionCall).collect();
    // The uses of a local that has taken the place of a copy are no longer known.
    let mut originals = FxHashSet::default();
    for call in calls {
        for index in 1..cx.func[call].operands.len() {
            let copy = cx.func.operand(call, index);
            if is_local(cx, copy) && !originals.contains(&copy) {
                let uses = cx.uses();
                originals.extend(pass_original(cx, &uses, call, copy));
            }
        }
    }
    !originals.is_empty()
}

fn is_local(cx: &FuncContext, value: Value) -> bool {
    let is_bare = |op: Op| cx.func[op].kind == OpKind::Variable && cx.is_plain(value);
    let held = || cx.cx.as_pointer(cx.type_of(value)).map(|(_, ty)| ty);
    cx.func.def_op(value).is_some_and(is_bare)
        && held().is_some_and(|ty| !cx.cx.holds(ty, Contents::POINTER | Contents::VOLATILE))
}

fn pass_original(cx: &mut FuncContext, uses: &Uses, call: Op, copy: Value) -> Option<Value> {
    let func = &*cx.func;
    let is_plain = |op: Op, kind| func[op].kind == kind && func[op].literals() == Literals::NONE;
    let (fill, load) = match uses.of(copy) {
        [fill, _, load] if is_plain(fill.op, OpKind::Store) && fill.index == 0 => (Some(fill.op), load.op),
        [_, load] => (None, load.op),
        _ => return None,
    };
    let is_nearby = |op: Op| func[op].block() == func[call].block();
    (is_plain(load, OpKind::Load)
        && fill.is_none_or(is_nearby)
        && func[func.def_op(copy)?].operands.is_empty())
    .then_some(())?;
    let after = || std::iter::successors(func[call].next(), |&op| func[op].next()).take(WINDOW);
    let stores_back = |op: Op| func.view(op).filter(|it: &Store| Some(it.value) == func[load].result());
    let (back, local) = after().find_map(|op| Some((op, func.resolve(stores_back(op)?.pointer))))?;
    let is_own = |value: &Value| func.root(cx.cx, func.resolve(*value)) == local;
    // The local is overwritten whole, so nothing can tell the change unless it looks at the local before then.
    let is_unseen = |op: Op| !func[op].kind.is_control() && !func[op].operands.iter().any(is_own);
    // The store can see the local, and so can the call unless it is declared between them.
    let is_in_scope = after().all(|op| func[op].result() != Some(local));
    (is_plain(back, OpKind::Store)
        && is_local(cx, local)
        && is_in_scope
        && cx.type_of(local) == cx.type_of(copy))
    .then_some(())?;
    (is_unseen(call) && after().take_while(|&op| op != back).all(is_unseen)).then_some(())?;
    // The callee would work with the precision of the local.
    (func[local].decorations == func[copy].decorations && has_no_alias(func, cx.cx, uses, local))
        .then_some(())?;
    // Without a fill, the copy of an earlier iteration could be what the callee reads.
    (fill.is_some() || func[call].block() == func.entry()).then_some(())?;

    fill.into_iter().for_each(|fill| cx.func.move_ops(fill, fill, At::Before(call)));
    cx.func.replace_op(cx.func.def_op(copy)?, local);
    Some(local)
}
