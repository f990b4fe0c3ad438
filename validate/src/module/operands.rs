//! Splits an instruction's words into operands, by the grammar.

use spirl_spec::ErrorKind;
use spirl_spec::grammar::{self, Category, Operand, OperandKind, OperandWalk};

use crate::prelude::*;

/// One operand, with its words.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub operand: Operand,
    pub words: &'a [u32],
}

impl<'a> Module<'a> {
    /// Visits the operands after the result. What the grammar lacks is a fault of the kind `Unsupported`.
    pub fn for_each_operand(&self, inst: &Inst<'a>, mut visit: impl FnMut(Piece<'a>)) -> Verdict {
        let operands = grammar::instruction(inst.op).map_or(&[][..], |entry| entry.operands);
        let (mut walk, mut rest) = (OperandWalk::new(operands), inst.args);
        while let Some(&word) = rest.first() {
            let Some(operand) = walk.peek() else {
                return Err(
                    fault!(["2.3"] "{} has {} words more than its operands take", inst.op, rest.len()),
                );
            };
            let length = self.length_of(inst, operand.kind, rest)?;
            ensure!(length <= rest.len(), ["2.3"] "{} ends inside {}", inst.op, operand.describe());
            walk.advance(word).map_err(|unknown| fault!("{unknown}").kind(ErrorKind::Unsupported))?;
            if operand.kind == OperandKind::LiteralExtInstInteger {
                walk.replace_rest(self.extended_operands(inst)?);
            }
            let (words, after) = rest.split_at(length);
            visit(Piece { operand, words });
            rest = after;
        }
        match walk.peek() {
            Some(next) if !walk.is_complete() => Err(fault!(["2.3"] "{} lacks {}", inst.op, next.describe())),
            _ => Ok(()),
        }
    }

    #[inline]
    fn length_of(&self, inst: &Inst, kind: OperandKind, rest: &[u32]) -> Verdict<usize> {
        let number = |ty: u32| self.def(ty).arg(0).div_ceil(32).max(1) as usize;
        Ok(match kind {
            OperandKind::LiteralString => {
                rest.iter().position(|word| word.to_le_bytes().contains(&0)).unwrap_or(rest.len()) + 1
            }
            OperandKind::LiteralContextDependentNumber => {
                let ty = inst.ty;
                ensure!(
                    is!(self.def(ty), TypeInt TypeFloat),
                    "the type of {} is a number, not %{ty}",
                    inst.op
                );
                number(ty)
            }
            _ if inst.op == Opcode::Switch && kind.category() == Category::Literal => {
                let selector = inst.arg(0);
                ensure!(
                    is!(self.type_def(selector), TypeInt),
                    "the selector %{selector} must be an integer scalar"
                );
                number(self.type_of(selector))
            }
            _ => 1,
        })
    }

    fn extended_operands(&self, inst: &Inst) -> Verdict<&'static [Operand]> {
        let (set, number) = (inst.arg(0), inst.arg(1));
        let Some(import) = self.import(set) else {
            return Err(fault!("%{set} is not an OpExtInstImport"));
        };
        match import.grammar.and_then(|grammar| grammar.instruction(number)) {
            // A later version of the set may have more operands.
            Some(_) if import.kind == SetKind::ShaderDebug => Ok(&[Operand::ANY_IDS]),
            Some(entry) => Ok(entry.operands),
            None if self.is_non_semantic(inst) => Ok(&[Operand::ANY_IDS]),
            None => Err(fault!("%{set} has no instruction {number}").kind(ErrorKind::Unsupported)),
        }
    }
}
