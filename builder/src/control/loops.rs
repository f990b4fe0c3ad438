//! Loops from closures.
//!
//! Each is one `loop` op. Its parameters are a counter, if it counts, and the values that it carries;
//! the carried ones are also its results and the parameters of its `continuing`.

use crate::args::Arg;
use crate::control::frames::Types;
use crate::state::State;
use crate::{Args, Builder, Label, Operand, Result, ensure, misuse, nothing, shaped};
use spirl_ir::spv::LoopControl;
use spirl_ir::{OpData, OpKind, Operands, Type, TypeKind, Value};

/// Loops. `break_loop` and `continue_loop` mean the innermost, and [`loop_label`](Self::loop_label) names it.
impl Builder<'_> {
    /// Repeats `body` until something leaves it.
    #[track_caller]
    pub fn loop_forever(&self, body: impl FnOnce()) {
        self.loop_with((), |()| body());
    }

    /// Repeats `body` while what `condition` builds holds.
    #[track_caller]
    pub fn while_loop<C: Operand>(&self, condition: impl FnOnce() -> C, body: impl FnOnce()) {
        self.attempt(|s| s.open_loop(None, &[]));
        self.break_when(condition().arg(), false);
        body();
        self.attempt(|s| s.close_loop(&[]));
    }

    /// Runs `body`, then `again`, and repeats while that gives true. `continue_loop` goes to `again`.
    ///
    /// `again` does not see the values of `body`, and nothing in it may jump out.
    #[track_caller]
    pub fn do_while<C: Operand>(&self, body: impl FnOnce(), again: impl FnOnce() -> C) {
        self.attempt(|s| s.open_loop(None, &[]));
        body();
        self.attempt(|s| s.begin_continuing(&[]));
        let again = again();
        let again = again.arg();
        self.attempt(|s| {
            let (again, op) = (s.condition(again)?, s.frame().op);
            if s.cx().as_bool(again) == Some(true) {
                return s.end_loop(OpData::jump(OpKind::Repeat, op, &[]));
            }
            s.frame().is_left = true;
            s.end_loop(OpData::jump(OpKind::RepeatIf, op, &[again]))
        });
    }

    /// Repeats `body`, which gets the values that it returned the time before, `first` at first.
    ///
    /// The results are those values as `break_loop` finds them, or what an [`exit`](Self::exit) gives.
    #[track_caller]
    pub fn loop_with<A: Args, B: Args<Values = A::Values>>(
        &self,
        first: A,
        body: impl FnOnce(A::Values) -> B,
    ) -> A::Values {
        let first = first.args();
        let carried = self.attempt(|s| s.open_loop(None, &first.0));
        let next = body(shaped::<A>(carried, first.0.len()));
        let next = next.args();
        shaped::<A>(self.attempt(|s| s.close_loop(&next.0)), first.0.len())
    }

    /// Runs `body` for each integer from `start` up to `end`, without `end`. Two literals count in `u32`.
    #[track_caller]
    pub fn for_range(&self, start: impl Operand, end: impl Operand, body: impl FnOnce(Value)) {
        self.for_step(start, end, 1, body);
    }

    /// As [`for_range`](Self::for_range), in positive steps. The counter must not overflow.
    #[track_caller]
    pub fn for_step(
        &self,
        start: impl Operand,
        end: impl Operand,
        step: impl Operand,
        body: impl FnOnce(Value),
    ) {
        self.counted([start.arg(), end.arg(), step.arg()], (), |counter, ()| body(counter));
    }

    /// As [`for_range`](Self::for_range), carrying values as [`loop_with`](Self::loop_with) does.
    #[track_caller]
    pub fn fold<A: Args, B: Args<Values = A::Values>>(
        &self,
        start: impl Operand,
        end: impl Operand,
        first: A,
        body: impl FnOnce(Value, A::Values) -> B,
    ) -> A::Values {
        self.counted([start.arg(), end.arg(), 1.arg()], first, body)
    }

    /// The label of the innermost loop.
    #[track_caller]
    pub fn loop_label(&self) -> Label {
        let depth = |s: &State| s.innermost(OpKind::Loop, "loop_label");
        self.attempt(|s| Ok(s.label(s.site.frames[depth(s)?].op))).unwrap_or_else(Label::none)
    }

    /// Leaves the innermost loop. What it carries stays as this iteration found it.
    #[track_caller]
    pub fn break_loop(&self) {
        self.attempt(|s| s.break_loop());
    }

    /// As [`break_loop`](Self::break_loop), if `condition` holds.
    #[track_caller]
    pub fn break_if(&self, condition: impl Operand) {
        self.break_when(condition.arg(), true);
    }

    /// Starts the next iteration of the innermost loop. What it carries stays as this iteration found it.
    #[track_caller]
    pub fn continue_loop(&self) {
        self.attempt(|s| {
            let depth = s.innermost(OpKind::Loop, "continue_loop")?;
            s.continue_at(depth, &s.carried(depth).args().0)
        });
    }

    /// Starts the next iteration of a loop from any depth inside it, with the values to carry.
    #[track_caller]
    pub fn continue_with(&self, label: Label, carried: impl Args) {
        let carried = carried.args();
        self.attempt(|s| s.continue_at(s.depth_of(label)?, &carried.0));
    }

    /// Gives the next loop a hint, such as `Unroll`, with the parameters that its bits bring.
    #[track_caller]
    pub fn hint_loop(&self, control: LoopControl, parameters: impl Args) -> &Self {
        let parameters = parameters.args();
        self.attempt(|s| {
            let clashes = control.contains(LoopControl::Unroll | LoopControl::DontUnroll);
            ensure(!clashes, || "a loop can't have both Unroll and DontUnroll")?;
            let hint = s.attribute(control, &parameters.0)?;
            s.loop_hint = s.cx_mut().intern_literals(&[&[control.0], &hint.literals[..]].concat());
            Ok(())
        });
        self
    }

    #[track_caller]
    fn break_when(&self, condition: Arg, when: bool) {
        self.attempt(|s| {
            s.condition(condition).and_then(|condition| s.guard(condition, when, State::break_loop))
        });
    }

    #[track_caller]
    fn counted<A: Args, B: Args>(
        &self,
        range: [Arg; 3],
        first: A,
        body: impl FnOnce(Value, A::Values) -> B,
    ) -> A::Values {
        let first = first.args();
        let (counter, carried) = self.attempt(|s| s.open_counted(range, &first.0)).unzip();
        let next = body(counter.unwrap_or(nothing()), shaped::<A>(carried, first.0.len()));
        let next = next.args();
        shaped::<A>(self.attempt(|s| s.close_loop(&next.0)), first.0.len())
    }
}

impl State<'_> {
    /// Opens a loop, with the start and step of a counter if it has one, and returns what it carries.
    fn open_loop(&mut self, counter: Option<[Value; 2]>, first: &[Arg]) -> Result<Operands> {
        let mut operands: Operands = counter.iter().map(|&[start, _]| start).collect();
        for &arg in first {
            let value = self.operand(arg)?;
            self.check_sized(self.ty(value), "what a loop carries")?;
            operands.push(value);
        }
        let types: Types = operands.iter().map(|&value| self.ty(value)).collect();
        let carried = &types[usize::from(counter.is_some())..];
        let op = self.open(OpKind::Loop, &operands)?;
        let func = self.func_mut();
        let [header, _continuing] = [&types[..], carried].map(|params| {
            let block = func.add_body(op);
            params.iter().for_each(|&ty| _ = func.add_param(block, ty));
            block
        });
        self.frame().step = counter.map(|[_, step]| step);
        self.set_results(carried);
        self.enter(header);
        Ok(self.carried(self.site.frames.len() - 1).into())
    }

    /// Opens a loop over a start, an end and a step, and returns its counter and what it carries.
    pub fn open_counted(&mut self, range: [Arg; 3], first: &[Arg]) -> Result<(Value, Operands)> {
        let value =
            range.iter().find_map(|&arg| if let Arg::Value(value) = arg { Some(value) } else { None });
        let integer = |arg: &Arg| if let Arg::Number(number) = arg { number.integer() } else { None };
        let ty = match value {
            Some(value) => self.check(value)?,
            None if range[..2].iter().filter_map(integer).any(|bound| bound < 0) => Type::I32,
            None => Type::U32,
        };
        let TypeKind::Int { signed, .. } = *self.cx().type_kind(ty) else {
            return Err(misuse(format!("a loop counts in integers, not in {}", self.show(ty))));
        };
        ensure(integer(&range[2]).is_none_or(|step| step > 0), || "the step of a loop must be positive")?;
        let range = self.operands_of(&range, &[ty; 3], "the start, end and step")?;
        let carried = self.open_loop(Some([range[0], range[2]]), first)?;
        let counter = self.func()[self.block()].params()[0];
        let less = if signed { OpKind::SLessThan } else { OpKind::ULessThan };
        let is_inside = self.emit(less, Type::BOOL, &[counter, range[1]], &[])?;
        self.guard(is_inside, false, Self::break_loop)?;
        Ok((counter, carried))
    }

    /// Ends the body of the innermost loop, which goes on with `next`, and returns its results.
    pub fn close_loop(&mut self, next: &[Arg]) -> Result<Operands> {
        self.begin_continuing(next)?;
        let (op, step) = (self.frame().op, self.frame().step);
        let mut operands = Operands::from_slice(self.func()[self.block()].params());
        if let Some(step) = step {
            let counter = self.func()[self.func().arm(op, 0)].params()[0];
            operands.insert(0, self.emit(OpKind::IAdd, self.ty(counter), &[counter, step], &[])?);
        }
        self.end_loop(OpData::jump(OpKind::Repeat, op, &operands))
    }

    fn begin_continuing(&mut self, next: &[Arg]) -> Result {
        if self.reaches_end()? {
            self.continue_at(self.site.frames.len() - 1, next)?;
        }
        self.leave()?;
        let op = self.frame().op;
        self.enter(self.func().arm(op, 1));
        self.frame().in_continuing = true;
        Ok(())
    }

    fn end_loop(&mut self, repeat: OpData) -> Result<Operands> {
        // The loop's parameters go out of scope with it.
        let op = self.frame().op;
        self.terminate(repeat)?;
        self.leave()?;
        for param in Operands::from_slice(self.func()[self.func().arm(op, 0)].params()) {
            self.site.hide(param.index()..param.index() + 1);
        }
        self.close()
    }

    /// The values that the open loop at `depth` began this iteration with.
    fn carried(&self, depth: usize) -> Vec<Value> {
        let (func, frame) = (self.func(), &self.site.frames[depth]);
        func[func.arm(frame.op, 0)].params()[usize::from(frame.step.is_some())..].to_vec()
    }

    fn break_loop(&mut self) -> Result {
        let depth = self.innermost(OpKind::Loop, "break_loop")?;
        self.exit(depth, &self.carried(depth).args().0)
    }

    fn continue_at(&mut self, depth: usize, next: &[Arg]) -> Result {
        ensure(self.site.frames[depth].kind == OpKind::Loop, || "only a loop can be continued")?;
        self.check_jump(depth)?;
        let types: Types = self.carried(depth).iter().map(|&value| self.ty(value)).collect();
        let next = self.operands_of(next, &types, "the values that the loop carries")?;
        self.terminate(OpData::jump(OpKind::Continue, self.site.frames[depth].op, &next)).map(drop)
    }
}
