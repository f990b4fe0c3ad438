//! Holds ids and literals against the grammar.

use super::{invalid, require};
use crate::grammar::{
    self, Category, Class, Enumerated, Instruction, Operand, OperandKind, OperandWalk, Quantifier,
};
use crate::spv::Opcode;
use crate::{Attribute, Context, Error, Value};

/// Checks that `values` and `literals` are all of, and no more than, what `list` asks of `name`.
pub(super) fn check(
    cx: &Context,
    name: &str,
    list: &'static [Operand],
    mut values: &[Value],
    mut literals: &[u32],
) -> Result<(), Error> {
    let (mut walk, first) = (OperandWalk::new(list), values.first().copied());
    // Newer revisions of a non-semantic set add operands.
    let mut takes_more = false;
    while let Some(operand) = walk.peek() {
        let word = match operand.kind.category() {
            Category::Id => values.split_off_first().map(|_| 0),
            _ if operand.kind == OperandKind::LiteralString => {
                let last = literals.iter().position(|word| word.to_le_bytes().contains(&0));
                last.and_then(|last| literals.split_off(..=last)).map(|_| 0)
            }
            _ if operand.kind == OperandKind::LiteralContextDependentNumber => {
                std::mem::take(&mut literals).first().copied()
            }
            _ => literals.split_off_first().copied(),
        };
        let Some(word) = word else {
            require!(operand.quantifier != Quantifier::One, "`{name}` lacks {}", operand.describe());
            require!(walk.is_complete(), "`{name}` has too few operands");
            break;
        };
        walk.advance(word).map_err(|unknown| invalid(format_args!("in `{name}`, {unknown}")))?;
        if operand.kind == OperandKind::LiteralSpecConstantOpInteger {
            let inner = grammar::instruction(Opcode(word as u16));
            let computes =
                inner.is_some_and(|inner| inner.has_result_type && !is_implied(inner) && !declares(inner));
            require!(computes, "`{name}` can't compute `{}`", Opcode(word as u16));
        } else if operand.kind == OperandKind::LiteralExtInstInteger {
            let Some(crate::GlobalKind::ExtSet(import)) = first.and_then(|set| cx.global_kind(set)) else {
                return Err(invalid(format_args!(
                    "the first operand of `{name}` must be an instruction set"
                )));
            };
            takes_more = import.starts_with("NonSemantic.");
            match grammar::ext_set(import).map(|set| set.instruction(word)) {
                Some(Some(instruction)) => walk.replace_rest(instruction.operands),
                known => {
                    require!(known.is_none() || takes_more, "{import} has no instruction {word}");
                }
            }
        }
    }
    require!(
        values.is_empty() || takes_more,
        "`{name}` has {} too many",
        super::counted(values.len(), "operand")
    );
    require!(literals.is_empty(), "`{name}` has {} too many", super::counted(literals.len(), "literal"));
    Ok(())
}

/// Checks a decoration or an execution mode.
pub(super) fn check_attribute(cx: &Context, attribute: &Attribute<impl Enumerated>) -> Result<(), Error> {
    let (kind, word) = attribute.kind.kind_and_value();
    let Some(known) = kind.enumerant(word) else {
        // A decoration that is newer than the grammar has only literals or only ids, as its instruction says.
        let is_plain = attribute.values.is_empty() || attribute.literals.is_empty();
        require!(kind == OperandKind::Decoration && is_plain, "{word} is not a known {kind}");
        return Ok(());
    };
    if attribute.values.is_empty() && known.takes_plainly(&attribute.literals) {
        return Ok(());
    }
    check(cx, known.name, known.parameters, &attribute.values, &attribute.literals)
}

/// Whether the IR has a form of its own for an instruction, from which the emitter derives it.
pub(super) fn is_implied(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode();
    matches!(instruction.class, Class::Debug | Class::Annotation)
        || (Opcode::Phi.0..=Opcode::Switch.0).contains(&opcode.0)
        || matches!(
            opcode,
            Opcode::Return
                | Opcode::ReturnValue
                | Opcode::Function
                | Opcode::FunctionParameter
                | Opcode::FunctionEnd
        )
        || matches!(
            opcode,
            Opcode::Extension
                | Opcode::ExtInstImport
                | Opcode::Capability
                | Opcode::MemoryModel
                | Opcode::EntryPoint
        )
        || matches!(opcode, Opcode::ExecutionMode | Opcode::ExecutionModeId | Opcode::TypeForwardPointer)
        || matches!(opcode, Opcode::Constant | Opcode::SpecConstant)
}

/// Whether an instruction can stand only outside functions.
pub(super) fn declares(instruction: &Instruction) -> bool {
    matches!(instruction.class, Class::TypeDeclaration | Class::ConstantCreation | Class::ModeSetting)
}
