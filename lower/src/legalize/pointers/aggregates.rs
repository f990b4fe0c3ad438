//! Takes pointers and handles out of structs and arrays, which is where HLSL's front ends leave them.

use super::ports::{ports_of, reshape};
use super::recipes::MAX_WAYS;
use super::rules::Rules;
use crate::support::branches::{as_integer, select};
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::analysis::Uses;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Op, OpData, OpKind, Operands, Port, Role, Type, TypeKind, Value, Walk};

/// The most parts that a composite value may have and still be taken apart.
const MAX_PARTS: u32 = 256;
/// How many ops taking apart may add, for each that the function has and in all.
const BUDGET_PER_OP: usize = 64;
const BUDGET: usize = 20_000;

fn part_types(cx: &Context, rules: Rules, ty: Type) -> Option<Vec<Type>> {
    let count = cx.part_count(ty).filter(|&count| count <= MAX_PARTS && rules.binds_part(cx, ty))?;
    (0..count).map(|index| cx.part_type(ty, index)).collect()
}

fn extract(cursor: &mut Cursor, whole: Value, index: usize, ty: Type) -> Value {
    let whole = cursor.func.resolve(whole);
    match cursor.func.def_op(whole).filter(|&op| cursor.func[op].kind == OpKind::CompositeConstruct) {
        Some(construct) => cursor.func.operand(construct, index),
        None => {
            let constant = cursor.cx.constant_part(whole, index as u32);
            constant.unwrap_or_else(|| cursor.op(OpKind::CompositeExtract, ty, &[whole], &[index as u32]))
        }
    }
}

/// Makes every such composite a `construct` of its parts, and gives its uses those parts.
pub(super) fn take_apart(cx: &mut FuncContext, rules: Rules) -> Changed {
    let limit = BUDGET + BUDGET_PER_OP * cx.func.op_count();
    let mut changed = false;
    while cx.func.op_count() < limit && split_ports(cx, rules) {
        changed = true;
    }
    let mut walk = Walk::new(cx.func);
    while let Some(op) = walk.next_op(cx.func).filter(|_| cx.func.op_count() < limit) {
        cx.func.resolve_operands(op);
        let (before, block, after) = (cx.func[op].prev(), cx.func[op].block(), cx.func[op].next());
        if let Some(value) = by_parts(&mut cx.before(op), rules, op) {
            cx.func.replace_op(op, value);
            // What was made for the parts may be taken apart in turn.
            let first = before.map_or(cx.func[block].first(), |before| cx.func[before].next());
            first.or(after).into_iter().for_each(|first| walk.resume_at(first));
            changed = true;
        }
    }
    changed
}

fn by_parts(cursor: &mut Cursor, rules: Rules, op: Op) -> Option<Value> {
    let (data, ty) = (cursor.func[op].clone(), cursor.func[cursor.func[op].result()?].ty);
    let (&first, path) = (data.operands.first()?, cursor.cx.literals(data.literals()).to_vec());
    if data.kind == OpKind::CompositeExtract {
        let is_known = first.is_global() && (cursor.cx.is_undef(first) || cursor.cx.is_constant(first))
            || cursor.func.def_op(first).is_some_and(|op| cursor.func[op].kind == OpKind::CompositeConstruct);
        let types = part_types(cursor.cx, rules, cursor.type_of(first)).filter(|_| is_known)?;
        let (&index, rest) = path.split_first()?;
        let part = extract(cursor, first, index as usize, types[index as usize]);
        return Some(if rest.is_empty() { part } else { cursor.op(data.kind, ty, &[part], rest) });
    }
    let types = part_types(cursor.cx, rules, ty)?;
    let part = |(index, ty): (usize, Type)| match data.kind {
        OpKind::CopyObject => Some(extract(cursor, first, index, ty)),
        OpKind::Select => {
            let [_, a, b] = data.unpack();
            let [a, b] = [a, b].map(|side| extract(cursor, side, index, ty));
            Some(select(cursor, first, a, b))
        }
        OpKind::CompositeInsert => Some(match path.split_first()? {
            (&step, _) if step as usize != index => extract(cursor, data.named("composite")?, index, ty),
            (_, []) => first,
            (_, rest) => {
                let old = extract(cursor, data.named("composite")?, index, ty);
                cursor.op(data.kind, ty, &[first, old], rest)
            }
        }),
        OpKind::Load if cursor.func.can_rebuild(cursor.cx, op) => {
            let (pointer, index) =
                (cursor.cx.pointer_type(StorageClass::UniformConstant, ty), cursor.cx.u32(index as u32));
            let pointer = cursor.op(OpKind::AccessChain, pointer, &[first, index], &[]);
            Some(cursor.op(OpKind::Load, ty, &[pointer], &[]))
        }
        _ => None,
    };
    let parts: Operands = types.into_iter().enumerate().map(part).collect::<Option<_>>()?;
    Some(cursor.op(OpKind::CompositeConstruct, ty, &parts, &[]))
}

/// Replaces each result or parameter that is such a composite by its parts.
fn split_ports(cx: &mut FuncContext, rules: Rules) -> Changed {
    let func = &*cx.func;
    let ports = func.ops().flat_map(|op| ports_of(func, op));
    let values: Vec<(Port, Value)> =
        ports.flat_map(|port| func.port_values(port).iter().map(move |&it| (port, it))).collect();
    let mut parts: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &(_, value) in &values {
        if let Some(types) = part_types(cx.cx, rules, cx.func[value].ty) {
            parts.insert(value, types.into_iter().map(|ty| cx.func.new_value(ty)).collect());
        }
    }
    if parts.is_empty() {
        return false;
    }
    reshape(
        cx.func,
        cx.cx,
        |value| parts.get(&value).map(Vec::as_slice),
        |cursor, joined, sent| {
            let part = |(index, &part): (usize, &Value)| extract(cursor, sent, index, cursor.func[part].ty);
            parts[&joined].iter().enumerate().map(part).collect()
        },
    );
    // A `continuing` sees the parameters of its loop's body but not its ops, so each use gets its own whole.
    cx.rewrite(|cursor, op| {
        for index in 0..cursor.func[op].operands.len() {
            let old = cursor.func[op].operands[index];
            if let Some(parts) = parts.get(&old) {
                let whole =
                    cursor.insert_value(OpData::new(OpKind::CompositeConstruct, parts), cursor.func[old].ty);
                cursor.func[op].operands[index] = whole;
            }
        }
        None
    });
    true
}

/// Replaces a local that is only ever a copy of an array of descriptors by that array.
pub(super) fn forward_copies(cx: &mut FuncContext, rules: Rules) -> Changed {
    let holds_array = |cx: &FuncContext, op: Op| {
        let pointee =
            cx.func[op].result().and_then(|pointer| rules.bound_pointee(cx.cx, cx.func[pointer].ty));
        cx.func[op].kind == OpKind::Variable && pointee.is_some_and(|ty| rules.binds_part(cx.cx, ty))
    };
    let mut variables: Vec<Op> = cx.func.ops().filter(|&op| holds_array(cx, op)).collect();
    let (uses, count) = (Uses::new(cx.func), variables.len());
    // A copy of a copy can be forwarded once the first has been.
    for _ in 0..super::MAX_ROUNDS {
        variables.retain(|&op| forward_copy(cx, &uses, op).is_none());
    }
    variables.len() < count
}

fn forward_copy(cx: &mut FuncContext, uses: &Uses, variable: Op) -> Option<()> {
    let pointer = cx.func[variable].result()?;
    let (mut pointers, mut store, mut next) = (vec![pointer], None, 0);
    while let Some(&within) = pointers.get(next) {
        next += 1;
        for one in uses.of(within) {
            match cx.func[one.op].kind {
                OpKind::Load => {}
                OpKind::Store if one.index == 0 && within == pointer && store.is_none() => {
                    store = Some(one.op)
                }
                kind if kind.is(Role::CHAIN) => pointers.extend(cx.func[one.op].result()),
                _ => return None,
            }
        }
    }
    let load =
        cx.func.def_op(cx.func[store?].named("value")?).filter(|&op| cx.func[op].kind == OpKind::Load)?;
    let source = cx.func.operand(load, 0);
    if !source.is_global() || cx.cx.storage_class(cx.type_of(source)) != Some(StorageClass::UniformConstant) {
        return None;
    }
    for &chain in &pointers[1..] {
        let (_, pointee) = cx.cx.as_pointer(cx.func[chain].ty)?;
        cx.func[chain].ty = cx.cx.pointer_type(StorageClass::UniformConstant, pointee);
    }
    cx.func.erase(store?);
    cx.func.replace_op(variable, source);
    Some(())
}

/// Turns an index into a local array of pointers or handles into a choice among constant ones.
pub(super) fn enumerate_indices(cx: &mut FuncContext, rules: Rules) -> Changed {
    let changed = cx.rewrite(|cursor, op| {
        let data = cursor.func[op].clone();
        let chain = data.as_plain_chain()?;
        let (&index, rest) =
            chain.indices.split_first().filter(|(index, _)| !cursor.cx.is_constant(**index))?;
        let array = rules.bound_pointee(cursor.cx, cursor.type_of(chain.base))?;
        let is_array = matches!(cursor.cx.type_kind(array), TypeKind::Array { .. });
        let count = cursor.cx.part_count(array).filter(|&count| is_array && count as usize <= MAX_WAYS)?;
        let (index, pointer) = (as_integer(cursor, index, Type::U32), cursor.cx.part_type(array, 0)?);
        let pointer = cursor.cx.pointer_type(cursor.cx.storage_class(cursor.type_of(chain.base))?, pointer);
        // Only a variable's own chain lets it be split.
        super::rules::is_anchor(cursor.cx, cursor.func, chain.base).then_some(())?;
        let ty = cursor.func[data.result()?].ty;
        let mut chosen = None;
        for number in 0..count {
            let number = cursor.cx.u32(number);
            let mut element = cursor.op(data.kind, pointer, &[chain.base, number], &[]);
            if !rest.is_empty() {
                element = cursor.op(data.kind, ty, &[&[element], rest].concat(), &[]);
            }
            chosen = Some(chosen.map_or(element, |other| {
                let is_it = cursor.op(OpKind::IEqual, Type::BOOL, &[index, number], &[]);
                select(cursor, is_it, element, other)
            }));
        }
        chosen
    });
    cx.func.resolve_aliases();
    changed
}
