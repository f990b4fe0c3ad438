//! The grammar of SPIR-V: every instruction with its operands, and what each needs of a module.
//!
//! The tables are static, and generated from Khronos's JSON files. [`OperandWalk`] follows an
//! operand list through an instruction, for readers and writers alike.
//!
//! ```
//! # use spirl::{grammar, spv};
//! let load = grammar::instruction_named("OpLoad").unwrap();
//! assert_eq!(load.opcode(), spv::Opcode::Load);
//! let aligned = load.operands[1].kind.enumerant_named("Aligned").unwrap();
//! assert_eq!(aligned.parameters[0].kind, grammar::OperandKind::LiteralInteger);
//! ```

mod definitions;
mod entry;
mod float;
#[cfg(feature = "grammar-json")]
mod json;
mod kind;
pub mod lexer;
mod loaded;
mod number;
mod string;
mod table;
mod tables;
mod walk;

pub use definitions::Definitions;
pub use entry::{Enumerant, ExtSet, Instruction, Operand, Quantifier, Requirements};
#[doc(hidden)]
pub use float::{from_half, to_half};
pub use kind::{Category, Enumerated, OperandKind, mask_bits};
pub use loaded::Grammar;
pub use number::NumberType;
pub use string::{decode_string, encode_string, with_string};
pub use tables::classes::Class;
pub use walk::{OperandWalk, UnknownEnumerant};

use crate::spv::Opcode;
use tables::instructions::INSTRUCTIONS;

/// The instruction with this opcode.
#[inline]
pub fn instruction(opcode: Opcode) -> Option<&'static Instruction> {
    /// The position of each opcode of SPIR-V itself, which then needs no hash.
    static POSITIONS: [u16; 512] = {
        let (mut positions, mut position) = ([u16::MAX; 512], 0);
        while (INSTRUCTIONS.entries[position].number as usize) < positions.len() {
            positions[INSTRUCTIONS.entries[position].number as usize] = position as u16;
            position += 1;
        }
        positions
    };
    match POSITIONS.get(usize::from(opcode.0)) {
        Some(&position) => INSTRUCTIONS.entries.get(usize::from(position)),
        None => INSTRUCTIONS.numbered(opcode.0.into()),
    }
}

/// The instruction with this name or alias, such as `OpIAdd`.
pub fn instruction_named(name: &str) -> Option<&'static Instruction> {
    INSTRUCTIONS.named(name)
}

/// Every instruction outside the extended sets, in order of opcode.
pub fn instructions() -> &'static [Instruction] {
    INSTRUCTIONS.entries
}

/// The extended instruction set that `OpExtInstImport` imports by this name.
pub fn ext_set(import_name: &str) -> Option<&'static ExtSet> {
    ext_sets().iter().find(|set| set.is_imported_as(import_name))
}

/// Every extended instruction set.
pub fn ext_sets() -> &'static [ExtSet] {
    tables::sets::SETS
}

/// The vendor and tool that Khronos's registry lists for the high half of a header's third word.
pub fn generator_name(generator: u32) -> Option<&'static str> {
    tables::generators::GENERATORS
        .iter()
        .find(|&&(number, _)| number == generator >> 16)
        .map(|&(_, name)| name)
}
