//! `spirl val`, with the flags of spirv-val.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use rayon::prelude::*;
use spirl::{Error, ErrorKind};
use spirl_tasks::Failure;
use spirl_tasks::flags::ValidateFlags;

use crate::files::read_source;

#[derive(clap::Args)]
pub struct Arguments {
    /// SPIR-V or its assembly; a folder for each .spv file under it; - for standard input
    #[arg(value_name = "IN", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// How many inputs to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show no warnings
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    flags: ValidateFlags,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut inputs = Vec::new();
    for input in arguments.inputs {
        collect(input, &mut inputs)?;
    }

    let judge = |input: &PathBuf| match read_source(input) {
        Ok(source) => arguments.flags.validate(&source),
        Err(failure) => vec![failure],
    };
    let threads = arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let pool = Some(threads.min(inputs.len())).filter(|&threads| threads > 1);
    let all: Vec<_> =
        match pool.and_then(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok()) {
            Some(pool) => pool.install(|| inputs.par_iter().map(judge).collect()),
            None => inputs.iter().map(judge).collect(),
        };

    let invalid = all.iter().filter(|findings| !findings.iter().all(Failure::is_warning)).count();
    let is_shown = |finding: &Failure| !(arguments.quiet && finding.is_warning());
    let mut failures: Vec<_> = all.into_iter().flatten().filter(is_shown).collect();
    // The caller shows the failure that ends the command.
    let last = match (invalid, inputs.len()) {
        (0, _) => None,
        (_, 1) => failures.pop(),
        (_, count) => {
            Some(Error::new(ErrorKind::Invalid, format!("{invalid} of {count} inputs are not valid")).into())
        }
    };
    failures.iter().for_each(crate::messages::report);
    last.map_or(Ok(()), Err)
}

/// Adds a file, or the binaries under a folder in order of their names. Links to folders are not followed.
fn collect(input: PathBuf, inputs: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if !input.is_dir() {
        inputs.push(input);
        return Ok(());
    }
    let (first, mut folders) = (inputs.len(), vec![input]);
    while let Some(folder) = folders.pop() {
        let unreadable =
            |error| Error::new(ErrorKind::Io, format!("can't read {}: {error}", folder.display()));
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().map_err(unreadable)?.is_dir() {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|extension| extension == "spv") {
                inputs.push(entry.path());
            }
        }
    }
    inputs[first..].sort();
    Ok(())
}
