//! `spirl pipeline`

use std::path::PathBuf;

use spirl::{Level, Options};
use spirl_tasks::Failure;
use spirl_tasks::flags::{HostFlags, TargetFlags, level};

use super::compile::with_outputs;
use crate::files::{bytes_of, create_folder, read_source, refuse_to_replace, write_all};
use crate::flags::Inputs;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Write each input to DIR/<its stem>.spv
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// -O optimises for speed, as is the default, and -Os for size
    #[arg(short = 'O', value_name = "0|s", value_parser = level, overrides_with = "level")]
    level: Option<Level>,
    /// Drop names, source text and debug information
    #[arg(long)]
    strip_debug: bool,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let files = with_outputs(&arguments.inputs.paths, &arguments.out_dir)?;
    let (mut sources, mut modules) = (Vec::new(), Vec::new());
    for (input, output) in &files {
        // A stage may also belong to other pipelines, which the result would not fit.
        refuse_to_replace(input, output)?;
        let source = read_source(input)?;
        modules.push(arguments.target.load(&source.input).map_err(|error| source.blame(error))?);
        sources.push(source);
    }
    let options = Options::new()
        .level(arguments.level.unwrap_or(Level::Speed))
        .strip_debug(arguments.strip_debug)
        .host(arguments.host.to_host());
    let stages = spirl::compile_stages(&mut modules, &options)
        .map_err(|(index, error)| sources[index].blame_op(error))?;
    create_folder(&arguments.out_dir)?;
    let stages: Vec<_> = stages.iter().map(|words| bytes_of(words)).collect();
    let outputs: Vec<_> =
        files.iter().zip(&stages).map(|((_, path), bytes)| (path.as_path(), &bytes[..])).collect();
    write_all(&outputs)
}
