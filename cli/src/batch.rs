//! Compiles many inputs, in parallel, and says how it went.

use std::num::NonZeroUsize;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use spirl::{Error, ErrorKind};
use spirl_tasks::Failure;

use crate::messages;
use crate::stats::Stats;

/// Inputs are compiled in groups, and stored afterwards. Writing a file drives the compiler out of the processor's
/// caches, which costs a small shader much of its time.
const MAX_GROUP: usize = 64;
/// Enough to even out the threads' shares.
const GROUPS_PER_THREAD: usize = 32;
/// More would gain nothing, and each takes address space until an allocation fails.
const MOST_THREADS_PER_CORE: usize = 4;

#[derive(clap::Args)]
pub struct Batch {
    /// How many inputs to work on at once [default: one for each core; at most four for each]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show no progress bar and no summary
    #[arg(short, long)]
    quiet: bool,
}

impl Batch {
    /// Compiles every input and then stores its words, even if some fail. Failures and warnings are shown in
    /// the order of the inputs.
    pub fn run<T: Sync>(
        &self,
        inputs: &[T],
        compile: impl Fn(&T, &mut Stats, &mut Vec<Failure>) -> Result<Vec<u32>, Failure> + Sync,
        store: impl Fn(&T, &[u32]) -> Result<(), Failure> + Sync,
    ) -> Result<(), Failure> {
        let (start, bar) = (Instant::now(), self.progress_bar(inputs.len()));
        let run_group = |group: &[T]| {
            let compiled: Vec<_> = group
                .iter()
                .map(|input| {
                    let (mut stats, mut warnings) = (Stats::default(), Vec::new());
                    let words = compile(input, &mut stats, &mut warnings);
                    bar.inc(1);
                    (words, stats, warnings)
                })
                .collect();
            let stored = group.iter().zip(compiled).map(|(input, (words, stats, warnings))| {
                (
                    words.and_then(|words| store(input, &words).map(|()| size_of_val(&words[..]))),
                    stats,
                    warnings,
                )
            });
            stored.collect::<Vec<_>>()
        };
        // A system that gives no more threads still has this one.
        let pool = Some(self.threads(inputs.len())).filter(|&threads| threads > 1);
        let outcomes: Vec<_> = match pool
            .and_then(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok())
        {
            Some(pool) => {
                let size =
                    (inputs.len() / GROUPS_PER_THREAD / pool.current_num_threads()).clamp(1, MAX_GROUP);
                pool.install(|| inputs.par_chunks(size).with_max_len(1).flat_map_iter(run_group).collect())
            }
            None => inputs.chunks(MAX_GROUP).flat_map(run_group).collect(),
        };
        bar.finish_and_clear();

        let (mut all_stats, mut bytes, mut failed) = (Stats::default(), 0, 0);
        for (outcome, stats, warnings) in outcomes {
            warnings.iter().for_each(crate::messages::report);
            all_stats.add(stats);
            match outcome {
                Ok(size) => bytes += size,
                Err(failure) => {
                    messages::report(&failure);
                    failed += 1;
                }
            }
        }
        all_stats.report();
        let count = format!("{} input{}", inputs.len(), if inputs.len() == 1 { "" } else { "s" });
        if failed > 0 {
            return Err(
                Error::new(ErrorKind::Invalid, format!("{failed} of {count} could not be compiled")).into()
            );
        }
        if !self.quiet {
            let seconds = start.elapsed().as_secs_f64();
            messages::report_status(&format!("compiled {count} in {seconds:.2} s: {bytes} bytes of SPIR-V"));
        }
        Ok(())
    }

    fn threads(&self, inputs: usize) -> usize {
        // Counting the cores reads several files.
        if inputs == 1 {
            return 1;
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.map_or(cores, usize::from).min(cores * MOST_THREADS_PER_CORE).min(inputs)
    }

    /// It draws only on a terminal.
    fn progress_bar(&self, length: usize) -> ProgressBar {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        if self.quiet || messages::format() == messages::Format::Json {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(length as u64).with_style(style)
        }
    }
}
