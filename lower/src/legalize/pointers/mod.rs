//! Makes the use of pointers and handles fit logical addressing, where they are not values.
//!
//! ```text
//! %p = select %c, (access_chain @a, %i), (access_chain @a, %j)    =>    %p = access_chain @a, (select %c, %i, %j)
//! call @f(access_chain @a, %i)                                    =>    call @f#2(%i)
//! ```
//!
//! Functions that return one, or take one inside a variable or a composite, are inlined. Then, from
//! the entry points down, each function has its locals promoted, its composites taken apart and its
//! joins reduced to indices, until nothing is left to do, and its callees are specialised. A module that
//! follows the rules costs one sweep over its ops, and is not changed.

mod aggregates;
mod calls;
mod joins;
mod ports;
mod recipes;
mod rules;
mod steps;

use crate::Changed;
use crate::cleanup::trim_capabilities::forget_where;
use crate::cleanup::{dce::dce, localize_private::localize_private, split_aggregates::split_aggregates};
use crate::manager::{Analyses, Facts, Reducers};
use crate::phase;
use crate::support::{forget_in_debug_information, require_dynamic_indexing, roots};
use calls::Calls;
use rules::Rules;
use slotmap::SecondaryMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{AddressingModel, Capability};
use spirl_ir::{Error, Func, Module};

/// Each round removes one level of indirection, such as a pointer to a variable that holds a handle.
const MAX_ROUNDS: usize = 16;

pub fn legalize_pointers(module: &mut Module) -> Result<Changed, Error> {
    // Without the capability, what it allowed is mended like all else.
    let is_lacking = |module: &Module, it: Capability| {
        it.implies(Capability::VariablePointersStorageBuffer)
            && module.target().is_some_and(|target| !target.allows(it))
    };
    let forgot =
        module.target().is_some_and(|it| it.capabilities.is_some()) && forget_where(module, is_lacking);
    Ok(mend(module, Rules::new(module), true)? || forgot)
}

/// As [`legalize_pointers`], for variable pointers too if all can be traced. Hardening can then ask each buffer
/// for its length.
pub fn trace_pointers(module: &mut Module) -> Result<Changed, Error> {
    let changed = legalize_pointers(module)?;
    let rules = Rules::new(module).without_variable_pointers();
    let mut traced = match module.is_kernel() || rules.are_followed(module) {
        true => return Ok(changed),
        false => module.clone(),
    };
    if mend(&mut traced, rules, false).is_ok() {
        *module = traced;
    } else {
        module
            .funcs()
            .to_vec()
            .into_iter()
            .try_for_each(|id| steps::fold_steps(module, id, rules).map(drop))?;
    }
    Ok(true)
}

fn mend(module: &mut Module, mut rules: Rules, may_declare: bool) -> Result<Changed, Error> {
    if matches!(module.addressing(), AddressingModel::Physical32 | AddressingModel::Physical64)
        || rules.are_followed(module)
    {
        return Ok(false);
    }
    for id in module.funcs().to_vec() {
        steps::fold_steps(module, id, rules)?;
    }
    if may_declare {
        rules::allow_pointer_arithmetic(module);
        rules = Rules::new(module);
    }
    if rules.are_followed(module) {
        return Ok(true);
    }
    super::untyped::or_untyped(module, |module| mend_by_types(module, rules))
}

fn mend_by_types(module: &mut Module, rules: Rules) -> Result<Changed, Error> {
    let roots = starts(module);
    let mut calls = Calls::new(module, rules);
    let analyses = &mut Analyses::default();
    from_the_top(module, &roots, |module, func| {
        calls.inline_required(module, analyses, func, false).map(drop)
    })?;
    if rules.private_offender(module).is_some() {
        localize_private(module)?;
    }

    let analyses = &mut Analyses::with_facts(Facts::new(module).joining_anything());
    analyses.weigh_calls(module);
    let mut moved_descriptor_index = false;
    from_the_top(module, &roots, |module, id| {
        for _ in 0..MAX_ROUNDS {
            if rules.are_followed_within(&module.cx, &module[id]) {
                break;
            }
            let inlined = calls.inline_required(module, analyses, id, true)?;
            let dissolved = dissolve_locals(module, analyses, id, rules);
            let stepped = steps::fold_steps(module, id, rules)? && analyses.run_on(module, id, |_| true);
            let mut rebuilt = Ok(false);
            analyses.run_on(module, id, |cx| {
                rebuilt = joins::reduce_to_indices(cx, rules, &calls, &mut moved_descriptor_index);
                rebuilt == Ok(true)
            });
            let changed = inlined | dissolved | stepped | rebuilt? | analyses.run_on(module, id, dce);
            if !changed && !analyses.run_on(module, id, |cx| aggregates::enumerate_indices(cx, rules)) {
                break;
            }
        }
        calls.specialize(module, id)?;
        rules.check(&module.cx, &module[id])
    })?;
    rules.check_globals(module)?;
    require_dynamic_indexing(module);
    if moved_descriptor_index {
        // A choice between two descriptors may differ between invocations where neither index did.
        super::non_uniform::infer_non_uniform(module)?;
    }
    Ok(true)
}

/// Takes pointers and handles out of variables and composites, as far as they are used directly.
fn dissolve_locals(module: &mut Module, analyses: &mut Analyses, id: Func, rules: Rules) -> Changed {
    analyses.run_on(module, id, |cx| aggregates::forward_copies(cx, rules))
        | analyses.run_on(module, id, split_aggregates)
        | phase::run_on(module, analyses, id, Reducers::PROMOTE_LOCALS)
        | analyses.run_on(module, id, |cx| aggregates::take_apart(cx, rules))
}

/// The functions that are used from outside. Without an entry point, that is all that nothing calls.
fn starts(module: &Module) -> Vec<Func> {
    let mut starts = roots(module);
    if module.entry_points.is_empty() {
        let graph = CallGraph::new(module);
        let callees =
            module.funcs().iter().flat_map(|&func| graph.callees(func).filter(move |&it| it != func));
        let called = graph.reachable(callees);
        starts.extend(module.funcs().iter().filter(|&&func| !called.contains_key(func)));
    }
    starts
}

/// Visits each function, then those that it names afterwards, and erases those that were not reached.
fn from_the_top(
    module: &mut Module,
    roots: &[Func],
    mut visit: impl FnMut(&mut Module, Func) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut reached, mut pending) = (SecondaryMap::new(), roots.to_vec());
    while let Some(id) = pending.pop() {
        if reached.insert(id, ()).is_none() && !module[id].is_declaration() {
            visit(module, id)?;
            let func = &module[id];
            let operands = func.ops().flat_map(|op| &func[op].operands);
            pending.extend(operands.filter_map(|&operand| module.cx.as_function(operand)));
        }
    }
    forget_in_debug_information(&mut module.cx, |cx, value| {
        cx.as_function(value).is_some_and(|func| !reached.contains_key(func))
    });
    module.retain_functions(|func, _| reached.contains_key(func));
    Ok(())
}
