//! `if`, `switch` and `scope` from closures, and the ways out of them.

use crate::args::Arg;
use crate::state::State;
use crate::{Args, Builder, Operand, Result, ensure, misuse, nothing, shaped};
use rustc_hash::FxHashSet;
use spirl_ir::spv::SelectionControl;
use spirl_ir::{Case, Op, OpData, OpKind, Type, Value};
use std::marker::PhantomData;

/// The name of a `scope`, `switch` or loop, for the exits inside it.
///
/// ```
/// use spirl::Type;
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// b.function("root", [Type::U32], Type::U32, |[square]| {
///     b.scope(|search| {
///         b.for_range(0, 100, |i| b.exit_if(b.eq(b.mul(i, i), square), search, i));
///         0
///     })
/// });
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub(super) op: Op,
    pub(super) func: Value,
}

impl Label {
    /// What a failed call gives.
    pub(super) fn none() -> Self {
        Self { op: Op::NONE, func: nothing() }
    }
}

/// Structured control flow. What a closure returns becomes the results: `()`, a value, or several.
///
/// A value made inside a closure is out of scope after it. If the closure has jumped away, what it
/// returns is ignored.
impl Builder<'_> {
    /// Builds `then` to run if `condition` holds.
    #[track_caller]
    pub fn if_then(&self, condition: impl Operand, then: impl FnOnce()) {
        self.if_else(condition, then, || ());
    }

    /// Builds both arms of an `if`, and returns the results of the one that runs.
    #[track_caller]
    pub fn if_else<A: Args, B: Args<Values = A::Values>>(
        &self,
        condition: impl Operand,
        then: impl FnOnce() -> A,
        otherwise: impl FnOnce() -> B,
    ) -> A::Values {
        self.open_if(condition.arg());
        let count = self.arm(then).max(self.arm(otherwise));
        shaped::<A>(self.attempt(State::close), count)
    }

    /// As [`if_else`](Self::if_else), with one closure that is called with `true` and then `false`.
    ///
    /// It serves a front end that needs `&mut self` in both arms.
    #[track_caller]
    pub fn if_arms<A: Args>(&self, condition: impl Operand, mut arm: impl FnMut(bool) -> A) -> A::Values {
        self.open_if(condition.arg());
        let count = self.arm(|| arm(true)).max(self.arm(|| arm(false)));
        shaped::<A>(self.attempt(State::close), count)
    }

    /// Builds a body that [`exit`](Self::exit) can leave early.
    #[track_caller]
    pub fn scope<A: Args>(&self, body: impl FnOnce(Label) -> A) -> A::Values {
        let label = self.attempt(|s| s.open(OpKind::Scope, &[]).map(|op| s.label(op)));
        let count = self.arm(|| body(label.unwrap_or_else(Label::none)));
        shaped::<A>(self.attempt(State::close), count)
    }

    /// Builds a `switch` on an integer. `cases` adds them in order; one without results needs no default.
    #[track_caller]
    pub fn switch<A: Args>(&self, selector: impl Operand, cases: impl FnOnce(&mut Switch<A>)) -> A::Values {
        let selector = selector.arg();
        let label = self.attempt(|s| {
            let selector = s.index(selector, "the selector of a `switch`")?;
            s.open(OpKind::Switch, &[selector]).map(|op| s.label(op))
        });
        let (label, taken) = (label.unwrap_or_else(Label::none), FxHashSet::default());
        let mut switch =
            Switch { builder: self, label, taken, has_default: false, count: 0, results: PhantomData };
        cases(&mut switch);
        let results = self.attempt(|s| {
            ensure(s.frame().next_case.is_none(), || "the last case has nothing to fall through to")?;
            if !switch.has_default {
                ensure(switch.count == 0, || "a `switch` with results needs a default")?;
                let body = s.begin_arm();
                s.func_mut()[body].set_case(Case::DEFAULT);
                s.end_arm(&[])?;
            }
            s.close()
        });
        shaped::<A>(results, switch.count)
    }

    /// Goes on with the next case of the innermost `switch`.
    #[track_caller]
    pub fn fallthrough(&self) {
        self.attempt(|s| {
            let depth = s.innermost(OpKind::Switch, "fallthrough")?;
            s.check_jump(depth)?;
            let (op, early) = (s.site.frames[depth].op, s.site.frames[depth].next_case);
            let next = early.unwrap_or_else(|| s.func_mut().add_body(op));
            s.site.frames[depth].next_case = Some(next);
            s.terminate(OpData::fallthrough(s.func()[next].body(), &[]))
        });
    }

    /// Leaves a `scope`, `switch` or loop from any depth inside it, with its results.
    #[track_caller]
    pub fn exit(&self, label: Label, results: impl Args) {
        let results = results.args();
        self.attempt(|s| s.exit(s.depth_of(label)?, &results.0));
    }

    /// As [`exit`](Self::exit), if `condition` holds.
    #[track_caller]
    pub fn exit_if(&self, condition: impl Operand, label: Label, results: impl Args) {
        let (condition, results) = (condition.arg(), results.args());
        self.attempt(|s| {
            let (condition, depth) = (s.condition(condition)?, s.depth_of(label)?);
            s.guard(condition, true, |s| s.exit(depth, &results.0))
        });
    }

    /// States that control never gets here.
    #[track_caller]
    pub fn unreachable(&self) {
        self.attempt(|s| s.leave_function(OpKind::Unreachable, &[]));
    }

    /// Whether the current block has ended with a jump, so that nothing more may be built in it.
    pub fn is_terminated(&self) -> bool {
        !self.state.borrow().site.open
    }

    /// Gives the next `if`, `switch` or raw conditional branch a hint, with a weight for each side or none.
    #[track_caller]
    pub fn hint_branch(&self, control: SelectionControl, weights: Option<[u32; 2]>) -> &Self {
        self.attempt(|s| {
            let either = SelectionControl::Flatten | SelectionControl::DontFlatten;
            ensure(control.0 < either.0, || format!("a branch can't have the hint {control}"))?;
            ensure(weights != Some([0, 0]), || "one weight of a branch must not be 0")?;
            let words: Vec<u32> = [control.0].into_iter().chain(weights.into_iter().flatten()).collect();
            s.branch_hint = s.cx_mut().intern_literals(&words);
            s.needs_verifier |= weights.is_some();
            Ok(())
        });
        self
    }

    #[track_caller]
    fn open_if(&self, condition: Arg) {
        self.attempt(|s| s.condition(condition).and_then(|condition| s.open(OpKind::If, &[condition])));
    }

    /// Builds one more body of the innermost op, and returns how many results its closure gave.
    #[track_caller]
    fn arm<A: Args>(&self, build: impl FnOnce() -> A) -> usize {
        self.attempt(|s| Ok(s.begin_arm()));
        self.end_arm(build())
    }

    #[track_caller]
    fn end_arm(&self, results: impl Args) -> usize {
        let results = results.args();
        self.attempt(|s| s.end_arm(&results.0));
        results.0.len()
    }
}

/// The cases of a [`switch`](Builder::switch), whose results have the shape of `A`.
///
/// ```
/// use spirl::Type;
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// b.function("days", [Type::U32], Type::U32, |[month]| {
///     b.switch(month, |cases| {
///         cases.case(2, || 28u32);
///         cases.case([4, 6, 9, 11], || 30);
///         cases.default(|| 31);
///     })
/// });
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
pub struct Switch<'b, 'a, A> {
    builder: &'b Builder<'a>,
    label: Label,
    taken: FxHashSet<u64>,
    has_default: bool,
    count: usize,
    results: PhantomData<A>,
}

impl<A> std::fmt::Debug for Switch<'_, '_, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Switch").field("label", &self.label).finish_non_exhaustive()
    }
}

impl<A: Args> Switch<'_, '_, A> {
    /// The label that leaves this `switch`.
    pub fn label(&self) -> Label {
        self.label
    }

    /// Adds the case for one number or several.
    #[track_caller]
    pub fn case(&mut self, numbers: impl Args, build: impl FnOnce() -> A) {
        self.add(&numbers.args().0, false, build);
    }

    /// Adds the case for all numbers that no other has.
    #[track_caller]
    pub fn default(&mut self, build: impl FnOnce() -> A) {
        self.add(&[], true, build);
    }

    #[track_caller]
    fn add(&mut self, numbers: &[Arg], is_default: bool, build: impl FnOnce() -> A) {
        self.builder.attempt(|s| {
            let is_innermost = s.depth_of(self.label)? + 1 == s.site.frames.len();
            ensure(is_innermost, || "a case must be added directly inside its `switch`")?;
            ensure(!(is_default && self.has_default), || "a `switch` has one default")?;
            ensure(is_default || !numbers.is_empty(), || "a case needs a number")?;
            let selector = s.ty(s.func()[self.label.op].operands[0]);
            let labels = numbers.iter().map(|&number| s.case_label(number, selector, &mut self.taken));
            let case = Case { labels: labels.collect::<Result<_>>()?, is_default };
            let body = s.begin_arm();
            s.func_mut()[body].set_case(case);
            Ok(())
        });
        self.has_default |= is_default;
        self.count = self.count.max(self.builder.end_arm(build()));
    }
}

impl State<'_> {
    pub fn condition(&mut self, arg: Arg) -> Result<Value> {
        self.operand_of(arg, Type::BOOL, "a condition")
    }

    /// The bits of a case's number, which must not be `taken` yet.
    pub fn case_label(&mut self, number: Arg, selector: Type, taken: &mut FxHashSet<u64>) -> Result<u64> {
        let constant = self.operand_of(number, selector, "the number of a case")?;
        let bits =
            self.cx().as_bits(constant).ok_or_else(|| misuse("the number of a case must be a constant"))?;
        let shown = || if let Arg::Number(number) = number { number.to_string() } else { bits.to_string() };
        ensure(taken.insert(bits), || format!("two cases have the number {}", shown()))?;
        Ok(bits)
    }

    /// The depth of the innermost open op of this kind, which `call` needs.
    pub fn innermost(&self, kind: OpKind, call: &str) -> Result<usize> {
        let depth = self.site.frames.iter().rposition(|frame| frame.kind == kind);
        depth.ok_or_else(|| misuse(format!("`{call}` is not inside a `{}`", kind.name())))
    }

    /// Ends the block with an op after which nothing of this function runs.
    pub fn leave_function(&mut self, kind: OpKind, operands: &[Value]) -> Result {
        self.check_jump(0)?;
        self.terminate(OpData::new(kind, operands)).map(drop)
    }
}
