//! The quick run. Its seeds are fixed, so the long run's command repeats any failure.

mod marks;

use crate::{Campaign, Check, Family, Feature, Judge, Program, Tally, drawn_kinds};
use spirl::ir::{OpKind, Walk};
use spirl::pass::{FuncContext, Pass, Pipeline};
use spirl::run::Device;
use spirl::{Level, Module, text};
use std::collections::HashSet;
use std::ops::Range;

fn passes(campaign: Campaign, seeds: Range<u64>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        if let Err(failure) = campaign.run(seed, &mut tally) {
            panic!("{:#}", campaign.reduce(*failure));
        }
    }
    tally
}

fn campaign(family: Family) -> Campaign<'static> {
    Campaign { family, features: Feature::USUAL, thorough_every: 7, validate_every: 7, device: None }
}

#[test]
fn programs_compute_the_same() {
    let tally = passes(campaign(Family::Mixed), 0..300);
    // A generator that had lost these shapes would still pass.
    let levels = Pipeline::optimize(Level::Speed).then(Pipeline::optimize(Level::Size));
    // Programs have no ops of a user's, and are not of the Kernel model.
    let idle = ["lower-ops", "lower-to-shader", "type-pointers"];
    for name in levels.passes().iter().map(Pass::name).filter(|name| !idle.contains(name)) {
        assert!(tally.fired.contains_key(name), "`{name}` had nothing to do\n{tally}");
    }
    assert!(tally.fired.contains_key("legalize-exits"), "{tally}");
}

#[test]
fn graphs_compute_the_same_and_stay_small() {
    let tally = passes(campaign(Family::Graph), 0..60);
    assert!((1.0..4.0).contains(&tally.growth[0].0), "{tally}");
}

#[test]
fn vulkan_agrees() {
    match Device::vulkan() {
        Ok(device) => {
            let tally = passes(Campaign { device: Some(&device), ..campaign(Family::Portable) }, 0..18);
            assert!(tally.on_device > 0, "{tally}");
        }
        Err(error) => spirl_testkit::skip(&format!("random programs on Vulkan: {}", error.message())),
    }
}

#[test]
fn a_seed_gives_one_program() {
    let printed = |seed| text::print(&Program::new(Family::Mixed, seed).module);
    assert_eq!(printed(1), printed(1));
    assert_ne!(printed(1), printed(3));
}

fn kinds(module: &Module) -> HashSet<OpKind> {
    module.funcs().iter().flat_map(|&func| module[func].ops_unordered().map(|(_, data)| data.kind)).collect()
}

#[test]
fn most_rows_of_the_table_are_drawn() {
    let seen: HashSet<_> =
        (0..400).flat_map(|seed| kinds(&Program::new(Family::Mixed, seed).module)).collect();
    let (drawn, missed): (Vec<_>, Vec<_>) = drawn_kinds().partition(|kind| seen.contains(kind));
    assert!(
        drawn.len() > 2 * missed.len(),
        "{:?}",
        missed.iter().map(|kind| kind.name()).collect::<Vec<_>>()
    );
}

/// A pass that is wrong.
fn swap_every_if(cx: &mut FuncContext) -> bool {
    let mut walk = Walk::new(cx.func);
    while let Some(op) = walk.next_op(cx.func) {
        if cx.func[op].kind == OpKind::If {
            cx.func.swap_arms(op);
        }
    }
    true
}

#[test]
fn a_wrong_pass_is_caught_and_its_program_reduced() {
    let (judge, wrong) = (Judge::new(None), Pipeline::new().push(Pass::function("swap", swap_every_if)));
    let differs = |module: &Module, program: &Program| {
        let Ok(mut trial) = judge.trial(module, &program.launch) else { return false };
        let mut changed = module.clone();
        wrong.run(&mut changed).unwrap();
        trial.module = &changed;
        trial.check(&Check::Text).is_err_and(|fault| fault.sort.ends_with("the result differs"))
    };
    let mut programs = (0..50).map(|seed| Program::new(Family::Mixed, seed));
    let program = programs.find(|it| it.module.op_count() > 60 && differs(&it.module, it)).unwrap();
    let small = spirl::reduce(&program.module, |module| differs(module, &program)).unwrap();
    assert!(small.op_count() <= 10, "{}", text::print(&small));
}

#[test]
fn the_reducer_offers_only_valid_modules_and_ends_with_a_small_one() {
    for kind in [OpKind::Loop, OpKind::Fallthrough, OpKind::BrTable, OpKind::FunctionCall, OpKind::Store] {
        let mut modules = (0..).map(|seed| Program::new(Family::Mixed, seed).module);
        let module = modules.find(|module| kinds(module).contains(&kind)).unwrap();
        let has_it = |module: &Module| {
            let words = spirl::compile(&mut module.clone(), &spirl::Options::new());
            spirl::read(&words.unwrap()).unwrap();
            kinds(module).contains(&kind)
        };
        let small = spirl::reduce(&module, has_it).unwrap();
        assert!(kinds(&small).contains(&kind) && small.op_count() <= 6, "{}", text::print(&small));
        assert!(spirl::reduce(&small, |_| false).is_err());
    }
}
