//! `spirl check`

use std::path::PathBuf;

use spirl_tasks::Failure;

use crate::batch::Batch;
use crate::files::read_source;
use crate::flags::Inputs;
use crate::stages::Stages;
use crate::stats::Stats;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    stages: Stages,
}

pub fn run(Arguments { inputs: Inputs { paths: inputs }, stages, batch }: Arguments) -> Result<(), Failure> {
    let check = |input: &PathBuf, stats: &mut Stats, warnings: &mut Vec<Failure>| {
        stages.check(&read_source(input)?, stats, warnings)
    };
    let [input] = &inputs[..] else { return batch.run(&inputs, check, |_, _| Ok(())) };
    let (mut stats, mut warnings) = (Stats::default(), Vec::new());
    let outcome = check(input, &mut stats, &mut warnings);
    warnings.iter().for_each(crate::messages::report);
    outcome.map(|_| stats.report())
}
