//! `spirl opt`. Its flags are passes that run in the order given, and may repeat, so clap does not parse them.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use spirl::ir::Attribute;
use spirl::pass::{Pass, PassReport, Pipeline};
use spirl::spv::{ExecutionMode, FunctionControl};
use spirl::{Bounds, Env, Error, ErrorKind, Hardening, Host, Level, Module, Options, Target, Workaround};

use super::opt_flags::{self, Meaning};
use crate::arguments::wrong_usage;
use crate::files::{read_source, read_text, refuse_to_replace_text, write_words};
use crate::stats::Stats;
use crate::terminal;
use spirl_tasks::Failure;
use spirl_tasks::flags::default_values;

#[derive(clap::Args)]
pub struct Arguments {
    /// Flags of spirv-opt, an input, and -o with the output; without an input, standard input is read
    #[arg(value_name = "ARGUMENT", allow_hyphen_values = true, trailing_var_arg = true)]
    pub all: Vec<OsString>,
}

/// The flags that keep something, each with the pass that would drop it.
const PRESERVING: [(&str, &str); 3] = [
    ("preserve-bindings", "dead-bindings"),
    ("preserve-interface", "dead-inputs"),
    ("preserve-spec-constants", "dead-spec-constants"),
];
/// What spirv-opt's removal of dead code does, which takes what the host sees too.
const DROP_UNUSED: &str = "dce, dead-bindings, dead-inputs, dead-spec-constants";

#[derive(Default)]
struct Job {
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    env: Option<Env>,
    passes: Pipeline,
    skipped: Vec<Pass>,
    avoids_unreachable: bool,
    verifies_each: bool,
    prints_each: bool,
    reports_times: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let (mut job, mut rest) = (Job::default(), VecDeque::from(arguments.all));
    while let Some(argument) = rest.pop_front() {
        match argument.to_str().and_then(|text| text.strip_prefix("-Oconfig=")) {
            Some(file) => configured(Path::new(file))?.into_iter().rev().for_each(|it| rest.push_front(it)),
            None => job.take(argument, &mut rest).unwrap_or_else(|error| refuse(&error)),
        }
    }
    let Some(output) = job.output.take() else { wrong_usage("opt", "-o must name the output") };
    let input = job.input.take().unwrap_or_else(|| "-".into());
    let source = read_source(&input)?;
    refuse_to_replace_text(&source, &input, &output)?;
    let mut module = source.module()?;
    write_words(&output, &job.compile(&mut module).map_err(|error| source.blame_op(error))?)
}

/// The flags of a file, in which `#` starts a comment and quotes hold a value together.
fn configured(path: &Path) -> Result<Vec<OsString>, Failure> {
    let (text, mut flags) = (read_text(path)?, Vec::new());
    for line in text.lines().filter_map(|line| line.split('#').next()) {
        let mut is_quoted = false;
        let words = line.split(|letter: char| {
            is_quoted ^= letter == '"';
            letter.is_whitespace() && !is_quoted
        });
        flags.extend(words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")));
    }
    if flags.iter().any(|flag| flag.starts_with("-Oconfig=")) {
        wrong_usage("opt", &format!("{} has an -Oconfig of its own", path.display()));
    }
    Ok(flags.into_iter().map(Into::into).collect())
}

fn refuse(error: &Error) -> ! {
    wrong_usage("opt", &error.to_string())
}

fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Misuse, message)
}

impl Job {
    fn take(&mut self, argument: OsString, rest: &mut VecDeque<OsString>) -> Result<(), Error> {
        let text = argument.to_string_lossy();
        match &*text {
            "-o" => self.output = Some(rest.pop_front().ok_or_else(|| misuse("-o needs a file"))?.into()),
            "-O" | "-Ospeed" => self.optimize(Level::Speed)?,
            "-Os" => self.optimize(Level::Size)?,
            flag if flag.starts_with("--") => {
                let (name, value) =
                    flag[2..].split_once('=').map_or((&flag[2..], None), |it| (it.0, Some(it.1)));
                self.take_flag(name, || {
                    let next = || rest.pop_front().map(|it| it.to_string_lossy().into_owned());
                    value
                        .map(Into::into)
                        .or_else(next)
                        .ok_or_else(|| misuse(format!("--{name} needs a value")))
                })?
            }
            flag if flag.starts_with('-') && flag != "-" => {
                return Err(misuse(format!("there is no flag `{flag}`")));
            }
            _ if self.input.is_some() => {
                return Err(misuse(format!("`{text}` is a second input, and one is taken")));
            }
            _ => self.input = Some(argument.clone().into()),
        }
        Ok(())
    }

    fn take_flag(&mut self, name: &str, value: impl FnOnce() -> Result<String, Error>) -> Result<(), Error> {
        if let Some((_, pass)) = PRESERVING.iter().find(|(flag, _)| *flag == name) {
            self.skipped.push(Pass::named(pass)?);
            return Ok(());
        }
        match name {
            "target-env" => self.env = Some(value()?.parse()?),
            "message-format" => drop(value()?),
            "validate-after-all" => self.verifies_each = true,
            "print-all" => self.prints_each = true,
            "time-report" => self.reports_times = true,
            "workaround-1209" => self.avoids_unreachable = true,
            "eliminate-dead-code-aggressive" => self.add(Pipeline::parse(DROP_UNUSED)?),
            "eliminate-dead-variables" => self.add(Pipeline::parse("dead-bindings")?),
            "legalize-hlsl" => {
                self.add(Pipeline::optimize(Level::Speed));
                self.add(Host::new().split_descriptor_structs().flatten_descriptor_arrays().pipeline());
                self.add(
                    Pipeline::parse("legalize-offsets, legalize-pointers")?
                        .then(Pipeline::parse(DROP_UNUSED)?),
                );
            }
            "remove-dont-inline" => self.add(Pipeline::new().push(allow_inlining())),
            "graphics-robust-access" => self.add(Pipeline::harden(Hardening::new().bounds(Bounds::Clamp))),
            "set-spec-const-default-value" => {
                let pairs = default_values(&value()?).map_err(misuse)?;
                self.add(Options::new().specialize(pairs.added_to(Default::default())).leading_passes());
            }
            "switch-descriptorset" => {
                let sets =
                    value()?.split_once(':').and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()));
                let (from, to) =
                    sets.ok_or_else(|| misuse("--switch-descriptorset takes two sets, as in 0:2"))?;
                self.add(Host::new().move_set(from, to).pipeline());
            }
            "modify-maximal-reconvergence" => match &*value()? {
                choice @ ("add" | "remove") => self.add(Pipeline::new().push(reconvergence(choice == "add"))),
                _ => return Err(misuse("--modify-maximal-reconvergence takes `add` or `remove`")),
            },
            _ => match opt_flags::meaning(name) {
                Some(Meaning::Nothing) => {}
                Some(Meaning::Passes(passes)) => self.add(Pipeline::parse(passes)?),
                Some(Meaning::Host(change)) => self.add(change(Host::new()).pipeline()),
                Some(Meaning::Lacking(help)) => {
                    return Err(misuse(format!("spirl can't do --{name}")).with_help(help));
                }
                None => {
                    return Err(
                        misuse(format!("there is no flag `--{name}`")).suggesting(name, opt_flags::names())
                    );
                }
            },
        }
        Ok(())
    }

    fn add(&mut self, passes: Pipeline) {
        self.passes = std::mem::take(&mut self.passes).then(passes);
    }

    fn optimize(&mut self, level: Level) -> Result<(), Error> {
        self.add(Pipeline::optimize(level).then(Pipeline::parse(DROP_UNUSED)?));
        Ok(())
    }

    fn compile(self, module: &mut Module) -> Result<Vec<u32>, Error> {
        let (env, version) = (self.env.unwrap_or(module.env), module.version());
        if version > env.version() {
            return Err(misuse(format!("the module is SPIR-V {version}, which {env} does not take"))
                .with_help("`spirl compile --target-env` converts it"));
        }
        // Without a target, a library stays one.
        module.env = env;
        if self.avoids_unreachable {
            let mut target = Target::new(env);
            target.workarounds.push(Workaround::NoUnreachableInLoops);
            module.set_target(Some(target));
        }
        Options::new().admit(module)?;
        let passes = self.skipped.iter().fold(self.passes, Pipeline::skip);
        let passes = passes.then(Pipeline::legalize()).verify_each(self.verifies_each);
        if self.prints_each || self.reports_times {
            let mut stats = Stats::default();
            passes.run_observed(module, |report: &PassReport, module| {
                if self.reports_times {
                    stats.push(report.name, report.time, module.op_count());
                }
                if self.prints_each && report.changed {
                    terminal::eprint(&format!("// after {}\n{}\n", report.name, spirl::text::print(module)));
                }
            })?;
            stats.report();
        } else {
            passes.run(module)?;
        }
        spirl::pass::emit(module)
    }
}

fn allow_inlining() -> Pass {
    Pass::module("remove-dont-inline", |module| {
        for func in module.funcs().to_vec() {
            module[func].control.0 &= !FunctionControl::DontInline.0;
        }
        Ok(true)
    })
}

fn reconvergence(is_maximal: bool) -> Pass {
    Pass::module("modify-maximal-reconvergence", move |module| {
        // The emitter declares it again for the mode.
        module.extensions_mut().retain(|name| name != "SPV_KHR_maximal_reconvergence");
        for func in module.entry_points.iter().map(|entry| entry.func).collect::<Vec<_>>() {
            let modes = module[func].modes_mut();
            modes.retain(|mode| mode.kind != ExecutionMode::MaximallyReconvergesKHR);
            modes.extend(is_maximal.then(|| Attribute::new(ExecutionMode::MaximallyReconvergesKHR, &[])));
        }
        Ok(true)
    })
}
