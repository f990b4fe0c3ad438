//! The programs of each feature are well defined, and show a pass that mistreats its marks.

use crate::{Check, Family, Feature, Judge, Program};
use clap::ValueEnum;
use spirl::ir::{Attribute, Decorations, Flags, OpKind};
use spirl::pass::Pipeline;
use spirl::spv::{Decoration, MemoryAccess};
use spirl::{Level, Module};

#[test]
fn programs_with_features_are_well_defined() {
    let (judge, mut missing) = (Judge::new(None), Feature::value_variants().to_vec());
    for seed in 0..300 {
        let program = Program::with(Family::Mixed, seed, Feature::value_variants());
        if let Err(fault) = judge.trial(&program.module, &program.launch) {
            panic!("seed {seed}: {}\n{}", fault.sort, fault.details);
        }
        missing.retain(|feature| !program.features.contains(feature));
    }
    assert_eq!(missing, []);
}

/// The sorts of fault that `change` gives the first programs of a feature.
fn faults(feature: Feature, change: impl Fn(&mut Module)) -> impl Iterator<Item = String> {
    (0..60).filter_map(move |seed| {
        let (judge, program) = (Judge::new(None), Program::with(Family::Mixed, seed, &[feature]));
        let (mut trial, mut changed) =
            (judge.trial(&program.module, &program.launch).ok()?, program.module.clone());
        change(&mut changed);
        trial.module = &changed;
        trial.check(&Check::Text).err().map(|fault| fault.sort)
    })
}

#[track_caller]
fn shows(feature: Feature, change: impl Fn(&mut Module), sort: &str) {
    assert!(faults(feature, change).any(|found| found.ends_with(sort)), "{feature:?} never gives: {sort}");
}

/// Takes all decorations off the values of functions.
fn strip(module: &mut Module) {
    for func in module.funcs().to_vec() {
        module[func].values_mut().for_each(|value| value.decorations = Decorations::NONE);
    }
}

/// Gives each op the mark that a twin of it has.
fn spread_to_twins(module: &mut Module, mark: Decoration) {
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        let ops = func.ops_unordered().filter(|(_, data)| !data.kind.is_control());
        let ops: Vec<_> =
            ops.filter_map(|(_, data)| Some((data.result()?, (data.kind, data.operands.to_vec())))).collect();
        let marked: Vec<_> =
            ops.iter().filter(|it| cx.decoration(func[it.0].decorations, mark).is_some()).collect();
        for (value, _) in ops.iter().filter(|op| marked.iter().any(|twin| twin.1 == op.1)) {
            func[*value].decorations =
                cx.with_decoration(func[*value].decorations, Attribute::new(mark, &[]));
        }
    }
}

#[test]
fn a_promise_or_a_licence_may_be_lost_and_may_not_spread() {
    for (feature, mark, sort) in [
        (Feature::NoWrap, Decoration::NoSignedWrap, "Wraps"),
        (Feature::NoWrap, Decoration::NoUnsignedWrap, "Wraps"),
        (Feature::Uniform, Decoration::Uniform, "NotUniform"),
        (Feature::Relaxed, Decoration::RelaxedPrecision, "the result differs"),
    ] {
        assert_eq!(faults(feature, strip).next(), None);
        shows(feature, |module| spread_to_twins(module, mark), sort);
    }
}

#[test]
fn an_alignment_may_not_spread() {
    let raise = |module: &mut Module| {
        let [low, high] = [4, 16].map(|bytes| module.cx.intern_literals(&[MemoryAccess::Aligned.0, bytes]));
        for func in module.funcs().to_vec() {
            let loads = || module[func].ops_unordered().filter(|(_, data)| data.kind == OpKind::Load);
            let pointers: Vec<_> =
                loads().filter(|it| it.1.literals() == high).map(|it| it.1.operands[0]).collect();
            let twins = module[func]
                .ops_unordered_mut()
                .filter(|it| it.literals() == low && pointers.contains(&it.operands[0]));
            twins.for_each(|data| data.set_literals(high));
        }
    };
    shows(Feature::Aligned, raise, "Misaligned");
}

#[test]
fn a_demand_may_not_be_lost() {
    shows(Feature::Volatile, strip, "the volatile accesses differ");
    shows(Feature::Rounding, strip, "the result differs");
    let unflag = |module: &mut Module| {
        for func in module.funcs().to_vec() {
            module[func]
                .ops_unordered_mut()
                .for_each(|data| data.set_flags(data.flags().without(Flags::NON_UNIFORM)));
        }
    };
    shows(Feature::NonUniform, unflag, "MissingNonUniform");
    shows(Feature::NonUniform, strip, "MissingNonUniform");
}

#[test]
fn an_unused_coherent_buffer_stops_no_optimisation() {
    for seed in 0..40 {
        let [with, without] = [&[Feature::Coherent][..], &[]].map(|features| {
            let mut module = Program::with(Family::Mixed, seed, features).module;
            Pipeline::optimize(Level::Speed).run(&mut module).unwrap();
            module.op_count()
        });
        assert_eq!(with, without, "seed {seed}");
    }
}
