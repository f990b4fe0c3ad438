//! Loads only the one part of a composite that is used.
//!
//! ```text
//! extract (load (access_chain @items, %i)), 2    =>    load (access_chain @items, %i, 2)
//! ```

use crate::{Changed, FuncContext};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Decorations, Flags, Literals, Op, OpKind, Spare, Value};

pub fn narrow_loads(cx: &mut FuncContext) -> Changed {
    let func = &*cx.func;
    let extracts = func.ops_of(|kind| kind == OpKind::CompositeExtract);
    let found: Vec<[Op; 3]> = extracts.filter_map(|(extract, _)| way_from_memory(cx, extract)).collect();
    // A member of a kernel's packed struct may not be aligned.
    if found.is_empty() || cx.facts.is_kernel {
        return false;
    }
    let mut uses = Spare::filled(0u8, func.value_count() + 1);
    for (_, data) in func.ops_unordered() {
        for place in data.operands.iter().map(|&operand| func.place_of(operand)) {
            uses[place] = uses[place].saturating_add(1);
        }
    }
    let mut changed = false;
    for [chain, load, extract] in found {
        if [chain, load].iter().all(|&op| cx.func[op].result().is_some_and(|it| uses[it.index()] == 1)) {
            changed |= narrow(cx, chain, load, extract).is_some();
        }
    }
    changed
}

/// The access chain and the load behind an extract, if nothing marks them.
fn way_from_memory(cx: &FuncContext, extract: Op) -> Option<[Op; 3]> {
    let func = &*cx.func;
    let load = func.def_op(*func[extract].operands.first()?).filter(|&op| func[op].kind == OpKind::Load)?;
    let chain = func.def_op(func[load].pointer()?).filter(|&op| func[op].kind == OpKind::AccessChain)?;
    let is_bare = |op: Op| {
        func[op].flags() == Flags::NONE
            && func[op].result().is_some_and(|it| func[it].decorations == Decorations::NONE)
    };
    let storage = cx.cx.storage_class(cx.type_of(func[chain].result()?))?;
    let is_typed = !cx.cx.holds(cx.type_of(func[load].result()?), Contents::GENERIC);
    let is_memory =
        matches!(storage, StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant)
            || matches!(storage, StorageClass::Workgroup | StorageClass::Private | StorageClass::Function);
    // The new chain stands at the load, and must not enter a loop.
    let is_plain = func[chain].block() == func[load].block()
        && func[load].literals() == Literals::NONE
        && !cx.is_volatile(load);
    Some([chain, load, extract])
        .filter(|ops| is_memory && is_typed && is_plain && ops.iter().all(|&op| is_bare(op)))
}

fn narrow(cx: &mut FuncContext, chain: Op, load: Op, extract: Op) -> Option<()> {
    let (pointer, part) = (cx.func[chain].result()?, cx.func[extract].result()?);
    let (storage, ty) = (cx.cx.storage_class(cx.func[pointer].ty)?, cx.func[part].ty);
    let path = cx.cx.literals(cx.func[extract].literals()).to_vec();
    let indices: Vec<Value> = path.into_iter().map(|index| cx.cx.u32(index)).collect();
    let mut operands = cx.func[chain].operands.clone();
    operands.extend(indices);
    let pointer_type = cx.cx.pointer_type(storage, ty);
    let mut cursor = cx.before(load);
    let pointer = cursor.op(OpKind::AccessChain, pointer_type, &operands, &[]);
    let loaded = cursor.op(OpKind::Load, ty, &[pointer], &[]);
    cx.func.replace_op(extract, loaded);
    [load, chain].into_iter().for_each(|op| cx.func.erase(op));
    Some(())
}
