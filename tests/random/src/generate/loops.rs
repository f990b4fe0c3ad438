//! Counted loops, in the shapes that front ends give them. Their bodies may leave or continue at any depth.

use super::control::Target;
use super::memory::Place;
use super::{Flow, Generator};
use spirl::ir::{Op, OpData, OpKind};
use spirl::spv::LoopControl;
use spirl::{Type, Value};

/// How often one op may run in an invocation, about.
pub const MAX_TRIPS: u32 = 64;

/// A counter that goes from `start` by `step`, for as long as `test` holds of it and `end`.
struct Counter {
    start: Value,
    step: i64,
    end: Value,
    test: OpKind,
    /// The variable that holds it, unless it is the loop's first parameter.
    home: Option<Place>,
}

impl Generator {
    pub(super) fn counted_loop(&mut self) {
        let (trips, tests_last) = (self.pick(&[0, 1, 2, 2, 3, 3, 4, 5, 9]), self.chance(35));
        let mut flow = self.inner_flow();
        flow.trips *= trips.max(2);
        if flow.trips > MAX_TRIPS {
            return;
        }
        self.frame.most_trips = self.frame.most_trips.max(flow.trips);
        let counter = self.counter(trips, tests_last, flow);
        let (carried, results) = (self.some_types(2), self.some_types(2));
        let passed = if self.chance(60) { carried.clone() } else { self.some_types(2) };

        let mut operands = Vec::from_iter(counter.home.is_none().then_some(counter.start));
        operands.extend(self.values(&carried));
        let hints = [&[LoopControl::Unroll.0][..], &[LoopControl::Unroll.0], &[LoopControl::DontUnroll.0]];
        let hints = hints.get(self.below(8) as usize).copied().unwrap_or(&[]);
        let hints = self.cx().intern_literals(hints);
        let op = self.insert(OpData::new(OpKind::Loop, &operands).with_literals(hints));
        let [body, continuing] = [(); 2].map(|()| self.func().add_body(op));
        let ty = self.type_of(counter.start);
        let param = counter.home.is_none().then(|| self.func().add_param(body, ty));
        let targets = [
            Target::exit(op, &results),
            Target { jump: OpData::jump(OpKind::Continue, op, &[]), types: passed.clone() },
        ];

        // Both bodies see the first one's parameters.
        self.within(body, flow, &[], |this| {
            this.params(body, &carried);
            this.within(body, flow, &targets, |this| {
                let now = this.count(&counter, param);
                this.keep(now);
                if !tests_last {
                    let mut exit = targets[0].jump.clone();
                    exit.operands.extend(this.values(&results));
                    let (condition, goes_on_when) = this.goes_on(&counter, now);
                    this.jump_if(condition, !goes_on_when, exit);
                }
                this.body(&targets[1]);
            });
            this.within(continuing, Flow { floor: this.frame.targets.len(), ..flow }, &[], |this| {
                this.params(continuing, &passed);
                this.continuing(op, &counter, param, &carried, tests_last.then_some(&results[..]));
            });
        });
        self.results(op, &results);
        self.frame.scope.places.extend(counter.home.map(|home| Place { is_writable: false, ..home }));
    }

    fn counter(&mut self, trips: u32, tests_last: bool, flow: Flow) -> Counter {
        let is_dynamic = trips >= 3 && self.chance(50);
        let ty = if is_dynamic { Type::U32 } else { self.int_type() };
        let (step, is_signed) = (self.pick(&[1i64, 1, 1, 2, 3, -1, -2]), self.chance(50));
        let sign = 1i64 << (self.cx().width(ty).unwrap_or(32) - 1);
        // Some pass the point where the other signedness wraps.
        let starts = if is_signed { [0, 0, 1, -2] } else { [30, 30, 31, sign.wrapping_sub(2)] };
        let start = if !is_signed && step > 0 && self.chance(50) { 0 } else { self.pick(&starts) };
        let tests = match (step > 0, is_signed) {
            (true, true) => [OpKind::SLessThan, OpKind::SLessThanEqual],
            (true, false) => [OpKind::ULessThan, OpKind::ULessThanEqual],
            (false, true) => [OpKind::SGreaterThan, OpKind::SGreaterThanEqual],
            (false, false) => [OpKind::UGreaterThan, OpKind::UGreaterThanEqual],
        };
        let can_miss = is_dynamic || tests_last && trips == 0;
        let test = if !can_miss && self.chance(15) { OpKind::INotEqual } else { self.pick(&tests) };
        let short = if test == OpKind::INotEqual || trips == 0 { 0 } else { self.rng.i64(0..step.abs()) };
        let distance = step * i64::from(trips) - step.signum() * short;
        let end = self.cx().scalar(ty, start.wrapping_add(distance) as u64);
        let start = self.cx().scalar(ty, start as u64);
        let end = if is_dynamic {
            let word = if flow.is_converged { self.uniform_word() } else { self.word() };
            let less = self.op_by(OpKind::BitwiseAnd, word, 3);
            self.op(if step > 0 { OpKind::ISub } else { OpKind::IAdd }, ty, &[end, less])
        } else {
            end
        };
        let home = self.chance(30).then(|| self.variable(ty, None));
        home.iter().for_each(|home| self.effect(OpKind::Store, &[home.pointer, start]));
        Counter { start, step, end, test, home }
    }

    fn count(&mut self, counter: &Counter, param: Option<Value>) -> Value {
        counter.home.map(|home| self.load_from(home)).or(param).expect("a counter has one or the other")
    }

    /// A condition, and the value that it has while the loop goes on.
    fn goes_on(&mut self, counter: &Counter, now: Value) -> (Value, bool) {
        // A test, its opposite, and the test with its operands exchanged.
        let forms = [
            [OpKind::ULessThan, OpKind::UGreaterThanEqual, OpKind::UGreaterThan],
            [OpKind::ULessThanEqual, OpKind::UGreaterThan, OpKind::UGreaterThanEqual],
            [OpKind::SLessThan, OpKind::SGreaterThanEqual, OpKind::SGreaterThan],
            [OpKind::SGreaterThan, OpKind::SLessThanEqual, OpKind::SLessThan],
            [OpKind::INotEqual, OpKind::IEqual, OpKind::INotEqual],
        ];
        match (forms.iter().find(|form| form[0] == counter.test), self.below(4)) {
            (Some(form), 0) => (self.op(form[1], Type::BOOL, &[now, counter.end]), false),
            (Some(form), 1) => (self.op(form[2], Type::BOOL, &[counter.end, now]), true),
            _ => (self.op(counter.test, Type::BOOL, &[now, counter.end]), true),
        }
    }

    /// Fills a `continuing`. It tests the counter if it is given the loop's `results`.
    fn continuing(
        &mut self,
        op: Op,
        counter: &Counter,
        param: Option<Value>,
        carried: &[Type],
        results: Option<&[Type]>,
    ) {
        let (since, count) = (self.frame.scope.values.len(), self.pick(&[0, 0, 0, 1, 2]));
        self.statements(count);
        let now = self.count(counter, param);
        let next = match self.chance(25) {
            true => self.op_by(OpKind::ISub, now, -counter.step as u64),
            false => self.op_by(OpKind::IAdd, now, counter.step as u64),
        };
        counter.home.iter().for_each(|home| self.effect(OpKind::Store, &[home.pointer, next]));
        let mut operands = Vec::from_iter(param.map(|_| next));
        operands.extend(self.values(carried));
        let Some(results) = results else {
            return self
                .leave(since, &Target { jump: OpData::jump(OpKind::Repeat, op, &operands), types: vec![] });
        };
        let (condition, goes_on_when) = self.goes_on(counter, next);
        operands.insert(0, condition);
        let kind = if goes_on_when { OpKind::RepeatIf } else { OpKind::RepeatUnless };
        self.leave(since, &Target { jump: OpData::jump(kind, op, &operands), types: results.to_vec() });
    }
}
