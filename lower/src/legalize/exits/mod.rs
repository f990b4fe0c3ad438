//! Rewrites the jumps that structured SPIR-V can't express.
//!
//! A jump may leave the construct that it is directly in, leave or continue the innermost loop, or
//! leave the innermost `switch` or `scope` within that loop. First, an `if` that is left from deeper
//! inside gets a `scope` around it, as does a case that falls through from deeper inside. Then a jump
//! that goes further leaves one construct at a time, and a selector says where it is bound:
//!
//! ```text
//! ^a: loop { loop { exit ^a } }    =>    ^a: loop { %far = loop { exit true }; if %far { exit ^a } }
//! ```
//!
//! Kernels need none of this.

mod relay;

use crate::Changed;
use rustc_hash::FxHashMap;
use spirl_ir::{At, Block, Error, Event, Function, Module, Op, OpData, OpKind, Operands, Port};

/// How far out a quick look follows a jump.
const MAX_LOOK: usize = 16;

pub fn legalize_exits(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = false;
    for index in 0..if module.is_kernel() { 0 } else { module.funcs().len() } {
        let id = module.funcs()[index];
        let func = &module[id];
        if func.terminators().all(|(op, _)| func.destination(op).is_none() || is_plainly_legal(func, op)) {
            continue;
        }
        let Some(blocked) = find_blocked(&module[id]) else { continue };
        let (func, cx) = module.edit(id);
        for (port, jumps) in blocked {
            match port {
                Port::Results(op) => wrap_if(func, op, &jumps),
                Port::Params(next_case) => wrap_case(func, next_case, &jumps),
            }
        }
        relay::relay_far_jumps(func, cx);
        changed = true;
    }
    Ok(changed)
}

/// Whether a jump names the op that it is in, or a loop or scope with only `if`s in between.
#[inline]
fn is_plainly_legal(func: &Function, jump: Op) -> bool {
    let (target, parent) = (func.target(jump), func.parent(jump));
    let mut around = std::iter::successors(parent, |&op| func.parent(op)).take(MAX_LOOK);
    parent == target
        || around
            .find(|&op| func[op].kind != OpKind::If)
            .is_some_and(|op| Some(op) == target && func[op].kind != OpKind::Switch)
}

/// The constructs that a jump can reach from some place. A guard is not a construct.
#[derive(Clone, Copy, Default)]
struct Reach {
    innermost: Option<Op>,
    innermost_loop: Option<Op>,
    innermost_breakable: Option<Op>,
}

impl Reach {
    fn inside(self, func: &Function, op: Op) -> Self {
        match func[op].kind {
            OpKind::If if func.as_guard(op).is_some() => self,
            OpKind::If => Self { innermost: Some(op), ..self },
            OpKind::Loop => {
                Self { innermost: Some(op), innermost_loop: Some(op), innermost_breakable: Some(op) }
            }
            _ => Self { innermost: Some(op), innermost_breakable: Some(op), ..self },
        }
    }

    fn allows(self, kind: OpKind, target: Op) -> bool {
        [self.innermost, self.innermost_loop].contains(&Some(target))
            || (kind == OpKind::Exit && self.innermost_breakable == Some(target))
    }
}

/// `None` if every jump is legal. Otherwise the exits of `if`s, and the fallthroughs, that need a scope.
fn find_blocked(func: &Function) -> Option<Vec<(Port, Vec<Op>)>> {
    let (mut stack, mut is_legal) = (vec![Reach::default()], true);
    let (mut groups, mut positions) = (Vec::<(Port, Vec<Op>, bool)>::new(), FxHashMap::default());
    for event in func.events() {
        match event {
            Event::Op(op) if func[op].kind.is_structured() => stack.push(stack.last()?.inside(func, op)),
            Event::End(_) => _ = stack.pop(),
            Event::Op(op) => {
                let Some((target, port)) = func.target(op).zip(func.destination(op)) else { continue };
                let is_own_exit_of_guard = func.parent(op) == Some(target);
                let is_blocked = !is_own_exit_of_guard && !stack.last()?.allows(func[op].kind, target);
                is_legal &= !is_blocked;
                // A scope around a case is in the way of all its fallthroughs, and one around an `if` of none.
                if func[op].kind == OpKind::Fallthrough || (is_blocked && func[target].kind == OpKind::If) {
                    let position = *positions.entry(port).or_insert(groups.len());
                    groups.resize_with(groups.len().max(position + 1), || (port, Vec::new(), false));
                    groups[position].1.push(op);
                    groups[position].2 |= is_blocked;
                }
            }
            _ => {}
        }
    }
    (!is_legal)
        .then(|| groups.into_iter().filter(|group| group.2).map(|(port, jumps, _)| (port, jumps)).collect())
}

fn wrap_if(func: &mut Function, op: Op, exits: &[Op]) {
    let scope = func.insert(At::Before(op), OpData::new(OpKind::Scope, &[]).located(func[op].location()));
    let body = func.add_body(scope);
    func.move_ops(op, op, At::End(body));
    let mut inner = Operands::new();
    for result in func.take_results(op) {
        func.attach_result(scope, result);
        inner.push(func.add_result(op, func[result].ty));
    }
    func.insert(At::End(body), OpData::jump(OpKind::Exit, scope, &inner));
    exits.iter().for_each(|&exit| func.retarget(exit, scope));
}

fn wrap_case(func: &mut Function, next_case: Block, fallthroughs: &[Op]) {
    let (switch, next_body) = (func.holder(next_case), func[next_case].body());
    let around = std::iter::successors(Some(fallthroughs[0]), |&op| func.parent(op));
    let Some(case) = around.map(|op| func[op].block()).find(|&block| func.holder(block) == switch) else {
        return;
    };
    let (Some(first), Some(last)) = (func[case].first(), func[case].last()) else { return };
    let scope = func.insert(At::End(case), OpData::new(OpKind::Scope, &[]));
    let body = func.add_body(scope);
    func.move_ops(first, last, At::End(body));
    let params = Operands::from_slice(func[next_case].params());
    let results: Operands = params.iter().map(|&param| func.add_result(scope, func[param].ty)).collect();
    func.insert(At::End(case), OpData::fallthrough(next_body, &results));
    fallthroughs.iter().for_each(|&jump| func.retarget(jump, scope));
}
