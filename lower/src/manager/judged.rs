//! What a module declared when it was found valid. Passes keep code valid, so only a change to this calls for
//! another look.

use smallvec::SmallVec;
use spirl_ir::spv::{MemoryModel, Version};
use spirl_ir::{Decorations, Env, Module, Type, Value};

pub(crate) struct Judged {
    setting: (Env, Version, MemoryModel),
    variables: SmallVec<[(Value, Type, Decorations); 16]>,
}

fn setting(module: &Module) -> (Env, Version, MemoryModel) {
    (module.env, module.version(), module.memory_model())
}

fn variables(module: &Module) -> impl Iterator<Item = (Value, Type, Decorations)> {
    let globals = module.cx.declared().map(|value| (value, module.cx.global(value)));
    globals
        .filter(|(_, global)| global.is_variable())
        .map(|(value, global)| (value, global.ty, global.decorations))
}

impl Judged {
    pub fn new(module: &Module) -> Self {
        Self { setting: setting(module), variables: variables(module).collect() }
    }

    /// Whether the module has at most lost variables since.
    pub fn covers(&self, module: &Module) -> bool {
        let mut then = self.variables.iter();
        self.setting == setting(module) && variables(module).all(|now| then.any(|&old| old == now))
    }
}
