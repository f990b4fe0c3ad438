//! Gives descriptors other sets and bindings.

use crate::Changed;
use crate::support::unsupported;
use rustc_hash::FxHashMap;
use spirl_ir::analysis::{CallGraph, globals_used};
use spirl_ir::spv::Decoration;
use spirl_ir::{Attribute, Context, Decorations, Error, Module, TypeKind, Value};

/// From where, and to where.
#[derive(Clone, Copy, Debug)]
pub enum Move {
    Set(u32, u32),
    Binding((u32, u32), (u32, u32)),
}

pub fn remap(module: &mut Module, moves: &[Move]) -> Result<Changed, Error> {
    let (cx, mut changed) = (&mut module.cx, false);
    for (variable, old) in descriptors(cx) {
        let by_binding = moves.iter().rev().find_map(|&it| match it {
            Move::Binding(from, to) if from == old => Some(to),
            _ => None,
        });
        let by_set = moves.iter().rev().find_map(|&it| match it {
            Move::Set(from, to) if from == old.0 => Some((to, old.1)),
            _ => None,
        });
        if let Some((set, binding)) = by_binding.or(by_set) {
            let list = with_number(cx, cx.global(variable).decorations, Decoration::DescriptorSet, set);
            cx.declared_mut(variable).decorations = with_number(cx, list, Decoration::Binding, binding);
            changed = true;
        }
    }
    Ok(changed)
}

/// Bindings keep their order, and each is raised as little as it can be.
pub fn resolve_bindings(module: &mut Module) -> Result<Changed, Error> {
    let graph = CallGraph::new(module);
    let uses: Vec<_> = module.entry_points.iter().map(|it| globals_used(module, &graph, it.func)).collect();
    let (cx, mut changed) = (&mut module.cx, false);
    let mut all = descriptors(cx);
    all.sort_by_key(|&(variable, place)| (place, is_sampler(cx, variable)));
    // For an entry point and a set, the first binding above all that are taken.
    let mut free = FxHashMap::<(usize, u32), u64>::default();
    for (variable, (set, old)) in all {
        let users = || (0..uses.len()).filter(|&entry| uses[entry].contains(&variable));
        let new = users().filter_map(|entry| free.get(&(entry, set)).copied()).fold(old.into(), u64::max);
        free.extend(users().map(|entry| ((entry, set), new + 1)));
        if new != u64::from(old) {
            cx.declared_mut(variable).decorations = with_binding(cx, variable, new)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// The variables that have a binding, each with its set and that binding.
pub(super) fn descriptors(cx: &Context) -> Vec<(Value, (u32, u32))> {
    let place = |value| {
        let number = |kind| cx.decoration_word(cx.global(value).decorations, kind);
        let binding = number(Decoration::Binding)?;
        Some((value, (number(Decoration::DescriptorSet).unwrap_or(0), binding)))
    };
    cx.declared().filter(|&value| cx.global(value).is_variable()).filter_map(place).collect()
}

/// The decorations of a variable, with another binding.
pub(super) fn with_binding(cx: &mut Context, variable: Value, binding: u64) -> Result<Decorations, Error> {
    let binding = u32::try_from(binding).map_err(|_| {
        unsupported(format!("`{}` would get a binding that does not fit 32 bits", cx.global_name(variable)))
    })?;
    Ok(with_number(cx, cx.global(variable).decorations, Decoration::Binding, binding))
}

pub(super) fn with_number(cx: &mut Context, list: Decorations, kind: Decoration, number: u32) -> Decorations {
    let rest = cx.filter_decorations(list, |it| it.kind != kind);
    cx.with_decoration(rest, Attribute::new(kind, &[number]))
}

fn is_sampler(cx: &Context, variable: Value) -> bool {
    let held = cx.as_pointer(cx.global(variable).ty).map(|(_, held)| cx.innermost_element(held));
    held.is_some_and(|held| *cx.type_kind(held) == TypeKind::Sampler)
}
