//! Defining an op of a user's own.

use crate::Builder;
use spirl_ir::ops::{Effects, Lanes, Lowering, OpDefinition};
use spirl_ir::{Error, Type, Value};
use std::ops::Deref;
use std::sync::Arc;

pub(super) type Closure = Box<dyn Fn(&Builder, &[Value], Type) -> Value + Send + Sync>;

/// An op of a user's own. It is cheap to clone, and serves any number of modules.
///
/// ```
/// use spirl::{Env, Type, builder::Builder, ops::CustomOp};
///
/// let saturate = CustomOp::new("std.saturate", &["<T: float, N>(vec<N, T>) -> vec<N, T>"])?
///     .eval(|lanes| lanes.floats(|[x]| x.clamp(0.0, 1.0)))
///     .snippet("$result = GLSL.FClamp $type $0 const($type, 0) const($type, 1)")?;
///
/// let b = Builder::new(Env::VULKAN_1_1);
/// b.function("opacity", [Type::F32], Type::F32, |[x]| b.custom(&saturate, x));
/// assert!(spirl::text::print(&b.finish()?).contains("= std.saturate"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone)]
pub struct CustomOp(OpDefinition);

impl CustomOp {
    /// A pure op with these overloads, which are tried in order.
    ///
    /// The name has a prefix and a dot, as in `std.saturate`, so that no op of a later release can clash
    /// with it. An error in a signature has its place in that signature.
    pub fn new(name: &str, signatures: &[&str]) -> Result<Self, Error> {
        OpDefinition::new(name, signatures).map(Self)
    }

    /// Says what it may do. Passes trust this until the op is lowered.
    #[must_use]
    pub fn with_effects(self, effects: Effects) -> Self {
        Self(self.0.with_effects(effects))
    }

    /// Says how to compute it, for constant folding and the interpreter, which would else lower it first.
    #[must_use]
    pub fn eval(self, eval: fn(&mut Lanes)) -> Self {
        Self(self.0.eval(eval))
    }

    /// Lowers it to a [`Snippet`](spirl_ir::ops::Snippet). An error has its place in `text`.
    pub fn snippet(self, text: &str) -> Result<Self, Error> {
        self.0.snippet(text).map(Self)
    }

    /// Lowers it to what a closure builds from the arguments and the result type. That may hold control
    /// flow and other users' ops. For an op without a result, the value that it returns is ignored.
    #[must_use]
    pub fn lower(
        mut self,
        build: impl Fn(&Builder, &[Value], Type) -> Value + Send + Sync + 'static,
    ) -> Self {
        self.0.lowering = Some(Lowering::Closure(Arc::<Closure>::new(Box::new(build))));
        self
    }
}

impl Deref for CustomOp {
    type Target = OpDefinition;

    fn deref(&self) -> &OpDefinition {
        &self.0
    }
}

impl std::fmt::Debug for CustomOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
