//! Finds out whose fault a wrong result is: the kernel's, a pass's, the emitter's or the device's.
//!
//! The interpreter's run of the program as given is the reference. Each later stage is held against
//! it, and the first that differs takes the blame.

mod difference;

use crate::{Device, Interpreter, Kernel, Launch, Output, Report};
use difference::difference;
use spirl_ir::{Error, Module};
use spirl_lower::Pipeline;
use std::fmt;

/// The settings of a comparison.
///
/// ```
/// use spirl::run::{Comparison, Kernel, Launch};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let module = b.finish()?;
///
/// let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 2, 3, 4]);
/// let pipeline = spirl::pass::Pipeline::for_level(spirl::Level::Speed);
/// assert_eq!(Comparison::new().run(&Kernel::new(&module)?, &launch, &pipeline)?.culprit, None);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Comparison<'a> {
    interpreter: Interpreter,
    device: Option<&'a Device>,
    tolerance: f64,
}

/// Who is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Culprit {
    /// The sanitiser has reports about the program as given, so no result is the right one.
    Kernel,
    /// The first pass after which the result differs.
    Pass(String),
    /// The optimised program is right, and its binary, read back, is not.
    Emitter,
    /// The binary is right on the interpreter, and not on the device.
    Device,
}

/// One run that is held against the reference.
#[derive(Clone, Debug)]
struct Stage {
    /// What ran, and where.
    name: String,
    /// How it differs, if it does.
    difference: Option<String>,
}

/// What a comparison found. It displays as a line for each run, and a conclusion.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The run of the program as given, with the sanitiser's reports.
    pub reference: Output,
    /// Nobody, if all agree and the sanitiser found nothing.
    pub culprit: Option<Culprit>,
    /// The other runs, in order.
    stages: Vec<Stage>,
}

impl Default for Comparison<'_> {
    fn default() -> Self {
        Self { interpreter: Interpreter::new(), device: None, tolerance: 1e-4 }
    }
}

impl<'a> Comparison<'a> {
    /// A comparison on the interpreter alone, with a tolerance of 0.0001.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the interpreter's settings. Its sanitiser is always on.
    pub fn interpreter(self, interpreter: Interpreter) -> Self {
        Self { interpreter, ..self }
    }

    /// Runs the optimised program on a device too. The interpreter then takes its subgroup size.
    pub fn device(self, device: &'a Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Sets how far two floats may differ, as a part of the larger, or of the median size of the
    /// buffer's floats if that is more. 16-bit floats get 100 times as much. 0 asks for equal bits.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Runs the kernel as it is, then after `pipeline`, then emitted and read back, then on the device.
    ///
    /// It is an error if the interpreter can't run the kernel as it is, or the pipeline refuses it.
    pub fn run(&self, kernel: &Kernel, launch: &Launch, pipeline: &Pipeline) -> Result<Verdict, Error> {
        let interpreter = self.interpreter.sanitize(true);
        let judge =
            Device::from(self.device.map_or(interpreter, |it| interpreter.subgroup_size(it.subgroup_size())));
        let reference = judge.run(kernel, launch)?;
        let run = |device: &Device, version: Kernel| device.run(&version.compiled_from(kernel), launch);
        let differs = |output: Result<Output, Error>| match output {
            Ok(output) => new_report(&reference, &output)
                .or_else(|| difference(&reference, &output, self.tolerance))
                .or_else(|| lost_volatile_access(&reference, &output)),
            Err(error) => Some(format!("it fails: {}", error.message())),
        };
        let module_differs =
            |module: &Module| differs(Kernel::new(module).and_then(|version| run(&judge, version)));

        let mut culprit = (!reference.reports.is_empty()).then_some(Culprit::Kernel);
        let mut module = Module::clone(&kernel.module);
        let compiled = pipeline.run(&mut module);
        let mut stages = Vec::new();
        let difference =
            compiled.as_ref().map_or_else(|error| differs(Err(error.clone())), |()| module_differs(&module));
        if difference.is_some() && culprit.is_none() {
            let _ = pipeline.run_observed(&mut Module::clone(&kernel.module), |report, module| {
                if culprit.is_none() && module_differs(module).is_some() {
                    culprit = Some(Culprit::Pass(report.name.to_string()));
                }
            });
        }
        if culprit.is_none() {
            compiled.clone()?;
        }
        stages.push(Stage { name: "optimised, on the interpreter".into(), difference });
        if let Ok(optimized) = compiled.and_then(|()| Kernel::new(&module)) {
            let read_back = Kernel::from_words(optimized.words()?);
            let difference = differs(read_back.and_then(|version| run(&judge, version)));
            culprit = culprit.or(difference.as_ref().map(|_| Culprit::Emitter));
            stages.push(Stage { name: "emitted, on the interpreter".into(), difference });
            if let Some(device) = self.device {
                // A device that lacks something has computed nothing wrong.
                let difference = differs(Ok(run(device, optimized)?));
                culprit = culprit.or(difference.as_ref().map(|_| Culprit::Device));
                stages.push(Stage { name: format!("emitted, on {device}"), difference });
            }
        }
        Ok(Verdict { reference, stages, culprit })
    }
}

/// A pass that drops a barrier changes no result in lock step, but the sanitiser sees it.
fn new_report(reference: &Output, output: &Output) -> Option<String> {
    let is_new = |report: &&Report| reference.reports.iter().all(|known| known.fault() != report.fault());
    let report = output.reports.iter().find(is_new)?;
    Some(format!("the sanitiser reports: {}", Error::from(report.clone()).message()))
}

/// Nor does a pass that merges two volatile reads.
fn lost_volatile_access(reference: &Output, output: &Output) -> Option<String> {
    let counts = reference.volatile?.into_iter().zip(output.volatile?).zip(["read", "written"]);
    let ((before, after), verb) = counts.into_iter().find(|((before, after), _)| after < before)?;
    Some(format!("{after} numbers are {verb} in volatile accesses, not {before}"))
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let faults = match self.reference.reports.len() {
            0 => "the reference".into(),
            1 => "the reference, with 1 report".into(),
            count => format!("the reference, with {count} reports"),
        };
        writeln!(f, "unoptimised, on the interpreter: {faults}")?;
        for Stage { name, difference } in &self.stages {
            writeln!(
                f,
                "{name}: {}",
                difference.as_ref().map_or("the same".into(), |how| format!("differs: {how}"))
            )?;
        }
        match &self.culprit {
            None => write!(f, "all agree"),
            Some(Culprit::Kernel) => write!(f, "the kernel is at fault: see the sanitiser's reports"),
            Some(Culprit::Pass(name)) => write!(f, "the pass `{name}` is at fault"),
            Some(Culprit::Emitter) => write!(f, "spirl's legaliser, emitter or reader is at fault"),
            Some(Culprit::Device) => {
                write!(
                    f,
                    "the device is at fault, unless the result depends on float precision or on the order of atomics"
                )
            }
        }
    }
}
