//! Makes the edges of the graph, in one walk over each function.

use super::graph::{Graph, Node};
use super::sources::{self, Rule};
use super::{Nodes, Uniform};
use crate::support::roots;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use spirl_ir::spv::StorageClass;
use spirl_ir::{
    Block, Context, Event, Flags, Func, Function, Module, Op, OpKind, Port, Role, SideTable, Value, ValueMap,
};

/// Something that invocations leave together: a function, a structured op, or the first body of a loop.
struct Region {
    /// The control at its start, and the condition of an `if` or `switch`.
    outside: Node,
    condition: Node,
    /// How its own branches have divided the invocations at the op being visited, and that with `outside`.
    within: Node,
    control: Node,
    /// How they are divided at all jumps so far, and at those that go beyond its end.
    jumps: Node,
    escapes: Node,
    /// The outermost region that a jump in it goes to.
    furthest: usize,
    /// How many loops are open, itself included.
    loops: usize,
    has_fallthrough: bool,
}

struct Walker<'a> {
    module: &'a Module,
    cx: &'a Context,
    id: Func,
    func: &'a Function,
    graph: &'a mut Graph,
    functions: &'a SecondaryMap<Func, Nodes>,
    /// The contents of `Private` and local variables, and of what parameters point to.
    contents: &'a mut FxHashMap<(Option<Func>, Value), Node>,
    roots: ValueMap<Option<Value>>,
    regions: Vec<Region>,
    depths: FxHashMap<Op, usize>,
    /// The first value that was sent to each join, and for `None`, returned.
    first_sent: FxHashMap<Option<Value>, Value>,
}

pub(super) fn connect(module: &Module, graph: &mut Graph, functions: &mut SecondaryMap<Func, Nodes>) {
    let mut contents = FxHashMap::default();
    let mut is_open = roots(module);
    is_open.retain(|&func| module.entry_points.iter().all(|entry| entry.func != func));
    let mut is_called = SecondaryMap::new();
    for &id in module.funcs() {
        let func = &module[id];
        for data in func.ops_unordered().map(|(_, data)| data) {
            for callee in data.operands.iter().filter_map(|&operand| module.cx.as_function(operand)) {
                is_called.insert(callee, ());
                is_open.extend((data.kind != OpKind::FunctionCall).then_some(callee));
            }
        }
        let (cx, roots) = (&module.cx, ValueMap::new(func, None));
        let (regions, depths, first_sent) = Default::default();
        let contents = &mut contents;
        functions[id].control =
            Walker { module, cx, id, func, graph, functions, contents, roots, regions, depths, first_sent }
                .run();
    }
    // Nothing is known of the arguments that come from outside the module, or from an op's callback.
    module.entry_points.iter().for_each(|entry| _ = is_called.insert(entry.func, ()));
    is_open.extend(module.funcs().iter().filter(|&&func| !is_called.contains_key(func)));
    for id in is_open {
        for &param in module[id].params() {
            graph.raise(functions[id].value(param), Uniform::Nowhere);
            contents
                .get(&(Some(id), param))
                .into_iter()
                .for_each(|&node| graph.raise(node, Uniform::Nowhere));
        }
    }
}

impl Walker<'_> {
    fn run(mut self) -> SideTable<Op, Node> {
        let (func, nodes) = (self.func, &self.functions[self.id]);
        let mut control = SideTable::new();
        func.params().iter().for_each(|&param| self.roots[param] = Some(param));
        if func.is_declaration() {
            self.graph.raise(nodes.result, Uniform::Nowhere);
            for &param in func.params() {
                self.escape(param);
            }
        }
        self.open(nodes.entry, Node::UNIFORM, false);
        for event in func.events() {
            match event {
                Event::Enter(block) => self.enter(block),
                Event::Op(op) => {
                    control.insert(op, self.top().control);
                    self.op(op);
                }
                Event::End(_) => self.close(),
                Event::Leave(_) => {}
            }
        }
        control
    }

    fn node(&self, value: Value) -> Node {
        self.functions[self.id].value(self.func.resolve(value))
    }

    fn top(&mut self) -> &mut Region {
        self.regions.last_mut().expect("the function's own region is never closed")
    }

    fn open(&mut self, outside: Node, condition: Node, is_loop: bool) {
        let loops = self.regions.last().map_or(0, |outer| outer.loops) + usize::from(is_loop);
        let (jumps, escapes, furthest) = (self.graph.add(), self.graph.add(), self.regions.len());
        let (within, control) = (Node::UNIFORM, outside);
        self.regions.push(Region {
            outside,
            condition,
            within,
            control,
            jumps,
            escapes,
            furthest,
            loops,
            has_fallthrough: false,
        });
    }

    /// Notes that the invocations that go on from here are divided by `cause` too.
    fn divide(&mut self, cause: Node) {
        let (within, outside) = (self.top().within, self.top().outside);
        let within = self.graph.both(within, cause);
        (self.top().within, self.top().control) = (within, self.graph.both(outside, within));
    }

    /// Notes that the invocations at this point may leave for the end of the region at `depth`.
    fn leave_for(&mut self, depth: usize) {
        let own = self.regions.len() - 1;
        let region = &mut self.regions[own];
        self.graph.flow(region.within, region.jumps);
        if depth < own {
            self.graph.flow(region.within, region.escapes);
            region.furthest = region.furthest.min(depth);
        }
    }

    fn close(&mut self) {
        let Some(region) = self.regions.pop() else { return };
        if region.furthest < self.regions.len() {
            self.divide(region.escapes);
            self.leave_for(region.furthest);
        }
    }

    fn enter(&mut self, block: Block) {
        let func = self.func;
        if func[func[block].body()].entry() != block {
            let unknown = self.graph.add();
            self.graph.raise(unknown, Uniform::Nowhere);
            func[block].params().iter().for_each(|&param| self.graph.flow(unknown, self.node(param)));
            return self.divide(unknown);
        }
        let Some(holder) = func.holder(block) else { return };
        if func[holder].kind == OpKind::Loop && func.arm(holder, 0) != block {
            return self.close();
        }
        let Region { condition, jumps, has_fallthrough, .. } = *self.top();
        self.top().within = Node::UNIFORM;
        self.divide(condition);
        if has_fallthrough {
            self.divide(jumps);
            func[block].params().iter().for_each(|&param| self.graph.flow(jumps, self.node(param)));
        }
        if func[holder].kind == OpKind::Loop {
            let control = self.top().control;
            self.open(control, Node::UNIFORM, false);
        }
    }

    fn condition(&mut self, op: Op) -> Node {
        let node = self.graph.add();
        self.graph.flow(self.node(self.func.operand(op, 0)), node);
        self.graph.cause_mut(node).branch = Some((self.id, op));
        node
    }

    fn op(&mut self, op: Op) {
        let data = &self.func[op];
        if !data.kind.is_control() {
            return self.plain_op(op);
        }
        let control = self.top().control;
        let target = self.func.target(op).and_then(|target| self.depths.get(&target).copied());
        match (data.kind, target) {
            (OpKind::If | OpKind::Switch | OpKind::Scope | OpKind::Loop, _) => {
                let condition = match data.kind {
                    OpKind::Scope => Node::UNIFORM,
                    // What divides the invocations that repeat a loop divides them at its start.
                    OpKind::Loop => self.graph.add(),
                    _ => self.condition(op),
                };
                self.depths.insert(op, self.regions.len());
                self.open(control, condition, data.kind == OpKind::Loop);
            }
            (OpKind::Return, _) => {
                self.leave_for(0);
                data.operands.iter().for_each(|&value| self.arrive(None, value, Some(0)));
            }
            (OpKind::Repeat | OpKind::RepeatIf | OpKind::RepeatUnless, Some(depth)) => {
                if data.kind != OpKind::Repeat {
                    let condition = self.condition(op);
                    self.divide(condition);
                    self.leave_for(depth);
                }
                let Region { within, condition, .. } = *self.top();
                self.graph.flow(within, condition);
            }
            (OpKind::Continue, Some(depth)) => self.leave_for(depth + 1),
            (_, Some(depth)) => {
                self.regions[depth].has_fallthrough |= data.kind == OpKind::Fallthrough;
                self.leave_for(depth);
            }
            _ => {}
        }
        for (port, range) in self.func.sends(op) {
            let region = match port {
                Port::Results(_) => target,
                Port::Params(_) => target.filter(|_| data.kind == OpKind::Continue).map(|depth| depth + 1),
            };
            for (&joined, &sent) in self.func.port_values(port).iter().zip(&data.operands[range]) {
                self.arrive(Some(joined), sent, region);
            }
        }
    }

    /// Sends a value to a join at the end of a region, or to the function's result.
    fn arrive(&mut self, joined: Option<Value>, sent: Value, region: Option<usize>) {
        let node = joined.map_or(self.functions[self.id].result, |joined| self.node(joined));
        self.graph.flow(self.node(sent), node);
        self.escape(sent);
        let Some(depth) = region else { return };
        // Invocations that leave a loop at different times have different values under one name.
        let loops_around = depth.checked_sub(1).map_or(0, |outer| self.regions[outer].loops);
        let leaves_loop = !sent.is_global() && self.top().loops > loops_around;
        if leaves_loop || *self.first_sent.entry(joined).or_insert(sent) != sent {
            self.graph.flow(self.regions[depth].jumps, node);
        }
    }

    fn root(&self, pointer: Value) -> Option<Value> {
        let pointer = self.func.resolve(pointer);
        if pointer.is_global() { Some(pointer) } else { self.roots[pointer] }
    }

    /// The node of the contents of the invocation's own variable that a pointer leads into.
    fn content(&mut self, pointer: Value) -> Option<Node> {
        let storage = self.cx.storage_class(self.func.type_of(self.cx, pointer))?;
        let root = self
            .root(pointer)
            .filter(|_| matches!(storage, StorageClass::Function | StorageClass::Private))?;
        Some(self.content_of((!root.is_global()).then_some(self.id), root))
    }

    fn content_of(&mut self, owner: Option<Func>, root: Value) -> Node {
        *self.contents.entry((owner, root)).or_insert_with(|| self.graph.add())
    }

    /// Notes that anything may be stored through a pointer.
    fn escape(&mut self, pointer: Value) {
        if let Some(content) = self.content(pointer) {
            self.graph.raise(content, Uniform::Nowhere);
        }
    }

    fn plain_op(&mut self, op: Op) {
        let (data, cx) = (&self.func[op], self.cx);
        let (result, control) = (data.result().map_or(Node::UNIFORM, |it| self.node(it)), self.top().control);
        let rule = match (data.kind, data.result()) {
            (OpKind::FunctionCall, _) => return self.call(op, result),
            (OpKind::Variable, Some(pointer)) => {
                self.roots[pointer] = Some(pointer);
                let content = self.content_of(Some(self.id), pointer);
                return data
                    .operands
                    .iter()
                    .for_each(|&initial| self.graph.flow(self.node(initial), content));
            }
            (OpKind::Store, _) => {
                let [pointer, value] = data.unpack();
                if let Some(content) = self.content(pointer) {
                    data.operands.iter().for_each(|&operand| self.graph.flow(self.node(operand), content));
                    self.graph.flow(control, content);
                }
                return self.escape(value);
            }
            (OpKind::Load, _) => {
                let [pointer] = data.unpack();
                let storage = cx.storage_class(self.func.type_of(cx, pointer));
                let content = self.content(pointer);
                content.into_iter().for_each(|content| self.graph.flow(content, result));
                let shared =
                    storage.map_or(Uniform::Nowhere, |it| sources::of_load(cx, it, self.root(pointer)));
                Rule::AtLeast(if content.is_some() { Uniform::Everywhere } else { shared })
            }
            (kind, Some(pointer)) if kind.is(Role::CHAIN) || kind == OpKind::CopyObject => {
                let [base] = data.unpack();
                self.roots[pointer] = self.root(base);
                let is_lane = cx.as_pointer(self.func.type_of(cx, base)).is_some_and(|(_, ty)| {
                    cx.holds(ty, spirl_ir::Contents::GENERIC) && self.content(base).is_some()
                });
                Rule::AtLeast(if is_lane { Uniform::Nowhere } else { Uniform::Everywhere })
            }
            _ => {
                data.operands.iter().for_each(|&operand| self.escape(operand));
                sources::of_op(cx, self.func, data)
            }
        };
        if result == Node::UNIFORM {
            return;
        }
        let (least, most) = match rule {
            _ if data.flags().contains(Flags::NON_UNIFORM) => (Uniform::Nowhere, Uniform::Nowhere),
            Rule::AtLeast(least) => (least, Uniform::Nowhere),
            Rule::AtMost(most) => (Uniform::Everywhere, most),
            Rule::Exactly(level) => (level, level),
        };
        data.operands.iter().for_each(|&operand| self.graph.flow_up_to(self.node(operand), result, most));
        if least > Uniform::Everywhere {
            self.graph.raise(result, least);
            self.graph.cause_mut(result).source = Some((self.id, op));
        }
    }

    fn call(&mut self, op: Op, result: Node) {
        let (Some((callee, arguments)), control) = (self.func[op].as_call(), self.top().control) else {
            return;
        };
        let Some(callee) = self.cx.as_function(callee) else { return };
        let nodes = &self.functions[callee];
        self.graph.flow(control, nodes.entry);
        self.graph.flow(nodes.result, result);
        for (&argument, &param) in arguments.iter().zip(self.module[callee].params()) {
            self.graph.flow(self.node(argument), nodes.value(param));
            let inner = self.content_of(Some(callee), param);
            match self.content(argument) {
                Some(outer) => {
                    self.graph.flow(outer, inner);
                    self.graph.flow(inner, outer);
                }
                None => self.graph.raise(inner, Uniform::Nowhere),
            }
        }
    }
}
