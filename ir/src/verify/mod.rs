//! Checks that a module is well formed, so that passes and the emitter may rely on it.
//!
//! Of code:
//! - A block ends with a terminator, and has no other. A function without ops is an import.
//! - An operand is a module-level value, or one of its own function's that is in scope: defined earlier
//!   in its block or in one around it, or in a block of a free-form body that dominates that one. A
//!   block that can't be reached sees all of its body. A `continuing` sees its loop's parameters.
//! - No operand, result or parameter has been replaced or erased.
//! - A jump names an op around it: `continue` a loop whose first body it is in, `fallthrough` the next
//!   case. A branch stays in its body, and never goes to the first block.
//! - A `continuing` is one block, and is left only by the `repeat` that ends it.
//! - What is sent to results or parameters, or returned, has their number and their very types.
//! - A condition is a `bool` and a selector an integer. Labels fit it and differ; one is the default.
//! - An op with a row has the types that the row demands. Any other fits the grammar, as do all
//!   literals, decorations and execution modes.
//!
//! Of what the code, the entry points and the declared values reach:
//! - Types and constants have shapes that SPIR-V has, and types nest at most [`MAX_TYPE_DEPTH`] deep.
//! - Nothing is defined by itself, except through a pointer to a struct or as debug information.
//! - No global or function has been erased.
//!
//! An op is legal in every stage that reaches it, and a shader's scopes and semantics are constants.
//!
//! An entry point has code, returns nothing and is never called. The module's version is one that its
//! environment takes. What else a target demands is for legalisation and the emitter to say.
//!
//! One walk, which keeps its own stack. Each type and global is looked at once.
//!
//! [`MAX_TYPE_DEPTH`]: crate::MAX_TYPE_DEPTH

mod code;
mod control;
mod globals;
mod module;
mod once;
mod operands;
mod reach;
mod reading;
mod types;

pub use control::hint_operands;
pub use module::NOTES;
#[doc(hidden)]
pub use reading::Checked;
pub use types::check as check_type;

pub(crate) use once::Stamp;

use crate::{Error, ErrorKind, Func, Module, Type, Value};

/// Checks a module, and reports the first rule that it breaks.
pub fn verify(module: &Module) -> Result<(), Error> {
    module::check(module, &Checked::nothing()).map_err(|fault| fault.error)
}

/// As [`verify`], but an op may stand where its stage or the environment forbids it.
pub fn verify_types(module: &Module) -> Result<(), Error> {
    module::check_types(module, &Checked::nothing()).map_err(|fault| fault.error)
}

/// A broken rule.
pub struct Fault {
    /// What is wrong.
    pub error: Error,
    /// What breaks it, if that is not an op.
    pub subject: Option<Subject>,
}

/// Something outside code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A type.
    Type(Type),
    /// A module-level value.
    Global(Value),
    /// A function.
    Function(Func),
    /// The entry point at this position.
    EntryPoint(usize),
    /// The source note at this position.
    Note(usize),
    /// The module's version.
    Version,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, subject: None }
    }
}

impl Fault {
    /// Blames `subject`, unless something within it has the blame.
    fn of(self, subject: Subject) -> Self {
        Self { subject: self.subject.or(Some(subject)), ..self }
    }
}

/// Returns an error with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(super::invalid(format_args!($($message)+)).into());
        }
    };
}
use require;

#[cold]
fn invalid(message: std::fmt::Arguments) -> Error {
    Error::new(ErrorKind::Invalid, message.to_string())
}

/// "no values", "1 value", "2 values".
fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
