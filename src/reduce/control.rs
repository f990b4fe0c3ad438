//! Edits that make control flow simpler.

use super::values::zero;
use spirl_ir::analysis::Senders;
use spirl_ir::{
    At, Block, Body, Case, Context, Function, Literals, Op, OpData, OpKind, Operands, Port, Type, Value,
};

/// Makes a `scope` of one arm, one case, or the first trip of a loop's body or of its `continuing`.
pub fn keep_body(func: &mut Function, cx: &mut Context, op: Op, body: Body) -> Option<()> {
    let entry = Port::Params(func[body].entry());
    let sent = func.sends(op).find(|(port, _)| *port == entry);
    let args = match sent {
        Some((_, sent)) => Operands::from_slice(&func[op].operands[sent]),
        None if func[op].kind == OpKind::If => Operands::new(),
        None if func[op].kind == OpKind::Loop => {
            let starts = func[op].operands.clone();
            replace_port(func, Port::Params(func.arm(op, 0)), &starts);
            func.port_values(entry).iter().map(|&param| zero(cx, func[param].ty)).collect::<Option<_>>()?
        }
        None => return None,
    };
    let stays_inside = |(jump, data): (Op, &OpData)| {
        (func.target(jump) == Some(op) && data.kind != OpKind::Exit).then_some(jump)
    };
    for jump in func.ops_unordered().filter_map(stays_inside).collect::<Vec<_>>() {
        leave(func, cx, jump, Some(op))?;
    }
    replace_port(func, entry, &args);
    func.retain_bodies(op, |other| other == body);
    func[body].set_case(Case::default());
    func[op].kind = OpKind::Scope;
    func[op].operands = Operands::new();
    func[op].set_literals(Literals::NONE);
    Some(())
}

pub fn drop_case(func: &mut Function, op: Op, body: Body) -> Option<()> {
    let entry = Port::Params(func[body].entry());
    (Senders::new(func).of(entry).len() == 1).then_some(())?;
    let (_, sent) = func.sends(op).find(|(port, _)| *port == entry)?;
    func[op].operands.remove_range(sent);
    func.retain_bodies(op, |other| other != body);
    Some(())
}

/// Puts the code of a `scope` in its place, if at most its last op exits it.
pub fn unwrap(func: &mut Function, scope: Op) -> Option<()> {
    let &[block] = func[func[scope].bodies()[0]].blocks() else { return None };
    let last = func[block].last()?;
    let senders = Senders::new(func);
    match senders.of(Port::Results(scope)) {
        [] => func.erase_after(scope),
        [exit] if exit.op == last => {
            replace_port(func, Port::Results(scope), &func[last].operands.clone());
            func.erase(last);
        }
        _ => return None,
    }
    func.move_block_ops(block, At::Before(scope));
    func.erase(scope);
    Some(())
}

/// Makes a terminator exit `target`, or return. It keeps those of its operands that have the types for that.
pub fn leave(func: &mut Function, cx: &mut Context, op: Op, target: Option<Op>) -> Option<()> {
    let types = match target {
        Some(target) => func[target].results().iter().map(|&result| func[result].ty).collect(),
        None => Vec::from_iter(Some(func.result_type()).filter(|&ty| ty != Type::VOID)),
    };
    let operand = |ty: Type| {
        func[op]
            .operands
            .iter()
            .copied()
            .find(|&operand| func.type_of(cx, operand) == ty)
            .or_else(|| zero(cx, ty))
    };
    let operands: Operands = types.into_iter().map(operand).collect::<Option<_>>()?;
    let jump = target.map(|target| OpData::jump(OpKind::Exit, target, &operands));
    func.overwrite(op, jump.unwrap_or_else(|| OpData::new(OpKind::Return, &operands)));
    Some(())
}

/// Changes the edges of a free-form branch, each of which is a block, its arguments and a label.
pub fn with_edges(func: &mut Function, op: Op, change: impl FnOnce(&mut Vec<(Block, Vec<Value>, u64)>)) {
    let data = &func[op];
    let edges =
        data.edges().iter().map(|edge| (edge.block, data.operands[edge.args.clone()].to_vec(), edge.label));
    let mut edges: Vec<_> = edges.collect();
    change(&mut edges);
    let branch = match edges.len() {
        1 => OpData::new(OpKind::Br, &[]),
        _ => OpData::new(data.kind, &data.operands[..1]).with_literals(data.literals()),
    };
    let branch =
        edges.iter().fold(branch, |branch, (block, args, label)| branch.with_edge(*block, args, *label));
    func.overwrite(op, branch);
}

pub fn keep_edge(func: &mut Function, op: Op, edge: usize) {
    with_edges(func, op, |edges| *edges = vec![(edges[edge].0, edges[edge].1.clone(), 0)]);
}

pub fn drop_edge(func: &mut Function, op: Op, edge: usize) {
    with_edges(func, op, |edges| _ = edges.remove(edge));
}

/// Ends the first block of a body with a `br` to another, whose parameters get zeros.
pub fn skip_to(func: &mut Function, cx: &mut Context, block: Block) -> Option<()> {
    let last = func[func[func[block].body()].entry()].last()?;
    let args: Vec<_> = func[block].params().iter().map(|&it| zero(cx, func[it].ty)).collect::<Option<_>>()?;
    func.overwrite(last, OpData::new(OpKind::Br, &[]).with_edge(block, &args, 0));
    Some(())
}

/// Puts the code of a block in the place of the one `br` that goes there. What is left can't be reached.
pub fn join_blocks(func: &mut Function, op: Op) -> Option<()> {
    let next = func[op].edges()[0].block;
    (next != func[op].block() && Senders::new(func).of(Port::Params(next)).len() == 1).then_some(())?;
    let args = func[op].operands.clone();
    // In a cycle that can't be reached, a block may be sent its own parameter.
    args.iter().all(|&arg| arg.is_global() || func.def_block(arg) != Some(next)).then_some(())?;
    replace_port(func, Port::Params(next), &args);
    func.move_block_ops(next, At::Before(op));
    func.erase(op);
    func.insert(At::End(next), OpData::new(OpKind::Unreachable, &[]));
    Some(())
}

fn replace_port(func: &mut Function, port: Port, values: &[Value]) {
    for (old, &new) in func.take_port_values(port).into_iter().zip(values) {
        func.replace(old, new);
    }
}
