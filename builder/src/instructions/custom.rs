//! Users' own ops, and the permutations that test them.

use crate::args::Arg;
use crate::rewrite::CustomOp;
use crate::state::State;
use crate::{Args, Builder, Result};
use spirl_ir::ops::{self, Callee, Permutation, Signature};
use spirl_ir::spv::{Capability, MemoryModel};
use spirl_ir::{OpKind, Type, Value};

/// Users' own ops.
impl Builder<'_> {
    /// Builds a user's op, which stays one op until it is lowered. The module learns of it on the first call.
    #[track_caller]
    pub fn custom(&self, op: &CustomOp, arguments: impl Args) -> Value {
        let args = arguments.args();
        self.value(|s| s.custom(op, None, &args.0))
    }

    /// As [`custom`](Self::custom), with the type of the result.
    #[track_caller]
    pub fn custom_as(&self, op: &CustomOp, ty: Type, arguments: impl Args) -> Value {
        let args = arguments.args();
        self.value(|s| s.check_type(ty).and_then(|()| s.custom(op, Some(ty), &args.0)))
    }

    /// The types of a permutation in this module.
    #[track_caller]
    pub fn signature_of(&self, permutation: &Permutation) -> Signature {
        if permutation.capabilities().contains(&Capability::CooperativeMatrixKHR) {
            self.attempt(|s| s.module().map(|module| module.set_memory_model(MemoryModel::Vulkan)));
        }
        permutation.signature(self.state.borrow_mut().cx_mut())
    }

    /// Builds the op of a permutation, with its literals and its result type.
    #[track_caller]
    pub fn permutation(&self, permutation: &Permutation, operands: &[Value]) -> Value {
        let ty = self.signature_of(permutation).result;
        self.value(|s| {
            let kind = match &permutation.callee {
                Callee::Row(kind) => *kind,
                Callee::Custom(op) => s.cx_mut().register_op(op)?,
            };
            operands.iter().try_for_each(|&operand| s.check(operand).map(drop))?;
            s.checked_op(kind, Some(ty), operands, permutation.literals())
        })
    }
}

impl State<'_> {
    fn custom(&mut self, op: &CustomOp, ty: Option<Type>, args: &[Arg]) -> Result<Value> {
        let kind = self.cx_mut().register_op(op)?;
        self.any_op(kind, ty, args)
    }

    pub(super) fn checked_op(
        &mut self,
        kind: OpKind,
        ty: Option<Type>,
        operands: &[Value],
        literals: &[u32],
    ) -> Result<Value> {
        let (func, cx) = self.edit();
        let ty = match ty {
            Some(ty) => ops::check_call(cx, func, kind, operands, literals, Some(ty)).map(|()| ty)?,
            None => ops::infer(cx, func, kind, operands, literals)?.unwrap_or(Type::VOID),
        };
        self.insert_any(kind, ty, operands, literals)
    }
}
