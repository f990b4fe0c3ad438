//! Facts about a module that no pass of spirl's makes false by changing one function.

use spirl_ir::analysis::{CallGraph, Volatility};
use spirl_ir::spv::{AddressingModel, Capability, Decoration, ExecutionMode, Opcode, Version};
use spirl_ir::{Contents, Context, Effects, Flags, KindSet, Module, OpData, OpKind, Role};
use std::rc::Rc;

/// The ops by which a pointer to one part of a variable can reach another.
pub(crate) const POINTER_MOVES: KindSet = {
    let casts = KindSet::of(&[OpKind::Bitcast, OpKind::ConvertPtrToU, OpKind::PtrCastToGeneric]);
    let copies = KindSet::of(&[OpKind::core(Opcode::CopyMemorySized)]);
    casts.or(copies).or(KindSet::with_role(Role::STEP.or(Role::POINTER_TEST)))
};

#[derive(Clone)]
pub(crate) struct Facts {
    /// A graph that knows its functions' effects. Without one, a call may do anything.
    pub(super) calls: Option<Rc<CallGraph>>,
    pub(super) are_calls_weighed: bool,
    pub volatility: Volatility,
    pub version: Version,
    pub is_kernel: bool,
    /// Whether pointers are plain values, as in a kernel.
    pub has_physical_pointers: bool,
    /// Whether the module may have one of [`POINTER_MOVES`].
    pub may_step_pointers: bool,
    /// Whether pointers and handles may go through joins, since the pass that asks will remove those.
    pub joins_anything: bool,
    /// Whether some code flushes denormals or rounds other than to nearest, which folding does not imitate.
    pub has_float_modes: bool,
    /// The fast-math flags that count. None does where an `Invariant` output must come out the same in two shaders.
    pub fast_math: Flags,
    /// The narrow types that the module may store but not compute with, so that they can have no constants.
    pub only_stored: Contents,
}

impl Facts {
    pub fn new(module: &Module) -> Self {
        let cx = &module.cx;
        let mut modes = module.funcs().iter().flat_map(|&func| module[func].modes());
        let has_mode = modes.any(|mode| {
            matches!(
                mode.kind,
                ExecutionMode::DenormFlushToZero
                    | ExecutionMode::RoundingModeRTZ
                    | ExecutionMode::RoundingModeRTPINTEL
                    | ExecutionMode::RoundingModeRTNINTEL
                    | ExecutionMode::FloatingPointModeALTINTEL
            )
        });
        let of_functions = [
            Decoration::FunctionRoundingModeINTEL,
            Decoration::FunctionDenormModeINTEL,
            Decoration::FunctionFloatingPointModeINTEL,
        ];
        Self {
            calls: None,
            are_calls_weighed: false,
            volatility: Volatility::new(module),
            version: module.version(),
            is_kernel: module.is_kernel(),
            joins_anything: false,
            may_step_pointers: module.may_have(&POINTER_MOVES),
            has_physical_pointers: matches!(
                module.addressing(),
                AddressingModel::Physical32 | AddressingModel::Physical64
            ),
            fast_math: if cx.may_have_decoration(Decoration::Invariant) { Flags::NONE } else { Flags::FAST },
            has_float_modes: has_mode || of_functions.into_iter().any(|kind| cx.may_have_decoration(kind)),
            only_stored: only_stored(module),
        }
    }

    pub fn joining_anything(self) -> Self {
        Self { joins_anything: true, ..self }
    }

    pub fn effects_of_call(&self, cx: &Context, call: &OpData) -> Effects {
        let callee = call.as_call().and_then(|(callee, _)| cx.as_function(callee));
        callee.zip(self.calls.as_ref()).map_or(Effects::ALL, |(callee, calls)| calls.effects(callee))
    }
}

/// The narrow types that a module declares no arithmetic for.
fn only_stored(module: &Module) -> Contents {
    let narrow = [
        (Capability::Int8, Contents::INT8),
        (Capability::Int16, Contents::INT16),
        (Capability::Float16, Contents::FLOAT16),
    ];
    let lacking = narrow.iter().filter(|(capability, _)| !module.capabilities().contains(capability));
    lacking.fold(Contents::default(), |all, &(_, contents)| all | contents)
}
