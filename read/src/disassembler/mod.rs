//! Prints a SPIR-V binary as assembly, in the syntax and the layout of SPIRV-Tools.
//!
//! Nothing is lost: a word that no spelling would give back, such as a string that is not UTF-8,
//! is printed raw, as `!0x…`. The module need only follow the grammar, and need not be valid.

mod names;
mod operands;
mod printer;

use spirl_ir::Error;
use spirl_ir::grammar::{Definitions, Grammar};

use names::Names;
use printer::Printer;
use spirl_ir::binary::{self, Header};

/// Disassembles a module with the default options of [`Disassembler`].
pub fn disassemble(words: &[u32]) -> Result<String, Error> {
    Disassembler::new().disassemble(words)
}

/// The options of disassembling.
///
/// Strings are written as they are, control characters too, so that they assemble to the same words.
///
/// ```
/// # use spirl_read::disassembler::Disassembler;
/// let words = [0x0723_0203, 0x0001_0000, 0, 2, 0, 2 << 16 | 19, 1];
/// let text = Disassembler::new().header(false).indent(false).disassemble(&words)?;
/// assert_eq!(text, "%void = OpTypeVoid\n");
/// # Ok::<(), spirl_ir::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Disassembler {
    raw_ids: bool,
    header: bool,
    indent: bool,
    color: bool,
    word_offsets: bool,
    keep_unknown: bool,
    grammar: Grammar,
}

impl Default for Disassembler {
    fn default() -> Self {
        Self {
            raw_ids: false,
            header: true,
            indent: true,
            color: false,
            word_offsets: false,
            keep_unknown: false,
            grammar: Grammar::default(),
        }
    }
}

impl Disassembler {
    /// The default options: friendly names, a header and indentation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Prints ids as their numbers, and not by names taken from `OpName`, types and constants.
    pub fn raw_ids(self, raw_ids: bool) -> Self {
        Self { raw_ids, ..self }
    }

    /// Prints the module's header as comments.
    pub fn header(self, header: bool) -> Self {
        Self { header, ..self }
    }

    /// Lines up the opcodes in a column.
    pub fn indent(self, indent: bool) -> Self {
        Self { indent, ..self }
    }

    /// Colours the text with ANSI escapes.
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Ends each instruction with a comment that gives its offset in words, as errors do.
    pub fn word_offsets(self, word_offsets: bool) -> Self {
        Self { word_offsets, ..self }
    }

    /// Prints an instruction that the grammar can't explain as `OpUnknown` with its words, and goes
    /// on. Implies raw ids, since nobody can tell which of those words are ids.
    pub fn keep_unknown(self, keep_unknown: bool) -> Self {
        Self { keep_unknown, ..self }
    }

    /// Takes instructions and enumerants from this grammar.
    pub fn grammar(self, grammar: Grammar) -> Self {
        Self { grammar, ..self }
    }

    /// The text of a whole module. An error has the offset and the name of the instruction.
    pub fn disassemble(&self, words: &[u32]) -> Result<String, Error> {
        let header = Header::parse(words)?;
        let names = if self.raw_ids || self.keep_unknown {
            Names::default()
        } else {
            Names::of(words, &self.grammar)
        };
        let mut printer = Printer::new(self, &names);
        if self.header {
            printer.header(header);
        }
        let (mut definitions, mut operands) = (Definitions::default(), Vec::new());
        for raw in binary::instructions(words) {
            let raw = raw?;
            match operands::decode(&self.grammar, &definitions, raw, &mut operands) {
                Ok(instruction) => {
                    printer.instruction(instruction, raw, &operands);
                    definitions.record(&self.grammar, instruction, raw.operands);
                }
                Err(_) if self.keep_unknown => printer.unknown(raw),
                Err(error) => return Err(error),
            }
        }
        Ok(printer.finish())
    }
}
