//! The options that choose passes.

use spirl::pass::Pipeline;
use spirl::{Level, Options};

use super::{HostFlags, Safety, Selection, TargetFlags, Tuning};
use crate::{Failure, Source};

// Each is a field of `Options`, or the target. Clap would take a doc comment here for a command's description.
#[derive(clap::Args)]
pub struct PassFlags {
    /// Optimise for speed (-O) or for size (-Os), or only make the module legal for its target (-O0)
    #[arg(short = 'O', long, value_name = "none|speed|size", value_parser = level, overrides_with = "level")]
    pub level: Option<Level>,
    #[command(flatten)]
    pub target: TargetFlags,
    /// Run these passes, before any that -O brings
    #[arg(long, value_name = "A,B", value_parser = Pipeline::parse)]
    pub passes: Option<Pipeline>,
    /// Allow no change to the result of a float operation
    #[arg(long)]
    strict_float: bool,
    /// Drop names, source text and debug information
    #[arg(long)]
    strip_debug: bool,
    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    safety: Safety,
    #[command(flatten)]
    host: HostFlags,
}

pub fn level(text: &str) -> Result<Level, &'static str> {
    match text {
        "0" | "none" => Ok(Level::None),
        "speed" => Ok(Level::Speed),
        "s" | "size" => Ok(Level::Size),
        _ => Err("the levels are -O0, -O and -Os, or by name none, speed and size"),
    }
}

impl PassFlags {
    pub fn options(&self, selection: &Selection) -> Options {
        self.safety
            .apply(selection.apply(Options::new()))
            .level(self.level.unwrap_or(Level::None))
            .host(self.host.to_host())
            .strict_float(self.strict_float)
            .strip_debug(self.strip_debug)
            .verify_each(self.verify_each)
            .passes(self.passes.clone().unwrap_or_default())
    }

    /// The passes that were asked for. They make a module legal only if a level was given.
    pub fn asked_for(&self, options: &Options) -> Pipeline {
        match self.level {
            Some(_) => options.pipeline(),
            None => options.leading_passes().then(self.host.to_host().pipeline()),
        }
    }
}

#[derive(clap::Args)]
pub struct PrepareFlags {
    #[command(flatten)]
    pub passes: PassFlags,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(clap::Args)]
pub struct CompileFlags {
    #[command(flatten)]
    pub passes: PassFlags,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub selection: Selection,
}

impl CompileFlags {
    pub fn options(&self) -> Options {
        let own = self.passes.passes.clone().unwrap_or_default();
        self.passes.options(&self.selection).passes(self.tuning.before_level(own))
    }

    pub fn asked_for(&self) -> Pipeline {
        self.tuning.apply(self.passes.asked_for(&self.options()))
    }

    /// All that stands between reading a module and emitting it.
    pub fn pipeline(&self) -> Pipeline {
        self.tuning.apply(self.options().pipeline())
    }

    pub fn compile(&self, source: &Source) -> Result<Vec<u32>, Failure> {
        let mut module = self.passes.target.load(&source.input).map_err(|error| source.blame(error))?;
        let words = self.pipeline().run(&mut module).and_then(|()| spirl::pass::emit(&module));
        words.map_err(|error| source.blame_op(error))
    }
}
