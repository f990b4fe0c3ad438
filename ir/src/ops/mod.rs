//! The kinds of op, and the table that says what is known of each.
//!
//! Operand shapes, capabilities and versions come from the grammar. A row in `rows/` adds the rest: a
//! name, names for the operands, overloads or a type rule, effects, traits and evaluation. From the
//! rows follow the [`OpKind`] constants, the typed [`view`]s, the builder's methods, [`infer`] and
//! [`check`], and [`fold`].

mod check;
mod custom;
mod effects;
mod eval;
mod image_options;
mod kind;
mod kind_set;
mod legality;
mod memo;
mod mismatch;
mod permute;
#[macro_use]
mod row;
pub mod reference;
mod roles;
mod rows;
mod rules;
mod signature;
pub mod snippet;
mod stages;
mod table;
pub mod view;

pub use check::{check, check_call, infer, overload_capabilities};
#[doc(hidden)]
pub use custom::Lowering;
pub use custom::OpDefinition;
pub(crate) use custom::Registry;
pub use effects::{Effects, effects_of};
pub use eval::{Answer, Evaluator, Invocation, Lanes, Marked, Outcome, Scalar, fold, fold_approximately};
pub use kind::{Encoding, OpKind};
#[doc(hidden)]
pub use kind_set::KindSet;
#[doc(hidden)]
pub use legality::call_path;
#[doc(hidden)]
pub use legality::check_legality;
#[doc(hidden)]
pub use memo::{OperandKeys, TypeKey, Typing};
#[doc(hidden)]
pub use permute::Callee;
pub use permute::{Parameter, Permutation, Signature};
#[doc(hidden)]
pub use roles::{Chain, Role};
pub use signature::Overload;
pub use snippet::Snippet;
pub use stages::Stages;
pub use view::View;
