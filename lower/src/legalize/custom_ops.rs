//! Replaces users' own ops by what their snippets and closures build.
//!
//! ```text
//! %y = std.saturate %x   =>   %y = fclamp %x, 0.0, 1.0
//! ```
//!
//! The optimiser runs it between its two rounds, so that such an op is merged, folded or dropped whole,
//! and what it becomes is optimised too. A module without users' ops costs nothing.

use crate::Changed;
use spirl_ir::{Error, Module};

pub fn lower_ops(module: &mut Module) -> Result<Changed, Error> {
    spirl_builder::rewrite::lower_custom_ops(module, |_| true)
}
