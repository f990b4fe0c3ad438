//! The arguments that name files, which several commands take. `spirl_tasks::flags` has the others.

mod grammar;
mod inputs;

pub use grammar::GrammarFiles;
pub use inputs::{Inputs, OneInput};
