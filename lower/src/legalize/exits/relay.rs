//! Takes far jumps out one loop, `switch` or `scope` at a time.
//!
//! The construct gains results: a selector, and the values that its far jumps carry, in slots that
//! those of one type share. After it, a guard for each destination in reach completes the jump, and
//! one more passes all others on, so the code added is linear in the jumps and constructs.

use super::Reach;
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::{At, Context, Event, Function, Op, OpData, OpKind, Operands, Type, Value, Walk};

/// A jump's kind and target.
type Destination = (OpKind, Op);
/// The how-manyth value of a type.
type Slot = (Type, usize);

/// A jump that must leave the innermost construct in place of where it is bound.
struct FarJump {
    op: Op,
    /// The numbers of the destinations that it may have. With several, `selector` holds the real one.
    destinations: Vec<u32>,
    selector: Option<Value>,
    carried: Vec<(Slot, Value)>,
}

#[derive(Default)]
struct Traffic {
    exits: Vec<Op>,
    far_jumps: Vec<FarJump>,
}

struct Relay<'a> {
    func: &'a mut Function,
    cx: &'a mut Context,
    traffic: FxHashMap<Op, Traffic>,
    /// Destinations by their number less one, since 0 means that a construct was left in the ordinary way.
    destinations: Vec<(Destination, Vec<Slot>)>,
    numbers: FxHashMap<Destination, u32>,
}

pub(super) fn relay_far_jumps(func: &mut Function, cx: &mut Context) {
    let mut relay = Relay {
        func,
        cx,
        traffic: FxHashMap::default(),
        destinations: Vec::new(),
        numbers: FxHashMap::default(),
    };
    let (mut walk, mut outer, mut reach) = (Walk::new(relay.func), Vec::new(), Reach::default());
    while let Some(event) = walk.next(relay.func) {
        match event {
            Event::Op(op) if relay.func[op].kind.is_structured() => {
                outer.push(reach);
                reach = reach.inside(relay.func, op);
            }
            Event::Op(op) => relay.jump(op, reach),
            Event::End(op) => {
                reach = outer.pop().unwrap_or_default();
                let traffic = relay.traffic.remove(&op).unwrap_or_default();
                if !traffic.far_jumps.is_empty() {
                    walk.resume_at(relay.dispatch_after(op, traffic, reach));
                }
            }
            _ => {}
        }
    }
}

impl Relay<'_> {
    /// Notes a jump with the construct that it leaves first.
    fn jump(&mut self, op: Op, reach: Reach) {
        let (kind, Some(target)) = (self.func[op].kind, self.func.target(op)) else { return };
        // What names an `if` or a case is legal by now.
        let is_legal =
            self.func[target].kind == OpKind::If || kind == OpKind::Fallthrough || reach.allows(kind, target);
        if is_legal && matches!(kind, OpKind::Exit | OpKind::RepeatIf | OpKind::RepeatUnless) {
            self.traffic.entry(target).or_default().exits.push(op);
        } else if !is_legal {
            let number = self.number(op, (kind, target));
            let slots = self.destinations[number as usize - 1].1.iter().copied();
            let carried = slots.zip(self.func[op].operands.iter().copied()).collect();
            self.send_far(FarJump { op, destinations: vec![number], selector: None, carried }, reach);
        }
    }

    fn send_far(&mut self, jump: FarJump, reach: Reach) {
        let first =
            reach.innermost_breakable.expect("a jump is far only because some construct is in its way");
        self.traffic.entry(first).or_default().far_jumps.push(jump);
    }

    fn number(&mut self, jump: Op, destination: Destination) -> u32 {
        *self.numbers.entry(destination).or_insert_with(|| {
            let mut counts = FxHashMap::<Type, usize>::default();
            let slots = self.func[jump].operands.iter().map(|&value| {
                let ty = self.func.type_of(self.cx, value);
                (ty, *counts.entry(ty).and_modify(|count| *count += 1).or_default())
            });
            self.destinations.push((destination, slots.collect()));
            self.destinations.len() as u32
        })
    }

    /// Makes far jumps exits of `op`, and sends them on from after it. Returns the op to go on with.
    fn dispatch_after(&mut self, op: Op, traffic: Traffic, reach: Reach) -> Op {
        let mut numbers: Vec<u32> =
            traffic.far_jumps.iter().flat_map(|jump| &jump.destinations).copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        let (selector, carried) = self.add_results(op, &traffic, numbers.len() == 1);
        let next = self.func[op].next().expect("a structured op is never last");
        let value_in: FxHashMap<Slot, Value> = carried.iter().copied().collect();

        let is_in_reach = |&number: &u32| {
            let ((kind, target), _) = self.destinations[number as usize - 1];
            reach.allows(kind, target)
        };
        let (mut near, mut far): (Vec<u32>, Vec<u32>) = numbers.iter().copied().partition(is_in_reach);
        if far.len() == 1 {
            near.append(&mut far);
        }
        // Where nothing else can follow, the last jump needs no test.
        let is_dead_end = self.func[next].kind == OpKind::Unreachable;
        let untested = near.last().copied().filter(|_| is_dead_end && far.is_empty());
        for number in near {
            let ((kind, target), slots) = &self.destinations[number as usize - 1];
            let jump =
                OpData::jump(*kind, *target, &slots.iter().map(|slot| value_in[slot]).collect::<Operands>());
            if Some(number) == untested {
                self.func.overwrite(next, jump);
                break;
            }
            let condition = if numbers.len() == 1 {
                selector
            } else {
                self.compare(next, OpKind::IEqual, selector, number)
            };
            let jump = self.guard(next, condition, jump);
            self.jump(jump, reach);
        }
        if !far.is_empty() {
            let op = if is_dead_end {
                next
            } else {
                let condition = self.compare(next, OpKind::INotEqual, selector, 0);
                self.guard(next, condition, OpData::new(OpKind::Unreachable, &[]))
            };
            self.send_far(FarJump { op, destinations: far, selector: Some(selector), carried }, reach);
        }
        next
    }

    /// Returns the selector, which is a boolean for a lone destination, and the result for each slot.
    fn add_results(&mut self, op: Op, traffic: &Traffic, is_lone: bool) -> (Value, Vec<(Slot, Value)>) {
        let selector_type = if is_lone { Type::BOOL } else { Type::U32 };
        let unused: Operands =
            self.func[op].results().iter().map(|&result| self.cx.undef(self.func[result].ty)).collect();
        let selector = self.func.add_result(op, selector_type);
        let (mut results, mut fillers, mut positions) = (Vec::new(), Operands::new(), FxHashMap::default());
        for &(slot, value) in traffic.far_jumps.iter().flat_map(|jump| &jump.carried) {
            positions.entry(slot).or_insert_with(|| {
                results.push((slot, self.func.add_result(op, slot.0)));
                // If all bring the same constant, no phi is needed.
                fillers.push(if value.is_global() { value } else { self.cx.undef(slot.0) });
                fillers.len() - 1
            });
        }
        for &exit in &traffic.exits {
            let ordinary = self.cx.scalar(selector_type, 0);
            self.func[exit].operands.extend([ordinary].into_iter().chain(fillers.iter().copied()));
        }
        for jump in &traffic.far_jumps {
            let number = if is_lone { 1 } else { jump.destinations[0] };
            let selector = jump.selector.unwrap_or_else(|| self.cx.scalar(selector_type, number.into()));
            let mut values = fillers.clone();
            jump.carried.iter().for_each(|(slot, value)| values[positions[slot]] = *value);
            self.func.retarget(jump.op, op);
            self.func[jump.op].operands = unused.iter().copied().chain([selector]).chain(values).collect();
        }
        (selector, results)
    }

    fn compare(&mut self, before: Op, kind: OpKind, selector: Value, number: u32) -> Value {
        let number = self.cx.u32(number);
        Cursor::before(self.func, self.cx, before).op(kind, Type::BOOL, &[selector, number], &[])
    }

    /// Inserts `if condition { jump }`, and returns the jump.
    fn guard(&mut self, before: Op, condition: Value, jump: OpData) -> Op {
        let guard = Cursor::before(self.func, self.cx, before).insert(OpData::new(OpKind::If, &[condition]));
        let (taken, other) = (self.func.add_body(guard), self.func.add_body(guard));
        self.func.insert(At::End(other), OpData::jump(OpKind::Exit, guard, &[]));
        self.func.insert(At::End(taken), jump)
    }
}
