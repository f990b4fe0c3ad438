//! Restores lexical scope where a value is used outside the body that defines it.
//!
//! ```text
//! loop { %a = …; exit }; use %a    =>    %r = loop { %a = …; exit %a }; use %r
//! ```
//!
//! The value becomes a result of the ops that it must leave, or a parameter of a `continuing`.
//! Pointers and handles can't go through phis, so they are rebuilt at the use, from threaded indices.

use crate::analysis::{Senders, Use};
use crate::spv::{Opcode, StorageClass};
use crate::{At, Block, Contents, Context, Def, Event, Function, Op, OpData, OpKind, Port, SideTable, Value};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;

/// Repairs every use in a structured function. Returns one that some path reaches without the definition.
pub fn repair_scopes(func: &mut Function, cx: &mut Context) -> Option<Use> {
    func.resolve_aliases();
    let mut faults = Vec::new();
    func.walk_in_scope(|op, in_scope| {
        for (&operand, index) in func[op].operands.iter().zip(0..) {
            if !operand.is_global() && !in_scope[operand] {
                faults.push(Use { op, index });
            }
        }
    });
    let undominated = if faults.is_empty() { None } else { Repair::new(func, cx).run(faults) };
    func.prune_records();
    undominated
}

struct Repair<'a> {
    func: &'a mut Function,
    cx: &'a mut Context,
    senders: Senders,
    /// The steps of a walk that each op and block covers.
    op_spans: SideTable<Op, Range<u32>>,
    block_spans: SideTable<Block, Range<u32>>,
    threaded: FxHashMap<(Value, Port), Value>,
    /// Ports with a new value, in the order in which their senders must gain operands.
    unsent: VecDeque<(Value, Port)>,
}

impl<'a> Repair<'a> {
    fn new(func: &'a mut Function, cx: &'a mut Context) -> Self {
        let (mut op_spans, mut block_spans) = (SideTable::with_bound(func.op_bound()), SideTable::new());
        for (event, step) in func.events().zip(1..) {
            match event {
                Event::Op(op) => _ = op_spans.insert(op, step..step + 1),
                Event::Enter(block) => _ = block_spans.insert(block, step..step),
                Event::End(op) => op_spans[op].end = step,
                Event::Leave(block) => block_spans[block].end = step,
            }
        }
        let senders = Senders::new(func);
        Self {
            func,
            cx,
            senders,
            op_spans,
            block_spans,
            threaded: FxHashMap::default(),
            unsent: VecDeque::new(),
        }
    }

    fn run(&mut self, mut faults: Vec<Use>) -> Option<Use> {
        let mut undominated = None;
        let mut next = 0;
        while let Some(&fault) = faults.get(next) {
            next += 1;
            let value = self.func[fault.op].operands[fault.index as usize];
            let Some(way) = self.way_to(value, fault.op) else {
                undominated.get_or_insert(fault);
                continue;
            };
            let rebuilt = way.and_then(|_| self.rebuild(value, fault.op, &mut faults));
            self.func.operands_mut(fault.op)[fault.index as usize] =
                rebuilt.unwrap_or_else(|| self.thread(value, way));
            if !self.send_all() {
                undominated.get_or_insert(fault);
            }
        }
        undominated
    }

    /// How `value` gets to `site`: directly, or last through a port. `None` if it can't.
    fn way_to(&self, value: Value, site: Op) -> Option<Option<Port>> {
        if value.is_global() {
            return Some(None);
        }
        let (func, step) = (&*self.func, self.op_spans[site].start);
        let mut block = func.def_block(value)?;
        let (mut port, mut last_left) = (None, func.def_op(value));
        while !self.block_spans[block].contains(&step) {
            let holder = func.holder(block)?;
            if func[holder].kind == OpKind::Loop && self.block_spans[func.arm(holder, 1)].contains(&step) {
                return Some(last_left.map(|_| Port::Params(func.arm(holder, 1))));
            }
            (block, port, last_left) = (func[holder].block(), Some(Port::Results(holder)), Some(holder));
        }
        last_left.is_none_or(|op| self.op_spans[op].end <= step).then_some(port)
    }

    fn thread(&mut self, value: Value, port: Option<Port>) -> Value {
        let Some(port) = port else { return value };
        *self.threaded.entry((value, port)).or_insert_with(|| {
            let carried = self.func.new_value(self.func[value].ty);
            self.func.attach_to_port(port, carried);
            self.unsent.push_back((value, port));
            carried
        })
    }

    /// Gives senders their new operands. Returns whether all that can run had the value to give.
    fn send_all(&mut self) -> bool {
        let mut all_had_it = true;
        while let Some((value, port)) = self.unsent.pop_front() {
            for index in 0..self.senders.of(port).len() {
                let sender = self.senders.of(port)[index].op;
                let operand = match self.way_to(value, sender) {
                    Some(way) => self.thread(value, way),
                    None => {
                        all_had_it &= self.is_dead_end(sender);
                        self.cx.undef(self.func[value].ty)
                    }
                };
                self.func.operands_mut(sender).push(operand);
            }
        }
        all_had_it
    }

    fn is_dead_end(&self, op: Op) -> bool {
        let before = self.func[op].prev().filter(|&before| self.func[before].kind.is_structured());
        before.is_some_and(|before| self.senders.of(Port::Results(before)).is_empty())
    }

    /// Makes a pointer or handle anew before `site`, or moves a variable to where all can see it.
    fn rebuild(&mut self, value: Value, site: Op, faults: &mut Vec<Use>) -> Option<Value> {
        let Def::Result(op, _) = self.func[value].def() else { return None };
        if self.func[op].kind == OpKind::Variable {
            self.hoist_variable(op, value);
            return Some(value);
        }
        if !self.func.can_rebuild(self.cx, op) {
            return None;
        }
        let copy = self.func.insert_copy(At::Before(site), op);
        self.op_spans.insert(copy, self.op_spans[site].start..self.op_spans[site].start);
        faults.extend((0..self.func[copy].operands.len() as u32).map(|index| Use { op: copy, index }));
        self.func[copy].result()
    }

    fn hoist_variable(&mut self, op: Op, variable: Value) {
        if let Some(initializer) = self.func.operands_mut(op).pop() {
            let store = OpData::new(OpKind::Store, &[variable, initializer]).located(self.func[op].location);
            let store = self.func.insert(At::Before(op), store);
            self.op_spans.insert(store, self.op_spans[op].clone());
        }
        self.func.move_ops(op, op, self.func.start(self.func.entry()));
        self.op_spans[op] = 0..0;
    }
}

impl Function {
    /// Whether `op` makes a logical pointer or a handle, and would make the same one again later.
    #[doc(hidden)]
    pub fn can_rebuild(&self, cx: &Context, op: Op) -> bool {
        let data = &self[op];
        let reads_descriptor = || {
            let pointer = data.operands.first().map(|&pointer| self.type_of(cx, pointer));
            pointer.and_then(|ty| cx.storage_class(ty)) == Some(StorageClass::UniformConstant)
        };
        data.result().is_some_and(|result| cx.holds(self[result].ty, Contents::POINTER | Contents::HANDLE))
            && match data.kind.opcode() {
                Some(Opcode::Load) => reads_descriptor(),
                Some(
                    Opcode::AccessChain
                    | Opcode::InBoundsAccessChain
                    | Opcode::CopyObject
                    | Opcode::SampledImage
                    | Opcode::Image
                    | Opcode::ImageTexelPointer
                    | Opcode::ConvertUToAccelerationStructureKHR,
                ) => true,
                _ => false,
            }
    }
}
