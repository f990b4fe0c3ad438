//! Simplifies what functions take and return, where all their calls are known.
//!
//! - A parameter that is not used goes, as does one that is the same module-level value at every call.
//! - A result that no call uses goes.
//! - A pointer to a small local is passed by value, if the caller can't see the callee write through it.
//!   That is how GLSL and HLSL front ends pass every argument.

use crate::Changed;
use crate::manager::Analyses;
use crate::support::{accesses, has_no_alias, keeps_pointers, roots};
use slotmap::SecondaryMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::analysis::Uses;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Context, Error, Func, Function, Module, Op, OpData, OpKind, Operands, Type, Value};

/// The most scalars that are passed by value in place of a pointer.
const MAX_SCALARS: u32 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    AsBefore,
    Unused,
    Always(Value),
    ByValue(Type),
}

/// A call, and what its caller does with the variables that it passes and with its result.
struct Call {
    caller: Func,
    op: Op,
    /// For each argument: whether it is a local that no other argument may alias, and whether the caller is done with it.
    locals: Vec<(bool, bool)>,
    uses_result: bool,
}

pub fn simplify_calls(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    if module.funcs().len() < 2 {
        return Ok(false);
    }
    let mut calls: SecondaryMap<Func, Vec<Call>> =
        module.funcs().iter().map(|&func| (func, Vec::new())).collect();
    let (mut fixed, may_be_kept) = (roots(module), module.is_kernel() || keeps_pointers(&module.cx));
    for &caller in module.funcs() {
        find_calls(module, caller, may_be_kept, &mut calls, &mut fixed);
    }
    fixed.into_iter().for_each(|func| _ = calls.remove(func));
    let (graph, mut changed) = (analyses.call_graph(module), false);
    for &callee in graph.bottom_up() {
        if let Some(calls) = calls.get(callee).filter(|calls| {
            !calls.is_empty() && !graph.is_recursive(callee) && !module[callee].is_declaration()
        }) {
            changed |= simplify(module, callee, calls);
        }
    }
    Ok(changed)
}

/// Notes the calls in a function. A function that it names in another way is `fixed`.
fn find_calls(
    module: &Module,
    caller: Func,
    may_be_kept: bool,
    calls: &mut SecondaryMap<Func, Vec<Call>>,
    fixed: &mut Vec<Func>,
) {
    let (func, cx, mut uses) = (&module[caller], &module.cx, None);
    for op in func.ops() {
        let data = &func[op];
        if !data.kind.has_row() {
            fixed.extend(data.operands.iter().filter_map(|&operand| cx.as_function(operand)));
        }
        if let Some((callee, args)) = data.as_call()
            && let Some(calls) = cx.as_function(callee).and_then(|callee| calls.get_mut(callee))
        {
            let uses = &*uses.get_or_insert_with(|| Uses::new(func));
            let is_variable =
                |arg: Value| func.def_op(arg).is_some_and(|op| func[op].kind == OpKind::Variable);
            let is_other_local_pointer = |&arg: &Value| {
                cx.storage_class(func.type_of(cx, arg)) == Some(StorageClass::Function) && !is_variable(arg)
            };
            let are_distinguishable = !args.iter().any(is_other_local_pointer);
            let locals = args.iter().map(|&arg| {
                let is_alone = are_distinguishable
                    && is_variable(arg)
                    && Marks::of(func, cx, arg).are_optional(cx)
                    && args.iter().filter(|&&other| other == arg).count() == 1;
                let is_done_with = is_alone && is_temporary(func, uses, arg, op);
                // Where an address can be kept anywhere, only a temporary is sure to have no alias.
                (is_done_with || is_alone && !may_be_kept && has_no_alias(func, cx, uses, arg), is_done_with)
            });
            calls.push(Call {
                caller,
                op,
                locals: locals.collect(),
                uses_result: data.result().is_some_and(|result| !uses.of(result).is_empty()),
            });
        }
    }
}

/// Whether a variable is stored just before a call, and is used for nothing else.
fn is_temporary(func: &Function, uses: &Uses, variable: Value, call: Op) -> bool {
    let [store, last] = uses.of(variable) else { return false };
    func[store.op].kind == OpKind::Store
        && store.index == 0
        && last.op == call
        && func[store.op].block() == func[call].block()
}

/// How many scalars a type holds, if no more than `most`.
fn scalar_count(cx: &Context, ty: Type, most: u32) -> Option<u32> {
    let Some(parts) = cx.part_count(ty) else { return (most > 0).then_some(1) };
    (0..parts.max(1))
        .try_fold(0, |count, index| Some(count + scalar_count(cx, cx.part_type(ty, index)?, most - count)?))
}

fn passing(module: &Module, func: &Function, uses: &Uses, index: usize, calls: &[Call]) -> Passing {
    let (cx, param) = (&module.cx, func.params()[index]);
    let arg = |call: &Call| module[call.caller].operand(call.op, index + 1);
    if uses.of(param).is_empty() {
        return Passing::Unused;
    }
    if !Marks::of(func, cx, param).are_optional(cx) {
        return Passing::AsBefore;
    }
    if calls.iter().all(|call| arg(call).is_global() && arg(call) == arg(&calls[0])) {
        return Passing::Always(arg(&calls[0]));
    }
    let is_written =
        accesses(func, cx, uses, param).map(|all| all.iter().any(|&op| func[op].kind == OpKind::Store));
    let unfit =
        Contents::HANDLE | Contents::POINTER | Contents::ADDRESS | Contents::GENERIC | Contents::OPEN_LENGTH;
    match (cx.as_pointer(func[param].ty), is_written) {
        (Some((StorageClass::Function, ty)), Some(is_written))
            if !cx.holds(ty, unfit | Contents::VOLATILE)
                && scalar_count(cx, ty, MAX_SCALARS).is_some()
                && calls
                    .iter()
                    .all(|call| if is_written { call.locals[index].1 } else { call.locals[index].0 }) =>
        {
            Passing::ByValue(ty)
        }
        _ => Passing::AsBefore,
    }
}

fn simplify(module: &mut Module, callee: Func, calls: &[Call]) -> Changed {
    module[callee].resolve_aliases();
    let (func, uses) = (&module[callee], Uses::new(&module[callee]));
    let passings: Vec<Passing> =
        (0..func.params().len()).map(|index| passing(module, func, &uses, index, calls)).collect();
    let drops_result = func.result_type() != Type::VOID
        && func.decorations() == Default::default()
        && !calls.iter().any(|call| call.uses_result);
    if !drops_result && passings.iter().all(|&passing| passing == Passing::AsBefore) {
        return false;
    }
    change_callee(module, callee, &passings, drops_result);
    for call in calls {
        let (func, cx) = module.edit(call.caller);
        let old = func[call.op].operands.clone();
        let mut cursor = Cursor::before(func, cx, call.op);
        let args = old[1..].iter().zip(&passings).filter_map(|(&arg, passing)| match *passing {
            Passing::AsBefore => Some(arg),
            Passing::ByValue(ty) => Some(cursor.op(OpKind::Load, ty, &[arg], &[])),
            Passing::Unused | Passing::Always(_) => None,
        });
        let operands: Operands = [old[0]].into_iter().chain(args).collect();
        if drops_result {
            func.overwrite(call.op, OpData::from_operands(OpKind::FunctionCall, operands));
        } else {
            *func.operands_mut(call.op) = operands;
        }
    }
    true
}

fn change_callee(module: &mut Module, callee: Func, passings: &[Passing], drops_result: bool) {
    let (func, cx) = module.edit(callee);
    let (entry, start) = (func.entry(), func.start(func.entry()));
    for (param, passing) in func.take_params(entry).into_iter().zip(passings) {
        match *passing {
            Passing::AsBefore => func.attach_param(entry, param),
            Passing::Unused => {}
            Passing::Always(value) => func.replace(param, value),
            Passing::ByValue(ty) => {
                let value = func.new_value_like(func[param]);
                (func[value].ty, func[value].decorations) =
                    (ty, marks::for_part(cx, func[param].decorations, ty));
                func[param].decorations = marks::for_part(cx, func[param].decorations, func[param].ty);
                func.attach_param(entry, value);
                let variable = func.insert(start, OpData::new(OpKind::Variable, &[value]));
                func.attach_result(variable, param);
            }
        }
    }
    func.ops_unordered_mut()
        .filter(|data| drops_result && data.kind == OpKind::Return)
        .for_each(|data| data.operands.clear());
    let result = if drops_result { Type::VOID } else { func.result_type() };
    module.update_signature(callee, result);
}
