//! Lays out a function's blocks, and turns both forms of control flow into labels and edges.

use super::order::{Item, order};
use super::{Callee, Translator, cannot_run, malformed};
use crate::Fault;
use crate::interpreter::program::{At, Edge, Label, Moves, Row, Rows, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::spv::Decoration;
use spirl_ir::{Block, Error, Func, Op, OpKind, Port, Value};
use std::ops::Range;

enum Task {
    Item(Item),
    /// The rest of a block, after a structured op.
    After(Op),
}

/// What is kept while one function is laid out.
struct Frame {
    func: Func,
    tasks: Vec<Task>,
    /// The joins of each open block. With no lanes, they skip to its end.
    joins: Vec<Vec<At>>,
    starts: FxHashMap<Block, At>,
    exit: Label,
    result: Rows,
}

impl<'a> Translator<'a> {
    pub(super) fn function(&mut self, handle: Func) -> Result<Callee, Error> {
        let func = &self.module[handle];
        (self.func, self.site) = (func, None);
        self.locals.clear();
        self.adjusted_values.clear();
        self.inherited.clear();
        self.labels.clear();
        self.pointees.clear();
        if func.is_declaration() {
            let name = func.name.map_or("(unnamed)", |name| self.cx.name(name));
            return Err(cannot_run(format_args!("the imported function `{name}`")));
        }
        let params = self.port_rows(Port::Params(func.entry()))?;
        let volatile_params = self.volatile_params()?;
        let label = self.label(Port::Params(func.entry()));
        let start = self.push(Step::Jump(Edge { label, moves: Moves::default() }));
        let mut frame = Frame {
            func: handle,
            tasks: order(func, func.body()).into_iter().rev().map(Task::Item).collect(),
            joins: Vec::new(),
            starts: FxHashMap::default(),
            exit: self.new_label(),
            result: self.new_value(func.result_type())?,
        };
        while let Some(task) = frame.tasks.pop() {
            match task {
                Task::Item(Item::Block(block)) => {
                    frame.starts.insert(block, self.program.steps.len());
                    frame.joins.push(Vec::new());
                    self.stretch(&mut frame, Port::Params(block), func[block].first())?;
                }
                Task::Item(Item::Again(header)) => {
                    // A budget that runs out here is blamed on the loop, or on its header's first op.
                    let is_loop = func[func[header].body()].entry() == header;
                    self.site = func
                        .holder(header)
                        .filter(|_| is_loop)
                        .or(func[header].first())
                        .map(|op| (handle, op));
                    let label = self.label(Port::Params(header));
                    self.push(Step::Again { label, header: frame.starts[&header] });
                }
                Task::After(op) => self.stretch(&mut frame, Port::Results(op), func[op].next())?,
            }
        }
        let skip = self.program.steps.len() + 1;
        self.push(Step::Join { label: frame.exit, ops: 0, skip });
        self.push(Step::Return);
        Ok(Callee { start, params, volatile_params, result: frame.result })
    }

    /// Translates the ops from a port up to the next structured op, or to the end of the block.
    fn stretch(&mut self, frame: &mut Frame, port: Port, first: Option<Op>) -> Result<(), Error> {
        let func = self.func;
        self.port_rows(port)?;
        let label = self.label(port);
        let join = self.push(Step::Return);
        frame.joins.last_mut().expect("a block is open").push(join);
        self.site = if let Port::Results(op) = port { Some(op) } else { first }.map(|op| (frame.func, op));
        func.port_values(port).iter().try_for_each(|&value| self.value_marks(value))?;
        let (mut ops, mut holder) = (0, None);
        for op in std::iter::successors(first, |&op| func[op].next()) {
            self.site = Some((frame.func, op));
            ops += 1;
            match func[op].kind {
                OpKind::FunctionCall => self.call(op)?,
                kind if kind.is_control() || kind.is_terminator() => self.transfer(frame, op)?,
                _ => self.op(&func[op])?,
            }
            if func[op].kind.is_structured() {
                holder = Some(op);
                break;
            }
        }
        self.program.steps[join] = Step::Join { label, ops, skip: 0 };
        let Some(op) = holder else {
            let end = self.program.steps.len();
            for join in frame.joins.pop().unwrap_or_default() {
                if let Step::Join { skip, .. } = &mut self.program.steps[join] {
                    *skip = end;
                }
            }
            return Ok(());
        };
        frame.tasks.push(Task::After(op));
        if func[op].kind == OpKind::Loop {
            frame.tasks.push(Task::Item(Item::Again(func.arm(op, 0))));
        }
        let items = func[op].bodies().iter().flat_map(|&body| order(func, body));
        frame.tasks.extend(items.rev().map(Task::Item));
        Ok(())
    }

    /// An op after which the active lanes go elsewhere.
    fn transfer(&mut self, frame: &Frame, op: Op) -> Result<(), Error> {
        let func = self.func;
        let data = &func[op];
        let sends: Vec<(Port, Range<usize>)> = match data.kind {
            OpKind::If | OpKind::Scope => {
                data.bodies().iter().map(|&body| (Port::Params(func[body].entry()), 0..0)).collect()
            }
            OpKind::Return => {
                let moves = self.moves(&frame.result, &data.operands)?;
                self.push(Step::Jump(Edge { label: frame.exit, moves }));
                return Ok(());
            }
            OpKind::Unreachable => {
                self.push(Step::Stop(Fault::Unreachable, "an invocation reaches `unreachable`".into()));
                return Ok(());
            }
            kind if kind.ends_invocation() => return Err(cannot_run(format_args!("`{}`", kind.name()))),
            _ => func.sends(op).collect(),
        };
        let mut edges = Vec::new();
        for (port, operands) in sends {
            let rows = self.port_rows(port)?;
            edges.push(Edge { label: self.label(port), moves: self.moves(&rows, &data.operands[operands])? });
        }
        let mut cases: Vec<(u64, usize)> = match data.kind {
            OpKind::If | OpKind::BrCond | OpKind::RepeatIf => vec![(0, 1)],
            OpKind::RepeatUnless => vec![(1, 1)],
            OpKind::BrTable => data.edges().iter().map(|edge| edge.label).zip(0..).skip(1).collect(),
            OpKind::Switch => {
                let cases = || data.bodies().iter().map(|&body| func[body].case());
                let default = cases().position(|case| case.is_default).unwrap_or(0);
                edges.swap(0, default);
                let edge = |at| {
                    if at == 0 {
                        default
                    } else if at == default {
                        0
                    } else {
                        at
                    }
                };
                cases()
                    .enumerate()
                    .flat_map(|(at, case)| case.labels.iter().map(move |&bits| (bits, edge(at))))
                    .collect()
            }
            _ => {
                self.push(Step::Jump(edges.remove(0)));
                return Ok(());
            }
        };
        cases.sort_unstable();
        let selector = self.row(data.operands[0])?;
        self.push(Step::Branch { selector, cases: cases.into(), edges: edges.into() });
        Ok(())
    }

    fn call(&mut self, op: Op) -> Result<(), Error> {
        let data = &self.func[op];
        let func = self.cx.as_function(self.func.operand(op, 0)).ok_or_else(malformed)?;
        let callee = self.callees.get(&func).ok_or_else(|| cannot_run("a recursive call"))?.clone();
        let arguments = self.moves(&callee.params, &data.operands[1..])?;
        let volatility = self.volatile_arguments(&callee.volatile_params, &data.operands[1..])?;
        self.push(Step::Copy([arguments, volatility].concat().into()));
        self.push(Step::Call(callee.start));
        if let Some(result) = data.result() {
            // The callee's own rows last only until its next call.
            let mut rows = self.new_rows(callee.result.len() as u64)?;
            self.push(Step::Copy(rows.iter().copied().zip(callee.result.iter().copied()).collect()));
            let is_relaxed =
                self.cx.decoration(self.module[func].decorations(), Decoration::RelaxedPrecision);
            if self.settings.relaxes_precision && is_relaxed.is_some() {
                rows = self.relaxed(self.type_of(result), &rows)?;
            }
            self.locals.insert(result, rows);
            self.value_marks(result)?;
        }
        Ok(())
    }

    /// Copies that act as if they were made all at once, as when a loop swaps two values.
    fn moves(&mut self, to: &[Row], values: &[Value]) -> Result<Moves, Error> {
        let from = self.rows_of_all(values)?;
        self.reserve(16 * to.len() as u64)?;
        let pairs = || to.iter().copied().zip(from.iter().copied()).filter(|(to, from)| to != from);
        let written: FxHashSet<_> = pairs().map(|(to, _)| to).collect();
        let (mut saves, mut moves) = (Vec::new(), Vec::new());
        for (to, mut from) in pairs() {
            if written.contains(&from) {
                let spare = self.new_row()?;
                saves.push((spare, std::mem::replace(&mut from, spare)));
            }
            moves.push((to, from));
        }
        Ok(saves.into_iter().chain(moves).collect())
    }

    /// The rows of a port's values, which get them here if they have none.
    fn port_rows(&mut self, port: Port) -> Result<Vec<Row>, Error> {
        let values = self.func.port_values(port);
        for &value in values {
            if !self.locals.contains_key(&value) {
                let rows = self.new_value(self.func[value].ty)?;
                self.locals.insert(value, rows);
            }
        }
        self.reserve(8 * values.iter().map(|value| self.locals[value].len() as u64).sum::<u64>())?;
        Ok(values.iter().flat_map(|value| self.locals[value].iter().copied()).collect())
    }

    fn label(&mut self, port: Port) -> Label {
        self.labels.get(&port).copied().unwrap_or_else(|| {
            let label = self.new_label();
            self.labels.insert(port, label);
            label
        })
    }

    fn new_label(&mut self) -> Label {
        self.program.label_count += 1;
        self.program.label_count - 1
    }
}
