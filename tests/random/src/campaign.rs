//! Runs the checks on a range of seeds, counts what happened, and reduces what fails.

use crate::check::{Check, Fault, Judge};
use crate::generate::{Family, Feature, Program};
use crate::tally::Tally;
use fastrand::Rng;
use spirl::pass::Pipeline;
use spirl::run::Device;
use spirl::{Level, Module, text};
use std::collections::BTreeSet;
use std::fmt;

const LEVELS: [Level; 3] = [Level::None, Level::Speed, Level::Size];

/// What to check.
#[derive(Clone, Copy)]
pub struct Campaign<'a> {
    pub family: Family,
    /// Each program has some of these.
    pub features: &'a [Feature],
    /// One program in this many gets every check. The others get `-O` and `-Os`, or as graphs `-O0`.
    pub thorough_every: u64,
    /// Each binary of one program in this many goes to `spirv-val`. With 0, none does.
    pub validate_every: u64,
    /// Portable programs run on this too, at one level each.
    pub device: Option<&'a Device>,
}

/// A check that a program failed.
pub struct Failure {
    pub family: Family,
    pub seed: u64,
    /// None, if the program itself is at fault.
    pub check: Option<Check>,
    pub fault: Fault,
    pub program: Program,
}

impl Campaign<'_> {
    fn is_thorough(&self, seed: u64) -> bool {
        seed.checked_rem(self.thorough_every) == Some(0)
    }

    fn checks(&self, seed: u64, program: &Program) -> Vec<Check> {
        let (mut checks, validates) = (Vec::new(), seed.checked_rem(self.validate_every) == Some(0));
        if self.is_thorough(seed) {
            // Freezing is meant to make the launch's specialisation count for nothing.
            let names: Vec<_> =
                Pipeline::pass_names().filter(|&name| name != "freeze-spec-constants").collect();
            checks.extend(names.iter().map(|&name| Check::Passes(name.into())));
            let mut rng = Rng::with_seed(seed);
            let shuffled: Vec<_> =
                (0..rng.u32(2..24)).map(|_| names[rng.u32(..names.len() as u32) as usize]).collect();
            checks.extend([Check::Passes(shuffled.join(",")), Check::Text]);
            checks.extend(LEVELS.map(|level| Check::Compile { level, validates }));
            checks.push(Check::Recompile { validates });
        } else if self.family == Family::Graph {
            checks.push(Check::Compile { level: Level::None, validates });
        } else {
            let levels = LEVELS[1..].iter();
            checks.extend(levels.map(|&level| {
                if validates { Check::Compile { level, validates } } else { Check::Optimize(level) }
            }));
        }
        // The level must not follow from whether a graph is irreducible, or a mixed program portable.
        checks.extend(
            (program.is_portable && self.device.is_some())
                .then_some(Check::Device(LEVELS[(seed / 6 % 3) as usize])),
        );
        checks
    }

    /// Makes the program of a seed, and checks it.
    pub fn run(&self, seed: u64, tally: &mut Tally) -> Result<(), Box<Failure>> {
        let (program, judge) = (Program::with(self.family, seed, self.features), Judge::new(self.device));
        let failure =
            |check, fault| Failure { family: self.family, seed, check, fault, program: program.clone() };
        let mut trial =
            judge.trial(&program.module, &program.launch).map_err(|fault| failure(None, fault))?;
        // Every pass starts by structurizing. That is checked once, and not counted as the others' work.
        let mut structured = program.module.clone();
        let first = Check::Passes("structurize".into());
        trial.check(&first).map_err(|fault| failure(Some(first.clone()), fault))?;
        Pipeline::parse("structurize").and_then(|it| it.run(&mut structured)).expect("it has just passed");
        let (mut fired, mut fired_apart) = (std::mem::take(&mut trial.notes.fired), BTreeSet::new());
        for check in self.checks(seed, &program) {
            trial.module = if matches!(check, Check::Text) { &program.module } else { &structured };
            trial.check(&check).map_err(|fault| failure(Some(check.clone()), fault))?;
            let names = if matches!(check, Check::Passes(_)) { &mut fired_apart } else { &mut fired };
            names.append(&mut trial.notes.fired);
        }
        let notes = trial.notes;
        tally.programs += 1;
        tally.thorough += u64::from(self.is_thorough(seed));
        tally.ops += program.module.op_count() as u64;
        program.features.iter().for_each(|&feature| *tally.features.entry(feature).or_default() += 1);
        tally.validated += notes.validated;
        tally.on_device += notes.on_device;
        tally.beyond_device += notes.beyond_device;
        for (counts, names) in [(&mut tally.fired, fired), (&mut tally.fired_apart, fired_apart)] {
            names.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
        }
        for &func in program.module.funcs() {
            tally.kinds.extend(program.module[func].ops_unordered().map(|(_, data)| data.kind));
        }
        if self.family == Family::Graph {
            tally.note_growth(seed, &program.module);
        }
        Ok(())
    }

    /// A small program with the same sort of fault.
    pub fn reduce(&self, mut failure: Failure) -> Failure {
        let (judge, launch) = (Judge::new(self.device), failure.program.launch.clone());
        let fault_of = |module: &Module, check: Option<&Check>| {
            let fault = match (judge.trial(module, &launch), check) {
                (Ok(mut trial), Some(check)) => trial.check(check).err(),
                (trial, None) => trial.err(),
                (Err(_), Some(_)) => None,
            };
            fault.filter(|fault| fault.sort == failure.fault.sort)
        };
        let mut module = failure.program.module.clone();
        if let Some(Check::Passes(names)) = &mut failure.check {
            let mut kept: Vec<_> = names.split(',').collect();
            for index in (0..kept.len()).rev() {
                let fewer = [&kept[..index], &kept[index + 1..]].concat();
                if fault_of(&module, Some(&Check::Passes(fewer.join(",")))).is_some() {
                    kept = fewer;
                }
            }
            *names = kept.join(",");
        }
        let check = failure.check.as_ref();
        module = spirl::reduce(&module, |module| fault_of(module, check).is_some()).unwrap_or(module);
        let fault = fault_of(&module, check).unwrap_or(failure.fault);
        Failure { fault, program: Program { module, ..failure.program }, ..failure }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let check = self.check.as_ref().map_or("no check".into(), Check::to_string);
        writeln!(f, "seed {} of the family {:?}, with {check}: {}", self.seed, self.family, self.fault.sort)?;
        let Program { module, features, .. } = &self.program;
        write!(
            f,
            "{}\nthe program has the features {features:?} and {} ops",
            self.fault.details,
            module.op_count()
        )?;
        if f.alternate() { write!(f, ":\n{}", text::print(module)) } else { Ok(()) }
    }
}
