//! The options of the linker.

use spirl::{Env, Linker, Options};

use crate::{Failure, Source};

#[derive(clap::Args)]
pub struct LinkFlags {
    /// The environment to link for, such as vulkan1.2 [default: the inputs' own]
    #[arg(long, value_name = "ENV")]
    target_env: Option<Env>,
    /// Keep the exports, so that the result can be linked again
    #[arg(long)]
    create_library: bool,
    /// Keep an import that nothing exports, instead of failing
    #[arg(long)]
    allow_partial_linkage: bool,
}

impl LinkFlags {
    pub fn link(&self, sources: impl Iterator<Item = Result<Source, Failure>>) -> Result<Vec<u32>, Failure> {
        let mut linker =
            Linker::new().keep_exports(self.create_library).allow_unresolved(self.allow_partial_linkage);
        for source in sources {
            let source = source?;
            let module = source.module()?;
            linker = linker.input(source.name, module);
        }
        Ok(spirl::compile(&mut linker.link()?, &Options::new().target_env(self.target_env))?)
    }
}
