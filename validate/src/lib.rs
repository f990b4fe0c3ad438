//! Judges SPIR-V as it is: the rules of the specification, of its extensions and of the environments.
//!
//! `module` decodes the words into tables, and the rest only reads those: `declarations` judges what stands outside
//! functions, `flow` their graphs, `code` their instructions, and `sets` the extended instructions.

#![warn(missing_docs)]

#[macro_use]
mod fault;

mod code;
mod declarations;
mod flow;
mod module;
mod options;
mod report;
mod sets;

pub use options::{Relaxation, Validator};
pub use report::Report;
pub use spirl_spec::rules::environments::UniversalLimits;

use module::Module;

/// What every file of rules uses.
mod prelude {
    pub(crate) use crate::Relaxation;
    pub(crate) use crate::fault::{Fault, Verdict};
    pub(crate) use crate::module::{Holds, Inst, Module};
    pub(crate) use spirl_spec::rules::shape::{BOOL, F32, FLOAT, I32, INT, NUMBER, SCALAR, U32, UINT};
    pub(crate) use spirl_spec::rules::{Models, Shape, one_of, storage};
    pub(crate) use spirl_spec::spv::{Capability, Decoration, ExecutionMode, Opcode, StorageClass, Version};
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
