//! What can only be settled once all functions exist.

mod fragment;
pub mod memory_model;
mod stages;

use crate::state::State;
use crate::{Result, misuse};
use spirl_ir::spv::{Decoration, ExecutionMode, ExecutionModel, MemoryModel};
use spirl_ir::{Effects, Func, Module};

impl State<'_> {
    pub fn finish(mut self) -> Result<Module> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        self.check_definitions()?;
        self.check_shared_size()?;
        if self.has_stage_rules()? {
            let stages = self.stages()?;
            for stage in &stages {
                self.check_ops(stage)?;
                self.check_variables(stage)?;
                if stage.model == ExecutionModel::Fragment {
                    self.complete_fragment(stage, &stages)?;
                }
            }
            self.check_interfaces()?;
        }
        let needs_verifier = self.needs_verifier;
        let mut module = self.into_module()?;
        if needs_verifier {
            module.ensure_verified()?;
        }
        if module.memory_model() == MemoryModel::Vulkan {
            // The accesses inside users' ops must be adapted too.
            crate::rewrite::lower_custom_ops(&mut module, |op| {
                op.effects().intersects(Effects::READS | Effects::WRITES)
            })?;
            memory_model::adapt(&mut module);
        }
        Ok(module)
    }

    fn check_definitions(&mut self) -> Result {
        let undefined = std::mem::take(&mut self.program.undefined);
        let module = self.module()?;
        for (func, place) in
            module.funcs().iter().filter_map(|func| Some((&module[*func], undefined.get(func)?)))
        {
            if module.cx.decoration(func.decorations(), Decoration::LinkageAttributes).is_none() {
                let name = func.name.map_or("", |name| module.cx.name(name));
                return Err(
                    misuse(format!("the function `{name}` is declared but never defined")).at(place.clone())
                );
            }
        }
        Ok(())
    }

    fn check_shared_size(&mut self) -> Result {
        let Some(place) = self.program.shared_size.take() else { return Ok(()) };
        let module = self.module()?;
        let has_size =
            |func: Func| module[func].modes().iter().any(|mode| mode.kind == ExecutionMode::LocalSize);
        if module.entry_points.iter().filter(|entry| has_size(entry.func)).count() == 1 {
            return Ok(());
        }
        Err(misuse("before SPIR-V 1.6, a specialised workgroup size holds for every entry point")
            .with_help("build one module for each, or build for Vulkan 1.3")
            .at(place))
    }
}
