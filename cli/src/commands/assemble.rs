//! `spirl as`

use std::path::PathBuf;

use spirl::Assembler;
use spirl_tasks::Failure;
use spirl_tasks::flags::AssembleFlags;

use crate::files::{read_source, refuse_to_replace, write_words};
use crate::flags::GrammarFiles;

#[derive(clap::Args)]
pub struct Arguments {
    /// SPIR-V assembly, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the binary, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    flags: AssembleFlags,
    #[command(flatten)]
    grammar: GrammarFiles,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    refuse_to_replace(&arguments.input, &arguments.output)?;
    let assembler = Assembler::new().grammar(arguments.grammar.load()?);
    write_words(&arguments.output, &arguments.flags.assemble(&read_source(&arguments.input)?, assembler)?)
}
