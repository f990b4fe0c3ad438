//! Splits a local struct or array into one variable for each part, so that the parts can be promoted.
//!
//! ```text
//! %s = variable; store (access_chain %s, 1), %x    =>    %s1 = variable; store %s1, %x
//! ```
//!
//! Every use must be an access chain with a constant first index, or a load or store of the whole,
//! which becomes one for each part. Parts are split in turn, and made only when they are used.

use crate::manager::POINTER_MOVES;
use crate::support::accesses;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_ir::analysis::Uses;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Op, OpData, OpKind, Operands, Record, Role, Type, TypeKind, Value};

/// The most parts that an aggregate may have and still be split although it is copied whole.
const MAX_COPIED_PARTS: u32 = 64;
/// How many ops splitting may add, for each op of the function.
const BUDGET_PER_OP: usize = 16;

/// A variable to split, with the ops that use it and the debug records that declare it.
struct Aggregate {
    variable: Op,
    users: Vec<Op>,
    records: Vec<(Op, Record)>,
}

pub fn split_aggregates(cx: &mut FuncContext) -> Changed {
    if !has_candidate(cx) {
        return false;
    }
    let uses = cx.uses();
    let mut records: FxHashMap<Value, Vec<(Op, Record)>> = FxHashMap::default();
    let mut pending = Vec::new();
    for op in cx.func.ops() {
        pending.extend(aggregate_of(cx, op).map(|(pointer, _)| (op, pointer)));
        for record in cx.func.records(op) {
            records
                .entry(record.subject().unwrap_or(cx.func.value()))
                .or_default()
                .push((op, record.clone()));
        }
    }
    // Through an address of one part, the others can be reached.
    pending.retain(|&(_, pointer)| match cx.facts.has_physical_pointers {
        true => accesses(cx.func, cx.cx, &uses, pointer).is_some(),
        false => !cx.facts.may_step_pointers || keeps_to_its_parts(cx, &uses, pointer),
    });
    let aggregates = pending.into_iter().rev().map(|(variable, pointer)| Aggregate {
        variable,
        users: uses.of(pointer).iter().map(|one| one.op).collect(),
        records: records.remove(&pointer).unwrap_or_default(),
    });
    let mut pending: Vec<_> = aggregates.collect();
    let (mut changed, limit) = (false, (1 + BUDGET_PER_OP) * cx.func.op_count() + 1000);
    let mut erased = Vec::new();
    while let Some(aggregate) = pending.pop() {
        if let Some((pointer, ty)) = aggregate_of(cx, aggregate.variable)
            && can_split(cx, &aggregate, pointer, ty, limit)
        {
            erased.push(aggregate.variable);
            let mut split = Split {
                cx,
                uses: &uses,
                whole: aggregate,
                pointer,
                ty,
                parts: Vec::new(),
                positions: FxHashMap::default(),
                erased: &mut erased,
            };
            split.rewrite_users();
            pending.extend(split.parts.into_iter().rev().map(|(_, part)| part));
            changed = true;
        }
    }
    // Ops go last, since the records of parts are placed by those that the whole one's stood at.
    erased.into_iter().for_each(|op| cx.func.erase(op));
    changed
}

/// Whether some aggregate has no chain that starts with an index which is computed.
/// Arrays that stay in memory are common, and this sweep costs much less than finding their uses.
fn has_candidate(cx: &FuncContext) -> bool {
    let func = &*cx.func;
    let (mut locals, mut indexed) = (Vec::new(), Vec::new());
    for (op, data) in func.ops_of(|kind| kind == OpKind::Variable || kind.is(Role::CHAIN)) {
        match data.as_plain_chain() {
            Some(chain)
                if chain.base.is_global() || chain.indices.first().is_some_and(|it| it.is_global()) => {}
            Some(chain) => indexed.push(chain.base.index()),
            None => locals.extend(aggregate_of(cx, op)),
        }
    }
    indexed.sort_unstable();
    locals.iter().any(|(pointer, _)| indexed.binary_search(&pointer.index()).is_err())
}

/// Whether no pointer into a local is stepped, cast or copied through, or goes where that could happen.
fn keeps_to_its_parts(cx: &FuncContext, uses: &Uses, local: Value) -> bool {
    let mut pointers = vec![local];
    while let Some(pointer) = pointers.pop() {
        for one in uses.of(pointer) {
            let data = &cx.func[one.op];
            let escapes = match data.kind {
                kind if kind.is(Role::CHAIN) || kind == OpKind::CopyObject => {
                    pointers.extend(data.result());
                    false
                }
                OpKind::Store => one.index != 0,
                OpKind::FunctionCall
                | OpKind::Select
                | OpKind::Variable
                | OpKind::CompositeConstruct
                | OpKind::CompositeInsert => true,
                kind => kind.is_control() || POINTER_MOVES.contains(kind),
            };
            if escapes {
                // A handle has no bytes, and must leave its aggregate.
                return cx
                    .cx
                    .as_pointer(cx.func[local].ty)
                    .is_some_and(|it| cx.cx.holds(it.1, Contents::HANDLE));
            }
        }
    }
    true
}

/// The pointer and type of a variable that holds a struct or an array of known length.
#[inline(always)]
fn aggregate_of(cx: &FuncContext, op: Op) -> Option<(Value, Type)> {
    let pointer = cx.func[op].result().filter(|_| cx.func[op].kind == OpKind::Variable)?;
    let (_, ty) = cx.cx.as_pointer(cx.func[pointer].ty)?;
    let is_aggregate = matches!(cx.cx.type_kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. });
    (is_aggregate
        && cx.cx.part_count(ty).is_some()
        && cx.is_plain(pointer)
        && !cx.cx.holds(ty, Contents::VOLATILE))
    .then_some((pointer, ty))
}

fn can_split(cx: &FuncContext, aggregate: &Aggregate, pointer: Value, ty: Type, limit: usize) -> bool {
    let count = cx.cx.part_count(ty).unwrap_or(0);
    let (mut chains, mut copies) = (0, 0);
    for &op in &aggregate.users {
        let data = &cx.func[op];
        let mut operands = data.operands.iter().map(|&operand| cx.func.resolve(operand));
        if operands.next() != Some(pointer) || operands.clone().any(|operand| operand == pointer) {
            return false;
        }
        let has_constant_index = || {
            operands.clone().next().and_then(|index| cx.cx.as_u32(index)).is_some_and(|index| index < count)
        };
        // A fixed part of a local is the same one for all, so only its chain's other demands matter.
        if !Marks::of_op(cx.func, op).can_move(cx.cx) {
            return false;
        }
        let is_plain_pointer = |result: Value| {
            let data = cx.cx.type_data(cx.func[result].ty);
            matches!(data.kind, TypeKind::Pointer { stride: None, .. })
                && data.decorations == Default::default()
        };
        match data.kind {
            kind if kind.is(Role::CHAIN)
                && has_constant_index()
                && data.result().is_some_and(is_plain_pointer) =>
            {
                chains += 1
            }
            OpKind::Load | OpKind::Store if !data.has_memory_order(cx.cx) => copies += 1,
            _ => return false,
        }
    }
    // What is only copied whole is promoted whole, unless it holds handles, which must never be in a composite.
    (chains > 0 || cx.cx.holds(ty, Contents::HANDLE))
        && (copies == 0 || count <= MAX_COPIED_PARTS)
        && cx.func.op_count() + 2 * copies * count as usize <= limit
}

struct Split<'a, 'f> {
    cx: &'a mut FuncContext<'f>,
    uses: &'a Uses,
    whole: Aggregate,
    pointer: Value,
    ty: Type,
    parts: Vec<(Value, Aggregate)>,
    positions: FxHashMap<u32, usize>,
    erased: &'a mut Vec<Op>,
}

impl Split<'_, '_> {
    fn rewrite_users(&mut self) {
        for op in std::mem::take(&mut self.whole.users) {
            self.cx.func.resolve_operands(op);
            match self.cx.func[op].kind {
                OpKind::Load => self.load(op),
                OpKind::Store => self.store(op),
                _ => self.chain(op),
            }
        }
    }

    fn part_types(&self) -> Vec<(u32, Type)> {
        let count = self.cx.cx.part_count(self.ty).unwrap_or(0);
        (0..count).filter_map(|index| Some((index, self.cx.cx.part_type(self.ty, index)?))).collect()
    }

    /// The variable of a part, and the list of its users.
    fn part(&mut self, index: u32) -> (Value, &mut Vec<Op>) {
        if !self.positions.contains_key(&index) {
            self.positions.insert(index, self.parts.len());
            let part = self.new_part(index);
            self.parts.push(part);
        }
        let (pointer, part) = &mut self.parts[self.positions[&index]];
        (*pointer, &mut part.users)
    }

    fn new_part(&mut self, index: u32) -> (Value, Aggregate) {
        let (whole, ty) = (self.whole.variable, self.cx.cx.part_type(self.ty, index).unwrap_or(self.ty));
        let initializer = self.cx.func[whole].operands.first().map(|&value| self.cx.func.resolve(value));
        let mut cursor = self.cx.before(whole);
        let initializer = initializer.map(|value| {
            cursor
                .cx
                .constant_part(value, index)
                .unwrap_or_else(|| cursor.op(OpKind::CompositeExtract, ty, &[value], &[index]))
        });
        let variable = cursor.insert(OpData::new(OpKind::Variable, initializer.as_slice()));
        let pointer = cursor.func.add_result(variable, cursor.cx.pointer_type(StorageClass::Function, ty));

        let (func, cx) = (cursor.func, cursor.cx);
        func[pointer].decorations = marks::for_part(cx, func[self.pointer].decorations, func[pointer].ty);

        let records: Vec<_> = self
            .whole
            .records
            .iter()
            .filter_map(|(op, record)| Some((*op, record.for_part(cx, pointer, index)?)))
            .collect();
        records.iter().for_each(|(op, record)| func.add_record(*op, record.clone()));
        (pointer, Aggregate { variable, users: Vec::new(), records })
    }

    fn chain(&mut self, op: Op) {
        let (data, uses) = (&self.cx.func[op], self.uses);
        let [_, first] = data.unpack();
        let (index, rest, result) =
            (self.cx.cx.as_u32(first).unwrap_or(0), Operands::from_slice(&data.operands[2..]), data.result());
        let (part, users) = self.part(index);
        match result.filter(|_| rest.is_empty()) {
            Some(result) => {
                users.extend(uses.of(result).iter().map(|one| one.op));
                self.cx.func.replace(result, part);
                self.erased.push(op);
            }
            None => {
                users.push(op);
                *self.cx.func.operands_mut(op) = [part].into_iter().chain(rest).collect();
            }
        }
    }

    fn load(&mut self, op: Op) {
        let mut values = Operands::new();
        for (index, ty) in self.part_types() {
            let pointer = self.part(index).0;
            let load = self.cx.before(op).insert(OpData::new(OpKind::Load, &[pointer]));
            values.push(self.cx.func.add_result(load, ty));
            self.part(index).1.push(load);
        }
        self.cx.func.rewrite(op, OpKind::CompositeConstruct, values, Default::default());
    }

    fn store(&mut self, op: Op) {
        let [_, whole] = self.cx.func[op].unpack();
        for (index, ty) in self.part_types() {
            let pointer = self.part(index).0;
            let mut cursor = self.cx.before(op);
            let value = cursor.op(OpKind::CompositeExtract, ty, &[whole], &[index]);
            let store = cursor.insert(OpData::new(OpKind::Store, &[pointer, value]));
            self.part(index).1.push(store);
        }
        self.erased.push(op);
    }
}
