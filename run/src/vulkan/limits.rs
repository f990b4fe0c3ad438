//! Refuses a run that is beyond a device. Drivers don't check: they crash or compute nonsense.

use super::adapter::Adapter;
use crate::Buffer;
use crate::interface::{Address, Arguments, Layout, Plan, Shapes, is_block};
use ash::vk::ShaderFloatControlsIndependence as Independence;
use spirl_ir::Error;
use spirl_ir::spv::{ExecutionMode, StorageClass};
use spirl_spec::offer;

/// Drivers size tables by the highest binding, and Vulkan states no limit.
const MAX_BINDING: u32 = 65_535;
const AXES: [&str; 3] = ["x", "y", "z"];

pub fn of_kernel(adapter: &Adapter, plan: &Plan) -> Result<(), Error> {
    let limits = &adapter.properties.limits;
    for (axis, name) in AXES.into_iter().enumerate() {
        let (size, limit) = (plan.workgroup_size[axis], limits.max_compute_work_group_size[axis]);
        adapter.at_most(format_args!("the workgroup size along {name}"), size.into(), limit)?;
    }
    let limit = limits.max_compute_work_group_invocations;
    adapter.at_most("the number of invocations in a workgroup", plan.invocations(), limit)?;
    adapter.at_most(
        "the size of workgroup memory",
        workgroup_bytes(plan)?,
        limits.max_compute_shared_memory_size,
    )?;
    check_float_controls(adapter, plan)
}

pub fn of_launch(adapter: &Adapter, plan: &Plan, arguments: &Arguments) -> Result<(), Error> {
    let limits = &adapter.properties.limits;
    for (axis, name) in AXES.into_iter().enumerate() {
        let (count, limit) = (arguments.groups[axis], limits.max_compute_work_group_count[axis]);
        adapter.at_most(format_args!("the number of workgroups along {name}"), count.into(), limit)?;
    }
    if plan.slots.uses_push_constants {
        let size = arguments.push_constants.len() as u64;
        adapter.at_most("the size of the push constants", size, limits.max_push_constants_size)?;
    }
    let (mut uniform, mut storage) = (0, 0);
    for (at, Buffer { key, slot, .. }) in arguments.buffers.iter().enumerate() {
        let range = match slot.address {
            Address::Pushed(_) if !adapter.offers.has(offer!("bufferDeviceAddress")) => {
                return Err(adapter.lacks("`bufferDeviceAddress`", &format!("the address of buffer `{key}`")));
            }
            Address::Pushed(_) => adapter.max_allocation,
            Address::Binding { set, binding } if plan.slots.uses(slot.address) => {
                adapter.at_most(
                    "the number of descriptor sets",
                    u64::from(set) + 1,
                    limits.max_bound_descriptor_sets,
                )?;
                adapter.at_most("the highest binding", binding.into(), MAX_BINDING)?;
                let (count, range) = match slot.is_uniform {
                    true => (&mut uniform, limits.max_uniform_buffer_range),
                    false => (&mut storage, limits.max_storage_buffer_range),
                };
                *count += 1;
                range.into()
            }
            _ => continue,
        };
        adapter.at_most(format_args!("the size of buffer `{key}`"), arguments.size_of(at) as u64, range)?;
    }
    adapter.at_most(
        "the number of uniform buffers",
        uniform,
        limits.max_per_stage_descriptor_uniform_buffers,
    )?;
    adapter.at_most(
        "the number of storage buffers",
        storage,
        limits.max_per_stage_descriptor_storage_buffers,
    )?;
    adapter.at_most("the number of buffers", uniform + storage, limits.max_per_stage_resources)
}

/// Blocks share their memory, and say how they are laid out. For the rest this is a lower bound, as drivers may pad.
pub fn workgroup_bytes(plan: &Plan) -> Result<u64, Error> {
    let (cx, mut shapes) = (&plan.constants.cx, Shapes::new(&plan.constants));
    let mut total = 0u64;
    for &variable in &plan.slots.variables {
        if let Some((StorageClass::Workgroup, ty)) = cx.as_pointer(cx.global(variable).ty) {
            total = match is_block(cx, ty) {
                true => total.max(shapes.of(ty, Layout::Explicit)?.size),
                false => total.saturating_add(shapes.of(ty, Layout::Packed)?.size),
            };
        }
    }
    Ok(total)
}

/// Some devices have one switch for the floats of several widths.
fn check_float_controls(adapter: &Adapter, plan: &Plan) -> Result<(), Error> {
    let modes = plan.kernel.module[plan.entry.func].modes();
    let widths =
        |kind| modes.iter().filter(move |mode| mode.kind == kind).flat_map(|mode| mode.literals.iter());
    let choices = [
        ("denormBehaviorIndependence", ExecutionMode::DenormPreserve, ExecutionMode::DenormFlushToZero),
        ("roundingModeIndependence", ExecutionMode::RoundingModeRTE, ExecutionMode::RoundingModeRTZ),
    ];
    for ((property, one, other), independence) in choices.into_iter().zip(adapter.float_independence) {
        let are_tied = |a: u32, b: u32| {
            independence == Independence::NONE
                || independence == Independence::TYPE_32_ONLY && a != 32 && b != 32
        };
        if widths(one).any(|&a| widths(other).any(|&b| are_tied(a, b))) {
            return Err(adapter.lacks(&format!("`{property}`"), &format!("{one} beside {other}")));
        }
    }
    Ok(())
}
