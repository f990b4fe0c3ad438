//! Structured ops as labels, merges and branches, in as few blocks as the rules allow.
//!
//! - A guard is one conditional branch without a construct, and an arm that only jumps has no block.
//! - A loop's header holds the first ops of its body, and `OpLoopMerge` waits for the first branch.
//! - A body's last block is the continue target, if nothing else continues.
//! - A `scope` is a switch with only a default. A Kernel module has merges only to carry hints.

use super::function::FunctionEmitter;
use super::joins::{Arm, Join};
use super::limits::limits;
use super::words::Id;
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::Opcode;
use spirl_ir::{Error, ErrorKind, Guard, List, Literals, Op, OpKind, Value};

/// The words of a phi with two edges.
const LOOP_PHI_WORDS: usize = 7;

/// The block being written.
#[derive(Default)]
pub(super) struct Position {
    pub label: Id,
    /// While the block is empty and free to become a loop's header: the one block that branches to it.
    pub sole_predecessor: Option<Id>,
    is_merge: bool,
    /// The depth of the loop whose header this is.
    heads_loop: Option<usize>,
}

impl FunctionEmitter<'_, '_> {
    #[inline(always)]
    pub fn begin_block(&mut self, label: Id) {
        self.out.code.push(Opcode::Label, &[label]);
        self.position = Position { label, ..Position::default() };
        self.debug.begin_block();
    }

    /// Writes a control-flow op. Returns the op to go on with, unless that is for [`Self::next_arm`] to find.
    #[inline]
    pub fn control(&mut self, op: Op) -> Result<Option<Op>, Error> {
        let data = &self.func[op];
        if data.kind == OpKind::If
            && let Some(guard) = self.func.as_guard(op)
        {
            return self.guard(op, guard);
        }
        if data.kind.is_structured()
            && self.out.is_shader
            && self.frames.stack.len() >= limits().control_flow_nesting_depth as usize
        {
            return Err(self.error(
                op,
                ErrorKind::Limit,
                "constructs nest deeper than SPIR-V's limit of 1,023",
            ));
        }
        match data.kind {
            OpKind::If => self.open_if(op)?,
            OpKind::Switch => self.open_switch(op)?,
            OpKind::Scope => return Ok(self.open_scope(op)),
            OpKind::Loop => return Ok(self.open_loop(op)),
            OpKind::Continue if self.can_continue_inline(op) => self.continue_inline(op),
            OpKind::Exit | OpKind::Continue | OpKind::Fallthrough => {
                let label = self.jump(op)?;
                self.branch(op, Opcode::Branch, &[label]);
            }
            OpKind::Repeat | OpKind::RepeatIf | OpKind::RepeatUnless => self.repeat(op),
            OpKind::Return => {
                self.leave_loop_header();
                let value = data.operands.first().map(|&value| self.id(value));
                self.branch(
                    op,
                    if value.is_some() { Opcode::ReturnValue } else { Opcode::Return },
                    value.as_slice(),
                );
            }
            _ => return Err(self.not_legalised(op, "free-form control flow can't be emitted")),
        }
        Ok(None)
    }

    #[cold]
    fn not_legalised(&self, op: Op, message: &str) -> Error {
        self.error(op, ErrorKind::Invalid, message).with_help("legalise the module before emitting it")
    }

    /// After a terminator: begins the next arm, or else the merge block, of the innermost construct.
    #[inline]
    pub fn next_arm(&mut self) -> Option<Op> {
        let func = self.func;
        loop {
            let depth = self.frames.stack.len().checked_sub(1)?;
            let frame = &mut self.frames.stack[depth];
            let (op, index, header) = (frame.op, frame.started, frame.header);
            frame.started += 1;
            let Some(arm) = self.frames.arm_mut(depth, index) else { break };
            if matches!(arm, Arm::Direct) {
                continue;
            }
            let block = func.arm(op, index);
            if let Arm::Block(join) = std::mem::replace(arm, Arm::Direct) {
                self.begin_join(&join, func[block].params());
            }
            self.position.sole_predecessor = (func[op].kind == OpKind::If).then_some(header);
            return func[block].first();
        }
        let (op, merge) = self.frames.pop()?;
        self.begin_join(&merge, func[op].results());
        self.position.is_merge = true;
        func[op].next()
    }

    /// Ends the block, with the `OpLoopMerge` that it owes.
    #[inline(always)]
    fn branch(&mut self, op: Op, opcode: Opcode, operands: &[u32]) {
        self.locate(self.func[op].location());
        if self.position.heads_loop.is_some() {
            self.loop_merge();
        }
        self.out.code.push(opcode, operands);
    }

    fn loop_merge(&mut self) {
        let Some(depth) = self.position.heads_loop.take() else { return };
        let target = match self.frames.arm(depth, 1) {
            Some(Arm::Block(join)) => join.label,
            _ => self.frames.stack[depth].header,
        };
        let frame = &mut self.frames.stack[depth];
        let hints = self.out.cx.literals(self.func[frame.op].literals());
        let start = self.out.code.begin(Opcode::LoopMerge);
        frame.continue_word = Some(start + 2);
        self.out.code.words.extend([frame.merge.label, target]);
        self.out.code.words.extend_from_slice(if hints.is_empty() { &[0] } else { hints });
        self.out.code.end(start);
        if let Some(&mask) = hints.first() {
            self.out.need_enumerant(OperandKind::LoopControl, mask);
        }
    }

    /// Moves on to a new block if this one is a loop's header, which must end with a plain branch.
    #[inline(always)]
    pub fn leave_loop_header(&mut self) {
        if self.position.heads_loop.is_some() {
            let label = self.out.new_id();
            self.loop_merge();
            self.out.code.push(Opcode::Branch, &[label]);
            self.begin_block(label);
        }
    }

    /// Adds the edge of an `exit`, `continue` or `fallthrough` from this block, and returns its label.
    #[inline]
    fn jump(&mut self, op: Op) -> Result<Id, Error> {
        let (func, kind) = (self.func, self.func[op].kind);
        let depth = func.target(op).and_then(|target| self.frames.depth_of(target));
        let Some(depth) = depth.filter(|&depth| !self.out.is_shader || self.frames.allows(kind, depth))
        else {
            return Err(self.not_legalised(op, "structured SPIR-V can't jump that far"));
        };
        if kind == OpKind::Exit {
            return Ok(self.exit(depth, &func[op].operands));
        }
        let frame = &self.frames.stack[depth];
        let (target, arm) = (frame.op, if kind == OpKind::Continue { 1 } else { frame.started });
        if let Some(Arm::Block(_)) = self.frames.arm(depth, arm) {
            let edge = self.edge(&func[op].operands);
            if let Some(Arm::Block(join)) = self.frames.arm_mut(depth, arm) {
                join.edges.extend_from_slice(&edge);
                return Ok(join.label);
            }
        }
        // To fall into a case that only exits is to exit.
        let exit = func[func.arm(target, arm)].first().unwrap_or(op);
        Ok(self.exit(depth, &func[exit].operands))
    }

    /// Adds an edge from this block to the merge of the construct at `depth`, and returns its label.
    #[inline(always)]
    fn exit(&mut self, depth: usize, values: &[Value]) -> Id {
        self.frames.stack[depth].merge.edges.push(self.position.label);
        for &value in values {
            let id = self.id(value);
            self.frames.stack[depth].merge.edges.push(id);
        }
        self.frames.stack[depth].merge.label
    }

    fn guard(&mut self, op: Op, guard: Guard) -> Result<Option<Op>, Error> {
        let func = self.func;
        let condition = self.id(func[op].operands[0]);
        let away = self.jump(guard.jump)?;
        let second_jump = func[op].next().filter(|&next| {
            func.destination(next).is_some_and(|port| Some(port) != func.destination(guard.jump))
                && func[next].kind != OpKind::Fallthrough
                && func[guard.jump].kind != OpKind::Fallthrough
        });
        let onward = match second_jump {
            Some(next) => match self.closing_repeat(next) {
                Some(repeat) => {
                    self.continue_inline(next);
                    self.frames.top().started += 1;
                    self.back_edge(&func[repeat].operands)
                }
                None => self.jump(next)?,
            },
            None => self.out.new_id(),
        };
        second_jump.inspect(|&next| self.queue_records(next));
        let (from, [on_true, on_false]) =
            (self.position.label, if guard.when { [away, onward] } else { [onward, away] });
        self.branch(op, Opcode::BranchConditional, &[condition, on_true, on_false]);
        if second_jump.is_some() {
            return Ok(None);
        }
        self.begin_block(onward);
        self.position.sole_predecessor = Some(from);
        Ok(func[op].next())
    }

    /// The `repeat` that `op` leads straight to, if this block can be the whole continue construct.
    fn closing_repeat(&self, op: Op) -> Option<Op> {
        let target = self.func.target(op).filter(|_| self.func[op].kind == OpKind::Continue)?;
        let repeat = self.func.lone_op(self.func.arm(target, 1))?;
        (self.func[repeat].kind == OpKind::Repeat && self.can_continue_inline(op)).then_some(repeat)
    }

    /// Opens an `if`, `switch` or `scope`, and writes its merge. Its branch must follow at once.
    #[inline(always)]
    fn open_selection(&mut self, op: Op) {
        self.leave_loop_header();
        let (data, merge) = (&self.func[op], self.out.new_id());
        self.frames.push(op, data.kind, merge, self.position.label);
        self.locate(data.location());
        let control = self.out.cx.literals(data.literals()).first().copied().unwrap_or(0);
        if self.out.is_shader || control != 0 {
            self.out.code.push(Opcode::SelectionMerge, &[merge, control]);
        }
    }

    #[inline(always)]
    fn add_block_arm(&mut self, edge: List<Id>) -> Id {
        let label = self.out.new_id();
        self.frames.add_arm(Arm::Block(Join { label, edges: edge }));
        label
    }

    fn open_if(&mut self, op: Op) -> Result<(), Error> {
        let func = self.func;
        let mut words = [self.id(func[op].operands[0]), 0, 0];
        self.open_selection(op);
        // Only an exit of the `if` itself is made from its header, and only one, since a phi has one entry for it.
        let direct = [1, 0].into_iter().find_map(|index| {
            func.lone_op(func.arm(op, index)).filter(|&jump| func.exits(jump, op)).map(|jump| (index, jump))
        });
        for index in 0..2 {
            words[index + 1] = match direct {
                Some((direct, jump)) if direct == index => {
                    self.frames.add_arm(Arm::Direct);
                    self.exit(self.frames.stack.len() - 1, &func[jump].operands)
                }
                _ => self.add_block_arm(List::new()),
            };
        }
        match self.weights(op) {
            [] => self.out.code.push(Opcode::BranchConditional, &words),
            weights => {
                let words = [&words, weights].concat();
                self.out.code.push(Opcode::BranchConditional, &words);
            }
        }
        Ok(())
    }

    fn weights(&self, op: Op) -> &[u32] {
        self.out.cx.literals(self.func[op].literals()).get(1..).unwrap_or_default()
    }

    fn open_switch(&mut self, op: Op) -> Result<(), Error> {
        let (func, data) = (self.func, &self.func[op]);
        let labels: usize = data.bodies().iter().map(|&body| func[body].case().labels.len()).sum();
        if labels > limits().switch_branches as usize {
            return Err(self.error(op, ErrorKind::Limit, "it has more labels than SPIR-V's limit of 16,383"));
        }
        let selector = self.id(data.operands[0]);
        self.open_selection(op);
        let mut first_direct: Option<(Op, Id)> = None;
        let mut targets = Vec::with_capacity(data.bodies().len());
        for (&body, (_, args)) in data.bodies().iter().zip(func.sends(op)) {
            let exit =
                func.lone_op(func[body].entry()).filter(|&jump| func.exits(jump, op) && args.is_empty());
            if let (Some(exit), None) = (exit, first_direct) {
                first_direct = Some((exit, self.jump(exit)?));
            }
            targets.push(match exit.zip(first_direct) {
                Some((exit, (first, merge))) if func[exit].operands == func[first].operands => {
                    self.frames.add_arm(Arm::Direct);
                    merge
                }
                _ => {
                    let edge = self.edge(&data.operands[args]);
                    self.add_block_arm(edge)
                }
            });
        }
        let cases = || data.bodies().iter().map(|&body| func[body].case()).zip(&targets);
        let (cx, code) = (self.out.cx, &mut self.out.code);
        let start = code.begin(Opcode::Switch);
        code.words.push(selector);
        code.words.extend(cases().find(|(case, _)| case.is_default).map(|(_, target)| target));
        for (case, &target) in cases() {
            for &label in &case.labels {
                code.number(cx, func.type_of(cx, data.operands[0]), label);
                code.words.push(target);
            }
        }
        code.end(start);
        Ok(())
    }

    fn open_scope(&mut self, op: Op) -> Option<Op> {
        if !self.out.is_shader {
            let merge = self.out.new_id();
            self.frames.push(op, OpKind::Scope, merge, self.position.label);
            return self.func[self.func.arm(op, 0)].first();
        }
        let zero = self.out.zero_id();
        self.open_selection(op);
        let body = self.add_block_arm(List::new());
        self.out.code.push(Opcode::Switch, &[zero, body]);
        None
    }

    fn open_loop(&mut self, op: Op) -> Option<Op> {
        let (func, data) = (self.func, &self.func[op]);
        let from = self.position.sole_predecessor.take().unwrap_or_else(|| {
            let (from, header) = (self.position.label, self.out.new_id());
            self.branch(op, Opcode::Branch, &[header]);
            self.begin_block(header);
            from
        });
        let (merge, body) = (self.out.new_id(), func.arm(op, 0));
        self.frames.push(op, OpKind::Loop, merge, self.position.label);
        let frame = self.frames.top();
        (frame.started, frame.first_phi_word) = (1, self.out.code.words.len());
        self.frames.add_arm(Arm::Direct);
        self.add_block_arm(List::new());
        for (&param, &first) in func[body].params().iter().zip(&data.operands) {
            let (first, [ty, id]) = (self.id(first), self.define(param));
            self.out.code.push(Opcode::Phi, &[ty, id, first, from, 0, 0]);
        }
        if self.out.is_shader || data.literals() != Literals::NONE {
            self.position.heads_loop = Some(self.frames.stack.len() - 1);
        }
        func[body].first()
    }

    /// Whether the block that `op` ends can be its loop's continue target.
    fn can_continue_inline(&self, op: Op) -> bool {
        let func = self.func;
        let Some(frame) = self.frames.stack.last().filter(|frame| func.target(op) == Some(frame.op)) else {
            return false;
        };
        let is_one_block = || func.block_ops(func.arm(frame.op, 1)).all(|op| !func[op].kind.is_structured());
        matches!(self.frames.arm(self.frames.stack.len() - 1, 1), Some(Arm::Block(join)) if join.edges.is_empty())
            && !self.position.is_merge
            && (self.position.label != frame.header || is_one_block())
    }

    fn continue_inline(&mut self, op: Op) {
        self.frames.arm_mut(self.frames.stack.len() - 1, 1).into_iter().for_each(|arm| *arm = Arm::Inline);
        let (func, frame) = (self.func, self.frames.top());
        if let Some(word) = frame.continue_word {
            self.out.code.words[word] = self.position.label;
        }
        let continuing = func.arm(frame.op, 1);
        for (&param, &arg) in func[continuing].params().iter().zip(&func[op].operands) {
            let id = self.id(arg);
            self.bind(param, id);
        }
    }

    /// Completes the phis of the innermost loop with an edge from this block, and returns its header.
    fn back_edge(&mut self, values: &[Value]) -> Id {
        let first_phi_word = self.frames.top().first_phi_word;
        for (index, &value) in values.iter().enumerate() {
            let (edge, end) =
                ([self.id(value), self.position.label], first_phi_word + (index + 1) * LOOP_PHI_WORDS);
            self.out.code.words[end - 2..end].copy_from_slice(&edge);
        }
        self.frames.top().header
    }

    fn repeat(&mut self, op: Op) {
        let (data, mut sends) = (&self.func[op], self.func.sends(op));
        let header = self.back_edge(&data.operands[sends.next().map_or(0..0, |(_, sent)| sent)]);
        let Some((_, results)) = sends.next() else { return self.branch(op, Opcode::Branch, &[header]) };
        let (condition, edge) = (self.id(data.operands[0]), self.edge(&data.operands[results]));
        let merge = &mut self.frames.top().merge;
        merge.edges.extend_from_slice(&edge);
        let [on_true, on_false] =
            if data.kind == OpKind::RepeatIf { [header, merge.label] } else { [merge.label, header] };
        let words = [&[condition, on_true, on_false], self.weights(op)].concat();
        self.branch(op, Opcode::BranchConditional, &words);
    }
}
