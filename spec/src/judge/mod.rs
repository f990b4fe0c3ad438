//! The rules that both the validator and the compiler apply, each stated once against a [`View`] of a module.
//!
//! The validator's view is of words, and the compiler's is of the IR. The rules concern declarations, which are few,
//! and the instructions that the op table says too little about. Their facts are rows in [`crate::rules`].
//!
//! The compiler applies them to every module, so a rule that holds formats nothing and hashes nothing.

#![allow(missing_docs)]

#[macro_use]
mod fault;

mod atomics;
mod built_ins;
pub mod code;
pub mod constants;
pub mod decorations;
pub mod entry_points;
mod groups;
mod holds;
mod image_operands;
mod images;
mod inst;
mod interfaces;
pub mod layouts;
mod locations;
pub mod modes;
mod queries;
pub mod scopes;
pub mod sets;
mod signatures;
pub mod types;
mod values;
pub mod variables;
mod view;

pub use fault::{Facts, Fault, Mend, Verdict, spell_ids};
pub use holds::Holds;
pub use inst::{Decorated, Image, Inst, NONE};
pub use view::{Need, View};

/// What every file of rules uses.
pub mod prelude {
    pub use super::queries::TypeQueries;
    pub use super::sets::{Import, SetKind};
    pub use super::values::ValueQueries;
    pub use super::{Decorated, Fault, Holds, Image, Inst, Mend, NONE, Need, Verdict, View};
    pub use crate::rules::environments::Relaxation;
    pub use crate::rules::shape::{BOOL, F32, FLOAT, I32, INT, NUMBER, SCALAR, U32, UINT};
    pub use crate::rules::{Models, Shape, one_of, storage};
    pub use crate::spv::{Capability, Decoration, ExecutionMode, Opcode, StorageClass, Version};
}
