//! Errors and warnings: for people and for programs, in the input and in a front end's source.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::compile::{BROKEN, KERNEL};
use super::{folder_with, spirl, text};

const SOURCE: &str = "void main() {\n  if (id == 0) barrier();\n}\n";

/// A kernel with a barrier that not all reach, at a place in its front end's source.
fn divergent(items: &str, place: &str) -> String {
    format!(
        "spirl 1
entry GLCompute @main
{items}
var @id: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
func @main() mode LocalSize(8, 1, 1) {{
  %id = load @id
  %first = ieq %id, 0
  if %first {{
    loc {place}
    control_barrier Workgroup, Workgroup, AcquireRelease|WorkgroupMemory
  }}
}}"
    )
}

/// The exit status, and standard error, all of which must be lines of JSON.
fn messages(folder: &Path, line: &str) -> (Option<i32>, Vec<Value>) {
    let done = spirl(folder, &line.split(' ').collect::<Vec<_>>(), b"");
    (done.status.code(), text(&done.stderr).lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[test]
fn json_has_an_errors_facts_and_its_text() {
    let folder = folder_with("json", &[("a.spvasm", "%v = OpVariable %t Funktion")]);
    let human = spirl(&folder, &["check", "a.spvasm"], b"").stderr;
    let expected = json!({
        "level": "error",
        "kind": "invalid",
        "message": "OpVariable expects a value of StorageClass, found `Funktion`",
        "input": "a.spvasm",
        "place": { "file": "a.spvasm", "line": 1, "column": 20, "length": 8 },
        "notes": [],
        "help": "did you mean `Function`?",
        "rendered": text(&human).trim_end(),
    });
    assert_eq!(messages(&folder, "check a.spvasm --message-format json"), (Some(1), vec![expected]));

    let cut = [0x0723_0203u32, 0x0001_0000, 0, 1, 0, 4 << 16 | 61].map(u32::to_le_bytes);
    fs::write(folder.join("cut.spv"), cut.concat()).unwrap();
    let (_, found) = messages(&folder, "--message-format=json dis cut.spv");
    assert_eq!(found[0]["place"], json!({ "file": "cut.spv", "word": 5, "instruction": "OpLoad" }));
}

#[test]
fn json_covers_wrong_usage_and_response_files() {
    let folder = folder_with("json usage", &[("flags", "--message-format\njson")]);
    for (line, code, kind, start) in [
        ("compile --ccp --message-format json", 2, "usage", "`--ccp` is a pass of spirv-opt"),
        ("compile --nonsense @flags", 2, "usage", "unexpected argument '--nonsense'"),
        ("compile a b -o c @flags", 2, "usage", "-o takes one input"),
        ("check @absent --message-format json", 1, "io", "can't read absent"),
        ("check @flags @absent", 1, "io", "can't read absent"),
        ("check @absent @flags", 1, "io", "can't read absent"),
        ("--message-format human check absent @flags", 1, "io", "can't read absent"),
        ("@flags", 2, "usage", "'spirl"),
    ] {
        let (status, found) = messages(&folder, line);
        assert_eq!((status, found.len(), &found[0]["kind"]), (Some(code), 1, &json!(kind)), "{line}");
        assert!(found[0]["message"].as_str().unwrap().starts_with(start), "{line}: {}", found[0]);
    }
}

#[test]
fn json_has_the_tip_of_wrong_usage() {
    let (_, found) = messages(Path::new("."), "compile a --outpt b --message-format json");
    assert_eq!(found[0]["help"], "a similar argument exists: '--output'");
}

#[test]
fn json_names_a_file_that_cannot_be_read() {
    let folder = folder_with("json files", &[("good", KERNEL), ("folder/file", "")]);
    for name in ["absent", "folder"] {
        for line in [
            "compile ? -o out",
            "check good ?",
            "print ?",
            "view ? -o out",
            "run good -d interpreter -b 0=@?",
            "link good ? -o out",
            "reflect ?",
            "reduce ? -o out -- true",
            "as good -o out --grammar ?",
            "dis ?",
        ] {
            let (status, found) =
                messages(&folder, &format!("--message-format json {}", line.replace('?', name)));
            assert_eq!(
                (status, &found[0]["kind"], &found[0]["input"]),
                (Some(1), &json!("io"), &json!(name)),
                "{line}"
            );
            assert_eq!(found[0]["rendered"].as_str().unwrap().lines().count(), 1, "{}", found[0]);
        }
    }
}

#[test]
fn json_is_not_mixed_with_status_lines() {
    let folder = folder_with("json status", &[("good", KERNEL)]);
    let (status, found) = messages(&folder, "run good -d interpreter -b absent=1 --message-format json");
    assert_eq!((status, found.len()), (Some(1), 1));
    if cfg!(unix) {
        assert_eq!(messages(&folder, "--message-format json reduce good -o out -- true"), (Some(0), vec![]));
    }
}

#[test]
fn the_messages_of_many_inputs_come_in_their_order() {
    let warned = divergent("", r#""blur.comp":2:16"#);
    let folder = folder_with("ordered", &[("bad", BROKEN), ("good", KERNEL), ("warned", &warned)]);
    let (status, found) = messages(&folder, "check bad warned good bad warned -j 4 --message-format json");
    let summary: Vec<_> =
        found.iter().map(|it| (it["level"].as_str().unwrap(), it["input"].as_str())).collect();
    let pair = [("error", Some("bad")), ("warning", Some("warned"))];
    assert_eq!((status, summary), (Some(1), [&pair[..], &pair, &[("error", None)]].concat()));
    assert_eq!(found[1]["place"], json!({ "file": "blur.comp", "line": 2, "column": 16 }));
    assert_eq!(messages(&folder, "check good good --message-format json"), (Some(0), vec![]));
}

#[test]
fn a_front_ends_source_is_quoted_from_the_module_or_from_its_file() {
    let folder = folder_with(
        "front end",
        &[
            ("work/in/beside.comp", SOURCE),
            ("work/here.comp", SOURCE),
            ("work/.env", SOURCE),
            ("secret", SOURCE),
        ],
    );
    let warning = |items: &str, place: &str| {
        let work = folder.join("work");
        let compiled = spirl(&work, &["compile", "-", "-o", "in/k.spv"], divergent(items, place).as_bytes());
        assert_eq!(text(&compiled.stderr), "");
        text(&spirl(&work, &["check", "in/k.spv", "--source-dir", "."], b"").stderr).to_owned()
    };
    let (head, tail) = SOURCE.split_at(20);
    let preamble = format!("// OpModuleProcessed client vulkan100\n#line 1\n{SOURCE}");
    let debug_info =
        r#"extension "SPV_KHR_non_semantic_info"; const @set = set("NonSemantic.Shader.DebugInfo.100")"#;
    for (items, file) in [
        (String::new(), "in/beside.comp"),
        (String::new(), "here.comp"),
        (
            format!(
                "{debug_info}; global @s = OpExtInst @set, DebugSource(\"here.comp\", \"//__CSK_MD5:0f\")"
            ),
            "here.comp",
        ),
        (
            format!("note Source GLSL, 450, \"gone.comp\", {head:?}; note SourceContinued {tail:?}"),
            "gone.comp",
        ),
        (format!("note Source GLSL, 450, \"gone.comp\", {preamble:?}"), "gone.comp"),
        (
            format!("{debug_info}; global @s = OpExtInst @set, DebugSource(\"gone.comp\", {SOURCE:?})"),
            "gone.comp",
        ),
    ] {
        let expected =
            format!(" --> {file}:2:16\n  |\n2 |   if (id == 0) barrier();\n  |                ^^^^^^^\n");
        let found = warning(&items, &format!("{file:?}:2:16"));
        assert!(found.contains(&expected) && found.contains("note: in in/k.spv"), "{found}");
    }
    assert!(warning("", r#""here.comp":2:0"#).contains("|   ^^^^^^^^^^^^^^^^^^^^^^^\n"));
    let unasked = spirl(&folder.join("work"), &["check", "in/k.spv"], b"");
    assert!(text(&unasked.stderr).contains("here.comp:2") && !text(&unasked.stderr).contains("barrier();"));
    for (file, line) in [
        ("../secret", 2),
        (".env", 2),
        (folder.join("secret").to_str().unwrap(), 2),
        ("here.comp", 90),
        ("in", 1),
    ] {
        let found = warning("", &format!("{file:?}:{line}:16"));
        assert!(found.contains(&format!("--> {file}:{line}:16\n")) && !found.contains('^'), "{found}");
    }
}

#[test]
fn an_error_in_ir_text_also_names_the_front_ends_line() {
    let broken = "spirl 1\nfunc @f(%x: f32) {\n  loc \"blur.comp\":12:8\n  if %x { return }\n}";
    let done = spirl(Path::new("."), &["check", "-"], broken.as_bytes());
    let found = text(&done.stderr);
    assert!(
        found.contains("--> <stdin>:4:3") && found.contains("note: it comes from blur.comp:12:8"),
        "{found}"
    );
}

#[test]
fn a_name_gives_a_terminal_no_orders() {
    let kernel = divergent("", r#""\u{1b}]0;title\u{7}\nerror":2:16"#);
    let done = spirl(Path::new("."), &["check", "-"], kernel.as_bytes());
    assert!(text(&done.stderr).contains(r"--> \u{1b}]0;title\u{7}\nerror:2:16"), "{}", text(&done.stderr));
}
