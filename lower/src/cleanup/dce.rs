//! Erases code that has no effect: unused ops, results and parameters, and structured ops around nothing.
//!
//! Everything is dead until shown live, so values that only feed each other round a loop go too, as do
//! stores to a local that is never read. A loop with no effect goes only if it is sure to end.
//!
//! Most definitions stand before their uses in the arena, so one sweep backwards settles most ops. A work
//! list then does the joins, and whatever the sweep met too soon.

use crate::support::loops::counts_to_bound;
use crate::{Changed, FuncContext};
use spirl_ir::{Def, Effects, Function, Handle, KindSet, Op, OpData, OpKind, Operands, Port, Spare, Value};

pub fn dce(cx: &mut FuncContext) -> Changed {
    let mut marks = Liveness::new(cx.func);
    marks.sweep_backwards(cx);
    marks.settle();
    let may_not_end = |&op: &Op| {
        let continues = || marks.jumps_to(op).filter(|&jump| cx.func[jump].kind == OpKind::Continue).count();
        cx.func[op].kind == OpKind::Loop
            && !marks.ops[op.index()]
            && counts_to_bound(cx, op, continues()).is_none()
    };
    let endless: Vec<Op> = marks.constructs.iter().copied().filter(may_not_end).collect();
    endless.into_iter().for_each(|op| marks.op(op));
    marks.spread();
    let Liveness { ops, values, doubtful, constructs, jumps, kinds, .. } = marks;
    let changed = erase_dead(cx.func, &ops, doubtful.iter().chain(constructs.iter()).copied())
        | drop_dead_joins(cx.func, &values, &constructs, &jumps);
    cx.func.set_kinds(kinds);
    changed
}

struct Liveness<'a> {
    func: &'a Function,
    ops: Spare<bool>,
    values: Spare<bool>,
    /// Whether a live op is directly in each block.
    blocks: Spare<bool>,
    kinds: KindSet,
    /// The plain ops that the sweep passed over, and all structured ops.
    doubtful: Spare<Op>,
    constructs: Spare<Op>,
    /// All jumps, each with the one before it that has the same target, and the latest for each target. Both count from 1.
    jumps: Spare<Jump>,
    latest_jump: Spare<u32>,
    /// The stores into each local, which are live once any other use of it is: the local's number and the store's.
    stores: Spare<(u32, u32)>,
    pending_ops: Spare<Op>,
    pending_joins: Spare<Value>,
}

#[derive(Clone, Copy)]
struct Jump(Op, u32);

spirl_ir::pooled!(Jump);

impl<'a> Liveness<'a> {
    fn new(func: &'a Function) -> Self {
        Self {
            func,
            ops: Spare::filled(false, func.op_bound()),
            values: Spare::filled(false, func.value_count()),
            blocks: Spare::filled(false, func.block_bound()),
            kinds: KindSet::NONE,
            doubtful: Spare::new(),
            constructs: Spare::new(),
            jumps: Spare::new(),
            latest_jump: Spare::filled(0, if func.block_bound() > 1 { func.op_bound() } else { 0 }),
            stores: Spare::unused(),
            pending_ops: Spare::new(),
            pending_joins: Spare::new(),
        }
    }

    fn sweep_backwards(&mut self, cx: &FuncContext) {
        let func = self.func;
        for index in (0..func.op_bound()).rev() {
            let Some((op, data)) = func.op_at(index) else { continue };
            let is_live = match data.result() {
                Some(result) if self.values[result.index()] => true,
                _ if data.kind.is_control() => {
                    self.note_control(op, data);
                    continue;
                }
                _ => data.kind.effects() != Effects::PURE && self.is_live_by_effect(cx, op, data),
            };
            if is_live {
                self.ops[index] = true;
                self.blocks[data.block().index()] = true;
                self.kinds.insert(data.kind);
                for operand in data.operands.iter().filter(|operand| !operand.is_global()) {
                    self.values[operand.index()] = true;
                }
            } else {
                self.doubtful.push(op);
            }
        }
    }

    fn note_control(&mut self, op: Op, data: &OpData) {
        if data.kind.is_structured() {
            return self.constructs.push(op);
        }
        self.kinds.insert(data.kind);
        match self.func.target(op) {
            Some(target) => {
                self.jumps.push(Jump(op, self.latest_jump[target.index()]));
                self.latest_jump[target.index()] = self.jumps.len() as u32;
            }
            None => self.op(op),
        }
    }

    fn is_live_by_effect(&mut self, cx: &FuncContext, op: Op, data: &OpData) -> bool {
        match data.kind {
            OpKind::Unreachable => {
                self.kinds.insert(data.kind);
                false
            }
            OpKind::Store if !cx.is_volatile(op) => {
                let [pointer, value] = data.unpack();
                let root = self.func.root(cx.cx, pointer);
                let is_local = !root.is_global() && self.func.is_variable(cx.cx, root);
                if is_local && !self.values[root.index()] {
                    self.stores.push((root.index() as u32, op.index() as u32));
                    return false;
                }
                // Undef may as well be what is there already.
                is_local || !cx.cx.is_undef(value)
            }
            kind => kind.ends_invocation() || cx.effects(op).intersects(Effects::WRITES),
        }
    }

    /// Follows up all that the sweep has marked, and could not itself follow.
    fn settle(&mut self) {
        let func = self.func;
        self.stores.sort_unstable();
        for position in 0..self.stores.len() {
            let (local, store) = self.stores[position];
            func.op_at(store as usize)
                .filter(|_| self.values[local as usize])
                .into_iter()
                .for_each(|(store, _)| self.op(store));
        }
        for position in 0..self.doubtful.len() {
            let op = self.doubtful[position];
            if func[op].result().is_some_and(|result| self.values[result.index()]) {
                self.op(op);
            }
        }
        for position in 0..self.constructs.len() {
            let op = self.constructs[position];
            let mut is_live = false;
            for block in func[op].bodies().iter().map(|&body| func[body].entry()) {
                is_live |= self.blocks[block.index()];
                self.pending_joins
                    .extend(func[block].params().iter().filter(|param| self.values[param.index()]));
            }
            self.pending_joins.extend(func[op].results().iter().filter(|result| self.values[result.index()]));
            if is_live {
                self.op(op);
            }
        }
        self.spread();
    }

    #[inline(always)]
    fn op(&mut self, op: Op) {
        if !std::mem::replace(&mut self.ops[op.index()], true) {
            self.pending_ops.push(op);
        }
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        if value.is_global() || std::mem::replace(&mut self.values[value.index()], true) {
            return;
        }
        match self.func[value].def() {
            Def::Result(op, _) if !self.func[op].kind.is_structured() => self.op(op),
            _ => self.pending_joins.push(value),
        }
    }

    fn jumps_to(&self, op: Op) -> impl Iterator<Item = Op> {
        let jump = |number: u32| self.jumps.get((number as usize).wrapping_sub(1));
        std::iter::successors(jump(self.latest_jump[op.index()]), move |it| jump(it.1)).map(|it| it.0)
    }

    fn spread(&mut self) {
        loop {
            if let Some(op) = self.pending_ops.pop() {
                self.spread_from_op(op);
            } else if let Some(value) = self.pending_joins.pop() {
                self.spread_from_join(value);
            } else {
                break;
            }
        }
    }

    #[inline]
    fn spread_from_op(&mut self, op: Op) {
        let (func, data) = (self.func, &self.func[op]);
        self.kinds.insert(data.kind);
        if !std::mem::replace(&mut self.blocks[data.block().index()], true) {
            func.holder(data.block()).into_iter().for_each(|holder| self.op(holder));
        }
        data.operands[..own_operand_count(data)].iter().for_each(|&operand| self.value(operand));
        if data.kind.is_structured() {
            // Whatever decides whether a live op is left, or where it goes on, is live.
            let mut number = self.latest_jump[op.index()];
            while let Some(&Jump(jump, earlier)) = self.jumps.get((number as usize).wrapping_sub(1)) {
                self.op(jump);
                number = earlier;
            }
        } else if let Some(local) = data
            .result()
            .filter(|_| !self.stores.is_empty() && data.kind.effects().intersects(Effects::UNIQUE))
        {
            let first = self.stores.partition_point(|store| (store.0 as usize) < local.index());
            for position in first..self.stores.partition_point(|store| store.0 as usize <= local.index()) {
                func.op_at(self.stores[position].1 as usize)
                    .into_iter()
                    .for_each(|(store, _)| self.op(store));
            }
        }
    }

    /// Marks what is sent to a parameter, or to a result of a structured op.
    fn spread_from_join(&mut self, value: Value) {
        let func = self.func;
        let (port, position, construct) = match func[value].def() {
            Def::Result(op, position) => (Port::Results(op), position, Some(op)),
            Def::Param(block, position) => (Port::Params(block), position, func.holder(block)),
            Def::Alias(_) | Def::Detached => return,
        };
        let Some(construct) = construct else { return };
        self.op(construct);
        let (mut sender, mut number) = (construct, self.latest_jump[construct.index()]);
        loop {
            let data = &func[sender];
            let start = match data.kind {
                OpKind::If | OpKind::Scope => None,
                OpKind::Exit => matches!(port, Port::Results(_)).then_some(0),
                _ => func.sends(sender).find(|(to, _)| *to == port).map(|(_, sent)| sent.start),
            };
            start.into_iter().for_each(|start| self.value(data.operands[start + position as usize]));
            let Some(&Jump(jump, earlier)) = self.jumps.get((number as usize).wrapping_sub(1)) else { break };
            (sender, number) = (jump, earlier);
        }
    }
}

/// How many of an op's first operands it uses itself, rather than sending them to a port.
#[inline]
fn own_operand_count(data: &OpData) -> usize {
    match data.kind {
        OpKind::If | OpKind::Switch | OpKind::RepeatIf | OpKind::RepeatUnless => 1,
        OpKind::Loop | OpKind::Exit | OpKind::Continue | OpKind::Fallthrough | OpKind::Repeat => 0,
        _ => data.operands.len(),
    }
}

fn erase_dead(func: &mut Function, is_live: &[bool], doubtful: impl Iterator<Item = Op>) -> Changed {
    let is_dead = |&op: &Op| !is_live[op.index()] && !func[op].kind.is_terminator();
    // Records pile up on the next op, which only in the order of the code moves each once or so.
    let dead: Spare<Op> = if func.has_records() {
        func.ops().filter(is_dead).collect()
    } else {
        doubtful.filter(is_dead).collect()
    };
    dead.iter().for_each(|&op| func.erase(op));
    !dead.is_empty()
}

fn drop_dead_joins(func: &mut Function, is_live: &[bool], constructs: &[Op], jumps: &[Jump]) -> Changed {
    let (mut ports, mut shrinks) =
        (Vec::new(), Spare::filled(false, if constructs.is_empty() { 0 } else { func.op_bound() }));
    for &op in constructs.iter().filter(|&&op| func.has_op(op)) {
        let params = func[op].bodies().iter().map(|&body| Port::Params(func[body].entry()));
        for port in params.chain([Port::Results(op)]) {
            if !func.port_values(port).iter().all(|value| is_live[value.index()]) {
                ports.push(port);
                shrinks[op.index()] = true;
            }
        }
    }
    if ports.is_empty() {
        return false;
    }
    for op in constructs.iter().copied().chain(jumps.iter().map(|jump| jump.0)) {
        if func.has_op(op) && shrinks[func.target(op).unwrap_or(op).index()] {
            let data = &func[op];
            let mut kept = Operands::from_slice(&data.operands[..own_operand_count(data)]);
            for (port, sent) in func.sends(op) {
                let pairs = data.operands[sent].iter().zip(func.port_values(port));
                kept.extend(
                    pairs.filter(|(_, receiver)| is_live[receiver.index()]).map(|(&operand, _)| operand),
                );
            }
            *func.operands_mut(op) = kept;
        }
    }
    // Ports shrink last, since their sizes say which operands go where.
    for port in ports {
        let values = func.take_port_values(port);
        values
            .into_iter()
            .filter(|value| is_live[value.index()])
            .for_each(|value| func.attach_to_port(port, value));
    }
    true
}
