//! Replaces calls by the code of their callees.
//!
//! ```text
//! %r = call @f(%a)    =>    %r = scope { …the body of @f, with `exit` for `return`… }
//! ```
//!
//! A callee's ops go straight into the function that stays, so each is copied once to where it ends up, and a
//! chain of calls costs its length. A callee that returns only at its end needs no `scope`.

use super::constructs::{Frame, Part};
use super::copy::Copier;
use super::frames::InlinedFrames;
use super::locals::{NO_SLOT, SlotIndex};
use super::scan::Scan;
use spirl_ir::marks::{self, Marks};
use spirl_ir::{Context, Flags, Func, Function, Head, Location, Op, OpData, OpKind, Operands, Value};
use std::rc::Rc;

/// A call that could be inlined, as it would stand in the copy.
pub struct Site<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub call: Op,
    pub id: Func,
    pub callee: &'a Function,
    /// How deep the blocks would nest.
    pub depth: u32,
    /// Whether the callee has an op that the `continuing` around the call may not hold.
    pub is_barred: bool,
}

/// A function whose ops are being copied.
pub(super) struct Activation<'a> {
    pub source: &'a Function,
    pub scan: Rc<Scan>,
    /// Where its entries start in the tables of values, ops and variables.
    pub values: usize,
    pub ops: usize,
    pub variables: usize,
    /// For a callee, the position of its frame, and the locations of its ops.
    inlined: Option<(usize, InlinedFrames)>,
    returned: Option<Value>,
}

impl<'a> Activation<'a> {
    pub fn outermost(source: &'a Function, scan: Rc<Scan>) -> Self {
        Self { source, scan, values: 0, ops: 0, variables: 0, inlined: None, returned: None }
    }
}

impl<'a> Copier<'a, '_> {
    /// Makes the active function's entries in the tables.
    pub fn make_room(&mut self) {
        let active = &self.active;
        self.values.resize(active.values + active.source.value_count() + 1, None);
        self.targets.resize(active.ops + active.source.op_bound(), 0);
        self.locals.of_variables.resize(active.variables + active.scan.variables.len(), NO_SLOT);
    }

    /// The location of the copy of an op that had this one.
    #[inline(always)]
    pub fn location(&mut self, location: Location) -> Location {
        match &mut self.active.inlined {
            Some((_, frames)) => frames.inlined(self.sink.cx.cx, location),
            None => location,
        }
    }

    pub fn call(&mut self, op: Op) -> Option<Op> {
        let data = &self.active.source[op];
        let (named, arguments) = data.as_call()?;
        let mut operands = self.operands(data);
        let id = self.sink.cx.cx.as_function(named).filter(|&id| !(self.functions)(id).is_declaration());
        let Some((id, callee)) = id.map(|id| (id, (self.functions)(id))) else {
            self.plain_out_of_line(data, &operands);
            return data.next();
        };
        let scan = self.job.scans.of(id, callee, self.sink.cx.cx, self.job.facts);
        let slots: spirl_ir::List<_> =
            arguments.iter().map(|&argument| self.whole_slot_of(argument)).collect();
        if self.is_taken(data, &operands, id, callee, &scan) {
            return self.enter_callee(op, callee, scan, &operands[1..], &slots);
        }
        // The scan expected it to be inlined, so the variables that it is given exist only for its sake.
        let (location, mut spilled) =
            (self.location(data.location()), Vec::<(SlotIndex, Value, bool)>::new());
        for (index, slot) in slots.into_iter().enumerate().filter_map(|(index, slot)| Some((index, slot?))) {
            let is_stored = scan.promoted_param(index).is_some_and(|param| scan.is_stored(param));
            let known = spilled.iter().find(|it| it.0 == slot).map(|it| it.1);
            operands[1 + index] = known.unwrap_or_else(|| {
                let (head, value) =
                    (Head::new(OpKind::Variable, location), self.locals.slots[slot as usize].value);
                let (func, model) = (&mut *self.sink.cx.func, &self.active.source[arguments[index]]);
                func.append(self.sink.block, head, &[value], Some(model)).1.unwrap_or(value)
            });
            spilled.push((slot, operands[1 + index], is_stored));
        }
        self.plain_out_of_line(data, &operands);
        for (slot, variable, _) in spilled.into_iter().filter(|it| it.2) {
            let value =
                self.sink.make(location, OpKind::Load, self.locals.slots[slot as usize].ty, &[variable], &[]);
            self.assign(slot, value);
        }
        data.next()
    }

    fn is_taken(
        &mut self,
        data: &OpData,
        operands: &Operands,
        id: Func,
        callee: &Function,
        scan: &Scan,
    ) -> bool {
        let head = self.head(data);
        let (func, cx) = (&mut *self.sink.cx.func, &mut *self.sink.cx.cx);
        let call = func.append(self.sink.block, head, operands, None).0;
        let site = Site {
            func,
            cx,
            call,
            id,
            callee,
            depth: (self.frames.len() - self.callers.len()) as u32 + self.scoped_calls + scan.depth,
            is_barred: self.sink.continuing_depth > 0 && scan.ends_invocation,
        };
        let is_taken = self.job.takes.as_mut().is_some_and(|takes| takes(&site));
        func.retract(call);
        let mut passed = callee.params().iter().zip(&operands[1..]);
        is_taken
            && passed
                .all(|(&param, &argument)| marks::bind_root(func, cx, callee[param].decorations, argument))
    }

    fn enter_callee(
        &mut self,
        call: Op,
        callee: &'a Function,
        scan: Rc<Scan>,
        arguments: &[Value],
        slots: &[Option<SlotIndex>],
    ) -> Option<Op> {
        self.is_reshaped = true;
        let location = self.location(self.active.source[call].location());
        let activation = Activation {
            source: callee,
            scan: scan.clone(),
            values: self.values.len(),
            ops: self.targets.len(),
            variables: self.locals.of_variables.len(),
            inlined: Some((self.frames.len(), InlinedFrames::new(self.sink.cx.cx, location))),
            returned: None,
        };
        self.callers.push(std::mem::replace(&mut self.active, activation));
        self.make_room();
        for (index, &param) in callee.params().iter().enumerate() {
            if let Some((slot, variable)) = slots[index].zip(scan.promoted_param(index)) {
                self.locals.of_variables[self.active.variables + variable as usize] = slot;
            } else {
                let argument =
                    self.with_demands(Marks::new(Flags::NONE, callee[param].decorations), arguments[index]);
                self.replace(param, argument);
            }
        }
        let scope = scan.needs_scope.then(|| self.append(Head::new(OpKind::Scope, location), &[]));
        let carried = self.carry(None);
        self.frames.push(Frame {
            old: call,
            new: scope,
            outer: self.sink.block,
            carried,
            part: Part::Callee,
        });
        if let Some(scope) = scope {
            let block = self.sink.cx.func.add_body(scope);
            self.sink.enter(block);
            self.scoped_calls += 1;
        }
        callee[callee.entry()].first()
    }

    pub fn copy_return(&mut self, data: &OpData) -> Option<Op> {
        let (operands, location) = (self.operands(data), self.location(data.location()));
        match self.active.inlined.as_ref().map(|(frame, _)| self.frames[*frame]) {
            None => _ = self.append(Head::new(OpKind::Return, location), &operands),
            Some(Frame { new: None, .. }) => self.active.returned = operands.first().copied(),
            Some(frame) => _ = self.leave_with(OpKind::Exit, frame, &operands, location),
        }
        None
    }

    pub fn end_call(&mut self, frame: Frame) -> Option<Op> {
        self.forget_declarations_of_params();
        let callee = std::mem::replace(&mut self.active, self.callers.pop()?);
        self.values.truncate(callee.values);
        self.targets.truncate(callee.ops);
        self.locals.of_variables.truncate(callee.variables);
        let call = &self.active.source[frame.old];
        let next = if frame.new.is_some() {
            self.scoped_calls -= 1;
            self.end_frame(frame, call.results(), call.next())
        } else {
            self.frames.pop();
            self.stop_carrying(frame.carried);
            call.result()
                .zip(callee.returned)
                .into_iter()
                .for_each(|(result, value)| self.replace(result, value));
            call.next().filter(|_| !self.sink.is_ended())
        };
        if let Some(result) = call.result().filter(|_| next.is_some()) {
            let value = self.value(result);
            let value = self.with_demands(Marks::of_op(self.active.source, frame.old), value);
            self.map(result, value);
        }
        next
    }
}
