//! Turns a verified module into a [`Program`], for one specialisation and one size of workgroup.
//!
//! Shaders can't recurse, so each function is translated once and its values and variables have fixed
//! places. Ops that only take composites apart or put them together become no step at all.

mod accesses;
mod computations;
mod control;
mod images;
mod marks;
mod matrices;
mod order;
mod pointer_marks;
mod rearrangements;
mod subgroups;
mod values;
mod variables;

use super::grid::Grid;
use super::program::{At, Label, Program, Row, Rows, Step};
use crate::interface::{Arguments, Constants, Shape, Shapes, Slots};
use crate::{Interpreter, beyond_limit, unsupported};
use pointer_marks::Inherited;
use rustc_hash::FxHashMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Context, Error, ErrorKind, Func, Function, Module, Op, OpData, Port, Type, Value};
use std::sync::Arc;

/// The most bytes that the rows and variables of a workgroup may take.
const MAX_STATE_BYTES: u64 = 1 << 30;

/// What a caller needs of a function.
#[derive(Clone)]
struct Callee {
    start: At,
    params: Vec<Row>,
    volatile_params: Vec<(usize, Row)>,
    result: Rows,
}

struct Translator<'a> {
    module: &'a Module,
    cx: &'a Context,
    shapes: Shapes<'a>,
    grid: Grid,
    settings: Interpreter,
    /// Whether each mark must already be where a driver looks for it.
    is_binary: bool,
    checks_descriptors: bool,
    has_volatile_marks: bool,
    volatile_counts: FxHashMap<Type, u64>,
    program: Program,
    state_bytes: u64,
    /// Whether workgroup memory is laid out.
    has_workgroup_blocks: bool,
    callees: FxHashMap<Func, Callee>,
    globals: FxHashMap<Value, Rows>,
    scalars: FxHashMap<Option<u64>, Row>,
    /// The function being translated, and the op, if any.
    func: &'a Function,
    site: Option<(Func, Op)>,
    locals: FxHashMap<Value, Rows>,
    /// What ops see of a value that has lost precision. Edges still fill its rows in `locals`.
    adjusted_values: FxHashMap<Value, Rows>,
    inherited: FxHashMap<Value, Inherited>,
    labels: FxHashMap<Port, Label>,
    /// What pointers point to, where their types don't say: a matrix's layout comes from the member around it.
    pointees: FxHashMap<Value, Arc<Shape>>,
    global_pointees: FxHashMap<Value, Arc<Shape>>,
}

/// A specialised function, and what it takes from the host.
pub struct Source<'a> {
    pub module: &'a Module,
    pub entry: Func,
    pub constants: &'a Constants,
    pub slots: &'a Slots,
    pub is_binary: bool,
}

impl Source<'_> {
    pub fn translate(
        self,
        arguments: &Arguments,
        grid: Grid,
        settings: Interpreter,
    ) -> Result<Program, Error> {
        let Self { module, entry, constants, slots, is_binary } = self;
        let mut shapes = Shapes::new(constants);
        shapes.teams = [grid.subgroup as u32, grid.lanes() as u32];
        let has_arrays =
            slots.buffers.iter().chain(&slots.samplers).any(|it| it.is_used && it.count != Some(1));
        let mut translator = Translator {
            module,
            cx: &constants.cx,
            shapes,
            grid,
            settings,
            is_binary,
            // In a module that leaves its needs to spirl, the legaliser works out the marks too.
            checks_descriptors: has_arrays && module.provenance() == spirl_ir::Provenance::Read,
            has_volatile_marks: constants.cx.may_have_decoration(Decoration::Volatile),
            volatile_counts: FxHashMap::default(),
            program: Program { granule: 8, ..Program::default() },
            state_bytes: 0,
            has_workgroup_blocks: false,
            callees: FxHashMap::default(),
            globals: FxHashMap::default(),
            scalars: FxHashMap::default(),
            func: &module[entry],
            site: None,
            locals: FxHashMap::default(),
            adjusted_values: FxHashMap::default(),
            inherited: FxHashMap::default(),
            labels: FxHashMap::default(),
            pointees: FxHashMap::default(),
            global_pointees: FxHashMap::default(),
        };
        translator.module(entry, slots, arguments).map_err(|error| translator.locate(error))?;
        Ok(translator.program)
    }
}

impl<'a> Translator<'a> {
    /// The steps start with those that set up the variables, and call the entry.
    fn module(&mut self, entry: Func, slots: &Slots, arguments: &Arguments) -> Result<(), Error> {
        self.check_modes()?;
        self.module_variables(slots, arguments)?;
        let call = self.push(Step::Return);
        self.push(Step::Return);
        let graph = CallGraph::new(self.module);
        let reached = graph.reachable([entry]);
        for &func in graph.bottom_up().iter().filter(|&&func| reached.contains_key(func)) {
            let callee = self.function(func)?;
            self.callees.insert(func, callee);
        }
        let Callee { start, params, result, .. } = self.callees[&entry].clone();
        self.program.steps[call] = Step::Call(start);
        (self.program.params, self.program.result, self.program.end) = (params, result.to_vec(), call + 1);
        Ok(())
    }

    fn locate(&self, error: Error) -> Error {
        let place = self.site.and_then(|(func, op)| {
            self.module[func].error_at(self.cx, op, error.kind(), "").place().cloned()
        });
        place.into_iter().fold(error, Error::at)
    }

    /// Translates an op that is not control flow.
    fn op(&mut self, data: &'a OpData) -> Result<(), Error> {
        let opcode = data.kind.opcode().unwrap_or(Opcode::Nop);
        let mut rows = None;
        for family in [Self::access, Self::subgroup_op, Self::matrix_op, Self::image_op, Self::rearrangement]
        {
            if rows.is_none() {
                rows = family(self, opcode, data)?;
            }
        }
        let rows = match rows {
            Some(rows) => rows,
            None => self.arithmetic(data).and_then(|rows| self.rounded(data, rows))?,
        };
        self.locals.extend(data.result().map(|result| (result, rows)));
        self.inherit(data)?;
        data.result().map_or(Ok(()), |result| self.value_marks(result))
    }

    fn push(&mut self, step: Step) -> At {
        self.program.steps.push(step);
        self.program.sites.push(self.site);
        self.program.steps.len() - 1
    }

    /// Counts memory before it is allocated.
    fn reserve(&mut self, bytes: u64) -> Result<(), Error> {
        self.state_bytes = self.state_bytes.saturating_add(bytes);
        if self.state_bytes > MAX_STATE_BYTES {
            let message =
                format!("the values and variables of a workgroup take more than {MAX_STATE_BYTES} bytes");
            return Err(beyond_limit(message));
        }
        Ok(())
    }

    fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.cx, self.func.resolve(value))
    }

    fn result_type(&self, data: &OpData) -> Type {
        data.result().map_or(Type::VOID, |result| self.func[result].ty)
    }

    /// An operand that must be a constant, such as a scope.
    fn word(&self, value: Value) -> Result<u32, Error> {
        self.shapes
            .constants
            .bits(self.func.resolve(value), "an operand that must be constant")
            .map(|bits| bits as u32)
    }
}

fn cannot_run(what: impl std::fmt::Display) -> Error {
    unsupported(format!("the interpreter can't run {what}"))
}

/// The operands of an op without a row have been checked against the grammar, but their types have not.
fn malformed() -> Error {
    Error::new(ErrorKind::Invalid, "the operands of this op don't have the types that it needs")
}
