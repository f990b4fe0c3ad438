//! The walk before a copy: which variables can be promoted, which of them each structured op must carry,
//! what each loop writes, and what the inliner must know.

use crate::manager::{Facts, Reducers};
use crate::sink::Regions;
use rustc_hash::FxHashMap;
use spirl_ir::analysis::Groups;
use spirl_ir::marks::Marks;
use spirl_ir::ops::effects_of;
use spirl_ir::spv::StorageClass;
use spirl_ir::{
    Contents, Context, Effects, Flags, Func, Function, Handle, List, Op, OpData, OpKind, Role, Spare, Type,
    TypeKind, Value,
};
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// How many operands promotion may add to jumps: this many for each op, and a fixed allowance.
const BUDGET_PER_OP: usize = 8;
const BUDGET: usize = 6000;

/// What of a variable a pointer leads to.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Whole,
    /// A vector's lane, or a matrix's column and perhaps its lane.
    Fixed(u32, Option<u32>),
    /// A vector's lane, chosen at run time.
    Lane(Value),
}

/// A local, or a parameter that points to one.
pub(super) struct Variable {
    pub ty: Type,
    is_promoted: bool,
    /// How many blocks are open at its op.
    depth: u32,
    /// The outermost block that stored it whole, as its depth and start. While that block is open, loads need nothing older.
    cover: Option<(u32, u32)>,
    /// Whether some load has no cover, so that its value must be carried everywhere.
    is_exposed: bool,
    /// Whether its values can't go through phis.
    is_pinned: bool,
    last_store: u32,
    /// How many ops go if it is promoted.
    op_count: u32,
}

/// A structured op, numbered in the order of the walk. The function itself is number 0.
struct Construct {
    start: u32,
    /// How many jumps name it, and how many bodies it has.
    ways: u32,
    written: Range<u32>,
}

#[derive(Clone, Copy)]
struct Pointer(u32, Part);

spirl_ir::pooled!(Variable, Construct, Pointer, Store);

pub(super) struct Scan {
    pub variables: Spare<Variable>,
    /// For each pointer into a variable, its position in `parts`, counted from 1. The last entry is for module-level values.
    pointers: Spare<u32>,
    parts: Spare<Pointer>,
    params: List<Option<u32>>,
    constructs: Spare<Construct>,
    /// The number of each structured op.
    numbers: Spare<u32>,
    carried: Groups<u32>,
    /// The roots of what loops store to. `None` stands for anywhere.
    written: Spare<Option<Value>>,
    /// How many ops are left once its locals are promoted.
    pub size: usize,
    /// How deep its blocks nest.
    pub depth: u32,
    /// Whether it has an op that a `continuing` may not hold.
    pub ends_invocation: bool,
    /// Whether it has any way out but a `return` at its very end.
    pub needs_scope: bool,
    /// For each op, whether a jump from deeper than its own blocks names it.
    left_early: OnceCell<Spare<bool>>,
}

/// The scans of one phase.
pub(super) struct Scans {
    promotes: bool,
    known: FxHashMap<Func, Rc<Scan>>,
    /// The functions that are to be inlined, so that a variable which is passed to one can be promoted.
    pub inlined: FxHashMap<Func, Rc<Scan>>,
}

impl Scans {
    pub fn new(reducers: Reducers) -> Self {
        Self {
            promotes: reducers.has(Reducers::PROMOTE_LOCALS),
            known: FxHashMap::default(),
            inlined: FxHashMap::default(),
        }
    }

    pub fn of(&mut self, id: Func, func: &Function, cx: &Context, facts: &Facts) -> Rc<Scan> {
        let (promotes, inlined) = (self.promotes, &self.inlined);
        let scan = || Scanner::new(func, cx, facts, promotes, inlined).run();
        self.known.entry(id).or_insert_with(|| Rc::new(scan())).clone()
    }

    /// The scan of a function that is not inlined. One without locals and loops needs no walk.
    pub fn of_caller(&mut self, id: Func, func: &Function, cx: &Context, facts: &Facts) -> Rc<Scan> {
        self.known.get(&id).cloned().unwrap_or_else(|| {
            let is_needed = self.promotes && func.may_have(OpKind::Variable) || func.may_have(OpKind::Loop);
            Rc::new(if is_needed {
                Scanner::new(func, cx, facts, self.promotes, &self.inlined).run()
            } else {
                Scan::empty()
            })
        })
    }
}

impl Scan {
    fn empty() -> Self {
        Self {
            variables: Spare::unused(),
            pointers: Spare::unused(),
            parts: Spare::unused(),
            params: List::new(),
            constructs: Spare::unused(),
            numbers: Spare::unused(),
            carried: Groups::default(),
            written: Spare::unused(),
            size: 0,
            depth: 0,
            ends_invocation: false,
            needs_scope: false,
            left_early: OnceCell::new(),
        }
    }

    #[inline(always)]
    fn lookup(&self, pointer: Value) -> Option<Pointer> {
        let last = self.pointers.len().wrapping_sub(1);
        let position = *self.pointers.get(std::hint::select_unpredictable(
            pointer.is_global(),
            last,
            pointer.index(),
        ))?;
        self.parts.get((position as usize).wrapping_sub(1)).copied()
    }

    /// The promoted variable that a pointer leads into.
    #[inline(always)]
    pub fn promoted(&self, pointer: Value) -> Option<(u32, Part)> {
        let Pointer(variable, part) = self.lookup(pointer)?;
        self.variables[variable as usize].is_promoted.then_some((variable, part))
    }

    /// The promoted variable that a parameter points to.
    pub fn promoted_param(&self, index: usize) -> Option<u32> {
        self.params
            .get(index)
            .copied()
            .flatten()
            .filter(|&variable| self.variables[variable as usize].is_promoted)
    }

    /// Whether the function, or one that it calls, stores to a variable.
    pub fn is_stored(&self, variable: u32) -> bool {
        self.variables[variable as usize].last_store != 0
    }

    /// The variables that a structured op, or else the function, must carry.
    #[inline]
    pub fn carried_by(&self, op: Option<Op>) -> &[u32] {
        self.carried.get(op.and_then(|op| self.numbers.get(op.index())).map_or(0, |&number| number as usize))
    }

    /// Whether a structured op can be left from anywhere but the ends of its own blocks.
    pub fn is_left_early(&self, func: &Function, op: Op) -> bool {
        let all = self.left_early.get_or_init(|| {
            let mut all = Spare::filled(false, func.op_bound());
            for (jump, _) in func.terminators().filter(|(_, data)| data.kind == OpKind::Exit) {
                let target = func.target(jump).filter(|&target| func.parent(jump) != Some(target));
                target.into_iter().for_each(|target| all[target.index()] = true);
            }
            all
        });
        all[op.index()]
    }

    /// The roots that a loop stores to.
    pub fn written_by(&self, op: Op) -> &[Option<Value>] {
        let range = &self.constructs[self.numbers[op.index()] as usize].written;
        &self.written[range.start as usize..range.end as usize]
    }
}

/// A construct that stores to a variable.
#[derive(Clone, Copy)]
struct Store {
    construct: u32,
    variable: u32,
    /// Whether the construct lies within the variable's cover.
    is_covered: bool,
}

struct Scanner<'a> {
    func: &'a Function,
    cx: &'a Context,
    facts: &'a Facts,
    promotes: bool,
    inlined: &'a FxHashMap<Func, Rc<Scan>>,
    scan: Scan,
    /// A clock that ticks at each block and structured op.
    step: u32,
    /// The open blocks, each with its start and the number of its construct.
    blocks: Spare<(u32, u32)>,
    /// When the innermost open loop began, or zero.
    loop_start: u32,
    stores: Spare<Store>,
    budget: usize,
}

impl<'a> Scanner<'a> {
    fn new(
        func: &'a Function,
        cx: &'a Context,
        facts: &'a Facts,
        promotes: bool,
        inlined: &'a FxHashMap<Func, Rc<Scan>>,
    ) -> Self {
        let scan = Scan {
            variables: Spare::new(),
            pointers: Spare::filled(0, func.value_count() + 1),
            parts: Spare::new(),
            constructs: Spare::new(),
            numbers: Spare::filled(0, func.op_bound()),
            written: Spare::new(),
            ..Scan::empty()
        };
        let (blocks, stores, budget) = (Spare::new(), Spare::new(), BUDGET + BUDGET_PER_OP * func.op_count());
        Self { func, cx, facts, promotes, inlined, scan, step: 1, blocks, loop_start: 0, stores, budget }
    }

    fn run(mut self) -> Scan {
        let func = self.func;
        self.scan.constructs.push(Construct { start: 1, ways: 1, written: 0..0 });
        self.scan.params = func.params().iter().map(|&param| self.declare(param, false)).collect();
        // The open constructs, each with the `loop_start` around it.
        let mut open = Spare::<(u32, u32)>::new();
        let mut block = func.entry();
        self.enter(&open);
        let mut next = func[block].first();
        loop {
            while let Some(op) = next {
                let data = &func[op];
                next = data.next();
                if data.kind.is(Role::NUMERIC) {
                    continue;
                } else if !data.kind.is_control() {
                    self.op(op, data);
                    continue;
                }
                self.control(op, &mut open);
                if data.kind.is_structured() {
                    block = func.arm(op, 0);
                    self.enter(&open);
                    next = func[block].first();
                }
            }
            self.blocks.pop();
            if let Some(following) = func[block].following() {
                self.enter(&open);
                (block, next) = (following, func[following].first());
                continue;
            }
            let Some((holder, (number, loop_start))) = func.holder(block).zip(open.pop()) else { break };
            self.scan.constructs[number as usize].written.end = self.scan.written.len() as u32;
            (block, next, self.loop_start) = (func[holder].block(), func[holder].next(), loop_start);
        }
        self.scan.needs_scope |=
            func[func.entry()].last().is_none_or(|last| func[last].kind != OpKind::Return);
        self.finish()
    }

    fn enter(&mut self, open: &[(u32, u32)]) {
        self.step += 1;
        self.blocks.push((self.step, open.last().map_or(0, |it| it.0)));
        self.scan.depth = self.scan.depth.max(self.blocks.len() as u32);
    }

    fn control(&mut self, op: Op, open: &mut Vec<(u32, u32)>) {
        let data = &self.func[op];
        self.escape(&data.operands);
        let Scan { constructs, numbers, written, .. } = &mut self.scan;
        if data.kind.is_structured() {
            self.step += 1;
            open.push((constructs.len() as u32, self.loop_start));
            numbers[op.index()] = constructs.len() as u32;
            let (ways, written) = (data.bodies().len() as u32, written.len() as u32);
            constructs.push(Construct { start: self.step, ways, written: written..written });
            self.loop_start = if data.kind == OpKind::Loop { self.step } else { self.loop_start };
        } else {
            let target = self.func.target(op);
            constructs[target.map_or(0, |target| numbers[target.index()] as usize)].ways += 1;
            self.scan.needs_scope |= target.is_none() && self.blocks.len() > 1;
        }
    }

    #[inline(always)]
    fn op(&mut self, op: Op, data: &OpData) {
        let (kind, operands) = (data.kind, &data.operands[..]);
        let local = operands.first().and_then(|&pointer| self.scan.lookup(pointer));
        let mut others = operands;
        match (kind, local) {
            (OpKind::Load | OpKind::Store, Some(Pointer(variable, part)))
                if !data.has_memory_order(self.cx) && Marks::of_op(self.func, op).can_move(self.cx) =>
            {
                self.access(variable, kind == OpKind::Store, matches!(part, Part::Whole), data);
                return self.escape(&operands[1..]);
            }
            (OpKind::Variable, _) => {
                _ = data.result().and_then(|pointer| self.declare(pointer, !operands.is_empty()))
            }
            (OpKind::FunctionCall, _) => others = self.call(data),
            (_, Some(base)) if kind.is(Role::CHAIN) && self.chain(op, base).is_some() => {
                others = &operands[1..]
            }
            _ => {}
        }
        self.escape(others);
        if !kind.is(Role::CHAIN) && kind.effects() != Effects::PURE {
            self.scan.ends_invocation |= kind.ends_invocation();
            if self.loop_start != 0 {
                self.note_write(data);
            }
        }
    }

    /// A variable whose pointer is used in any other way stays in memory.
    #[inline(always)]
    fn escape(&mut self, operands: &[Value]) {
        for &operand in operands {
            if let Some(Pointer(variable, _)) = self.scan.lookup(operand) {
                self.scan.variables[variable as usize].is_promoted = false;
            }
        }
    }

    fn note_write(&mut self, data: &OpData) {
        let (func, cx) = (self.func, self.cx);
        if data.kind == OpKind::Load && !self.facts.volatility.of(func, cx, data) {
            return;
        }
        let effects = effects_of(cx, func, data);
        let root = match data.pointer().filter(|_| data.kind == OpKind::Store) {
            _ if !effects.intersects(Effects::READS | Effects::WRITES) => return,
            _ if self.facts.volatility.of(func, cx, data) => None,
            Some(pointer) => Some(func.root(cx, pointer)),
            None if Regions::written_by(data.kind, effects) == Regions::NONE => return,
            None => None,
        };
        self.scan.written.push(root);
    }

    fn add_pointer(&mut self, pointer: Value, variable: u32, part: Part) {
        self.scan.parts.push(Pointer(variable, part));
        self.scan.pointers[pointer.index()] = self.scan.parts.len() as u32;
    }

    fn declare(&mut self, pointer: Value, is_initialized: bool) -> Option<u32> {
        let (cx, data) = (self.cx, &self.func[pointer]);
        let (StorageClass::Function, ty) = cx.as_pointer(data.ty)? else { return None };
        let is_plain =
            Marks::new(Flags::NONE, data.decorations).can_move(cx) && !cx.holds(ty, Contents::VOLATILE);
        (self.promotes && is_plain).then_some(())?;
        let unjoinable = match (self.facts.joins_anything, self.facts.has_physical_pointers) {
            (true, _) => Contents::default(),
            (_, true) => Contents::HANDLE,
            _ => Contents::HANDLE | Contents::POINTER,
        };
        self.add_pointer(pointer, self.scan.variables.len() as u32, Part::Whole);
        let depth = self.blocks.len() as u32;
        self.scan.variables.push(Variable {
            ty,
            is_promoted: true,
            depth,
            cover: self.blocks.last().filter(|_| is_initialized).map(|block| (depth, block.0)),
            // The caller may read what a parameter points to.
            is_exposed: depth == 0,
            is_pinned: cx.holds(ty, unjoinable),
            last_store: 0,
            op_count: 1,
        });
        Some(self.scan.variables.len() as u32 - 1)
    }

    /// Follows an access chain into a vector or matrix. Other composites are split, or stay in memory.
    fn chain(&mut self, op: Op, Pointer(variable, outer): Pointer) -> Option<()> {
        let (cx, data, whole) = (self.cx, &self.func[op], self.scan.variables[variable as usize].ty);
        let fixed = |index: Value| cx.as_u32(index);
        let part = match (cx.type_kind(whole), outer, data.as_plain_chain()?.indices) {
            (TypeKind::Vector { .. }, Part::Whole, &[index]) if !cx.is_constant(index) => Part::Lane(index),
            (TypeKind::Vector { .. } | TypeKind::Matrix { .. }, Part::Whole, &[index]) => {
                Part::Fixed(fixed(index)?, None)
            }
            (TypeKind::Matrix { .. }, Part::Whole, &[column, lane]) => {
                Part::Fixed(fixed(column)?, Some(fixed(lane)?))
            }
            (TypeKind::Matrix { .. }, Part::Fixed(column, None), &[lane]) => {
                Part::Fixed(column, Some(fixed(lane)?))
            }
            _ => return None,
        };
        if let Part::Fixed(first, second) = part {
            std::iter::once(first).chain(second).try_fold(whole, |ty, index| cx.part_within(ty, index))?;
        }
        Marks::of_op(self.func, op).can_move(cx).then_some(())?;
        self.add_pointer(data.result()?, variable, part);
        Some(())
    }

    /// A variable that is passed to a function which is inlined is accessed as the parameter is there.
    fn call<'o>(&mut self, data: &'o OpData) -> &'o [Value] {
        let Some((callee, arguments)) = data.as_call() else { return &data.operands };
        let Some(callee) = self.cx.as_function(callee).and_then(|callee| self.inlined.get(&callee)) else {
            return arguments;
        };
        for (index, &argument) in arguments.iter().enumerate() {
            match (self.scan.lookup(argument), callee.promoted_param(index)) {
                (Some(Pointer(variable, Part::Whole)), Some(param)) => {
                    self.access(variable, callee.is_stored(param), false, data)
                }
                _ => self.escape(&[argument]),
            }
        }
        &[]
    }

    #[inline]
    fn access(&mut self, number: u32, is_store: bool, is_whole: bool, data: &OpData) {
        let (variable, blocks) = (&mut self.scan.variables[number as usize], &self.blocks[..]);
        let is_open =
            |(depth, start): (u32, u32)| blocks.get(depth as usize - 1).is_some_and(|block| block.0 == start);
        variable.op_count += 1;
        if !variable.cover.is_some_and(is_open) {
            variable.is_exposed |= !(is_store && is_whole);
            variable.cover = blocks.last().map(|block| (blocks.len() as u32, block.0));
        }
        if !is_store {
            return;
        }
        let last_store = std::mem::replace(&mut variable.last_store, self.step);
        if last_store < self.loop_start {
            self.scan.written.push(data.pointer().map(|pointer| self.func.root(self.cx, pointer)));
        }
        let cover_depth = variable.cover.map_or(0, |(depth, _)| depth as usize);
        for (depth, &(_, construct)) in blocks.iter().enumerate().skip(variable.depth as usize).rev() {
            // An earlier store in this construct has told it, and all around it.
            if !variable.is_promoted || self.scan.constructs[construct as usize].start <= last_store {
                break;
            }
            self.stores.push(Store { construct, variable: number, is_covered: depth >= cover_depth });
        }
        variable.is_promoted &= self.stores.len() <= self.budget;
    }

    fn finish(mut self) -> Scan {
        let Scan { variables, constructs, size, carried, .. } = &mut self.scan;
        self.stores.retain(|store| store.is_covered || variables[store.variable as usize].is_exposed);
        let mut spent = 0;
        for store in self.stores.iter() {
            let variable = &mut variables[store.variable as usize];
            let cost =
                if variable.is_promoted { constructs[store.construct as usize].ways as usize } else { 0 };
            variable.is_promoted &= !variable.is_pinned && spent + cost <= self.budget;
            spent += if variable.is_promoted { cost } else { 0 };
        }
        *size = self.func.op_count();
        for variable in variables.iter_mut().filter(|variable| variable.depth > 0) {
            // A pointer or handle that may never have been stored has no undef to stand for it.
            variable.is_promoted &= !(variable.is_pinned && variable.is_exposed);
            *size = size.saturating_sub(if variable.is_promoted { variable.op_count as usize } else { 0 });
        }
        let kept = self.stores.iter().filter(|store| variables[store.variable as usize].is_promoted);
        let pairs: Spare<_> = kept.map(|store| (store.construct, store.variable)).collect();
        if !pairs.is_empty() {
            *carried = Groups::new(constructs.len(), &pairs);
        }
        self.scan
    }
}
