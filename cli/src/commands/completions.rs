//! `spirl completions`

use std::path::Path;

use spirl_tasks::Failure;

use crate::files::write;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

pub fn run(Arguments { shell }: Arguments) -> Result<(), Failure> {
    // Given a stream, the generator would panic when it can't write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::arguments::command(), "spirl", &mut script);
    write(Path::new("-"), &script)
}
