//! Finds what each entry point lists and reaches, and checks that its list is whole.

use std::collections::HashSet;

use spirl_spec::judge::entry_points::{self as shared, Entry, Listed};
use spirl_spec::judge::modes;
use spirl_spec::spv::{BuiltIn, ExecutionModel, FPFastMathMode};

use crate::flow::Calls;
use crate::module::{Demand, MAX_MODES};
use crate::prelude::*;

pub(super) fn check(m: &Module, calls: &Calls) {
    let functions: HashSet<_> = m.entry_points.iter().map(|&entry| m.at(entry).arg(1)).collect();
    let mut sees_size_ids = false;
    for inst in m.globals().iter().filter(|inst| is!(inst, ExecutionMode ExecutionModeId)) {
        let is_known =
            functions.contains(&inst.arg(0)) || has!(m, FunctionVariantsINTEL SpecConditionalINTEL);
        let known = if is_known { Ok(()) } else { Err(fault!("%{} is not an entry point", inst.arg(0))) };
        m.judge(inst, known.and_then(|()| modes::check_operands(m, inst)));
        sees_size_ids |= inst.arg(1) == ExecutionMode::LocalSizeId.0;
    }
    for (callee, call) in calls.all(m).filter(|(callee, _)| functions.contains(&callee.id)) {
        m.judge(
            call,
            Err(fault!(["2.16.1"] "%{} is an entry point, so it can't be called", callee.id;
            "move its body into a function that both call")),
        );
    }

    let is_size =
        |it: &&Decorated| it.kind == Decoration::BuiltIn && BuiltIn(it.value) == BuiltIn::WorkgroupSize;
    let size_constant = m.all_decorations().iter().find(is_size).map(|it| it.target);
    let mut demands = m.demands.take();
    demands.extend(contraction_demands(m));
    demands.sort_by_key(|demand| demand.inst);
    let (mut names, mut all_models) = (HashSet::new(), Models::NONE);
    for (number, inst) in m.entry_points.iter().map(|&entry| m.at(entry)).enumerate() {
        let (function, execution_model, name) = (inst.arg(1), ExecutionModel(inst.arg(0)), inst.string(2));
        let mut ids = m.uses(inst)[1..].to_vec();
        ids.sort_unstable();
        let repeated = ids.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        ids.dedup();
        let variables = ids.iter().map(|&id| m.def(id)).filter(|def| def.is_variable());
        let entry = Entry {
            site: inst.index,
            function,
            name: &name,
            execution_model,
            model: Models::of(execution_model),
            modes: &m.modes(function).take(MAX_MODES).map(|mode| mode.plain).collect::<Vec<_>>(),
            listed: &variables.map(|variable| Listed::new(m, variable)).collect::<Vec<_>>(),
            used: &calls.globals(m, number),
            size_constant,
            sees_size_ids,
        };
        if !names.insert((execution_model, name.clone())) {
            m.judge(
                inst,
                Err(fault!("{entry} is declared twice"; "give each entry point of a stage its own name")),
            );
        }
        all_models = all_models.or(entry.model);
        m.judge(inst, signature(m, &entry));
        m.judge(inst, list(m, &entry, &ids));
        m.judge(inst, repeated.map_or(Ok(()), |id| listed_twice(m, &entry, id)));
        shared::check(m, &entry);
        for &function in calls.functions(number) {
            let insts = &m.functions[function as usize].insts;
            let [first, end] =
                [insts.start, insts.end].map(|bound| demands.partition_point(|demand| demand.inst < bound));
            let meet = |demand: &Demand| {
                m.judge_at(demand.inst, shared::meets(m, &entry, m.at(demand.inst), demand.need))
            };
            m.judge(inst, m.spend(end - first).map(|()| demands[first..end].iter().for_each(meet)));
        }
    }
    m.judge_whole(shared::check_models(m, all_models));
}

fn contraction_demands<'m>(m: &'m Module) -> impl Iterator<Item = Demand> + 'm {
    let is_old = |it: &&Decorated| {
        it.kind == Decoration::NoContraction
            || it.kind == Decoration::FPFastMathMode
                && FPFastMathMode(it.value).contains(FPFastMathMode::Fast)
    };
    let decorations = if has!(m, FloatControls2) { m.all_decorations() } else { &[] };
    decorations
        .iter()
        .filter(is_old)
        .map(|it| Demand { inst: m.def(it.target).index, need: Need::NoFastMathDefault })
}

fn signature(m: &Module, entry: &Entry) -> Verdict {
    let (id, function) = (entry.function, m.def(entry.function));
    ensure!(is!(function, Function), "%{id} must be a function");
    ensure!(is!(m.def(function.ty), TypeVoid), ["None-04633"] "{entry} must return void");
    ensure!(entry.model == Models::KERNEL || m.def(function.arg(1)).args.len() <= 1,
        ["None-04633"] "{entry} can't have parameters");
    Ok(())
}

/// `listed` is in order.
fn list(m: &Module, entry: &Entry, listed: &[u32]) -> Verdict {
    let is_interface = |variable: &Inst| {
        m.version >= Version::V1_4
            || matches!(StorageClass(variable.arg(0)), any!(StorageClass: Input Output))
    };
    for variable in listed.iter().map(|&id| m.def(id)) {
        let (id, class) = (variable.id, StorageClass(variable.arg(0)));
        ensure!(
            variable.is_variable() && class != StorageClass::Function,
            "{entry} lists %{id}, which is not a global variable"
        );
        ensure!(
            is_interface(variable),
            "before SPIR-V 1.4, an entry point lists only inputs and outputs, and %{id} is in {class}"
        );
    }
    for variable in entry.used.iter().map(|&(id, _)| m.def(id)).filter(|def| def.is_variable()) {
        if is_interface(variable) && listed.binary_search(&variable.id).is_err() {
            let fault =
                fault!("{entry} uses %{}, but does not list it", variable.id; "add it to the OpEntryPoint");
            m.report(entry.site, fault, true);
        }
    }
    Ok(())
}

fn listed_twice(m: &Module, entry: &Entry, id: u32) -> Verdict {
    let is_built_in = m.has_built_in_members(m.data_type(m.def(id)))
        || m.is_vulkan() && m.is_decorated(id, Decoration::BuiltIn);
    ensure!(m.version < Version::V1_4 && !is_built_in, "{entry} lists %{id} twice");
    Ok(())
}
