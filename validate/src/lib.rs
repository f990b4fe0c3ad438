//! Judges SPIR-V as it is: the rules of the specification, of its extensions and of the environments.
//!
//! `module` decodes the words into tables, and the rest only reads those: `declarations` judges what stands outside
//! functions, `flow` their graphs, `code` their instructions, and `sets` the extended instructions.

#![warn(missing_docs)]

#[macro_use]
extern crate spirl_spec;

mod code;
mod declarations;
mod flow;
mod module;
mod options;
mod report;
mod sets;

pub use options::Validator;
pub use report::Report;
pub use spirl_spec::rules::environments::{Relaxation, UniversalLimits};

use prelude::*;

/// What every file of rules uses.
mod prelude {
    pub(crate) use crate::module::{Inst, Module};
    pub(crate) use spirl_spec::judge::prelude::*;
}

impl Validator {
    /// Judges a module, in about linear time and memory whatever the words are.
    pub fn validate(&self, words: &[u32]) -> Report {
        let mut module = Module::new(self, words);
        // The other rules rely on every id having one definition of the right sort.
        if module.decode() {
            let calls = flow::check(&module);
            module.begin_rules_that_extensions_relax();
            module.check_features();
            for inst in module.insts() {
                module.judge(inst, code::check(&module, inst));
            }
            declarations::check(&module, &calls);
        }
        Report::new(&module)
    }
}
