//! Optimises across two stages, of which one's outputs are the other's inputs.
//!
//! Each module has one entry point. Built-ins are left alone, and so is all that transform feedback may capture.

mod accesses;
mod slots;

use crate::Changed;
use crate::cleanup::dead_globals::dead_inputs;
use crate::support::{erase_variables, error_at_use};
use accesses::{Access, How, accesses, slots_read};
use rustc_hash::{FxHashMap, FxHashSet};
use slots::{Leaf, Slot, Varying, varyings};
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::{ExecutionMode, StorageClass};
use spirl_ir::{Context, Error, ErrorKind, Function, Module, OpKind, Type, TypeKind, Value};

/// Two stages that follow each other.
#[doc(hidden)]
#[derive(Debug)]
pub struct Neighbours<'a> {
    pub writer: &'a mut Module,
    pub reader: &'a mut Module,
}

impl Neighbours<'_> {
    fn interface(&self) -> Option<(Vec<Varying>, Vec<Varying>)> {
        varyings(self.writer, StorageClass::Output).zip(varyings(self.reader, StorageClass::Input))
    }

    /// Refuses an input that is used, unless an output of its type is at each of its places.
    pub fn check(&self) -> Result<(), Error> {
        let Some((outputs, inputs)) = self.interface() else { return Ok(()) };
        let written: FxHashMap<Slot, (Value, Type)> = outputs
            .iter()
            .flat_map(|it| it.leaves.iter().map(|leaf| (leaf.slot, (it.variable, leaf.ty))))
            .collect();
        let used: FxHashSet<usize> = accesses(self.reader, &inputs).iter().map(|it| it.varying).collect();
        let [(from, writer), (to, reader)] =
            [&*self.writer, &*self.reader].map(|it| (it.entry_points[0].model, &it.cx));
        for (_, input) in inputs.iter().enumerate().filter(|(index, _)| used.contains(index)) {
            for &Leaf { slot, ty, .. } in &input.leaves {
                let theirs = match written.get(&slot) {
                    Some(&(_, other)) if number_kind(writer, other) == number_kind(reader, ty) => continue,
                    Some(&(output, other)) => {
                        format!(
                            "writes {} there, in `{}`",
                            writer.type_name(other),
                            writer.global_name(output)
                        )
                    }
                    None => "has no output there".to_owned(),
                };
                let message = format!(
                    "the {to} stage's input `{}` has {} at location {}, component {}, and the {from} stage {theirs}",
                    reader.global_name(input.variable),
                    reader.type_name(ty),
                    slot.location,
                    slot.component
                );
                let error = error_at_use(self.reader, input.variable, ErrorKind::Invalid, message);
                return Err(error.with_help("give both the same location, component and type"));
            }
        }
        Ok(())
    }

    /// Where the writer stores only one constant, puts that in place of what the reader loads.
    pub fn forward_constants(&mut self) -> Changed {
        let Some((outputs, inputs)) = self.interface() else { return false };
        let (constants, mut changed) = (constant_outputs(self.writer, &outputs), false);
        for access in
            accesses(self.reader, &inputs).into_iter().filter(|it| it.how == How::Load && it.is_exact)
        {
            let (func, cx) = self.reader.edit(access.func);
            let leaves: Vec<&Leaf> = inputs[access.varying].under(&access.path).collect();
            let bits =
                |leaf: &Leaf| constants.get(&leaf.slot).copied().flatten().filter(|_| is_word(leaf.ty));
            if !leaves.iter().any(|leaf| bits(leaf).is_some()) {
                continue;
            }
            func.resolve_operands(access.op);
            let mut cursor = Cursor::before(func, cx, access.op);
            let copy = cursor.func.insert_copy(cursor.at, access.op);
            let Some(loaded) = cursor.func[copy].result() else { continue };
            let mut numbers = leaves.iter().map(|leaf| (&leaf.path[access.path.len()..], bits(leaf)));
            let ty = cursor.type_of(loaded);
            let new = rebuild(&mut cursor, loaded, ty, &mut numbers);
            func.replace_op(access.op, new);
            changed = true;
        }
        self.reader.funcs().to_vec().into_iter().for_each(|id| self.reader[id].resolve_aliases());
        changed
    }

    /// Erases the reader's unused inputs, and what the writer stores where nothing reads.
    pub fn drop_unread(&mut self) -> Result<Changed, Error> {
        dead_inputs(self.reader)?;
        let modes = self.writer[self.writer.entry_points[0].func].modes();
        let is_captured = modes.iter().any(|mode| mode.kind == ExecutionMode::Xfb);
        let Some((outputs, inputs)) = self.interface().filter(|_| !is_captured) else { return Ok(false) };
        let own = accesses(self.writer, &outputs);
        let mut read = slots_read(self.reader, &inputs, &accesses(self.reader, &inputs));
        read.extend(slots_read(self.writer, &outputs, &own));
        let mut changed = false;
        for access in own.iter().filter(|it| it.how == How::Store) {
            changed |= trim_store(self.writer, access, &outputs[access.varying], &read);
        }

        // An input that is still declared must find its output, written or not.
        let declared: FxHashSet<Slot> =
            inputs.iter().flat_map(|it| &it.leaves).map(|leaf| leaf.slot).collect();
        let stays = |index: usize| {
            outputs[index].leaves.iter().any(|leaf| declared.contains(&leaf.slot))
                || own.iter().any(|it| it.varying == index && matches!(it.how, How::Load | How::Other))
        };
        let going: Vec<usize> = (0..outputs.len()).filter(|&index| !stays(index)).collect();
        for chain in own.iter().rev().filter(|it| it.how == How::Chain && going.contains(&it.varying)) {
            self.writer[chain.func].erase(chain.op);
        }
        erase_variables(self.writer, going.iter().map(|&index| outputs[index].variable));
        self.writer.funcs().to_vec().into_iter().for_each(|id| self.writer[id].prune_records());
        Ok(changed || !going.is_empty())
    }
}

/// Whether a number is a float, and its width.
fn number_kind(cx: &Context, ty: Type) -> (bool, Option<u32>) {
    (matches!(cx.type_kind(ty), TypeKind::Float { .. }), cx.width(ty))
}

/// Narrower types may have no constants.
fn is_word(ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::U32 | Type::I32)
}

/// For each place that is written, the bits of the constant that it always gets, if it does.
fn constant_outputs(module: &mut Module, outputs: &[Varying]) -> FxHashMap<Slot, Option<u64>> {
    let mut constants = FxHashMap::<Slot, Option<u64>>::default();
    let initialized = outputs.iter().filter(|it| !module.cx.global(it.variable).kind.operands().is_empty());
    constants.extend(initialized.flat_map(|it| &it.leaves).map(|leaf| (leaf.slot, None)));
    for access in accesses(module, outputs).into_iter().filter(|it| matches!(it.how, How::Store | How::Other))
    {
        let (func, cx) = module.edit(access.func);
        let stored = (access.how == How::Store && access.is_exact).then(|| func[access.op].operands[1]);
        for leaf in outputs[access.varying].under(&access.path) {
            let bits = stored.and_then(|value| bits_at(func, cx, value, &leaf.path[access.path.len()..]));
            // Between two infinities, interpolation gives NaN.
            let bits = bits.filter(|&bits| leaf.ty != Type::F32 || f32::from_bits(bits as u32).is_finite());
            constants
                .entry(leaf.slot)
                .and_modify(|known| *known = known.filter(|_| *known == bits))
                .or_insert(bits);
        }
    }
    constants
}

fn bits_at(func: &Function, cx: &mut Context, whole: Value, path: &[u32]) -> Option<u64> {
    let part = path.iter().try_fold(whole, |value, &index| {
        let Some(maker) = func.def_op(value).map(|op| &func[op]) else {
            return value.is_global().then(|| cx.constant_part(value, index))?;
        };
        (maker.kind == OpKind::CompositeConstruct).then_some(())?;
        // A vector may be made of shorter ones, whose lanes are not followed.
        let is_vector = cx.lanes(func[value].ty).1 > 1;
        let size = |&it: &Value| if is_vector { cx.lanes(func.type_of(cx, it)).1 as usize } else { 1 };
        let mut parts = maker
            .operands
            .iter()
            .flat_map(|it| std::iter::repeat_n((size(it) == 1).then_some(*it), size(it)));
        parts.nth(index as usize)?
    });
    cx.as_bits(part?)
}

/// A value of type `ty`, made of the next numbers: each a constant, or what its path leads to in `whole`.
fn rebuild<'a>(
    cursor: &mut Cursor,
    whole: Value,
    ty: Type,
    numbers: &mut impl Iterator<Item = (&'a [u32], Option<u64>)>,
) -> Value {
    if cursor.cx.width(ty).is_some() {
        return match numbers.next() {
            Some((_, Some(bits))) => cursor.cx.scalar(ty, bits),
            Some((path @ [_, ..], None)) => cursor.op(OpKind::CompositeExtract, ty, &[whole], path),
            _ => whole,
        };
    }
    let count = cursor.cx.part_count(ty).unwrap_or(0);
    let part = |index| rebuild(cursor, whole, cursor.cx.part_type(ty, index).unwrap_or(Type::U32), numbers);
    let parts: Vec<Value> = (0..count).map(part).collect();
    cursor.op(OpKind::CompositeConstruct, ty, &parts, &[])
}

/// Erases a store of which nothing is read. If some is, the rest becomes zero, and need not be computed.
fn trim_store(module: &mut Module, store: &Access, output: &Varying, read: &FxHashSet<Slot>) -> Changed {
    let (func, cx) = module.edit(store.func);
    let leaves: Vec<&Leaf> = output.under(&store.path).collect();
    let is_dead = |leaf: &&Leaf| !read.contains(&leaf.slot);
    if leaves.iter().all(is_dead) {
        func.erase(store.op);
        return true;
    }
    if !store.is_exact || !leaves.iter().any(is_dead) || !leaves.iter().all(|leaf| is_word(leaf.ty)) {
        return false;
    }
    let (value, mut cursor) = (func[store.op].operands[1], Cursor::before(func, cx, store.op));
    let mut numbers = leaves.iter().map(|leaf| (&leaf.path[store.path.len()..], is_dead(leaf).then_some(0)));
    let ty = cursor.type_of(value);
    let trimmed = rebuild(&mut cursor, value, ty, &mut numbers);
    func.operands_mut(store.op)[1] = trimmed;
    true
}
