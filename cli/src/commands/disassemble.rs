//! `spirl dis`

use std::path::PathBuf;

use spirl::Disassembler;
use spirl_tasks::flags::DisassembleFlags;
use spirl_tasks::{Failure, inert};

use crate::files::{is_terminal, read_source, refuse_to_replace, shows_color, write};
use crate::flags::GrammarFiles;

#[derive(clap::Args)]
pub struct Arguments {
    /// A SPIR-V binary, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the text, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    flags: DisassembleFlags,
    /// Colour the text [default: on a terminal, unless NO_COLOR is set]
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Don't colour the text
    #[arg(long, overrides_with = "color")]
    no_color: bool,
    #[command(flatten)]
    grammar: GrammarFiles,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    refuse_to_replace(&arguments.input, &arguments.output)?;
    let disassembler = Disassembler::new()
        .color(arguments.color || !arguments.no_color && shows_color(&arguments.output))
        .grammar(arguments.grammar.load()?);
    let text = arguments.flags.disassemble(&read_source(&arguments.input)?, disassembler)?;
    let text = if is_terminal(&arguments.output) { with_inert_strings(&text) } else { text };
    write(&arguments.output, text.as_bytes())
}

/// Assembly has no escape for a control character, so its strings hold them raw. The colours between them stay.
fn with_inert_strings(assembly: &str) -> String {
    let (mut shown, mut in_string) = (String::with_capacity(assembly.len()), false);
    for piece in assembly.split_inclusive('"') {
        if in_string {
            shown.push_str(&inert(piece))
        } else {
            shown.push_str(piece)
        }
        let backslashes = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        in_string = !in_string || backslashes % 2 == 1;
    }
    shown
}
