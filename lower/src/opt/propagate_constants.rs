//! Sparse conditional constant propagation (Wegman and Zadeck, 1991).
//!
//! ```text
//! loop(%x = 1) { if (%x != 1) { continue 2 }; … continue %x }    =>    … with 1 for %x
//! ```
//!
//! Values are assumed constant, and code unreachable, until shown otherwise. That finds what folding
//! can't only round a loop, so a function is looked at only if a loop starts with a constant that it
//! does not simply step or read anew. Uses are replaced, and other passes erase what that leaves.

use crate::sink::fold::{can_fold, evaluate};
use crate::support::loops::next_values;
use crate::{Changed, FuncContext};
use smallvec::SmallVec;
use spirl_ir::analysis::Use;
use spirl_ir::{Def, Effects, Function, Op, OpKind, Operands, Port, SideTable, Value, ValueMap};

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Unreached,
    Constant(Value),
    Varies,
}

pub fn propagate_constants(cx: &mut FuncContext) -> Changed {
    if !cx.func.constructs(|kind| kind == OpKind::Loop).any(|(op, _)| may_carry_constant(cx, op)) {
        return false;
    }
    let (uses, facts) = (cx.uses(), ValueMap::new(cx.func, Fact::Unreached));
    let reached = SideTable::with_bound(cx.func.op_bound());
    let mut solver = Solver { cx, facts, reached, starts: Vec::new(), lowered: Vec::new() };
    for param in Operands::from_slice(solver.cx.func.params()) {
        solver.facts[param] = Fact::Varies;
    }
    solver.starts.extend(solver.cx.func[solver.cx.func.entry()].first());
    loop {
        if let Some(start) = solver.starts.pop() {
            solver.reach(start);
        } else if let Some(value) = solver.lowered.pop() {
            uses.of(value).iter().for_each(|&one| solver.revisit(one));
        } else {
            break;
        }
    }
    let (facts, mut changed) = (solver.facts, false);
    for operand in cx.func.ops_unordered_mut().flat_map(|data| &mut data.operands) {
        if let Fact::Constant(constant) = facts[*operand] {
            (*operand, changed) = (constant, true);
        }
    }
    changed
}

fn may_carry_constant(cx: &FuncContext, op: Op) -> bool {
    let (func, params) = (&*cx.func, cx.func[cx.func.arm(op, 0)].params());
    let repeated = || {
        func[func.arm(op, 1)]
            .last()
            .and_then(|repeat| Some(func[repeat].operands[func.sends(repeat).next()?.1].into()))
    };
    let Some(next) = next_values(func, op).or_else(repeated) else { return false };
    let mut all = func[op].operands.iter().zip(params).zip(next);
    all.any(|((&first, &param), next)| cx.cx.is_constant(first) && !varies(func, next, param, 4))
}

/// Whether the next value of a parameter plainly changes, on some path that the parameter itself does not choose.
fn varies(func: &Function, value: Value, param: Value, depth: u32) -> bool {
    let Some(Def::Result(op, position)) = func.get(value).map(|data| data.def()) else { return false };
    let data = &func[op];
    let depends = |&chooser: &Value| {
        chooser == param || func.def_op(chooser).is_some_and(|test| func[test].operands.contains(&param))
    };
    let is_free = depth > 0 && !data.chooser().iter().any(depends);
    let mut lasts = data
        .bodies()
        .iter()
        .filter_map(|&body| func[func[body].entry()].last())
        .filter(|&last| func.exits(last, op));
    is_step(func, value)
        || is_read(func, value, 3)
        || is_free
            && data.kind == OpKind::Select
            && data.operands[1..].iter().any(|&arm| varies(func, arm, param, depth - 1))
        || is_free && lasts.any(|exit| varies(func, func[exit].operands[position as usize], param, depth - 1))
}

/// Whether a value is made as counters and sums are.
fn is_step(func: &Function, value: Value) -> bool {
    func.def_op(value).is_some_and(|step| {
        matches!(
            func[step].kind,
            OpKind::Loop
                | OpKind::FAdd
                | OpKind::Fma
                | OpKind::IAdd
                | OpKind::ISub
                | OpKind::UDiv
                | OpKind::ShiftLeftLogical
                | OpKind::ShiftRightLogical
                | OpKind::ShiftRightArithmetic
        )
    })
}

/// Whether a value is plainly computed from memory, within `depth` ops.
fn is_read(func: &Function, value: Value, depth: u32) -> bool {
    func.def_op(value).map(|op| &func[op]).is_some_and(|data| match data.kind {
        kind if kind.is_control() || kind == OpKind::Select => false,
        kind if kind.effects().intersects(Effects::READS) => true,
        _ => depth > 0 && data.operands.iter().take(4).any(|&operand| is_read(func, operand, depth - 1)),
    })
}

struct Solver<'a, 'f> {
    cx: &'a mut FuncContext<'f>,
    facts: ValueMap<Fact>,
    reached: SideTable<Op, ()>,
    /// Ops that control has just been found to get to, and values whose facts have just changed.
    starts: Vec<Op>,
    lowered: Vec<Value>,
}

impl Solver<'_, '_> {
    fn fact(&self, value: Value) -> Fact {
        match value.is_global() {
            true if self.cx.cx.is_constant(value) => Fact::Constant(value),
            true => Fact::Varies,
            false => self.facts[value],
        }
    }

    fn meet(&mut self, value: Value, fact: Fact) {
        let old = self.facts[value];
        if fact != Fact::Unreached && fact != old && old != Fact::Varies {
            self.facts[value] = if old == Fact::Unreached { fact } else { Fact::Varies };
            self.lowered.push(value);
        }
    }

    /// Visits straight code, up to the op where control goes elsewhere.
    fn reach(&mut self, start: Op) {
        let mut next = Some(start);
        while let Some(op) = next.filter(|&op| self.reached.insert(op, ()).is_none()) {
            self.visit(op);
            next = self.cx.func[op].next().filter(|_| !self.cx.func[op].kind.is_control());
        }
    }

    fn revisit(&mut self, Use { op, index }: Use) {
        if !self.reached.contains_key(op) {
            return;
        }
        // A jump may carry many values, and only one has changed. It counts once its way is taken.
        let (func, index) = (&*self.cx.func, index as usize);
        let Some((port, sent)) = func.sends(op).find(|(_, sent)| sent.contains(&index)) else {
            return self.visit(op);
        };
        let receiver = func.port_values(port)[index - sent.start];
        if self.facts[receiver] != Fact::Unreached {
            self.meet(receiver, self.fact(func[op].operands[index]));
        }
    }

    fn visit(&mut self, op: Op) {
        let data = &self.cx.func[op];
        if !data.kind.is_control() {
            if let Some(result) = data.result().filter(|&result| self.facts[result] != Fact::Varies) {
                let fact = self.compute(op, result);
                self.meet(result, fact);
            }
            return;
        }
        let mut sends: SmallVec<[_; 2]> = self.cx.func.sends(op).collect();
        if matches!(data.kind, OpKind::If | OpKind::Scope) {
            sends.extend(
                (0..data.bodies().len()).map(|index| (Port::Params(self.cx.func.arm(op, index)), 0..0)),
            );
        }
        let taken = match data.operands.first().map(|&chooser| self.fact(chooser)) {
            Some(Fact::Constant(constant)) => {
                self.cx.cx.as_bits(constant).and_then(|bits| way_taken(self.cx.func, op, bits))
            }
            _ => None,
        };
        for (_, (port, sent)) in
            sends.into_iter().enumerate().filter(|&(way, _)| taken.is_none_or(|taken| taken == way))
        {
            for (position, index) in sent.enumerate() {
                self.meet(
                    self.cx.func.port_values(port)[position],
                    self.fact(self.cx.func[op].operands[index]),
                );
            }
            self.starts.extend(match port {
                Port::Results(op) => self.cx.func[op].next(),
                Port::Params(block) => self.cx.func[block].first(),
            });
        }
    }

    fn compute(&mut self, op: Op, result: Value) -> Fact {
        let data = &self.cx.func[op];
        let constant = |&operand: &Value| {
            if let Fact::Constant(constant) = self.fact(operand) { Some(constant) } else { None }
        };
        if !can_fold(self.cx, op) {
            return Fact::Varies;
        }
        if let (OpKind::Select, &[condition, if_true, if_false]) = (data.kind, &data.operands[..]) {
            return match constant(&condition).and_then(|condition| self.cx.cx.as_bool(condition)) {
                Some(condition) => self.fact(if condition { if_true } else { if_false }),
                None if self.fact(if_true) == self.fact(if_false) => self.fact(if_true),
                None => Fact::Varies,
            };
        }
        let (kind, literals, flags, ty) = (data.kind, data.literals(), data.flags(), self.cx.func[result].ty);
        let operands: Option<Operands> = data.operands.iter().map(constant).collect();
        operands
            .and_then(|operands| evaluate(self.cx, kind, &operands, literals, ty, flags))
            .map_or(Fact::Varies, Fact::Constant)
    }
}

/// Which of its ways an op takes when its first operand has these bits, if that operand chooses.
fn way_taken(func: &Function, op: Op, bits: u64) -> Option<usize> {
    match func[op].kind {
        OpKind::If | OpKind::RepeatIf => Some(usize::from(bits == 0)),
        OpKind::RepeatUnless => Some(usize::from(bits != 0)),
        OpKind::Switch => func.case_for(op, bits),
        _ => None,
    }
}
