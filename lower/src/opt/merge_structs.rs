//! Makes one struct of those that nothing tells apart. All other types are one already, by interning.
//!
//! ```text
//! struct $A { f32, u32 }; struct $A#2 { f32, u32 }; copy_logical %a    =>    struct $A { f32, u32 }; copy_object %a
//! ```
//!
//! Their names, members, offsets and decorations must be equal. Blocks stay apart, since the host sees them.

use crate::Changed;
use crate::support::replace_structs;
use rustc_hash::FxHashMap;
use spirl_ir::spv::Decoration;
use spirl_ir::{Context, Decorations, Error, Module, Type, TypeKind};

pub fn merge_structs(module: &mut Module) -> Result<Changed, Error> {
    let twins = twins(&module.cx);
    Ok(!twins.is_empty() && replace_structs(module, twins))
}

/// All that can tell a struct, or an array, from another. The types in it are the first of their kind.
#[derive(PartialEq, Eq, Hash)]
enum Look<'a> {
    Struct(Option<&'a str>, Vec<(Type, Option<&'a str>, Option<u32>, Decorations)>),
    Array(TypeKind),
}

/// Each struct that looks like an earlier one, with that one.
fn twins(cx: &Context) -> FxHashMap<Type, Type> {
    let is_plain = |ty: Type| {
        let data = cx.type_data(ty);
        let is = |kind| cx.decoration(data.decorations, kind).is_some();
        matches!(data.kind, TypeKind::Struct { .. }) && !is(Decoration::Block) && !is(Decoration::BufferBlock)
    };
    let (mut twins, mut seen) = (FxHashMap::default(), FxHashMap::default());
    if cx.types().filter(|&ty| is_plain(ty)).nth(1).is_none() {
        return twins;
    }
    let mut firsts: Vec<Type> = cx.types().collect();
    let mut inner_first = firsts.clone();
    inner_first.sort_by_key(|&ty| cx.type_data(ty).depth);
    for ty in inner_first {
        let (data, text) = (cx.type_data(ty), |name: Option<_>| name.map(|name| cx.name(name)));
        let look = match data.kind {
            TypeKind::Struct { ref members } if is_plain(ty) => {
                let members = members
                    .iter()
                    .map(|it| (firsts[it.ty.index()], text(it.name), it.offset, it.decorations));
                Look::Struct(text(data.name), members.collect())
            }
            TypeKind::Array { element, length, stride } => {
                Look::Array(TypeKind::Array { element: firsts[element.index()], length, stride })
            }
            _ => continue,
        };
        let first = *seen.entry((look, data.decorations)).or_insert(ty);
        firsts[ty.index()] = first;
        twins.extend((first != ty && is_plain(ty)).then_some((ty, first)));
    }
    twins
}
