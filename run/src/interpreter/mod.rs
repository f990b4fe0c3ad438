//! Runs a kernel with no driver, as the IR defines it, and can tell what the kernel does wrong.
//!
//! The module is translated into flat steps, and a whole workgroup runs each step together. That spreads
//! the cost of a step over many invocations, and makes barriers and subgroup ops simple. Arithmetic is
//! the op table's, which constant folding uses too.

mod arithmetic;
mod grid;
mod lanes;
mod machine;
mod memory;
mod print;
mod program;
mod sanitizer;
mod translate;
mod work;

pub use sanitizer::{Fault, Occurrence, Report};
pub use work::{Work, submit};

use crate::interface::{Arguments, Constants, Layout, Shapes, Slots};
use crate::{Number, NumberType, beyond_limit, misuse, unsupported};
use grid::Grid;
use lanes::MAX_LANES;
use machine::Machine;
use memory::Memory;
use program::{Program, Step};
use spirl_ir::{Contents, Error, Func, Module, Type};
use translate::Source;

/// The interpreter's settings. [`Device::from`](crate::Device) makes a device of them.
///
/// ```
/// use spirl::run::{Interpreter, Number};
/// # let module = spirl::text::parse("spirl 1; func @twice(%x: u32) -> u32 { %y = imul %x, 2; return %y }")?;
///
/// assert_eq!(Interpreter::new().call(&module, "twice", &[21.into()])?, [Number::Int(42)]);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Interpreter {
    pub(crate) subgroup_size: u32,
    pub(crate) sanitizes: bool,
    relaxes_precision: bool,
    step_budget: u64,
    interrupt: Interrupt,
}

/// Says whether the host wants a run to end.
#[derive(Clone, Copy, Debug, Default, Eq)]
struct Interrupt(Option<fn() -> bool>);

impl PartialEq for Interrupt {
    fn eq(&self, other: &Self) -> bool {
        self.0.map(|it| it as usize) == other.0.map(|it| it as usize)
    }
}

impl Default for Interpreter {
    fn default() -> Self {
        Self {
            subgroup_size: 32,
            sanitizes: false,
            relaxes_precision: false,
            step_budget: 1_000_000_000,
            interrupt: Interrupt(None),
        }
    }
}

impl Interpreter {
    /// Subgroups of 32, no sanitiser, and a budget of a thousand million ops.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the size of a subgroup: a power of two up to 128.
    pub fn subgroup_size(self, size: u32) -> Self {
        Self { subgroup_size: size, ..self }
    }

    /// Turns the sanitiser on or off. What it finds is in [`Output::reports`](crate::Output::reports).
    pub fn sanitize(self, on: bool) -> Self {
        Self { sanitizes: on, ..self }
    }

    /// Sets whether what is marked `RelaxedPrecision` keeps only 16 bits, as on many mobile GPUs. By
    /// default it keeps all 32.
    pub fn relax_precision(self, on: bool) -> Self {
        Self { relaxes_precision: on, ..self }
    }

    /// Sets how many ops one workgroup may run, counted per invocation.
    pub fn step_budget(self, ops: u64) -> Self {
        Self { step_budget: ops, ..self }
    }

    /// Sets a function that a run calls every million ops or so. If it returns `true`, the run ends with an error.
    pub fn interrupt(self, is_interrupted: fn() -> bool) -> Self {
        Self { interrupt: Interrupt(Some(is_interrupted)), ..self }
    }

    /// Calls the function of this name in one invocation.
    ///
    /// Arguments and result are flat: a composite is its numbers, in order. The function can't take or
    /// return pointers, or use what the host must bind. The sanitiser's first report is an error here.
    pub fn call(&self, module: &Module, name: &str, arguments: &[Number]) -> Result<Vec<Number>, Error> {
        let module = &*crate::kernel::runnable(module)?;
        let func = function_named(module, name)?;
        let constants = Constants::new(module, &[]);
        let mut shapes = Shapes::new(&constants);
        let slots = Slots::new(module, func, &mut shapes)?;
        if slots.uses_push_constants || slots.buffers.iter().chain(&slots.samplers).any(|slot| slot.is_used) {
            return Err(
                misuse(format!("`{name}` uses buffers or push constants")).with_help("run it as a kernel")
            );
        }
        let (grid, mut nothing) = (self.grid([1; 3], [1; 3])?, Arguments::default());
        let program = Source { module, entry: func, constants: &constants, slots: &slots, is_binary: false }
            .translate(&nothing, grid, *self)?;
        self.require_whole_teams(&program, grid)?;
        shapes.teams = [self.subgroup_size, 1];
        let function = &module[func];
        let params = number_types(function.params().iter().map(|&param| function[param].ty), &mut shapes)?;
        let results = number_types([function.result_type()], &mut shapes)?;
        if params.len() != arguments.len() {
            return Err(misuse(format!("`{name}` takes {} numbers, not {}", params.len(), arguments.len())));
        }
        let mut machine = self.machine(&program, grid, &mut nothing);
        for ((ty, &number), &row) in params.iter().zip(arguments).zip(&program.params) {
            machine.state.rows[row][0] = slots
                .signs
                .convert(number, *ty)
                .map_err(|why| misuse(format!("an argument of `{name}`: {why}")))?;
        }
        if let Some(report) = run_all(&mut machine, module, &program)?.into_iter().next() {
            return Err(report.into());
        }
        Ok(results
            .iter()
            .zip(&program.result)
            .map(|(ty, &row)| ty.decode(machine.state.rows[row][0]))
            .collect())
    }

    fn grid(&self, groups: [u32; 3], workgroup: [u32; 3]) -> Result<Grid, Error> {
        let subgroup = self.subgroup_size;
        if !subgroup.is_power_of_two() || subgroup > 128 {
            return Err(misuse(format!(
                "the subgroup size is {subgroup}, and must be a power of two up to 128"
            )));
        }
        let limits =
            [("invocations in a workgroup", workgroup, MAX_LANES as u32), ("workgroups", groups, u32::MAX)];
        for (what, sizes, limit) in limits {
            let count: u128 = sizes.map(u128::from).iter().product();
            if count > limit.into() {
                let message = format!("the number of {what} is {count}, and the interpreter allows {limit}");
                return Err(beyond_limit(message));
            }
        }
        Ok(Grid { groups, workgroup, subgroup: subgroup as usize })
    }

    /// A matrix is shared out among a whole subgroup, so a short one would compute with parts of it missing.
    /// The sanitiser reports that itself, with the op.
    fn require_whole_teams(&self, program: &Program, grid: Grid) -> Result<(), Error> {
        let mut teams = program.steps.iter().filter_map(|step| match step {
            Step::MatrixPointers(step) => Some(step.result.team),
            Step::MatrixProduct(step) => Some(step.result.team),
            _ => None,
        });
        match teams.find(|&team| !self.sanitizes && !grid.lanes().is_multiple_of(team)) {
            Some(team) => Err(misuse(format!(
                "cooperative matrices need whole subgroups of {team}, and the workgroup has {} invocations",
                grid.lanes()
            ))
            .with_help("choose a subgroup size that divides that")),
            None => Ok(()),
        }
    }

    fn machine<'a>(&self, program: &'a Program, grid: Grid, arguments: &mut Arguments) -> Machine<'a> {
        let memory = Memory::new(&program.regions, grid.lanes(), arguments);
        Machine::new(program, grid, memory, self)
    }
}

/// Runs every workgroup. What ends the run early is the sanitiser's last report, or else an error.
fn run_all(machine: &mut Machine, module: &Module, program: &Program) -> Result<Vec<Report>, Error> {
    let grid = machine.state.grid;
    let count = if grid.groups.contains(&0) { 0 } else { grid.groups.iter().product() };
    let ending = (0..count).try_for_each(|group| machine.run(group)).err().map(|finding| *finding);
    let report = |finding: sanitizer::Finding| finding.into_report(module, program, &grid);
    match machine.sanitizer.take() {
        Some(sanitizer) => Ok(sanitizer.findings.into_iter().chain(ending).map(report).collect()),
        None => ending.map_or(Ok(Vec::new()), |finding| Err(report(finding).into())),
    }
}

fn function_named(module: &Module, name: &str) -> Result<Func, Error> {
    let named = || module.funcs().iter().filter_map(|&func| Some((module.cx.name(module[func].name?), func)));
    match *named().filter(|&(its_name, _)| its_name == name).collect::<Vec<_>>() {
        [(_, func)] => Ok(func),
        [] => {
            Err(misuse(format!("the module has no function `{name}`"))
                .suggesting(name, named().map(|it| it.0)))
        }
        _ => Err(misuse(format!("the module has several functions named `{name}`"))),
    }
}

fn number_types(
    types: impl IntoIterator<Item = Type>,
    shapes: &mut Shapes,
) -> Result<Vec<NumberType>, Error> {
    let mut numbers = Vec::new();
    for ty in types {
        if shapes.constants.cx.holds(ty, Contents::POINTER | Contents::ADDRESS | Contents::HANDLE) {
            return Err(unsupported(
                "a function that takes or returns pointers or images can't be called from the host",
            ));
        }
        shapes.of(ty, Layout::Packed)?.for_each_number(0, u64::MAX, &mut |_, ty| numbers.push(ty));
    }
    Ok(numbers)
}
