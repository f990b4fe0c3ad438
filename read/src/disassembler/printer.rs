//! Lays out decoded instructions, one a line.

use std::fmt::{Display, Write};

use spirl_ir::grammar::{Instruction, generator_name};

use super::Disassembler;
use super::names::Names;
use super::operands::{Decoded, Spelling};
use spirl_ir::binary::{Header, RawInstruction};

const OPCODE_COLUMN: usize = 15;

/// The values are those of ANSI's escapes.
#[derive(Clone, Copy)]
enum Color {
    Comment = 90,
    Number = 31,
    String = 32,
    Id = 33,
    Result = 34,
}

pub(super) struct Printer<'a> {
    options: &'a Disassembler,
    names: &'a Names,
    text: String,
}

impl<'a> Printer<'a> {
    pub fn new(options: &'a Disassembler, names: &'a Names) -> Self {
        Self { options, names, text: String::new() }
    }

    pub fn header(&mut self, Header { version, generator, bound, .. }: Header) {
        let tool =
            generator_name(generator).map_or_else(|| format!("Unknown({})", generator >> 16), str::to_owned);
        let revision = generator & 0xffff;
        self.paint(
            Color::Comment,
            format_args!("; SPIR-V\n; Version: {version}\n; Generator: {tool}; {revision}\n; Bound: {bound}\n; Schema: 0"),
        );
        self.text.push('\n');
    }

    pub fn instruction(
        &mut self,
        instruction: &Instruction,
        raw: RawInstruction<'_>,
        operands: &[Decoded<'_>],
    ) {
        if instruction.has_result {
            let result = self.names.get(raw.operands[usize::from(instruction.has_result_type)]);
            self.indent("% = ".len() + result.len());
            self.paint(Color::Result, format_args!("%{result}"));
            self.text.push_str(" = ");
        } else {
            self.indent(0);
        }
        self.text.push_str(instruction.name);
        // An assembler reads no names after a raw word, and takes every number for 32 bits.
        let mut is_raw = false;
        for operand in operands.iter().filter(|operand| !matches!(operand.spelling, Spelling::Result)) {
            self.text.push(' ');
            match &operand.spelling {
                Spelling::Id => self.paint(Color::Id, format_args!("%{}", self.names.get(operand.words[0]))),
                Spelling::String(text) => {
                    self.paint(
                        Color::String,
                        format_args!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")),
                    );
                }
                Spelling::Number(text) if !is_raw => self.paint(Color::Number, text),
                Spelling::Name(name) if !is_raw => self.text.push_str(name),
                Spelling::Mask(names) if !is_raw => self.text.push_str(names),
                _ => {
                    is_raw = true;
                    let words: Vec<_> = operand.words.iter().map(|word| format!("!{word:#x}")).collect();
                    self.paint(Color::Number, words.join(" "));
                }
            }
        }
        self.end_line(raw);
    }

    pub fn unknown(&mut self, raw: RawInstruction<'_>) {
        self.indent(0);
        self.write(format_args!("OpUnknown({}, {})", raw.opcode.0, raw.operands.len() + 1));
        for word in raw.operands {
            self.text.push(' ');
            self.paint(Color::Number, word);
        }
        self.end_line(raw);
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn indent(&mut self, taken: usize) {
        if self.options.indent {
            self.text.extend(std::iter::repeat_n(' ', OPCODE_COLUMN.saturating_sub(taken)));
        }
    }

    fn end_line(&mut self, raw: RawInstruction<'_>) {
        if self.options.word_offsets {
            self.paint(Color::Comment, format_args!(" ; word {}", raw.offset));
        }
        self.text.push('\n');
    }

    fn paint(&mut self, color: Color, text: impl Display) {
        if self.options.color {
            self.write(format_args!("\x1b[{}m{text}\x1b[0m", color as u8))
        } else {
            self.write(text)
        }
    }

    fn write(&mut self, text: impl Display) {
        write!(self.text, "{text}").expect("a string takes any text");
    }
}
