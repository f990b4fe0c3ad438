//! Texts that don't parse.

use super::{EVERYTHING, code_refused, refused};
use spirl_ir::ErrorKind;
use spirl_text::{parse, print};

#[test]
fn the_format_version_comes_first() {
    let message = |text| parse(text).err().map(|error| (error.kind(), error.message().to_owned())).unwrap();
    assert_eq!(message("func @f() {}").1, "expected `spirl 1` as the first line, found `func`");
    assert_eq!(
        message("spirl\n").1,
        "expected the version of the format, as in `spirl 1`, found the end of the line"
    );
    let newer = (ErrorKind::Unsupported, "the text is in format 2, and this spirl reads up to 1".into());
    assert_eq!(message("spirl 2\n`what it has is unknown`"), newer);
}

#[test]
fn near_misses_get_a_suggestion() {
    let cases = [
        (code_refused("%y = →fmull %x, %x", "there is no op `fmull`"), "fmul"),
        (code_refused("%y = →FMul %x, %x", "there is no op `FMul`"), "fmul"),
        (code_refused("%gain = fmul %x, %x\n%y = fmul %x, →%gian", "`%gian` is not defined"), "%gain"),
        (code_refused("%y: →f23 = fmul %x, %x", "expected a type, found `f23`"), "f32"),
        (
            code_refused(
                "%y = fmul %x, %x [→fats]",
                "expected a flag, such as `fast` or `nonuniform`, found `fats`",
            ),
            "fast",
        ),
        (
            code_refused("scope ^outer { exit →^outre }", "no op around this `exit` has the label `^outre`"),
            "^outer",
        ),
        (code_refused("br →^ned\n^end:", "this body has no block `^ned`"), "^end"),
        (refused("capability →Shadre", "expected a name of Capability, found `Shadre`"), "Shader"),
        (
            refused("→fucn @f() {}", "expected an item, such as `func`, `var` or `struct`, found `fucn`"),
            "func",
        ),
        (refused("entry GLCompute →@mian\nfunc @main() {}", "`@mian` is not defined"), "@main"),
        (refused("target →vulkan12", "unknown target environment `vulkan12`"), "vulkan1.2"),
    ];
    for (error, meant) in cases {
        assert_eq!(error.help(), Some(&*format!("did you mean `{meant}`?")), "{error}");
    }
}

#[test]
fn brackets_and_strings_are_blamed_where_they_open() {
    refused("func @f→(%a: u32 {\n}\nfunc @g() {}", "this `(` is not closed");
    refused("func @f() →{\n  scope {\n}", "this `{` is not closed");
    refused("func @f() {}→}", "this `}` closes nothing");
    refused("extension →\"SPV\nfunc @f() {}", "this string is not closed on its line");
    refused("extension →\"a\\q\"", "this string has an unknown escape");
    refused("func @größe() { →* }", "unexpected character \"*\"");
}

#[test]
fn symbols_are_defined_once_and_in_time() {
    code_refused("→%x = fmul 1.0, 2.0", "`%x` is defined twice");
    code_refused("%y: f32 = fmul %x, →%nowhere", "`%nowhere` is not defined");
    code_refused("scope ^a { scope →^a { } }", "`^a` is defined twice");
    refused("spec @a = 1\nfunc →@\"a\"() {}", "`@\"a\"` is defined twice");
    refused("struct $S { array<→$S, 2> }", "`$S` is used before it is defined");
    refused("const @a = →@b\nconst @b = 1", "`@b` is used before it is defined");
}

#[test]
fn numbers_fit_their_types() {
    for (number, ty) in [
        ("256u8", "u8"),
        ("-1u32", "u32"),
        ("4294967296", "u32"),
        ("1e39", "f32"),
        ("1.5i32", "i32"),
        ("7e4f16", "f16"),
    ] {
        refused(&format!("spec @a = →{number}"), &format!("`{number}` is not a number of type `{ty}`"));
    }
    refused("spec @a: u32 = →1.0f32", "expected a value of type `u32`, found `1.0f32`");
}

#[test]
fn operands_follow_the_grammar() {
    code_refused("%y = fmul %x→", "`fmul` lacks a value for `Operand 2`");
    code_refused("%y = fmul %x →%x", "expected `,`, found `%x`");
    code_refused("%y = fmul %x, %x, →%x", "`fmul` takes no more operands");
    code_refused("→%y = bitcast %x", "the operands of `bitcast` don't decide its result type");
    refused("spec @a [SpecId→] = 1", "`SpecId` lacks an integer for `Specialization Constant ID`");
}

#[test]
fn jumps_have_somewhere_to_go() {
    code_refused("→exit", "`exit` is not inside any `if`, `switch`, `loop` or `scope`");
    code_refused("scope ^s { continue →^s }", "`continue` must name a `loop`");
    code_refused("switch %n { default { →fallthrough } }", "there is no next case to fall through to");
    code_refused("→%r = scope { return }", "no `exit` gives `%r` a value, so its type is unknown");
}

/// Each word of a text in turn is dropped, doubled, or replaced by one from elsewhere.
#[test]
fn damage_is_refused_or_leaves_a_module_that_prints() {
    let words: Vec<_> = EVERYTHING.split_inclusive([' ', '\n', '(', '<']).collect();
    let mut accepted = 0;
    for at in 0..words.len() {
        for other in ["", words[at.saturating_sub(1)], words[(at * 31 + 7) % words.len()]] {
            let text = [words[..at].concat(), other.to_owned(), words[at + 1..].concat()].concat();
            match parse(&text) {
                Ok(module) => {
                    let printed = print(&module);
                    assert_eq!(parse(&printed).map(|again| print(&again)).as_ref(), Ok(&printed), "{text}");
                    accepted += 1;
                }
                Err(error) => assert!(error.place().is_some(), "{error}\n{text}"),
            }
        }
    }
    assert!(accepted > 0);
}
