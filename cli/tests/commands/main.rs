//! The `spirl` command, run as a user runs it.

mod assembly;
mod compile;
mod files;
mod help;
mod interface;
mod messages;
mod ops;
mod reduce;
mod run;
mod terminal;
mod validate;
mod view;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

fn start(folder: &Path, arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirl"));
    command.current_dir(folder).args(arguments).env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(mut child: Child, input: &[u8]) -> Output {
    // A command that fails early doesn't read its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

fn spirl(folder: &Path, arguments: &[&str], input: &[u8]) -> Output {
    finish(start(folder, arguments), input)
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("commands").join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn folder_with(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = folder(name);
    for (name, contents) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), contents).unwrap();
    }
    folder
}

/// Runs a line of `sh` in which `spirl` is the command.
#[cfg(unix)]
fn shell(folder: &Path, line: &str) -> Output {
    let binaries = Path::new(env!("CARGO_BIN_EXE_spirl")).parent().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("PATH=\"$0:$PATH\"; {line}")]).arg(binaries);
    command.current_dir(folder).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}
