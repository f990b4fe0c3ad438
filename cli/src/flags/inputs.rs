//! The arguments that name modules in any form.

use std::path::{Path, PathBuf};

use spirl_tasks::{Failure, Source};

use crate::files::{read_source, refuse_to_replace};

#[derive(clap::Args)]
pub struct OneInput {
    /// SPIR-V, its assembly or IR text, or - for standard input
    #[arg(id = "input", value_name = "IN")]
    pub path: PathBuf,
}

impl OneInput {
    /// Reads it, unless writing `output` would replace it.
    pub fn read_for(&self, output: &Path) -> Result<Source, Failure> {
        refuse_to_replace(&self.path, output)?;
        read_source(&self.path)
    }
}

#[derive(clap::Args)]
pub struct Inputs {
    /// SPIR-V, its assembly or IR text; - for standard input; @FILE for the arguments in a file's lines
    #[arg(id = "inputs", value_name = "IN", required = true)]
    pub paths: Vec<PathBuf>,
}
