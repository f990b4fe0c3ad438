//! Remembers which op and type a call gave, so that the next one with such operands needs no matching.

use super::methods::runs_anywhere;
use crate::state::State;
use crate::{Args, Result};
use spirl_ir::{Effects, Literals, OpKind, Type, Value};

/// Recent answers for calls whose op and type follow from their operands' types alone.
///
/// Matching overloads costs more than all the rest of building an op, and programs repeat a few signatures.
pub struct Answers([Answer; 128]);

#[derive(Clone, Copy)]
struct Answer {
    question: Question,
    kind: OpKind,
    result: Type,
}

/// A call, with the types of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Question {
    call: Call,
    types: [Type; 3],
}

/// The method of a row, or a call by meaning, which goes by the first op that it can build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call(u32);

impl Call {
    pub const fn row(kind: OpKind) -> Self {
        Self(2 * kind.index() as u32)
    }

    pub const fn meaning(first: OpKind) -> Self {
        Self(Self::row(first).0 + 1)
    }
}

impl Question {
    #[inline(always)]
    fn slot(self) -> usize {
        (self.call.0 as usize + 37 * self.types[0].index() + 9 * self.types[1].index()) % 128
    }
}

impl Default for Answers {
    fn default() -> Self {
        let question = Question { call: Call::row(OpKind::If), types: [Type::VOID; 3] };
        Self([Answer { question, kind: OpKind::If, result: Type::VOID }; 128])
    }
}

impl State<'_> {
    /// Checks the operands of an op of the table, and inserts it.
    #[inline]
    pub fn checked<const N: usize>(&mut self, kind: OpKind, operands: [Value; N]) -> Result<Value> {
        self.answer(Call::row(kind), operands, &|s, operands| s.any_op(kind, None, &operands.args().0))
    }

    /// Inserts the op that this call gave last time for operands of these types, or else runs `build`.
    #[inline(always)]
    pub fn answer<const N: usize>(
        &mut self,
        call: Call,
        operands: [Value; N],
        build: &dyn Fn(&mut Self, [Value; N]) -> Result<Value>,
    ) -> Result<Value> {
        if N > 3 {
            return build(self, operands);
        }
        let mut question = Question { call, types: [Type::VOID; 3] };
        for (ty, operand) in question.types.iter_mut().zip(operands) {
            *ty = self.check(operand)?;
        }
        let answer = &self.answers.0[question.slot()];
        if answer.question == question {
            return self.emit_plain(answer.kind, answer.result, operands);
        }
        let first = self.func().value_count();
        let value = build(self, operands)?;
        self.remember(question, &operands, value, first);
        Ok(value)
    }

    /// Keeps an answer if `value`, the first since `first`, is one op on just these operands that checks only types.
    #[cold]
    fn remember(&mut self, question: Question, operands: &[Value], value: Value, first: usize) {
        let func = self.func();
        let Some(op) = func.def_op(value).filter(|_| value.index() == first).map(|op| &func[op]) else {
            return;
        };
        let (kind, result) = (op.kind, func[value].ty);
        let is_by_types =
            !kind.overloads().is_empty() && !(0..operands.len()).any(|at| kind.needs_constant(at));
        let is_plain = runs_anywhere(kind.stages()) && !kind.effects().intersects(Effects::WRITES);
        if is_by_types && is_plain && op.operands[..] == *operands && op.literals() == Literals::NONE {
            self.answers.0[question.slot()] = Answer { question, kind, result };
        }
    }
}
