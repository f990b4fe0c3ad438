//! The tables that `scripts/grammar/generate.py` writes, a line an entry.

pub(super) mod rows;

#[rustfmt::skip]
pub(super) mod classes;
#[rustfmt::skip]
pub(super) mod generators;
#[rustfmt::skip]
pub(super) mod instructions;
#[rustfmt::skip]
pub(super) mod kinds;
#[rustfmt::skip]
pub(super) mod sets;
