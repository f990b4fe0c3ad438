//! Inputs and outputs. `-` is standard input or output.

mod input;
mod output;
mod overlap;
mod replace;

pub use input::*;
pub use output::*;
pub use overlap::{Outputs, refuse_to_replace, refuse_to_replace_text};
pub use replace::{is_stdout, write, write_all};

use spirl::{Error, ErrorKind};

pub fn is_standard(path: &std::path::Path) -> bool {
    path.as_os_str() == "-"
}

pub fn io_error(task: &str, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("can't {task}: {error}"))
}
