//! `if` and `switch`: constant choices, negated conditions, arms that never come back, and tests that merge.
//!
//! ```text
//! if %a { if %b { A } }                        =>  if (%a and %b) { A }
//! if %a { exit ^x }; if %b { exit ^x }         =>  if (%a or %b) { exit ^x }
//! ```

use crate::sink::Sink;

use spirl_ir::ops::view::LogicalNot;
use spirl_ir::{At, Block, Body, Case, Literals, Op, OpKind, Operands, Port, Type, Value};

impl Sink<'_> {
    pub(super) fn simplify_if(&mut self, op: Op) -> Option<()> {
        let condition = self.chooser(op);
        if let Some(taken) = self.cx.cx.as_bool(condition).or(self.cx.cx.is_undef(condition).then_some(false))
        {
            self.keep_only(op, self.cx.func[op].bodies()[usize::from(!taken)]);
            return Some(());
        }
        self.drop_negation(op)
            .or_else(|| self.if_to_selects(op))
            .or_else(|| self.flatten_arm(op))
            .or_else(|| self.merge_nested(op))
            .or_else(|| self.merge_guards(op))
            .or_else(|| self.merge_with_previous(op))
    }

    /// As `simplify` for the commonest `if`, to which most of its steps can't apply.
    pub(super) fn simplify_guard(&mut self, op: Op) {
        if self.chooser(op).is_global() {
            return self.simplify(op);
        }
        for _ in 0..super::MAX_STEPS {
            if self.drop_negation(op).or_else(|| self.merge_guards(op)).is_none() {
                break;
            }
            self.changed = true;
        }
    }

    /// Makes a scope of the one body that runs, since exits may still name the op.
    pub(super) fn keep_only(&mut self, op: Op, body: Body) {
        let func = &mut *self.cx.func;
        func.retain_bodies(op, |other| other == body);
        func[body].set_case(Case::default());
        func.rewrite(op, OpKind::Scope, Operands::new(), Literals::NONE);
    }

    fn drop_negation(&mut self, op: Op) -> Option<()> {
        let condition = self.chooser(op);
        let func = &mut *self.cx.func;
        let LogicalNot { x: opposite, .. } = func.view_def(condition)?;
        *func.operands_mut(op) = Operands::from_slice(&[opposite]);
        func.swap_arms(op);
        if let &[control, if_true, if_false] = self.cx.cx.literals(func[op].literals()) {
            func.set_literals(op, self.cx.cx.intern_literals(&[control, if_false, if_true]));
        }
        Some(())
    }

    /// Where only one arm comes back, and only at its end, its code can follow the `if`.
    fn flatten_arm(&mut self, op: Op) -> Option<()> {
        let [exit] = self.exits(op)[..] else { return None };
        let (arm, after) = (self.cx.func[exit].block(), self.cx.func.after(op));
        let is_flat = self.cx.func.lone_op(arm).is_some() && self.cx.func[op].results().is_empty();
        if self.cx.func.holder(arm) != Some(op) || is_flat || !self.can_unwrap(op) {
            return None;
        }
        let values = self.operands(exit);
        self.move_code(arm, after);
        self.replace_port(Port::Results(op), &values);
        self.cx.func.operands_mut(exit).clear();
        Some(())
    }

    /// The arm of an `if` without results or hints that has code, and the condition's value there, if the other has none.
    fn only_arm(&self, op: Op) -> Option<(Block, bool)> {
        let (func, data) = (&*self.cx.func, &self.cx.func[op]);
        if data.kind != OpKind::If || !data.results().is_empty() || data.literals() != Literals::NONE {
            return None;
        }
        let is_empty = |index| func.lone_op(func.arm(op, index)).is_some_and(|exit| func.exits(exit, op));
        [0, 1].into_iter().find(|&index| is_empty(1 - index)).map(|index| (func.arm(op, index), index == 0))
    }

    /// Sets the condition of `op` to hold on its side `when` if both, or else either, of two tests pass.
    fn combine(&mut self, op: Op, when: bool, (other, other_when): (Op, bool), needs_both: bool) {
        let (own, mut first) = (self.chooser(op), self.chooser(other));
        let mut cursor = self.cx.before(op);
        if when != other_when {
            first = cursor.op(OpKind::LogicalNot, Type::BOOL, &[first], &[]);
        }
        let kind = if when == needs_both { OpKind::LogicalAnd } else { OpKind::LogicalOr };
        let both = cursor.op(kind, Type::BOOL, &[first, own], &[]);
        *self.cx.func.operands_mut(op) = Operands::from_slice(&[both]);
        self.left_work = true;
    }

    fn merge_nested(&mut self, op: Op) -> Option<()> {
        let (arm, when) = self.only_arm(op)?;
        let last = self.last(arm);
        let inner = self.cx.func[last].prev().filter(|_| self.cx.func.exits(last, op))?;
        let (_, inner_when) = self.only_arm(inner)?;
        if self.exits(op).len() != 2 || !self.can_speculate(arm, inner, false) {
            return None;
        }
        self.speculate(self.cx.func[arm].first(), inner);
        self.combine(inner, inner_when, (op, when), true);
        self.move_code(arm, At::Before(op));
        self.cx.func.erase(op);
        Some(())
    }

    fn merge_guards(&mut self, op: Op) -> Option<()> {
        let func = &*self.cx.func;
        let guard = func.as_guard(op)?;
        let before = std::iter::successors(func[op].prev(), |&before| func[before].prev());
        let earlier = before.take(4).find(|&before| !self.is_speculable(before))?;
        let earlier_guard = func.as_guard(earlier)?;
        // A driver can count a loop only by a test that stands alone.
        (!self.tests_counter(earlier, earlier_guard.jump) && !self.tests_counter(op, guard.jump))
            .then_some(())?;
        let is_same_jump = func.destination(guard.jump) == func.destination(earlier_guard.jump);
        if !is_same_jump || self.operands(guard.jump) != self.operands(earlier_guard.jump) {
            return None;
        }
        self.speculate(self.cx.func[earlier].next(), op);
        self.combine(op, guard.when, (earlier, earlier_guard.when), false);
        self.cx.func.erase(earlier);
        Some(())
    }

    /// Whether a guard leaves a loop by comparing one of its parameters.
    fn tests_counter(&self, guard: Op, jump: Op) -> bool {
        let func = &*self.cx.func;
        let Some(target) = func.target(jump).filter(|&target| func[target].kind == OpKind::Loop) else {
            return false;
        };
        let params = func[func.arm(target, 0)].params();
        let is_param = |&value: &Value| params.contains(&func.resolve(value));
        func.def_op(self.chooser(guard)).is_some_and(|test| func[test].operands.iter().any(is_param))
    }

    pub(super) fn simplify_switch(&mut self, op: Op) -> Option<()> {
        let (func, data) = (&*self.cx.func, &self.cx.func[op]);
        let is_only_case = || (data.bodies().len() == 1).then_some(0);
        let taken =
            self.cx.cx.as_bits(self.chooser(op)).map_or_else(is_only_case, |bits| func.case_for(op, bits))?;
        let (body, (params, sent)) = (data.bodies()[taken], func.sends(op).nth(taken)?);
        let args = Operands::from_slice(&data.operands[sent]);
        let fallen_into = self.cases_fallen_into(op, taken)?;
        self.left_work = true;
        self.replace_port(params, &args);
        let block = self.cx.func[body].entry();
        for next in fallen_into {
            let fallthrough = self.last(block);
            let values = self.operands(fallthrough);
            self.replace_port(Port::Params(next), &values);
            self.cx.func.erase(fallthrough);
            self.cx.func.move_block_ops(next, At::End(block));
        }
        self.keep_only(op, body);
        Some(())
    }

    /// The cases that run after case `first`, if each is entered only from the very end of the one before.
    fn cases_fallen_into(&self, op: Op, first: usize) -> Option<Vec<Block>> {
        let func = &*self.cx.func;
        let is_nested = |&jump: &Op| func.parent(jump) != Some(op);
        let mut cases = Vec::new();
        for index in first + 1..func[op].bodies().len() {
            let (last, next) = (self.last(func.arm(op, index - 1)), func.arm(op, index));
            if self.fallthroughs(next).iter().any(is_nested) {
                return None;
            }
            if func.destination(last) != Some(Port::Params(next)) {
                break;
            }
            cases.push(next);
        }
        Some(cases)
    }
}
