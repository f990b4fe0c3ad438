//! Copying structured ops and the jumps that name them.

use super::copy::Copier;
use super::locals::CarriedRange;
use super::unroll::Counted;
use crate::manager::Reducers;
use spirl_ir::marks;
use spirl_ir::ops::view::LogicalNot;
use spirl_ir::{
    Block, Decorations, Guard, Handle, Head, Location, Op, OpData, OpKind, Operands, Port, Type, Value,
    ValueData,
};

/// A structured op or an inlined call whose code is being copied.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The op of the source.
    pub old: Op,
    /// The op that its exits leave. A callee or an only arm that is left just at its end needs none.
    pub new: Option<Op>,
    /// The block in which the copy goes on afterwards.
    pub outer: Block,
    pub carried: CarriedRange,
    pub part: Part,
}

/// Which of a frame's code is being copied.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// A body of an `if`, `switch` or `scope`, and how many of a switch's operands are used up.
    Arm {
        index: u32,
        operands_taken: u32,
    },
    /// The only body that can run.
    OnlyArm,
    LoopBody,
    Continuing,
    /// A `continuing` whose code joins the loop's body, since only the end of that reaches it.
    Absorbed,
    Iteration {
        counted: Counted,
        trip: u32,
    },
    Callee,
}

spirl_ir::pooled!(Frame);

impl Copier<'_, '_> {
    /// Copies an op that is control flow, and returns the one to copy next.
    pub fn control(&mut self, op: Op, data: &OpData) -> Option<Op> {
        match data.kind {
            OpKind::If => self.open_if(op, data),
            OpKind::Switch | OpKind::Scope => self.open_arms(op, data, data.chooser()),
            OpKind::Loop => self.open_loop(op, data),
            OpKind::Return => self.copy_return(data),
            _ => self.jump(op, data),
        }
    }

    /// Starts a frame, whose exits leave `new`.
    pub fn push_frame(&mut self, old: Op, new: Op, carried: CarriedRange, part: Part) {
        self.targets[self.active.ops + old.index()] = self.frames.len() as u32;
        self.frames.push(Frame { old, new: Some(new), outer: self.sink.block, carried, part });
    }

    pub fn set_part(&mut self, part: Part) {
        self.frames.last_mut().into_iter().for_each(|frame| frame.part = part);
    }

    /// Appends a `scope` in place of an op of the source, and goes into it.
    pub fn open_scope(&mut self, op: Op, part: Part) {
        let location = self.location(self.active.source[op].location());
        let (scope, carried) = (self.append(Head::new(OpKind::Scope, location), &[]), self.carry(Some(op)));
        self.push_frame(op, scope, carried, part);
        let block = self.sink.cx.func.add_body(scope);
        self.sink.enter(block);
    }

    /// The first op of a body of the source.
    pub fn first_of(&self, op: Op, arm: usize) -> Option<Op> {
        self.active.source[self.active.source.arm(op, arm)].first()
    }

    fn open_if(&mut self, op: Op, data: &OpData) -> Option<Op> {
        if let Some(&Frame { part: Part::Iteration { counted, trip }, .. }) = self.frames.last()
            && counted.test == op
        {
            return self.pass_test(op, trip == counted.trips);
        }
        let [condition] = data.unpack();
        let condition = self.negation(condition).unwrap_or_else(|| self.value(condition));
        let (condition, cx) = (self.sink.condition(condition), &*self.sink.cx.cx);
        let taken = cx.as_bool(condition).or(cx.is_undef(condition).then_some(false));
        let Some(taken) = taken.filter(|_| self.sink.has(Reducers::SIMPLIFY_CONTROL)) else {
            let has_records = self.active.source.has_records() || self.sink.cx.func.has_records();
            return match self.active.source.as_guard(op).filter(|_| !has_records && self.records.is_empty()) {
                Some(guard) => self.guard(data, guard, condition),
                None => self.open_arms(op, data, Some(condition)),
            };
        };
        self.sink.changed = true;
        if self.active.scan.is_left_early(self.active.source, op) {
            self.open_scope(op, Part::OnlyArm);
        } else {
            self.targets[self.active.ops + op.index()] = self.frames.len() as u32;
            let (outer, carried) = (self.sink.block, self.carry_nothing());
            self.frames.push(Frame { old: op, new: None, outer, carried, part: Part::OnlyArm });
        }
        self.first_of(op, usize::from(!taken))
    }

    /// A condition that negates a comparison, left unfolded. An `if` can exchange its arms, and needs no opposite comparison.
    #[inline]
    fn negation(&mut self, condition: Value) -> Option<Value> {
        let LogicalNot { x, .. } = self.active.source.view_def(condition)?;
        let (opposite, folded) = (self.value(x), self.value(condition));
        let func = &mut *self.sink.cx.func;
        let is_comparison = |value| func.def_op(value).is_some_and(|op| func[op].operands.len() == 2);
        (is_comparison(opposite)
            && is_comparison(folded)
            && self.job.reducers.has(Reducers::SIMPLIFY_CONTROL))
        .then_some(())?;
        func.append(
            self.sink.block,
            Head::new(OpKind::LogicalNot, Location::NONE),
            &[opposite],
            Some(&ValueData::new(Type::BOOL)),
        )
        .1
    }

    /// Copies an `if` that only jumps, and so needs no frame.
    fn guard(&mut self, data: &OpData, guard: Guard, condition: Value) -> Option<Op> {
        let (location, outer) = (self.location(data.location()), self.sink.block);
        let (new, away) = self.sink.open_guard(location, condition, guard.when);
        self.sink.block = away;
        self.jump(guard.jump, &self.active.source[guard.jump]);
        self.sink.block = outer;
        self.sink.end(new);
        data.next()
    }

    /// Ends an arm that was copied without an op around it, and returns what follows its `if`.
    fn leave_bare_arm(&mut self, old: Op, values: &[Value]) -> Option<Op> {
        let old = &self.active.source[old];
        self.frames.pop();
        self.map_joined(old.results(), values);
        old.next()
    }

    fn open_arms(&mut self, op: Op, data: &OpData, chooser: Option<Value>) -> Option<Op> {
        let chooser =
            if data.kind == OpKind::Switch { chooser.map(|selector| self.value(selector)) } else { chooser };
        let head = self.head(data);
        let (new, carried) = (self.append(head, chooser.as_slice()), self.carry(Some(op)));
        let func = &mut *self.sink.cx.func;
        if data.kind == OpKind::If {
            func.add_both_bodies(new);
        } else {
            for &body in data.bodies() {
                let block = func.add_body(new);
                let twin = func[block].body();
                func[twin].set_case(self.active.source[body].case().clone());
            }
        }
        self.push_frame(op, new, carried, Part::OnlyArm);
        self.enter_arm(op, new, carried, 0, 1)
    }

    fn enter_arm(
        &mut self,
        old: Op,
        new: Op,
        carried: CarriedRange,
        index: u32,
        mut operands_taken: u32,
    ) -> Option<Op> {
        let source = self.active.source;
        let (old_block, block) =
            (source.arm(old, index as usize), self.sink.cx.func.arm(new, index as usize));
        let (params, mut entered) = (source[old_block].params(), Operands::new());
        if source[old].kind == OpKind::Switch {
            let mut args = self.values_of(&source[old].operands[operands_taken as usize..][..params.len()]);
            operands_taken += params.len() as u32;
            self.attach_twins(params, Port::Params(block));
            if !self.sink.fallthroughs(block).is_empty() {
                self.bring(carried, &mut args);
                self.attach_carried(carried, Port::Params(block));
            }
            self.sink.cx.func.operands_mut(new).extend_from_slice(&args);
            entered = Operands::from_slice(self.sink.cx.func[block].params());
            if !entered.is_empty() {
                self.sink.drop_redundant_entered(new, block);
            }
        }
        self.sink.enter(block);
        if source[old].kind == OpKind::If {
            let [condition] = self.sink.cx.func[new].unpack();
            self.sink.learn(condition, index == 0);
        } else {
            self.arrive(params, carried, &entered);
        }
        self.set_part(Part::Arm { index, operands_taken });
        source[old_block].first()
    }

    /// Gives a port a value for each of some of the source's.
    #[inline]
    pub fn attach_twins(&mut self, old: &[Value], port: Port) {
        for &value in old {
            let mut model = self.active.source[value];
            if model.decorations != Decorations::NONE {
                model.decorations = marks::without_demands(self.sink.cx.cx, model.decorations);
            }
            let twin = self.sink.cx.func.new_value_like(model);
            self.sink.cx.func.attach_to_port(port, twin);
        }
    }

    /// Takes what arrives at a port: first the values that stand for `old`, then those of the carried slots.
    #[inline]
    pub fn arrive(&mut self, old: &[Value], carried: CarriedRange, values: &[Value]) {
        if let Some((own, rest)) = values.split_at_checked(old.len()).filter(|_| !values.is_empty()) {
            self.map_joined(old, own);
            self.receive(carried, rest);
        }
    }

    fn jump(&mut self, op: Op, data: &OpData) -> Option<Op> {
        let target = self.active.source.target(op)?;
        let frame = self.frames[self.targets[self.active.ops + target.index()] as usize];
        let mut operands = self.operands(data);
        let Some(new) = frame.new else { return self.leave_bare_arm(target, &operands) };
        let location = self.location(data.location());
        match (data.kind, frame.part) {
            (OpKind::Continue, Part::Iteration { counted, trip }) => {
                return self.next_iteration(target, &operands, counted, trip + 1);
            }
            (OpKind::Fallthrough, Part::Arm { index, .. }) => {
                self.bring(frame.carried, &mut operands);
                let jump = self.sink.fall_through(new, index as usize + 1, &operands, location);
                self.place_records(jump);
            }
            (OpKind::Exit | OpKind::Continue, _) => {
                self.bring(frame.carried, &mut operands);
                self.append(Head::jump(data.kind, new, location), &operands);
            }
            _ => return self.repeat(frame, data, &operands, location),
        }
        None
    }

    /// Appends a jump with these operands, and then the values that the frame carries.
    pub fn leave_with(
        &mut self,
        kind: OpKind,
        frame: Frame,
        values: &[Value],
        location: Location,
    ) -> Option<Op> {
        let mut operands = Operands::from_slice(values);
        self.bring(frame.carried, &mut operands);
        Some(self.append(Head::jump(kind, frame.new?, location), &operands))
    }

    /// Goes on after the end of a block of the innermost frame.
    pub fn end_block(&mut self, frame: Frame) -> Option<Op> {
        match (frame.part, frame.new) {
            (Part::Callee, _) => return self.end_call(frame),
            // Control has gone elsewhere, so the block around it has ended too.
            (Part::OnlyArm, None) => return self.frames.pop().and(None),
            (Part::Arm { index, operands_taken }, Some(new))
                if index as usize + 1 < self.active.source[frame.old].bodies().len() =>
            {
                self.sink.leave(frame.outer);
                self.restore(frame.carried);
                return self.enter_arm(frame.old, new, frame.carried, index + 1, operands_taken);
            }
            (Part::LoopBody, Some(new)) => {
                if let Some(first) = self.enter_continuing(frame, new) {
                    return Some(first);
                }
            }
            (Part::Continuing, _) => self.sink.continuing_depth -= 1,
            _ => {}
        }
        let old = &self.active.source[frame.old];
        self.end_frame(frame, old.results(), old.next())
    }

    /// Ends the innermost frame, whose op gives what stands for `results`. Returns `next` if control gets there.
    pub fn end_frame(&mut self, frame: Frame, results: &[Value], next: Option<Op>) -> Option<Op> {
        let new = frame.new?;
        self.frames.pop();
        self.sink.leave(frame.outer);
        let first_result = self.sink.cx.func.value_count();
        self.attach_twins(results, Port::Results(new));
        self.attach_carried(frame.carried, Port::Results(new));
        let func = &mut *self.sink.cx.func;
        let (values, before) = (Operands::from_slice(func[new].results()), func[new].prev());
        let records = if func.has_records() { func.take_records(new) } else { Vec::new() };
        let is_left = self.sink.end(new);
        if !records.is_empty() {
            self.put_back_records(records, before);
        }
        self.sink.cx.func.forget_aliases_from(first_result);
        if is_left {
            self.arrive(results, frame.carried, &values);
        } else if !self.sink.is_ended() {
            self.sink.changed |=
                next.is_some_and(|next| self.active.source[next].kind != OpKind::Unreachable);
            self.sink.cx.func.take_results(new);
            self.append(Head::new(OpKind::Unreachable, Location::NONE), &[]);
        }
        self.stop_carrying(frame.carried);
        next.filter(|_| is_left)
    }

    /// Puts the records that stood before a structured op before whatever has taken its place.
    #[cold]
    fn put_back_records(&mut self, mut records: Vec<spirl_ir::Record>, before: Option<Op>) {
        let func = &mut *self.sink.cx.func;
        let after = before.filter(|&before| func.has_op(before)).map(|before| func[before].next());
        let first = after.unwrap_or(if before.is_some() {
            func[self.sink.block].last()
        } else {
            func[self.sink.block].first()
        });
        records.extend(first.map(|first| func.take_records(first)).unwrap_or_default());
        self.records = records;
        first.into_iter().for_each(|first| self.place_records(first));
    }
}
