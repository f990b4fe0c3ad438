//! A pass: a name, and something to do to each function or to the module.

use super::{Analyses, FuncContext, Reducers};
use spirl_ir::{Error, KindSet, Module};
use std::fmt;
use std::sync::Arc;

/// Whether a pass changed anything. Saying `true` needlessly costs only time.
pub type Changed = bool;

type OnFunction = dyn Fn(&mut FuncContext) -> Changed + Send + Sync;
type OnModule = dyn Fn(&mut Module) -> Result<Changed, Error> + Send + Sync;

#[derive(Clone, Copy)]
pub(super) enum Action {
    Function(fn(&mut FuncContext) -> Changed),
    Module(fn(&mut Module) -> Result<Changed, Error>),
    Analysed(fn(&mut Module, &mut Analyses) -> Result<Changed, Error>),
    Phase(fn(&mut Module, &mut Analyses, Reducers) -> Changed),
}

/// What still holds after a pass has changed something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keeps {
    Nothing,
    /// A function that needed no further phase still needs none.
    Reduced,
    /// No op of the functions that are left has changed.
    Code,
    /// All that the pass has not itself told the [`Analyses`] to forget.
    Everything,
}

/// One of spirl's own passes, with what it needs and keeps. All of them get structured form.
pub(crate) struct BuiltInPass {
    pub name: &'static str,
    pub(super) action: Action,
    /// It has nothing to do without an op of one of these kinds.
    pub(super) kinds: Option<&'static KindSet>,
    pub(super) weighs_calls: bool,
    pub(super) keeps: Keeps,
}

impl BuiltInPass {
    const fn new(name: &'static str, action: Action) -> Self {
        Self { name, action, kinds: None, weighs_calls: false, keeps: Keeps::Nothing }
    }

    pub const fn function(name: &'static str, action: fn(&mut FuncContext) -> Changed) -> Self {
        Self::new(name, Action::Function(action))
    }

    pub const fn module(name: &'static str, action: fn(&mut Module) -> Result<Changed, Error>) -> Self {
        Self::new(name, Action::Module(action))
    }

    /// A module pass that asks the manager for its analyses.
    pub const fn analysed(
        name: &'static str,
        action: fn(&mut Module, &mut Analyses) -> Result<Changed, Error>,
    ) -> Self {
        Self::new(name, Action::Analysed(action))
    }

    pub const fn phase(action: fn(&mut Module, &mut Analyses, Reducers) -> Changed) -> Self {
        Self::new("", Action::Phase(action)).keeps(Keeps::Everything)
    }

    /// It runs only where there is an op of one of these kinds.
    pub const fn on(self, kinds: &'static KindSet) -> Self {
        Self { kinds: Some(kinds), ..self }
    }

    /// It is worth finding out for it what each call may do.
    pub const fn weighing_calls(self) -> Self {
        Self { weighs_calls: true, ..self }
    }

    pub const fn keeps(self, keeps: Keeps) -> Self {
        Self { keeps, ..self }
    }
}

/// A step of a [`Pipeline`](super::Pipeline).
///
/// ```
/// use spirl::ops::view::IMul;
/// use spirl::pass::{Pass, Pipeline};
/// # let mut module = spirl::text::parse("spirl 1; func @twice(%x: u32) -> u32 { %y = imul %x, 2; return %y }")?;
///
/// let doubling = Pass::function("add-to-double", |cx| {
///     cx.rewrite(|cursor, op| {
///         let IMul { a, b, .. } = cursor.func.view(op)?;
///         (cursor.cx.as_u32(b) == Some(2)).then(|| cursor.build(|builder| builder.add(a, a)).ok())?
///     })
/// });
/// Pipeline::new().push(doubling).run(&mut module)?;
/// assert!(spirl::text::print(&module).contains("iadd %x, %x"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone)]
pub struct Pass(pub(super) Kind);

#[derive(Clone)]
pub(super) enum Kind {
    /// Only a phase has reducers.
    BuiltIn(&'static BuiltInPass, Reducers),
    Closure(Arc<Closure>),
}

pub(super) enum Closure {
    Function(String, Box<OnFunction>),
    Module(String, Box<OnModule>),
}

impl Pass {
    pub(crate) const fn of(pass: &'static BuiltInPass) -> Self {
        Self::with_reducers(pass, Reducers::NONE)
    }

    pub(crate) const fn with_reducers(phase: &'static BuiltInPass, reducers: Reducers) -> Self {
        Self(Kind::BuiltIn(phase, reducers))
    }

    /// A pass that is run on each function that has code.
    pub fn function(
        name: impl Into<String>,
        action: impl Fn(&mut FuncContext) -> Changed + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Closure(Arc::new(Closure::Function(name.into(), Box::new(action)))))
    }

    /// A pass that is run on the whole module, and may refuse it.
    pub fn module(
        name: impl Into<String>,
        action: impl Fn(&mut Module) -> Result<Changed, Error> + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Closure(Arc::new(Closure::Module(name.into(), Box::new(action)))))
    }

    /// Its name. That of a phase is the names of its passes with `+` between them.
    pub fn name(&self) -> &str {
        match &self.0 {
            Kind::BuiltIn(pass, Reducers::NONE) => pass.name,
            Kind::BuiltIn(_, reducers) => reducers.name(),
            Kind::Closure(closure) => {
                let (Closure::Function(name, _) | Closure::Module(name, _)) = &**closure;
                name
            }
        }
    }

    /// What is left of it without `skipped`.
    pub(super) fn without(self, skipped: &Self) -> Option<Self> {
        match (&self.0, &skipped.0) {
            (&Kind::BuiltIn(phase, own), &Kind::BuiltIn(_, others)) if own != Reducers::NONE => {
                own.without(others).map(|rest| Self::with_reducers(phase, rest))
            }
            _ => (self.name() != skipped.name()).then_some(self),
        }
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
