//! Follows an operand list through an instruction.
//!
//! What comes next depends on what came before: `Aligned` in a mask brings a literal, and
//! `OpSpecConstantOp` brings the operands of the opcode that it names. Whatever reads or writes
//! operands asks this one state machine.

use std::fmt;

use smallvec::SmallVec;

use super::tables::rows::one;
use super::{Category, Grammar, Instruction, Operand, OperandKind, Quantifier, mask_bits};
use crate::spv::Opcode;

/// The operands that an instruction still has to come.
///
/// The walk counts operands, not words: the caller skips the further words of a string, or of a
/// number whose type is wider than 32 bits (in `OpConstant`, `OpSpecConstant` and `OpSwitch`).
#[derive(Clone, Debug, Default)]
pub struct OperandWalk {
    /// What is left of the innermost list. It is empty only at the end.
    current: &'static [Operand],
    /// The lists around it that are not used up, the innermost last.
    outer: SmallVec<[&'static [Operand]; 4]>,
    /// The second half of a pair whose first half has been consumed.
    second: Option<Operand>,
}

/// A value, a mask's bit or an opcode that the grammar lacks, so that what follows it is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownEnumerant {
    /// The kind of the operand.
    pub kind: OperandKind,
    /// The value, or for a mask the lowest unknown bit.
    pub value: u32,
}

impl OperandWalk {
    /// A walk from the start of `operands`.
    #[inline]
    pub fn new(operands: &'static [Operand]) -> Self {
        Self { current: operands, outer: SmallVec::new(), second: None }
    }

    /// A walk over all the words of an instruction after its first: result type, result and operands.
    pub fn whole(instruction: &Instruction) -> Self {
        static RESULT: [Operand; 2] =
            [one(OperandKind::IdResultType, "Result Type"), one(OperandKind::IdResult, "Result")];
        let mut walk = Self::new(instruction.operands);
        walk.push(
            &RESULT[usize::from(!instruction.has_result_type)..1 + usize::from(instruction.has_result)],
        );
        walk
    }

    /// The operand that may come next, which is never a pair. Its quantifier is `One` only if the
    /// instruction can't end here.
    #[inline]
    pub fn peek(&self) -> Option<Operand> {
        self.second.or_else(|| {
            let operand = *self.current.first()?;
            Some(Operand { kind: operand.kind.bases().first().copied().unwrap_or(operand.kind), ..operand })
        })
    }

    /// Consumes the operand that [`peek`](Self::peek) gives, whose first word is `word`, and queues
    /// the parameters that it brings. After an error the walk is past the operand, with none queued.
    #[inline]
    pub fn advance(&mut self, word: u32) -> Result<(), UnknownEnumerant> {
        self.pop().map_or(Ok(()), |kind| self.queue_parameters(&Grammar::default(), kind, word))
    }

    /// As [`advance`](Self::advance), with the enumerants and opcodes of `grammar`.
    #[inline]
    pub fn advance_in(&mut self, grammar: &Grammar, word: u32) -> Result<(), UnknownEnumerant> {
        self.pop().map_or(Ok(()), |kind| self.queue_parameters(grammar, kind, word))
    }

    #[inline(always)]
    fn queue_parameters(
        &mut self,
        grammar: &Grammar,
        kind: OperandKind,
        word: u32,
    ) -> Result<(), UnknownEnumerant> {
        let unknown = |value| UnknownEnumerant { kind, value };
        match kind.category() {
            Category::ValueEnum => self.push(grammar.enumerant(kind, word).ok_or(unknown(word))?.parameters),
            Category::BitEnum => return self.queue_bits(grammar, kind, word),
            _ if kind == OperandKind::LiteralSpecConstantOpInteger => {
                let instruction =
                    u16::try_from(word).ok().and_then(|opcode| grammar.instruction(Opcode(opcode)));
                self.push(instruction.ok_or(unknown(word))?.operands);
            }
            _ => {}
        }
        Ok(())
    }

    fn queue_bits(
        &mut self,
        grammar: &Grammar,
        kind: OperandKind,
        mask: u32,
    ) -> Result<(), UnknownEnumerant> {
        let mut lists = SmallVec::<[_; 4]>::new();
        for value in mask_bits(mask) {
            lists.push(grammar.enumerant(kind, value).ok_or(UnknownEnumerant { kind, value })?.parameters);
        }
        lists.iter().rev().for_each(|list| self.push(list));
        Ok(())
    }

    /// Puts `operands` in the place of all that is left, once an extended instruction is known.
    pub fn replace_rest(&mut self, operands: &'static [Operand]) {
        *self = Self::new(operands);
    }

    /// Whether the instruction may end here.
    #[inline]
    pub fn is_complete(&self) -> bool {
        let may_end = |list: &&[Operand]| list.first().is_none_or(|next| next.quantifier != Quantifier::One);
        self.second.is_none() && may_end(&self.current) && self.outer.iter().all(may_end)
    }

    #[inline]
    pub(super) fn push(&mut self, operands: &'static [Operand]) {
        if !operands.is_empty() {
            let around = std::mem::replace(&mut self.current, operands);
            if !around.is_empty() {
                self.outer.push(around);
            }
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<OperandKind> {
        if let Some(second) = self.second.take() {
            return Some(second.kind);
        }
        let (&operand, rest) = self.current.split_first()?;
        if operand.quantifier != Quantifier::Any {
            self.current = if rest.is_empty() { self.outer.pop().unwrap_or_default() } else { rest };
        }
        let &[first, second] = operand.kind.bases() else { return Some(operand.kind) };
        self.second = Some(Operand { kind: second, quantifier: Quantifier::One, ..operand });
        Some(first)
    }
}

impl fmt::Display for UnknownEnumerant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, value } = *self;
        match kind.category() {
            Category::BitEnum => write!(f, "{value:#x} is not a known bit of {kind}"),
            Category::ValueEnum => write!(f, "{value} is not a known {kind}"),
            _ => write!(f, "{value} is not a known opcode"),
        }
    }
}

impl std::error::Error for UnknownEnumerant {}
