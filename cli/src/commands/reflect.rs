//! `spirl reflect`

use std::path::PathBuf;

use spirl_tasks::Failure;
use spirl_tasks::flags::Selection;

use crate::files::write_text;
use crate::flags::OneInput;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: OneInput,
    /// Where to write the JSON, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(Arguments { input, output, selection }: Arguments) -> Result<(), Failure> {
    let description = spirl_tasks::reflect(&input.read_for(&output)?, &selection)?;
    write_text(&output, &format!("{description:#}\n"))
}
