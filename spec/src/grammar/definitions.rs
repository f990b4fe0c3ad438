//! The little of a module's meaning that its encoding depends on: how wide a literal is, and which
//! extended set an id stands for.

use rustc_hash::FxHashMap;

use super::tables::rows::any;
use super::{ExtSet, Grammar, Instruction, NumberType, Operand, OperandKind, OperandWalk, decode_string};
use crate::spv::{FPEncoding, Opcode};
use crate::{Error, ErrorKind};

/// What the instructions so far have defined. Errors have no place; the caller knows it.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    types: FxHashMap<u32, NumberType>,
    /// The values that a switch can select on.
    integers: FxHashMap<u32, NumberType>,
    imports: FxHashMap<u32, Import>,
}

#[derive(Clone, Debug)]
struct Import {
    name: String,
    set: Option<&'static ExtSet>,
}

static ANY_IDS: [Operand; 1] = [any(OperandKind::IdRef, "Operand")];

impl Definitions {
    /// Takes note of an instruction. `words` are those after its first, and may be malformed.
    pub fn record(&mut self, grammar: &Grammar, instruction: &Instruction, words: &[u32]) {
        match (instruction.opcode(), words) {
            (Opcode::TypeInt, &[id, width, signedness]) => {
                self.types.insert(id, NumberType::Int { width, signed: signedness != 0 });
            }
            (Opcode::TypeFloat, &[id, width, ref rest @ ..]) => {
                self.types
                    .insert(id, NumberType::Float { width, encoding: rest.first().copied().map(FPEncoding) });
            }
            (Opcode::ExtInstImport, &[id, ref name @ ..]) => {
                let (name, _) = decode_string(name).unwrap_or_default();
                self.imports.insert(id, Import { set: grammar.ext_set(&name), name });
            }
            (_, &[ty, id, ..]) if instruction.has_result_type => {
                if let Some(&ty @ NumberType::Int { .. }) = self.types.get(&ty) {
                    self.integers.insert(id, ty);
                }
            }
            _ => {}
        }
    }

    /// The type of a literal number of this kind, which follows `words` in its instruction.
    pub fn literal_type(
        &self,
        opcode: Opcode,
        words: &[u32],
        kind: OperandKind,
    ) -> Result<NumberType, Error> {
        let of_first = |known: &FxHashMap<u32, NumberType>, lacking: &str| {
            words.first().and_then(|id| known.get(id)).copied().ok_or_else(|| invalid(lacking.into()))
        };
        match kind {
            OperandKind::LiteralContextDependentNumber => {
                of_first(&self.types, "the result type is not an integer or float type declared earlier")
            }
            _ if opcode == Opcode::Switch => {
                of_first(&self.integers, "the selector is not an integer defined earlier")
            }
            OperandKind::LiteralFloat => Ok(NumberType::F32),
            _ => Ok(NumberType::U32),
        }
    }

    /// The number of the instruction `name` of the set imported as `set`.
    pub fn ext_number(&self, grammar: &Grammar, set: u32, name: &str) -> Result<u32, Error> {
        let import = self.import(set)?;
        let Some(set) = import.set else {
            let error = invalid(format!("the grammar has no set \"{}\" to find `{name}` in", import.name));
            let error = error.with_help("give the instruction's number, or load the set's grammar");
            return Err(error.suggesting(&import.name, grammar.ext_sets().map(ExtSet::name)));
        };
        set.instruction_named(name).map(|found| found.number).ok_or_else(|| {
            invalid(format!("`{name}` is not an instruction of {}", set.name()))
                .suggesting(name, set.instructions().iter().map(|known| known.name))
        })
    }

    /// Has `walk` go on with the operands of an extended instruction, and returns its entry.
    ///
    /// Any ids may follow in a set that the grammar lacks. Non-semantic sets grow from version to
    /// version, so there the instruction may be unknown, or in a versioned one have further operands.
    pub fn enter_ext(
        &self,
        set: u32,
        number: u32,
        walk: &mut OperandWalk,
    ) -> Result<Option<&'static Instruction>, Error> {
        let import = self.import(set)?;
        walk.replace_rest(&ANY_IDS);
        let Some(set) = import.set else { return Ok(None) };
        let found = set.instruction(number);
        match found {
            Some(found) if import.name == set.name() => walk.replace_rest(found.operands),
            Some(found) => walk.push(found.operands),
            None if set.name().starts_with("NonSemantic.") => {}
            None => return Err(invalid(format!("{} has no instruction {number}", set.name()))),
        }
        Ok(found)
    }

    fn import(&self, id: u32) -> Result<&Import, Error> {
        self.imports
            .get(&id)
            .ok_or_else(|| invalid("the set is not the result of an earlier OpExtInstImport".into()))
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
