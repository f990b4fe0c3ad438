//! Turns local variables into SSA values. This is `promote-locals`.
//!
//! ```text
//! %v = variable 0; if %c { store %v, 1 }; %x = load %v    =>    %x = if %c { exit 1 } else { exit 0 }
//! ```
//!
//! A variable qualifies if it is only loaded and stored, here or in callees that are inlined: whole, or, for
//! a vector or matrix, by parts. Its current value is a *slot*, so a load is a look-up. Structure spares
//! dominance frontiers: the [scan](super::scan) has found what each structured op stores to, every jump
//! brings those values along, and the sink drops the results and parameters on which all paths agree.

use super::copy::Copier;
use super::scan::Part;
use rustc_hash::FxHashMap;
use spirl_ir::marks::Marks;
use spirl_ir::{Decorations, Flags, Op, OpData, OpKind, Operands, Port, Record, Spare, Type, Value};
use std::ops::Range;

/// A variable's position among the slots.
pub(super) type SlotIndex = u32;

pub(super) const NO_SLOT: SlotIndex = SlotIndex::MAX;

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub value: Value,
    pub ty: Type,
    decorations: Decorations,
    /// Its position in `carried`, if that has it. Two parameters may be one variable.
    position: u32,
}

/// A slot that a frame carries, with the value that it has at the start of each arm.
#[derive(Clone, Copy)]
struct Carried(SlotIndex, Value);

spirl_ir::pooled!(Slot, Carried);

#[derive(Default)]
pub(super) struct Locals {
    pub slots: Spare<Slot>,
    /// The slot of each variable of the active function, from its base on.
    pub of_variables: Spare<SlotIndex>,
    carried: Spare<Carried>,
    /// The `DebugDeclare`s of each slot, as models for its `DebugValue`s, with the depth of calls that made each.
    declarations: FxHashMap<SlotIndex, Vec<(usize, Record)>>,
}

/// The slots that a frame carries.
#[derive(Clone, Copy)]
pub(super) struct CarriedRange(u32, u32);

impl CarriedRange {
    #[inline]
    fn positions(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl Copier<'_, '_> {
    /// The slot that a pointer of the source leads into.
    #[inline(always)]
    pub fn slot_of(&self, pointer: Value) -> Option<(SlotIndex, Part)> {
        let (variable, part) = self.active.scan.promoted(pointer)?;
        let slot = self.locals.of_variables[self.active.variables + variable as usize];
        (slot != NO_SLOT).then_some((slot, part))
    }

    pub fn whole_slot_of(&self, pointer: Value) -> Option<SlotIndex> {
        self.slot_of(pointer).filter(|(_, part)| matches!(part, Part::Whole)).map(|(slot, _)| slot)
    }

    /// Gives a `variable` its slot, if it is promoted.
    pub fn declare_local(&mut self, data: &OpData) -> bool {
        let Some((pointer, (variable, _))) =
            data.result().and_then(|it| Some((it, self.active.scan.promoted(it)?)))
        else {
            return false;
        };
        let (ty, decorations) =
            (self.active.scan.variables[variable as usize].ty, self.active.source[pointer].decorations);
        let value = match data.operands.first() {
            Some(&initializer) => self.value(initializer),
            None => self.sink.cx.cx.undef(ty),
        };
        self.locals.of_variables[self.active.variables + variable as usize] =
            self.locals.slots.len() as SlotIndex;
        self.locals.slots.push(Slot { value, ty, decorations, position: u32::MAX });
        self.is_reshaped = true;
        true
    }

    /// Does a load or a store on its slot, if it has one.
    #[inline(always)]
    pub fn access_local(&mut self, op: Op, data: &OpData) -> bool {
        let [pointer] = data.unpack();
        let Some((slot, part)) = self.slot_of(pointer) else { return false };
        let Slot { value: whole, decorations, .. } = self.locals.slots[slot as usize];
        if let Some(result) = data.result() {
            let value =
                if let Part::Whole = part { whole } else { self.read_part(data, whole, part, result) };
            let value = self.with_demands(Marks::of_op(self.active.source, op), value);
            let value = self.with_demands(Marks::new(Flags::NONE, decorations), value);
            self.replace(result, value);
        } else {
            let [_, stored] = data.unpack();
            let stored = self.value(stored);
            let value =
                if let Part::Whole = part { stored } else { self.write_part(data, whole, part, stored) };
            self.assign(slot, value);
        }
        true
    }

    fn read_part(&mut self, load: &OpData, whole: Value, part: Part, result: Value) -> Value {
        let (location, ty) = (self.location(load.location()), self.active.source[result].ty);
        match part {
            Part::Whole => whole,
            Part::Fixed(index, None) => {
                self.sink.make(location, OpKind::CompositeExtract, ty, &[whole], &[index])
            }
            Part::Fixed(column, Some(lane)) => {
                self.sink.make(location, OpKind::CompositeExtract, ty, &[whole], &[column, lane])
            }
            Part::Lane(index) => {
                let index = self.value(index);
                self.sink.make(location, OpKind::VectorExtractDynamic, ty, &[whole, index], &[])
            }
        }
    }

    fn write_part(&mut self, store: &OpData, whole: Value, part: Part, value: Value) -> Value {
        let (location, ty) = (self.location(store.location()), self.sink.cx.type_of(whole));
        match part {
            Part::Whole => value,
            Part::Fixed(index, None) => {
                self.sink.make(location, OpKind::CompositeInsert, ty, &[value, whole], &[index])
            }
            Part::Fixed(column, Some(lane)) => {
                self.sink.make(location, OpKind::CompositeInsert, ty, &[value, whole], &[column, lane])
            }
            Part::Lane(index) => {
                let index = self.value(index);
                self.sink.make(location, OpKind::VectorInsertDynamic, ty, &[whole, value, index], &[])
            }
        }
    }

    /// Gives a slot a value, and tells a debugger.
    #[inline(always)]
    pub fn assign(&mut self, slot: SlotIndex, value: Value) {
        self.locals.slots[slot as usize].value = value;
        if !self.locals.declarations.is_empty() {
            self.record_value(slot, value);
        }
    }

    #[cold]
    fn record_value(&mut self, slot: SlotIndex, value: Value) {
        let declarations = self.locals.declarations.get(&slot).into_iter().flatten();
        self.records.extend(declarations.map(|(_, declaration)| declaration.with_value(value)));
    }

    pub fn declare_for_debugger(&mut self, slot: SlotIndex, declaration: Record) {
        let value = self.locals.slots[slot as usize].value;
        if !self.sink.cx.cx.is_undef(value) {
            self.records.push(declaration.with_value(value));
        }
        let declarations = self.locals.declarations.entry(slot).or_default();
        // A declaration in a loop that is unrolled comes again.
        if !declarations.last().is_some_and(|(_, last)| *last == declaration) {
            declarations.push((self.callers.len(), declaration));
        }
    }

    /// Forgets the names that a callee, which is about to end, gave its caller's variables.
    pub fn forget_declarations_of_params(&mut self) {
        if !self.locals.declarations.is_empty() {
            for slot in &self.locals.of_variables[self.active.variables..] {
                let declarations = self.locals.declarations.get_mut(slot);
                declarations
                    .into_iter()
                    .for_each(|list| list.retain(|&(depth, _)| depth < self.callers.len()));
            }
        }
    }

    /// Starts to carry the slots that a structured op of the source, or else the active function, stores to.
    #[inline]
    pub fn carry(&mut self, op: Option<Op>) -> CarriedRange {
        let Locals { slots, of_variables, carried, .. } = &mut self.locals;
        let start = carried.len() as u32;
        for &variable in self.active.scan.carried_by(op) {
            let index = of_variables[self.active.variables + variable as usize];
            let Some(slot) = slots.get_mut(index as usize) else { continue };
            if slot.position < start
                || carried.get(slot.position as usize).is_none_or(|other| other.0 != index)
            {
                slot.position = carried.len() as u32;
                carried.push(Carried(index, slot.value));
            }
        }
        CarriedRange(start, carried.len() as u32)
    }

    pub fn carry_nothing(&self) -> CarriedRange {
        CarriedRange(self.locals.carried.len() as u32, self.locals.carried.len() as u32)
    }

    #[inline]
    pub fn stop_carrying(&mut self, range: CarriedRange) {
        self.locals.carried.truncate(range.0 as usize);
    }

    /// Appends the values that the carried slots have now.
    #[inline]
    pub fn bring(&self, range: CarriedRange, operands: &mut Operands) {
        for &Carried(slot, _) in &self.locals.carried[range.positions()] {
            operands.push(self.locals.slots[slot as usize].value);
        }
    }

    /// Gives the carried slots the values that they had before their op.
    #[inline]
    pub fn restore(&mut self, range: CarriedRange) {
        for &Carried(slot, value) in &self.locals.carried[range.positions()] {
            self.locals.slots[slot as usize].value = value;
        }
    }

    /// Gives a port one more value for each carried slot.
    #[inline]
    pub fn attach_carried(&mut self, range: CarriedRange, port: Port) {
        for &Carried(slot, _) in &self.locals.carried[range.positions()] {
            let value = self.sink.cx.func.new_value(self.locals.slots[slot as usize].ty);
            self.sink.cx.func.attach_to_port(port, value);
        }
    }

    /// Gives the carried slots the values of a port, or what has come to stand for those.
    #[inline]
    pub fn receive(&mut self, range: CarriedRange, values: &[Value]) {
        for (position, &joined) in range.positions().zip(values) {
            let (Carried(slot, before), value) =
                (self.locals.carried[position], self.sink.cx.func.resolve(joined));
            if value == before {
                self.locals.slots[slot as usize].value = value
            } else {
                self.assign(slot, value)
            }
        }
    }
}
