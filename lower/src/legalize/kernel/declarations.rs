//! Gives a kernel its execution modes, decorations and names in the place of the shader's.

use crate::support::{filtered, has_op, unsupported};
use spirl_ir::analysis::size_constant;

use rustc_hash::FxHashSet;
use spirl_ir::spv::{
    AddressingModel, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Opcode, StorageClass,
};
use spirl_ir::{Attribute, Error, Flags, Module};

/// Keeps a workgroup size that is fixed, and forbids contraction if any op does.
pub fn lower_modes(module: &mut Module) -> Result<(), Error> {
    let built_in = size_constant(&module.cx).map(<[_]>::to_vec);
    let is_strict = has_op(module, |op| op.kind.contracts() && !op.flags().contains(Flags::CONTRACT));
    for index in 0..module.entry_points.len() {
        let entry = &mut module.entry_points[index];
        (entry.model, entry.interface) = (ExecutionModel::Kernel, Vec::new());
        let (name, func) = (entry.name.clone(), entry.func);
        let (func, cx) = module.edit(func);
        for mode in std::mem::take(func.modes_mut()) {
            let size: Option<Vec<u32>> = match (mode.kind, built_in.as_deref()) {
                (ExecutionMode::LocalSize, None) => Some(mode.literals.to_vec()),
                (ExecutionMode::LocalSize | ExecutionMode::LocalSizeId, values) => {
                    values.unwrap_or(&mode.values).iter().map(|&value| cx.as_u32(value)).collect()
                }
                // A kernel has these unasked, or has no ops that they are about.
                (
                    ExecutionMode::SignedZeroInfNanPreserve
                    | ExecutionMode::RoundingModeRTE
                    | ExecutionMode::FPFastMathDefault
                    | ExecutionMode::ContractionOff,
                    _,
                ) => None,
                (
                    ExecutionMode::MaximallyReconvergesKHR | ExecutionMode::SubgroupUniformControlFlowKHR,
                    _,
                ) => None,
                (other, _) => {
                    return Err(unsupported(format!("`{name}` has the mode {other}, which OpenCL lacks")));
                }
            };
            func.modes_mut().extend(size.map(|size| Attribute::new(ExecutionMode::LocalSize, &size)));
        }
        func.modes_mut().extend(is_strict.then(|| Attribute::new(ExecutionMode::ContractionOff, &[])));
    }
    Ok(())
}

pub fn drop_shader_marks(module: &mut Module) {
    module.set_addressing(AddressingModel::Physical64);
    module.set_memory_model(MemoryModel::OpenCL);
    // Drivers that go through LLVM crash on the text of a source.
    module.notes_mut().retain(|note| note.opcode != Opcode::SourceContinued && note.operands.is_empty());
    for value in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        let is_input = cx.storage_class(cx.global(value).ty) == Some(StorageClass::Input);
        let is_kept = |kind| is_input || matches!(kind, Decoration::SpecId | Decoration::LinkageAttributes);
        cx.declared_mut(value).decorations = filtered(cx, cx.global(value).decorations, is_kept);
    }
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.set_decorations(filtered(cx, func.decorations(), |kind| kind == Decoration::LinkageAttributes));
        for value in func.values_mut() {
            value.decorations = filtered(cx, value.decorations, |kind| kind == Decoration::FPRoundingMode);
        }
        func.ops_unordered_mut().for_each(|op| op.set_flags(op.flags().without(Flags::NON_UNIFORM)));
    }
}

/// Drivers that go through LLVM know a function by its name, in one scope with all other symbols.
pub fn name_kernels(module: &mut Module) {
    let entries = module.entry_points.clone();
    let mut taken: FxHashSet<String> = entries.iter().map(|entry| entry.name.clone()).collect();
    for value in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        cx.declared_mut(value).name = cx.global(value).name.filter(|&name| !taken.contains(cx.name(name)));
    }
    let own: Vec<_> = entries.iter().map(|entry| module[entry.func].name.is_some()).collect();
    for func in module.funcs().to_vec() {
        module[func].name = module[func].name.filter(|&name| taken.insert(module.cx.name(name).to_owned()));
    }
    for (entry, is_named) in entries.iter().zip(own) {
        module[entry.func].name = is_named.then(|| module.cx.add_name(&entry.name));
    }
}
