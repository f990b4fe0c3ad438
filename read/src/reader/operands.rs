//! Sorting an instruction's words into values and literals, by the grammar.

use super::ids::Ids;
use super::{enumerant, fault};
use spirl_ir::binary::RawInstruction;
use spirl_ir::grammar::{self, Category, Instruction, Operand, OperandKind, OperandWalk};
use spirl_ir::spv::{Opcode, StorageClass};
use spirl_ir::{Context, Error, ErrorKind, List, Literals, Operands};

pub(super) const NEWER: &str =
    "if the module is sound, it uses an extension that is newer than spirl's grammar";

type Words = List<u32>;

#[inline]
pub(super) fn grammar_of(inst: &RawInstruction) -> Result<&'static Instruction, Error> {
    grammar::instruction(inst.opcode).ok_or_else(|| {
        let message = format!("opcode {} is not known", inst.opcode.0);
        Error::new(ErrorKind::Unsupported, message).at(inst.place()).with_help(NEWER)
    })
}

impl Ids {
    /// The values and interned literals of `words`, which are the operands that `grammar` lists.
    pub fn mixed(
        &self,
        cx: &mut Context,
        inst: &RawInstruction,
        grammar: &'static [Operand],
        words: &[u32],
    ) -> Result<(Operands, Literals), Error> {
        let mut values = Operands::new();
        let literals = self.walk(cx, inst, grammar, words, &mut values)?;
        Ok((values, cx.intern_literals(&literals)))
    }

    /// The parameters of a decoration or execution mode.
    #[inline(always)]
    pub fn parameters(
        &self,
        cx: &mut Context,
        inst: &RawInstruction,
        kind: OperandKind,
        value: u32,
        words: &[u32],
    ) -> Result<(Operands, Words), Error> {
        if kind.enumerant(value).is_some_and(|entry| entry.takes_plainly(words)) {
            return Ok((Operands::new(), Words::from_slice(words)));
        }
        let mut values = Operands::new();
        let grammar = match kind.enumerant(value) {
            Some(entry) => entry.parameters,
            // The instruction says whether the parameters of an unknown decoration are ids.
            None if matches!(inst.opcode, Opcode::DecorateId | Opcode::MemberDecorateIdEXT) => {
                &[Operand::ANY_IDS]
            }
            None if kind == OperandKind::Decoration => return Ok((values, Words::from_slice(words))),
            None => return enumerant(inst, kind, value).map(|_| Default::default()),
        };
        let literals = self.walk(cx, inst, grammar, words, &mut values)?;
        Ok((values, literals))
    }

    fn walk(
        &self,
        cx: &mut Context,
        inst: &RawInstruction,
        grammar: &'static [Operand],
        mut words: &[u32],
        values: &mut Operands,
    ) -> Result<Words, Error> {
        let (mut walk, mut literals) = (OperandWalk::new(grammar), Words::new());
        while let Some(mut word) = words.first().copied() {
            let operand = walk.peek().ok_or_else(|| fault(inst, "the instruction has too many operands"))?;
            if (word, operand.kind, inst.opcode) == (u32::MAX, OperandKind::StorageClass, Opcode::ExtInst) {
                // llvm-spirv writes this in debug information, for a pointer without an address space.
                word = StorageClass::Function.0;
            }
            let length = match operand.kind {
                OperandKind::LiteralString => {
                    let last = words.iter().position(|word| word.to_le_bytes().contains(&0));
                    last.ok_or_else(|| super::endless_string(inst))? + 1
                }
                OperandKind::LiteralContextDependentNumber => words.len(),
                _ => 1,
            };
            if operand.kind.category() == Category::Id {
                values.push(self.value(cx, inst, word)?);
            } else {
                literals.push(word);
                literals.extend_from_slice(&words[1..length]);
            }
            words = &words[length..];
            walk.advance(word).map_err(|unknown| fault(inst, unknown.to_string()).with_help(NEWER))?;
            if operand.kind == OperandKind::LiteralExtInstInteger {
                let set = values.first().and_then(|&set| cx.as_str(set));
                let set = set.ok_or_else(|| fault(inst, "its set is not an extended instruction set"))?;
                // Every operand of a non-semantic instruction is an id, known or not.
                if !set.starts_with("NonSemantic.") {
                    walk.replace_rest(extended(inst, set, word)?.operands);
                }
            }
        }
        match walk.peek().filter(|_| !walk.is_complete()) {
            Some(missing) => Err(fault(inst, format!("the instruction lacks {}", missing.describe()))),
            None => Ok(literals),
        }
    }
}

/// An instruction of an extended set.
pub(super) fn extended(inst: &RawInstruction, set: &str, number: u32) -> Result<&'static Instruction, Error> {
    grammar::ext_set(set).and_then(|set| set.instruction(number)).ok_or_else(|| {
        let message = format!("instruction {number} of the set {set:?} is not known");
        Error::new(ErrorKind::Unsupported, message).at(inst.place()).with_help(NEWER)
    })
}
