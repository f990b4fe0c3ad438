//! Capabilities, extensions, models, names and the form of annotations.

use spirl_spec::judge::modes::takes_ids;
use spirl_spec::rules::environments;
use spirl_spec::spv::MemoryModel;

use crate::prelude::*;

pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    let (env, first) = (m.options.env, inst.arg(0));
    match inst.op {
        op!(Capability) => {
            // spirv-val has no list for this environment.
            m.judge_if(env.name() != "vulkan1.1spv1.4", inst, is_in_environment(m, Capability(first)));
            if Capability(first) == Capability::CooperativeMatrixKHR && has!(m, Shader) {
                m.need(Capability::VulkanMemoryModel, "CooperativeMatrixKHR in a shader")?;
            }
        }
        op!(Extension) => {
            let name = inst.string(0);
            let oldest = environments::first_version_of(&name);
            ensure!(m.version >= oldest, "{name} needs SPIR-V {oldest}, and the module is {}", m.version);
        }
        op!(ExtInstImport) if inst.string(0).starts_with("NonSemantic.") => {
            ensure!(m.version >= Version::V1_6 || m.has_extension("SPV_KHR_non_semantic_info"),
                ["SPV_KHR_non_semantic_info"]
                "before SPIR-V 1.6, a non-semantic set needs an extension";
                "add `OpExtension \"SPV_KHR_non_semantic_info\"`");
        }
        op!(MemoryModel) => {
            ensure!(
                environments::has_addressing_model(env.api(), m.addressing),
                "{env} does not take {} addressing",
                m.addressing
            );
            ensure!(
                environments::has_memory_model(env.api(), m.memory_model),
                "{env} does not take the memory model {}",
                m.memory_model
            );
            ensure!(
                m.memory_model == MemoryModel::Vulkan || !has!(m, VulkanMemoryModel),
                "the capability VulkanMemoryModel is for the memory model Vulkan, not {}",
                m.memory_model
            );
        }
        op!(SamplerImageAddressingModeNV) => {
            ensure!(matches!(first, 32 | 64), "a handle has 32 or 64 bits, not {first}")
        }
        op!(SourceContinued) => {
            ensure!(
                is!(m.at(inst.index.wrapping_sub(1)), Source SourceContinued),
                "OpSourceContinued must follow the source that it continues"
            );
        }
        op!(Line) => ensure!(is!(m.def(first), String), "the file %{first} must be an OpString"),
        op!(Source) if inst.args.len() > 2 => {
            advise!(
                m,
                inst,
                is!(m.def(inst.arg(2)), String),
                "the file %{} must be an OpString",
                inst.arg(2)
            );
        }
        op!(MemberName MemberDecorate MemberDecorateString MemberDecorateIdEXT) => {
            ensure!(
                !is!(inst, MemberDecorateIdEXT) || inst.arg(2) == Decoration::OffsetIdEXT.0,
                "{} is for OffsetIdEXT",
                inst.op
            );
            m.judge_if(!is!(inst, MemberDecorateString), inst, member(m, first, inst.arg(1)))
        }
        op!(Decorate DecorateId) => {
            let kind = Decoration(inst.arg(1));
            ensure!(takes_ids(Decoration::KIND, kind.0) == is!(inst, DecorateId), "{} is not for {kind}", inst.op;
                "use OpDecorateId for a decoration whose operands are ids, and OpDecorate for any other");
            if is!(inst, DecorateId) {
                ensure!(!is!(m.def(first), DecorationGroup), "OpDecorateId can't decorate a group");
                let late = inst.args_from(2).iter().find(|&&id| m.def(id).index >= m.def(first).index);
                ensure!(
                    late.is_none(),
                    "the operands of a decoration must be defined before its target %{first}"
                );
            }
        }
        op!(GroupDecorate GroupMemberDecorate) => {
            ensure!(is!(m.def(first), DecorationGroup), "%{first} must be an OpDecorationGroup");
            if is!(inst, GroupMemberDecorate) {
                return inst.args_from(1).chunks_exact(2).try_for_each(|pair| member(m, pair[0], pair[1]));
            }
            ensure!(
                !inst.args_from(1).iter().any(|&id| is!(m.def(id), DecorationGroup)),
                "a group can't decorate a group"
            );
            let mut targets = inst.args_from(1).to_vec();
            targets.sort_unstable();
            if let Some(pair) = targets.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(fault!("the group decorates %{} twice", pair[0]));
            }
        }
        _ => {}
    }
    Ok(())
}

fn member(m: &Module, ty: u32, index: u32) -> Verdict {
    let def = m.def(ty);
    ensure!(is!(def, TypeStruct), "%{ty} has no members, since it is not a struct type");
    ensure!(
        (index as usize) < def.args.len() || has!(m, LongCompositesINTEL),
        "%{ty} has {} members, so none has the index {index}",
        def.args.len()
    );
    Ok(())
}

fn is_in_environment(m: &Module, capability: Capability) -> Verdict {
    let (env, Some(entry)) = (m.options.env, capability.enumerant()) else { return Ok(()) };
    let is_provided = entry.requires.extensions.iter().any(|name| m.has_extension(name));
    ensure!(is_provided || environments::has_capability(env, capability, |other| m.has(other)),
        ["the environment's list of capabilities"]
        "{env} does not have the capability {capability}");
    Ok(())
}

pub(super) fn check_module(m: &Module) {
    let globals = m.globals();
    if m.entry_points.is_empty()
        && !has!(m, Linkage GraphARM)
        && !globals.iter().any(|inst| is!(inst, ConditionalEntryPointINTEL))
    {
        m.judge_whole(Err(fault!(["2.16.1"] "the module has no entry point";
            "add an OpEntryPoint, or the capability Linkage")));
    }
    if has!(m, BindlessTextureNV) && !globals.iter().any(|inst| is!(inst, SamplerImageAddressingModeNV)) {
        m.judge_whole(Err(
            fault!(["SPV_NV_bindless_texture"] "the module has no OpSamplerImageAddressingModeNV"),
        ));
    }
    let limit = m.options.limits.global_variables;
    if let Some(inst) = globals.iter().filter(|inst| inst.is_variable()).nth(limit as usize) {
        m.judge(inst, Err(fault!(["2.17"] "the module has more than {limit} global variables")));
    }
    for function in &m.functions {
        let inst = m.at(function.insts.start);
        m.judge(inst, linkage(m, inst.id, !function.blocks.is_empty()));
    }
}

fn linkage(m: &Module, function: u32, has_body: bool) -> Verdict {
    ensure!(has_body || m.is_imported( function), ["2.16.1"] "%{function} has no body, and is not imported";
        "give it LinkageAttributes with Import");
    ensure!(!has_body || !m.is_imported( function), ["2.16.1"] "%{function} is imported, so it can't have a body");
    Ok(())
}
