//! The stack of open structured ops: opening one, jumping out of it, and closing it with its results.
//!
//! An op's result types are those of the values that its exits carry. A literal among them waits until
//! the op is closed, since a later exit may be the one to give the type.

use crate::args::{Arg, Number};
use crate::literals::{expect_count, not_a_value};
use crate::state::{State, is_complete};
use crate::{Label, Result, ensure, misuse, nothing};
use smallvec::SmallVec;
use spirl_ir::{At, Block, Body, Literals, Op, OpData, OpKind, Operands, Type, Value};
use std::mem::take;

pub type Types = SmallVec<[Type; 4]>;

/// A structured op that is being built.
pub struct Frame {
    pub op: Op,
    pub kind: OpKind,
    /// Where building goes on after the op.
    resume: At,
    /// The first value of the body being built, its parameters aside.
    first_value: usize,
    /// The type of each result, and whether a value rather than a literal gave it.
    results: Option<SmallVec<[(Type, bool); 2]>>,
    /// The types of what an arm's closure returned without getting there, in case no arm does.
    unreached: Types,
    literals: Vec<(Op, usize, Number)>,
    pub is_left: bool,
    /// Whether the body being built is a loop's `continuing`.
    pub in_continuing: bool,
    /// What a counted loop adds to its counter, which is its first parameter.
    pub step: Option<Value>,
    /// The next case of a `switch`, if a `fallthrough` made it early.
    pub next_case: Option<Block>,
}

impl State<'_> {
    /// Inserts a structured op, and makes it the innermost.
    pub fn open(&mut self, kind: OpKind, operands: &[Value]) -> Result<Op> {
        let literals = match kind {
            OpKind::Loop => take(&mut self.loop_hint),
            OpKind::If | OpKind::Switch => take(&mut self.branch_hint),
            _ => Literals::NONE,
        };
        let op = self.insert(OpData::new(kind, operands).with_literals(literals))?;
        self.site.frames.push(Frame {
            op,
            kind,
            resume: self.site.at,
            first_value: 0,
            results: None,
            unreached: Types::new(),
            literals: Vec::new(),
            is_left: false,
            in_continuing: false,
            step: None,
            next_case: None,
        });
        Ok(op)
    }

    /// The innermost open op. Closures nest, so a call that opened one finds it here.
    pub fn frame(&mut self) -> &mut Frame {
        self.site.frames.last_mut().expect("each step that closes an op follows the one that opened it")
    }

    /// Fixes the result types of the innermost op.
    pub fn set_results(&mut self, types: &[Type]) {
        self.frame().results = Some(types.iter().map(|&ty| (ty, true)).collect());
    }

    /// Goes to the start of a body of the innermost op.
    pub fn enter(&mut self, block: Block) {
        (self.site.at, self.site.open) = (At::End(block), true);
        self.frame().first_value = self.func().value_count();
    }

    /// Gives the innermost op another body, and goes there.
    pub fn begin_arm(&mut self) -> Body {
        let (op, early) = (self.frame().op, self.frame().next_case.take());
        let block = early.unwrap_or_else(|| self.func_mut().add_body(op));
        self.enter(block);
        self.func()[block].body()
    }

    /// Ends the current body with an exit, unless control doesn't get there.
    pub fn end_arm(&mut self, args: &[Arg]) -> Result {
        if self.reaches_end()? {
            let frame = self.frame();
            if args.is_empty() && frame.results.as_ref().is_none_or(|results| results.is_empty()) {
                self.exit_plainly()?;
            } else {
                self.exit(self.site.frames.len() - 1, args)?;
            }
        } else if !args.is_empty() {
            let type_of = |arg: &Arg| match *arg {
                Arg::Value(value) => self.known(value),
                Arg::Number(number) => Ok(number.natural),
                other => Err(not_a_value(other)),
            };
            self.frame().unreached = args.iter().map(type_of).collect::<Result<_>>()?;
        }
        self.leave()
    }

    /// Ends an arm of an op without results, which most are.
    fn exit_plainly(&mut self) -> Result {
        let (at, location, frame) = (self.site.at, self.location, self.frame());
        let op = frame.op;
        frame.results.get_or_insert_default();
        frame.is_left = true;
        self.ensure_open(OpKind::Exit)?;
        self.func_mut().insert(at, OpData::jump(OpKind::Exit, op, &[]).located(location));
        self.site.open = false;
        Ok(())
    }

    /// Whether the current block needs a jump to end it. One that follows an endless op is ended here.
    pub fn reaches_end(&mut self) -> Result<bool> {
        let is_dead = self.site.endless.is_some() && self.site.endless == self.func()[self.block()].last();
        if self.site.open && is_dead && !self.site.frames.iter().any(|frame| frame.in_continuing) {
            self.terminate(OpData::new(OpKind::Unreachable, &[]))?;
        }
        Ok(self.site.open)
    }

    /// Takes the values of the current body out of scope.
    pub fn leave(&mut self) -> Result {
        if self.func().has_free_form() {
            self.check_blocks()?;
        }
        let (first, count) = (self.frame().first_value, self.func().value_count());
        self.site.hide(first..count);
        Ok(())
    }

    /// Fails if a raw block of the current body was left without a terminator.
    pub fn check_blocks(&self) -> Result {
        let func = self.func();
        let blocks = func[func[self.block()].body()].blocks();
        let open = blocks.iter().position(|&block| !is_complete(func, block));
        open.map_or(Ok(()), |index| {
            Err(misuse(format!("block {index} of this body, counting its entry as 0, has no terminator"))
                .with_help("end it with a branch, an exit or `ret`"))
        })
    }

    /// Ends the innermost op, and returns its results.
    pub fn close(&mut self) -> Result<Operands> {
        let frame =
            self.site.frames.pop().expect("each step that closes an op follows the one that opened it");
        (self.site.at, self.site.open) = (frame.resume, true);
        self.site.endless = (!frame.is_left).then_some(frame.op);
        if frame.results.as_ref().is_some_and(|results| results.is_empty()) {
            return Ok(Operands::new());
        }
        let types = frame.results.map_or(frame.unreached, |all| all.iter().map(|&(ty, _)| ty).collect());
        for (exit, index, number) in frame.literals {
            let constant = self.literal(number, types[index])?;
            self.func_mut()[exit].operands[index] = constant;
        }
        Ok(types.iter().map(|&ty| self.func_mut().add_result(frame.op, ty)).collect())
    }

    /// Leaves the open op at `depth` with these results.
    pub fn exit(&mut self, depth: usize, args: &[Arg]) -> Result {
        self.check_jump(depth)?;
        let mut results = self.site.frames[depth].results.take();
        let slots = results.get_or_insert_with(|| SmallVec::from_elem((Type::VOID, false), args.len()));
        expect_count("the results of every arm and exit", slots.len(), args.len())?;
        let mut operands = Operands::new();
        for (&arg, (ty, is_firm)) in args.iter().zip(slots) {
            match arg {
                Arg::Value(value) => {
                    let found = self.check(value)?;
                    if *is_firm {
                        self.expect("this result, as in the other arms and exits,", *ty, found)?;
                    } else {
                        self.check_sized(found, "a result")?;
                    }
                    (*ty, *is_firm) = (found, true);
                }
                Arg::Number(number) if !*is_firm && matches!(*ty, Type::VOID | Type::I32) => {
                    *ty = number.natural
                }
                Arg::Number(_) => {}
                other => return Err(not_a_value(other)),
            }
            operands.push(if let Arg::Value(value) = arg { value } else { nothing() });
        }
        let exit = self.terminate(OpData::jump(OpKind::Exit, self.site.frames[depth].op, &operands))?;
        let frame = &mut self.site.frames[depth];
        (frame.results, frame.is_left) = (results, true);
        for (index, &arg) in args.iter().enumerate() {
            if let Arg::Number(number) = arg {
                frame.literals.push((exit, index, number));
            }
        }
        Ok(())
    }

    /// Fails if a jump to the open op at `depth` would leave a `continuing`.
    pub fn check_jump(&self, depth: usize) -> Result {
        let leaves = self.site.frames[depth..].iter().any(|frame| frame.in_continuing);
        ensure(!leaves, || "nothing can jump out of the part of a loop that decides whether it goes on")
    }

    /// Inserts the last op of the current block.
    pub fn terminate(&mut self, data: OpData) -> Result<Op> {
        let is_inside = matches!(self.site.at, At::Before(_));
        ensure(!is_inside, || {
            format!("`{}` ends a block, but the cursor is before another op", data.kind.name())
        })?;
        let op = self.insert(data)?;
        self.site.open = false;
        Ok(op)
    }

    pub fn label(&self, op: Op) -> Label {
        Label { op, func: self.func().value() }
    }

    /// The depth of the open op that a label names.
    pub fn depth_of(&self, label: Label) -> Result<usize> {
        let depth = self.site.frames.iter().rposition(|frame| self.label(frame.op) == label);
        depth.ok_or_else(|| misuse("this label is not that of an op around the call"))
    }

    /// Inserts `if condition { jump }`, which is a guard and has no hints.
    pub fn guard(&mut self, condition: Value, when: bool, jump: impl FnOnce(&mut Self) -> Result) -> Result {
        let op = self.insert(OpData::new(OpKind::If, &[condition]))?;
        let resume = self.site.at;
        let arms = [(); 2].map(|()| self.func_mut().add_body(op));
        self.site.at = At::End(arms[usize::from(when)]);
        self.insert(OpData::jump(OpKind::Exit, op, &[]))?;
        self.site.at = At::End(arms[usize::from(!when)]);
        jump(self)?;
        (self.site.at, self.site.open) = (resume, true);
        Ok(())
    }
}
