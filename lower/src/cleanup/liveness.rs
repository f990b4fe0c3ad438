//! Which ops and values have an effect, or serve one that has.
//!
//! Most definitions stand before their uses in the arena, so one sweep backwards settles most ops. What the sweep
//! passes over *awaits* a use, which then puts it on a work list.

use crate::FuncContext;
use crate::support::loops::counts_to_bound;
use spirl_ir::{Def, Effects, Function, Handle, KindSet, Op, OpData, OpKind, Port, Spare, Value};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Awaited,
    Live,
}

#[derive(Clone, Copy)]
enum Pending {
    Op(Op),
    Value(Value),
}

/// An op that is live if another is, and the one before it that depends on the same, counted from 1.
#[derive(Clone, Copy)]
struct Dependent(Op, u32);

spirl_ir::pooled!(State, Pending, Dependent);

pub(super) struct Live {
    ops: Spare<bool>,
    values: Spare<State>,
    /// The kinds of all that is live.
    pub kinds: KindSet,
    /// The plain ops that the sweep passed over, and the structured ones that it did not find live in full.
    doubtful: Spare<Op>,
    constructs: Spare<Op>,
    /// The jumps that name each structured op, and the stores into each local.
    dependents: Spare<Dependent>,
    latest_dependent: Spare<u32>,
}

impl Live {
    pub fn of(cx: &FuncContext) -> Self {
        let func = &*cx.func;
        let has_dependents = func.block_bound() > 1 || func.kinds().intersects(&LOCALS);
        let live = Self {
            ops: Spare::filled(false, func.op_bound()),
            values: Spare::filled(State::Unseen, func.value_count() + 1),
            kinds: KindSet::NONE,
            doubtful: Spare::new(),
            constructs: Spare::new(),
            dependents: Spare::new(),
            latest_dependent: Spare::filled(0, if has_dependents { func.op_bound() } else { 0 }),
        };
        let mut search =
            Search { func, live, blocks: Spare::filled(false, func.block_bound()), pending: Spare::new() };
        search.sweep_backwards(cx);
        let live = &search.live;
        let may_not_end = |&op: &Op| {
            let continues = || live.jumps_to(op).filter(|&jump| func[jump].kind == OpKind::Continue).count();
            func[op].kind == OpKind::Loop
                && !live.has_op(op)
                && counts_to_bound(cx, op, continues()).is_none()
        };
        let endless: Vec<Op> = live.constructs.iter().copied().filter(may_not_end).collect();
        endless.into_iter().for_each(|op| search.keep(op));
        search.spread();
        search.live
    }

    #[inline]
    pub fn has_op(&self, op: Op) -> bool {
        self.ops[op.index()]
    }

    /// Whether a value of the function is used.
    #[inline]
    pub fn has_value(&self, value: Value) -> bool {
        self.values[value.index()] == State::Live
    }

    /// The ops that may be dead, jumps aside.
    pub fn doubtful_ops(&self) -> impl Iterator<Item = Op> {
        self.doubtful.iter().chain(self.constructs.iter()).copied()
    }

    /// The structured ops that may have dead results or parameters.
    pub fn doubtful_constructs(&self) -> &[Op] {
        &self.constructs
    }

    /// The jumps that name a structured op.
    pub fn jumps_to(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first_dependent(op), |it| self.dependent(it.1)).map(|it| it.0)
    }

    #[inline]
    fn first_dependent(&self, op: Op) -> Option<Dependent> {
        self.dependent(*self.latest_dependent.get(op.index())?)
    }

    #[inline]
    fn dependent(&self, number: u32) -> Option<Dependent> {
        self.dependents.get((number as usize).wrapping_sub(1)).copied()
    }

    #[inline]
    fn add_dependent(&mut self, op: Op, on: Op) {
        self.dependents.push(Dependent(op, self.latest_dependent[on.index()]));
        self.latest_dependent[on.index()] = self.dependents.len() as u32;
    }
}

const LOCALS: KindSet = KindSet::of(&[OpKind::Variable]).or(KindSet::WITHOUT_ROWS);

struct Search<'a> {
    func: &'a Function,
    live: Live,
    /// Whether a live op is directly in each block.
    blocks: Spare<bool>,
    pending: Spare<Pending>,
}

impl Search<'_> {
    fn sweep_backwards(&mut self, cx: &FuncContext) {
        for (op, data) in self.func.ops_backwards() {
            let is_used = data.result().is_some_and(|result| self.live.has_value(result));
            if !is_used && data.kind.is_control() {
                self.pass_control(op, data);
            } else if is_used || data.kind.effects() != Effects::PURE && self.is_live_by_effect(cx, op, data)
            {
                self.live.ops[op.index()] = true;
                self.follow(data, &data.operands);
            } else {
                data.result().into_iter().for_each(|result| _ = self.is_live_or_awaited(result));
                self.live.doubtful.push(op);
            }
            if !self.pending.is_empty() {
                self.spread();
            }
        }
    }

    /// Whether a value is live. If not, it goes on the work list once it is.
    #[inline(always)]
    fn is_live_or_awaited(&mut self, value: Value) -> bool {
        let state = &mut self.live.values[value.index()];
        if *state != State::Live {
            *state = State::Awaited;
        }
        *state == State::Live
    }

    #[inline(never)]
    fn pass_control(&mut self, op: Op, data: &OpData) {
        let func = self.func;
        let construct = if data.kind.is_structured() {
            let (mut is_any_live, mut are_all_live) = (false, true);
            func.joins(op).for_each(|join| match self.is_live_or_awaited(join) {
                true => is_any_live = true,
                false => are_all_live = false,
            });
            if is_any_live {
                self.keep(op);
            }
            if !are_all_live || !self.live.has_op(op) {
                self.live.constructs.push(op);
            }
            op
        } else {
            self.live.kinds.insert(data.kind);
            let Some(target) = func.target(op) else { return self.keep(op) };
            // Whatever decides whether a live op is left, or where it goes on, is live.
            self.live.add_dependent(op, target);
            if self.live.has_op(target) {
                self.keep(op);
            }
            target
        };
        if data.operands.len() > own_operand_count(data) {
            for (port, sent) in func.sends(op) {
                for (&operand, &join) in data.operands[sent].iter().zip(func.port_values(port)) {
                    if self.is_live_or_awaited(join) {
                        self.use_value(operand);
                        self.keep(construct);
                    }
                }
            }
        }
    }

    fn is_live_by_effect(&mut self, cx: &FuncContext, op: Op, data: &OpData) -> bool {
        match data.kind {
            OpKind::Unreachable => {
                self.live.kinds.insert(data.kind);
                false
            }
            OpKind::Store if !cx.is_volatile(op) => {
                let [pointer, value] = data.unpack();
                let root = self.func.root(cx.cx, pointer);
                match self.func.def_op(root).filter(|_| self.func.is_variable(cx.cx, root)) {
                    Some(local) => {
                        self.live.add_dependent(op, local);
                        self.is_live_or_awaited(root)
                    }
                    // Undef may as well be what is there already.
                    None => !cx.cx.is_undef(value),
                }
            }
            kind => kind.ends_invocation() || cx.effects(op).intersects(Effects::WRITES),
        }
    }

    #[inline(always)]
    fn keep(&mut self, op: Op) {
        if !std::mem::replace(&mut self.live.ops[op.index()], true) {
            self.pending.push(Pending::Op(op));
        }
    }

    #[inline(always)]
    fn use_value(&mut self, value: Value) {
        if std::mem::replace(&mut self.live.values[self.func.place_of(value)], State::Live) == State::Awaited
        {
            self.pending.push(Pending::Value(value));
        }
    }

    /// Notes what a live op needs: these of its operands, and the op around it.
    #[inline(always)]
    fn follow(&mut self, data: &OpData, operands: &[Value]) {
        self.live.kinds.insert(data.kind);
        if !std::mem::replace(&mut self.blocks[data.block().index()], true) {
            self.func.holder(data.block()).into_iter().for_each(|holder| self.keep(holder));
        }
        operands.iter().for_each(|&operand| self.use_value(operand));
    }

    #[inline(never)]
    fn spread(&mut self) {
        while let Some(pending) = self.pending.pop() {
            let op = match pending {
                Pending::Op(op) => op,
                Pending::Value(value) => match self.func[value].def() {
                    Def::Result(op, _) if !self.func[op].kind.is_structured() => op,
                    def => {
                        self.spread_from_join(def);
                        continue;
                    }
                },
            };
            let data = &self.func[op];
            self.live.ops[op.index()] = true;
            self.follow(data, &data.operands[..own_operand_count(data)]);
            let mut next = self.live.first_dependent(op);
            while let Some(Dependent(dependent, earlier)) = next {
                self.keep(dependent);
                next = self.live.dependent(earlier);
            }
        }
    }

    /// Marks what is sent to a parameter, or to a result of a structured op.
    fn spread_from_join(&mut self, def: Def) {
        let func = self.func;
        let (port, position, construct) = match def {
            Def::Result(op, position) => (Port::Results(op), position, Some(op)),
            Def::Param(block, position) => (Port::Params(block), position, func.holder(block)),
            Def::Alias(_) | Def::Detached => return,
        };
        let Some(construct) = construct else { return };
        self.keep(construct);
        let (mut sender, mut next) = (construct, self.live.first_dependent(construct));
        loop {
            if let Some(start) = func.first_sent(sender, port) {
                self.use_value(func[sender].operands[start + position as usize]);
            }
            let Some(Dependent(jump, earlier)) = next else { break };
            (sender, next) = (jump, self.live.dependent(earlier));
        }
    }
}

/// How many of an op's first operands it uses itself, rather than sending them to a port.
#[inline]
pub(super) fn own_operand_count(data: &OpData) -> usize {
    match data.kind {
        OpKind::If | OpKind::Switch | OpKind::RepeatIf | OpKind::RepeatUnless => 1,
        OpKind::Loop | OpKind::Exit | OpKind::Continue | OpKind::Fallthrough | OpKind::Repeat => 0,
        _ => data.operands.len(),
    }
}
