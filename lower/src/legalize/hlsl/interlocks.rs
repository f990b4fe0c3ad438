//! Makes one critical section of all that a fragment shader has, since it must begin and end exactly one.
//!
//! ```text
//! if %c { begin; A; end }; B; begin; C; end    =>    begin; if %c { A }; B; C; end
//! ```
//!
//! The section is made in the entry point's own block, which every invocation runs once.

use crate::Changed;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{Capability, Opcode};
use spirl_ir::{At, Error, Func, Function, Module, Op, OpData, OpKind};

const BEGIN: OpKind = OpKind::core(Opcode::BeginInvocationInterlockEXT);
const END: OpKind = OpKind::core(Opcode::EndInvocationInterlockEXT);
const CAPABILITIES: [Capability; 3] = [
    Capability::FragmentShaderPixelInterlockEXT,
    Capability::FragmentShaderSampleInterlockEXT,
    Capability::FragmentShaderShadingRateInterlockEXT,
];

pub fn place_interlocks(module: &mut Module) -> Result<Changed, Error> {
    if !module.capabilities().iter().any(|it| CAPABILITIES.contains(it)) {
        return Ok(false);
    }
    let graph = CallGraph::new(module);
    let mut locking = Vec::<Func>::new();
    for &id in graph.bottom_up() {
        if !interlocks(&module[id]).is_empty() || graph.callees(id).any(|callee| locking.contains(&callee)) {
            locking.push(id);
        }
    }
    let is_entry = |module: &Module, id| module.entry_points.iter().any(|entry| entry.func == id);
    if module.entry_points.is_empty()
        || locking.iter().all(|&id| is_entry(module, id) && is_placed(&module[id]))
    {
        return Ok(false);
    }
    for &id in &locking {
        let (old, is_entry) = (interlocks(&module[id]), is_entry(module, id));
        let (func, cx) = module.edit(id);
        let calls_one = |&op: &Op| {
            func[op]
                .as_call()
                .and_then(|(callee, _)| cx.as_function(callee))
                .is_some_and(|it| locking.contains(&it))
        };
        let held: Vec<Op> = func.ops().filter(|op| is_interlock(func[*op].kind) || calls_one(op)).collect();
        if let (true, Some(&first), Some(&last)) = (is_entry, held.first(), held.last()) {
            enclose(func, outermost(func, first), outermost(func, last));
        }
        old.into_iter().for_each(|op| func.erase(op));
    }
    Ok(true)
}

fn is_interlock(kind: OpKind) -> bool {
    kind == BEGIN || kind == END
}

fn interlocks(func: &Function) -> Vec<Op> {
    func.ops().filter(|&op| is_interlock(func[op].kind)).collect()
}

fn is_placed(func: &Function) -> bool {
    let all = interlocks(func);
    all.iter().map(|&op| (func[op].kind, func.parent(op))).eq([(BEGIN, None), (END, None)])
}

fn outermost(func: &Function, op: Op) -> Op {
    std::iter::successors(Some(op), |&op| func.parent(op)).last().unwrap_or(op)
}

fn enclose(func: &mut Function, first: Op, last: Op) {
    let next = func[last].next();
    let within = func.ops().skip_while(|&op| op != first).take_while(|&op| Some(op) != next);
    let mut ends: Vec<At> = within.filter(|&op| func[op].kind == OpKind::Return).map(At::Before).collect();
    ends.push(func.after(last));
    func.insert(At::Before(first), OpData::new(BEGIN, &[]));
    ends.into_iter().for_each(|at| _ = func.insert(at, OpData::new(END, &[])));
}
