//! The IR of spirl: types, ops, verifier and analyses.

pub mod analysis;
pub mod layout;
pub mod ops;
pub mod spell;
pub mod structure;
pub mod verify;

mod code;
mod context;
mod list;
mod module;

pub use code::*;
pub use context::*;
pub use list::{List, ListIter};
pub use module::{EntryPoint, Func, Module, SourceNote};
pub use ops::{Effects, Encoding, OpKind};
pub use spirl_spec::{Api, Env, Error, ErrorKind, Limits, Place, Target, Workaround, did_you_mean};
pub use spirl_spec::{binary, error, for_each_enum, grammar, spv, target};
pub use verify::verify;
