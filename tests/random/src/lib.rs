//! Random programs, and what must hold when spirl compiles them. `docs/testing.md` describes both.

mod binary;
mod campaign;
mod check;
mod generate;
mod tally;
#[cfg(test)]
mod tests;

pub use campaign::{Campaign, Failure};
pub use check::{Check, Judge};
pub use generate::{Family, Feature, Program, drawn_kinds};
pub use tally::Tally;
