//! Reading inputs.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use spirl::{Error, ErrorKind, Input, Module, Place, decode_text};

use super::front_end::FrontEndFiles;
use super::{io_error, is_standard};
use crate::failure::Failure;

/// An input, with the name that errors give it.
pub struct Source {
    pub name: String,
    pub input: Input,
    front_end: FrontEndFiles,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let name = input_name(path);
        match Input::from_bytes(&read_up_to(path, Input::MAX_BYTES as u64 + 1)?) {
            Ok(input) => Ok(Self { name, input, front_end: FrontEndFiles::default() }),
            Err(error) => Err(Failure::in_file(error, &name, None)),
        }
    }

    /// An error about this input, which will be shown with its name and the line at fault.
    pub fn blame(&self, error: Error) -> Failure {
        let front_ends = match error.place() {
            Some(Place::Source { file, .. }) => self.front_end.text(file, &self.input),
            _ => return Failure::in_file(error, &self.name, self.input.text()),
        };
        Failure::in_file(error, &self.name, front_ends.as_deref())
    }

    /// As [`Self::blame`], for an error from the module, whose place in assembly is still a word's offset.
    pub fn blame_op(&self, error: Error) -> Failure {
        self.blame(self.input.locate(error))
    }

    pub fn module(&self) -> Result<Module, Failure> {
        self.input.to_module(None).map_err(|error| self.blame(error))
    }

    /// The failure of a command that takes only another form.
    pub fn is_not(&self, wanted: &str) -> Failure {
        let (found, help) = match self.input {
            Input::Binary(_) => ("a SPIR-V binary", "`spirl dis` prints it as assembly"),
            Input::Assembly(_) => ("text", "`spirl as` turns assembly into a binary"),
            _ => ("IR text", "`spirl compile` turns it into a binary"),
        };
        self.blame(
            Error::new(ErrorKind::Unsupported, format!("expected {wanted}, found {found}")).with_help(help),
        )
    }
}

pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_up_to(path, u64::MAX)
}

/// Reads a file of settings, which no output may then replace.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    super::overlap::protect(path);
    decode_text(&read(path)?).map_err(|error| Failure::in_file(error, &input_name(path), None))
}

/// Stops after `limit` bytes, so that an endless input ends too.
fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    let all_of = |source: &mut dyn Read, size: u64| {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size.min(limit) as usize)?;
        source.take(limit).read_to_end(&mut bytes).map(|_| bytes)
    };
    let of_file = |mut file: fs::File| {
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        all_of(&mut file, size)
    };
    let bytes =
        if is_standard(path) { all_of(&mut io::stdin(), 0) } else { fs::File::open(path).and_then(of_file) };
    let name = input_name(path);
    bytes.map_err(|error| Failure::in_file(io_error(&format!("read {name}"), &error), &name, None))
}
