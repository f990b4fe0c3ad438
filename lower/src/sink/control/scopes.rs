//! Scopes that are not needed.
//!
//! ```text
//! scope { A; exit }                              =>  A
//! scope { A; if %c { B; exit ^scope }; C; exit }  =>  A; if %c { B } else { C }
//! ```

use crate::sink::Sink;
use spirl_ir::{At, Block, Op, OpKind, Port};

/// How deep an exit may lie in the op that takes it over.
const MAX_DEPTH: usize = 8;

impl Sink<'_> {
    pub(super) fn simplify_scope(&mut self, op: Op) -> Option<()> {
        let (body, exits) = (self.cx.func.arm(op, 0), self.exits(op));
        let last = self.last(body);
        match exits[..] {
            [] | [_] | [_, _] if !self.can_unwrap(op) => return None,
            [exit] if exit == last => {
                let values = self.operands(exit);
                self.move_code(body, At::Before(op));
                self.replace_port(Port::Results(op), &values);
            }
            [] if self.continuing_depth == 0 => {
                self.cx.func.move_block_ops(body, At::Before(op));
            }
            [early, exit] | [exit, early] if exit == last => return self.scope_to_if(op, body, early),
            _ => return self.give_exits_to_switch(op, body, &exits),
        }
        self.cx.func.erase(op);
        Some(())
    }

    /// Where a scope ends in a `switch` that is never left but holds all its exits, these can leave the `switch`.
    fn give_exits_to_switch(&mut self, scope: Op, body: Block, exits: &[Op]) -> Option<()> {
        let (func, end) = (&*self.cx.func, self.last(body));
        let inner = func[end].prev().filter(|_| func[end].kind == OpKind::Unreachable)?;
        let is_inside = |&exit: &Op| {
            std::iter::successors(func.parent(exit), |&op| func.parent(op))
                .take(MAX_DEPTH)
                .any(|op| op == inner)
        };
        let is_fit =
            func[inner].kind == OpKind::Switch && func[inner].results().is_empty() && !exits.is_empty();
        (is_fit && self.exits(inner).is_empty() && exits.iter().all(is_inside) && self.can_unwrap(scope))
            .then_some(())?;
        self.hand_over(scope, inner, exits);
        self.move_code(body, At::Before(scope));
        self.cx.func.erase(scope);
        Some(())
    }

    /// Makes the exits and results of a scope those of another op.
    fn hand_over(&mut self, scope: Op, heir: Op, exits: &[Op]) {
        for &exit in exits {
            self.cx.func.retarget(exit, heir);
            self.note_jump(exit, heir);
        }
        for result in self.cx.func.take_results(scope) {
            self.cx.func.attach_result(heir, result);
        }
    }

    /// Makes one early exit the first arm of an `if`, and the rest of the scope its other arm.
    fn scope_to_if(&mut self, scope: Op, body: Block, early: Op) -> Option<()> {
        let (func, last) = (&*self.cx.func, self.last(body));
        let test =
            func.parent(early).filter(|&test| func[test].kind == OpKind::If && func[test].block() == body)?;
        let [onward] = self.exits(test)[..] else { return None };
        let other_arm = func[onward].block();
        if func.holder(other_arm) != Some(test) {
            return None;
        }
        let (rest, values) = (func[test].next()?, self.operands(onward));
        self.replace_port(Port::Results(test), &values);
        self.cx.func.erase(onward);
        self.cx.func.move_ops(rest, last, At::End(other_arm));
        self.hand_over(scope, test, &[early, last]);
        self.cx.func.move_block_ops(body, At::Before(scope));
        self.cx.func.erase(scope);
        self.simplify(test);
        Some(())
    }
}
