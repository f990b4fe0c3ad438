//! The execution modes of an entry point.

use crate::rules::modes as table;
use crate::spv::FPFastMathMode;

use super::entry_points::Entry;
use super::prelude::*;
use crate::grammar::{Category, OperandKind};

/// Whether the operands of a decoration or a mode are ids.
pub fn takes_ids(kind: OperandKind, value: u32) -> bool {
    kind.enumerant(value)
        .is_some_and(|entry| entry.parameters.iter().any(|it| it.kind.category() == Category::Id))
}

/// Checks a mode by itself.
pub fn check_operands(m: &impl View, inst: &Inst) -> Verdict {
    let mode = ExecutionMode(inst.arg(1));
    ensure!(takes_ids(ExecutionMode::KIND, mode.0) == is!(inst, ExecutionModeId), "{} is not for {mode}", inst.op;
        "use OpExecutionModeId for a mode whose operands are ids, and OpExecutionMode for any other");
    if let Some(rule) = table::forbidden_in_vulkan(mode) {
        ensure!(!m.is_vulkan(), [rule] "Vulkan has no mode {mode}");
    }
    match mode {
        ExecutionMode::FPFastMathDefault => {
            let (ty, flags) = (inst.arg(2), inst.arg(3));
            ensure!(m.fits(ty, FLOAT), "%{ty} must be the type of a float");
            m.value_is(flags, I32)?;
            let flags = FPFastMathMode(
                m.constant_u32(flags).ok_or_else(|| fault!("%{flags} must be an OpConstant"))?,
            );
            let is_known = crate::grammar::mask_bits(flags.0).all(|bit| FPFastMathMode(bit).name().is_some());
            ensure!(is_known, "{flags} is not a mask of fast-math modes");
            ensure!(!flags.contains(FPFastMathMode::Fast), "Fast can't be a default"; "name each freedom that it stands for");
            super::decorations::fast_math(flags)?;
        }
        _ if is!(inst, ExecutionModeId) => {
            let is_constant = |id: &u32| m.def(*id).is_constant();
            ensure!(inst.args_from(2).iter().all(is_constant), "the operands of {mode} must be constants");
        }
        ExecutionMode::TileShadingRateQCOM if m.is_vulkan() => ensure!(
            inst.args[2..4].iter().all(|rate| rate.count_ones() <= 1),
            "the rates along x and y are powers of two"
        ),
        _ => {}
    }
    let has_size_ids =
        !m.is_vulkan() || m.env().api_version() >= (1, 3) || m.relaxes(Relaxation::LocalSizeId);
    ensure!(mode != ExecutionMode::LocalSizeId || has_size_ids,
        ["VUID-RuntimeSpirv-LocalSizeId-06434"] "{} has no LocalSizeId", m.env();
        "use LocalSize, or the feature maintenance4 and --allow-localsizeid");
    Ok(())
}

pub(super) fn check(m: &impl View, entry: &Entry) -> Verdict {
    let modes = entry.modes;
    m.spend(modes.len() * modes.len())?;
    for (position, inst) in modes.iter().enumerate() {
        m.judge(inst, check_in_entry(m, entry, inst, &modes[..position]));
    }
    let has = |mode: &ExecutionMode| modes.iter().any(|inst| inst.arg(1) == mode.0);
    for choice in
        table::CHOICES.iter().filter(|choice| choice.models.intersects(entry.model) && has!(m, Shader))
    {
        let count = choice.modes.iter().filter(|mode| has(mode)).count();
        ensure!(count <= 1, ["2.16.2"] "{entry} can have only one of {}", one_of(choice.modes));
        ensure!(count == 1 || !choice.required, ["2.16.2"] "{entry} needs the mode {}", one_of(choice.modes);
            "give it that mode");
    }
    if has(&ExecutionMode::FPFastMathDefault) {
        ensure!(!has(&ExecutionMode::ContractionOff) && !has(&ExecutionMode::SignedZeroInfNanPreserve),
            ["SPV_KHR_float_controls2"]
            "FPFastMathDefault replaces ContractionOff and SignedZeroInfNanPreserve");
    }
    if m.is_vulkan() && entry.model.intersects(Models::WORKGROUPS) {
        let count = table::WORKGROUP_SIZES.iter().filter(|mode| has(mode)).count();
        if count == 0 && entry.size_constant.is_none() {
            // spirv-val is content with any entry point's `LocalSizeId`.
            let fault = fault!(["None-10685"] "{entry} needs the mode LocalSize or LocalSizeId"; "give it a workgroup size");
            m.report(entry.site, fault, !entry.sees_size_ids);
        }
        ensure!(count == 1 || !has(&ExecutionMode::TileShadingRateQCOM),
            ["TileShadingRateQCOM-10692"] "TileShadingRateQCOM replaces LocalSize");
    }
    ensure!(!m.is_vulkan() || !has!(m, TileShadingQCOM)
        || entry.model.intersects(Models::COMPUTE.or(Models::FRAGMENT)), ["TileShadingQCOM-10686"]
        "TileShadingQCOM is for compute and fragment shaders");

    if !entry.model.intersects(Models::WORKGROUPS.or(Models::KERNEL)) && entry.size_constant.is_none() {
        return Ok(());
    }
    let literal =
        entry.mode(ExecutionMode::LocalSize).map(|inst| [2, 3, 4].map(|index| Some(inst.arg(index))));
    let of_ids = |ids: &[u32]| [0, 1, 2].map(|index| m.constant_u32(*ids.get(index)?));
    let by_ids = entry.mode(ExecutionMode::LocalSizeId).map(|inst| of_ids(inst.args_from(2)));
    let constant = entry
        .size_constant
        .filter(|&it| is!(m.def(it), ConstantComposite))
        .map(|it| [0, 1, 2].map(|index| m.constant_u32(m.constituent(it, index)?)));
    for size in (if entry.size_constant.is_some() { [constant, None] } else { [literal, by_ids] })
        .into_iter()
        .flatten()
    {
        let [Some(x), Some(y), Some(z)] = size else { continue };
        ensure!(x != 0 && y != 0 && z != 0, "{entry} has a workgroup of {x} by {y} by {z}, which is empty");
        ensure!(!has(&ExecutionMode::DerivativeGroupQuadsKHR) || x % 2 == 0 && y % 2 == 0,
            ["DerivativeGroupQuadsKHR-10151"] "quads need an even width and height, not {x} by {y}");
        ensure!(!has(&ExecutionMode::DerivativeGroupLinearKHR) || x.wrapping_mul(y).wrapping_mul(z) % 4 == 0,
            ["DerivativeGroupLinearKHR-10152"] "linear derivatives need a multiple of 4 invocations");
    }
    Ok(())
}

fn check_in_entry(m: &impl View, entry: &Entry, inst: &Inst, earlier: &[Inst]) -> Verdict {
    let (mode, models) = (ExecutionMode(inst.arg(1)), table::models(ExecutionMode(inst.arg(1))));
    if !models.intersects(entry.model) {
        let is_vulkans =
            matches!(mode, any!(ExecutionMode: TileShadingRateQCOM NonCoherentTileAttachmentReadQCOM));
        m.judge_if(
            m.is_vulkan() || !is_vulkans,
            inst,
            Err(fault!(["3.6"] "{mode} is for {models}, not for {entry}"; "remove the mode")),
        );
    }
    let is_same =
        |other: &&Inst| other.arg(1) == mode.0 && (!table::is_per_float(mode) || other.arg(2) == inst.arg(2));
    if let Some(other) = earlier.iter().find(is_same) {
        let fault = fault!(["2.16.1"] "{entry} has the mode {mode} twice");
        return Err(if other.args == inst.args {
            fault.mend(Mend::MergeModes(entry.function))
        } else {
            fault
        });
    }
    if m.is_vulkan()
        && entry.model == Models::MESH_EXT
        && matches!(mode, any!(ExecutionMode: OutputVertices OutputPrimitivesEXT))
    {
        ensure!(inst.arg(2) > 0,
            [if mode == ExecutionMode::OutputVertices { "MeshEXT-07330" } else { "MeshEXT-07331" }]
            "{mode} must be above 0");
    }
    Ok(())
}
