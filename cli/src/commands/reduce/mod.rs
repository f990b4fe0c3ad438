//! `spirl reduce`

mod process;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use spirl::{Error, ErrorKind, Input, Module, Options};
use spirl_tasks::Failure;

use crate::files::{bytes_of, io_error, is_standard, is_terminal, refuse_terminal, write, write_text};
use crate::flags::OneInput;
use crate::interrupt::Hold;
use crate::messages::report_status;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: OneInput,
    /// Where to write the smallest module so far, in the form that IN has, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The test holds if the command prints this, whatever its exit status
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    expect: Option<String>,
    /// Stop a command that takes longer, and count the test as not holding
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// The test, which holds if it exits with 0. It gets a module's file in place of {}, or else last
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("expected a number above 0, and at most 1000000")
}

/// Why a test does not hold.
type Miss = String;

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let source = arguments.input.read_for(&arguments.output)?;
    let module = source.module()?;
    let mut best = encode(&module, &source.input).map_err(|error| source.blame_op(error))?;
    if source.input.text().is_none() {
        refuse_terminal(&arguments.output)?;
    }
    let is_stream = is_standard(&arguments.output) || is_terminal(&arguments.output);
    // The folder is dropped first, so an interrupt leaves nothing of it.
    let made = Hold::new().and_then(|hold| Ok((tempfile::tempdir()?, hold)));
    let scratch = made.map_err(|error| io_error("make a temporary folder", &error))?;
    let file = scratch.0.path().join(match source.input {
        Input::Binary(_) => "module.spv",
        Input::Assembly(_) => "module.spvasm",
        _ => "module.spirl",
    });
    if let Err(miss) = arguments.test(&file, &best)? {
        let error = Error::new(ErrorKind::Misuse, format!("the test does not hold to begin with: {miss}"))
            .with_note("the command gets the module as spirl writes it, after reading it")
            .with_help("it must exit with 0, or print the text of --expect");
        return Err(source.blame(error));
    }

    let (mut runs, mut failure) = (1, None);
    let mut attempt = |candidate: &Module| -> Result<bool, Failure> {
        let Ok(bytes) = encode(candidate, &source.input) else { return Ok(false) };
        if bytes != best {
            runs += 1;
            if arguments.test(&file, &bytes)?.is_err() {
                return Ok(false);
            }
            best = bytes;
        }
        // A run that is interrupted leaves what it has found.
        if !is_stream {
            write(&arguments.output, &best)?;
        }
        Ok(true)
    };
    let reduced = spirl::reduce(&module, |candidate| {
        failure.is_none() && attempt(candidate).map_err(|error| failure = Some(error)) == Ok(true)
    });
    drop(scratch);
    failure.map_or(Ok(()), Err)?;
    let (before, after) = (module.op_count(), reduced?.op_count());
    report_status(&format!("reduced from {before} ops to {after}, in {runs} runs of the test"));
    match source.input.text() {
        _ if !is_stream => Ok(()),
        Some(_) => write_text(&arguments.output, &String::from_utf8_lossy(&best)),
        None => write(&arguments.output, &best),
    }
}

/// The module in the form that `like` has.
fn encode(module: &Module, like: &Input) -> Result<Vec<u8>, Error> {
    let words = || spirl::compile(&mut module.clone(), &Options::new());
    Ok(match like {
        Input::Binary(_) => bytes_of(&words()?),
        Input::Assembly(_) => spirl::disassemble(&words()?)?.into_bytes(),
        _ => spirl::text::print(module).into_bytes(),
    })
}

impl Arguments {
    fn test(&self, file: &Path, bytes: &[u8]) -> Result<Result<(), Miss>, Error> {
        fs::write(file, bytes).map_err(|error| io_error("write a temporary file", &error))?;
        let task = format!("run `{}`", self.command[0].display());
        self.run_command(file).map_err(|error| io_error(&task, &error))
    }

    fn run_command(&self, file: &Path) -> io::Result<Result<(), Miss>> {
        let (mut command, rest) = (Command::new(&self.command[0]), &self.command[1..]);
        command.args(rest.iter().map(|argument| if argument == "{}" { file.as_os_str() } else { argument }));
        if rest.iter().all(|argument| argument != "{}") {
            command.arg(file);
        }
        // Unlike a pipe, a file never fills up, and no process that the command leaves behind holds it open.
        let log = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        let stream = || -> io::Result<Stdio> {
            Ok(if self.expect.is_some() {
                File::options().append(true).open(&log)?.into()
            } else {
                Stdio::null()
            })
        };
        command.stdin(Stdio::null()).stdout(stream()?).stderr(stream()?);
        let Some(status) = process::run_within(&mut command, self.timeout)? else {
            return Ok(Err(format!("the command took over {} seconds", self.timeout.as_secs_f64())));
        };
        Ok(match &self.expect {
            Some(text) if String::from_utf8_lossy(&fs::read(&log)?).contains(text) => Ok(()),
            Some(text) => Err(format!("the command did not print `{text}`")),
            None if status.success() => Ok(()),
            None => Err(format!("the command ended with {status}")),
        })
    }
}
