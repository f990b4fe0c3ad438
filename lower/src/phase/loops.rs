//! Copying a loop, or its iterations one by one.
//!
//! A `continuing` that only the end of the body reaches joins the body, where it can see and share the
//! body's values. The emitter makes a continue target of the body's last block again.

use super::constructs::{Frame, Part};
use super::copy::Copier;
use super::unroll::Counted;
use crate::manager::Reducers;
use crate::sink::Regions;
use spirl_ir::{Def, Head, Literals, Location, Op, OpData, OpKind, Operands, Port, Value};

/// How many stores of a loop are looked at. With more, it may write anywhere.
const MAX_WRITES: usize = 128;

impl Copier<'_, '_> {
    pub fn open_loop(&mut self, op: Op, data: &OpData) -> Option<Op> {
        let (source, mut operands) = (self.active.source, self.operands(data));
        let params = source[source.arm(op, 0)].params();
        if let Some(&counted) = self.job.unrolled.get(&op).filter(|_| self.callers.is_empty()) {
            self.is_reshaped = true;
            self.open_scope(op, Part::Iteration { counted, trip: 0 });
            self.map_joined(params, &operands);
            return self.first_of(op, 0);
        }
        if self.sink.has(Reducers::CSE) {
            let written = self.written_by(op);
            self.sink.forget(written);
        }
        let carried = self.carry(Some(op));
        self.bring(carried, &mut operands);
        let head = self.head(data);
        let new = self.append(head, &operands);
        self.push_frame(op, new, carried, Part::LoopBody);
        let [body, _] = self.sink.cx.func.add_both_bodies(new);
        self.attach_twins(params, Port::Params(body));
        self.attach_carried(carried, Port::Params(body));
        self.sink.enter(body);
        let entered = Operands::from_slice(self.sink.cx.func[body].params());
        self.arrive(params, carried, &entered);
        self.first_of(op, 0)
    }

    fn written_by(&mut self, op: Op) -> Regions {
        let (source, scan) = (self.active.source, self.active.scan.clone());
        let roots = scan.written_by(op);
        if roots.len() > MAX_WRITES {
            return Regions::ALL;
        }
        roots.iter().fold(Regions::NONE, |all, &root| {
            let Some(root) = root else { return Regions::ALL };
            let (func, cx) = (&*self.sink.cx.func, &*self.sink.cx.cx);
            let is_param = source
                .get(root)
                .is_some_and(|it| matches!(it.def(), Def::Param(block, _) if block == source.entry()));
            let region = match self.mapped(root) {
                _ if !is_param && !source.is_variable(cx, root) => source.region(cx, root),
                Some(pointer) => func.region(cx, func.root(cx, pointer)),
                // It is promoted, or is new in each iteration.
                None => return all,
            };
            all.and(self.sink.regions(region))
        })
    }

    /// Goes from the end of a loop's body to its `continuing`, if anything can get there.
    pub fn enter_continuing(&mut self, frame: Frame, new: Op) -> Option<Op> {
        let source = self.active.source;
        let (old_block, block) = (source.arm(frame.old, 1), self.sink.cx.func.arm(new, 1));
        let (params, continues) = (source[old_block].params(), self.sink.continues(new));
        if self.sink.has(Reducers::SIMPLIFY_CONTROL) {
            let last = self.sink.cx.func[self.sink.block].last().filter(|&last| continues[..] == [last]);
            // Branch weights need the `repeat` that they are on.
            let has_weights =
                source[old_block].last().is_some_and(|repeat| source[repeat].literals() != Literals::NONE);
            if let Some(last) = last.filter(|_| !has_weights) {
                let func = &mut *self.sink.cx.func;
                let values = func[last].operands.clone();
                if func.has_records() {
                    self.records = func.take_records(last);
                }
                func.erase(last);
                self.sink.changed |=
                    source.lone_op(old_block).is_none_or(|it| source[it].kind != OpKind::Repeat);
                self.map_joined(params, &values);
                self.set_part(Part::Absorbed);
                return source[old_block].first();
            }
            continues.first()?;
        }
        self.sink.leave(frame.outer);
        let first_param = self.sink.cx.func.value_count();
        self.attach_twins(params, Port::Params(block));
        self.attach_carried(frame.carried, Port::Params(block));
        let entered = Operands::from_slice(self.sink.cx.func[block].params());
        self.sink.drop_redundant_continued(new, &continues);
        self.sink.cx.func.forget_aliases_from(first_param);
        self.sink.enter(block);
        self.sink.continuing_depth += 1;
        self.arrive(params, frame.carried, &entered);
        self.set_part(Part::Continuing);
        source[old_block].first()
    }

    /// Copies the op that ends a `continuing`.
    pub fn repeat(
        &mut self,
        frame: Frame,
        data: &OpData,
        operands: &[Value],
        location: Location,
    ) -> Option<Op> {
        let (source, new) = (self.active.source, frame.new?);
        let repeats_when = data.kind != OpKind::RepeatUnless;
        let (condition, values) = operands.split_at(usize::from(data.kind != OpKind::Repeat));
        let (next, results) = values.split_at(source[source.arm(frame.old, 0)].params().len());
        let mut condition = condition.first().map(|&condition| self.sink.condition(condition));
        let known = condition
            .and_then(|it| self.sink.cx.cx.as_bool(it))
            .filter(|_| self.sink.has(Reducers::SIMPLIFY_CONTROL));
        if known == Some(repeats_when) {
            (condition, self.sink.changed) = (None, true);
        }
        if !matches!(frame.part, Part::Absorbed) {
            let mut all: Operands = condition.iter().chain(next).copied().collect();
            self.bring(frame.carried, &mut all);
            if condition.is_none() {
                self.append(Head::jump(OpKind::Repeat, new, location), &all);
            } else {
                all.extend_from_slice(results);
                let repeat = self.leave_with(data.kind, frame, &all, location)?;
                self.sink.cx.func.set_literals(repeat, data.literals());
            }
            return None;
        }
        if known == Some(!repeats_when) {
            self.leave_with(OpKind::Exit, frame, results, location);
            return None;
        }
        if let Some(condition) = condition {
            let (body, (test, away)) =
                (self.sink.block, self.sink.open_guard(location, condition, !repeats_when));
            if !self.records.is_empty() {
                self.place_records(test);
            }
            self.sink.block = away;
            self.leave_with(OpKind::Exit, frame, results, Location::NONE);
            self.sink.block = body;
            self.sink.end(test);
        }
        let last = self.leave_with(OpKind::Continue, frame, next, location)?;
        let (func, cx) = (&mut *self.sink.cx.func, &*self.sink.cx.cx);
        let (block, sent) = (func.arm(new, 1), func[last].operands.clone());
        let params: Operands =
            sent.iter().map(|&value| func.add_param(block, func.type_of(cx, value))).collect();
        func.append(block, Head::jump(OpKind::Repeat, new, location), &params, None);
        None
    }

    /// Passes the test of a loop that is unrolled, or leaves by it.
    pub fn pass_test(&mut self, test: Op, leaves: bool) -> Option<Op> {
        let source = self.active.source;
        if leaves { source.as_guard(test).map(|guard| guard.jump) } else { source[test].next() }
    }

    /// Starts the next copy of a loop's body, given what its `continue` sends.
    pub fn next_iteration(&mut self, op: Op, sent: &[Value], counted: Counted, trip: u32) -> Option<Op> {
        let source = self.active.source;
        let (body, continuing) = (source.arm(op, 0), source.arm(op, 1));
        self.map_joined(source[continuing].params(), sent);
        let next = self.operands(&source[source[continuing].last()?]);
        self.map_joined(source[body].params(), &next);
        self.set_part(Part::Iteration { counted, trip });
        source[body].first()
    }
}
