//! A module knows that it has been verified, until something that the verifier looked at may have changed.

use super::{Checked, Fault, module};
use crate::spv::{Capability, MemoryModel};
use crate::{Env, Error, HashIndex, Module};

/// What the verifier saw of the parts of a module that can change without its knowing.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    /// A hash of the entry points, the notes and the size of the context.
    outline: u64,
    /// What decides where each op is legal.
    setting: (Env, MemoryModel, bool),
}

impl Stamp {
    fn of(module: &Module) -> Self {
        let entries = module
            .entry_points
            .iter()
            .map(|it| HashIndex::hash((&it.name, it.model, it.func, &it.interface)));
        let notes = module.notes.iter().map(|it| HashIndex::hash((it.opcode, &it.operands, it.literals)));
        let sizes = HashIndex::hash((module.cx.type_count(), module.cx.global_count()));
        Self {
            outline: entries.chain(notes).fold(sizes, |all, one| HashIndex::hash((all, one))),
            setting: (module.env, module.memory_model, module.capabilities.contains(&Capability::Shader)),
        }
    }
}

impl Module {
    /// As [`verify`](super::verify), but what it has passed before is not checked again. Aliases are resolved first.
    #[doc(hidden)]
    pub fn ensure_verified(&mut self) -> Result<(), Error> {
        self.find_new_fault().map_err(|fault| fault.error)
    }

    /// As [`Self::ensure_verified`], for a caller that knows where things other than ops came from.
    #[doc(hidden)]
    pub fn find_new_fault(&mut self) -> Result<(), Fault> {
        self.find_fault_beyond(&Checked::nothing())
    }

    pub(super) fn find_fault_beyond(&mut self, known: &Checked) -> Result<(), Fault> {
        let now = Stamp::of(self);
        match self.verified.take().filter(|then| self.cx.is_verified && then.outline == now.outline) {
            Some(then) => {
                module::check_header(self)?;
                if then.setting != now.setting {
                    crate::ops::check_legality(self)?;
                }
            }
            None => {
                for index in 0..self.funcs().len() {
                    self.edit(self.funcs()[index]).0.resolve_aliases();
                }
                module::check(self, known)?;
            }
        }
        (self.verified, self.cx.is_verified) = (Some(now), true);
        Ok(())
    }
}
