//! Loads an input vector, or the push constants, once and whole where several parts are loaded one by one.
//!
//! ```text
//! load (access_chain @id, 0); load (access_chain @id, 1)    =>    %id = load @id; extract %id, 0; extract %id, 1
//! ```

use crate::{Changed, FuncContext};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Contents, Decorations, List, Literals, Op, OpData, OpKind, Type, TypeKind, Value};

pub fn whole_inputs(cx: &mut FuncContext) -> Changed {
    load_whole(cx, |cx, storage, ty| {
        storage == StorageClass::Input && matches!(cx.cx.type_kind(ty), TypeKind::Vector { .. })
    })
}

/// This is for size only, since all that is loaded then takes registers from the function's start.
pub fn whole_push_constants(cx: &mut FuncContext) -> Changed {
    load_whole(cx, |_, storage, _| storage == StorageClass::PushConstant)
}

/// A load of a fixed part of a variable.
struct Part {
    variable: Value,
    load: Op,
    path: List<u32>,
}

fn load_whole(cx: &mut FuncContext, is_wanted: fn(&FuncContext, StorageClass, Type) -> bool) -> Changed {
    let unfit = cx.facts.only_stored
        | Contents::ADDRESS
        | Contents::GENERIC
        | Contents::OPEN_LENGTH
        | Contents::VOLATILE;
    let is_fit = |cx: &FuncContext, variable: Value| {
        let held = cx.cx.as_pointer(cx.cx.global(variable).ty);
        held.is_some_and(|(storage, ty)| is_wanted(cx, storage, ty) && !cx.cx.holds(ty, unfit))
    };
    let loads = cx.func.ops_of(|kind| kind == OpKind::Load).filter_map(|(load, data)| {
        let pointer = data.pointer()?;
        let (variable, indices) = match cx.func.def_op(pointer) {
            Some(chain) => cx.func[chain].as_plain_chain().map(|chain| (chain.base, chain.indices))?,
            None => (pointer, &[][..]),
        };
        (variable.is_global() && is_fit(cx, variable) && is_bare(cx, load, data)).then_some(())?;
        let path: List<u32> = indices.iter().map(|&index| cx.cx.as_u32(index)).collect::<Option<_>>()?;
        let (_, whole) = cx.cx.as_pointer(cx.cx.global(variable).ty)?;
        path.iter().try_fold(whole, |ty, &index| cx.cx.part_within(ty, index))?;
        Some(Part { variable, load, path })
    });
    let mut parts: Vec<Part> = loads.collect();
    parts.sort_by_key(|part| part.variable.index());
    let mut changed = false;
    for parts in parts.chunk_by(|a, b| a.variable == b.variable) {
        if parts.len() > 1 && parts.iter().any(|part| !part.path.is_empty()) && uses_both_ends(cx, parts) {
            changed |= replace(cx, parts).is_some();
        }
    }
    changed
}

/// Whether the first and last members of a block are loaded anyway. The host need give a stage only the range that it uses.
fn uses_both_ends(cx: &FuncContext, parts: &[Part]) -> bool {
    let held = cx.cx.as_pointer(cx.type_of(parts[0].variable)).map(|(_, ty)| cx.cx.type_kind(ty));
    let Some(TypeKind::Struct { members }) = held else { return true };
    let offsets = || members.iter().map(|member| member.offset);
    let is_used = |offset| {
        parts
            .iter()
            .any(|part| part.path.first().is_none_or(|&index| Some(members[index as usize].offset) == offset))
    };
    is_used(offsets().min()) && is_used(offsets().max())
}

fn is_bare(cx: &FuncContext, load: Op, data: &OpData) -> bool {
    data.literals() == Literals::NONE
        && !cx.is_volatile(load)
        && data.result().is_some_and(|it| cx.func[it].decorations == Decorations::NONE && cx.is_plain(it))
}

fn replace(cx: &mut FuncContext, parts: &[Part]) -> Option<()> {
    let (variable, start) = (parts.first()?.variable, cx.func.start(cx.func.entry()));
    let (_, ty) = cx.cx.as_pointer(cx.type_of(variable))?;
    let whole = cx.func.insert_value(start, OpData::new(OpKind::Load, &[variable]), ty);
    for Part { load, path, .. } in parts {
        if path.is_empty() {
            cx.func.replace_op(*load, whole);
        } else {
            cx.func.rewrite(
                *load,
                OpKind::CompositeExtract,
                List::from_slice(&[whole]),
                cx.cx.intern_literals(path),
            );
        }
    }
    Some(())
}
