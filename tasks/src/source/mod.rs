//! Inputs, and the errors that are about them.

mod front_end;

use spirl::{Error, ErrorKind, Input, Module, Place};

use crate::Failure;
use front_end::FrontEndFiles;
pub use front_end::set_source_folder;

/// An input, with the name that errors give it.
pub struct Source {
    pub name: String,
    pub input: Input,
    front_end: FrontEndFiles,
}

impl Source {
    pub fn new(name: String, bytes: &[u8]) -> Result<Self, Failure> {
        match Input::from_bytes(bytes) {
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

    /// The failure of a task that takes only another form.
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
