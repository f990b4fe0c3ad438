//! Deep and widely shared input needs no deep stack, and gives a text in proportion.

use super::{module, printed};
use spirl_ir::{ErrorKind, MAX_TYPE_DEPTH};
use spirl_text::{parse, print};

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn code_nests_without_limit() {
    let depth = 20_000;
    let (open, close) = ("if %c { loop {\n".repeat(depth / 2), "}\n".repeat(depth));
    let text = printed(&format!("func @f(%c: bool) {{ scope ^all {{ {open} exit ^all\n{close} }} }}"));
    assert!(text.contains("exit ^scope1") && text.lines().all(|line| line.len() < 100));
}

#[test]
fn shared_types_and_constants_are_printed_once() {
    let types = lines(60, |level| {
        format!("type ${} = fn(ptr<Function, ${level}>, ptr<Function, ${level}>)", level + 1)
    });
    let arrays = lines(200, |level| format!("type $a{} = array<$a{level}, 2>", level + 1));
    let constants = lines(200, |level| format!("const @{0}: $a{0} = (@{level}, @{level})", level + 1));
    let uses = "var @v: ptr<Private, $a200> = @200\nfunc @f(%p: ptr<Function, $60>) {}";
    let text =
        printed(&format!("type $0 = u32\ntype $a0 = u32\nconst @0 = 1\n{types}{arrays}{constants}{uses}"));
    assert!(text.len() < 60_000, "{}", text.len());
}

#[test]
fn chains_of_pointers_and_globals_may_be_long() {
    let count = 20_000;
    let structs =
        lines(count, |at| format!("struct ${at} {{ ptr<PhysicalStorageBuffer, ${}> }}", (at + 1) % count));
    let globals = lines(count, |at| format!("global @{at}: u32 = OpSpecConstantOp iadd(@{}, 1)", at + 1));
    let text = print(&module(&format!("{structs}{globals}spec @{count} = 1\nvar @v: ptr<Private, $0>")));
    assert_eq!(text.matches("struct").count(), count as usize);
}

#[test]
fn types_nest_up_to_a_limit() {
    let kind = |items: String| parse(&format!("spirl 1\n{items}")).err().map(|error| error.kind());
    let in_line = |depth: u32| {
        format!("type $T = {}u32{}", "array<".repeat(depth as usize), ", 1>".repeat(depth as usize))
    };
    let by_name =
        |depth| format!("struct $0 {{}}\n{}", lines(depth, |at| format!("struct ${} {{ ${at} }}", at + 1)));
    assert_eq!([kind(in_line(MAX_TYPE_DEPTH)), kind(by_name(MAX_TYPE_DEPTH))], [None; 2]);
    for depth in [MAX_TYPE_DEPTH + 1, 50_000] {
        assert_eq!([kind(in_line(depth)), kind(by_name(depth))], [Some(ErrorKind::Limit); 2]);
    }
}
