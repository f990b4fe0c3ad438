//! Refuses an entry point that exceeds the target's limits on push constants and workgroups.
//!
//! Only what is certain counts: memory without a layout is taken to have no padding, and whatever the
//! host can specialise is taken at its least.

use crate::Changed;
use crate::support::{error_at_use, has_decoration};
use rustc_hash::FxHashMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::analysis::{globals_used, size_constant};
use spirl_ir::ops::Stages;
use spirl_ir::spv::{Decoration, ExecutionMode, StorageClass};
use spirl_ir::{Context, EntryPoint, Error, ErrorKind, Limits, Module, Place, Type, TypeKind, Value};

pub fn check_limits(module: &mut Module) -> Result<Changed, Error> {
    let limits = module.target.as_ref().map(|target| target.limits).unwrap_or_default();
    if limits != Limits::default() {
        let (graph, mut sizes) = (CallGraph::new(module), FxHashMap::default());
        for entry in &module.entry_points {
            check_workgroup_size(module, entry, limits)?;
            check_memory(module, entry, &graph, limits, &mut sizes)?;
        }
    }
    Ok(false)
}

fn check_workgroup_size(module: &Module, entry: &EntryPoint, limits: Limits) -> Result<(), Error> {
    let cx = &module.cx;
    let least = |values: &[Value]| values.iter().map(|&it| cx.as_bits(it).unwrap_or(1)).collect::<Vec<_>>();
    let of_mode = module[entry.func].modes.iter().find_map(|mode| match mode.kind {
        ExecutionMode::LocalSize => Some(mode.literals.iter().map(|&size| size.into()).collect()),
        ExecutionMode::LocalSizeId => Some(least(&mode.values)),
        _ => None,
    });
    let has_workgroups = Stages::of(entry.model).intersects(Stages::WORKGROUPS);
    let Some(size) = size_constant(cx).filter(|_| has_workgroups).map(least).or(of_mode) else {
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
    graph: &CallGraph,
    limits: Limits,
    sizes: &mut FxHashMap<Type, u64>,
) -> Result<(), Error> {
    let (cx, used) = (&module.cx, globals_used(module, graph, entry.func));
    let mut shared = 0u64;
    for variable in cx.declared().filter(|value| used.contains(value) && cx.global(*value).is_variable()) {
        let (what, bytes, limit) = match cx.as_pointer(cx.global(variable).ty) {
            Some((StorageClass::PushConstant, ty)) => {
                ("push constants", least_size(cx, ty, sizes), limits.push_constant_bytes)
            }
            Some((StorageClass::Workgroup, ty)) => {
                // Blocks overlay each other.
                shared = least_size(cx, ty, sizes).saturating_add(if cx.is_block(ty) { 0 } else { shared });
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

/// The bytes up to the end of a type's last scalar.
fn least_size(cx: &Context, ty: Type, known: &mut FxHashMap<Type, u64>) -> u64 {
    if let Some(&size) = known.get(&ty) {
        return size;
    }
    let size = match *cx.type_kind(ty) {
        TypeKind::Bool => 4,
        TypeKind::Pointer { .. } => 8,
        TypeKind::Vector { element: part, count } | TypeKind::Matrix { column: part, count } => {
            least_size(cx, part, known).saturating_mul(count.into())
        }
        TypeKind::Array { element, length, stride } => {
            let (one, others) =
                (least_size(cx, element, known), cx.as_bits(length).unwrap_or(1).saturating_sub(1));
            stride.map_or(one, u64::from).saturating_mul(others).saturating_add(one)
        }
        TypeKind::Struct { ref members } => members.iter().fold(0, |end: u64, member| {
            let mut size = least_size(cx, member.ty, known);
            let stride = cx.decoration_word(member.decorations, Decoration::MatrixStride);
            if let (&TypeKind::Matrix { column, count }, Some(stride)) = (cx.type_kind(member.ty), stride) {
                let by_rows = has_decoration(cx, member.decorations, Decoration::RowMajor);
                let lines = u64::from(if by_rows { cx.lanes(column).1 } else { count });
                size = (lines - 1) * u64::from(stride) + size / lines;
            }
            end.max(member.offset.map_or(end, u64::from).saturating_add(size))
        }),
        _ => cx.width(ty).map_or(0, |width| u64::from(width / 8)),
    };
    known.insert(ty, size);
    size
}
