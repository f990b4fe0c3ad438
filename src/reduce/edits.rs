//! The edits, and making them.
//!
//! An edit need not leave the module valid, since the verifier has the last word.

use super::control;
use super::values::{self, StandIn};
use spirl_builder::rewrite::{Cursor, Transform};
use spirl_ir::analysis::Uses;
use spirl_ir::{At, Block, Body, Func, Function, Module, Op, OpData, OpKind, Value, verify};
use spirl_lower::Pipeline;
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub enum Edit {
    /// One of the passes that only drop declarations.
    Pass(&'static str),
    DropEntryPoint(usize),
    DropFunction(Func),
    DropGlobal(Value),
    /// Drops the blocks that can't be reached. All ops get new handles.
    Rebuild(Func),
    /// Makes the first block of a body go straight to this one, then does as `Rebuild`.
    SkipTo(Func, Block),
    /// Replaces a call by its callee, which goes. It is not listed if anything else names the callee.
    Inline(Func, Op),
    At(Func, Op, Change),
}

/// What to do to one op.
#[derive(Clone, Copy)]
pub enum Change {
    Erase(StandIn),
    /// Puts a constant for the operand of this number.
    Constant(usize),
    /// Drops a result of the op, or a parameter of one of its blocks or of a block that it goes to.
    DropValue(Value),
    DropFlagsAndHints,
    KeepBody(Body),
    DropCase(Body),
    Unwrap,
    /// Makes a terminator leave the op that it is directly in, or the function.
    Leave,
    KeepEdge(usize),
    DropEdge(usize),
    JoinBlocks,
}

impl Edit {
    /// Whether what it names is still there, after the edits that were kept since it was listed.
    pub fn is_current(&self, module: &Module) -> bool {
        match *self {
            Self::Pass(_) => true,
            // A module without entry points is another sort of thing.
            Self::DropEntryPoint(index) => index < module.entry_points.len() && module.entry_points.len() > 1,
            Self::DropFunction(func) => module.has_func(func),
            Self::DropGlobal(global) => module.cx.global(global).is_declared(),
            Self::Rebuild(func) => module[func].has_free_form(),
            Self::SkipTo(id, block) => {
                let func = &module[id];
                func.has_block(block) && func[func[block].body()].entry() != block
            }
            Self::Inline(func, op) => module.has_func(func) && module[func].has_op(op),
            Self::At(func, op, change) => module[func].has_op(op) && change.suits(&module[func], op),
        }
    }
}

impl Change {
    fn suits(self, func: &Function, op: Op) -> bool {
        let data = &func[op];
        match self {
            Self::Erase(_) => !data.kind.is_terminator(),
            Self::Constant(index) => data.operands.get(index).is_some_and(|operand| !operand.is_global()),
            Self::DropValue(_) | Self::DropFlagsAndHints => true,
            Self::KeepBody(body) => data.kind != OpKind::Scope && func.has_body(body),
            Self::DropCase(body) => {
                data.kind == OpKind::Switch && func.has_body(body) && !func[body].case().is_default
            }
            Self::Unwrap => data.kind == OpKind::Scope,
            Self::Leave => {
                data.kind.is_terminator() && func.parent(op).is_none_or(|parent| !func.exits(op, parent))
            }
            Self::KeepEdge(edge) => data.kind != OpKind::Br && edge < data.edges().len(),
            Self::DropEdge(edge) => data.kind == OpKind::BrTable && edge < data.edges().len(),
            Self::JoinBlocks => data.kind == OpKind::Br,
        }
    }
}

/// Makes those of the edits that can be made, the last first. Returns whether there were any.
pub fn apply(module: &mut Module, edits: &[Edit]) -> bool {
    let (mut changed, mut uses) = (false, HashMap::new());
    for &edit in edits.iter().rev() {
        changed |= edit.is_current(module) && apply_one(module, edit, &mut uses).is_some();
    }
    for func in module.funcs().to_vec() {
        module[func].resolve_aliases();
        if !module[func].has_free_form() {
            module[func].prune_records();
        }
    }
    changed
}

fn apply_one(module: &mut Module, edit: Edit, uses: &mut HashMap<Func, Uses>) -> Option<()> {
    match edit {
        Edit::Pass(name) => {
            // A pass would run the structurizer first.
            module.funcs().iter().all(|&func| !module[func].has_free_form()).then_some(())?;
            Pipeline::parse(name).ok()?.run(module).ok()?;
        }
        Edit::DropEntryPoint(index) => _ = module.entry_points.remove(index),
        Edit::DropFunction(func) => module.retain_functions(|other, _| other != func),
        Edit::DropGlobal(global) => {
            module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&other| other != global));
            module.cx.erase_global(global);
        }
        Edit::Rebuild(func) => {
            let (func, cx) = module.edit(func);
            Transform::rebuild(func, cx, |transform, op| _ = transform.copy(op));
        }
        Edit::SkipTo(id, block) => {
            let (func, cx) = module.edit(id);
            control::skip_to(func, cx, block)?;
            // Copying needs each value to be defined on the way to its uses.
            verify(module).ok()?;
            apply_one(module, Edit::Rebuild(id), uses)?;
        }
        Edit::Inline(func, call) => inline(module, func, call)?,
        Edit::At(id, op, change) => {
            let (func, cx) = module.edit(id);
            match change {
                Change::Erase(stand_in) => {
                    let uses = uses.entry(id).or_insert_with(|| Uses::new(func));
                    values::erase(func, cx, uses, op, stand_in)?;
                }
                Change::Constant(index) => {
                    func[op].operands[index] = values::zero(cx, func[func[op].operands[index]].ty)?
                }
                Change::DropValue(value) => values::drop_port_value(func, cx, value)?,
                Change::DropFlagsAndHints => values::drop_flags_and_hints(&mut func[op])?,
                Change::KeepBody(body) => control::keep_body(func, cx, op, body)?,
                Change::DropCase(body) => control::drop_case(func, op, body)?,
                Change::Unwrap => control::unwrap(func, op)?,
                Change::Leave => control::leave(func, cx, op, func.parent(op))?,
                Change::KeepEdge(edge) => control::keep_edge(func, op, edge),
                Change::DropEdge(edge) => control::drop_edge(func, op, edge),
                Change::JoinBlocks => control::join_blocks(func, op)?,
            }
        }
    }
    Some(())
}

fn inline(module: &mut Module, caller: Func, call: Op) -> Option<()> {
    let callee = module.cx.as_function(module[caller][call].operands[0])?;
    let (func, source, cx) = module.edit_with(caller, callee).filter(|(_, it, _)| !it.is_declaration())?;
    let scope = func.insert(At::Before(call), OpData::new(OpKind::Scope, &[]));
    let (args, body) = (func[call].operands[1..].to_vec(), func.add_body(scope));
    if let Some(result) = func[call].result() {
        let twin = func.add_result(scope, func[result].ty);
        func.replace(result, twin);
    }
    func.erase(call);
    let mut cursor = Cursor::new(func, cx);
    cursor.at = At::End(body);
    Transform::new(source, cursor, &args).run(|transform, op| {
        let copy = transform.copy(op);
        if source[op].kind == OpKind::Return {
            transform.cursor.func.retarget(copy, scope);
        }
    });
    module.retain_functions(|other, _| other != callee);
    Some(())
}
