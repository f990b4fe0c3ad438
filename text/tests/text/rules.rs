//! The verifier's rules: each one broken, next to the nearest module that keeps it.

use super::{code_refused, module, refused};
use spirl_ir::spv::StorageClass;
use spirl_ir::{At, Decorations, GlobalKind, Member, Module, Op, OpData, OpKind, Type, verify};

fn code(code: &str) -> Module {
    module(&format!("func @f(%c: bool, %n: u32, %x: f32) {{\n{code}\n}}"))
}

#[test]
fn a_block_has_one_terminator() {
    code_refused("→return\nreturn", "`return` ends its block, but more follows it");
    code_refused("→iadd %n, %n\n^next:", "a block ends with `iadd`, which is not a terminator");
    code_refused("→br ^a\n^a:\n^b:", "a block is empty, without even a terminator");
}

#[test]
fn scope_is_lexical() {
    let message = "`iadd` uses `%v`, which is not in scope";
    code_refused("scope { %v = iadd %n, 1 }\n→iadd %v, 1", message);
    code_refused("if %c { %v = iadd %n, 1 } else { →iadd %v, 1 }", message);
    code_refused("→%v: u32 = iadd %v, 1", message);
    code_refused("%v = scope { →%w: u32 = iadd %v, 1; exit %w }", message);
    code_refused("loop { %v = iadd %n, 1 } continuing { →iadd %v, 1 }", message);
    code_refused("loop (%v = 0) { exit }\n→iadd %v, 1", message);
    code("loop (%v = 0) { continue } continuing { %w = iadd %v, 1; repeat %w }");
}

#[test]
fn scope_in_free_form_is_dominance() {
    let diamond = |top, left, join| {
        format!("{top}\nbrcond %c, ^left, ^join\n^join:\n{join}\nreturn\n^left:\n{left}\nbr ^join")
    };
    let (defines, uses) = ("%v = iadd %n, 1", "%w: u32 = iadd %v, 1");
    code(&diamond(defines, "", uses));
    code_refused(&diamond("", defines, &format!("→{uses}")), "`iadd` uses `%v`, which is not in scope");
    code("br ^live\n^dead:\n%w: u32 = iadd %v, 1\nbr ^live\n^live:\n%v = iadd %n, 1");
    code_refused(
        "scope { br ^b\n^b:\n%v = iadd %n, 1; exit\n^dead: }\n→iadd %v, 1",
        "`iadd` uses `%v`, which is not in scope",
    );
}

#[test]
fn only_its_last_op_leaves_a_continuing() {
    for jump in ["exit ^l", "exit ^s", "continue", "return", "kill", "unreachable"] {
        let name = jump.split(' ').next().unwrap();
        let text = format!("scope ^s {{ loop ^l {{ }} continuing {{ if %c {{ →{jump} }} }} }}");
        code_refused(&text, &format!("`{name}` can't leave a `continuing`"));
    }
    code("loop { } continuing { loop ^inner { if %c { exit ^inner } } }");
    let misplaced = "`repeat` can only end the `continuing` of its loop";
    code_refused("loop { →repeat }", misplaced);
    code_refused("loop { } continuing { scope { →repeat } }", misplaced);
    code_refused("→loop { } continuing { br ^b\n^b: }", "a `continuing` must be one block");
}

#[test]
fn ports_get_what_they_take() {
    code_refused("%r: u32 = scope { →exit }", "`exit` passes no values to `scope`, which has 1 result");
    code_refused(
        "%r: i32 = scope { →exit %n }",
        "`exit` passes a value of the wrong type: `%n` is `u32`, but `%r` is `i32`",
    );
    code_refused(
        "loop { →continue 1 }",
        "`continue` passes 1 value to `continuing`, which has no parameters",
    );
    code_refused(
        "loop { } continuing { →repeat_if %c else 1 }",
        "`repeat_if` passes 1 value to `loop`, which has no results",
    );
    code_refused("→br ^b(1, 2)\n^b(%p: u32):", "`br` passes 2 values to a block, which has 1 parameter");
    code_refused(
        "switch %n { case 0 { →fallthrough } default (%p = 1) { } }",
        "`fallthrough` passes no values to a case, which has 1 parameter",
    );
    code_refused("→return 1", "the function returns `void`, but `return` has 1 value");
    refused("func @f() -> i32 { →return 1 }", "the function returns `i32`, but `1` is `u32`");
    code_refused("^first:\n→br ^first", "`br` goes to the first block of its body");
}

#[test]
fn choices_are_made_on_the_right_types() {
    code_refused("→if %n { }", "the condition of `if` must be `bool`, but `%n` is `u32`");
    code_refused("→switch %x { }", "the selector of `switch` must be an integer, but `%x` is `f32`");
    code_refused("→switch %n { case 1, 2 { } case 2 { } }", "`switch` has the label 2 twice");
    code_refused("→switch %n { default { } default { } }", "`switch` has 2 defaults, but needs one");
    code_refused("→br_table %n, ^b, -1i64: ^b\n^b:", "the label 18446744073709551615 doesn't fit `u32`");
    code_refused("→if %c hint None weights(1) { }", "`if` can't have 1 weight");
}

#[test]
fn instructions_fit_their_row_or_the_grammar() {
    let text = "spirl 1\nfunc @f(%x: f32) { %y: f64 = fmul %x, %x }";
    assert!(spirl_text::parse(text).is_err_and(|error| error.message().contains("`fmul`")));
    code_refused("→%y: u32 = OpPhi", "`OpPhi` can't be an op: the emitter derives it");
    code_refused("→OpTypeBool", "`OpTypeBool` can't stand in a function");
    code_refused("→OpExtInst %n, 1", "the first operand of `OpExtInst` must be an instruction set");
    refused("func →@f() mode 99999 {}", "99999 is not a known ExecutionMode");
}

#[test]
fn types_and_globals_have_shapes_that_exist() {
    refused("type $T = →vec5<f32>", "`vec5<f32>` is not a valid type: a vector has 2, 3, 4, 8 or 16 lanes");
    module("capability LongVectorEXT\ntype $T = vec5<f32>");
    refused(
        "type $T = →array<f32, 0>",
        "`array<f32, 0>` is not a valid type: an array has at least one element",
    );
    refused(
        "type $T = →mat2x2<u32>",
        "`mat2x2<u32>` is not a valid type: a matrix's columns are vectors of floats",
    );
    refused("struct →$S { void }", "`$S` is not a valid type: there are no values of `void`");
    refused(
        "type $T = →Vector<f32, 2>",
        "`Vector<f32, 2>` is not a valid type: the IR has a form of its own for it",
    );
    refused("var →@v: f32", "`@v` is not valid: its type must be a pointer");
    refused("var →@v: ptr<Private, f32> = true", "`@v` is not valid: it holds `f32`, but starts with `bool`");
    refused(
        "var →@v: ptr<Private, vec2<u32>> = (1)",
        "`vec2<u32>(1)` is not valid: it has 1 part, but its type has 2",
    );
    refused(
        "spec @s = 1\nvar →@v: ptr<Private, vec2<u32>> = (1, @s)",
        "`vec2<u32>(1, @s)` is not valid: `@s` is not a constant",
    );
    refused("global →@a: u32 = OpSpecConstantOp iadd(@a, 1)", "`@a` is defined by itself");
    refused("global →@a: Int<128, 0> = OpConstant 1", "`@a` is not valid: 1 word can't hold it");
    refused("global →@a: u32 = iadd 1, 1", "`@a` is not valid: `OpIAdd` can't be a global");
}

#[test]
fn entry_points_and_imports_are_sound() {
    refused("→entry GLCompute @f\nfunc @f(%a: u32) {}", "the GLCompute entry point `f` has parameters");
    module("target opencl2.2\nentry Kernel @f\nfunc @f(%a: u32) {}");
    refused("→entry Vertex @f\nfunc @f() -> u32 { return 1 }", "the entry point `f` returns a value");
    refused("entry Vertex @f\n→entry Vertex @f\nfunc @f() {}", "there are two Vertex entry points named `f`");
    refused("entry Vertex @f\nfunc @f() {}\nfunc @g() { →call @f() }", "an entry point can't be called");
    refused("func →@f()", "`@f` has no code");
    refused("target vulkan1.0\n→version 1.3", "the module is SPIR-V 1.3, but vulkan1.0 takes at most 1.0");
}

/// The verifier's message after a change that no text can spell. `change` gets the ops of `@f`.
fn after(change: impl FnOnce(&mut Module, &[Op])) -> String {
    let mut module = module(
        "spec @s = 1
        func @f(%n: u32) { %a = iadd %n, @s; %b = iadd %a, 1; scope { }; call @g(%b) }
        func @g(%m: u32) {}",
    );
    let ops: Vec<_> = module[module.funcs()[0]].ops().collect();
    change(&mut module, &ops);
    let message = verify(&module).unwrap_err().message().to_owned();
    spirl_text::print(&module);
    message
}

#[test]
fn what_a_careless_pass_leaves_is_noticed() {
    let f = |module: &Module| module.funcs()[0];
    let erased_op = after(|module, ops| module.edit(f(module)).0.erase(ops[0]));
    assert_eq!(erased_op, "`iadd` uses `%a`, which nothing defines");
    let alias = after(|module, ops| {
        let (func, cx) = module.edit(f(module));
        func.replace_op(ops[0], cx.u32(2));
    });
    assert_eq!(alias, "`iadd` uses `%a`, which has been replaced");
    let foreign = after(|module, ops| {
        let param = module[module.funcs()[1]].params()[0];
        module.edit(f(module)).0[ops[0]].operands[0] = param;
    });
    assert_eq!(foreign, "`iadd` uses a value of another function");
    let stray_exit = after(|module, ops| {
        module.edit(f(module)).0.overwrite(ops[5], OpData::jump(OpKind::Exit, ops[2], &[]));
    });
    assert_eq!(stray_exit, "`exit` names no op that is around it");
    let no_body = after(|module, ops| {
        _ = module.edit(f(module)).0.insert(At::Before(ops[0]), OpData::new(OpKind::Scope, &[]))
    });
    assert_eq!(no_body, "`scope` has the wrong number of bodies: 0, not 1");
    let erased_global = after(|module, _| {
        let spec = module.cx.declared().next().unwrap();
        module.cx.erase_global(spec);
    });
    assert_eq!(erased_global, "`@s` is used, but has been erased");
    let erased_function = after(|module, _| {
        let first = f(module);
        module.retain_functions(|func, _| func == first);
    });
    assert_eq!(erased_function, "a function is used, but has been erased");
}

#[test]
fn a_struct_holds_itself_only_through_a_pointer() {
    let declare = |module: &mut Module, member: fn(&mut Module, Type) -> Type| {
        let name = module.cx.add_name("S");
        let ty = module.cx.declare_struct(Some(name), Decorations::NONE);
        let member = member(module, ty);
        module.cx.define_struct(ty, [Member::new(member)]);
        module.cx.declare(ty, GlobalKind::Undef);
    };
    assert_eq!(
        after(|module, _| declare(module, |module, ty| module.cx.array_type(ty, 2))),
        "`$S` holds itself"
    );
    let mut module = module("");
    declare(&mut module, |module, ty| module.cx.pointer_type(StorageClass::PhysicalStorageBuffer, ty));
    verify(&module).unwrap();
}
