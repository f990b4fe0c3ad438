//! The rules of what stands outside functions, and of the module as a whole.

pub(crate) mod constants;
mod decorations;
mod entry_points;
pub(crate) mod graphs;

mod layouts;

pub(crate) mod preamble;
pub(crate) mod types;

use crate::flow::Calls;
use crate::prelude::*;

/// The rules that concern several instructions at once.
pub(crate) fn check(m: &Module, calls: &Calls) {
    preamble::check_module(m);
    types::check_uniqueness(m);
    decorations::check(m);
    layouts::check(m);

    entry_points::check(m, calls);
    graphs::check_module(m);
}

pub(crate) fn variable(m: &Module, inst: &Inst) -> Verdict {
    ensure!((inst.arg(0) == StorageClass::Function.0) == (inst.function != NONE),
        ["2.4"] "a function's variables are in Function, and no others are");
    spirl_spec::judge::variables::check(m, inst)
}
