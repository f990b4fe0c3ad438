//! Reads a local array or struct that is only ever a copy from where it was copied from.
//!
//! ```text
//! store %v, (load @uniforms.lights); load %v[%i]    =>    load @uniforms.lights[%i]
//! store %v, [1, 2, 4, 8]; load %v[%i]               =>    load @table[%i]
//! ```
//!
//! The source must be a constant, which becomes a `Private` table that equal constants share, or a fixed
//! place in read-only memory. Where the copy has not been made yet, any value would be right.

use crate::support::{accesses, type_at};
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_ir::analysis::Uses;

use spirl_ir::ops::Chain;
use spirl_ir::ops::view::{CopyLogical, Load, Store};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, GlobalKind, Op, OpData, OpKind, Operands, Role, TypeKind, Value};

/// A variable with one source, and the access chains and loads that read it.
struct Copied {
    source: Value,
    store: Option<Op>,
    chains: Vec<Op>,
    loads: Vec<Op>,
}

pub fn forward_copies(cx: &mut FuncContext) -> Changed {
    let is_candidate = |cx: &FuncContext, op: Op| {
        let Some(pointer) = cx.func[op].result().filter(|_| cx.func[op].kind == OpKind::Variable) else {
            return false;
        };
        let is_plain = |ty| {
            !cx.cx.holds(
                ty,
                Contents::HANDLE
                    | Contents::POINTER
                    | Contents::ADDRESS
                    | Contents::GENERIC
                    | Contents::VOLATILE,
            )
        };
        cx.cx.as_pointer(cx.func[pointer].ty).is_some_and(|(_, ty)| is_plain(ty)) && cx.is_plain(pointer)
    };
    let sets_whole = |(op, data): (Op, &OpData)| match data.kind {
        OpKind::Variable => !data.operands.is_empty() && is_candidate(cx, op),
        OpKind::Store => {
            data.pointer().and_then(|it| cx.func.def_op(it)).is_some_and(|op| is_candidate(cx, op))
        }
        _ => false,
    };
    if cx.facts.is_kernel
        || !cx.func.ops_of(|kind| matches!(kind, OpKind::Variable | OpKind::Store)).any(sets_whole)
    {
        return false;
    }
    let (uses, variables): (_, Vec<Op>) =
        (cx.uses(), cx.func.ops().filter(|&op| is_candidate(cx, op)).collect());
    let (mut tables, mut changed) = (FxHashMap::default(), false);
    for variable in variables {
        let Some(copied) = as_copy(cx, &uses, variable) else { continue };
        let origin = if cx.cx.is_constant(copied.source) {
            let ty = cx.cx.pointer_type(StorageClass::Private, cx.type_of(copied.source));
            *tables.entry(copied.source).or_insert_with(|| {
                cx.cx.declare(ty, GlobalKind::Variable { initializer: Some(copied.source) })
            })
        } else if let Some(origin) = fixed_origin(cx, &copied, variable) {
            origin
        } else {
            continue;
        };
        copied.store.into_iter().for_each(|store| cx.func.erase(store));
        cx.func.replace_op(variable, origin);
        copied.chains.iter().for_each(|&chain| retype(cx, chain));
        changed = true;
    }
    changed
}

fn as_copy(cx: &FuncContext, uses: &Uses, variable: Op) -> Option<Copied> {
    let (func, whole) = (&*cx.func, cx.func[variable].result()?);
    let mut chains = accesses(func, cx.cx, uses, whole)?;
    let of_kind = |kind| chains.iter().copied().filter(|&op| func[op].kind == kind).collect::<Vec<_>>();
    let (loads, stores) = (of_kind(OpKind::Load), of_kind(OpKind::Store));
    let source = match (&func[variable].operands[..], &stores[..]) {
        (&[initializer], []) => initializer,
        ([], &[store]) => func.view(store).filter(|store: &Store| store.pointer == whole)?.value,
        _ => return None,
    };
    chains.retain(|&op| func[op].kind.is(Role::CHAIN));
    (!chains.is_empty()).then(|| Copied { source, store: stores.first().copied(), chains, loads })
}

/// The read-only place that the source was loaded from, made again at `variable`.
fn fixed_origin(cx: &mut FuncContext, copied: &Copied, variable: Op) -> Option<Value> {
    let func = &*cx.func;
    let (mut load, mut inner) = (func.def_op(copied.source)?, &[][..]);
    if func[load].kind == OpKind::CompositeExtract {
        (inner, load) = (cx.cx.literals(func[load].literals()), func.def_op(*func[load].operands.first()?)?);
    }
    if let Some(CopyLogical { value, .. }) = func.view(load) {
        // The place has another layout, so only parts whose types have none can be read from it.
        let is_leaf = |ty| {
            matches!(
                cx.cx.type_kind(cx.cx.lanes(ty).0),
                TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Matrix { .. }
            )
        };
        copied
            .loads
            .iter()
            .all(|&load| func[load].result().is_some_and(|value| is_leaf(func[value].ty)))
            .then_some(())?;
        load = func.def_op(value)?;
    }
    let Load { pointer, .. } = func.view(load).filter(|_| !cx.is_volatile(load))?;
    let chain = func.def_op(pointer).filter(|&chain| func[chain].kind.is(Role::CHAIN));
    let path = chain.map_or(std::slice::from_ref(&pointer), |chain| &func[chain].operands);
    // Inputs can't always be indexed at run time, and push constants only uniformly.
    let is_uniform_buffer =
        cx.cx.storage_class(cx.type_of(pointer)) == Some(StorageClass::Uniform) && cx.is_read_only(pointer);
    (is_uniform_buffer
        && (pointer.is_global() || cx.is_plain(pointer))
        && path.iter().all(|step| step.is_global()))
    .then_some(())?;
    let (mut path, inner) = (Operands::from_slice(path), inner.to_vec());
    path.extend(inner.into_iter().map(|index| cx.cx.u32(index)));
    let (&base, indices) = path.split_first()?;
    if indices.is_empty() {
        return Some(base);
    }
    let (storage, whole) = cx.cx.as_pointer(cx.type_of(base))?;
    let ty = cx.cx.pointer_type(storage, type_at(cx.cx, whole, indices)?);
    Some(cx.before(variable).op(OpKind::AccessChain, ty, &path, &[]))
}

/// Gives a chain the type that follows from its new base.
fn retype(cx: &mut FuncContext, chain: Op) {
    cx.func.resolve_operands(chain);
    if let Some((Chain { base, indices, .. }, result)) =
        cx.func[chain].as_plain_chain().zip(cx.func[chain].result())
        && let Some((storage, whole)) = cx.cx.as_pointer(cx.type_of(base))
        && let Some(pointee) = type_at(cx.cx, whole, indices)
    {
        cx.func[result].ty = cx.cx.pointer_type(storage, pointee);
    }
}
