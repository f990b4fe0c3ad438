//! What the tests of spirl share: outside tools as judges, and saying what was skipped for want of one.
//!
//! Tools are looked for on `PATH`. `scripts/test` puts them there, and sets `SPIRL_REQUIRE_TOOLS`
//! when it has them all, which turns any skip into a failure.

mod mutant;
mod validate;

pub use mutant::mutant;
pub use validate::{validate, verdict, verdicts_on_mutant};

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

/// The first year whose SPIRV-Tools know all that the tests use. `scripts/test` has it too.
const RECENT_YEAR: u32 = 2026;

/// Says, once in a process, that something was not tested.
///
/// # Panics
///
/// If `SPIRL_REQUIRE_TOOLS` is set.
#[track_caller]
pub fn skip(what: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let required = std::env::var_os("SPIRL_REQUIRE_TOOLS").is_some_and(|value| !value.is_empty());
    assert!(!required, "SPIRL_REQUIRE_TOOLS is set, and this would be skipped: {what}");
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(what.to_owned()) {
        // The test harness hides what `eprintln!` prints in a test that passes.
        let _ = writeln!(std::io::stderr(), "\nskipped: {what}");
    }
}

/// A command for a program on `PATH`. If there is none, that is reported as a [`skip`].
#[track_caller]
pub fn tool(name: &str) -> Option<Command> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::split_paths(&folders).map(|folder| folder.join(&file)).find(|path| path.is_file());
    if path.is_none() {
        skip(&format!("what needs `{name}`, which is not on PATH (scripts/test installs it)"));
    }
    path.map(Command::new)
}

/// As [`tool`], for a test that needs today's extensions or exact output from SPIRV-Tools or glslang.
#[track_caller]
pub fn recent_tool(name: &str) -> Option<Command> {
    let command = tool(name)?;
    if !tools_are_recent() {
        skip(&format!("what needs a `{name}` of {RECENT_YEAR} or later"));
        return None;
    }
    Some(command)
}

/// Runs a command to its end with this standard input.
pub fn output_with_input(mut command: Command, input: &[u8]) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("can't start {command:?}: {error}"));
    let mut stdin = child.stdin.take().expect("it is piped");
    std::thread::scope(|scope| {
        // A tool that refuses its arguments closes the pipe early, and its exit status tells.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().expect("the child can be waited for")
    })
}

fn tools_are_recent() -> bool {
    static RECENT: OnceLock<bool> = OnceLock::new();
    let year = || -> Option<u32> {
        let version = Command::new("spirv-val").arg("--version").output().ok()?.stdout;
        let version = String::from_utf8_lossy(&version);
        version.strip_prefix("SPIRV-Tools ")?.trim_start_matches('v').get(..4)?.parse().ok()
    };
    *RECENT.get_or_init(|| year().is_some_and(|year| year >= RECENT_YEAR))
}
