//! Entry points, with their execution modes.

use crate::args::Arg;
use crate::state::State;
use crate::{Args, Builder, Result, ensure};
use spirl_ir::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Opcode, Version};
use spirl_ir::{Attribute, EntryPoint, GlobalKind, Literals, Type, Value};

/// Entry points. Each call returns the function, for [`execution_mode`](Self::execution_mode).
impl Builder<'_> {
    /// Builds a compute shader. Its workgroup size is one to three numbers or specialisation constants.
    #[track_caller]
    pub fn compute(&self, name: &str, workgroup_size: impl Args, body: impl FnOnce()) -> Value {
        let function = self.entry_point(name, ExecutionModel::GLCompute, body);
        self.workgroup_size(function, workgroup_size);
        function
    }

    /// Builds a vertex shader.
    #[track_caller]
    pub fn vertex(&self, name: &str, body: impl FnOnce()) -> Value {
        self.entry_point(name, ExecutionModel::Vertex, body)
    }

    /// Builds a fragment shader, whose origin is the upper left.
    #[track_caller]
    pub fn fragment(&self, name: &str, body: impl FnOnce()) -> Value {
        self.entry_point(name, ExecutionModel::Fragment, body)
    }

    /// Builds an entry point of any stage.
    #[track_caller]
    pub fn entry_point(&self, name: &str, model: ExecutionModel, body: impl FnOnce()) -> Value {
        let function = self.declare_function(name, &[], Type::VOID);
        self.attempt(|s| {
            s.attribute(model, &[])?;
            ensure(model != ExecutionModel::Kernel, || "a built module is a shader module; use `compute`")?;
            let func = s.as_function(function)?;
            let module = s.module()?;
            let is_new = !module.entry_points.iter().any(|entry| entry.name == name && entry.model == model);
            ensure(is_new, || format!("two {model} entry points are named `{name}`"))?;
            module.entry_points.push(EntryPoint {
                name: name.to_owned(),
                model,
                func,
                interface: Vec::new(),
            });
            Ok(())
        });
        self.define_with(function, |_| body());
        function
    }

    /// Sets the workgroup size of a compute, task or mesh shader.
    #[track_caller]
    pub fn workgroup_size(&self, entry_point: Value, size: impl Args) {
        let size = size.args();
        self.attempt(|s| s.workgroup_size(entry_point, &size.0));
    }

    /// Gives an entry point any execution mode, with its parameters, in place of an earlier one of that kind.
    #[track_caller]
    pub fn execution_mode(&self, entry_point: Value, mode: ExecutionMode, parameters: impl Args) {
        let parameters = parameters.args();
        self.attempt(|s| {
            let mode = s.attribute(mode, &parameters.0)?;
            s.needs_verifier = true;
            s.set_mode(entry_point, mode)
        });
    }
}

impl State<'_> {
    fn set_mode(&mut self, entry_point: Value, mode: Attribute<ExecutionMode>) -> Result {
        let func = self.as_function(entry_point)?;
        let module = self.module()?;
        ensure(module.entry_points.iter().any(|entry| entry.func == func), || "this is not an entry point")?;
        // These are given once for each width or type of float, which is their first parameter.
        let is_per_type = (ExecutionMode::DenormPreserve..=ExecutionMode::RoundingModeRTZ)
            .contains(&mode.kind)
            || mode.kind == ExecutionMode::FPFastMathDefault;
        let key = |mode: &Attribute<ExecutionMode>| {
            let kind =
                if mode.kind == ExecutionMode::LocalSizeId { ExecutionMode::LocalSize } else { mode.kind };
            (kind, is_per_type.then(|| (mode.literals.first().copied(), mode.values.first().copied())))
        };
        let modes = self.function(func)?.modes_mut();
        modes.retain(|old| key(old) != key(&mode));
        modes.push(mode);
        Ok(())
    }

    fn workgroup_size(&mut self, entry_point: Value, size: &[Arg]) -> Result {
        ensure((1..=3).contains(&size.len()), || "a workgroup has one to three dimensions")?;
        let mut values = [self.cx_mut().u32(1); 3];
        for (value, &arg) in values.iter_mut().zip(size) {
            *value = self.count(arg, "the size of a workgroup")?;
            self.expect("the size of a workgroup", Type::U32, self.ty(*value))?;
        }
        let mut mode =
            Attribute::new(ExecutionMode::LocalSize, &values.map(|value| self.default_size(value)));
        if values.iter().any(|&value| !self.cx().is_constant(value)) {
            // Vulkan takes `LocalSizeId` from 1.3 on, just as SPIR-V 1.6 deprecates the built-in.
            if self.has_version(Version::V1_6) {
                mode = Attribute {
                    values: values[..].into(),
                    ..Attribute::new(ExecutionMode::LocalSizeId, &[])
                };
            } else {
                let ty = self.cx_mut().vector_type(Type::U32, 3);
                let (opcode, literals) = (Opcode::SpecConstantComposite, Literals::NONE);
                let mark = Attribute::new(Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
                self.declare(
                    "",
                    ty,
                    GlobalKind::Generic { opcode, operands: values.into(), literals },
                    &[mark],
                );
                self.program.shared_size = Some(self.place());
            }
        }
        self.set_mode(entry_point, mode)
    }

    fn default_size(&self, size: Value) -> u32 {
        match self.cx().global(size).kind {
            GlobalKind::Scalar(bits) | GlobalKind::Spec(bits) => bits as u32,
            _ => 1,
        }
    }
}
