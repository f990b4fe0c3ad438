//! Runs a program on one workgroup after another, with all its invocations in lock step.
//!
//! The machine sweeps over the steps. Lanes that branch wait at a label further on, or at a loop's
//! header until the rest of the loop has run, so they meet again as early as the IR's rules say.

mod accesses;
mod adjustments;
mod images;
mod matrices;
mod subgroups;

use super::Interpreter;
use super::arithmetic::Scratch;
use super::grid::Grid;
use super::lanes::{Lanes, Mask};
use super::memory::Memory;
use super::program::{At, Edge, Home, Program, Row, Step};
use super::sanitizer::{Finding, Sanitizer, Witness};
use crate::Fault;

/// All that a step reads and changes.
pub struct State {
    pub grid: Grid,
    pub group: u32,
    pub rows: Vec<Box<[u64]>>,
    pub memory: Memory,
    pub active: Lanes,
}

pub struct Machine<'a> {
    program: &'a Program,
    pub state: State,
    pub sanitizer: Option<Sanitizer<'a>>,
    /// How many ops have run, counted per invocation.
    pub ops: u64,
    /// How many numbers volatile accesses have read, and written.
    pub volatile: [u64; 2],
    pub printed: Vec<String>,
    /// The most ops that a workgroup may run.
    budget: u64,
    is_interrupted: Option<fn() -> bool>,
    /// The count of ops at which that is next asked.
    next_poll: u64,
    waiting: Vec<Mask>,
    scratch: Scratch,
    /// Scratch space of a branch.
    takers: Vec<Mask>,
    taking: Lanes,
}

/// The most calls of debug printf whose text is kept.
const MAX_PRINTED: usize = 100_000;
const POLL_INTERVAL: u64 = 1 << 20;

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, grid: Grid, memory: Memory, settings: &Interpreter) -> Self {
        let mut rows = vec![vec![0; grid.lanes()].into_boxed_slice(); program.row_count];
        for &(row, bits) in &program.constants {
            rows[row].fill(bits.unwrap_or(0));
        }
        let state = State { grid, group: 0, rows, memory, active: Lanes::default() };
        Self {
            program,
            sanitizer: settings.sanitizes.then(|| Sanitizer::new(program, &state)),
            state,
            ops: 0,
            volatile: [0; 2],
            printed: Vec::new(),
            budget: settings.step_budget,
            is_interrupted: settings.interrupt.0,
            next_poll: POLL_INTERVAL,
            waiting: vec![Mask::default(); program.label_count],
            scratch: Scratch::default(),
            takers: Vec::new(),
            taking: Lanes::default(),
        }
    }

    /// Runs one workgroup to its end, unless it does something after which it can't go on.
    pub fn run(&mut self, group: u32) -> Result<(), Box<Finding>> {
        self.state.group = group;
        self.state.active.set(Mask::first(self.state.grid.lanes()));
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.begin_workgroup(group);
        }
        let allowance = self.ops.saturating_add(self.budget);
        let (mut next, mut callers) = (0, Vec::new());
        loop {
            let (at, step) = (next, &self.program.steps[next]);
            next += 1;
            if let Some(sanitizer) = &mut self.sanitizer {
                sanitizer.observe(at, step, &self.state);
            }
            match step {
                &Step::Join { label, skip, .. } if self.waiting[label].is_empty() => next = skip,
                &Step::Join { label, ops, .. } => {
                    self.state.active.set(std::mem::take(&mut self.waiting[label]));
                    self.ops += ops * self.state.active.list().len() as u64;
                }
                &Step::Again { label, .. } if self.waiting[label].is_empty() => {}
                Step::Again { .. } | Step::Call(_) if self.ops > allowance => {
                    return Err(self.out_of_budget(at));
                }
                Step::Again { .. } | Step::Call(_) | Step::Return
                    if self.ops > self.next_poll && self.poll() =>
                {
                    return Err(self.finding(Fault::StepBudget, at, "the run was interrupted".into()));
                }
                &Step::Again { header, .. } => next = header,
                &Step::Call(callee) => callers.push(std::mem::replace(&mut next, callee)),
                Step::Return => match callers.pop() {
                    Some(caller) => next = caller,
                    None => return Ok(()),
                },
                Step::Stop(fault, message) => return Err(self.finding(*fault, at, message.to_string())),
                Step::Compute { arithmetic, operands, results } => {
                    let State { rows, active, .. } = &mut self.state;
                    let outcomes = arithmetic.run(rows, operands, results, active.span(), &mut self.scratch);
                    if let (Some(outcomes), Some(sanitizer)) = (outcomes, &mut self.sanitizer) {
                        sanitizer.undefined(&self.state, arithmetic.kind, operands, results, outcomes);
                    }
                }
                Step::Jump(edge) => self.take_edge(edge, *self.state.active.mask()),
                Step::Branch { selector, cases, edges } => self.branch(*selector, cases, edges),
                Step::Print(format) => {
                    let lanes = self.state.active.iter().take(MAX_PRINTED - self.printed.len());
                    self.printed.extend(lanes.map(|lane| format.show(|row| self.state.rows[row][lane])));
                }
                &Step::Volatile { condition, numbers, writes } => {
                    let lanes =
                        self.state.active.iter().filter(|&lane| self.state.rows[condition][lane] != 0);
                    self.volatile[usize::from(writes)] += numbers * lanes.count() as u64;
                }
                Step::MatrixPointers(pointers) => {
                    self.require_whole_teams(at, pointers.result.team)?;
                    self.state.matrix_pointers(pointers);
                }
                Step::MatrixProduct(product) => {
                    self.require_whole_teams(at, product.result.team)?;
                    self.state.matrix_product(product);
                }
                _ => self.state.execute(step, self.program),
            }
        }
    }

    fn branch(&mut self, selector: Row, cases: &[(u64, usize)], edges: &[Edge]) {
        let edge_for = |bits| cases.binary_search_by_key(&bits, |case| case.0).map_or(0, |at| cases[at].1);
        let (selectors, active) = (&self.state.rows[selector], &self.state.active);
        let span = &selectors[active.span()];
        if let Some(&first) = span.first().filter(|&first| span.iter().all(|bits| bits == first)) {
            return self.take_edge(&edges[edge_for(first)], *active.mask());
        }
        let mut takers = std::mem::take(&mut self.takers);
        takers.resize(edges.len(), Mask::default());
        active.iter().for_each(|lane| takers[edge_for(selectors[lane])].insert(lane));
        for (edge, mask) in edges.iter().zip(takers.drain(..)).filter(|(_, mask)| !mask.is_empty()) {
            self.take_edge(edge, mask);
        }
        self.takers = takers;
    }

    fn take_edge(&mut self, edge: &Edge, mask: Mask) {
        self.waiting[edge.label].add(&mask);
        if edge.moves.is_empty() {
            return;
        }
        self.taking.set(mask);
        edge.moves.iter().for_each(|&(to, from)| self.taking.copy(&mut self.state.rows, to, from));
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.copy(&self.taking, &edge.moves);
        }
    }

    /// The lanes that are absent hold parts of the matrices. The sanitiser reports that itself, and goes on.
    fn require_whole_teams(&self, at: At, size: usize) -> Result<(), Box<Finding>> {
        match self.state.short_team(size, "a cooperative matrix op").filter(|_| self.sanitizer.is_none()) {
            Some((lane, message)) => {
                let witness = Witness { at, group: self.state.group, lane };
                Err(Box::new(Finding::new(Fault::Divergence, witness, message)))
            }
            None => Ok(()),
        }
    }

    #[cold]
    fn poll(&mut self) -> bool {
        self.next_poll = self.ops.saturating_add(POLL_INTERVAL);
        self.is_interrupted.is_some_and(|is_interrupted| is_interrupted())
    }

    fn out_of_budget(&mut self, at: At) -> Box<Finding> {
        if let Step::Again { label, .. } = self.program.steps[at] {
            self.state.active.set(self.waiting[label]);
        }
        let mut finding =
            self.finding(Fault::StepBudget, at, format!("a workgroup has run more than {} ops", self.budget));
        finding.help = Some("if the kernel does end, raise the step budget");
        finding
    }

    fn finding(&self, fault: Fault, at: At, message: String) -> Box<Finding> {
        let witness = Witness { at, group: self.state.group, lane: self.state.active.span().start };
        Box::new(Finding::new(fault, witness, message))
    }
}

impl State {
    /// Runs a step that leaves the active lanes as they are.
    #[inline]
    fn execute(&mut self, step: &Step, program: &Program) {
        match step {
            Step::Copy(moves) => {
                moves.iter().for_each(|&(to, from)| self.active.copy(&mut self.rows, to, from))
            }
            &Step::Select { condition, if_true, if_false, result } => self.fill(result, |state, lane| {
                state.rows[if state.rows[condition][lane] != 0 { if_true } else { if_false }][lane]
            }),
            Step::BuiltIn { kind, results } => {
                for lane in self.active.iter() {
                    let numbers = self.grid.built_in(*kind, self.group, lane).unwrap_or_default();
                    results
                        .iter()
                        .zip(numbers)
                        .for_each(|(&row, number)| self.rows[row][lane] = number.into());
                }
            }
            &Step::Fresh { region, .. } => {
                for range in self
                    .fresh_bytes(region, program.regions[region].home)
                    .collect::<smallvec::SmallVec<[_; 1]>>()
                {
                    self.memory.clear(region, range);
                }
            }
            Step::Chain(chain) => self.chain(chain),
            Step::Load(access) => self.load(access),
            Step::Store(access) => self.store(access),
            &Step::ArrayLength { pointer, offset, stride, result } => self.fill(result, |state, lane| {
                state.memory.bytes_after(state.pointer(pointer, lane)).saturating_sub(offset) / stride
            }),
            Step::Atomic(atomic) => self.atomic(atomic),
            Step::Query { query, operands, result } => self.query(*query, operands, *result),
            Step::Ballot { predicate, results } => self.ballot(*predicate, results),
            Step::Gather { source, moves } => self.gather(*source, moves),
            Step::Scan(scan) => self.scan(scan),
            Step::TexelPointer(step) => self.texel_pointer(step, program),
            Step::ImageSize(step) => self.image_size(step, program),
            &Step::ImageLevels { image, result } => self.image_levels(image, result, program),
            Step::Sample(step) => self.sample(step, program),
            &Step::Adjust { how, from, to } => self.adjust(how, from, to),
            // Lock step already holds the lanes together, and control flow is the caller's.
            _ => {}
        }
    }

    /// A lane of the first team of `size` that reaches `what` only in part, and words for that.
    pub fn short_team(&self, size: usize, what: &str) -> Option<(usize, String)> {
        let team = self.active.groups(size).find(|team| team.len() < size)?;
        let first = team[0] - team[0] % size;
        let absent = (first..first + size).find(|&lane| !self.active.mask().contains(lane))?;
        let ([x, y, z], count) = (self.grid.local_id(absent), team.len());
        Some((
            team[0],
            format!("{what} is reached by {count} of {size} invocations, and not by ({x}, {y}, {z})"),
        ))
    }

    /// Sets the active lanes of a row that `value` does not read.
    #[inline(always)]
    fn fill(&mut self, result: Row, value: impl Fn(&Self, usize) -> u64) {
        let mut row = std::mem::take(&mut self.rows[result]);
        self.active.iter().for_each(|lane| row[lane] = value(self, lane));
        self.rows[result] = row;
    }

    /// The bytes of a variable that belong to the active lanes.
    pub fn fresh_bytes(&self, region: usize, home: Home) -> impl Iterator<Item = std::ops::Range<usize>> {
        let runs = self.active.list().chunk_by(move |a, b| a + 1 == *b || home != Home::Invocation);
        runs.map(move |run| {
            self.memory.share(region, run[0]).start..self.memory.share(region, run[run.len() - 1]).end
        })
    }
}
