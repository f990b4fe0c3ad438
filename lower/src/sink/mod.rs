//! The sink: ops enter a function through a stack of small reducers.
//!
//! ```text
//! op  ->  known conditions  ->  fold  ->  numbering, or memory  ->  the function
//! ```
//!
//! An op that folds or has a twin is taken back at once, and its maker gets the value that stands for it.
//! A structured op is [simplified](control) when it ends. Code must arrive in its own order, so that all
//! that a reducer remembers from an open block dominates the next op.

mod conditions;
mod control;
pub mod fold;
mod memory;
mod numbering;

pub use memory::Regions;
pub use numbering::are_twins;

use crate::manager::Reducers;
use crate::{Changed, FuncContext};
use conditions::Conditions;
use control::Jumps;
use fold::{Classes, Look};
use memory::Memory;
use numbering::Numbering;
use spirl_ir::analysis::Region;
use spirl_ir::{
    At, Block, Effects, Handle, Head, Literals, Location, Op, OpData, OpKind, Spare, Type, Value, ValueData,
};

/// The blocks whose values are in scope.
struct OpenBlocks(Spare<bool>);

impl OpenBlocks {
    #[inline(always)]
    fn has(&self, block: Block) -> bool {
        self.0.get(block.index()) == Some(&true)
    }

    #[inline]
    fn set(&mut self, block: Block, is_open: bool) {
        if block.index() >= self.0.len() {
            self.0.resize(2 * block.index() + 32, false);
        }
        self.0[block.index()] = is_open;
    }
}

/// An op with a result that has just been appended.
#[derive(Clone, Copy)]
struct Made {
    op: Op,
    result: Value,
    ty: Type,
    look: Look,
}

pub struct Sink<'a> {
    /// The function being made.
    pub cx: FuncContext<'a>,
    /// The block at whose end the next op goes.
    pub block: Block,
    /// How many of the open blocks are a `continuing`, which must keep its way to its end.
    pub continuing_depth: u32,
    /// Whether any reducer has done anything.
    pub changed: Changed,
    /// Whether ops were made that another phase could take further.
    pub left_work: bool,
    reducers: Reducers,
    open: OpenBlocks,
    classes: Classes,
    conditions: Conditions,
    numbering: Numbering,
    memory: Memory,
    jumps: Jumps,
    /// At most how many ops have been moved out of ops around them.
    moved: usize,
}

impl<'a> Sink<'a> {
    /// A sink at the start of an empty function, that expects about this many ops.
    pub fn new(cx: FuncContext<'a>, reducers: Reducers, op_count: usize) -> Self {
        let (block, remembered) = (cx.func.entry(), if reducers.has(Reducers::CSE) { op_count } else { 0 });
        let mut sink = Self {
            cx,
            block,
            continuing_depth: 0,
            changed: false,
            left_work: false,
            reducers,
            open: OpenBlocks(Spare::new()),
            classes: Classes::default(),
            conditions: Conditions::default(),
            numbering: Numbering::with_capacity(remembered * 2 / 3),
            memory: Memory::with_capacity(remembered / 8),
            jumps: Jumps::with_capacity(op_count),
            moved: 0,
        };
        sink.open.set(block, true);
        sink
    }

    #[inline(always)]
    pub fn has(&self, reducer: Reducers) -> bool {
        self.reducers.has(reducer)
    }

    /// Appends an op with a result like `model`. Returns what stands for that, and the op if it stays.
    #[inline(always)]
    pub fn value(&mut self, head: Head, operands: &[Value], model: &ValueData) -> (Value, Option<Op>) {
        let look = self.classes.look_at(&self.cx, operands);
        let (op, result) = self.cx.func.append(self.block, head, operands, Some(model));
        let made = Made { op, result: result.expect("it has a model"), ty: model.ty, look };
        match fold::may_fold(&self.cx, head.kind, operands, look) {
            true => self.fold(made),
            false => self.settle(made, head.kind, head.literals, operands),
        }
    }

    #[inline(never)]
    fn fold(&mut self, mut made: Made) -> (Value, Option<Op>) {
        let (op, look) = (made.op, &mut made.look);
        if let Some(condition) = self.cx.func[op].chooser() {
            self.cx.func.operands_mut(op)[0] = self.condition(condition);
            *look = self.classes.look_at(&self.cx, &self.cx.func[op].operands);
        }
        if self.has(Reducers::FOLD)
            && let Some(value) =
                fold::reduce(&mut self.cx, &mut self.classes, look, op, made.result, &mut self.changed)
        {
            return self.take_back(op, value);
        }
        let data = &self.cx.func[op];
        self.settle(made, data.kind, data.literals(), &data.operands.clone())
    }

    /// Keeps an op that does not fold, unless it has a twin or memory is known to hold its result.
    #[inline(always)]
    fn settle(
        &mut self,
        made: Made,
        kind: OpKind,
        literals: Literals,
        operands: &[Value],
    ) -> (Value, Option<Op>) {
        const IMPURE: Effects =
            Effects::READS.and(Effects::WRITES).and(Effects::CONVERGENT).and(Effects::UNIQUE);
        let Made { op, result, ty, look } = made;
        if self.has(Reducers::CSE) {
            let is_plain = kind.has_own_effects(literals) && !kind.effects().intersects(IMPURE);
            let effects = if is_plain { Effects::PURE } else { self.effects_out_of_line(op) };
            let known = match effects.intersects(IMPURE) {
                true => self.memory.read(&mut self.cx, &self.open, op, result, effects),
                false => self.numbering.twin(
                    &mut self.cx,
                    &self.open,
                    op,
                    numbering::hash(kind, literals, operands, ty),
                ),
            };
            if let Some(value) = known {
                return self.take_back(op, value);
            }
        }
        self.classes.note(result, kind, look);
        (result, Some(op))
    }

    #[inline(never)]
    fn effects_out_of_line(&self, op: Op) -> Effects {
        self.cx.effects(op)
    }

    #[inline(never)]
    fn take_back(&mut self, op: Op, stand_in: Value) -> (Value, Option<Op>) {
        self.changed = true;
        self.cx.func.retract(op);
        (stand_in, None)
    }

    /// Appends an op that a reducer has made.
    pub fn make(
        &mut self,
        location: Location,
        kind: OpKind,
        ty: Type,
        operands: &[Value],
        literals: &[u32],
    ) -> Value {
        let literals = self.cx.cx.intern_literals(literals);
        self.value(Head { literals, ..Head::new(kind, location) }, operands, &ValueData::new(ty)).0
    }

    /// Appends an op that has no result and is not control flow. Returns it if it stays.
    pub fn effect(&mut self, head: Head, operands: &[Value]) -> Option<Op> {
        let op = self.cx.func.append(self.block, head, operands, None).0;
        if self.has(Reducers::CSE) && self.memory.write(&mut self.cx, &self.open, op, &mut self.changed) {
            self.changed = true;
            self.cx.func.retract(op);
            return None;
        }
        Some(op)
    }

    /// Appends a structured op, a `return`, or a jump that names an op.
    #[inline(always)]
    pub fn control(&mut self, head: Head, operands: &[Value]) -> Op {
        let op = self.cx.func.append(self.block, head, operands, None).0;
        self.memory.end_straight_code();
        head.target.into_iter().for_each(|target| self.note_jump(op, target));
        op
    }

    /// Appends an `if` that does nothing unless its condition is `when`. Returns it, and the empty block of that arm.
    pub fn open_guard(&mut self, location: Location, condition: Value, when: bool) -> (Op, Block) {
        let op = self.control(Head::new(OpKind::If, location), &[condition]);
        let arms = self.cx.func.add_both_bodies(op);
        let onward = Head::jump(OpKind::Exit, op, Location::NONE);
        let exit = self.cx.func.append(arms[usize::from(when)], onward, &[], None).0;
        self.note_jump(exit, op);
        (op, arms[usize::from(!when)])
    }

    /// Appends a `fallthrough` into a case of a `switch`.
    pub fn fall_through(&mut self, switch: Op, case: usize, operands: &[Value], location: Location) -> Op {
        let jump = OpData::fallthrough(self.cx.func[switch].bodies()[case], operands).located(location);
        let op = self.cx.func.insert(At::End(self.block), jump);
        self.note_fallthrough(op, self.cx.func.arm(switch, case));
        op
    }

    /// Goes into a block of a structured op.
    #[inline]
    pub fn enter(&mut self, block: Block) {
        self.block = block;
        self.open.set(block, true);
        self.memory.end_straight_code();
    }

    /// Goes out of the current block, and back to one around it.
    #[inline]
    pub fn leave(&mut self, outer: Block) {
        self.open.set(self.block, false);
        self.block = outer;
        self.memory.end_straight_code();
    }

    /// Whether the current block has its terminator.
    #[inline]
    pub fn is_ended(&self) -> bool {
        let func = &*self.cx.func;
        func[self.block].last().is_some_and(|last| func[last].kind.is_terminator())
    }

    /// A region as a set.
    pub fn regions(&mut self, region: Region) -> Regions {
        self.memory.regions(region)
    }

    /// Forgets what some memory holds, as at the start of a loop that writes there.
    pub fn forget(&mut self, regions: Regions) {
        self.memory.forget(regions);
    }
}
