//! What a function pass is given: one function to change, the interners, and summaries of the rest.

use super::Changed;
use slotmap::SecondaryMap;
use spirl_builder::rewrite::{Cursor, Transform};
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{AddressingModel, Capability, Decoration, ExecutionMode, Version};
use spirl_ir::{Contents, Context, Effects, Flags, Func, Function, Module, Op, OpKind, Type, Value};

/// One function under a pass.
pub struct FuncContext<'a> {
    /// The function. Its operands hold no aliases when the pass starts.
    pub func: &'a mut Function,
    /// The module's types and constants.
    pub cx: &'a mut Context,
    pub(crate) summaries: &'a Summaries,
}

impl std::fmt::Debug for FuncContext<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("FuncContext").field("func", &self.func).finish_non_exhaustive()
    }
}

impl FuncContext<'_> {
    /// A cursor before `op`, for making ops with its location.
    pub fn before(&mut self, op: Op) -> Cursor<'_> {
        Cursor::before(self.func, self.cx, op)
    }

    /// Rewrites in place: see [`Cursor::rewrite`].
    pub fn rewrite(&mut self, visit: impl FnMut(&mut Cursor, Op) -> Option<Value>) -> Changed {
        Cursor::new(self.func, self.cx).rewrite(visit)
    }

    /// Rewrites by copying: see [`Transform::rebuild`].
    pub fn transform(&mut self, visit: impl FnMut(&mut Transform, Op)) -> Changed {
        Transform::rebuild(self.func, self.cx, visit);
        true
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.cx, value)
    }

    /// What an op may do. A call has its callee's effects, and a volatile load counts as a write.
    #[inline(always)]
    pub fn effects(&self, op: Op) -> Effects {
        let data = &self.func[op];
        match data.kind {
            OpKind::FunctionCall => {
                let callee = self.cx.as_function(data.operands[0]);
                callee.and_then(|callee| self.summaries.calls.get(callee)).copied().unwrap_or(Effects::ALL)
            }
            OpKind::Load if self.is_volatile(op) => Effects::ALL,
            OpKind::ImageRead | OpKind::ImageSparseRead if self.summaries.has_volatile => Effects::ALL,
            _ => spirl_ir::ops::effects_of(self.cx, self.func, data),
        }
    }
}

/// Facts about the module that no pass of spirl's makes false by changing one function.
pub(crate) struct Summaries {
    calls: SecondaryMap<Func, Effects>,
    pub version: Version,
    pub is_kernel: bool,
    /// Whether pointers are plain values, as in a kernel.
    pub has_physical_pointers: bool,
    /// Whether pointers and handles may go through joins, since the pass that asks will remove those.
    pub joins_anything: bool,
    /// Whether anything is decorated `Volatile` or `Coherent`.
    pub has_volatile: bool,
    /// Whether an entry point flushes denormals or rounds towards zero, which folding does not imitate.
    pub has_float_modes: bool,
    /// The fast-math flags that count. None does where an `Invariant` output must come out the same in two shaders.
    pub liberties: Flags,
    /// The narrow types that the module may store but not compute with, so that they can have no constants.
    pub only_stored: Contents,
}

impl Summaries {
    pub fn new(module: &Module) -> Self {
        let mut this = Self::without_calls(module);
        this.learn_calls(module);
        this
    }

    /// Finds out what a call of each function may do, unless that is known.
    pub fn learn_calls(&mut self, module: &Module) {
        if module.funcs().len() > 1 && self.calls.is_empty() {
            let graph = CallGraph::of_callees(module);
            for &func in module.funcs() {
                // What a callee reads may be volatile, and then its call must stay.
                let is_cautious = self.has_volatile && graph.effects(func).intersects(Effects::READS);
                self.calls.insert(func, if is_cautious { Effects::ALL } else { graph.effects(func) });
            }
        }
    }

    /// Summaries by which a call may do anything.
    pub fn without_calls(module: &Module) -> Self {
        let has_volatile = [Decoration::Volatile, Decoration::Coherent]
            .iter()
            .any(|&kind| module.cx.may_have_decoration(kind));
        let mut modes = module.funcs().iter().flat_map(|&func| &module[func].modes);
        Self {
            calls: SecondaryMap::new(),
            version: module.version,
            is_kernel: module.is_kernel(),
            joins_anything: false,
            has_physical_pointers: matches!(
                module.addressing,
                AddressingModel::Physical32 | AddressingModel::Physical64
            ),
            has_volatile,
            liberties: if module.cx.may_have_decoration(Decoration::Invariant) {
                Flags::NONE
            } else {
                Flags::FAST
            },
            has_float_modes: modes.any(|mode| {
                matches!(mode.kind, ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ)
            }),
            only_stored: only_stored(module),
        }
    }
}

/// The narrow types that a module declares no arithmetic for.
pub(crate) fn only_stored(module: &Module) -> Contents {
    let narrow = [
        (Capability::Int8, Contents::INT8),
        (Capability::Int16, Contents::INT16),
        (Capability::Float16, Contents::FLOAT16),
    ];
    let lacking = narrow.iter().filter(|(capability, _)| !module.capabilities.contains(capability));
    lacking.fold(Contents::default(), |all, &(_, contents)| all | contents)
}
