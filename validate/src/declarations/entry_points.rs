//! Entry points, and what the functions that they reach ask of them.

use std::collections::HashSet;
use std::fmt;

use spirl_spec::grammar::Class;
use spirl_spec::rules::modes::{DERIVATIVE_GROUPS, INTERLOCKS};
use spirl_spec::spv::{BuiltIn, ExecutionModel, FPFastMathMode};

use super::{built_ins, interfaces, locations, modes};
use crate::flow::Calls;
use crate::module::{Demand, Need};
use crate::prelude::*;

pub(super) struct Entry<'m, 'a> {
    pub inst: &'m Inst<'a>,
    pub function: u32,
    pub model: Models,
    pub interface: &'m [u32],
    /// The globals that its functions use, each with its first user.
    pub used: Vec<(&'m Inst<'a>, &'m Inst<'a>)>,
    /// The module's `WorkgroupSize`.
    pub size_constant: Option<&'m Inst<'a>>,
}

impl fmt::Display for Entry<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name: String =
            Inst { args: &self.inst.args[..self.inst.args.len().min(20)], ..*self.inst }.string(2);
        write!(f, "the {} entry point `{name}`", ExecutionModel(self.inst.arg(0)))
    }
}

pub(super) fn check(m: &Module, calls: &Calls) {
    let functions: HashSet<_> = m.entry_points.iter().map(|&entry| m.at(entry).arg(1)).collect();
    for inst in m.globals().iter().filter(|inst| is!(inst, ExecutionMode ExecutionModeId)) {
        let is_known =
            functions.contains(&inst.arg(0)) || has!(m, FunctionVariantsINTEL SpecConditionalINTEL);
        let known = if is_known { Ok(()) } else { Err(fault!("%{} is not an entry point", inst.arg(0))) };
        m.judge(inst, known.and_then(|()| modes::check_operands(m, inst)));
    }
    for (callee, call) in calls.all(m).filter(|(callee, _)| functions.contains(&callee.id)) {
        m.judge(
            call,
            Err(fault!(["2.16.1"] "%{} is an entry point, so it can't be called", callee.id;
            "move its body into a function that both call")),
        );
    }

    let is_size = |it: &&crate::module::Decorated| {
        it.kind == Decoration::BuiltIn && BuiltIn(it.value()) == BuiltIn::WorkgroupSize
    };
    let size_constant = m.all_decorations().iter().find(is_size).map(|it| m.def(it.target));
    let mut demands = m.demands.take();
    demands.extend(contraction_demands(m));
    demands.sort_by_key(|demand| demand.inst);
    let (mut names, mut all_models) = (HashSet::new(), Models::NONE);
    for (number, inst) in m.entry_points.iter().map(|&entry| m.at(entry)).enumerate() {
        let (function, model) = (inst.arg(1), Models::of(ExecutionModel(inst.arg(0))));
        let entry = Entry {
            inst,
            function,
            model,
            interface: &m.uses(inst)[1..],
            used: calls.globals(m, number),
            size_constant,
        };
        if !names.insert((inst.arg(0), inst.string(2))) {
            m.judge(
                inst,
                Err(fault!("{entry} is declared twice"; "give each entry point of a stage its own name")),
            );
        }
        all_models = all_models.or(model);
        for check in [signature, modes::check, interfaces::check, locations::check, built_ins::check_entry] {
            m.judge(inst, m.spend(entry.used.len() + 1).and_then(|()| check(m, &entry)));
        }
        for &function in calls.functions(number) {
            let insts = &m.functions[function as usize].insts;
            let [first, end] =
                [insts.start, insts.end].map(|bound| demands.partition_point(|demand| demand.inst < bound));
            m.judge(
                inst,
                m.spend(end - first).map(|()| {
                    demands[first..end]
                        .iter()
                        .for_each(|demand| m.judge(m.at(demand.inst), meets(m, &entry, demand)));
                }),
            );
        }
    }
    let [old, new] = [Models::MESH_NV.or(Models::TASK_NV), Models::MESH_EXT.or(Models::TASK_EXT)]
        .map(|models| all_models.intersects(models));
    if old && new && m.is_vulkan() {
        m.judge_whole(Err(
            fault!(["MeshEXT-07102"] "the module has mesh or task shaders of both NV and EXT"),
        ));
    }
}

fn contraction_demands<'m>(m: &'m Module) -> impl Iterator<Item = Demand> + 'm {
    let is_old = |it: &&crate::module::Decorated| {
        it.kind == Decoration::NoContraction
            || it.kind == Decoration::FPFastMathMode
                && FPFastMathMode(it.value()).contains(FPFastMathMode::Fast)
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
    ensure!(!m.is_decorated(id, Decoration::LinkageAttributes), ["2.16.1"] "{entry} can't have LinkageAttributes");
    Ok(())
}

fn meets(m: &Module, entry: &Entry, demand: &Demand) -> Verdict {
    let has_one = |modes: &[ExecutionMode]| modes.iter().any(|&mode| m.mode(entry.function, mode).is_some());
    let (op, model) = (m.at(demand.inst).op, entry.model);
    match demand.need {
        Need::Stage(models, what, rule) => {
            ensure!(models.intersects(model), [rule] "{what} is for {models}, but {entry} reaches it")
        }
        Need::Storage(class) => {
            let row = storage::row(class);
            ensure!(row.models.intersects(model), [row.models_rule] "{entry} can't use the storage class {class}");
        }
        Need::Derivatives if model == Models::FRAGMENT => {}
        Need::Derivatives => {
            ensure!(model.intersects(Models::COMPUTE.or(Models::MESH_EXT).or(Models::TASK_EXT)),
                "{op} needs derivatives, which {entry} does not have"; "give the level of detail explicitly");
            if !has_one(DERIVATIVE_GROUPS) {
                let is_certain = m.at(demand.inst).class == Class::Image
                    || has!(m, ComputeDerivativeGroupQuadsKHR ComputeDerivativeGroupLinearKHR);
                let fault =
                    fault!("{op} needs derivatives, so {entry} needs the mode {}", one_of(DERIVATIVE_GROUPS));
                m.judge_if(is_certain, m.at(demand.inst), Err(fault));
            }
        }
        Need::Interlock => ensure!(has_one(INTERLOCKS), "{op} needs an interlock mode, which {entry} lacks"),
        Need::AtLeast(mode, count) => {
            let declared = m.mode(entry.function, mode).map_or(count, |mode| mode.arg(2));
            ensure!(count <= declared, "{op} asks for {count}, but {entry} has {mode} {declared}");
        }
        Need::NoFastMathDefault => {
            ensure!(!has_one(&[ExecutionMode::FPFastMathDefault]),
                ["SPV_KHR_float_controls2"]
                "{entry} has FPFastMathDefault, so it can't reach NoContraction or Fast");
        }
        Need::NoMaximalReconvergence(reason) => {
            ensure!(!has_one(&[ExecutionMode::MaximallyReconvergesKHR]),
                ["SPV_KHR_maximal_reconvergence"] "{entry} reconverges maximally, so {reason}");
        }
    }
    Ok(())
}
