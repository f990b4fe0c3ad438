//! From any input to a module.

use crate::Input;
use spirl_emit::assembler::{Assembler, locate, stated_version};
use spirl_ir::{Env, Error, Module};

/// Reads and verifies a SPIR-V binary, SPIR-V assembly or IR text, however it was saved.
///
/// ```
/// let module = spirl::load(b"spirl 1\nfunc @one() -> u32 { return 1 }")?;
/// assert_eq!(module.funcs().len(), 1);
/// # Ok::<(), spirl::Error>(())
/// ```
pub fn load(bytes: &[u8]) -> Result<Module, Error> {
    Input::from_bytes(bytes)?.to_module(None)
}

/// Reads and verifies a module. It keeps its version, and gets the universal environment of that version.
///
/// What HLSL's compilers leave to an optimiser is mended first, if the module would not verify without that.
pub fn read(words: &[u32]) -> Result<Module, Error> {
    match spirl_read::read(words) {
        Ok(mut module) => spirl_lower::mend_verified(&mut module).map(|()| module),
        Err(fault) => match spirl_read::read_unverified(words) {
            Ok(mut module) => spirl_lower::mend_refused(&mut module, fault).map(|()| module),
            Err(_) => Err(fault),
        },
    }
}

impl Input {
    /// Reads and verifies the module, and [retargets](Module::retarget) it if there is a target.
    pub fn to_module(&self, target: Option<Env>) -> Result<Module, Error> {
        let mut module = match self {
            Self::Ir(text) => return spirl_text::parse_for(text, target),
            Self::Binary(words) => read(words)?,
            Self::Assembly(text) => read(&assemble_for(text, target)?).map_err(|error| self.locate(error))?,
        };
        if let Some(env) = target {
            module.retarget(env.into());
            spirl_lower::mend_retargeted(&mut module).map_err(|error| self.locate(error))?;
        }
        Ok(module)
    }

    /// An error about this input's module, with the line, the column and the ids' names if the input is assembly.
    pub fn locate(&self, error: Error) -> Error {
        match self {
            Self::Assembly(text) => locate(text, error),
            _ => error,
        }
    }
}

/// Assembles at the version that the text states, or else at the target's.
pub(crate) fn assemble_for(text: &str, target: Option<Env>) -> Result<Vec<u32>, Error> {
    Assembler::new().target_env(target.filter(|_| stated_version(text).is_none())).assemble(text)
}
