//! What a function pass is given: one function to change, the interners, and facts about the rest.

use super::{Changed, Facts};
use spirl_builder::rewrite::{Cursor, Transform};
use spirl_ir::analysis::Uses;
use spirl_ir::{Context, Effects, Function, Op, OpKind, Type, Value};
use std::rc::Rc;

/// One function under a pass.
pub struct FuncContext<'a> {
    /// The function. Its operands hold no aliases when the pass starts.
    pub func: &'a mut Function,
    /// The module's types and constants.
    pub cx: &'a mut Context,
    pub(crate) facts: &'a Facts,
    pub(super) uses: Option<Rc<Uses>>,
}

impl std::fmt::Debug for FuncContext<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("FuncContext").field("func", &self.func).finish_non_exhaustive()
    }
}

impl<'a> FuncContext<'a> {
    pub(crate) fn new(func: &'a mut Function, cx: &'a mut Context, facts: &'a Facts) -> Self {
        Self { func, cx, facts, uses: None }
    }

    /// The uses that the function had when the pass started. They are kept until it changes.
    pub(crate) fn uses(&mut self) -> Rc<Uses> {
        self.uses.get_or_insert_with(|| Rc::new(Uses::new(self.func))).clone()
    }

    /// A cursor before `op`, for making ops with its location.
    pub fn before(&mut self, op: Op) -> Cursor<'_> {
        Cursor::before(self.func, self.cx, op)
    }

    /// Rewrites in place: see [`Cursor::rewrite`].
    pub fn rewrite(&mut self, visit: impl FnMut(&mut Cursor, Op) -> Option<Value>) -> Changed {
        Cursor::new(self.func, self.cx).rewrite(visit)
    }

    /// Rewrites by copying: see [`Transform::rebuild`].
    pub fn transform(&mut self, visit: impl FnMut(&mut Transform, Op)) -> Changed {
        Transform::rebuild(self.func, self.cx, visit);
        true
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.cx, value)
    }

    /// What an op may do. A call has its callee's effects, and a volatile access may do anything.
    #[inline(always)]
    pub fn effects(&self, op: Op) -> Effects {
        let data = &self.func[op];
        let effects = spirl_ir::ops::effects_of(self.cx, self.func, data);
        match data.kind {
            _ if !effects.intersects(Effects::READS) => effects,
            OpKind::FunctionCall => self.facts.effects_of_call(self.cx, data),
            _ if self.is_volatile(op) => Effects::ALL,
            _ => effects,
        }
    }

    /// Whether an access must happen just as it is written: it is volatile, coherent or ordered.
    #[inline(always)]
    pub(crate) fn is_volatile(&self, op: Op) -> bool {
        self.facts.volatility.of(self.func, self.cx, &self.func[op])
    }
}
