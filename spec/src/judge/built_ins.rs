//! Vulkan's rules for built-ins, from their rows.

use crate::rules::built_ins::{self as table, Rate, Row};
use crate::spv::BuiltIn;

use super::entry_points::{Entry, Listed};

use super::prelude::*;
use crate::rules::Memo;

/// Visits the built-ins that a variable is or holds as members, or that a constant is.
#[inline]
fn each(m: &impl View, id: u32, held: u32, mut visit: impl FnMut(&Decorated, &'static Row)) -> Verdict {
    let mut at = |target, member| {
        let Some(value) = m.member_decoration(target, member, Decoration::BuiltIn) else { return false };
        if let Some(row) = table::row(BuiltIn(value)) {
            visit(&Decorated { target, member, kind: Decoration::BuiltIn, value, site: NONE }, row);
        }
        true
    };
    at(id, NONE);
    let block = m.innermost(held);
    m.spend((0..).take_while(|&member| at(block, member)).count())
}

pub(super) fn check_decoration(m: &impl View, it: &Decorated) {
    let built_in = BuiltIn(it.value);
    m.judge_at(it.site, check_target(m, it, built_in));
    if let Some(row) = table::row(built_in) {
        // The stage decides whether the others are arrays, so they are judged where they are used.
        let is_certain = !row.advisory && matches!(row.rate, Rate::Invocation | Rate::Indices);
        if is_certain || m.advises() {
            m.judge_if_at(is_certain, it.site, check_type(m, it, row, !is_certain));
        }
    }
}

fn check_target(m: &impl View, it: &Decorated, built_in: BuiltIn) -> Verdict {
    match built_in {
        BuiltIn::VertexId => {
            Err(fault!(["BuiltIn-04668"] "Vulkan has no built-in VertexId"; "use VertexIndex"))
        }
        any!(BuiltIn: TessLevelInner TessLevelOuter)
            if !m.is_decorated(it.target, Decoration::Patch)
                && !m.any_member_has(it.target, Decoration::Patch) =>
        {
            let fault = fault!(["TessLevelInner-10880"] "{it} is {built_in}, so it must be Patch too");
            Err(if it.is_on_member() {
                fault
            } else {
                fault.mend(Mend::Decorate(it.target, Decoration::Patch))
            })
        }
        any!(BuiltIn: WorkgroupSize NumSubgroups SubgroupId SubgroupSize SubgroupLocalInvocationId
            SubgroupEqMask SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask)
            if it.is_on_member() =>
        {
            Err(fault!(["Vulkan, Built-In Variables"] "{built_in} can't be a member of a struct"))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_variable(m: &impl View, variable: &Inst, ty: u32) -> Verdict {
    let class = StorageClass(variable.arg(0));
    each(m, variable.id, ty, |it, row| {
        if row.models_in(class).is_empty() {
            let fault =
                fault!([row.vuid(1)] "{it} is the built-in {}, which can't be in {class}", row.built_in);
            m.report(variable.index, fault, !row.advisory);
        }
    })
}

fn has_no_location(m: &impl View, &Listed { id, ty, built_in, .. }: &Listed) -> Verdict {
    let is_built_in =
        if is!(m.def(ty), TypeStruct) { m.has_built_in_members(ty) } else { built_in.is_some() };
    ensure!(!is_built_in
        || !m.is_decorated(id, Decoration::Location) && !m.is_decorated(id, Decoration::Component),
        ["Location-04915"] "%{id} is a built-in, so it has no Location or Component");
    Ok(())
}

fn check_type(m: &impl View, it: &Decorated, row: &Row, may_be_arrayed: bool) -> Verdict {
    let target = m.def(it.target);
    let ty = match it.is_on_member() {
        true => target.arg(it.member as usize),
        false if target.is_variable() => m.data_type(&target),
        false => target.ty,
    };
    let is_arrayed = || may_be_arrayed && !it.is_on_member() && m.fits(m.element(ty), row.shape);
    ensure!(m.fits(ty, row.shape) || is_arrayed(),
        [row.vuid(2)] "the built-in {} is {}, but {} is a %{ty}", row.built_in, row.shape, it);
    Ok(())
}

pub(super) fn check_entry(m: &impl View, entry: &Entry) -> Verdict {
    if !m.is_vulkan() {
        return Ok(());
    }
    for &(id, user) in entry.used {
        let def = m.def(id);
        let held = if def.is_variable() { m.data_type(&def) } else { 0 };
        each(m, id, held, |it, row| m.judge_if_at(!row.advisory, user, check_use(m, entry, &def, it, row)))?;
    }
    let mut seen = Memo::default();
    for variable in entry.listed {
        let (id, class) = (variable.id, variable.class);
        m.judge_at(variable.site, has_no_location(m, variable));
        if !matches!(class, any!(StorageClass: Input Output)) {
            continue;
        }
        let members = (0..)
            .map_while(|member| m.member_decoration(variable.ty, member, Decoration::BuiltIn).map(BuiltIn));
        if let Some(built_in) =
            variable.built_in.into_iter().chain(members).find(|&it| !seen.is_new((class, it)))
        {
            let rule = if class == StorageClass::Input { "OpEntryPoint-09658" } else { "OpEntryPoint-09659" };
            m.report(
                variable.site,
                fault!([rule] "{entry} has the built-in {built_in} twice in {class}"),
                true,
            );
        }
        if entry.model == Models::MESH_EXT && class == StorageClass::Output {
            // spirv-val looks only at what is used.
            let is_certain = entry.used.iter().any(|used| used.0 == id);
            m.spend(entry.used.len())?;
            each(m, id, variable.ty, |it, row| {
                m.judge_if_at(is_certain, variable.site, check_mesh_output(m, entry, variable, it, row))
            })?;
        }
    }
    Ok(())
}

fn check_use(m: &impl View, entry: &Entry, def: &Inst, it: &Decorated, row: &Row) -> Verdict {
    let (built_in, model) = (row.built_in, entry.model);
    if !row.models().intersects(model) {
        let fault =
            fault!([row.vuid(0)] "the built-in {built_in} is for {}, but {entry} uses it", row.models());
        return Err(fault.of_stage());
    }
    let class = StorageClass(def.arg(0));
    if def.is_variable() && !row.models_in(class).is_empty() {
        ensure!(row.models_in(class).intersects(model),
            [row.vuid(1)] "in {entry}, the built-in {built_in} can't be in {class}");
    }
    match row.rate {
        Rate::Vertex => check_type(
            m,
            it,
            row,
            model != Models::FRAGMENT && (model, built_in) != (Models::VERTEX, BuiltIn::PointSize),
        )?,
        Rate::Primitive => {
            // spirv-val takes arrays of these two in any stage.
            let is_lax = matches!(built_in, any!(BuiltIn: ViewportIndex PrimitiveId));
            check_type(m, it, row, is_lax || model.intersects(Models::MESH))?
        }
        _ => {}
    }
    match built_in {
        BuiltIn::FragDepth if entry.mode(ExecutionMode::DepthReplacing).is_none() => {
            let fault = fault!(["VUID-FragDepth-FragDepth-04216"]
                "{entry} uses FragDepth, so it needs the mode DepthReplacing"; "add an OpExecutionMode");
            return Err(fault.mend(Mend::AddMode(entry.function, ExecutionMode::DepthReplacing)));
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

fn check_mesh_output(m: &impl View, entry: &Entry, variable: &Listed, it: &Decorated, row: &Row) -> Verdict {
    const RULE: &str = "Vulkan, Built-In Variables";
    let (id, ty, built_in) = (variable.id, variable.ty, row.built_in);
    if let Some(mode) = row.mode {
        ensure!(entry.mode( mode).is_some(), [RULE] "{built_in} needs the mode {mode}, which {entry} lacks");
    }
    if row.rate == Rate::Primitive {
        if m.member_decoration(it.target, it.member, Decoration::PerPrimitiveEXT).is_none()
            && !m.is_decorated(id, Decoration::PerPrimitiveEXT)
        {
            let fault = fault!([RULE] "in a mesh shader, {built_in} must be PerPrimitiveEXT");
            // spirv-val is content if any member of the block has it.
            if !m.any_member_has(it.target, Decoration::PerPrimitiveEXT) {
                return Err(fault);
            }
            m.report(variable.site, fault, false);
        }
        ensure!(m.is_array(ty), [RULE] "in a mesh shader, %{id} has {built_in} for each primitive, so it must be an array");
        ensure!(!it.is_on_member() || m.is_decorated(it.target, Decoration::Block),
            [RULE] "%{} holds {built_in}, so it must be a Block", it.target);
    }
    if matches!(row.rate, Rate::Primitive | Rate::Indices) {
        let count = entry.mode(ExecutionMode::OutputPrimitivesEXT).map(|mode| mode.arg(2));
        ensure!(count.zip(m.part_count(ty)).is_none_or(|(count, length)| count == length), [RULE]
            "%{id} must have an element for each of the {} primitives of {entry}", count.unwrap_or(0));
    }
    Ok(())
}
