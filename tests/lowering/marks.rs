//! Each mark of the table against each pass: a demand is never lost, a licence never spreads, and a promise
//! never outlives its guard. The rules do not depend on where SPIR-V allows a mark, so all stand on the same ops.

use super::parse;
use spirl::Level;
use spirl::pass::Pipeline;
use spirl::spv::Decoration;
use spirl_ir::marks::{Kind, MARKS, Mark};

/// Programs in which the marked op runs only behind a test. Each tempts a pass to move it out.
const GUARDED: [&str; 5] = [
    SPECULATED,
    "%r = if %c { %x: u32 MARK = iadd %a, %b; %y = imul %x, 3; exit %y }
     else { %x: u32 MARK = iadd %a, %b; store @first, %b; exit %x }
     store @second, %r",
    "loop ^l (%i = 0) {
       %done = uge %i, %b; if %done { exit ^l }
       %x: u32 MARK = iadd %a, %b; store @first, %x; %next = iadd %i, %x; continue %next
     }",
    "if %c { %x: u32 MARK = iadd %a, %b; %d = ult %x, 9; if %d { store @first, %a } }",
    "if %c { return }; %x: u32 MARK = iadd %a, %b; %d = ult %x, 9; if %d { return }; store @first, %a",
];
const SPECULATED: &str =
    "%r = if %c { %x: u32 MARK = iadd %a, %b; exit %x } else { exit %b }; store @first, %r";

/// Programs that store to `@second` what no marked op has computed.
const UNMARKED_BESIDE: [&str; 5] = [
    TWINS,
    "%y = iadd %a, %b; store @second, %y; %x: u32 MARK = iadd %a, %b; store @first, %x",
    "%x: u32 MARK = load @input; store @first, %x; %y = load @input; store @second, %y",
    "%x: u32 MARK = iadd %a, 1; store @first, %x; %y = iadd %x, 2; store @second, %y",
    "if %c { %x: u32 MARK = iadd %a, %b; store @first, %x } else { %y = iadd %a, %b; store @second, %y }",
];
const TWINS: &str = "%x: u32 MARK = iadd %a, %b; store @first, %x; %y = iadd %a, %b; store @second, %y";

/// Programs that use a marked value, which some pass would do away with if it had no mark.
const IN_USE: [&str; 8] = [
    "%x: u32 MARK = iadd %a, 0; store @first, %x",
    "%y = iadd %a, %b; store @second, %y; %x: u32 MARK = iadd %a, %b; store @first, %x",
    "%x: u32 MARK = copy %a; store @first, %x",
    "%x: u32 MARK = iadd %a, 1; %y = iadd %x, 2; store @first, %y",
    "%v: ptr<Function, u32> = variable; store %v, %a; %x: u32 MARK = load %v; store @first, %x",
    "store @second, %a; %x: u32 MARK = load @second; store @first, %x",
    "%v: vec2<u32> = construct %a, %b; %x: u32 MARK = extract %v, 0; store @first, %x",
    BY_VALUE,
];
/// Only a mark that follows a value means anything on these.
const JOINED: [&str; 2] = [
    "%x: u32 MARK = if %c { exit %a } else { exit %b }; store @first, %x",
    "%x: u32 MARK = call @same(%a); store @first, %x",
];
const BY_VALUE: &str = "call @takes_value(%a)";
const THROUGH_POINTER: &str = "%v: ptr<Function, u32> = variable; store %v, %a; call @takes_pointer(%v)";

const CALLEES: [(&str, &str); 3] = [
    ("@same", "(%p: u32) -> u32 { return %p }"),
    ("@takes_value", "(%p: u32 MARK) { store @first, %p }"),
    ("@takes_pointer", "(%p: ptr<Function, u32> MARK) { %x = load %p; store @first, %x }"),
];

/// A program with a mark, after some passes.
struct Outcome {
    text: String,
    mark: String,
}

impl Outcome {
    fn new(code: &str, mark: Decoration, pipeline: &Pipeline) -> Self {
        let argument = match mark {
            Decoration::UniformId
            | Decoration::AlignmentId
            | Decoration::MaxByteOffsetId
            | Decoration::Alignment
            | Decoration::MaxByteOffset => "(2)",
            Decoration::FuncParamAttr => "(NoAlias)",
            Decoration::FPRoundingMode => "(RTZ)",
            Decoration::FPFastMathMode => "(NotNaN)",
            _ => "",
        };
        let called = CALLEES.iter().filter(|(name, _)| code.contains(name));
        let callees: String = called.map(|(name, rest)| format!("func {name}{rest}\n")).collect();
        let source = format!(
            "spirl 1
            target vulkan1.2
            capability Shader
            entry GLCompute @main
            var @first: ptr<Workgroup, u32>
            var @second: ptr<Workgroup, u32>
            var @input: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
            var @id: ptr<Input, vec3<u32>> [BuiltIn(GlobalInvocationId)]
            {callees}
            func @main() mode LocalSize(2, 1, 1) {{
              %id = load @id; %a = extract %id, 0; %b = extract %id, 1; %c = ult %a, %b
              {code}
            }}"
        );
        let source = source.replace("MARK", &format!("[{mark:?}{argument}]")).replace("; ", "\n");
        let mut module = parse(&source);
        pipeline
            .clone()
            .verify_each(true)
            .run(&mut module)
            .unwrap_or_else(|error| panic!("{error}\n{source}"));
        Self { text: spirl::text::print(&module), mark: format!("[{mark:?}").to_lowercase() }
    }

    /// `NonUniform` on an op is printed as its flag.
    fn marked_lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| line.to_lowercase().replace('_', "").contains(&self.mark))
    }

    fn has_mark(&self) -> bool {
        self.marked_lines().next().is_some()
    }

    fn count(&self, word: &str) -> usize {
        self.text.matches(word).count()
    }

    /// Whether a marked op comes before the first test.
    fn has_unguarded_mark(&self) -> bool {
        let before_tests = self.text.lines().take_while(|line| !line.contains(" if "));
        before_tests.into_iter().any(|line| self.marked_lines().any(|marked| std::ptr::eq(marked, line)))
    }

    fn stores_marked_value_to_second(&self) -> bool {
        // Without its name, the variable is printed as a number.
        let text = self.text.replace("store @2,", "store @second,");
        let stored = text.lines().rev().find_map(|line| line.trim().strip_prefix("store @second, "));
        let stored = stored.unwrap_or_else(|| panic!("the store is gone:\n{}", self.text));
        self.marked_lines().any(|line| line.trim().split([':', ' ']).next() == Some(stored))
    }
}

fn pipelines() -> Vec<(String, Pipeline)> {
    // To take fast-math modes away is the job of `strict-float`.
    let alone = Pipeline::pass_names()
        .filter(|&name| name != "strict-float")
        .map(|name| (name.to_string(), Pipeline::parse(name).unwrap()));
    let levels = [Level::None, Level::Speed, Level::Size];
    let all = alone.chain(levels.map(|level| (format!("{level:?}"), Pipeline::for_level(level))));
    // Each mark is put on every sort of value, which SPIR-V does not allow.
    let checks = ["check-input", "check-validity"].map(|name| spirl::pass::Pass::named(name).unwrap());
    all.map(|(name, pipeline)| (name, checks.iter().fold(pipeline, Pipeline::skip))).collect()
}

fn sweep(takes: fn(&Mark) -> bool, programs: &[&str], holds: fn(&Outcome) -> bool) {
    let (mut faults, marks) = (Vec::new(), MARKS.iter().filter(|mark| takes(mark)).collect::<Vec<_>>());
    assert!(!marks.is_empty());
    for (name, pipeline) in pipelines() {
        for mark in &marks {
            let outcomes = programs.iter().map(|code| (code, Outcome::new(code, mark.decoration, &pipeline)));
            for (code, outcome) in outcomes.filter(|(_, outcome)| !holds(outcome)) {
                faults.push(format!("{name}, {:?}: {code}\n{}", mark.decoration, outcome.text));
            }
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn a_promise_never_outlives_its_guard() {
    sweep(|mark| mark.kind() == Kind::Promise, &GUARDED, |outcome| !outcome.has_unguarded_mark());
}

#[test]
fn a_licence_or_promise_never_spreads() {
    sweep(|mark| mark.kind() != Kind::Demand, &UNMARKED_BESIDE, |it| !it.stores_marked_value_to_second());
}

#[test]
fn a_demand_is_never_lost() {
    sweep(|mark| mark.kind() == Kind::Demand, &IN_USE, Outcome::has_mark);
    sweep(|mark| meaning_shown(mark.decoration) == Meaning::FollowsTheValue, &JOINED, Outcome::has_mark);
    sweep(
        |mark| meaning_shown(mark.decoration) == Meaning::BindsEachAccess,
        &[THROUGH_POINTER],
        Outcome::has_mark,
    );
}

/// What a mark means, as `-O` shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Meaning {
    HoldsWhereItStands,
    AllowsLessAnywhere,
    FollowsTheValue,
    BindsEachAccess,
    BindsItsOp,
}

fn meaning_shown(mark: Decoration) -> Meaning {
    let after = |code| Outcome::new(code, mark, &Pipeline::optimize(Level::Speed));
    match after(TWINS).count("iadd") {
        1 if after(SPECULATED).has_mark() => Meaning::AllowsLessAnywhere,
        1 => Meaning::HoldsWhereItStands,
        _ if after(BY_VALUE).count("call") == 0 => Meaning::FollowsTheValue,
        _ if after(THROUGH_POINTER).count("call") == 0 => Meaning::BindsEachAccess,
        _ => Meaning::BindsItsOp,
    }
}

/// The sweep trusts the table, so this holds the table against SPIR-V's section 3.20.
#[test]
fn each_mark_is_treated_as_the_specification_means_it() {
    let meaning = |mark| match mark {
        Decoration::RelaxedPrecision => Meaning::AllowsLessAnywhere,
        Decoration::NonUniform => Meaning::FollowsTheValue,
        Decoration::Volatile | Decoration::Coherent => Meaning::BindsEachAccess,
        Decoration::FPRoundingMode
        | Decoration::SaturatedConversion
        | Decoration::NoContraction
        | Decoration::FPFastMathMode => Meaning::BindsItsOp,
        _ => Meaning::HoldsWhereItStands,
    };
    // These are tested even if their rows are gone.
    let common = [
        Decoration::RelaxedPrecision,
        Decoration::NonUniform,
        Decoration::Volatile,
        Decoration::Coherent,
        Decoration::NoSignedWrap,
    ];
    let more = [
        Decoration::NoUnsignedWrap,
        Decoration::Uniform,
        Decoration::Alignment,
        Decoration::Restrict,
        Decoration::NonWritable,
        Decoration::Aliased,
    ];
    for mark in MARKS.iter().map(|mark| mark.decoration).chain(common).chain(more) {
        assert_eq!(meaning_shown(mark), meaning(mark), "{mark:?}");
    }
}
