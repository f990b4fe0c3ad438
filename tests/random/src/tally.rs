//! What the programs that passed have covered.

use crate::Feature;
use spirl::Module;
use spirl::ir::OpKind;
use spirl::pass::Pipeline;
use std::collections::{BTreeMap, HashSet};
use std::fmt;

/// Counts over the programs that passed.
#[derive(Default)]
pub struct Tally {
    pub programs: u64,
    /// Those that got every check.
    pub thorough: u64,
    pub ops: u64,
    pub validated: u64,
    pub on_device: u64,
    pub beyond_device: u64,
    /// For each pass, how many programs it changed as a part of `-O0`, `-O` or `-Os`.
    pub fired: BTreeMap<String, u64>,
    /// Likewise, alone or in a random sequence.
    pub fired_apart: BTreeMap<String, u64>,
    /// How many programs had each feature.
    pub features: BTreeMap<Feature, u64>,
    pub kinds: HashSet<OpKind>,
    /// For graphs, the worst growth by legalisation with its seed: of ops, and of ops and operands together.
    pub growth: [(f64, u64); 2],
}

impl Tally {
    pub(crate) fn note_growth(&mut self, seed: u64, module: &Module) {
        let sizes = |module: &Module| {
            let ops = module.funcs().iter().flat_map(|&func| module[func].ops_unordered());
            [module.op_count(), ops.map(|(_, data)| 1 + data.operands.len()).sum()].map(|size| size as f64)
        };
        let mut legal = module.clone();
        Pipeline::legalize().run(&mut legal).expect("it has just passed");
        for ((worst, before), after) in self.growth.iter_mut().zip(sizes(module)).zip(sizes(&legal)) {
            if after / before > worst.0 {
                *worst = (after / before, seed);
            }
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (programs, kinds) = (self.programs, self.kinds.len());
        writeln!(
            f,
            "{programs} programs passed, of {} ops on average and {kinds} kinds",
            self.ops / programs.max(1)
        )?;
        writeln!(f, "{} of them got every check", self.thorough)?;
        writeln!(f, "programs with each feature: {:?}", self.features)?;
        writeln!(f, "{} binaries were validated", self.validated)?;
        writeln!(
            f,
            "{} programs ran on the device, and {} were beyond it",
            self.on_device, self.beyond_device
        )?;
        for ((growth, seed), what) in
            self.growth.iter().zip(["ops", "ops and operands"]).filter(|it| it.0.0 > 0.0)
        {
            writeln!(f, "legalisation left at worst {growth:.2} times the {what}, for seed {seed}")?;
        }
        writeln!(f, "programs that each pass changed, in a level and apart:")?;
        Pipeline::pass_names().try_for_each(|name| {
            let [in_level, apart] = [&self.fired, &self.fired_apart].map(|it| it.get(name).unwrap_or(&0));
            writeln!(f, "{in_level:>8} {apart:>8} {name}")
        })
    }
}
