//! What the sanitiser tells.

use crate::interpreter::grid::Grid;
use crate::interpreter::program::{At, Program};
use spirl_ir::{Error, ErrorKind, Module, Place};
use std::fmt;

/// The sort of thing that a kernel did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fault {
    /// An access outside its array, variable, buffer or image.
    OutOfBounds,
    /// A read of what was never written, or an undef, whose value then matters.
    Uninitialized,
    /// Two invocations access the same memory, one of them writes, and nothing orders them.
    DataRace,
    /// A barrier or a cooperative matrix op that not all invocations reach.
    Divergence,
    /// An integer division by zero, or of the least integer by -1.
    DivisionByZero,
    /// A shift by the width of its type or more, whose value then matters.
    OversizedShift,
    /// Another op that gives an undefined value for its operands, which then matters. A cluster that is
    /// larger than its subgroup ends the run.
    UndefinedResult,
    /// An invocation reached `unreachable`. The run ends there.
    Unreachable,
    /// A workgroup ran more ops than it may. The run ends there.
    StepBudget,
    /// Invocations use different elements of an array of descriptors in one op, whose pointer or handle is
    /// not marked `NonUniform`.
    MissingNonUniform,
    /// An op that is marked `NoSignedWrap` or `NoUnsignedWrap` wraps.
    Wraps,
    /// A value that is marked `Uniform` differs between the invocations that have it.
    NotUniform,
    /// A pointer lacks the alignment that its mark or its access states.
    Misaligned,
}

/// An op, as one invocation ran it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// The op's name.
    pub op: &'static str,
    /// Where it is: in the front end's source if the module says, else in spirl's input.
    pub place: Option<Place>,
    /// The id of the workgroup.
    pub workgroup: [u32; 3],
    /// The id of the invocation in its workgroup.
    pub invocation: [u32; 3],
}

impl Occurrence {
    fn who(&self) -> String {
        let ([x, y, z], [group_x, group_y, group_z]) = (self.invocation, self.workgroup);
        format!("`{}` in invocation ({x}, {y}, {z}) of workgroup ({group_x}, {group_y}, {group_z})", self.op)
    }
}

/// One fault. An op is reported once for each sort, however often it errs.
///
/// ```
/// use spirl::run::{Device, Fault, Interpreter, Kernel, Launch};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let module = b.finish()?;
///
/// // Four invocations, and a buffer for three.
/// let device = Device::from(Interpreter::new().sanitize(true));
/// let output = device.run(&Kernel::new(&module)?, &Launch::new([1, 1, 1]).zeros("data", 3))?;
/// let report = &output.reports()[0];
/// assert_eq!(report.fault(), Fault::OutOfBounds);
/// assert_eq!((report.occurrence().op, report.occurrence().invocation), ("load", [3, 0, 0]));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Report {
    fault: Fault,
    occurrence: Occurrence,
    other: Option<Occurrence>,
    error: Error,
}

impl Report {
    /// The sort of fault.
    pub fn fault(&self) -> Fault {
        self.fault
    }

    /// The op at fault. Of a race, it is the access that ran later.
    pub fn occurrence(&self) -> &Occurrence {
        &self.occurrence
    }

    /// The other access of a race, or the op at which an undefined value came to matter.
    pub fn other(&self) -> Option<&Occurrence> {
        self.other.as_ref()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        report.error
    }
}

/// An [`Occurrence`] in the machine's terms.
#[derive(Clone, Copy)]
pub struct Witness {
    pub at: At,
    pub group: u32,
    pub lane: usize,
}

/// A [`Report`] in the machine's terms.
pub struct Finding {
    pub fault: Fault,
    pub witness: Witness,
    pub message: String,
    /// With the words that introduce it.
    pub other: Option<(String, Witness)>,
    pub help: Option<&'static str>,
}

impl Finding {
    pub fn new(fault: Fault, witness: Witness, message: String) -> Self {
        Self { fault, witness, message, other: None, help: None }
    }

    pub fn into_report(self, module: &Module, program: &Program, grid: &Grid) -> Report {
        let describe = |Witness { at, group, lane }| {
            let site = program.sites[at].map(|(func, op)| (&module[func], op));
            let place = site.and_then(|(func, op)| {
                let in_input = func.error_at(&module.cx, op, ErrorKind::Invalid, "").place().cloned();
                module.cx.source_place(func[op].location()).or(in_input)
            });
            let op = site.map_or("variable", |(func, op)| func[op].kind.name());
            Occurrence { op, place, workgroup: grid.group_id(group), invocation: grid.local_id(lane) }
        };
        let occurrence = describe(self.witness);
        let kind = if self.fault == Fault::StepBudget { ErrorKind::Limit } else { ErrorKind::Invalid };
        let mut error = Error::new(kind, self.message).with_note(format!("at {}", occurrence.who()));
        error = occurrence.place.clone().into_iter().fold(error, Error::at);
        error = self.help.into_iter().fold(error, Error::with_help);
        let other = self.other.map(|(role, witness)| (role, describe(witness)));
        if let Some((role, other)) = &other {
            let place = other.place.as_ref().map_or(String::new(), |place| format!(", at {place}"));
            error = error.with_note(format!("{role} {}{place}", other.who()));
        }
        Report { fault: self.fault, occurrence, other: other.map(|(_, other)| other), error }
    }
}
