//! The built-in grammar together with what was loaded at run time.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::Table;
use super::tables::instructions::INSTRUCTIONS;
use super::{Enumerant, ExtSet, Instruction, OperandKind};
use crate::spv::Opcode;

/// A grammar for the writer, the assembler and the disassembler. The default is the built-in one;
/// with the feature `grammar-json`, files in Khronos's format can add to it. Cheap to clone.
#[derive(Clone, Default)]
pub struct Grammar {
    pub(super) loaded: Option<Arc<Loaded>>,
}

/// Each table here holds the built-in entries too, after the loaded ones.
#[derive(Clone, Default)]
pub(super) struct Loaded {
    pub instructions: Option<&'static Table<Instruction>>,
    pub enumerants: FxHashMap<OperandKind, &'static Table<Enumerant>>,
    pub kinds: Vec<OperandKind>,
    /// The latest first.
    pub sets: Vec<&'static ExtSet>,
}

impl Grammar {
    /// The instruction with this opcode.
    #[inline]
    pub fn instruction(&self, opcode: Opcode) -> Option<&'static Instruction> {
        self.instruction_table().numbered(opcode.0.into())
    }

    /// The instruction with this name or alias.
    pub fn instruction_named(&self, name: &str) -> Option<&'static Instruction> {
        self.instruction_table().named(name)
    }

    /// Every instruction outside the extended sets.
    pub fn instructions(&self) -> &'static [Instruction] {
        self.instruction_table().entries
    }

    /// The operand kind with this name.
    pub fn operand_kind(&self, name: &str) -> Option<OperandKind> {
        let loaded = self.loaded.iter().flat_map(|loaded| loaded.kinds.iter().copied());
        OperandKind::all().chain(loaded).find(|kind| kind.name() == name)
    }

    /// The enumerant of `kind` with exactly this value.
    #[inline]
    pub fn enumerant(&self, kind: OperandKind, value: u32) -> Option<&'static Enumerant> {
        self.enumerant_table(kind).numbered(value)
    }

    /// The enumerant of `kind` with this name or alias.
    pub fn enumerant_named(&self, kind: OperandKind, name: &str) -> Option<&'static Enumerant> {
        self.enumerant_table(kind).named(name)
    }

    /// Every enumerant of `kind`.
    pub fn enumerants(&self, kind: OperandKind) -> &'static [Enumerant] {
        self.enumerant_table(kind).entries
    }

    /// The extended instruction set that is imported by this name.
    pub fn ext_set(&self, import_name: &str) -> Option<&'static ExtSet> {
        self.ext_sets().find(|set| set.is_imported_as(import_name))
    }

    /// Every extended instruction set.
    pub fn ext_sets(&self) -> impl Iterator<Item = &'static ExtSet> {
        self.loaded.iter().flat_map(|loaded| loaded.sets.iter().copied()).chain(super::ext_sets())
    }

    #[inline]
    fn instruction_table(&self) -> &'static Table<Instruction> {
        self.loaded.as_ref().and_then(|loaded| loaded.instructions).unwrap_or(&INSTRUCTIONS)
    }

    #[inline]
    fn enumerant_table(&self, kind: OperandKind) -> &'static Table<Enumerant> {
        let loaded = self.loaded.as_ref().and_then(|loaded| loaded.enumerants.get(&kind).copied());
        loaded.unwrap_or(&kind.info().enumerants)
    }
}

impl fmt::Debug for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grammar").field("instructions", &self.instructions().len()).finish_non_exhaustive()
    }
}
