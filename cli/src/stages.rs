//! The way from a file through the passes, for commands that may show each step.

use std::time::{Duration, Instant};

use spirl::ir::Identity;
use spirl::pass::{Pass, PassReport, Pipeline, Replacement};
use spirl::run::Kernel;
use spirl::{Error, Level, Module};
use spirl_tasks::flags::CompileFlags;
use spirl_tasks::{Failure, Source};

use crate::stats::Stats;
use crate::terminal;

#[derive(clap::Args)]
pub struct Stages {
    #[command(flatten)]
    pub flags: CompileFlags,
    #[command(flatten)]
    pub watching: Watching,
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Watching passes")]
pub struct Watching {
    /// Print the module to standard error after each pass
    #[arg(long)]
    print_after_each: bool,
    /// Print each pass's time, and the size after it, to standard error
    #[arg(long)]
    stats: bool,
}

/// A module as reading it, or a pass, has left it.
pub struct Step<'a> {
    pub name: &'a str,
    pub time: Duration,
    pub changed: bool,
    pub replacements: &'a [(Identity, Replacement)],
    pub module: &'a Module,
}

/// How many warnings show their line, since finding one takes a search of the text.
const MAX_EXCERPTS: usize = 100;
const READ: &str = "read";
/// The step after the last pass.
pub const EMIT: &str = "emit";

impl Stages {
    /// A file's module as text. It is made legal only if a level was given.
    pub fn print(&self, source: &Source, stats: &mut Stats) -> Result<String, Failure> {
        self.run(source, self.flags.asked_for(), stats, "print", |module| Ok(spirl::text::print(module)))
    }

    /// A file's module as a kernel, if any passes were asked for.
    pub fn kernel(&self, source: &Source, stats: &mut Stats) -> Result<Option<Kernel>, Failure> {
        let pipeline = Some(self.flags.asked_for()).filter(|pipeline| !pipeline.passes().is_empty());
        pipeline.map(|pipeline| self.run(source, pipeline, stats, "verify", Kernel::new)).transpose()
    }

    /// Whether neither a level nor any pass was named.
    fn is_open(&self) -> bool {
        self.flags.passes.level.is_none() && self.flags.passes.passes.is_none()
    }

    /// The passes that were asked for, or else those of -O.
    pub fn or_speed(&self) -> Pipeline {
        match self.is_open() {
            true => self.flags.tuning.apply(self.flags.options().level(Level::Speed).pipeline()),
            false => self.flags.asked_for(),
        }
    }

    /// A file's module as SPIR-V.
    pub fn compile(&self, source: &Source, stats: &mut Stats) -> Result<Vec<u32>, Failure> {
        self.run(source, self.flags.pipeline(), stats, EMIT, spirl::pass::emit)
    }

    /// As [`Self::compile`], with warnings of barriers and derivatives in control flow that is not uniform.
    pub fn check(
        &self,
        source: &Source,
        stats: &mut Stats,
        warnings: &mut Vec<Failure>,
    ) -> Result<Vec<u32>, Failure> {
        let warn = &mut |step: &Step| {
            if step.name == READ {
                let found = spirl::divergence_warnings(step.module).into_iter();
                let failures = found.enumerate().map(|(number, warning)| match number {
                    ..MAX_EXCERPTS => source.blame_op(warning),
                    _ => Failure::in_file(warning, &source.name, None),
                });
                warnings.extend(failures.map(Failure::into_warning));
            }
        };
        self.run_observed(source, self.flags.pipeline(), stats, Some(warn), EMIT, spirl::pass::emit)
    }

    /// The passes that [`Self::watch`] runs. Structurizing is a step of its own, or the first pass would be
    /// credited with it.
    pub fn watched(&self) -> Pipeline {
        let (pipeline, structurize) =
            (self.or_speed(), Pass::named("structurize").expect("spirl has this pass"));
        match pipeline.passes().first() {
            Some(first) if first.name() != structurize.name() => {
                Pipeline::new().push(structurize).then(pipeline)
            }
            _ => pipeline,
        }
    }

    /// Shows `observe` each step. What a level has made legal must also be fit to emit.
    pub fn watch(
        &self,
        source: &Source,
        stats: &mut Stats,
        observe: &mut dyn FnMut(&Step),
    ) -> Result<(), Failure> {
        let is_legal = self.flags.passes.level.is_some() || self.is_open();
        let emit = |module: &Module| if is_legal { spirl::pass::emit(module).map(drop) } else { Ok(()) };
        self.run_observed(source, self.watched(), stats, Some(observe), EMIT, emit)
    }

    fn run<T>(
        &self,
        source: &Source,
        pipeline: Pipeline,
        stats: &mut Stats,
        last_stage: &str,
        finish: impl FnOnce(&Module) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        self.run_observed(source, pipeline, stats, None, last_stage, finish)
    }

    fn run_observed<T>(
        &self,
        source: &Source,
        pipeline: Pipeline,
        stats: &mut Stats,
        observe: Option<&mut dyn FnMut(&Step)>,
        last_stage: &str,
        finish: impl FnOnce(&Module) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        // Timing each pass would cost a small module several percent of its time.
        let is_watched = observe.is_some() || self.watching.stats || self.watching.print_after_each;
        let (mut rows, ignore) = (Stats::default(), &mut |_: &Step| ());
        let observe = observe.map_or(ignore as &mut dyn FnMut(&Step), |observe| observe);
        let mut note = |stage: &str, time, module: &Module| {
            if self.watching.stats {
                rows.push(stage, time, module.op_count());
            }
        };
        let start = Instant::now();
        let mut module = self.flags.passes.target.load(&source.input).map_err(|error| source.blame(error))?;
        let time = start.elapsed();
        note(READ, time, &module);
        if is_watched {
            module.identify_values();
        }
        observe(&Step { name: READ, time, changed: true, replacements: &[], module: &module });
        let watch = |report: &PassReport, module: &Module| {
            note(report.name, report.time, module);
            let PassReport { name, time, changed, replacements, .. } = *report;
            observe(&Step { name, time, changed, replacements, module });
            if self.watching.print_after_each {
                let text =
                    if report.changed { spirl::text::print(module) } else { "// (no change)\n".into() };
                terminal::eprint(&format!("// {} after {}\n{text}\n", source.name, report.name));
            }
        };
        let ran =
            if is_watched { pipeline.run_observed(&mut module, watch) } else { pipeline.run(&mut module) };
        let start = Instant::now();
        let output = ran.and_then(|()| finish(&module)).map_err(|error| source.blame_op(error))?;
        note(last_stage, start.elapsed(), &module);
        stats.add(rows);
        Ok(output)
    }
}
