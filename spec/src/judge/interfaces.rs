//! The variables of an entry point.

use crate::Api;
use crate::rules::decorations::INTERPOLATIONS;

use super::entry_points::{Entry, Listed};
use super::locations::GRAPHICS;
use super::prelude::*;
use crate::rules::Memo;

pub(super) fn check(m: &impl View, entry: &Entry) -> Verdict {
    let (mut blocks, mut has_others) = ([0, 0], false);
    for variable in entry.listed {
        match variable.class {
            StorageClass::Input | StorageClass::Output => {
                blocks[usize::from(variable.class == StorageClass::Output)] +=
                    usize::from(m.has_built_in_members(variable.ty));
                m.judge_at(variable.site, stage(m, entry, variable));
                if m.is_vulkan() {
                    m.judge_at(variable.site, interpolation(m, entry, variable));
                }
            }
            class => {
                has_others |= matches!(class, StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT)
            }
        }
        m.judge_at(variable.site, built_ins_are_in_block(m, variable.ty));
    }
    for (count, class) in blocks.into_iter().zip([StorageClass::Input, StorageClass::Output]) {
        ensure!(count <= 1, ["2.16.1"] "{entry} has {count} blocks of built-ins in {class}, and may have one");
    }
    let mut singles = Memo::default();
    let used = entry.used.iter().map(|&(id, _)| m.def(id)).filter(Inst::is_variable);
    let listed = entry.listed.iter().map(|it| (it.id, it.class));
    for (id, class) in used
        .clone()
        .map(|it| (it.id, StorageClass(it.arg(0))))
        .chain(listed)
        .filter(|it| storage::is(it.1, storage::SINGLE))
    {
        let first = singles.get(class).unwrap_or_else(|| singles.set(class, id));
        if first != id
            && m.is_vulkan()
            && !(class == StorageClass::PushConstant && has!(m, PushConstantBanksNV))
        {
            let fault = fault!(["OpEntryPoint-06674"] "{entry} has both %{first} and %{id} in {class}, and may have one variable there");
            m.report(m.def(id).index, fault, true);
        }
    }
    if m.relaxes(Relaxation::BeforeHlslLegalization) {
        used.clone().for_each(|variable| m.judge(&variable, super::variables::binding(m, &variable)));
    }
    if m.advises() {
        used.for_each(|variable| m.advise(&variable, binding(m, entry, &variable)));
    }
    if !has_others {
        return Ok(());
    }
    let in_class = |class: StorageClass| entry.listed.iter().filter(move |variable| variable.class == class);
    ensure!(in_class(StorageClass::TaskPayloadWorkgroupEXT).count() <= 1, ["SPV_EXT_mesh_shader"] "{entry} has several task payloads");
    shared_blocks(m, entry, in_class(StorageClass::Workgroup))
}

fn binding(m: &impl View, entry: &Entry, variable: &Inst) -> Verdict {
    let (id, class, ty) = (variable.id, StorageClass(variable.arg(0)), m.data_type(variable));
    let is_buffer =
        matches!(class, any!(StorageClass: Uniform StorageBuffer)) && m.is_block(ty) && has!(m, Shader);
    ensure!(m.env().api() != Api::OpenGl || !is_buffer || m.is_decorated(id, Decoration::Binding),
        ["ARB_gl_spirv"]
        "%{id} has no Binding, and {entry} uses it"; "add `OpDecorate` with Binding");
    Ok(())
}

/// What depends on both a variable and its stage, in any environment.
fn stage(m: &impl View, entry: &Entry, variable: &Listed) -> Verdict {
    let (&Listed { id, ty, class, .. }, model) = (variable, entry.model);
    if model.intersects(Models::FRAGMENT.or(Models::MESH_EXT))
        && has!(m, MeshShadingEXT)
        && m.is_decorated(id, Decoration::PerPrimitiveEXT)
    {
        let wanted = if model == Models::FRAGMENT { StorageClass::Input } else { StorageClass::Output };
        ensure!(class == wanted, ["SPV_EXT_mesh_shader"] "in {entry}, PerPrimitiveEXT is for {wanted}");
    }
    ensure!((entry.model, class) != (Models::MESH_EXT, StorageClass::Output) || m.is_array(ty)
        || m.is_decorated(id, Decoration::BuiltIn),
        ["SPV_EXT_mesh_shader"] "%{id} is an output of a mesh shader, so it must be an array");
    if !is!(m.def(ty), TypeStruct) {
        return Ok(());
    }

    // NVIDIA's mesh shaders lay out what passes between their stages.
    let has_offsets = (m.any_member_has(ty, Decoration::Offset) || m.is_decorated(ty, Decoration::Offset))
        && !has!(m, MeshShadingNV);
    ensure!(!has_offsets || class == StorageClass::Output && has!(m, TransformFeedback),
        ["Offset-04716"]
        "the members of %{id} have offsets, which in an interface are for transform feedback");
    Ok(())
}

#[inline]
fn built_ins_are_in_block(m: &impl View, ty: u32) -> Verdict {
    ensure!(!m.has_built_in_members(ty) || m.is_decorated(ty, Decoration::Block),
        ["Location-04919"] "%{ty} holds built-ins, so it must be a Block"; "decorate it");
    Ok(())
}

fn interpolation(m: &impl View, entry: &Entry, variable: &Listed) -> Verdict {
    let &Listed { id, ty, class, .. } = variable;
    ensure!(!m.holds(ty, Holds::BFLOAT16 | Holds::FLOAT8), ["OpTypeFloat-10370"] "an input or output can't hold bfloat16 or 8-bit floats");
    let is_fixed = matches!(
        (entry.model, class),
        (Models::VERTEX, StorageClass::Input) | (Models::FRAGMENT, StorageClass::Output)
    );
    let found = INTERPOLATIONS.iter().find(|&&kind| is_fixed && m.is_decorated(id, kind));
    match (entry.model, class, found) {
        (Models::VERTEX, StorageClass::Input, Some(kind)) => {
            return Err(fault!(["Flat-06202"] "%{id} is an input of a vertex shader, so it can't be {kind}"));
        }
        (Models::FRAGMENT, StorageClass::Output, Some(kind)) => {
            return Err(
                fault!(["Flat-06201"] "%{id} is an output of a fragment shader, so it can't be {kind}"),
            );
        }
        (Models::FRAGMENT, StorageClass::Input, _)
            if m.holds(ty, Holds::NEEDS_FLAT) && !m.is_decorated(id, Decoration::Flat) =>
        {
            let fault = fault!(["Flat-04744"] "%{id} holds integers or doubles, which can't be interpolated";
                "decorate it with Flat")
            .mend(Mend::Decorate(id, Decoration::Flat));
            if m.fits(ty, INT.or_vector()) || m.fits(ty, FLOAT) {
                return Err(fault);
            }
            let is_exempt = is!(m.def(m.innermost(ty)), TypeStruct)
                || [Decoration::BuiltIn, Decoration::PerVertexKHR]
                    .iter()
                    .any(|&kind| m.is_decorated(id, kind));
            m.judge_if_at(false, variable.site, if is_exempt { Ok(()) } else { Err(fault) });
        }
        _ => {}
    }

    if let Err(fault) = fragment_only(m, entry, variable) {
        let has_locations =
            entry.model.intersects(GRAPHICS) && variable.built_in.is_none() && !m.has_built_in_members(ty);
        m.report(variable.site, fault, has_locations);
    }
    Ok(())
}

fn fragment_only(m: &impl View, entry: &Entry, variable: &Listed) -> Verdict {
    let (id, is_fragment) = (variable.id, entry.model == Models::FRAGMENT);
    if m.is_decorated(id, Decoration::PerVertexKHR) {
        ensure!(is_fragment, ["PerVertexKHR-06777"] "PerVertexKHR is for a fragment shader's inputs, not for {entry}");
        ensure!(m.is_array(variable.ty), ["Input-06778"] "%{id} is PerVertexKHR, so it must be an array");
    }
    ensure!(!m.is_decorated(id, Decoration::Index) || is_fragment
        && variable.class == StorageClass::Output, ["Vulkan, Fragment Output Interface"]
        "Index is for a fragment shader's outputs");
    Ok(())
}

/// Blocks in workgroup memory all start at its first byte.
fn shared_blocks<'v>(
    m: &impl View,
    entry: &Entry,
    mut variables: impl Iterator<Item = &'v Listed> + Clone,
) -> Verdict {
    const RULE: &str = "SPV_KHR_workgroup_memory_explicit_layout";
    let blocks = variables.clone().filter(|variable| m.is_decorated(variable.ty, Decoration::Block)).count();
    if blocks > 0 {
        m.need(Capability::WorkgroupMemoryExplicitLayoutKHR, "a Block in Workgroup")?;
    }
    if has!(m, UntypedPointersKHR) {
        let is_loose =
            |it: &&Listed| is!(m.def(it.id), UntypedVariableKHR) && !m.is_decorated(it.ty, Decoration::Block);
        ensure!(!has!(m, Shader) || variables.find(is_loose).is_none(),
    ["SPV_KHR_untyped_pointers"] "an untyped variable in Workgroup holds a Block");
    } else if blocks > 0 {
        ensure!(blocks == variables.clone().count(), [RULE] "some variables of {entry} in Workgroup are blocks, so all must be");
        ensure!(blocks == 1 || variables.all(|variable| m.is_decorated(variable.id, Decoration::Aliased)), [RULE]
            "{entry} has several blocks in Workgroup, so each must be Aliased");
    }
    Ok(())
}
