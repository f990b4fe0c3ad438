//! The properties. Each holds a changed program against the interpreter's run of the one that was given.

use crate::binary::Binary;
use spirl::pass::{Pipeline, emit};
use spirl::run::{Device, Interpreter, Kernel, Launch, Output};
use spirl::spv::{Decoration, StorageClass};
use spirl::{Error, ErrorKind, Level, Module, Options, text};
use std::collections::BTreeSet;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Over ten times what the busiest programs take, and little enough that an endless loop is soon over.
const STEP_BUDGET: u64 = 4_000_000;

/// Something to do to a program, which must not change what it computes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// Runs these passes, with the verifier after each.
    Passes(String),
    /// Prints and parses it.
    Text,
    /// Runs the passes of a level, with the verifier at the end alone.
    Optimize(Level),
    /// Compiles it, and runs both the IR and the binary.
    Compile { level: Level, validates: bool },
    /// Emits it and reads it, then does as `Compile` at `-O`.
    Recompile { validates: bool },
    /// Compiles it, and runs it on the device.
    Device(Level),
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let flag = |level| match level {
            Level::Speed => "-O",
            Level::Size => "-Os",
            _ => "-O0",
        };
        match *self {
            Self::Passes(ref names) => write!(f, "--passes {names}"),
            Self::Text => write!(f, "print and parse"),
            Self::Optimize(level) | Self::Compile { level, .. } => write!(f, "{}", flag(level)),
            Self::Recompile { .. } => write!(f, "-O of its binary"),
            Self::Device(level) => write!(f, "{} on the device", flag(level)),
        }
    }
}

/// How a check failed.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The step that failed and the sort of failure, which a reduction keeps.
    pub sort: String,
    pub details: String,
}

impl Fault {
    fn new(step: &str, sort: &str, details: impl fmt::Display) -> Self {
        Self { sort: format!("{step}: {sort}"), details: details.to_string() }
    }
}

/// What checks have seen, besides faults.
#[derive(Default)]
pub struct Notes {
    /// The passes that changed something, since it was last emptied.
    pub fired: BTreeSet<String>,
    pub validated: u64,
    pub on_device: u64,
    pub beyond_device: u64,
}

/// Runs checks.
pub struct Judge<'a> {
    interpreter: Interpreter,
    device: Option<&'a Device>,
}

/// A program that is well defined, with what it computes.
pub struct Trial<'a> {
    judge: &'a Judge<'a>,
    /// What the checks start from: the program, or another that is known to compute the same.
    pub module: &'a Module,
    launch: &'a Launch,
    /// The program as given, whose names the launch uses.
    given: Kernel,
    expected: Output,
    pub notes: Notes,
}

impl<'a> Judge<'a> {
    pub fn new(device: Option<&'a Device>) -> Self {
        let interpreter = Interpreter::new().sanitize(true).relax_precision(true).step_budget(STEP_BUDGET);
        Self { interpreter: interpreter.subgroup_size(device.map_or(8, Device::subgroup_size)), device }
    }

    /// Fails if the program does not verify, or the sanitiser has anything to say about it.
    pub fn trial(&'a self, module: &'a Module, launch: &'a Launch) -> Result<Trial<'a>, Fault> {
        let step = "the program as given";
        guarded(step, || {
            let kernel = Kernel::new(module).map_err(|error| Fault::new(step, "it is refused", error))?;
            let (expected, given) =
                (self.interpret(step, &kernel, launch)?, kernel.clone().compiled_from(&kernel));
            let trial = Trial { judge: self, module, launch, given, expected, notes: Notes::default() };
            // A pass may drop the licence, so a program whose result depends on it has no one right result.
            if module.cx.may_have_decoration(Decoration::RelaxedPrecision) {
                let exact = Device::from(self.interpreter.relax_precision(false)).run(&kernel, launch);
                trial.compare(step, &exact.map_err(|error| Fault::new(step, "it can't run", error))?)?;
            }
            Ok(trial)
        })
    }

    fn interpret(&self, step: &str, kernel: &Kernel, launch: &Launch) -> Result<Output, Fault> {
        let output = Device::from(self.interpreter)
            .run(kernel, launch)
            .map_err(|error| Fault::new(step, "it can't run", error))?;
        match output.reports().first() {
            Some(report) => {
                Err(Fault::new(step, &format!("the sanitiser finds {:?}", report.fault()), report))
            }
            None => Ok(output),
        }
    }
}

/// A panic is a fault like any other, so that a long run goes on and the program can be reduced.
fn guarded<T>(step: &str, run: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Fault::new(step, "it panics", message.unwrap_or("")))
    })
}

/// The binary as a driver may see it, if it keeps the rules that `spirv-val` does not check.
fn checked_words(words: &[u32]) -> Result<Vec<u32>, Fault> {
    let binary = Binary::parse(words).map_err(|why| Fault::new("compiling", "the binary is invalid", why))?;
    binary.check_blocks().map_err(|why| Fault::new("compiling", "a handle leaves its block", why))?;
    binary.check_rounding().map_err(|why| Fault::new("compiling", "a rounded value is not stored", why))?;
    Ok(binary.without_idle_marks())
}

impl Trial<'_> {
    pub fn check(&mut self, check: &Check) -> Result<(), Fault> {
        guarded("spirl", || match *check {
            Check::Passes(ref names) => {
                let pipeline =
                    Pipeline::parse(names).map_err(|error| Fault::new("passes", "unknown", error))?;
                self.passes("passes", self.module.clone(), pipeline.verify_each(true)).map(drop)
            }
            Check::Text => self.text(),
            Check::Optimize(level) => {
                self.passes("passes", self.module.clone(), Pipeline::for_level(level)).map(drop)
            }
            Check::Compile { level, validates } => self.compile(self.module.clone(), level, validates),
            Check::Recompile { validates } => self.recompile(validates),
            Check::Device(level) => self.on_device(level),
        })
    }

    fn passes(&mut self, step: &str, mut module: Module, pipeline: Pipeline) -> Result<Module, Fault> {
        let mut changed = false;
        let ran = pipeline.run_observed(&mut module, |report, _| {
            changed |= report.changed;
            if report.changed && !self.notes.fired.contains(report.name) {
                self.notes.fired.insert(report.name.to_owned());
            }
        });
        ran.map_err(|error| Fault::new(step, "they fail", error))?;
        if changed {
            self.computes_the_same(step, Kernel::new(&module))?;
        }
        Ok(module)
    }

    fn text(&self) -> Result<(), Fault> {
        let printed = text::print(self.module);
        let parsed = text::parse(&printed).map_err(|error| Fault::new("parsing", "it is refused", error))?;
        if text::print(&parsed) != printed {
            return Err(Fault::new("parsing", "it prints otherwise", text::print(&parsed)));
        }
        self.computes_the_same("parsing", Kernel::new(&parsed))
    }

    fn words(
        &mut self,
        step: &str,
        module: Module,
        level: Level,
        validates: bool,
    ) -> Result<Vec<u32>, Fault> {
        let module = self.passes(step, module, Pipeline::for_level(level).verify_each(true))?;
        let words = emit(&module).map_err(|error| Fault::new(step, "the emitter fails", error))?;
        if validates && let Some(verdict) = spirl_testkit::verdict(&words, self.module.env.name()) {
            verdict.map_err(|complaint| Fault::new(step, "the binary is invalid", complaint))?;
            self.notes.validated += 1;
        }
        Ok(words)
    }

    fn compile(&mut self, module: Module, level: Level, validates: bool) -> Result<(), Fault> {
        let words = self.words("compiling", module, level, validates)?;
        let words = if self.has_unchecked_rules() { checked_words(&words)? } else { words };
        self.computes_the_same("reading", Kernel::from_words(&words))
    }

    /// Whether the program has a rounding mode, an image, a sampler or an array of buffers.
    fn has_unchecked_rules(&self) -> bool {
        let cx = &self.module.cx;
        cx.may_have_decoration(Decoration::FPRoundingMode)
            || cx.declared().any(|value| {
                cx.descriptor_indexing(value).is_some()
                    || cx.storage_class(cx.global(value).ty) == Some(StorageClass::UniformConstant)
            })
    }

    fn recompile(&mut self, validates: bool) -> Result<(), Fault> {
        let read_back = || {
            let mut module = spirl::read(&spirl::compile(&mut self.module.clone(), &Options::new())?)?;
            // A shader that is read gets Vulkan's licence for floats, which the program did not give.
            Pipeline::parse("strict-float")?.run(&mut module).map(|()| module)
        };
        let module = read_back().map_err(|error| Fault::new("reading", "it is refused", error))?;
        self.compile(module, Level::Speed, validates)
    }

    fn on_device(&mut self, level: Level) -> Result<(), Fault> {
        let (step, Some(device)) = ("the device", self.judge.device) else { return Ok(()) };
        // An invalid binary may crash a driver.
        let words = self.words("compiling", self.module.clone(), level, true)?;
        match Kernel::from_words(&words)
            .and_then(|kernel| device.run(&kernel.compiled_from(&self.given), self.launch))
        {
            Ok(output) => self.compare(step, &output).map(|()| self.notes.on_device += 1),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.notes.beyond_device += 1;
                Ok(())
            }
            Err(error) => Err(Fault::new(step, "it can't run", error)),
        }
    }

    fn computes_the_same(&self, step: &str, kernel: Result<Kernel, Error>) -> Result<(), Fault> {
        let kernel = kernel.map_err(|error| Fault::new(step, "it is refused", error))?;
        self.compare(step, &self.judge.interpret(step, &kernel.compiled_from(&self.given), self.launch)?)
    }

    fn compare(&self, step: &str, output: &Output) -> Result<(), Fault> {
        for (expected, found) in self.expected.buffers().iter().zip(output.buffers()) {
            let mut words = expected.bytes().chunks(4).zip(found.bytes().chunks(4)).enumerate();
            if let Some((index, (wanted, got))) = words.find(|(_, (wanted, got))| wanted != got) {
                let word = |bytes: &[u8]| bytes.iter().rfold(0u32, |word, &byte| word << 8 | u32::from(byte));
                let (key, got, wanted) = (expected.key(), word(got), word(wanted));
                let details = format!("word {index} of buffer {key} is {got:#x}, not {wanted:#x}");
                return Err(Fault::new(step, "the result differs", details));
            }
        }
        match self.expected.volatile_accesses().zip(output.volatile_accesses()) {
            Some((wanted, got)) if wanted != got => {
                let details = format!("they read and write {got:?} numbers, not {wanted:?}");
                Err(Fault::new(step, "the volatile accesses differ", details))
            }
            _ => Ok(()),
        }
    }
}
