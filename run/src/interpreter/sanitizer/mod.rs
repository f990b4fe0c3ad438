//! Watches each step before it runs, and reports what the kernel must not do.

mod accesses;
mod computations;
mod promises;
mod races;
mod report;
mod taint;

pub use report::{Fault, Finding, Occurrence, Report, Witness};

use super::machine::State;
use super::program::{At, Home, Program, Step};
use races::Races;
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::spv::Scope;
use taint::{Cause, DEFINED, NEVER_WRITTEN, Taint, UNDEF, mixed, picked};

/// After this many, more would only be noise.
const MAX_FINDINGS: usize = 100;

pub struct Sanitizer<'a> {
    program: &'a Program,
    pub findings: Vec<Finding>,
    reported: FxHashSet<(Fault, At)>,
    rows: Vec<Box<[Taint]>>,
    /// For each byte of each variable. What the host gave is defined, and has none.
    memory: Vec<Vec<Taint>>,
    origins: Vec<(Witness, Cause)>,
    /// A step and a lane have one origin, the latest, so that a long run needs no more memory.
    origin_of: FxHashMap<(At, usize), Taint>,
    races: Races,
    /// The step being watched.
    at: At,
    group: u32,
}

impl<'a> Sanitizer<'a> {
    pub fn new(program: &'a Program, state: &State) -> Self {
        let lanes = state.grid.lanes();
        let mut rows = vec![vec![DEFINED; lanes].into_boxed_slice(); program.row_count];
        program
            .constants
            .iter()
            .filter(|(_, bits)| bits.is_none())
            .for_each(|&(row, _)| rows[row].fill(UNDEF));
        let shadow = |region: usize| match program.regions[region].home {
            Home::Invocation | Home::Workgroup => vec![DEFINED; state.memory.total_size(region)],
            _ => Vec::new(),
        };
        Self {
            program,
            findings: Vec::new(),
            reported: FxHashSet::default(),
            rows,
            memory: (0..program.regions.len()).map(shadow).collect(),
            origins: Vec::new(),
            origin_of: FxHashMap::default(),
            races: Races::new(program.regions.len(), lanes, state.grid.subgroup, program.granule),
            at: 0,
            group: 0,
        }
    }

    pub fn begin_workgroup(&mut self, group: u32) {
        self.group = group;
        self.races.begin_workgroup(group);
    }

    pub fn observe(&mut self, at: At, step: &Step, state: &State) {
        self.at = at;
        let active = &state.active;
        match step {
            Step::Copy(moves) => self.copy(active, moves),
            Step::Branch { selector, .. } => self.require(active, *selector, "decides a branch at"),
            Step::Compute { arithmetic, operands, results } => {
                self.compute(state, arithmetic, operands, results)
            }
            &Step::Select { condition, if_true, if_false, result } => {
                for lane in active.iter() {
                    let chosen = if state.rows[condition][lane] != 0 { if_true } else { if_false };
                    self.rows[result][lane] = picked(self.rows[chosen][lane], self.rows[condition][lane]);
                }
            }
            &Step::Fresh { region, is_zeroed } => {
                for bytes in state.fresh_bytes(region, self.program.regions[region].home) {
                    self.memory[region][bytes].fill(if is_zeroed { DEFINED } else { NEVER_WRITTEN });
                }
                self.races.forget(region);
            }
            Step::Chain(chain) => {
                self.spread(
                    active,
                    chain.indices.iter().map(|index| index.row).chain([chain.base]),
                    &[chain.result],
                );
            }
            Step::Load(access) => self.access(state, access, false),
            Step::Store(access) => self.access(state, access, true),
            Step::Atomic(atomic) => self.atomic(state, atomic),
            &Step::Barrier { execution, semantics } => {
                if execution == Some(Scope::Workgroup) {
                    self.require_whole_teams(state, state.grid.lanes(), "a barrier");
                }
                self.races.barrier(active, execution, semantics);
            }
            &Step::Query { query, ref operands, result } => {
                self.spread(active, operands.iter().copied(), &[result]);
                for lane in active.iter().filter(|&lane| !state.has_answer(query, operands, lane)) {
                    if self.rows[result][lane] == DEFINED {
                        self.rows[result][lane] = self.origin(lane, Cause::Operands);
                    }
                }
            }
            Step::Ballot { predicate, .. } => self.require(active, *predicate, "is a vote at"),
            Step::Gather { source, moves } => {
                for (lane, &(to, from)) in
                    active.iter().flat_map(|lane| moves.iter().map(move |pair| (lane, pair)))
                {
                    self.rows[to][lane] = match state.source_lane(*source, lane) {
                        Some(other) => picked(self.rows[from][other], self.rows[*source][lane]),
                        None => self.origin(lane, Cause::InactiveLane),
                    };
                }
            }
            Step::Scan(scan) => scan.run(active, &mut self.rows, DEFINED, mixed),
            Step::MatrixPointers(step) => {
                self.require_whole_teams(state, step.result.team, "a cooperative matrix op");
                self.spread(active, [step.base, step.stride].into_iter(), &step.result.rows);
            }
            Step::MatrixProduct(step) => {
                self.require_whole_teams(state, step.result.team, "a cooperative matrix op");
                step.run(active, &mut self.rows, |sum, a, b| mixed(sum, mixed(a, b)));
            }
            Step::TexelPointer(step) => {
                self.spread(
                    active,
                    step.place.iter().copied().chain([step.image, step.level]),
                    &[step.result],
                );
            }
            Step::ImageSize(step) => {
                self.spread(active, [step.image, step.level].into_iter(), &step.results);
                if let Some(lane) =
                    active.iter().find(|&it| state.measured_level(step, self.program, it).is_none())
                {
                    let level = state.rows[step.level][lane];
                    self.report(Fault::OutOfBounds, lane, || {
                        format!("out of bounds: level {level} of an image")
                    });
                }
            }
            &Step::ImageLevels { image, result } => self.copy(active, &[(result, image)]),
            Step::Sample(step) => self.spread(active, step.operands().iter().copied(), &step.results),
            &Step::Adjust { from, to, .. } => self.copy(active, &[(to, from)]),
            &Step::Promise(promise) => self.promise(state, promise),
            Step::Print(format) => format.rows().for_each(|row| self.require(active, row, "is printed by")),
            Step::Return if at == self.program.end => {
                self.program.result.iter().for_each(|&row| self.require(active, row, "is the result of"));
            }
            _ => {}
        }
    }

    fn require_whole_teams(&mut self, state: &State, size: usize, what: &str) {
        if let Some((lane, message)) = state.short_team(size, what) {
            self.report(Fault::Divergence, lane, || message);
        }
    }

    fn witness(&self, lane: usize) -> Witness {
        Witness { at: self.at, group: self.group, lane }
    }

    fn report(
        &mut self,
        fault: Fault,
        lane: usize,
        message: impl FnOnce() -> String,
    ) -> Option<&mut Finding> {
        self.report_of(fault, self.witness(lane), message)
    }

    /// Adds a finding, unless its op has one of this sort. The steps of one op follow each other.
    #[cold]
    fn report_of(
        &mut self,
        fault: Fault,
        witness: Witness,
        message: impl FnOnce() -> String,
    ) -> Option<&mut Finding> {
        let sites = &self.program.sites;
        let is_twin = |other: &Finding| other.fault == fault && sites[other.witness.at] == sites[witness.at];
        if self.findings.len() == MAX_FINDINGS
            || !self.reported.insert((fault, witness.at))
            || self.findings.iter().any(is_twin)
        {
            return None;
        }
        self.findings.push(Finding::new(fault, witness, message()));
        self.findings.last_mut()
    }
}
