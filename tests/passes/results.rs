//! Runs a case on the interpreter, before and after its passes.
//!
//! An input counts only if the program as written has a defined result for it.

use spirl::ir::{Context, Flags, TypeKind};
use spirl::pass::Pipeline;
use spirl::spv::{Decoration, ExecutionModel, StorageClass};
use spirl::{Func, Module, Type};
use spirl_run::{Comparison, Interpreter, Kernel, Launch, Number};

const ROUNDS: usize = 48;
const RUNTIME_ARRAY_LENGTH: u32 = 256;
const MOST_NUMBERS: usize = 4096;

/// Small numbers come first. They are all that a program gets whose floats may round differently.
const SMALL: usize = 8;
const INTEGERS: [i64; 14] = [0, 1, 2, 3, 4, 5, 7, 10, -1, -7, 31, 100, i64::MIN, i64::MAX];
const FLOATS: [f64; 14] =
    [0.5, 1.0, 2.0, -1.0, 3.0, -2.5, 7.0, 10.0, 0.0, -0.0, 0.1, 1e4, f64::INFINITY, f64::NAN];

/// How many runs were compared, or the first difference.
pub fn compare(before: &Module, after: &Module, pipeline: &Pipeline) -> Result<usize, String> {
    let is_fast =
        |&func: &Func| before[func].ops_unordered().any(|(_, op)| op.flags() & Flags::FAST != Flags::NONE);
    let tolerance = if before.funcs().iter().any(is_fast) { 1e-4 } else { 0.0 };
    let mut compared = 0;
    for &func in before.funcs().iter().filter(|&&func| after.has_func(func)) {
        compared += compare_calls(before, after, func, tolerance)?;
    }
    for entry in before.entry_points.iter().filter(|entry| entry.model == ExecutionModel::GLCompute) {
        let kernel = Kernel::new(before).map_err(|error| error.to_string())?.entry(&entry.name);
        let comparison = Comparison::new().interpreter(interpreter()).tolerance(tolerance);
        for launch in (0..4).filter_map(|round| launch(&before.cx, round)) {
            let verdict = comparison.run(&kernel, &launch, &pipeline.clone().then(Pipeline::legalize()));
            match verdict.ok().filter(|verdict| verdict.reference.reports().is_empty()) {
                Some(verdict) if verdict.culprit.is_some() => return Err(verdict.to_string()),
                verdict => compared += usize::from(verdict.is_some()),
            }
        }
    }
    Ok(compared)
}

fn interpreter() -> Interpreter {
    Interpreter::new().sanitize(true).step_budget(200_000)
}

fn compare_calls(before: &Module, after: &Module, func: Func, tolerance: f64) -> Result<usize, String> {
    let mut types = Vec::new();
    if !before[func].params().iter().all(|&param| scalars(&before.cx, before[func][param].ty, &mut types)) {
        return Ok(0);
    }
    // The interpreter calls by name, and a pass may have dropped that.
    let [before_named, after_named] = [before, after].map(|module| {
        let mut module = module.clone();
        module[func].name = Some(module.cx.add_name("under test"));
        module
    });
    let mut compared = 0;
    for round in 0..if types.is_empty() { 1 } else { ROUNDS } {
        let choices = if tolerance > 0.0 || round < ROUNDS / 2 { SMALL } else { INTEGERS.len() };
        let arguments = numbers(&before.cx, &types, round, choices);
        let Ok(expected) = interpreter().call(&before_named, "under test", &arguments) else { continue };
        let found = interpreter().call(&after_named, "under test", &arguments);
        if !found
            .as_ref()
            .is_ok_and(|found| found.iter().zip(&expected).all(|(a, b)| agree(*a, *b, tolerance)))
        {
            let name = before[func].name.map_or("?", |name| before.cx.name(name));
            return Err(format!("@{name} of {arguments:?} was {expected:?}, and is now {found:?}"));
        }
        compared += 1;
    }
    Ok(compared)
}

fn agree(found: Number, expected: Number, tolerance: f64) -> bool {
    let (Number::Float(found), Number::Float(expected)) = (found, expected) else { return found == expected };
    let is_near = !expected.is_finite() || (found - expected).abs() <= tolerance * expected.abs().max(1.0);
    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan() || tolerance > 0.0 && is_near
}

/// Small numbers for every buffer and push constant.
fn launch(cx: &Context, round: usize) -> Option<Launch> {
    let mut launch = Launch::new([2, 1, 1]).allow_unknown(true);
    let mut bound = Vec::new();
    for global in cx.declared().map(|value| cx.global(value)).filter(|global| global.is_variable()) {
        let (storage, block) = cx.as_pointer(global.ty)?;
        let filled = |ty, salt: usize| {
            let mut types = Vec::new();
            scalars(cx, ty, &mut types).then(|| numbers(cx, &types, round + 4 * salt, SMALL))
        };
        let word = |kind| cx.decoration_word(global.decorations, kind);
        if storage == StorageClass::PushConstant {
            for member in 0..cx.part_count(block)? {
                launch = launch.push_numbers(member, filled(cx.part_type(block, member)?, member as usize)?);
            }
        } else if let Some(key) = word(Decoration::DescriptorSet).zip(word(Decoration::Binding))
            && !bound.contains(&key)
        {
            bound.push(key);
            launch = launch.numbers(key, filled(block, bound.len())?);
        }
    }
    Some(launch)
}

/// Lists the scalars that make up a type, and says whether it has nothing else.
fn scalars(cx: &Context, ty: Type, all: &mut Vec<Type>) -> bool {
    if ty == Type::BOOL || cx.width(ty).is_some() {
        all.push(ty);
        return all.len() <= MOST_NUMBERS;
    }
    let is_open = matches!(cx.type_kind(ty), TypeKind::RuntimeArray { .. });
    let count = if is_open { Some(RUNTIME_ARRAY_LENGTH) } else { cx.part_count(ty) };
    count.is_some_and(|count| {
        (0..count).all(|index| cx.part_type(ty, index).is_some_and(|part| scalars(cx, part, all)))
    })
}

/// A number for each type, from the first few `choices`, scattered by the round.
fn numbers(cx: &Context, types: &[Type], round: usize, choices: usize) -> Vec<Number> {
    let number = |(position, &ty): (usize, &Type)| {
        let scattered =
            ((round as u64) << 20 | position as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let choice =
            ((scattered ^ scattered >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as usize % choices;
        match (cx.type_kind(ty), INTEGERS[choice]) {
            (&TypeKind::Int { width, signed }, integer) => {
                let is_extreme = matches!(integer, i64::MIN | i64::MAX);
                let high = if is_extreme { integer } else { integer << (64 - width) };
                Number::Int(if signed { i128::from(high) } else { i128::from(high as u64) } >> (64 - width))
            }
            (TypeKind::Float { .. }, _) => Number::Float(FLOATS[choice]),
            _ => Number::Bool(choice % 2 == 1),
        }
    };
    types.iter().enumerate().map(number).collect()
}
