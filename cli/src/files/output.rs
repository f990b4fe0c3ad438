//! What may be written where: nothing that a terminal can't show.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use spirl::{Error, ErrorKind};
use spirl_tasks::{Failure, inert};

use super::{io_error, is_standard, write};

pub fn create_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| io_error(&format!("create {}", path.display()), &error).into())
}

/// Whether text written to `path` should be coloured.
pub fn shows_color(path: &Path) -> bool {
    is_standard(path) && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Whether `path` leads to a terminal, as `-` and `/dev/tty` may.
pub fn is_terminal(path: &Path) -> bool {
    if is_standard(path) {
        return io::stdout().is_terminal();
    }
    // Opening a named pipe would end its reader's input.
    #[cfg(unix)]
    if fs::metadata(path).is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_char_device(&it.file_type())) {
        return fs::File::options().write(true).open(path).is_ok_and(|device| device.is_terminal());
    }
    false
}

/// Refuses to write a binary to a terminal.
pub fn refuse_terminal(path: &Path) -> Result<(), Error> {
    if is_terminal(path) {
        Err(Error::new(ErrorKind::Io, "a binary can't be shown on a terminal"))
    } else {
        Ok(())
    }
}

/// Little-endian on every machine, so that the bytes don't depend on it.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn write_words(path: &Path, words: &[u32]) -> Result<(), Failure> {
    refuse_terminal(path)
        .map_err(|error| error.with_help("name a file after -o, or pipe the output to `spirl dis -`"))?;
    write(path, &bytes_of(words))
}

/// Writes text that may quote a module. Only a terminal gets its control characters spelled out.
pub fn write_text(path: &Path, text: &str) -> Result<(), Failure> {
    let text = if is_terminal(path) { &inert(text) } else { text };
    write(path, text.as_bytes())
}
