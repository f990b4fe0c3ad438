//! Users' own ops, which stand in the IR like any others until they are lowered.
//!
//! A module knows those that it uses, in its [`Context`]. Their kinds lie above [`OpKind::COUNT`] and
//! spell out their effects, so that a pass needs no context to ask for those.

use super::{Effects, Lanes, OpKind, Overload, Snippet};
use crate::{Context, Error, ErrorKind, Type};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::sync::Arc;

/// What a user's op becomes.
#[derive(Clone)]
#[doc(hidden)]
pub enum Lowering {
    Snippet(Snippet),
    /// Its type is known to the builder, which stands above this crate.
    Closure(Arc<dyn Any + Send + Sync>),
}

/// What a module knows of a user's op. `CustomOp` makes one.
#[derive(Clone)]
pub struct OpDefinition {
    name: Arc<str>,
    pub(super) overloads: Arc<[Overload]>,
    effects: Effects,
    pub(super) eval: Option<fn(&mut Lanes)>,
    #[doc(hidden)]
    pub lowering: Option<Lowering>,
}

fn misuse(message: String) -> Error {
    Error::new(ErrorKind::Misuse, message)
}

impl OpDefinition {
    #[doc(hidden)]
    pub fn new(name: &str, signatures: &[&str]) -> Result<Self, Error> {
        let parse = |text: &&str| {
            Overload::parse(text).map_err(|error| error.with_note(format!("in `{name}{text}`")))
        };
        Self::with_overloads(name, signatures.iter().map(parse).collect::<Result<_, _>>()?)
    }

    #[doc(hidden)]
    pub fn with_overloads(name: &str, overloads: Vec<Overload>) -> Result<Self, Error> {
        let is_word = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphabetic())
                && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        let prefix = name.split_once('.').map(|(prefix, _)| prefix);
        if matches!(prefix, None | Some("GLSL" | "OpenCL")) || !name.split('.').all(is_word) {
            let help = "give it a prefix of your own, as in `std.saturate`";
            return Err(misuse(format!("`{name}` can't name an op")).with_help(help));
        }
        if overloads.is_empty() {
            return Err(misuse(format!("`{name}` has no overloads")));
        }
        if let Some(overload) =
            overloads.iter().find(|overload| overload.open || !overload.literals.is_empty())
        {
            let message =
                format!("`{name}{}` has literals or `..`, which only instructions have", overload.text);
            return Err(misuse(message).with_help("take a `const` parameter"));
        }
        Ok(Self {
            name: name.into(),
            overloads: overloads.into(),
            effects: Effects::PURE,
            eval: None,
            lowering: None,
        })
    }

    #[doc(hidden)]
    pub fn with_effects(self, effects: Effects) -> Self {
        Self { effects, ..self }
    }

    #[doc(hidden)]
    pub fn eval(self, eval: fn(&mut Lanes)) -> Self {
        Self { eval: Some(eval), ..self }
    }

    #[doc(hidden)]
    pub fn snippet(self, text: &str) -> Result<Self, Error> {
        let arguments = self.overloads[0].params.len();
        let snippet = Snippet::parse(text, arguments)?;
        if self.overloads.iter().any(|overload| overload.params.len() != arguments) {
            let message =
                format!("the overloads of `{}` differ in length, so one snippet can't serve them", self.name);
            return Err(misuse(message).at(snippet.end()));
        }
        if self.overloads.iter().any(|overload| overload.result.is_some() != snippet.has_result()) {
            let message = match snippet.has_result() {
                true => format!("the snippet defines `$result`, but `{}` has no result", self.name),
                false => format!("`{}` has a result, but its snippet never defines `$result`", self.name),
            };
            return Err(Error::new(ErrorKind::Syntax, message).at(snippet.end()));
        }
        Ok(Self { lowering: Some(Lowering::Snippet(snippet)), ..self })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its overloads.
    pub fn overloads(&self) -> &[Overload] {
        &self.overloads
    }

    /// What it may do.
    pub fn effects(&self) -> Effects {
        self.effects
    }

    /// Whether it has an evaluation, and no effect that the evaluation would miss.
    #[doc(hidden)]
    pub fn is_computable(&self) -> bool {
        self.eval.is_some() && (self.effects == Effects::PURE || self.effects == Effects::GUARDED)
    }

    fn has_interface_of(&self, other: &Self) -> bool {
        let same_text =
            || self.overloads.iter().map(Overload::text).eq(other.overloads.iter().map(Overload::text));
        self.effects == other.effects && (Arc::ptr_eq(&self.overloads, &other.overloads) || same_text())
    }
}

impl std::fmt::Debug for OpDefinition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// What the ops need to remember about one module.
#[derive(Clone, Default)]
pub(crate) struct Registry {
    ops: Vec<OpDefinition>,
    kinds: FxHashMap<Arc<str>, OpKind>,
    /// The struct that ops with two results give, so that equal ops have equal types.
    pub(super) pairs: FxHashMap<[Type; 2], Type>,
}

impl Context {
    /// Whether a user's op has been defined.
    #[doc(hidden)]
    pub fn has_custom_ops(&self) -> bool {
        !self.ops.ops.is_empty()
    }

    /// Forgets the users' ops. No op may have their kinds any more.
    #[doc(hidden)]
    pub fn forget_custom_ops(&mut self) {
        self.ops.ops.clear();
        self.ops.kinds.clear();
    }

    /// The kind of a user's op in this module.
    ///
    /// An op of the same name must have the same overloads and effects, and is given any evaluation or
    /// lowering that it lacks. That is how an op that was parsed from text gets its closures back.
    pub fn register_op(&mut self, op: &OpDefinition) -> Result<OpKind, Error> {
        let Registry { ops, kinds, .. } = &mut self.ops;
        if let Some(&kind) = kinds.get(&op.name) {
            let known = &mut ops[kind.custom_index().expect("only users' ops are registered")];
            if !known.has_interface_of(op) {
                return Err(misuse(format!("the module has another op named `{}`", op.name)));
            }
            known.eval = known.eval.or(op.eval);
            known.lowering = known.lowering.take().or_else(|| op.lowering.clone());
            return Ok(kind);
        }
        let too_many = || format!("a module can use at most {} ops of its own", OpKind::MAX_CUSTOM);
        let kind =
            OpKind::custom(ops.len(), op.effects).ok_or_else(|| Error::new(ErrorKind::Limit, too_many()))?;
        ops.push(op.clone());
        kinds.insert(op.name.clone(), kind);
        Ok(kind)
    }

    /// The users' ops that this module knows, in the order of their registration.
    pub fn custom_ops(&self) -> &[OpDefinition] {
        &self.ops.ops
    }

    /// The user's op that has this kind here.
    pub fn custom_op(&self, kind: OpKind) -> Option<&OpDefinition> {
        self.ops.ops.get(kind.custom_index()?).filter(|op| op.effects == kind.effects())
    }

    /// As [`OpKind::name`], for users' ops too.
    pub fn op_name(&self, kind: OpKind) -> &str {
        self.custom_op(kind).map_or_else(|| kind.name(), OpDefinition::name)
    }

    /// As [`OpKind::from_name`], for users' ops too.
    pub fn op_named(&self, name: &str) -> Option<OpKind> {
        OpKind::from_name(name).or_else(|| self.ops.kinds.get(name).copied())
    }

    /// As [`OpKind::overloads`], for users' ops too.
    #[inline]
    pub(super) fn overloads(&self, kind: OpKind) -> &[Overload] {
        if kind.is_custom() {
            self.custom_op(kind).map_or(&[], OpDefinition::overloads)
        } else {
            kind.overloads()
        }
    }
}
