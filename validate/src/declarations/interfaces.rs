//! The variables that an entry point lists and uses.

use spirl_spec::Api;
use spirl_spec::rules::decorations::INTERPOLATIONS;

use super::entry_points::Entry;
use super::locations::GRAPHICS;
use crate::prelude::*;

pub(super) fn check(m: &Module, entry: &Entry) -> Verdict {
    let lists_all = m.version >= Version::V1_4;
    let is_interface = |variable: &Inst| {
        lists_all || matches!(StorageClass(variable.arg(0)), any!(StorageClass: Input Output))
    };
    let mut listed = entry.interface.to_vec();
    listed.sort_unstable();
    if let Some(pair) = listed.windows(2).find(|pair| lists_all && pair[0] == pair[1]) {
        m.judge(entry.inst, Err(fault!("{entry} lists %{} twice", pair[0])));
    }
    listed.dedup();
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
        m.judge(variable, stage(m, entry, variable, class));
        if m.is_vulkan() {
            m.judge(variable, interpolation(m, entry, variable, class));
        }
    }
    let used = || entry.used.iter().map(|(def, _)| *def).filter(|def| def.is_variable());
    for variable in used() {
        if is_interface(variable) && listed.binary_search(&variable.id).is_err() {
            m.judge(
                entry.inst,
                Err(fault!("{entry} uses %{}, but does not list it", variable.id;
                "add it to the OpEntryPoint")),
            );
        }
        m.advise(variable, binding(m, entry, variable));
    }

    let in_class = |class: StorageClass| {
        listed.iter().map(|&id| m.def(id)).filter(move |variable| variable.arg(0) == class.0)
    };
    for class in [StorageClass::Input, StorageClass::Output] {
        let all = entry.interface.iter().map(|&id| m.def(id));
        let count = all
            .filter(|variable| variable.arg(0) == class.0 && m.has_built_in_members(m.data_type(variable)))
            .count();
        ensure!(count <= 1, ["2.16.1"] "{entry} has {count} blocks of built-ins in {class}, and may have one");
    }
    ensure!(in_class(StorageClass::TaskPayloadWorkgroupEXT).count() <= 1,
        ["SPV_EXT_mesh_shader"] "{entry} has several task payloads");
    for row in storage::ROWS.iter().filter(|row| row.traits & storage::SINGLE != 0 && m.is_vulkan()) {
        let count =
            in_class(row.class).count().max(used().filter(|variable| variable.arg(0) == row.class.0).count());
        let is_banked = row.class == StorageClass::PushConstant && has!(m, PushConstantBanksNV);
        ensure!(count <= 1 || is_banked,
            ["OpEntryPoint-06674"] "{entry} has {count} variables in {}, and may have one", row.class);
    }
    shared_blocks(m, entry, &in_class(StorageClass::Workgroup).collect::<Vec<_>>())
}

fn binding(m: &Module, entry: &Entry, variable: &Inst) -> Verdict {
    let (id, class, ty) = (variable.id, StorageClass(variable.arg(0)), m.data_type(variable));
    let is_buffer =
        matches!(class, any!(StorageClass: Uniform StorageBuffer)) && m.is_block(ty) && has!(m, Shader);
    ensure!(m.options.env.api() != Api::OpenGl || !is_buffer || m.is_decorated(id, Decoration::Binding),
        ["ARB_gl_spirv"]
        "%{id} has no Binding, and {entry} uses it"; "add `OpDecorate` with Binding");
    Ok(())
}

/// What depends on both a variable and its stage, in any environment.
fn stage(m: &Module, entry: &Entry, variable: &Inst, class: StorageClass) -> Verdict {
    let (id, ty, model) = (variable.id, m.data_type(variable), entry.model);
    if m.is_decorated(id, Decoration::PerPrimitiveEXT)
        && model.intersects(Models::FRAGMENT.or(Models::MESH_EXT))
        && has!(m, MeshShadingEXT)
    {
        let wanted = if model == Models::FRAGMENT { StorageClass::Input } else { StorageClass::Output };
        ensure!(class == wanted, ["SPV_EXT_mesh_shader"] "in {entry}, PerPrimitiveEXT is for {wanted}");
    }
    if !matches!(class, any!(StorageClass: Input Output)) || !is!(m.def(ty), TypeStruct) {
        return Ok(());
    }
    m.spend(m.decorations(ty).len())?;
    let has_offsets = m.is_decorated(ty, Decoration::Block)
        && !m.is_decorated(id, Decoration::PerTaskNV)
        && m.decorations(ty).iter().any(|it| it.kind == Decoration::Offset);
    ensure!(!has_offsets || !has!(m, Shader) || class == StorageClass::Output && has!(m, TransformFeedback),
        ["Offset-04716"]
        "the members of %{id} have offsets, which in an interface are for transform feedback");
    ensure!(!m.has_built_in_members(ty) || m.is_decorated(ty, Decoration::Block),
        ["Location-04919"] "%{ty} holds built-ins, so it must be a Block"; "decorate it");
    Ok(())
}

fn interpolation(m: &Module, entry: &Entry, variable: &Inst, class: StorageClass) -> Verdict {
    let (id, ty) = (variable.id, m.data_type(variable));
    let found = INTERPOLATIONS.iter().find(|&&kind| m.is_decorated(id, kind));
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
                "decorate it with Flat");
            if m.fits(ty, INT.or_vector()) || m.fits(ty, FLOAT) {
                return Err(fault);
            }
            let is_exempt = is!(m.def(m.innermost(ty)), TypeStruct)
                || [Decoration::BuiltIn, Decoration::PerVertexKHR]
                    .iter()
                    .any(|&kind| m.is_decorated(id, kind));
            m.advise(variable, if is_exempt { Ok(()) } else { Err(fault) });
        }
        _ => {}
    }

    let has_locations = entry.model.intersects(GRAPHICS)
        && !m.is_decorated(id, Decoration::BuiltIn)
        && !m.has_built_in_members(ty);
    m.judge_if(has_locations, variable, fragment_only(m, entry, variable));
    ensure!((entry.model, class) != (Models::MESH_EXT, StorageClass::Output) || m.is_array(ty)
        || m.is_decorated(id, Decoration::BuiltIn),
        ["SPV_EXT_mesh_shader"] "%{id} is an output of a mesh shader, so it must be an array");
    Ok(())
}

fn fragment_only(m: &Module, entry: &Entry, variable: &Inst) -> Verdict {
    let (id, is_fragment) = (variable.id, entry.model == Models::FRAGMENT);
    if m.is_decorated(id, Decoration::PerVertexKHR) {
        ensure!(is_fragment, ["PerVertexKHR-06777"] "PerVertexKHR is for a fragment shader's inputs, not for {entry}");
        ensure!(m.is_array(m.data_type(variable)), ["Input-06778"] "%{id} is PerVertexKHR, so it must be an array");
    }
    ensure!(!m.is_decorated(id, Decoration::Index) || is_fragment
        && variable.arg(0) == StorageClass::Output.0, ["Vulkan, Fragment Output Interface"]
        "Index is for a fragment shader's outputs");
    Ok(())
}

/// Blocks in workgroup memory all start at its first byte.
fn shared_blocks(m: &Module, entry: &Entry, variables: &[&Inst]) -> Verdict {
    const RULE: &str = "SPV_KHR_workgroup_memory_explicit_layout";
    let blocks =
        variables.iter().filter(|variable| m.is_decorated(m.data_type(variable), Decoration::Block)).count();
    if blocks > 0 {
        m.need(Capability::WorkgroupMemoryExplicitLayoutKHR, "a Block in Workgroup")?;
        ensure!(blocks == variables.len(), [RULE] "some variables of {entry} in Workgroup are blocks, so all must be");
        ensure!(blocks == 1 || variables.iter().all(|variable| m.is_decorated(variable.id, Decoration::Aliased)), [RULE]
            "{entry} has several blocks in Workgroup, so each must be Aliased");
    }
    Ok(())
}
