//! `spirl print`

use std::path::PathBuf;

use spirl_tasks::Failure;

use crate::files::write_text;
use crate::flags::OneInput;
use crate::stages::Stages;
use crate::stats::Stats;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: OneInput,
    /// Where to write the text, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    stages: Stages,
}

pub fn run(Arguments { input, output, stages }: Arguments) -> Result<(), Failure> {
    let mut stats = Stats::default();
    let text = stages.print(&input.read_for(&output)?, &mut stats)?;
    write_text(&output, &text).map(|()| stats.report())
}
