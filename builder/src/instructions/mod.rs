//! Ops that the user picks by name: those of the table, of the grammar, and the user's own.

pub mod answers;
mod custom;
mod generic;
pub mod methods;
mod snippets;
