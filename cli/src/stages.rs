//! The flags that choose passes, and the way from a file through them.

use std::time::{Duration, Instant};

use spirl::ir::Identity;
use spirl::pass::{Pass, PassReport, Pipeline, Replacement};
use spirl::run::Kernel;
use spirl::{Error, Level, Module, Options};

use crate::failure::Failure;
use crate::files::Source;
use crate::flags::{HostFlags, Safety, Selection, TargetFlags, Tuning};
use crate::stats::Stats;
use crate::terminal;

#[derive(clap::Args)]
pub struct Stages {
    /// -O optimises for speed, -Os for size, and -O0 only makes the module legal for its target
    #[arg(short = 'O', value_name = "0|s", num_args = 0..=1, value_parser = level, overrides_with = "level")]
    level: Option<Level>,
    #[command(flatten)]
    pub target: TargetFlags,
    /// Run these passes, before any that -O brings
    #[arg(long, value_name = "A,B", value_parser = Pipeline::parse)]
    passes: Option<Pipeline>,
    #[command(flatten)]
    tuning: Tuning,
    /// Allow no change to the result of a float operation
    #[arg(long)]
    strict_float: bool,
    /// Drop names, source text and debug information
    #[arg(long)]
    strip_debug: bool,
    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
    /// Print the module to standard error after each pass
    #[arg(long)]
    print_after_each: bool,
    /// Print each pass's time, and the size after it, to standard error
    #[arg(long)]
    stats: bool,
    #[arg(skip)]
    selection: Selection,
    #[command(flatten)]
    safety: Safety,
    #[command(flatten)]
    host: HostFlags,
}

// Apart from `Stages`, since `run` has flags of its own for the entry point and the constants.
#[derive(clap::Args)]
pub struct StagesAndSelection {
    #[command(flatten)]
    stages: Stages,
    #[command(flatten)]
    selection: Selection,
}

impl StagesAndSelection {
    pub fn into_stages(self) -> Stages {
        Stages { selection: self.selection, ..self.stages }
    }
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

pub fn level(text: &str) -> Result<Level, &'static str> {
    match text {
        "0" => Ok(Level::None),
        "speed" => Ok(Level::Speed),
        "s" => Ok(Level::Size),
        _ => Err("the levels are -O0, -O and -Os"),
    }
}

impl Stages {
    fn options(&self) -> Options {
        self.safety
            .apply(self.selection.apply(Options::new()))
            .level(self.level.unwrap_or(Level::None))
            .host(self.host.to_host())
            .strict_float(self.strict_float)
            .strip_debug(self.strip_debug)
            .verify_each(self.verify_each)
            .passes(self.tuning.before_level(self.passes.clone().unwrap_or_default()))
    }

    /// A file's module as text. It is made legal only if a level was given.
    pub fn print(&self, source: &Source, stats: &mut Stats) -> Result<String, Failure> {
        self.run(source, self.asked_for(), stats, "print", |module| Ok(spirl::text::print(module)))
    }

    /// A file's module as a kernel, if any passes were asked for.
    pub fn kernel(&self, source: &Source, stats: &mut Stats) -> Result<Option<Kernel>, Failure> {
        let pipeline = Some(self.asked_for()).filter(|pipeline| !pipeline.passes().is_empty());
        pipeline.map(|pipeline| self.run(source, pipeline, stats, "verify", Kernel::new)).transpose()
    }

    /// The passes that were asked for, or those of -O if neither a level nor any pass was named.
    pub fn or_speed(&self) -> Pipeline {
        let is_open = self.level.is_none() && self.passes.is_none();
        self.tuning.apply(if is_open {
            self.options().level(Level::Speed).pipeline()
        } else {
            self.asked_for()
        })
    }

    fn asked_for(&self) -> Pipeline {
        if self.level.is_some() {
            self.options().pipeline()
        } else {
            self.options().leading_passes().then(self.host.to_host().pipeline())
        }
    }

    /// A file's module as SPIR-V.
    pub fn compile(&self, source: &Source, stats: &mut Stats) -> Result<Vec<u32>, Failure> {
        self.run(source, self.options().pipeline(), stats, EMIT, spirl::pass::emit)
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
        let pipeline = self.tuning.apply(self.options().pipeline());
        self.run_observed(source, pipeline, stats, Some(warn), EMIT, spirl::pass::emit)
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
        let is_legal = self.level.is_some() || self.passes.is_none();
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
        self.run_observed(source, self.tuning.apply(pipeline), stats, None, last_stage, finish)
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
        let is_watched = observe.is_some() || self.stats || self.print_after_each;
        let (mut rows, ignore) = (Stats::default(), &mut |_: &Step| ());
        let observe = observe.map_or(ignore as &mut dyn FnMut(&Step), |observe| observe);
        let mut note = |stage: &str, time, module: &Module| {
            if self.stats {
                rows.push(stage, time, module.op_count());
            }
        };
        let start = Instant::now();
        let mut module = self.target.load(&source.input).map_err(|error| source.blame(error))?;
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
            if self.print_after_each {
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
