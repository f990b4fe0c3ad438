//! The walk over a function: scope, terminators, and the ops that are not control flow.

use super::reach::Reached;
use super::{Fault, invalid, operands, require, types};
use crate::analysis::{Cfg, Dominators, Node};
use crate::spv::Opcode;
use crate::{
    Block, Body, Context, Def, Error, Function, Handle, Location, Module, Op, OpData, OpKind, Spare, Value,
    grammar,
};
use rustc_hash::FxHashSet;

pub(super) struct CodeChecker<'a, 'm> {
    pub cx: &'m Context,
    pub func: &'m Function,
    reached: &'a mut Reached<'m>,
    entry_points: &'a FxHashSet<Value>,
    steps: Spare<Step>,
    in_scope: Spare<bool>,
    /// The values in scope, and how many there were at each [`Step::Mark`].
    defined: Spare<u32>,
    marks: Spare<u32>,
    /// The structured ops around the op being checked, the outermost first, and each one's position.
    pub around: Spare<Around>,
    pub positions: Spare<Option<u32>>,
    /// Whether scopes, and all ops but those that direct control, are known to be right.
    checks_only_control: bool,
}

/// A structured op that the walk is inside.
#[derive(Clone, Copy)]
pub(super) struct Around {
    /// Which of its bodies.
    pub arm: usize,
    /// The position of the innermost loop, up to this one, whose `continuing` the walk is in.
    pub continuing: Option<usize>,
}

crate::pooled!(Step, Around);

enum Step {
    Block(Block),
    /// The rest of a block.
    Ops(Option<Op>),
    Arm(Op, usize),
    End(Op),
    Mark,
    /// What was defined since the last mark goes out of scope.
    Release,
    /// All that the blocks of a body define comes into scope.
    Reveal(Body),
}

impl<'a, 'm> CodeChecker<'a, 'm> {
    pub fn new(
        module: &'m Module,
        func: &'m Function,
        reached: &'a mut Reached<'m>,
        entry_points: &'a FxHashSet<Value>,
        checks_only_control: bool,
    ) -> Self {
        Self {
            cx: &module.cx,
            func,
            reached,
            entry_points,
            steps: Spare::new(),
            in_scope: Spare::filled(false, func.value_count()),
            defined: Spare::with_capacity(func.op_count()),
            marks: Spare::new(),
            around: Spare::new(),
            positions: Spare::filled(None, func.op_bound()),
            checks_only_control,
        }
    }

    pub fn check(mut self) -> Result<(), Fault> {
        let func = self.func;
        self.plan_body(func.body());
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Block(block) => self.enter_block(block).map_err(|fault| {
                    let near = func[block].first().or(func.holder(block)).or(func[func.entry()].last());
                    near.into_iter().fold(fault, |fault, op| self.place(fault, op))
                })?,
                Step::Ops(next) => self.check_ops(next)?,
                Step::Arm(op, arm) => self.enter_arm(op, arm),
                Step::End(op) => {
                    self.around.pop();
                    self.positions[op.index()] = None;
                    self.define_results(op, &func[op]).map_err(|fault| self.place(fault, op))?;
                }
                Step::Mark => self.marks.push(self.defined.len() as u32),
                Step::Release => {
                    let mark = self.marks.pop().unwrap_or(0);
                    let in_scope = &mut self.in_scope[..];
                    self.defined.drain(mark as usize..).for_each(|index| in_scope[index as usize] = false);
                }
                Step::Reveal(body) => {
                    for &block in func[body].blocks() {
                        let results = func.block_ops(block).flat_map(|op| func[op].results());
                        func[block].params().iter().chain(results).for_each(|&value| self.show(value));
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn place(&self, fault: Fault, op: Op) -> Fault {
        let placed = self.func.error_at(self.cx, op, fault.error.kind(), "");
        let error = placed.notes().iter().fold(fault.error, Error::with_note);
        Fault { error: placed.place().cloned().into_iter().fold(error, Error::at), ..fault }
    }

    /// Plans to visit each block after those that dominate it, with just their values in scope.
    fn plan_body(&mut self, body: Body) {
        let blocks = self.func[body].blocks();
        if let &[block] = blocks {
            return self.steps.push(Step::Block(block));
        }
        let tree = Dominators::new(&Cfg::of_body(self.func, body));
        let mut preorder = tree.reverse_postorder().to_vec();
        tree.reverse_postorder().iter().for_each(|&node| preorder[tree.preorder(node) as usize] = node);
        let (start, mut path) = (self.steps.len(), Vec::new());
        for node in preorder {
            while path.pop_if(|above| !tree.dominates(*above, node)).is_some() {
                self.steps.push(Step::Release);
            }
            path.push(node);
            self.steps.extend([Step::Mark, Step::Block(blocks[node as usize])]);
        }
        self.steps.extend(path.iter().map(|_| Step::Release));
        if tree.reverse_postorder().len() < blocks.len() {
            self.steps.push(Step::Reveal(body));
            let unreached = blocks.iter().zip(0 as Node..).filter(|&(_, node)| !tree.is_reachable(node));
            self.steps.extend(unreached.map(|(&block, _)| Step::Block(block)));
        }
        self.steps[start..].reverse();
    }

    fn enter_arm(&mut self, op: Op, arm: usize) {
        let func = self.func;
        if arm > 0 {
            self.around.pop();
        }
        let position = self.around.len();
        let mut continuing = self.around.last().and_then(|outer| outer.continuing);
        self.marks.push(self.defined.len() as u32);
        if func[op].kind == OpKind::Loop && arm == 1 {
            continuing = Some(position);
            func[func.arm(op, 0)].params().iter().for_each(|&param| self.show(param));
        }
        self.positions[op.index()] = Some(position as u32);
        self.around.push(Around { arm, continuing });
        let after = if arm + 1 < func[op].bodies().len() { Step::Arm(op, arm + 1) } else { Step::End(op) };
        self.steps.extend([after, Step::Release]);
        self.plan_body(func[op].bodies()[arm]);
    }

    fn enter_block(&mut self, block: Block) -> Result<(), Fault> {
        let data = &self.func[block];
        require!(data.first().is_some(), "a block is empty, without even a terminator");
        for (&param, index) in data.params().iter().zip(0..) {
            self.define(param, Def::Param(block, index))?;
            self.require_values(param)?;
        }
        self.steps.push(Step::Ops(data.first()));
        Ok(())
    }

    fn check_ops(&mut self, mut next: Option<Op>) -> Result<(), Fault> {
        while let Some(op) = next {
            let data = &self.func[op];
            next = data.next();
            if !self.checks_only_control {
                self.check_op(op, data).map_err(|fault| self.place(fault, op))?;
            } else if next.is_none() || data.kind.is_structured() {
                self.check_direction(op, data).map_err(|error| self.place(error.into(), op))?;
            }
            if data.kind.is_structured() {
                self.steps.extend([Step::Ops(next), Step::Arm(op, 0)]);
                break;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn check_op(&mut self, op: Op, data: &'m OpData) -> Result<(), Fault> {
        let kind = data.kind;
        for &operand in &data.operands {
            match self.in_scope.get(self.func.position_of(operand)) {
                Some(true) => {}
                _ if operand.is_global() => self.reached.global(operand)?,
                _ => return Err(self.out_of_scope(kind, operand).into()),
            }
        }
        if data.location != Location::NONE {
            check_location(self.cx, self.reached, data.location)?;
        }
        if self.func.has_records() {
            self.check_records(op)?;
        }
        if kind.is_terminator() != data.next().is_none() {
            require!(data.next().is_none(), "`{}` ends its block, but more follows it", kind.name());
            return Err(invalid(format_args!(
                "a block ends with `{}`, which is not a terminator",
                kind.name()
            ))
            .into());
        }
        if let Some(result) = data.result() {
            self.define(result, Def::Result(op, 0))?;
        }
        self.check_direction(op, data)?;
        if kind == OpKind::FunctionCall {
            let starts_there = data.operands.first().is_some_and(|callee| self.entry_points.contains(callee));
            require!(!starts_there, "an entry point can't be called");
        }
        Ok(check_instruction(self.cx, self.func, data)?)
    }

    /// Checks where an op sends control, if it does.
    #[inline(always)]
    fn check_direction(&self, op: Op, data: &OpData) -> Result<(), Error> {
        match data.kind {
            kind if kind.is_control() => self.check_control(op, data),
            kind if kind.ends_invocation() => self.require_way_out(kind, None),
            _ => Ok(()),
        }
    }

    /// Records refer weakly, so their values may be gone or out of scope.
    fn check_records(&mut self, op: Op) -> Result<(), Fault> {
        let (cx, ext_inst) =
            (self.cx, grammar::instruction(Opcode::ExtInst).map_or(&[][..], |it| it.operands));
        for record in self.func.records(op) {
            let (globals, locals) =
                (record.operands.iter().filter(|it| it.is_global()), record.operands.iter());
            self.reached.globals(globals.copied())?;
            require!(
                locals.copied().all(|it| it.is_global() || self.func.owns(it)),
                "a record names a value of another function"
            );
            check_location(cx, self.reached, record.location)?;
            operands::check(cx, "record", ext_inst, &record.operands, &[record.instruction])?;
        }
        Ok(())
    }

    fn define_results(&mut self, op: Op, data: &OpData) -> Result<(), Fault> {
        for (&result, index) in data.results().iter().zip(0..) {
            self.define(result, Def::Result(op, index))?;
            self.require_values(result)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn define(&mut self, value: Value, def: Def) -> Result<(), Fault> {
        let data = &self.func[value];
        require!(
            data.def() == def,
            "{} has been replaced, but what defined it is still there",
            self.describe(value)
        );
        self.reached.ty(data.ty)?;
        self.reached.decorations(data.decorations)?;
        self.show(value);
        Ok(())
    }

    #[inline(always)]
    fn show(&mut self, value: Value) {
        self.in_scope[value.index()] = true;
        self.defined.push(value.index() as u32);
    }

    fn require_values(&self, value: Value) -> Result<(), Error> {
        let ty = self.func[value].ty;
        require!(
            types::has_values(self.cx, ty),
            "{} is `{}`, which has no values",
            self.describe(value),
            self.cx.type_name(ty)
        );
        Ok(())
    }

    #[cold]
    fn out_of_scope(&self, kind: OpKind, value: Value) -> Error {
        let (func, user) = (self.func, self.cx.op_name(kind));
        if !func.owns(value) {
            return invalid(format_args!("`{user}` uses a value of another function"));
        }
        let error = |why: &str| invalid(format_args!("`{user}` uses {}, which {why}", self.describe(value)));
        if let Def::Alias(_) = func[value].def() {
            return error("has been replaced").with_help("call `resolve_aliases` after replacing values");
        }
        if func.def_block(value).is_none() {
            return error("nothing defines");
        }
        let error = error("is not in scope")
            .with_help("define it first, or pass it on as a result of `exit` or as an argument of a branch");
        match func.def_op(value).and_then(|op| self.cx.place(func[op].location)) {
            Some(place) => error.with_note(format!("it is defined at {place}")),
            None => error,
        }
    }

    /// A value in the user's terms.
    pub fn describe(&self, value: Value) -> String {
        let (cx, func) = (self.cx, self.func);
        if value.is_global() {
            return format!("`{}`", cx.global_name(value));
        }
        match (func[value].name, func[value].def()) {
            (Some(name), _) => format!("`%{}`", cx.name(name)),
            (None, Def::Result(op, _)) if func.has_op(op) => {
                format!("a result of `{}`", func[op].kind.name())
            }
            (None, Def::Param(..)) => "a parameter".into(),
            (None, _) => "a value".into(),
        }
    }
}

/// Checks the operands, literals and result of an op that is not control flow.
#[inline(always)]
pub(super) fn check_instruction(cx: &Context, func: &Function, data: &OpData) -> Result<(), Error> {
    match data.kind {
        kind if kind.has_row() => crate::ops::check(cx, func, data),
        kind if kind.is_control() => Ok(()),
        _ => check_generic(cx, data),
    }
}

fn check_generic(cx: &Context, data: &OpData) -> Result<(), Error> {
    let name = data.kind.name();
    let instruction =
        data.kind.instruction().ok_or_else(|| invalid(format_args!("an op is of an unknown kind")))?;
    require!(
        !operands::is_implied(instruction),
        "`{}` can't be an op: the emitter derives it",
        instruction.name
    );
    require!(!operands::declares(instruction), "`{name}` can't stand in a function");
    require!(instruction.has_result || data.result().is_none(), "`{name}` has no result");
    operands::check(cx, name, instruction.operands, &data.operands, cx.literals(data.literals))
}

#[inline]
pub(super) fn check_location(cx: &Context, reached: &mut Reached, location: Location) -> Result<(), Fault> {
    let data = cx.location(location);
    if let Some(line) = data.line {
        reached.global(line.file)?;
        require!(cx.as_str(line.file).is_some(), "a location's file must be a string");
    }
    if let Some(span) = data.span {
        reached.globals(span)?;
    }
    reached.globals(data.scope)?;
    reached.globals(data.inlined_at)
}
