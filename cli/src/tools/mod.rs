//! The command lines of SPIRV-Tools: `spirl opt`, and the binary under the names of those tools.

mod opt;
mod opt_flags;

use std::ffi::OsString;
use std::path::Path;

pub use opt::{Arguments, run as opt};
pub use opt_flags::is_flag as is_opt_flag;

/// A tool whose flags a command of spirl has, but for those that are mended here.
struct Tool {
    name: &'static str,
    command: &'static str,
    /// The output that it writes if none is named.
    output: Option<&'static str>,
    /// Its flags that change nothing here.
    idle: &'static [&'static str],
}

const TOOLS: [Tool; 5] = [
    Tool { name: "spirv-opt", command: "opt", output: None, idle: &[] },
    Tool { name: "spirv-val", command: "val", output: None, idle: &[] },
    Tool { name: "spirv-as", command: "as", output: Some("out.spv"), idle: &[] },
    Tool {
        name: "spirv-dis",
        command: "dis",
        output: None,
        idle: &["--nested-indent", "--reorder-blocks", "--comment", "--offsets"],
    },
    Tool {
        name: "spirv-link",
        command: "link",
        output: Some("out.spv"),
        idle: &["--verify-ids", "--use-highest-version"],
    },
];

/// The arguments of this process. Under a tool's name, they are those of the command that stands for it.
pub fn arguments(mut all: Vec<OsString>) -> Vec<OsString> {
    let name = all.first().and_then(|program| Path::new(program).file_stem());
    let Some(tool) = TOOLS.iter().find(|tool| name.is_some_and(|name| name == tool.name)) else { return all };
    let mut given = all.split_off(1);
    if given.iter().any(|argument| argument == "--version") {
        return vec!["spirl".into(), "--version".into()];
    }
    given.retain(|argument| !tool.idle.iter().any(|flag| argument == flag));
    if tool.command == "link" {
        // There it says only how to read the inputs, and the version stays.
        take_value(&mut given, "--target-env");
    }
    if matches!(tool.command, "as" | "dis") {
        let mut rest = given.clone();
        ["-o", "--target-env"].into_iter().for_each(|flag| _ = take_value(&mut rest, flag));
        if rest.iter().all(|argument| argument != "-" && argument.as_encoded_bytes().starts_with(b"-")) {
            given.push("-".into());
        }
    }
    if let Some(output) = tool.output.filter(|_| !take_value(&mut given.clone(), "-o")) {
        given.extend(["-o".into(), output.into()]);
    }
    ["spirl".into(), tool.command.into()].into_iter().chain(given).collect()
}

/// Removes a flag with its value, and says whether it was there.
fn take_value(arguments: &mut Vec<OsString>, flag: &str) -> bool {
    let found =
        arguments.iter().position(|argument| argument.as_encoded_bytes().starts_with(flag.as_bytes()));
    let Some(at) = found else { return false };
    let count = if arguments[at] == flag { 2 } else { 1 };
    arguments.drain(at..arguments.len().min(at + count));
    true
}
