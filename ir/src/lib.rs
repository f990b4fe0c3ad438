//! The IR of spirl: types, ops, verifier and analyses.

#[macro_use]
extern crate spirl_spec;

pub mod analysis;
#[doc(hidden)]
pub mod judge;
pub mod layout;
pub mod marks;
pub mod ops;
pub mod spell;
pub mod structure;
pub mod verify;

mod code;
mod context;
mod hash_index;
mod header;
mod list;
mod module;
mod spare;

pub use code::*;
pub use context::*;
pub use hash_index::HashIndex;
pub use list::{List, ListIter};
pub use module::{EntryPoint, Func, Module, Provenance, SourceNote};
pub use ops::{Effects, Encoding, KindSet, OpKind, Role};
pub use spare::{Pooled, Spare};
pub use spirl_spec::{Api, Env, Error, ErrorKind, Limits, Place, Target, Workaround, did_you_mean};
pub use spirl_spec::{binary, error, for_each_enum, grammar, rules, spv, target};
pub use verify::verify;
