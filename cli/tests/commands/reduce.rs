//! `spirl reduce`, with spirl's other commands as its tests.

use super::{folder, spirl, text};
use std::fs;

const SPIRL: &str = env!("CARGO_BIN_EXE_spirl");

const KERNEL: &str = "spirl 1
entry GLCompute @main
struct $Data [Block] { array<u32, stride 4> offset 0 }
var @data: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(0)]
func @share(%a: u32) -> u32 {
  %b = udiv 100, %a
  return %b
}
func @main() mode LocalSize(1, 1, 1) {
  %p = access_chain @data, 0, 0
  %x = load %p
  %small = ult %x, 9
  if %small { return }
  %y = call @share(%x)
  store %p, %y
  return
}";

#[test]
fn what_the_command_prints_decides_and_the_form_is_kept() {
    let folder = folder("reduce; $(not a shell)");
    fs::write(folder.join("in.spirl"), KERNEL).unwrap();
    assert!(spirl(&folder, &["compile", "in.spirl", "-o", "in.spv"], b"").status.success());
    assert!(spirl(&folder, &["dis", "in.spv", "-o", "in.spvasm"], b"").status.success());
    for (input, start) in
        [("in.spirl", &b"spirl 1"[..]), ("in.spv", &[3, 2, 0x23, 7]), ("in.spvasm", b"; SPIR-V")]
    {
        let test = ["--expect", "udiv", "--", SPIRL, "print", "{}", "-o", "-"];
        let output = spirl(&folder, &[&["reduce", input, "-o", "small"], &test[..]].concat(), b"");
        // The division, its function's `return`, and the entry point's.
        assert!(text(&output.stderr).contains(" ops to 3, in "), "{}", text(&output.stderr));
        assert!(fs::read(folder.join("small")).unwrap().starts_with(start));
        let printed = spirl(&folder, &["print", "small"], b"").stdout;
        assert!(text(&printed).contains("udiv") && !text(&printed).contains("var "), "{}", text(&printed));
    }
}

#[test]
fn the_exit_status_decides_and_the_file_comes_last() {
    let output = spirl(
        &folder("reduce by status"),
        &["reduce", "-", "-o", "-", "--", SPIRL, "check"],
        KERNEL.as_bytes(),
    );
    assert!(output.status.success(), "{}", text(&output.stderr));
    assert!(text(&output.stdout).ends_with("{\n  return\n}\n"), "{}", text(&output.stdout));
}

#[test]
fn a_test_that_never_held_leaves_the_output_alone() {
    let folder = folder("reduce in vain");
    fs::write(folder.join("out"), "old").unwrap();
    let mut cases = vec![
        (vec!["--", SPIRL, "dis"], "the command ended with"),
        (vec!["--expect", "fmul", "--", SPIRL, "print"], "did not print `fmul`"),
        (vec!["--", "./no-such-program"], "can't run `./no-such-program`"),
    ];
    if cfg!(unix) {
        cases.push((vec!["--timeout", "0.1", "--", "tail", "-f"], "took over 0.1 seconds"));
    }
    for (test, complaint) in cases {
        let output = spirl(&folder, &[&["reduce", "-", "-o", "out"], &test[..]].concat(), KERNEL.as_bytes());
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains(complaint), "{}", text(&output.stderr));
        assert_eq!(fs::read(folder.join("out")).unwrap(), b"old");
    }
    assert_eq!(spirl(&folder, &["reduce", "-", "-o", "out"], b"").status.code(), Some(2));
}

#[test]
#[cfg(unix)]
fn what_a_stopped_test_has_started_is_stopped_too() {
    use std::io::Read;
    use std::process::Command;

    let folder = folder("reduce with a script");
    fs::write(folder.join("in.spirl"), KERNEL).unwrap();
    assert!(Command::new("mkfifo").arg(folder.join("pipe")).status().unwrap().success());
    // The pipe ends when the inner shell and its `sleep` are gone.
    let script = "(sleep 60; echo survived) > pipe & wait";
    for (timeout, is_interrupted) in [("2", false), ("100", true)] {
        let line = ["reduce", "in.spirl", "-o", "out", "--timeout", timeout, "--", "sh", "-c", script];
        let mut child = super::start(&folder, &line);
        let mut pipe = fs::File::open(folder.join("pipe")).unwrap();
        if is_interrupted {
            let stop = format!("kill {}", child.id());
            assert!(Command::new("sh").args(["-c", &stop]).status().unwrap().success());
        }
        let mut heard = String::new();
        pipe.read_to_string(&mut heard).unwrap();
        assert_eq!((&*heard, child.wait().unwrap().success()), ("", false));
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_the_test_s_command_and_leaves_no_folder() {
    let folder =
        super::folder_with("reduce interrupted", &[("k.spirl", super::compile::KERNEL), ("tmp/kept", "")]);
    let line =
        "TMPDIR=$PWD/tmp exec spirl reduce k.spirl -o out.spirl -- sh -c 'kill -TERM $PPID; sleep 1000'";
    assert_eq!(super::shell(&folder, line).status.code(), None);
    assert_eq!(std::fs::read_dir(folder.join("tmp")).unwrap().count(), 1);
}
