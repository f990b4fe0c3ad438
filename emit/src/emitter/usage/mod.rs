//! Capabilities that no opcode or enumerant implies, but only a type or the way that it is used.
//!
//! The rules run once, after all else is emitted. They look at the types and variables, and go through
//! the ops only if one of those, or a kind of op that was seen, gives them a reason.
//!
//! A module that was read gets only what it can't be valid without.
//! Producers leave out others that `spirv-val` doesn't ask for, and adding one could make a device refuse
//! a shader that it ran before. The rules are those of the capabilities' descriptions in the SPIR-V
//! specification, and of "Capabilities" in Vulkan's.

mod narrow;
mod ops;
mod resources;

use super::Emitter;
use spirl_ir::analysis::Reach;
use spirl_ir::spv::{BuiltIn, Capability, ExecutionModel, StorageClass, Version};
use spirl_ir::{Api, Context, Module, Provenance, Value};

/// The capabilities found so far.
struct Usage<'m> {
    module: &'m Module,
    cx: &'m Context,
    is_read: bool,
    found: Vec<Capability>,
}

impl Usage<'_> {
    /// Notes a capability that the module can't be valid without.
    fn demand(&mut self, capability: Capability) {
        if !self.found.contains(&capability) {
            self.found.push(capability);
        }
    }

    /// Notes a capability that the specification asks for, unless the module was read.
    fn imply(&mut self, capability: Capability) {
        if !self.is_read {
            self.demand(capability);
        }
    }

    /// Notes a capability that only Vulkan can't do without.
    fn demand_in_vulkan(&mut self, capability: Capability) {
        match self.module.env.api() {
            Api::Vulkan => self.demand(capability),
            _ => self.imply(capability),
        }
    }

    /// Some built-ins need another capability in some stages than the grammar lists first.
    fn built_in(&mut self, model: ExecutionModel, variable: Value) {
        let Some(built_in) = self.cx.built_in(variable) else { return };
        let is_output = self.cx.storage_class(self.cx.global(variable).ty) == Some(StorageClass::Output);
        let is_core = self.module.version() >= Version::V1_5;
        match (built_in, model) {
            (
                BuiltIn::Layer | BuiltIn::ViewportIndex,
                ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation,
            ) => {
                let own = if built_in == BuiltIn::Layer {
                    Capability::ShaderLayer
                } else {
                    Capability::ShaderViewportIndex
                };
                if !self.module.capabilities().contains(&Capability::ShaderViewportIndexLayerEXT) {
                    self.demand(if is_core { own } else { Capability::ShaderViewportIndexLayerEXT });
                }
            }
            (BuiltIn::PointSize, ExecutionModel::Geometry) if is_output => {
                self.imply(Capability::GeometryPointSize)
            }
            (
                BuiltIn::PointSize,
                ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation,
            ) if is_output => self.imply(Capability::TessellationPointSize),
            _ => {}
        }
    }
}

impl Emitter<'_> {
    pub(super) fn need_for_usage(&mut self, mentions: &Reach) {
        let (module, cx) = (self.module, self.cx);
        let mut usage =
            Usage { module, cx, is_read: module.provenance() == Provenance::Read, found: Vec::new() };
        let mut has_descriptor_arrays = false;
        if self.is_shader {
            let mut narrow = narrow::Narrow::new(&self.needs, |ty| self.is_emitted(ty));
            for ty in cx.types().filter(|&ty| self.is_emitted(ty)) {
                usage.of_type(ty);
                narrow.of_type(&mut usage, ty);
            }
            for value in cx.declared() {
                has_descriptor_arrays |= usage.of_variable(value);
                narrow.of_declared(&mut usage, value);
            }
            narrow.of_code(&mut usage, |value| self.is_global_emitted(value));
        }
        let is_layer = |value| matches!(cx.built_in(value), Some(BuiltIn::Layer | BuiltIn::ViewportIndex));
        let stages = || module.entry_points.iter().filter(|entry| entry.model < ExecutionModel::Fragment);
        if stages().next().is_some() && (!usage.is_read || cx.declared().any(is_layer)) {
            for entry in stages() {
                self.interface(entry, mentions)
                    .into_iter()
                    .for_each(|value| usage.built_in(entry.model, value));
            }
        }
        usage.of_ops(&self.needs, has_descriptor_arrays);

        // The order of types and ops in their arenas must not reach the output.
        usage.found.sort_unstable();
        for capability in usage.found {
            if capability == Capability::AtomicFloat16AddEXT && !self.needs.has(capability) {
                self.needs.add_extension("SPV_EXT_shader_atomic_float_add");
            }
            self.needs.add_capability(capability);
        }
    }
}
