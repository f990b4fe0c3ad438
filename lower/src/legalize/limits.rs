//! Refuses an entry point that exceeds the target's limits on push constants and workgroups.
//!
//! Only what is certain counts: memory without a layout is taken to have no padding, and whatever the
//! host can specialise is taken at its least.

use crate::Changed;
use crate::support::error_at_use;
use spirl_ir::analysis::{Reach, size_constant};
use spirl_ir::layout::Sizes;
use spirl_ir::ops::Stages;
use spirl_ir::spv::{ExecutionMode, StorageClass};
use spirl_ir::{EntryPoint, Error, ErrorKind, Limits, Module, Place, Value};

pub fn check_limits(module: &mut Module) -> Result<Changed, Error> {
    let limits = module.target().map(|target| target.limits).unwrap_or_default();
    if limits != Limits::default() {
        let (reach, mut sizes) = (Reach::new(module), Sizes::least(&module.cx));
        let built_in = size_constant(&module.cx);
        for entry in &module.entry_points {
            check_workgroup_size(module, entry, built_in, limits)?;
            check_memory(module, entry, &reach, limits, &mut sizes)?;
        }
    }
    Ok(false)
}

fn check_workgroup_size(
    module: &Module,
    entry: &EntryPoint,
    built_in: Option<&[Value]>,
    limits: Limits,
) -> Result<(), Error> {
    let cx = &module.cx;
    let least = |values: &[Value]| values.iter().map(|&it| cx.as_bits(it).unwrap_or(1)).collect::<Vec<_>>();
    let of_mode = module[entry.func].modes().iter().find_map(|mode| match mode.kind {
        ExecutionMode::LocalSize => Some(mode.literals.iter().map(|&size| size.into()).collect()),
        ExecutionMode::LocalSizeId => Some(least(&mode.values)),
        _ => None,
    });
    let has_workgroups = Stages::of(entry.model).intersects(Stages::WORKGROUPS);
    let Some(size) = built_in.filter(|_| has_workgroups).map(least).or(of_mode) else {
        return Ok(());
    };
    let at_most = |what: &str, wanted: u64, limit: Option<u32>| match limit {
        Some(limit) if wanted > limit.into() => {
            let message =
                format!("`{}` has workgroups of {wanted} {what}, and the target allows {limit}", entry.name);
            Err(Error::new(ErrorKind::Limit, message).at(Place::Function { name: entry.name.clone() }))
        }
        _ => Ok(()),
    };
    for (axis, (&wanted, what)) in size.iter().zip(["along x", "along y", "along z"]).enumerate() {
        at_most(what, wanted, limits.workgroup_size.map(|limit| limit[axis]))?;
    }
    at_most("invocations", size.into_iter().fold(1, u64::saturating_mul), limits.workgroup_invocations)
}

fn check_memory(
    module: &Module,
    entry: &EntryPoint,
    reach: &Reach,
    limits: Limits,
    sizes: &mut Sizes,
) -> Result<(), Error> {
    let (cx, mut shared) = (&module.cx, 0u64);
    for variable in reach.used_by(module, entry.func) {
        let (what, bytes, limit) = match cx.as_pointer(cx.global(variable).ty) {
            Some((StorageClass::PushConstant, ty)) => {
                ("push constants", sizes.of(ty).size, limits.push_constant_bytes)
            }
            Some((StorageClass::Workgroup, ty)) => {
                // Blocks overlay each other.
                shared = sizes.of(ty).size.saturating_add(if cx.is_block(ty) { 0 } else { shared });
                ("workgroup memory", shared, limits.workgroup_bytes)
            }
            _ => continue,
        };
        if let Some(limit) = limit.filter(|&limit| bytes > limit.into()) {
            let (entry, name) = (&entry.name, cx.global_name(variable));
            let message = format!(
                "with `{name}`, `{entry}` has {bytes} bytes of {what}, and the target allows {limit}"
            );
            return Err(error_at_use(module, variable, ErrorKind::Limit, message));
        }
    }
    Ok(())
}
