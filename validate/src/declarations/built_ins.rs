//! Vulkan's rules for built-ins, from their rows.

use spirl_spec::rules::built_ins::{self as table, Rate, Row};
use spirl_spec::spv::BuiltIn;

use super::decorations::describe;
use super::entry_points::Entry;
use crate::module::{Decorated, NONE};
use crate::prelude::*;

fn report(m: &Module, inst: &Inst, row: &Row, verdict: Verdict) {
    m.judge_if(!row.advisory, inst, verdict);
}

/// The built-ins that a variable is or holds as members, or that a constant is.
fn of<'m, 'a>(
    m: &'m Module<'a>,
    def: &Inst,
) -> Verdict<impl Iterator<Item = (&'m Decorated<'a>, &'static Row)>> {
    let block = if def.is_variable() { m.innermost(m.data_type(def)) } else { 0 };
    let members = if m.has_built_in_members(block) { m.decorations(block) } else { &[] };
    let all = m.member_decoration(def.id, NONE, Decoration::BuiltIn).into_iter().chain(members);
    m.spend(members.len())?;
    Ok(all
        .filter(|it| it.kind == Decoration::BuiltIn)
        .filter_map(|it| Some((it, table::row(BuiltIn(it.value()))?))))
}

pub(super) fn check_declarations(m: &Module) {
    if !m.is_vulkan() {
        return;
    }
    for it in m
        .all_decorations()
        .iter()
        .filter(|it| it.kind == Decoration::BuiltIn && !is!(m.def(it.target), DecorationGroup))
    {
        let (inst, built_in) = (m.at(it.inst), BuiltIn(it.value()));
        if built_in == BuiltIn::VertexId {
            m.judge(
                inst,
                Err(fault!(["BuiltIn-04668"] "Vulkan has no built-in VertexId"; "use VertexIndex")),
            );
        }
        if let Some(row) = table::row(built_in) {
            // The stage decides whether the others are arrays, so they are judged where they are used.
            let is_certain = !row.advisory && matches!(row.rate, Rate::Invocation | Rate::Indices);
            m.judge_if(is_certain, inst, check_type(m, it, row, !is_certain));
        }
    }
    for variable in m.insts().iter().filter(|inst| inst.is_variable()) {
        m.judge(variable, check_variable(m, variable));
    }
}

fn check_variable(m: &Module, variable: &Inst) -> Verdict {
    let (id, class, ty) = (variable.id, StorageClass(variable.arg(0)), m.data_type(variable));
    for (it, row) in of(m, variable)?.filter(|(_, row)| row.models_in(class).is_empty()) {
        report(
            m,
            variable,
            row,
            Err(
                fault!([row.vuid(1)] "{} is the built-in {}, which can't be in {class}", describe(it), row.built_in),
            ),
        );
    }
    let is_built_in = m.is_decorated(id, Decoration::BuiltIn) || m.has_built_in_members(ty);
    ensure!(!is_built_in || !m.is_decorated(id, Decoration::Location)
        && !m.is_decorated(id, Decoration::Component), ["Location-04915"]
        "%{id} is a built-in, so it has no Location or Component");
    Ok(())
}

fn check_type(m: &Module, it: &Decorated, row: &Row, may_be_arrayed: bool) -> Verdict {
    let target = m.def(it.target);
    let ty = match it.is_on_member() {
        true => target.arg(it.member as usize),
        false if target.is_variable() => m.data_type(target),
        false => target.ty,
    };
    let is_arrayed = may_be_arrayed && !it.is_on_member() && m.fits(m.element(ty), row.shape);
    ensure!(m.fits(ty, row.shape) || is_arrayed,
        [row.vuid(2)] "the built-in {} is {}, but {} is a %{ty}", row.built_in, row.shape, describe(it));
    Ok(())
}

pub(super) fn check_entry(m: &Module, entry: &Entry) -> Verdict {
    if !m.is_vulkan() {
        return Ok(());
    }
    for &(def, user) in &entry.used {
        for (it, row) in of(m, def)? {
            report(m, user, row, check_use(m, entry, def, it, row));
        }
    }
    let mut seen = std::collections::HashSet::new();
    for variable in entry.interface.iter().map(|&id| m.def(id)).filter(|def| def.is_variable()) {
        let class = StorageClass(variable.arg(0));
        if let Some(built_in) = m.decoration(variable.id, Decoration::BuiltIn).map(BuiltIn) {
            ensure!(seen.insert((class, built_in)),
                [if class == StorageClass::Input { "OpEntryPoint-09658" } else { "OpEntryPoint-09659" }]
                "{entry} has the built-in {built_in} twice in {class}");
        }
        if entry.model == Models::MESH_EXT && class == StorageClass::Output {
            of(m, variable)?
                .for_each(|(it, row)| m.judge(variable, check_mesh_output(m, entry, variable, it, row)));
        }
    }
    Ok(())
}

fn check_use(m: &Module, entry: &Entry, def: &Inst, it: &Decorated, row: &Row) -> Verdict {
    let (built_in, model) = (row.built_in, entry.model);
    ensure!(row.models().intersects(model),
        [row.vuid(0)] "the built-in {built_in} is for {}, but {entry} uses it", row.models());
    let class = StorageClass(def.arg(0));
    if def.is_variable() && !row.models_in(class).is_empty() {
        ensure!(row.models_in(class).intersects(model),
            [row.vuid(1)] "in {entry}, the built-in {built_in} can't be in {class}");
    }
    match row.rate {
        Rate::Vertex => check_type(m, it, row, model != Models::VERTEX || built_in != BuiltIn::PointSize)?,
        Rate::Primitive => {
            check_type(m, it, row, model.intersects(Models::MESH) || built_in == BuiltIn::ViewportIndex)?
        }
        _ => {}
    }
    match built_in {
        BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter if !it.is_on_member() => {
            ensure!(m.is_decorated(def.id, Decoration::Patch),
                ["VUID-TessLevelInner-TessLevelInner-10880"] "{built_in} must be Patch too");
        }
        BuiltIn::FragDepth => {
            ensure!(m.mode(entry.function, ExecutionMode::DepthReplacing).is_some(), ["VUID-FragDepth-FragDepth-04216"]
                "{entry} uses FragDepth, so it needs the mode DepthReplacing"; "add an OpExecutionMode");
        }
        BuiltIn::Layer | BuiltIn::ViewportIndex
            if model.intersects(Models::VERTEX.or(Models::EVALUATION))
                && !has!(m, ShaderViewportIndexLayerEXT) =>
        {
            let capability = if built_in == BuiltIn::Layer {
                Capability::ShaderLayer
            } else {
                Capability::ShaderViewportIndex
            };
            m.need(capability, format_args!("{built_in} in {entry}"))?;
        }
        _ => {}
    }
    Ok(())
}

fn check_mesh_output(m: &Module, entry: &Entry, variable: &Inst, it: &Decorated, row: &Row) -> Verdict {
    const RULE: &str = "Vulkan, Built-In Variables";
    let (id, ty, built_in) = (variable.id, m.data_type(variable), row.built_in);
    if let Some(mode) = row.mode {
        ensure!(m.mode(entry.function, mode).is_some(), [RULE] "{built_in} needs the mode {mode}, which {entry} lacks");
    }
    if row.rate == Rate::Primitive {
        let is_mark = |it: &Decorated| it.kind == Decoration::PerPrimitiveEXT;
        if m.member_decoration(it.target, it.member, Decoration::PerPrimitiveEXT).is_none()
            && !m.is_decorated(id, Decoration::PerPrimitiveEXT)
        {
            // spirv-val is content if any member of the block has it.
            let is_certain = !m.decorations(it.target).iter().take(1 << 10).any(is_mark);
            m.judge_if(
                is_certain,
                variable,
                Err(fault!([RULE]
                "in a mesh shader, {built_in} must be PerPrimitiveEXT")),
            );
        }
        ensure!(m.is_array(ty),
            [RULE] "in a mesh shader, %{id} has {built_in} for each primitive, so it must be an array");
        ensure!(!it.is_on_member() || m.is_decorated(it.target, Decoration::Block),
            [RULE] "%{} holds {built_in}, so it must be a Block", it.target);
    }
    if matches!(row.rate, Rate::Primitive | Rate::Indices) {
        let count = m.mode(entry.function, ExecutionMode::OutputPrimitivesEXT).map(|mode| mode.arg(2));
        ensure!(count.zip(m.part_count(ty)).is_none_or(|(count, length)| count == length), [RULE]
            "%{id} must have an element for each of the {} primitives of {entry}", count.unwrap_or(0));
    }
    Ok(())
}
