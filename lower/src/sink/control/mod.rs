//! Simplifies a structured op when it ends, so the innermost first. This is `simplify-control`.
//!
//! ```text
//! if true { A } else { B }            =>  A
//! if %c { exit %a } else { exit %b }  =>  select %c, %a, %b
//! if %c { A; return } else { B }      =>  if %c { A; return }; B
//! ```
//!
//! The files beside this one have the rest. No rewrite changes which invocations run a convergent op
//! together. A specialisation constant is not a constant here.

mod choices;
mod joins;
mod loops;
mod ports;
mod scopes;
mod selects;

use super::Sink;
use crate::manager::Reducers;
use spirl_ir::{At, Block, Function, Handle, List, Op, OpKind, Operands, Port, Spare, Value, marks};

/// How often one op is rewritten in a row. A step may look at all its values and drop only one.
const MAX_STEPS: usize = 24;
/// How often each op may be moved out of an op around it, on average.
const MOVES_PER_OP: usize = 64;

/// The jumps that name each structured op, or fall into each case. Some may have been erased or retargeted since.
pub(super) struct Jumps {
    /// For each op and each case, by turns, its latest entry in `links`, counted from 1.
    latest: Spare<u32>,
    /// The position of a jump, and the entry before this one.
    links: Spare<(u32, u32)>,
}

impl Jumps {
    pub fn with_capacity(op_count: usize) -> Self {
        Self { latest: Spare::with_capacity(4 * op_count + 128), links: Spare::new() }
    }

    #[inline]
    fn add(&mut self, jump: Op, list: usize) {
        if list >= self.latest.len() {
            self.latest.resize(list + 128, 0);
        }
        self.links.push((jump.index() as u32, self.latest[list]));
        self.latest[list] = self.links.len() as u32;
    }

    #[inline]
    fn listed(&self, func: &Function, list: usize) -> impl Iterator<Item = Op> {
        let link = |number: u32| self.links.get((number as usize).wrapping_sub(1));
        let links =
            std::iter::successors(self.latest.get(list).and_then(|&it| link(it)), move |it| link(it.1));
        links.filter_map(|&(jump, _)| Some(func.op_at(jump as usize)?.0))
    }
}

impl Sink<'_> {
    /// Simplifies the structured op that has just ended. Returns whether control can come out of it.
    pub fn end(&mut self, op: Op) -> bool {
        if !self.has(Reducers::SIMPLIFY_CONTROL) {
            self.drop_redundant_results(op);
        } else if self.cx.func.as_guard(op).is_some() {
            self.simplify_guard(op);
        } else {
            let deferred = self.take_common_ends(op);
            self.simplify(op);
            if !deferred.is_empty() {
                deferred.into_iter().rev().for_each(|next| self.append_deferred(next));
                return true;
            }
        }
        if !self.cx.func.has_op(op) {
            return !self.is_ended();
        }
        if let Some((guard, condition)) = self.cx.func.as_guard(op).zip(self.cx.func[op].chooser()) {
            self.learn(condition, !guard.when);
            return true;
        }
        !self.has(Reducers::SIMPLIFY_CONTROL) || self.continuing_depth > 0 || !self.exits(op).is_empty()
    }

    fn simplify(&mut self, op: Op) {
        for _ in 0..MAX_STEPS {
            self.cx.func.resolve_operands(op);
            self.changed |= self.drop_redundant_results(op).is_some();
            let step = match self.cx.func[op].kind {
                OpKind::If => self.simplify_if(op),
                OpKind::Switch => self.simplify_switch(op),
                OpKind::Loop => self.simplify_loop(op),
                _ => self.simplify_scope(op),
            };
            self.changed |= step.is_some();
            if step.is_none() || !self.cx.func.has_op(op) {
                break;
            }
        }
    }

    #[inline]
    pub(super) fn note_jump(&mut self, op: Op, target: Op) {
        self.jumps.add(op, 2 * target.index());
    }

    pub(super) fn note_fallthrough(&mut self, op: Op, case: Block) {
        self.jumps.add(op, 2 * case.index() + 1);
    }

    /// The jumps that have named `op` and are still there, the latest first.
    #[inline]
    fn jumps_to(&self, op: Op) -> impl Iterator<Item = Op> {
        self.jumps.listed(self.cx.func, 2 * op.index())
    }

    /// The `continue`s of a loop.
    pub fn continues(&self, op: Op) -> List<Op> {
        self.jumps_to(op)
            .filter(|&jump| {
                self.cx.func[jump].kind == OpKind::Continue && self.cx.func.target(jump) == Some(op)
            })
            .collect()
    }

    /// The `fallthrough`s into a case.
    pub fn fallthroughs(&self, case: Block) -> List<Op> {
        let func = &*self.cx.func;
        self.jumps
            .listed(func, 2 * case.index() + 1)
            .filter(|&jump| func[jump].kind == OpKind::Fallthrough)
            .collect()
    }

    /// Whether the code of an op may still be moved out of it. Without a budget, nested ops would each move all of it.
    fn can_unwrap(&mut self, op: Op) -> bool {
        self.moved += self.cx.func.op_bound() - op.index();
        self.moved <= MOVES_PER_OP * self.cx.func.op_bound()
    }

    /// The jumps that leave `op` by its end.
    fn exits(&self, op: Op) -> List<Op> {
        let func = &*self.cx.func;
        let mut exits = List::new();
        for jump in self.jumps_to(op) {
            if func.exits(jump, op) || matches!(func[jump].kind, OpKind::RepeatIf | OpKind::RepeatUnless) {
                exits.push(jump);
            }
        }
        exits
    }

    /// Whether the op being simplified, and what follows it, can use `value`.
    #[inline]
    fn is_visible(&self, value: Value) -> bool {
        value.is_global() || self.cx.func.def_block(value).is_some_and(|block| self.open.has(block))
    }

    #[inline]
    fn last(&self, block: Block) -> Op {
        self.cx.func[block].last().expect("a block that has ended has a terminator")
    }

    /// The condition of an `if`, or the selector of a `switch`.
    #[inline]
    fn chooser(&self, op: Op) -> Value {
        let [chooser] = self.cx.func[op].unpack();
        self.cx.func.resolve(chooser)
    }

    /// Moves all ops of a block but its terminator.
    fn move_code(&mut self, block: Block, to: At) {
        let func = &*self.cx.func;
        if let (Some(first), Some(last)) = (func[block].first(), func[self.last(block)].prev()) {
            self.cx.func.move_ops(first, last, to);
        }
    }

    /// Notes that the ops from `first` up to `end` are about to run where they would not have.
    fn speculate(&mut self, first: Option<Op>, end: Op) {
        let mut next = first;
        while let Some(op) = next.filter(|&op| op != end) {
            marks::leave_guard(self.cx.func, self.cx.cx, op);
            next = self.cx.func[op].next();
        }
    }

    fn operands(&mut self, op: Op) -> Operands {
        self.cx.func.resolve_operands(op);
        self.cx.func[op].operands.clone()
    }

    /// Replaces all values of a port, which is left with none.
    fn replace_port(&mut self, port: Port, values: &[Value]) {
        if !values.is_empty() {
            for (old, &new) in self.cx.func.take_port_values(port).into_iter().zip(values) {
                self.cx.func.replace(old, new);
            }
        }
    }
}
