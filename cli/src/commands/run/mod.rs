//! `spirl run`

mod data;
mod npy;

use std::borrow::Cow;
use std::fmt::Write;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spirl::run::{Buffer, Comparison, Device, Interpreter, Kernel, Key, Launch, Number, Output};
use spirl::{Error, ErrorKind};
use spirl_tasks::flags::{CompileFlags, PassFlags, Selection, Tuning};
use spirl_tasks::run::{RunFlags, key};
use spirl_tasks::{Failure, inert};

use crate::arguments::wrong_usage;
use crate::files::{self, Outputs, read_source};
use crate::flags::OneInput;
use crate::messages::{report, report_status};
use crate::stages::{Stages, Watching};
use crate::stats::Stats;
use crate::terminal::eprint;
use data::Data;

/// How many numbers to show of a buffer that was not asked for.
const SHOWN: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Job,
    #[command(flatten, next_help_heading = "Compiling")]
    passes: PassFlags,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    watching: Watching,
}

#[derive(clap::Args)]
struct Job {
    #[command(flatten)]
    input: OneInput,
    /// How many workgroups to run
    #[arg(short, long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = data::groups)]
    groups: [u32; 3],
    /// A buffer: its numbers as 1,2,3, or zeros:LENGTH, or @FILE for raw bytes or NumPy's .npy. A KEY is a
    /// name, a number, or SET.BINDING
    #[arg(short, long, value_name = "KEY=DATA", value_parser = data::buffer)]
    buffer: Vec<(Key, Data)>,
    /// A member of the push constants
    #[arg(short, long, value_name = "KEY=N[,N]", value_parser = data::push_constant)]
    push: Vec<(Key, Vec<Number>)>,
    /// The push constants: raw bytes, or a .npy file's numbers in the order of the members
    #[arg(long, value_name = "FILE")]
    push_file: Option<PathBuf>,
    /// A specialisation constant
    #[arg(short, long, value_name = "KEY=N", value_parser = data::specialization)]
    spec: Vec<(Key, Number)>,
    /// Print all of this buffer [default: the start of each writable one, unless any is saved]
    #[arg(long, value_name = "KEY", value_parser = key)]
    print: Vec<Key>,
    /// Save a buffer: as .npy if the name ends so, else as raw bytes
    #[arg(long, value_name = "KEY=FILE", value_parser = data::destination)]
    save: Vec<(Key, PathBuf)>,
    #[command(flatten)]
    running: RunFlags,
    /// Run N more times, and print the median of the device's times
    #[arg(long, value_name = "N", conflicts_with = "compare")]
    repeat: Option<NonZeroU32>,
    /// Run unoptimised and optimised (with -O, unless passes are given) on the interpreter, then on the
    /// device, and say who is at fault for a difference
    #[arg(long)]
    compare: bool,
    /// How far floats may differ in a comparison; 0 asks for equal bits [default: 0.0001]
    #[arg(long, value_name = "PART", requires = "compare", value_parser = data::tolerance)]
    tolerance: Option<f64>,
}

/// The shapes of the buffers that came from `.npy` files.
type Shapes = Vec<(Key, Vec<u64>)>;

pub fn run(Arguments { mut job, passes, tuning, watching }: Arguments) -> Result<(), Failure> {
    // `run` has flags of its own for the entry point and the constants.
    let stages = Stages { flags: CompileFlags { passes, tuning, selection: Selection::default() }, watching };
    job.check_saves()?;
    job.running.device.sanitize |= job.compare;
    let device = match job.running.device.open(Interpreter::new(), job.compare) {
        Err(failure) if failure.is_usage() => wrong_usage("run", failure.message()),
        device => device?,
    };
    let source = read_source(&job.input.path)?;
    let blame = |error| source.blame_op(error);
    let (launch, shapes) = job.launch()?;
    let mut kernel = job.running.kernel(&source, &stages.flags.passes.target)?;
    if !job.compare {
        let mut stats = Stats::default();
        kernel = stages.kernel(&source, &mut stats)?.map(|it| it.compiled_from(&kernel)).unwrap_or(kernel);
        stats.report();
    }
    report_status(&format!("running on {device}"));
    let (output, verdict) = if job.compare {
        let comparison = Comparison::new().interpreter(job.running.device.adjust(Interpreter::new()));
        let comparison = job.tolerance.into_iter().fold(comparison, Comparison::tolerance);
        let comparison = if device.is_interpreter() { comparison } else { comparison.device(&device) };
        let verdict = comparison.run(&kernel, &launch, &stages.or_speed()).map_err(blame)?;
        (verdict.reference.clone(), Some(verdict))
    } else {
        (device.run(&kernel, &launch).map_err(blame)?, None)
    };
    let is_good =
        output.reports().is_empty() && verdict.as_ref().is_none_or(|verdict| verdict.culprit.is_none());
    let mut text = job.results(&output)?;
    if let Some(count) = job.repeat {
        let time = median_time(&device, &kernel, &launch, count).map_err(blame)?;
        text += &format!("device time = {:.3} µs, the median of {count}\n", time.as_secs_f64() * 1e6);
    }
    text.extend(verdict.iter().map(|verdict| format!("{verdict}\n")));
    output.reports().iter().for_each(|fault| report(&blame(fault.clone().into())));
    match job.save.iter().any(|(_, path)| files::is_stdout(path)) {
        true => eprint(&text),
        false => files::write_text(Path::new("-"), &text)?,
    }
    let message = match output.reports().len() {
        _ if is_good => return job.save(&output, &shapes),
        0 => "the results differ".into(),
        1 => "the sanitiser found a fault".into(),
        count => format!("the sanitiser found {count} faults"),
    };
    Err(Error::new(ErrorKind::Invalid, message).into())
}

impl Job {
    /// Refuses what can be told of the files to save before the run.
    fn check_saves(&self) -> Result<(), Failure> {
        let paths = || self.save.iter().map(|(_, path)| &**path);
        if let Err(clash) = Outputs::new(paths()) {
            let [one, other] = clash.map(|at| format!("{}={}", self.save[at].0, self.save[at].1.display()));
            wrong_usage("run", &format!("--save {one} and --save {other} would write one file"));
        }
        for output in paths() {
            let mut inputs = self.push_file.iter().chain([&self.input.path]);
            inputs.try_for_each(|input| files::refuse_to_replace(input, output))?;
            files::refuse_terminal(output)?;
            if has_ending(output, "npz") {
                return Err(no_archives().into());
            }
        }
        Ok(())
    }

    fn launch(&self) -> Result<(Launch, Shapes), Failure> {
        let (mut launch, mut shapes) = (Launch::new(self.groups), Shapes::new());
        for (key, data) in self.buffer.iter().cloned() {
            launch = match data {
                Data::Numbers(numbers) => launch.numbers(key, numbers),
                Data::Zeros(length) => launch.zeros(key, length),
                Data::File(path) => match read_data(&path)? {
                    Contents::Array(array) => {
                        shapes.push((key.clone(), array.shape));
                        launch.packed(key, array.ty, array.bytes)
                    }
                    Contents::Bytes(bytes) => launch.buffer(key, &bytes),
                },
            };
        }
        if let Some(path) = &self.push_file {
            launch = match read_data(path)? {
                Contents::Array(array) => launch.push_packed(array.ty, array.bytes),
                Contents::Bytes(bytes) => launch.push_constants(&bytes),
            };
        }
        let launch = self
            .push
            .iter()
            .cloned()
            .fold(launch, |launch, (key, numbers)| launch.push_numbers(key, numbers));
        Ok((
            self.spec.iter().cloned().fold(launch, |launch, (key, number)| launch.specialize(key, number)),
            shapes,
        ))
    }

    /// What printf printed, then a line for each buffer.
    fn results(&self, output: &Output) -> Result<String, Error> {
        let mut text: String =
            output.printed().iter().map(|line| format!("{}\n", inert(line.trim_end_matches('\n')))).collect();
        for key in &self.print {
            show(&mut text, key, output.buffer(key)?, usize::MAX)?;
        }
        if self.print.is_empty() && self.save.is_empty() && !self.compare {
            let mut writable = output.buffers().iter().filter(|buffer| buffer.is_writable());
            writable.try_for_each(|buffer| show(&mut text, buffer.key(), buffer, SHOWN))?;
        }
        Ok(text)
    }

    /// Writes no file unless all can be made.
    fn save(&self, output: &Output, shapes: &Shapes) -> Result<(), Failure> {
        for (key, path) in &self.save {
            // Only the kernel knows which keys name one buffer.
            let own = output.buffer(key)?.key();
            for (other, data) in self.buffer.iter().filter(|(given, _)| given != own) {
                let Data::File(input) = data else { continue };
                let note = format!("it feeds buffer `{other}`, and only that may be saved to it");
                files::refuse_to_replace(input, path).map_err(|refusal| refusal.with_note(&note))?;
            }
        }
        let contents = |(key, path): &(Key, PathBuf)| {
            let buffer = output.buffer(key)?;
            let shape = shapes.iter().find(|(given, _)| given == buffer.key()).map(|(_, shape)| &shape[..]);
            if has_ending(path, "npy") {
                npy::write(buffer, shape).map(Cow::Owned)
            } else {
                Ok(buffer.bytes().into())
            }
        };
        let all = self.save.iter().map(contents).collect::<Result<Vec<_>, Error>>()?;
        let paths = self.save.iter().map(|(_, path)| &**path);
        files::write_all(&paths.zip(all.iter().map(|bytes| &**bytes)).collect::<Vec<_>>())
    }
}

/// Adds a line with the first `limit` numbers of a buffer.
fn show(text: &mut String, key: &Key, buffer: &Buffer, limit: usize) -> Result<(), Error> {
    let mut numbers = buffer.iter();
    *text += &format!("{key} = ");
    for (at, number) in numbers.by_ref().take(limit).enumerate() {
        // No number is longer.
        text.try_reserve(64).map_err(|error| files::io_error(&format!("print `{key}`"), &error.into()))?;
        let _ = write!(text, "{}{number}", if at > 0 { ", " } else { "" });
    }
    *text += &match numbers.count() {
        0 => "\n".into(),
        rest => format!(", ... ({} in all)\n", limit + rest),
    };
    Ok(())
}

/// The median of the device's times for `count` runs, each of which starts from the launch's own data.
fn median_time(
    device: &Device,
    kernel: &Kernel,
    launch: &Launch,
    count: NonZeroU32,
) -> Result<Duration, Error> {
    let loaded = device.load(kernel)?;
    let once = |_| Ok(device.submit([&loaded.bind(launch)?])?.time());
    let mut times = (0..count.get()).map(once).collect::<Result<Vec<_>, Error>>()?;
    times.sort();
    Ok((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2)
}

/// What a file of data holds.
enum Contents {
    Bytes(Vec<u8>),
    Array(npy::Array),
}

fn read_data(path: &Path) -> Result<Contents, Failure> {
    let contents = match files::read(path)? {
        bytes if npy::is_archive(&bytes) || has_ending(path, "npz") => Err(no_archives()),
        bytes if bytes.starts_with(npy::MAGIC) || has_ending(path, "npy") => {
            npy::read(bytes).map(Contents::Array)
        }
        bytes => Ok(Contents::Bytes(bytes)),
    };
    contents.map_err(|error| Failure::in_file(error, &files::input_name(path), None))
}

fn no_archives() -> Error {
    Error::new(ErrorKind::Unsupported, "a .npz file is an archive of arrays, and a buffer is one")
        .with_help("use a .npy file, as `numpy.save` writes and `unzip` finds in the archive")
}

fn has_ending(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted))
}
