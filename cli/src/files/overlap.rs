//! Refuses an output that would replace an input or another output, under whatever name it reaches it.
//!
//! An output is renamed into place, so it is the place that counts: another hard link keeps the old file.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use spirl::{Error, ErrorKind, Input};
use spirl_tasks::{Failure, Source};

use super::replace::{Destination, destination, follow};
use super::{input_name, is_standard};

/// The response files and grammars that have been read.
static SETTINGS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on, no output may replace this file.
pub(super) fn protect(path: &Path) {
    SETTINGS.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
}

pub(super) fn refuse_to_replace_protected(output: &Path) -> Result<(), Failure> {
    let settings = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    settings.iter().try_for_each(|input| refuse_to_replace(input, output))
}

/// Refuses an output that is the input, which would be lost.
pub fn refuse_to_replace(input: &Path, output: &Path) -> Result<(), Failure> {
    let is_lost = match is_standard(input) {
        _ if is_standard(output) || !output.is_file() => false,
        true => is_open_as(std::io::stdin(), output),
        false => {
            fs::canonicalize(input).is_ok_and(|input| fs::canonicalize(output).is_ok_and(|it| it == input))
        }
    };
    if is_lost { Err(loss_of(input)) } else { Ok(()) }
}

/// As [`refuse_to_replace`], but a binary may be compiled in place.
pub fn refuse_to_replace_text(source: &Source, input: &Path, output: &Path) -> Result<(), Failure> {
    match source.input {
        Input::Binary(_) => Ok(()),
        _ => refuse_to_replace(input, output)
            .map_err(|refusal| refusal.with_note("only a binary is compiled in place")),
    }
}

fn loss_of(input: &Path) -> Failure {
    let error = Error::new(ErrorKind::Misuse, "the output would replace this input");
    Failure::in_file(error.with_help("write to another file"), &input_name(input), None)
}

/// The files that several outputs go to, each with the index of its output.
#[derive(Default)]
pub struct Outputs {
    places: HashMap<PathBuf, usize>,
    /// Resolving a folder takes a call for each of its parts.
    folders: HashMap<PathBuf, PathBuf>,
    replaces_any: bool,
}

impl Outputs {
    /// Fails with the indices of two outputs of which one would be lost. Streams take any number.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<Self, [usize; 2]> {
        let (mut outputs, mut to_stdout, mut old_files) = (Self::default(), None, Vec::new());
        for (at, path) in paths.into_iter().enumerate() {
            match destination(path) {
                Ok(Destination::Stdout) => to_stdout = Some(at),
                Ok(Destination::File(file, old)) => {
                    old_files.extend(old.map(|_| (at, path)));
                    let place = outputs.place(&file);
                    if let Some(first) = outputs.places.insert(place, at) {
                        return Err([first, at]);
                    }
                }
                // Writing it will say what is wrong, if anything is.
                _ => {}
            }
        }
        outputs.replaces_any = !old_files.is_empty();
        let redirected = |first| {
            old_files.iter().find(|(_, path)| is_open_as(std::io::stdout(), path)).map(|&(at, _)| [first, at])
        };
        to_stdout.and_then(redirected).map_or(Ok(outputs), Err)
    }

    /// For inputs that have an output each, in the same order: refuses one that another's output would replace.
    pub fn refuse_to_cross<'a>(mut self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
        if !self.replaces_any {
            return Ok(());
        }
        for (at, input) in inputs.into_iter().enumerate() {
            let Ok((file, Some(_))) = follow(input) else { continue };
            let place = self.place(&file);
            if self.places.get(&place).is_some_and(|&output| output != at) {
                return Err(loss_of(input));
            }
        }
        Ok(())
    }

    /// One name for a file that is no link, whether or not it exists.
    fn place(&mut self, file: &Path) -> PathBuf {
        let folder = file.parent().unwrap_or(file);
        let resolve = || fs::canonicalize(Path::new(".").join(folder)).unwrap_or_else(|_| folder.into());
        let folder = self.folders.entry(folder.into()).or_insert_with(resolve);
        let place = folder.join(file.file_name().unwrap_or_default());
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        if ignores_case { place.to_string_lossy().to_lowercase().into() } else { place }
    }
}

/// Whether the shell has opened this file as a standard stream.
#[cfg(unix)]
fn is_open_as(stream: impl std::os::fd::AsFd, file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |metadata: std::io::Result<fs::Metadata>| metadata.ok().map(|it| (it.dev(), it.ino()));
    let open = identity(stream.as_fd().try_clone_to_owned().and_then(|it| fs::File::from(it).metadata()));
    open.is_some() && open == identity(fs::metadata(file))
}

#[cfg(not(unix))]
fn is_open_as<Stream>(_: Stream, _: &Path) -> bool {
    false
}
