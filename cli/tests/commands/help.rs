//! `--help`, and the scripts that complete it in a shell.
#![cfg(unix)]

use super::{folder, folder_with, shell, spirl, text};

const BLUR: &str = "spirl 1
entry GLCompute @main
struct $Floats [Block] { array<f32, stride 4> offset 0 }
var @x: ptr<StorageBuffer, $Floats> [DescriptorSet(0), Binding(0)]
var @y: ptr<StorageBuffer, $Floats> [DescriptorSet(0), Binding(1)]
func @main() mode LocalSize(1, 1, 1) {
  %from = access_chain @x, 0, 0
  %to = access_chain @y, 0, 0
  %x = load %from
  %half = fmul %x, 0.5
  store %to, %half
}";
const LIBRARY: &str = "spirl 1\nfunc @one() -> u32 [LinkageAttributes(\"one\", Export)] { return 1 }";

#[test]
fn every_command_has_examples_and_they_work() {
    let folder = folder_with("examples", &[("blur.spirl", BLUR), ("library.spirl", LIBRARY)]);
    let setup = "spirl compile blur.spirl -o blur.spv && spirl compile blur.spv --out-dir shaders";
    assert!(shell(&folder, &format!("{setup} && spirl dis blur.spv -o blur.spvasm")).status.success());
    for (stage, model, mode) in [("vert", "Vertex", ""), ("frag", "Fragment", "mode OriginUpperLeft")] {
        let source = format!("spirl 1; entry {model} @main; func @main() {mode} {{}}");
        let output = format!("sky.{stage}.spv");
        assert!(spirl(&folder, &["compile", "-", "-o", &output], source.as_bytes()).status.success());
    }
    let help =
        |command: &[&str]| text(&spirl(&folder, &[command, &["--help"]].concat(), b"").stdout).to_owned();
    let top = help(&[]);
    let listed = top
        .lines()
        .skip_while(|&line| line != "Commands:")
        .skip(1)
        .map_while(|it| it.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"compile") && commands.contains(&"completions"), "{top}");
    for command in &commands {
        let page = help(&[command]);
        assert!(top.contains(page.lines().next().unwrap()), "{page}");
    }
    for page in commands.iter().map(|command| help(&[command])).chain([top.clone()]) {
        let examples: Vec<_> = page.lines().filter(|line| line.starts_with("  spirl ")).collect();
        assert!(!examples.is_empty(), "{page}");
        for example in examples {
            let done = shell(&folder, example);
            assert!(done.status.success(), "{example}: {}", text(&done.stderr));
        }
    }
}

#[test]
fn each_shell_gets_a_script_and_bash_completes_with_its() {
    let folder = folder("completions");
    for name in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let done = spirl(&folder, &["completions", name], b"");
        assert!(done.status.success() && text(&done.stdout).contains("target-env"), "{name}");
    }
    if spirl_testkit::tool("bash").is_some() {
        let complete = "COMP_WORDS=(spirl compile --out); COMP_CWORD=2; _spirl spirl --out compile";
        let line = format!(
            "spirl completions bash > script; bash -c '. ./script; {complete}; echo ${{COMPREPLY[*]}}'"
        );
        assert_eq!(text(&shell(&folder, &line).stdout), "--output --out-dir\n");
    }
}
