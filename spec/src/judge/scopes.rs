//! Scopes and memory semantics.

use crate::grammar::Class;
use crate::spv::{MemoryModel, MemorySemantics, Scope};

use super::prelude::*;

const SHARING: Models = Models::WORKGROUPS.or(Models::CONTROL);
const ACQUIRES: MemorySemantics =
    MemorySemantics(MemorySemantics::Acquire.0 | MemorySemantics::AcquireRelease.0);
const RELEASES: MemorySemantics =
    MemorySemantics(MemorySemantics::Release.0 | MemorySemantics::AcquireRelease.0);
const ORDERS: MemorySemantics =
    MemorySemantics(ACQUIRES.0 | RELEASES.0 | MemorySemantics::SequentiallyConsistent.0);
const VULKAN_MEMORIES: MemorySemantics = MemorySemantics(
    MemorySemantics::UniformMemory.0
        | MemorySemantics::WorkgroupMemory.0
        | MemorySemantics::ImageMemory.0
        | MemorySemantics::OutputMemory.0,
);

/// The value of a scope or of semantics, unless a kernel computes it or specialisation decides it.
fn evaluate(m: &impl View, id: u32, what: &str) -> Verdict<Option<u32>> {
    m.value_is(id, I32)?;
    let value = m.constant_u32(id);
    let may_be_specialized = has!(m, CooperativeMatrixNV CooperativeMatrixKHR) && m.def(id).is_constant();
    ensure!(value.is_some() || !has!(m, Shader) || may_be_specialized,
        ["2.16.2"] "in a shader, the {what} %{id} must be an OpConstant");
    Ok(value)
}

pub fn any(m: &impl View, id: u32) -> Verdict<Option<Scope>> {
    let scope = evaluate(m, id, "scope")?.map(Scope);
    match scope {
        Some(scope) if scope.name().is_none() => Err(fault!("%{id} is {scope}, which is not a scope")),
        _ => Ok(scope),
    }
}

pub fn execution(m: &impl View, inst: &Inst, id: u32) -> Verdict {
    let Some(scope) = any(m, id)? else { return Ok(()) };
    let is_small = matches!(scope, any!(Scope: Workgroup Subgroup));
    let is_non_uniform = inst.class == Class::NonUniform || is!(inst, GroupNonUniformRotateKHR);
    let is_rotation = is!(inst, GroupNonUniformRotateKHR) && is_small && !m.is_vulkan();
    ensure!(scope == Scope::Subgroup || !is_non_uniform || is_rotation,
        ["None-04642"] "{} works on a subgroup, not on the scope {scope}", inst.op);
    if !m.is_vulkan() {
        return Ok(());
    }
    ensure!(is_small, ["None-04636"] "in Vulkan, the execution scope is Workgroup or Subgroup, not {scope}");
    if scope == Scope::Workgroup {
        m.demand(inst, Need::Stage(SHARING, "the execution scope Workgroup", "None-04637"));
    }
    Ok(())
}

pub fn memory(m: &impl View, inst: &Inst, id: u32) -> Verdict {
    match any(m, id)? {
        Some(Scope::QueueFamily) => m.need(Capability::VulkanMemoryModel, "the scope QueueFamily")?,
        Some(Scope::Device) if has!(m, VulkanMemoryModel) => {
            m.need(Capability::VulkanMemoryModelDeviceScope, "the scope Device")?
        }
        _ if !m.is_vulkan() => {}
        Some(Scope::CrossDevice) => {
            return Err(fault!(["None-04638"] "Vulkan has no memory scope CrossDevice"; "use Device"));
        }
        Some(Scope::Subgroup) if m.env().api_version() == (1, 0) => {
            ensure!(has!(m, SubgroupBallotKHR SubgroupVoteKHR GroupNonUniformPartitionedEXT), ["SubgroupVoteKHR-07951"]
                "the memory scope Subgroup needs a capability for subgroups");
        }
        Some(Scope::ShaderCallKHR) => {
            m.demand(inst, Need::Stage(Models::RAYS, "the memory scope ShaderCallKHR", "None-04640"))
        }
        Some(Scope::Workgroup) if m.memory_model() == MemoryModel::GLSL450 => {
            m.demand(
                inst,
                Need::Stage(
                    Models::WORKGROUPS,
                    "the memory scope Workgroup under GLSL450",
                    "ExecutionModel-07320",
                ),
            );
        }
        Some(Scope::Workgroup) => {
            m.demand(inst, Need::Stage(SHARING, "the memory scope Workgroup", "None-07321"))
        }
        _ => {}
    }
    Ok(())
}

/// Checks semantics that go with the memory scope `scope`, and gives them if they are known.
pub fn semantics(m: &impl View, inst: &Inst, id: u32, scope: u32) -> Verdict<Option<MemorySemantics>> {
    let Some(all) = evaluate(m, id, "semantics")?.map(MemorySemantics) else { return Ok(None) };
    let (op, order) = (inst.op, all & ORDERS);
    if all.contains(MemorySemantics::UniformMemory) {
        m.need(Capability::Shader, "UniformMemory")?;
    }
    let of_vulkan_model = all
        & (MemorySemantics::OutputMemory
            | MemorySemantics::MakeAvailable
            | MemorySemantics::MakeVisible
            | MemorySemantics::Volatile);
    if !of_vulkan_model.is_empty() {
        m.need(Capability::VulkanMemoryModel, of_vulkan_model)?;
    }
    ensure!(order.0.count_ones() <= 1, ["MemorySemantics-10865"] "the semantics have several orders: {order}");
    ensure!(order != MemorySemantics::SequentiallyConsistent || !m.is_vulkan() && m.memory_model() != MemoryModel::Vulkan,
        ["MemorySemantics-10866"]
        "Vulkan has no SequentiallyConsistent order"; "use AcquireRelease");
    ensure!(!is!(inst, AtomicStore AtomicFlagClear) || !order.intersects(ACQUIRES),
        ["MemorySemantics-10867"] "{op} can't be {order}");
    ensure!(!is!(inst, AtomicLoad) || !order.intersects(RELEASES), ["MemorySemantics-10868"] "{op} can't be {order}");
    ensure!(!all.contains(MemorySemantics::MakeAvailable) || order.intersects(RELEASES),
        ["MemorySemantics-10872"] "MakeAvailable needs Release or AcquireRelease");
    ensure!(!all.contains(MemorySemantics::MakeVisible) || order.intersects(ACQUIRES),
        ["MemorySemantics-10873"] "MakeVisible needs Acquire or AcquireRelease");
    ensure!(!all.contains(MemorySemantics::Volatile) || inst.class == Class::Atomic,
        ["MemorySemantics-10874"] "only an atomic can be Volatile");
    if m.is_vulkan() || m.memory_model() == MemoryModel::Vulkan {
        let memories = all & VULKAN_MEMORIES;
        ensure!(!is!(inst, MemoryBarrier) || !order.is_empty(),
            ["MemorySemantics-10869"] "a memory barrier can't be relaxed");
        ensure!(order.is_empty() || !memories.is_empty(),
            ["MemorySemantics-10870"] "{order} needs a kind of memory to order";
            "add UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory");
        ensure!(memories.is_empty() || !order.is_empty(), ["MemorySemantics-10871"] "{memories} needs an order";
            "add Acquire, Release or AcquireRelease, or use Relaxed alone");
        ensure!(order.is_empty() || m.constant_u32(scope) != Some(Scope::Invocation.0),
            ["None-04641"] "the scope Invocation needs relaxed semantics");
    }
    Ok(Some(all))
}

/// The semantics of a compare-exchange that fails, beside those of one that succeeds.
pub fn unequal(m: &impl View, unequal: MemorySemantics, equal: Option<MemorySemantics>) -> Verdict {
    ensure!(!unequal.intersects(RELEASES),
        ["UnequalMemorySemantics-10875"] "a failed comparison writes nothing, so it can't release");
    let Some(equal) = equal else { return Ok(()) };
    let is_covered = match unequal & ORDERS {
        // Neither of Acquire and Release is the stronger.
        MemorySemantics::Acquire => equal.intersects(ORDERS),
        order => equal.contains(order),
    };
    ensure!(is_covered,
        ["UnequalMemorySemantics-10876"]
        "a failed comparison can't have a stronger order than one that succeeds");
    let extra = unequal.without(equal) & (VULKAN_MEMORIES | MemorySemantics::MakeVisible);
    ensure!(extra.is_empty() || !m.is_vulkan(),
        ["UnequalMemorySemantics-10877"] "a failed comparison has {extra}, which one that succeeds lacks");
    ensure!(unequal & MemorySemantics::Volatile == equal & MemorySemantics::Volatile,
        ["UnequalMemorySemantics-10879"] "both semantics must be Volatile, or neither");
    Ok(())
}
