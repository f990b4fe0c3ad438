//! Specialising, linking, reflecting, hardening and warnings.

use crate::{folder, spirl, text};
use serde_json::{Value, json};
use std::fs;

const KERNEL: &str = "spirl 1
entry GLCompute @main
spec @n: u32 [SpecId(0)] = 4
struct $Data [Block] { words: array<u32, stride 4> offset 0 }
var @data: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(1)]
var @tile: ptr<Workgroup, array<u32, @n>>
var @id: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
func @square(%0: u32) -> u32 [LinkageAttributes(\"square\", Import)]
func @main() mode LocalSize(4, 1, 1) {
  %id = load @id; %r = call @square(%id); %t = access_chain @tile, %id; store %t, %r
  %low = ult %id, 2
  if %low { control_barrier Workgroup, Workgroup, AcquireRelease|WorkgroupMemory }
  %p = access_chain @data, 0, %id; store %p, %r; return
}";
const LIBRARY: &str = "spirl 1
func @square(%x: u32) -> u32 [LinkageAttributes(\"square\", Export)] { %r = imul %x, %x; return %r }";

/// Links the kernel to `k.spv`, and gives a way to run the command beside it.
fn linked(name: &str) -> impl Fn(&str) -> std::process::Output + use<> {
    let folder = folder(name);
    fs::write(folder.join("k.spirl"), KERNEL).unwrap();
    fs::write(folder.join("l.spirl"), LIBRARY).unwrap();
    let run = move |line: &str| spirl(&folder, &line.split(' ').collect::<Vec<_>>(), b"");
    let output = run("link k.spirl l.spirl -o k.spv");
    assert!(output.status.success(), "{}", text(&output.stderr));
    run
}

#[test]
fn reflect_shows_the_module_with_its_constants_set() {
    let run = linked("reflect");
    let reflect =
        |flags: &str| serde_json::from_slice::<Value>(&run(&format!("reflect k.spv{flags}")).stdout).unwrap();
    let data = json!({ "name": "data", "kind": "storage_buffer", "set": 0, "binding": 1, "type": "$Data", "struct": 0, "reads": false, "writes": true });
    assert_eq!(reflect("")["resources"], json!([data]));
    for (flags, bytes, default) in [
        ("", 16, json!(4)),
        (" --spec n=8 --entry main", 32, Value::Null),
        (" --set-spec-const-default-value 0:16", 64, json!(16)),
        (" --set-spec-const-default-value=0:16 --freeze-spec-const", 64, Value::Null),
    ] {
        let found = reflect(flags);
        assert_eq!(
            (&found["entry_points"][0]["workgroup_bytes"], &found["constants"][0]["default"]),
            (&json!(bytes), &default)
        );
    }
}

#[test]
fn reflect_says_what_vulkan_must_offer() {
    let reflection: Value = serde_json::from_slice(&linked("requirements")("reflect k.spv").stdout).unwrap();
    assert_eq!(reflection["vulkan"], json!([{ "reason": "SPIR-V 1.5", "any_of": ["VK_VERSION_1_2"] }]));
}

#[test]
fn a_library_can_be_linked_in_steps() {
    let run = linked("steps");
    for line in [
        "link l.spirl -o l.spv",
        "link k.spirl --allow-partial-linkage -o open.spv",
        "link open.spv l.spv -o all.spv",
    ] {
        let output = run(line);
        assert!(output.status.success(), "{line}: {}", text(&output.stderr));
    }
    let output = run("check all.spv --target-env vulkan1.2 --max-workgroup-size 2,1,1");
    assert!(text(&output.stderr).contains("4 along x"), "{}", text(&output.stderr));
}

#[test]
fn wrong_usage_and_refused_input_exit_differently() {
    let run = linked("refusals");
    for (line, code, message) in [
        ("link k.spirl -o out.spv", 1, "k.spirl imports `square`"),
        ("compile k.spv -o out.spv --spec 5=1", 1, "it has 0 (`n`)"),
        ("compile k.spv -o out.spv --spec 5", 2, "0=64"),
        ("compile k.spv -o out.spv --entry other", 1, "`main:GLCompute`"),
        ("compile k.spv -o out.spv --harden everything", 2, "zero-workgroup"),
    ] {
        let output = run(line);
        assert!(
            output.status.code() == Some(code) && text(&output.stderr).contains(message),
            "{line}: {}",
            text(&output.stderr)
        );
    }
}

#[test]
fn check_warns_and_succeeds_and_compile_is_quiet() {
    let run = linked("warnings");
    let checked = run("check k.spv");
    assert!(checked.status.success() && text(&checked.stderr).starts_with("warning: `control_barrier`"));
    let compiled = run("compile k.spv -o out.spv --legalize-hlsl --harden all");
    assert!(compiled.status.success() && compiled.stderr.is_empty());
    assert!(text(&run("print out.spv").stdout).contains("array_length"));
}

#[test]
fn reflect_says_how_vulkan_takes_the_arguments_of_a_kernel() {
    let kernels = include_bytes!("../../../tests/untyped/kernels.spvasm");
    let output = spirl(&folder("arguments"), &["reflect", "-", "--entry", "rotate_left"], kernels);
    let found: Value = serde_json::from_slice(&output.stdout).unwrap();
    let arguments = found["entry_points"][0]["arguments"].as_array().unwrap();
    let expected = [
        json!({ "as": "binding", "set": 0, "binding": 0 }),
        json!({ "as": "local_size", "constant": 4 }),
        json!({ "as": "push_constant", "offset": 0, "size": 12 }),
    ];
    assert_eq!(arguments.iter().map(|it| it["on_vulkan"].clone()).collect::<Vec<_>>(), expected);
}
