use std::io::Write;

use spirl_spec::grammar::{self, Grammar, OperandKind, Quantifier};
use spirl_spec::spv::{Capability, Opcode};

#[test]
fn a_file_adds_to_one_grammar_only() {
    let mut grammar = Grammar::default();
    let json = r#"{
        "instructions": [{"opname": "OpNew", "opcode": 9000, "capabilities": ["New"], "version": "None",
                          "operands": [{"kind": "IdResult"}, {"kind": "Mode", "quantifier": "?"}]}],
        "operand_kinds": [
            {"kind": "Mode", "category": "BitEnum", "enumerants": [{"enumerant": "A", "value": "0x2", "capabilities": ["New"]}]},
            {"kind": "Capability", "category": "ValueEnum", "enumerants": [{"enumerant": "New", "value": 9001}]}
        ]}"#;
    grammar.load_json(json).unwrap();

    let new = grammar.instruction(Opcode(9000)).unwrap();
    assert_eq!((new.name, new.has_result_type, new.has_result), ("OpNew", false, true));
    assert_eq!((new.requires.capabilities, new.requires.version), (&[Capability(9001)][..], None));
    let mode = grammar.operand_kind("Mode").unwrap();
    assert_eq!((new.operands[0].kind, new.operands[0].quantifier), (mode, Quantifier::Optional));
    assert_eq!(grammar.enumerant_named(mode, "A").unwrap().value, 2);
    assert_eq!(grammar.enumerant_named(OperandKind::Capability, "Shader").unwrap().value, 1);
    assert_eq!(grammar.instruction(Opcode::IAdd), grammar::instruction(Opcode::IAdd));
    assert_eq!(Grammar::default().enumerant(OperandKind::Capability, 9001), None);
}

#[test]
fn a_malformed_file_is_refused_whole() {
    let with =
        |entry: &str| format!(r#"{{"instructions": [{{"opname": "OpFine", "opcode": 9000}}, {entry}]}}"#);
    let operands =
        |list: &str| with(&format!(r#"{{"opname": "OpX", "opcode": 9001, "operands": [{list}]}}"#));
    for (json, expected) in [
        ("{\n ]".to_owned(), "line 2, column 2"),
        ("[".repeat(100_000), "recursion limit"),
        (
            with(&format!(r#"{{"opname": "OpX", "opcode": 1, "aliases": {:?}}}"#, ["OpY"; 8000])),
            "at most 8192 entries",
        ),
        (
            format!(r#"{{"operand_kinds": [{0}, {0}]}}"#, r#"{"kind": "K", "category": "Id"}"#),
            "defined twice",
        ),
        ("[]".to_owned(), "neither `instructions` nor"),
        (r#"{"instructions": 1}"#.to_owned(), "`instructions` must be a list"),
        (with("7"), "`opname` must be a string\n   = note: in item 2 of `instructions`"),
        (with(r#"{"opname": "OpX", "opcode": 65536}"#), "fits 16 bits"),
        (with(r#"{"opname": "OpX", "opcode": 1, "capabilities": ["No"]}"#), "`No` is not a capability"),
        (operands(r#"{"kind": "IdReff"}"#), "did you mean `IdRef`?"),
        (operands(r#"{"kind": "IdResultType"}"#), "must be followed by IdResult"),
        (operands(r#"{"kind": "IdRef"}, {"kind": "IdResult"}"#), "come before all other"),
        (operands(r#"{"kind": "IdRef", "quantifier": "*"}, {"kind": "IdRef"}"#), "a repeated one comes last"),
        (r#"{"operand_kinds": [{"kind": "Dim", "category": "BitEnum"}]}"#.to_owned(), "must be ValueEnum"),
        (
            r#"{"operand_kinds": [{"kind": "P", "category": "Composite"}]}"#.to_owned(),
            "two kinds of id or literal",
        ),
    ] {
        let mut grammar = Grammar::default();
        let error = grammar.load_json(&json).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(grammar.instruction_named("OpFine"), None);
    }
}

/// The loader and the generator are two readings of the same files.
#[test]
fn the_files_of_khronos_load_as_the_built_in_tables() {
    let Some(folder) = std::env::var_os("SPIRV_HEADERS") else {
        // The harness would swallow what `eprintln!` prints.
        return writeln!(
            std::io::stderr(),
            "skipped: SPIRV_HEADERS doesn't name the folder of spirv.core.grammar.json"
        )
        .unwrap();
    };
    let read = |name| std::fs::read_to_string(std::path::Path::new(&folder).join(name)).unwrap();
    let mut loaded = Grammar::default();
    loaded.load_json(&read("spirv.core.grammar.json")).unwrap();
    loaded.load_ext_set_json("Copy", &read("extinst.opencl.std.100.grammar.json")).unwrap();

    for ours in grammar::instructions().iter().filter(|ours| !crate::CORRECTED.contains(&ours.name)) {
        let theirs = loaded.instruction(ours.opcode()).unwrap();
        let facts = |it: &grammar::Instruction| {
            (it.name, it.class, it.has_result, it.operands, it.only_ids, it.requires.version)
        };
        assert_eq!(facts(ours), facts(theirs));
    }
    for kind in OperandKind::all() {
        for ours in kind.enumerants() {
            assert_eq!(ours.parameters, loaded.enumerant(kind, ours.value).unwrap().parameters);
        }
    }
    assert_eq!(
        loaded.ext_set("Copy").unwrap().instructions(),
        grammar::ext_set("OpenCL.std").unwrap().instructions()
    );
}
