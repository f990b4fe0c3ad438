//! The rules of what stands outside functions, and of the module as a whole.

mod built_ins;
pub(crate) mod constants;
mod decorations;
mod entry_points;
pub(crate) mod graphs;
mod interfaces;
mod layouts;
mod locations;
mod modes;
pub(crate) mod preamble;
pub(crate) mod types;
pub(crate) mod variables;

use crate::flow::Calls;
use crate::prelude::*;

/// The rules that concern several instructions at once.
pub(crate) fn check(m: &Module, calls: &Calls) {
    preamble::check_module(m);
    types::check_uniqueness(m);
    decorations::check(m);
    layouts::check(m);
    built_ins::check_declarations(m);
    entry_points::check(m, calls);
    graphs::check_module(m);
}
