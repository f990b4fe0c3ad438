//! How values flow through control flow: which operands of an op arrive at which results or parameters.

use super::{Block, Function, Op, OpData, Operands, Value};
use crate::{Literals, OpKind};
use std::ops::Range;

/// A point where control joins and values arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port {
    /// The end of a structured op.
    Results(Op),
    /// The start of a block.
    Params(Block),
}

/// Some operands of an op, and the port that receives them.
pub type Transfer = (Port, Range<usize>);

/// An `if` that only jumps away on one side, and does nothing on the other: `if c { exit … }`.
///
/// SPIR-V needs no construct for it, so the jump counts as made from where the `if` stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Guard {
    /// The `exit`, `continue` or `fallthrough`.
    pub jump: Op,
    /// The value of the condition on which it is taken.
    pub when: bool,
}

impl Function {
    /// The structured op that an `exit`, `continue`, `repeat` or `fallthrough` names.
    #[inline]
    pub fn target(&self, op: Op) -> Option<Op> {
        let data = &self[op];
        data.target.or_else(|| self[data.case().filter(|&body| self.has_body(body))?].parent)
    }

    /// The values that a port defines.
    #[inline]
    pub fn port_values(&self, port: Port) -> &[Value] {
        match port {
            Port::Results(op) => self[op].results(),
            Port::Params(block) => self[block].params(),
        }
    }

    /// The parameters of a structured op's bodies, and then its results.
    #[doc(hidden)]
    #[inline]
    pub fn joins(&self, op: Op) -> impl Iterator<Item = Value> {
        let data = &self[op];
        let bodies = if matches!(data.kind, OpKind::If | OpKind::Scope) { &[] } else { data.bodies() };
        bodies.iter().flat_map(|body| self[body.entry()].params()).chain(data.results()).copied()
    }

    /// Makes a detached value the last of a port's. All that send to it need one more operand.
    pub fn attach_to_port(&mut self, port: Port, value: Value) {
        match port {
            Port::Results(op) => self.attach_result(op, value),
            Port::Params(block) => self.attach_param(block, value),
        }
    }

    /// Detaches all values of a port.
    pub fn take_port_values(&mut self, port: Port) -> Operands {
        match port {
            Port::Results(op) => self.take_results(op),
            Port::Params(block) => self.take_params(block),
        }
    }

    /// Makes a jump an `exit` of `target`, with the operands that it has.
    pub fn retarget(&mut self, op: Op, target: Op) {
        self.kinds.insert(OpKind::Exit);
        let data = self.op_mut(op);
        (data.kind, data.target, data.control) =
            (OpKind::Exit, Some(target), super::boxes::MaybeControl::NONE);
    }

    /// Where an `exit`, `continue` or `fallthrough` goes.
    #[inline]
    pub fn destination(&self, op: Op) -> Option<Port> {
        let data = &self[op];
        match data.kind {
            OpKind::Exit => data.target.map(Port::Results),
            OpKind::Continue => data.target.map(|target| Port::Params(self.arm(target, 1))),
            _ => data.case().map(|body| Port::Params(body.entry())),
        }
    }

    /// Every port that `op` passes control to, with the operands that go there, in their order.
    #[inline]
    pub fn sends(&self, op: Op) -> impl Iterator<Item = Transfer> + use<'_> {
        let data = &self[op];
        let (mut index, mut end) = (0, 0);
        std::iter::from_fn(move || {
            let transfer = self.send(op, data, index, end)?;
            (index, end) = (index + 1, transfer.1.end);
            Some(transfer)
        })
    }

    /// Where the operands start that `op` sends to a port of its own, or of the op that it names.
    #[doc(hidden)]
    #[inline]
    pub fn first_sent(&self, op: Op, port: Port) -> Option<usize> {
        match (self[op].kind, port) {
            (OpKind::Exit, Port::Results(_)) => Some(0),
            (OpKind::If | OpKind::Scope | OpKind::Exit, _) => None,
            (OpKind::Loop | OpKind::Repeat, Port::Params(block)) => self[block].following.map(|_| 0),
            (OpKind::Continue, Port::Params(block)) => self[block].following.is_none().then_some(0),
            _ => self.sends(op).find(|(to, _)| *to == port).map(|(_, sent)| sent.start),
        }
    }

    /// The transfer of this number, if the one before it ends at the operand `start`.
    #[inline]
    fn send(&self, op: Op, data: &OpData, index: usize, start: usize) -> Option<Transfer> {
        let all = data.operands.len();
        let to_params = |block: Block| {
            let start = start.max(1);
            (Port::Params(block), start..start + self[block].params.len())
        };
        match (data.kind, index) {
            (OpKind::Exit | OpKind::Continue | OpKind::Fallthrough, 0) => {
                Some((self.destination(op)?, 0..all))
            }
            (OpKind::Loop, 0) => Some((Port::Params(self.arm(op, 0)), 0..all)),
            (OpKind::Repeat, 0) => Some((Port::Params(self.arm(data.target?, 0)), 0..all)),
            (OpKind::RepeatIf | OpKind::RepeatUnless, 0) => Some(to_params(self.arm(data.target?, 0))),
            (OpKind::RepeatIf | OpKind::RepeatUnless, 1) => Some((Port::Results(data.target?), start..all)),
            (OpKind::Switch, _) => Some(to_params(data.bodies().get(index)?.entry())),
            _ => data.edges().get(index).map(|edge| (Port::Params(edge.block), edge.args.clone())),
        }
    }

    /// Whether `block` is the `continuing` of a loop.
    #[doc(hidden)]
    #[inline]
    pub fn is_continuing(&self, block: Block) -> bool {
        let data = &self[block];
        data.following.is_none() && data.headed.parent.is_some_and(|op| self[op].kind == OpKind::Loop)
    }

    /// Which body of a `switch` a selector with these bits enters.
    #[doc(hidden)]
    pub fn case_for(&self, op: Op, bits: u64) -> Option<usize> {
        let cases = || self[op].bodies().iter().map(|&body| self[body].case());
        cases()
            .position(|case| case.labels.contains(&bits))
            .or_else(|| cases().position(|case| case.is_default))
    }

    /// The terminator of a block that has nothing else.
    #[doc(hidden)]
    #[inline]
    pub fn lone_op(&self, block: Block) -> Option<Op> {
        self[block].first.filter(|_| self[block].first == self[block].last)
    }

    /// Whether `op` is an `exit` of `target`.
    #[doc(hidden)]
    #[inline]
    pub fn exits(&self, op: Op, target: Op) -> bool {
        self[op].kind == OpKind::Exit && self[op].target == Some(target)
    }

    /// `op` as a guard, if it is one. An `if` with hints is not, since they need a construct.
    #[doc(hidden)]
    #[inline]
    pub fn as_guard(&self, op: Op) -> Option<Guard> {
        let data = &self[op];
        if data.kind != OpKind::If || !data.results().is_empty() || data.literals != Literals::NONE {
            return None;
        }
        let arms = [self.lone_op(self.arm(op, 0))?, self.lone_op(self.arm(op, 1))?];
        let (jump, when) = match (self.exits(arms[0], op), self.exits(arms[1], op)) {
            (false, true) => (arms[0], true),
            (true, false) => (arms[1], false),
            _ => return None,
        };
        self.destination(jump).map(|_| Guard { jump, when })
    }

    /// Whether a body has several blocks.
    #[inline]
    pub fn has_free_form(&self) -> bool {
        self.later_blocks != 0
    }
}
