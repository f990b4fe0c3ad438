//! `spirl compile`

use std::path::{Path, PathBuf};

use spirl_tasks::Failure;

use crate::arguments::wrong_usage;
use crate::batch::Batch;
use crate::files::{Outputs, create_folder, is_standard, read_source, refuse_to_replace_text, write_words};
use crate::flags::Inputs;
use crate::stages::Stages;
use crate::stats::Stats;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true))]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the binary, or - for standard output
    #[arg(short, long, value_name = "OUT", group = "destination")]
    output: Option<PathBuf>,
    /// Write each input to DIR/<its stem>.spv
    #[arg(long, value_name = "DIR", group = "destination")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    stages: Stages,
}

pub fn run(
    Arguments { inputs: Inputs { paths: inputs }, output, out_dir, stages, batch }: Arguments,
) -> Result<(), Failure> {
    let compile = |input: &Path, output: &Path, stats: &mut Stats| {
        let source = read_source(input)?;
        refuse_to_replace_text(&source, input, output)?;
        stages.compile(&source, stats)
    };
    match (&inputs[..], output, out_dir) {
        (_, _, Some(folder)) => {
            let pairs = with_outputs(&inputs, &folder)?;
            create_folder(&folder)?;
            batch.run(
                &pairs,
                |(input, output), stats, _| compile(input, output, stats),
                |(_, output), words| write_words(output, words),
            )
        }
        ([input], Some(output), _) => {
            let mut stats = Stats::default();
            write_words(&output, &compile(input, &output, &mut stats)?).map(|()| stats.report())
        }
        _ => wrong_usage("compile", "-o takes one input; for several, use --out-dir"),
    }
}

/// Each input with the file that it is compiled to.
pub fn with_outputs<'a>(inputs: &'a [PathBuf], folder: &Path) -> Result<Vec<(&'a Path, PathBuf)>, Failure> {
    let pair = |input: &'a PathBuf| {
        let Some(mut name) = input.file_stem().filter(|_| !is_standard(input)).map(ToOwned::to_owned) else {
            wrong_usage("compile", &format!("`{}` has no name to give its output; use -o", input.display()))
        };
        name.push(".spv");
        (input.as_path(), folder.join(name))
    };
    let pairs: Vec<_> = inputs.iter().map(pair).collect();
    let outputs =
        Outputs::new(pairs.iter().map(|(_, output)| &**output)).unwrap_or_else(|[first, second]| {
            let [one, other, output] =
                [&inputs[first], &inputs[second], &pairs[first].1].map(|it| it.display());
            wrong_usage("compile", &format!("{one} and {other} would both be written to {output}"))
        });
    outputs.refuse_to_cross(inputs.iter().map(PathBuf::as_path)).map(|()| pairs)
}
