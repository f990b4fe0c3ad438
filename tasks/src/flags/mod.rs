//! The options of each task. A field's comment is its line in `--help`, and in Python's type stubs.

mod assembly;
mod compile;
mod host;
mod link;
mod tailoring;
mod target;
mod tuning;
mod validate;

pub use assembly::{AssembleFlags, DisassembleFlags};
pub use compile::{CompileFlags, PassFlags, PrepareFlags, level};
pub use host::HostFlags;
pub use link::LinkFlags;
pub use tailoring::{Safety, Selection, default_values};
pub use target::TargetFlags;
pub use tuning::Tuning;
pub use validate::ValidateFlags;
