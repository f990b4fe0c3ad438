//! From the command line to a command: response files, the format of messages, help and wrong usage.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind::UnknownArgument};
use clap::{CommandFactory, FromArgMatches, ValueEnum};
use spirl_tasks::Failure;

use crate::commands::Command;
use crate::messages::{self, Format};
use crate::{examples, files, tools};

/// A GPU compiler middle-end for SPIR-V.
#[derive(clap::Parser)]
#[command(name = "spirl", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// How to write errors and warnings; json is an object a line, on standard error
    #[arg(long, global = true, value_name = "FORMAT", help_heading = "Messages")]
    message_format: Option<Format>,
    /// Let messages quote the source files in this folder that a module names
    #[arg(long, global = true, value_name = "DIR", help_heading = "Messages")]
    source_dir: Option<PathBuf>,
}

/// All commands and flags.
pub fn command() -> clap::Command {
    examples::added_to(Arguments::command())
}

/// The command to run, or nothing if help or the version was asked for, and has been shown.
pub fn parse(command_line: Vec<OsString>) -> Result<Option<Command>, Failure> {
    let (mut all, unread) = expanded(tools::arguments(command_line).into_iter());
    // One response file may be at fault, and another name the format.
    messages::set_format(format_among(&all));
    unread.map_or(Ok(()), Err)?;
    if all.get(1).is_some_and(|command| command == "opt") {
        match all.iter().any(|flag| flag == "-h" || flag == "--help") {
            true => all = vec!["spirl".into(), "opt".into(), "--help".into()],
            false => return Ok(Some(Command::Opt(tools::Arguments { all: all.split_off(2) }))),
        }
    }
    // Freeing the parser would be a tenth of its cost. The examples are added only if there is something to show.
    let matches = ManuallyDrop::new(Arguments::command()).try_get_matches_from_mut(&all);
    let matches = matches.or_else(|_| command().try_get_matches_from(&all));
    match matches.and_then(|mut matches| Arguments::from_arg_matches_mut(&mut matches)) {
        Ok(arguments) => {
            arguments.source_dir.into_iter().for_each(spirl_tasks::set_source_folder);
            Ok(Some(arguments.command))
        }
        Err(error) if error.use_stderr() => {
            let unknown = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            match unknown.filter(|flag| error.kind() == UnknownArgument && tools::is_opt_flag(flag)) {
                Some(flag) => wrong_usage(
                    "opt",
                    &format!("`{flag}` is a pass of spirv-opt, whose flags `spirl opt` takes"),
                ),
                None => refuse(&error),
            }
        }
        Err(help) => {
            let (stdout, text) = (Path::new("-"), help.render());
            let text = if files::shows_color(stdout) { text.ansi().to_string() } else { text.to_string() };
            files::write(stdout, text.as_bytes()).map(|()| None)
        }
    }
}

/// The last `--message-format`. It is found ahead of the parser, whose own errors follow it.
fn format_among(arguments: &[OsString]) -> Format {
    let mut flags =
        arguments.iter().map(|argument| argument.to_string_lossy()).take_while(|flag| flag != "--");
    let mut format = Format::Human;
    while let Some(flag) = flags.next() {
        let value = match flag.strip_prefix("--message-format") {
            Some("") => flags.next(),
            rest => rest.and_then(|rest| rest.strip_prefix('=')).map(Into::into),
        };
        format = value.and_then(|value| Format::from_str(&value, false).ok()).unwrap_or(format);
    }
    format
}

/// The arguments with each `@FILE` replaced by that file's lines, and the first such file that can't be read.
/// Nothing after `--` is touched.
fn expanded(given: impl Iterator<Item = OsString>) -> (Vec<OsString>, Option<Failure>) {
    let (mut all, mut unread, mut is_literal) = (Vec::new(), None, false);
    for (position, argument) in given.enumerate() {
        let file =
            argument.to_str().and_then(|text| text.strip_prefix('@')).filter(|_| position > 0 && !is_literal);
        let arguments = file.map(|file| lines(Path::new(file))).unwrap_or(Ok(vec![argument]));
        for argument in arguments.map_err(|failure| _ = unread.get_or_insert(failure)).unwrap_or_default() {
            is_literal |= argument == "--";
            // A level is always attached, so a bare `-O` must not take the next argument for one.
            all.push(if argument == "-O" && !is_literal { "-Ospeed".into() } else { argument });
        }
    }
    (all, unread)
}

fn lines(path: &Path) -> Result<Vec<OsString>, Failure> {
    let text = files::read_text(path)?;
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    // Windows copies a path with quotes around it.
    Ok(lines
        .map(|line| line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(line).into())
        .collect())
}

/// Says that a subcommand was used wrongly, as clap would, and exits with 2.
pub fn wrong_usage(subcommand: &str, message: &str) -> ! {
    let mut command = command();
    command.build();
    let mut command = command.find_subcommand(subcommand).unwrap_or(&command).clone();
    refuse(&command.error(clap::error::ErrorKind::ArgumentConflict, spirl_tasks::inert(message)))
}

fn refuse(error: &clap::Error) -> ! {
    messages::report_wrong_usage(error);
    std::process::exit(2)
}
