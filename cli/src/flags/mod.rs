//! The groups of arguments that several commands take.

mod grammar;
mod host;
mod inputs;
mod tailoring;
mod target;
mod tuning;

pub use grammar::GrammarFiles;
pub use host::HostFlags;
pub use inputs::{Inputs, OneInput};
pub use tailoring::{Safety, Selection, default_values};
pub use target::TargetFlags;
pub use tuning::Tuning;
