//! `spirl view`

mod history;
mod listing;
mod page;
mod renamer;
mod values;

use std::path::{Path, PathBuf};

use spirl_tasks::Failure;

use crate::files::write_text;
use crate::flags::OneInput;
use crate::stages::{EMIT, Stages};
use crate::stats::Stats;
use history::History;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: OneInput,
    /// Where to write the page, or - for standard output
    #[arg(short, long, value_name = "OUT.html")]
    output: PathBuf,
    /// Show how long each pass took; the page then differs from run to run
    #[arg(long)]
    times: bool,
    #[command(flatten)]
    stages: Stages,
}

pub fn run(Arguments { input, output, times, stages }: Arguments) -> Result<(), Failure> {
    let (source, mut history, mut stats) = (input.read_for(&output)?, History::new(times), Stats::default());
    // How a module got to where a pass refuses it is well worth a page.
    let mut failure = match stages.watch(&source, &mut stats, &mut |step| history.record(step)) {
        Err(failure) if history.is_empty() => return Err(failure),
        outcome => outcome.err(),
    };
    // The first step is reading.
    let passes = stages.watched();
    let next = passes.passes().get(history.steps().len() - 1).map_or(EMIT, |pass| pass.name());
    // A path would tell where the input lies, and how that was typed.
    let name = Path::new(&source.name).file_name().and_then(|name| name.to_str()).unwrap_or(&source.name);
    let page = page::render(name, &history, failure.as_mut().map(|failure| (next, failure.plain_as(name))));
    write_text(&output, &page)?;
    if let Some(failure) = failure {
        let note = format!("the page shows the passes up to `{next}`, which gave this error");
        crate::messages::report(&failure.with_note(&note).into_warning());
    }
    stats.report();
    Ok(())
}
