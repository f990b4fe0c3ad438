//! Writes several outputs: all of them whole, or none.
//!
//! A file is written beside its place, and then renamed. What is not a file is written where it is.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use spirl_tasks::Failure;

use super::overlap::refuse_to_replace_protected;
use super::{io_error, is_standard};
use crate::interrupt::Hold;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// What a path leads to.
pub(super) enum Destination {
    Stdout,
    Stderr,
    /// A device, a pipe or an open descriptor, which a rename would remove or miss.
    Stream,
    /// The file at the end of any links, and its permissions if it exists.
    File(PathBuf, Option<fs::Permissions>),
}

/// Writes a file whole, or leaves it as it was. A reader that closes the pipe early is no failure.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_all(&[(path, bytes)])
}

/// As [`write`], and no file changes unless every output could be written.
pub fn write_all(outputs: &[(&Path, &[u8])]) -> Result<(), Failure> {
    let failure = |path: &Path, error: io::Error| -> Failure {
        let name = if is_standard(path) { "standard output".into() } else { path.display().to_string() };
        io_error(&format!("write {name}"), &error).into()
    };
    outputs.iter().try_for_each(|(path, _)| refuse_to_replace_protected(path))?;
    let found = outputs.iter().map(|&(path, _)| destination(path).map_err(|error| failure(path, error)));
    let (mut files, found) = (Vec::new(), found.collect::<Result<Vec<_>, _>>()?);
    // Streams go first. One may block for ever, and Ctrl-C must work then.
    for (&(path, bytes), destination) in outputs.iter().zip(found) {
        let written = match destination {
            Destination::Stdout => write_stdout(bytes),
            Destination::Stderr => io::stderr().write_all(bytes),
            Destination::Stream => {
                fs::File::options().append(true).open(path).and_then(|mut it| it.write_all(bytes))
            }
            Destination::File(target, permissions) => {
                files.push((path, bytes, target, permissions));
                continue;
            }
        };
        written.or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(failure(path, error)) }
        })?;
    }
    let drafts = files.into_iter().map(|(path, bytes, target, permissions)| {
        Draft::new(target, bytes, permissions)
            .map(|draft| (path, draft))
            .map_err(|error| failure(path, error))
    });
    let mut drafts = drafts.collect::<Result<Vec<_>, _>>()?;
    // A rename can fail too, so what each but the last replaces is kept until all are done.
    let kept = drafts
        .iter()
        .rev()
        .skip(1)
        .rev()
        .map(|(path, draft)| Draft::of_old(&draft.target).map_err(|error| failure(path, error)));
    let kept = kept.collect::<Result<Vec<_>, _>>()?;
    for (at, (path, draft)) in drafts.iter_mut().enumerate() {
        if let Err(error) = draft.commit() {
            kept.into_iter().take(at).rev().for_each(Draft::restore);
            return Err(failure(path, error));
        }
    }
    Ok(())
}

/// Whether `path` leads to standard output, as `-` and `/dev/stdout` do.
pub fn is_stdout(path: &Path) -> bool {
    matches!(destination(path), Ok(Destination::Stdout))
}

pub(super) fn destination(path: &Path) -> io::Result<Destination> {
    if is_standard(path) {
        return Ok(Destination::Stdout);
    }
    let (path, entry) = follow(path)?;
    match (descriptor(&path), entry) {
        (Some(1), _) => Ok(Destination::Stdout),
        (Some(2), _) => Ok(Destination::Stderr),
        (Some(_), _) => Ok(Destination::Stream),
        (_, Some(entry)) if entry.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        (_, Some(entry)) if !entry.is_file() => Ok(Destination::Stream),
        (_, Some(entry)) if entry.permissions().readonly() => Err(io::ErrorKind::PermissionDenied.into()),
        (_, entry) => Ok(Destination::File(path, entry.map(|entry| entry.permissions()))),
    }
}

/// Follows links as far as a descriptor or their end, and gives what is there, which may be nothing yet.
pub(super) fn follow(path: &Path) -> io::Result<(PathBuf, Option<fs::Metadata>)> {
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        match fs::symlink_metadata(&path) {
            Ok(entry) if entry.is_symlink() && descriptor(&path).is_none() => {
                path = path.with_file_name(fs::read_link(&path)?)
            }
            entry => return Ok((path, entry.ok())),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// The descriptor that a path such as `/dev/fd/1` stands for. A shell may have opened it to append.
fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = fs::canonicalize(path.parent()?).ok()?;
    let is_ours = |name| fs::canonicalize(name).is_ok_and(|ours| ours == folder);
    (is_ours("/dev/fd") || is_ours("/proc/self/fd")).then_some(number)
}

fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    // On Windows this makes the console understand colours. Elsewhere the bytes pass as they are.
    let mut stdout: Box<dyn Write> = match io::stdout().is_terminal() {
        true => Box::new(anstream::AutoStream::always(io::stdout().lock())),
        false => Box::new(io::stdout().lock()),
    };
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

/// A file that waits to take another's place. It is removed if it never does.
struct Draft {
    path: Option<PathBuf>,
    target: PathBuf,
    _hold: Hold,
}

impl Draft {
    fn new(target: PathBuf, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<Self> {
        let (path, hold) = (beside(&target), Hold::new()?);
        let mut file = fs::File::create_new(&path)?;
        let draft = Self { path: Some(path), target, _hold: hold };
        permissions.map_or(Ok(()), |old| file.set_permissions(old))?;
        file.write_all(bytes).map(|()| draft)
    }

    /// What is at `target` now, which may be nothing.
    fn of_old(target: &Path) -> io::Result<Self> {
        let (path, hold) = (target.exists().then(|| beside(target)), Hold::new()?);
        let draft = Self { path, target: target.to_owned(), _hold: hold };
        // Some file systems have no links.
        let keep = |path| fs::hard_link(target, path).or_else(|_| fs::copy(target, path).map(drop));
        draft.path.as_ref().map_or(Ok(()), keep)?;
        Ok(draft)
    }

    /// Puts back what was there. An old file that can't be put back stays under its other name.
    fn restore(mut self) {
        match &self.path {
            Some(path) if fs::rename(path, &self.target).is_err() => self.path = None,
            Some(_) => {}
            None => _ = fs::remove_file(&self.target),
        }
    }

    fn commit(&mut self) -> io::Result<()> {
        self.path.iter().try_for_each(|path| fs::rename(path, &self.target)).map(|()| self.path = None)
    }
}

/// A new name in the same folder, since a rename can't cross file systems.
fn beside(target: &Path) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    target.with_file_name(format!(
        ".spirl-{}-{}.tmp",
        std::process::id(),
        COUNT.fetch_add(1, Ordering::Relaxed)
    ))
}

impl Drop for Draft {
    fn drop(&mut self) {
        // The error that led here is the one to report.
        self.path.iter().for_each(|path| _ = fs::remove_file(path));
    }
}
