//! Gives the interpreter one buffer where a launch binds the same memory several times, as an op in place does.
//!
//! Its regions of memory can't overlap, but several variables may share a binding. So the variables are moved.

use super::{Address, Arguments, Plan};
use crate::unsupported;
use spirl_ir::spv::Decoration;
use spirl_ir::{Attribute, Error, Module};
use std::sync::Arc;

/// For each buffer, the one that stands for its memory: itself, unless the kernel reaches that by another too.
pub fn representatives(plan: &Plan, arguments: &Arguments) -> Vec<usize> {
    let address = |at: usize| arguments.buffers[at].slot.address;
    // A binding comes first, since an address can point to any.
    let mut reached: Vec<_> =
        (0..arguments.buffers.len()).filter(|&at| plan.slots.reaches(address(at))).collect();
    reached.sort_by_key(|&at| matches!(address(at), Address::Pushed(_)));
    let is_same = |one: usize, other: usize| match (&arguments.residents[one], &arguments.residents[other]) {
        (Some(one), Some(other)) => one.memory.is(&other.memory),
        _ => false,
    };
    (0..arguments.buffers.len())
        .map(|at| reached.iter().copied().find(|&it| is_same(at, it)).unwrap_or(at))
        .collect()
}

/// The plan in which only representatives are bound. The arguments are changed to suit it.
pub fn merged(
    plan: Arc<Plan>,
    arguments: &mut Arguments,
    representatives: &[usize],
) -> Result<Arc<Plan>, Error> {
    let mut module = None;
    for (at, &first) in representatives.iter().enumerate().filter(|(at, first)| at != *first) {
        let [alias, kept] = arguments.buffers.get_disjoint_mut([at, first]).expect("they differ");
        kept.slot.is_writable |= alias.slot.is_writable;
        let (from, Address::Binding { set, binding }) = (alias.slot.address, kept.slot.address) else {
            continue;
        };
        if !plan.slots.uses(from) {
            continue;
        }
        if [alias.slot.count, kept.slot.count] != [Some(1); 2]
            || alias.slot.is_uniform != kept.slot.is_uniform
        {
            let message =
                format!("the interpreter can't take one buffer as both `{}` and `{}`", kept.key, alias.key);
            return Err(
                unsupported(message).with_note("it shares a buffer only between single bindings of one kind")
            );
        }
        alias.slot.address = Address::Nowhere;
        let cx = &mut module.get_or_insert_with(|| Module::clone(&plan.kernel.module)).cx;
        for &variable in &plan.slots.variables {
            if Address::of(&plan.kernel.module.cx, plan.kernel.module.cx.global(variable)) == Some(from) {
                let mut list = cx.decorations(cx.global(variable).decorations).to_vec();
                list.retain(|it| !matches!(it.kind, Decoration::DescriptorSet | Decoration::Binding));
                list.extend([
                    Attribute::new(Decoration::DescriptorSet, &[set]),
                    Attribute::new(Decoration::Binding, &[binding]),
                ]);
                cx.declared_mut(variable).decorations = cx.intern_decorations(&list);
            }
        }
    }
    let Some(module) = module else { return Ok(plan) };
    let mut kernel = plan.kernel.clone();
    kernel.module = Arc::new(module);
    Plan::new(&kernel, &plan.specializations, true).map(Arc::new)
}
