//! The copy of one function: the loop over its ops, and the map from old values to new.
//!
//! Structured ops and inlined calls are frames on a stack, so depth is harmless.

use super::calls::{Activation, Site};
use super::constructs::Frame;
use super::locals::Locals;
use super::scan::{Scan, Scans};
use super::unroll::Chosen;
use crate::manager::{Facts, Reducers};
use crate::sink::Sink;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashSet;
use spirl_ir::marks::{self, Marks};
use spirl_ir::{
    At, Context, Effects, Flags, Func, Function, Head, Module, Name, Op, OpData, OpKind, Operands, Record,
    Role, Spare, Value,
};
use std::rc::Rc;

/// Inlining and unrolling copy no name of more bytes than this, which could outweigh the code many times.
const LONGEST_COPIED_NAME: usize = 200;

/// What to do on the way.
pub(super) struct Job<'a, 't> {
    pub facts: &'a Facts,
    pub reducers: Reducers,
    pub scans: &'a mut Scans,
    pub unrolled: &'a Chosen,
    /// Says which calls to inline.
    pub takes: Option<&'a mut (dyn FnMut(&Site) -> bool + 't)>,
}

pub(super) struct Copied {
    pub func: Function,
    pub changed: Changed,
    pub left_work: bool,
    /// The functions that it still names, if calls were looked at.
    pub named: Vec<Func>,
}

pub(super) struct Copier<'a, 't> {
    pub job: Job<'a, 't>,
    pub sink: Sink<'a>,
    pub functions: &'a dyn Fn(Func) -> &'a Function,
    /// The function whose ops are being copied, and those that it is inlined into.
    pub active: Activation<'a>,
    pub callers: Vec<Activation<'a>>,
    /// How many of those have a `scope`.
    pub scoped_calls: u32,
    /// What stands for each value of the active function, from its base on.
    pub values: Spare<Option<Value>>,
    /// Likewise, the frame of each structured op.
    pub targets: Spare<u32>,
    pub frames: Spare<Frame>,
    pub locals: Locals,
    /// Debug records that wait for an op.
    pub records: Vec<Record>,
    pub is_reshaped: bool,
    pub named: Vec<Func>,
}

impl Job<'_, '_> {
    pub fn copy(self, module: &mut Module, id: Func) -> Copied {
        let (cx, functions) = module.split();
        let source = functions(id);
        let scan: Rc<Scan> = self.scans.of_caller(id, source, cx, self.facts);
        let mut func = source.empty_twin(cx);
        let size = source.op_count()
            * if self.takes.is_some() && source.may_have(OpKind::FunctionCall) { 2 } else { 1 };
        func.reserve(size);
        let sink = Sink::new(FuncContext::new(&mut func, cx, self.facts), self.reducers, size);
        let mut copier = Copier {
            job: Job { takes: self.takes.map(|takes| &mut *takes as _), ..self },
            sink,
            functions: &functions,
            active: Activation::outermost(source, scan),
            callers: Vec::new(),
            scoped_calls: 0,
            values: Spare::new(),
            targets: Spare::new(),
            frames: Spare::new(),
            locals: Locals::default(),
            records: Vec::new(),
            is_reshaped: false,
            named: Vec::new(),
        };
        copier.run();
        let FuncContext { func: copy, cx, .. } = &mut copier.sink.cx;
        if copier.is_reshaped && cx.longest_name() > LONGEST_COPIED_NAME {
            drop_copied_names(source, copy, cx);
        }
        let (is_reshaped, named) = (copier.is_reshaped, std::mem::take(&mut copier.named));
        let (changed, left_work) = (copier.sink.changed || is_reshaped, copier.sink.left_work);
        drop(copier);

        Copied { func, changed, left_work, named }
    }
}

/// Leaves each long name on one value at most, and only if `source` itself has it.
fn drop_copied_names(source: &Function, func: &mut Function, cx: &Context) {
    let mut own: FxHashSet<Name> = source.values().filter_map(|value| value.name).collect();
    for value in func.values_mut() {
        value.name =
            value.name.filter(|name| cx.name_length(*name) <= LONGEST_COPIED_NAME || own.remove(name));
    }
}

impl Copier<'_, '_> {
    fn run(&mut self) {
        self.make_room();
        let source = self.active.source;
        for (index, &param) in source.params().iter().enumerate() {
            self.map(param, self.sink.cx.func.params()[index]);
        }
        let mut next = source[source.entry()].first();
        loop {
            while let Some(op) = next {
                next = self.op(op);
            }
            let Some(&frame) = self.frames.last() else { break };
            next = self.end_block(frame);
        }
    }

    /// Copies an op, and returns the one to copy next. `None` ends the block.
    #[inline(always)]
    fn op(&mut self, op: Op) -> Option<Op> {
        let source = self.active.source;
        let data = &source[op];
        if source.has_records() {
            self.take_records(op);
        }
        let is_promoted = match data.kind {
            OpKind::Load | OpKind::Store => self.access_local(op, data),
            OpKind::Variable => self.declare_local(data),
            OpKind::FunctionCall if self.job.takes.is_some() => return self.call(op),
            kind if kind.is_control() => return self.control(op, data),
            kind => {
                kind.is(Role::CHAIN) && data.result().is_some_and(|pointer| self.slot_of(pointer).is_some())
            }
        };
        if !is_promoted {
            // Most ops have so few operands that these can stay in registers.
            match data.operands[..] {
                [a, b] => {
                    let operands = [self.value(a), self.value(b)];
                    self.plain(data, &operands)
                }
                [a] => {
                    let operands = [self.value(a)];
                    self.plain(data, &operands)
                }
                _ => self.long(data),
            }
        }
        data.next()
    }

    #[inline(never)]
    fn long(&mut self, data: &OpData) {
        let operands = self.values_of(&data.operands);
        self.plain_out_of_line(data, &operands);
    }

    #[inline(never)]
    pub fn plain_out_of_line(&mut self, data: &OpData, operands: &[Value]) {
        self.plain(data, operands);
    }

    /// Sends an op that is not control flow to the sink, with these operands.
    #[inline(always)]
    fn plain(&mut self, data: &OpData, operands: &[Value]) {
        if data.kind.effects() == Effects::ALL {
            let named = operands.iter().filter_map(|&operand| self.sink.cx.cx.as_function(operand));
            self.named.extend(named);
        }
        let (head, source) = (self.head(data), self.active.source);
        let kept = match data.result() {
            Some(result) => {
                let (value, kept) = self.sink.value(head, operands, &source[result]);
                if kept.is_some() {
                    self.map(result, value)
                } else {
                    self.replace(result, value)
                }
                kept
            }
            None => self.sink.effect(head, operands),
        };
        if let Some(op) = kept.filter(|_| !self.records.is_empty()) {
            self.place_records(op);
        }
    }

    /// The head of an op like one of the source.
    #[inline(always)]
    pub fn head(&mut self, data: &OpData) -> Head {
        Head {
            flags: data.flags(),
            literals: data.literals(),
            ..Head::new(data.kind, self.location(data.location()))
        }
    }

    /// Appends a structured op, a jump or a `return`.
    pub fn append(&mut self, head: Head, operands: &[Value]) -> Op {
        let op = self.sink.control(head, operands);
        if !self.records.is_empty() {
            self.place_records(op);
        }
        op
    }

    /// What stands for a value of the source, if anything does yet.
    #[inline(always)]
    pub fn mapped(&self, old: Value) -> Option<Value> {
        let own = self.values.get(self.active.values + self.active.source.place_of(old)).copied().flatten();
        std::hint::select_unpredictable(old.is_global(), Some(old), own)
    }

    #[inline(always)]
    pub fn value(&mut self, old: Value) -> Value {
        self.mapped(old).unwrap_or_else(|| self.placeholder(old))
    }

    /// Only a promoted variable's pointer has nothing that stands for it, and only an inlined call names one.
    #[cold]
    fn placeholder(&mut self, old: Value) -> Value {
        self.sink.cx.cx.undef(self.active.source[old].ty)
    }

    #[inline]
    pub fn operands(&mut self, data: &OpData) -> Operands {
        if data.operands.is_empty() { Operands::new() } else { self.values_of(&data.operands) }
    }

    #[inline]
    pub fn values_of(&mut self, old: &[Value]) -> Operands {
        let mut new = Operands::from_slice(old);
        new.iter_mut().for_each(|value| *value = self.value(*value));
        new
    }

    #[inline(always)]
    pub fn map(&mut self, old: Value, new: Value) {
        self.values[self.active.values + old.index()] = Some(new);
    }

    /// Maps a value that has no copy of its own.
    #[inline(always)]
    pub fn replace(&mut self, old: Value, new: Value) {
        self.map(old, new);
        if self.active.source[old].identity().is_some() {
            self.leave_trace(old, new);
        }
    }

    /// Leaves an alias with the old value's identity, for whoever observes the pipeline.
    #[cold]
    fn leave_trace(&mut self, old: Value, new: Value) {
        let func = &mut *self.sink.cx.func;
        let trace = func.new_value_like(self.active.source[old]);
        func.replace(trace, new);
    }

    /// What stands for a value with these marks, once `new` does its work.
    #[inline(always)]
    pub fn with_demands(&mut self, old: Marks, new: Value) -> Value {
        marks::replace(self.sink.cx.func, self.sink.cx.cx, At::End(self.sink.block), old, new)
    }

    /// Maps parameters or results of the source. Their demands move to copies, so that no join has any.
    pub fn map_joined(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            let marks = Marks::new(Flags::NONE, self.active.source[old].decorations);
            let new = self.with_demands(marks, self.sink.cx.func.resolve(new));
            self.map(old, new);
        }
    }

    /// Queues the debug records that stand before an op of the source.
    #[cold]
    fn take_records(&mut self, op: Op) {
        for record in self.active.source.records(op) {
            let local = record
                .subject()
                .and_then(|pointer| self.whole_slot_of(pointer))
                .filter(|_| record.is_declaration());
            let mapped = |&operand: &Value| self.mapped(operand).or(local.map(|_| operand));
            let Some(operands) = record.operands.iter().map(mapped).collect() else { continue };
            let record = Record { operands, location: self.location(record.location), ..*record };
            match local {
                Some(slot) => self.declare_for_debugger(slot, record),
                None => self.records.push(record),
            }
        }
    }

    #[cold]
    pub fn place_records(&mut self, op: Op) {
        self.records.drain(..).for_each(|record| self.sink.cx.func.add_record(op, record));
    }
}
