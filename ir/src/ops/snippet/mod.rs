//! Snippets: intrinsics written as a few lines of SPIR-V assembly.
//!
//! A snippet is parsed once, against the grammar. Each call makes ordinary ops from it, with the types
//! of that call. `docs/extending.md` has the syntax.

mod operands;
mod parse;
mod terms;

#[doc(hidden)]
pub use terms::scalar_bits;

use crate::spv::StorageClass;
use crate::{Error, OpKind, Place, Type};
use std::ops::Range;
use std::sync::Arc;

/// A few instructions with holes for a call's arguments and types. It is cheap to clone.
///
/// ```
/// use spirl::{Env, Type, builder::Builder, ops::Snippet};
///
/// let mad = Snippet::parse(
///     "%product = by_type(OpFMul, OpIMul) $type $0 $1
///      $result  = by_type(OpFAdd, OpIAdd) $type %product $2",
///     3,
/// )?;
///
/// let b = Builder::new(Env::VULKAN_1_1);
/// b.function("odd", [Type::U32], Type::U32, |[n]| b.snippet(&mad, Type::U32, (n, 2, 1)));
/// assert!(spirl::text::print(&b.finish()?).contains("imul"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snippet {
    #[doc(hidden)]
    pub text: Arc<str>,
    #[doc(hidden)]
    pub arguments: usize,
    #[doc(hidden)]
    pub steps: Arc<[Step]>,
    /// The step that defines `$result`.
    #[doc(hidden)]
    pub result: Option<usize>,
}

/// One instruction.
#[derive(Debug)]
#[doc(hidden)]
pub struct Step {
    /// The kinds for floats, unsigned integers and signed integers.
    pub kinds: [OpKind; 3],
    /// The operand whose type chooses among them, if they differ.
    pub chooser: Option<usize>,
    /// `None` leaves it to the op table.
    pub ty: Option<TypeTerm>,
    pub operands: Vec<Term>,
    pub literals: Vec<u32>,
    /// Where its opcode stands.
    pub span: Range<usize>,
}

/// An id operand.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Term {
    Argument(usize),
    /// The result of an earlier step.
    Step(usize),
    /// The text of each component, or of one for all.
    Constant(TypeTerm, Vec<String>),
    Type(TypeTerm),
    String(String),
    Set(String),
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum TypeTerm {
    Scalar(Type),
    /// `$type`
    Result,
    /// `$float`
    Float,
    Of(Box<Term>),
    /// What a vector, matrix or array holds, or a pointer points to.
    Element(Box<TypeTerm>),
    Vector(u32, Box<TypeTerm>),
    /// The second, with as many components as the first has.
    Like(Box<[TypeTerm; 2]>),
    Pair(Box<[TypeTerm; 2]>),
    Pointer(Storage, Box<TypeTerm>),
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Storage {
    Named(StorageClass),
    Of(Box<Term>),
}

impl Snippet {
    /// Parses a snippet for calls with this many arguments. An error has its line and column in `text`.
    pub fn parse(text: &str, arguments: usize) -> Result<Self, Error> {
        parse::snippet(text, arguments)
    }

    /// The text that it was parsed from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it defines `$result`.
    pub(super) fn has_result(&self) -> bool {
        self.result.is_some()
    }

    #[doc(hidden)]
    pub fn place(&self, step: &Step) -> Place {
        Place::in_text(&self.text, step.span.clone())
    }

    /// The place of its last instruction.
    pub(super) fn end(&self) -> Place {
        self.steps.last().map_or_else(|| Place::in_text(&self.text, 0..0), |step| self.place(step))
    }
}
