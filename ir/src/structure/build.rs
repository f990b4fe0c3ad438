//! Carries out a plan: makes the structured ops, and moves the ops of each block into them.

use super::Merge;
use super::plan::{Plan, Role};
use crate::Spare;
use crate::analysis::Node;
use crate::marks::{self, Marks};
use crate::{At, Block, Body, Context, Function, Literals, Location, Op, OpData, OpKind, Operands, Port};

/// Returns the block that the ops of each node are now in, or `Block::NONE` for one that can't be reached.
pub(super) fn build(
    func: &mut Function,
    cx: &mut Context,
    body: Body,
    plan: &Plan,
    merges: &[Option<Merge>],
    is_in_continuing: bool,
) -> Spare<Block> {
    let first = Task { node: 0, block: func[body].entry(), args: Operands::new(), is_in_continuing };
    let mut builder = Builder {
        func,
        cx,
        plan,
        merges,
        homes: Spare::filled(Block::NONE, plan.nodes.len()),
        ports: Spare::filled(None, plan.nodes.len()),
        loops: Spare::filled(None, plan.nodes.len()),
        tasks: [first].into_iter().collect(),
        old_branches: Spare::new(),
        location: Location::NONE,
        is_in_continuing: false,
    };
    while let Some(task) = builder.tasks.pop() {
        builder.place(task);
    }
    // They stay until now so that their debug records find an op to move to.
    builder.old_branches.iter().for_each(|&branch| builder.func.erase(branch));
    builder.func.erase_later_blocks(body);
    builder.homes
}

/// A node to put at the end of a block, with the values of the parameters that it still has.
struct Task {
    node: Node,
    block: Block,
    args: Operands,
    is_in_continuing: bool,
}

crate::pooled!(Task, Option<Port>);

struct Builder<'a> {
    func: &'a mut Function,
    cx: &'a mut Context,
    plan: &'a Plan,
    merges: &'a [Option<Merge>],
    homes: Spare<Block>,
    /// Where a jump to each node that is not inline goes.
    ports: Spare<Option<Port>>,
    /// The `loop` of each header.
    loops: Spare<Option<Op>>,
    tasks: Spare<Task>,
    old_branches: Spare<Op>,
    /// These two describe the node being placed.
    location: Location,
    is_in_continuing: bool,
}

impl Builder<'_> {
    fn place(&mut self, Task { node, mut block, args, is_in_continuing }: Task) {
        let (plan, old) = (self.plan, self.plan.node(node).block);
        let Some(terminator) = self.func[old].last() else { return };
        (self.location, self.is_in_continuing) = (self.func[terminator].location, is_in_continuing);
        if plan.node(node).is_loop {
            block = self.open_loop(node, block, args);
        } else if node != 0 && !args.is_empty() {
            for (param, arg) in self.func.take_params(old).into_iter().zip(args) {
                // Only damaged input defines a value by itself. The verifier then finds it undefined.
                if self.func.resolve(arg) != param {
                    let marks = Marks::of(self.func, self.cx, param);
                    let arg = marks::replace(self.func, self.cx, At::End(block), marks, arg);
                    self.func.replace(param, arg);
                }
            }
        }
        self.homes[node as usize] = block;
        if node != 0 {
            self.func.move_block_ops(old, At::End(block));
        }
        let followers = plan.after_branch.get(node as usize);
        match self.func[terminator].kind {
            _ if plan.node(node).is_latch => self.repeat(node, terminator, block),
            OpKind::Br => {
                let block = self.open_scopes(block, followers);
                self.take_edge(node, terminator, 0, block);
            }
            OpKind::BrCond => self.make_if(node, terminator, block, followers),
            OpKind::BrTable => self.make_switch(node, terminator, block, followers),
            _ => return,
        }
        self.old_branches.push(terminator);
    }

    #[inline(always)]
    fn append(&mut self, block: Block, data: OpData) -> Op {
        self.func.insert(At::End(block), data.located(self.location))
    }

    fn push_task(&mut self, node: Node, block: Block, args: Operands) {
        self.tasks.push(Task { node, block, args, is_in_continuing: self.is_in_continuing });
    }

    /// Makes `port` the way into `node`, which is then placed in `block`.
    fn receive(&mut self, node: Node, port: Port, block: Block) {
        let old = self.plan.node(node).block;
        let mut args = Operands::new();
        if self.plan.node(node).is_loop {
            // A header's parameters belong to its loop.
            args = self.twins_of_params(old, port);
        } else if !self.func[old].params().is_empty() {
            for param in self.func.take_params(old) {
                self.func.attach_to_port(port, param);
            }
        }
        self.ports[node as usize] = Some(port);
        self.push_task(node, block, args);
    }

    fn twins_of_params(&mut self, block: Block, port: Port) -> Operands {
        let mut twins = Operands::from_slice(self.func[block].params());
        for value in &mut twins {
            *value = self.func.new_value(self.func[*value].ty);
            self.func.attach_to_port(port, *value);
        }
        twins
    }

    /// Nests a `scope` for each follower, the last outermost, and returns the innermost block.
    fn open_scopes(&mut self, mut block: Block, followers: &[Node]) -> Block {
        for &follower in followers.iter().rev() {
            let scope = self.append(block, OpData::new(OpKind::Scope, &[]));
            self.receive(follower, Port::Results(scope), block);
            block = self.func.add_body(scope);
        }
        block
    }

    /// Appends a structured op whose end leads to the first follower, inside scopes for the others.
    fn open(&mut self, block: Block, data: OpData, followers: &[Node]) -> Op {
        let block = self.open_scopes(block, followers.get(1..).unwrap_or_default());
        let op = self.append(block, data);
        match followers.first() {
            Some(&follower) => self.receive(follower, Port::Results(op), block),
            None => self.dead_end(block),
        }
        op
    }

    /// Ends a block whose end can't be reached. In a `continuing`, even that must branch onward.
    fn dead_end(&mut self, block: Block) {
        let data = match self.func.holder(block).filter(|_| self.is_in_continuing) {
            Some(holder) => {
                let results = self.func[holder].results().iter();
                let values: Operands = results.map(|&result| self.cx.undef(self.func[result].ty)).collect();
                OpData::jump(OpKind::Exit, holder, &values)
            }
            None => OpData::new(OpKind::Unreachable, &[]),
        };
        self.append(block, data);
    }

    /// Returns the block of the loop's body.
    fn open_loop(&mut self, header: Node, block: Block, args: Operands) -> Block {
        let hints = self
            .merges
            .get(header as usize)
            .copied()
            .flatten()
            .map_or(Literals::NONE, |merge| merge.loop_hints);
        let data = OpData::from_operands(OpKind::Loop, args).with_literals(hints);
        let op = self.open(block, data, self.plan.after_loop.get(header as usize));
        let [body, continuing] = self.func.add_both_bodies(op);
        self.loops[header as usize] = Some(op);
        for param in self.func.take_params(self.plan.node(header).block) {
            self.func.attach_param(body, param);
        }
        if let Some(start) = self.plan.node(header).continuing {
            let outside = std::mem::replace(&mut self.is_in_continuing, true);
            self.receive(start, Port::Params(continuing), continuing);
            self.is_in_continuing = outside;
        } else {
            let values = self.twins_of_params(body, Port::Params(continuing));
            self.append(continuing, OpData::jump(OpKind::Repeat, op, &values));
        }
        body
    }

    #[inline(always)]
    fn edge_args(&self, branch: Op, edge: usize) -> Operands {
        let data = &self.func[branch];
        Operands::from_slice(&data.operands[data.edges()[edge].args.clone()])
    }

    /// Ends `block` with where an edge goes: the target itself, or a jump to it.
    fn take_edge(&mut self, from: Node, branch: Op, edge: usize, block: Block) {
        let (to, args) = (self.plan.cfg.successors(from)[edge], self.edge_args(branch, edge));
        let port = match self.loops[to as usize].filter(|_| self.plan.is_back_edge(from, to)) {
            Some(op) => Some(Port::Params(self.func.arm(op, 1))),
            None => self.ports[to as usize],
        };
        let jump = match port {
            None => return self.push_task(to, block, args),
            Some(Port::Results(op)) => OpData::jump(OpKind::Exit, op, &args),
            Some(Port::Params(target)) => match self.func.holder(target) {
                Some(op) if self.func[op].kind == OpKind::Loop => OpData::jump(OpKind::Continue, op, &args),
                _ => OpData::fallthrough(self.func[target].body(), &args),
            },
        };
        self.append(block, jump);
    }

    fn repeat(&mut self, latch: Node, branch: Op, block: Block) {
        let targets = self.plan.cfg.successors(latch);
        let back = usize::from(!self.plan.is_back_edge(latch, targets[0]));
        let (kind, operands) = if targets.len() == 1 {
            (OpKind::Repeat, self.edge_args(branch, 0))
        } else {
            let values = self.edge_args(branch, back).into_iter().chain(self.edge_args(branch, 1 - back));
            (
                [OpKind::RepeatIf, OpKind::RepeatUnless][back],
                [self.func[branch].operands[0]].into_iter().chain(values).collect(),
            )
        };
        if let Some(op) = self.loops[targets[back] as usize] {
            self.append(block, OpData::jump(kind, op, &operands).with_literals(self.func[branch].literals));
        }
    }

    /// The `if` or `switch` for a branch: the same condition or selector, and the same hints.
    fn choice(&self, kind: OpKind, branch: Op) -> OpData {
        OpData::new(kind, &self.func[branch].operands[..1]).with_literals(self.func[branch].literals)
    }

    fn make_if(&mut self, node: Node, branch: Op, block: Block, followers: &[Node]) {
        let data = self.choice(OpKind::If, branch);
        // Where the arms never meet, one goes on after the `if`, so that a row of guards stays flat.
        let flat = followers.is_empty().then(|| self.heavier_edge(node));
        let op = if flat.is_some() { self.append(block, data) } else { self.open(block, data, followers) };
        for (edge, mut arm) in self.func.add_both_bodies(op).into_iter().enumerate() {
            if flat == Some(edge) {
                self.append(arm, OpData::jump(OpKind::Exit, op, &[]));
                arm = block;
            }
            self.take_edge(node, branch, edge, arm);
        }
    }

    /// Which of two edges has more code behind it. Of two jumps, one that continues a loop is the main path.
    fn heavier_edge(&self, from: Node) -> usize {
        let plan = self.plan;
        let weight = |edge: usize| match plan.cfg.successors(from)[edge] {
            to if plan.is_inline(from, to) => 1 + plan.dominators.subtree_size(to),
            to => u32::from(plan.is_back_edge(from, to) || plan.node(to).role == Role::Continuing),
        };
        usize::from(weight(1) >= weight(0))
    }

    fn make_switch(&mut self, node: Node, branch: Op, block: Block, followers: &[Node]) {
        let (plan, data) = (self.plan, self.choice(OpKind::Switch, branch));
        let op = self.open(block, data, followers);
        for case in &plan.switches[&node] {
            let (arm, to) = (self.func.add_body(op), plan.cfg.successors(node)[case.edge]);
            let body = self.func[arm].body();
            self.func[body].set_case(case.case.clone());
            if plan.node(to).role == Role::FallenInto && plan.node(to).owner == node {
                let args = self.edge_args(branch, case.edge);
                self.func.operands_mut(op).extend(args);
                self.receive(to, Port::Params(arm), arm);
            } else {
                self.take_edge(node, branch, case.edge, arm);
            }
        }
    }
}
