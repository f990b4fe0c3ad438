//! `spirl link`

use std::path::PathBuf;

use spirl_tasks::Failure;
use spirl_tasks::flags::LinkFlags;

use crate::files::{read_source, refuse_to_replace_text, write_words};
use crate::flags::Inputs;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the binary, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    flags: LinkFlags,
}

pub fn run(Arguments { inputs, output, flags }: Arguments) -> Result<(), Failure> {
    let sources = inputs.paths.iter().map(|path| {
        let source = read_source(path)?;
        refuse_to_replace_text(&source, path, &output).map(|()| source)
    });
    write_words(&output, &flags.link(sources)?)
}
