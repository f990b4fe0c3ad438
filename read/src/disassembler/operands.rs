//! Splits an instruction's words into operands, and finds how each is spelled.

use spirl_ir::grammar::{
    Category, Definitions, Grammar, Instruction, Operand, OperandKind, OperandWalk, decode_string,
    encode_string, mask_bits,
};
use spirl_ir::spv::Opcode;
use spirl_ir::{Error, ErrorKind, Place};

use spirl_ir::binary::RawInstruction;

/// An operand with its words.
pub(super) struct Decoded<'a> {
    pub spelling: Spelling,
    pub words: &'a [u32],
}

pub(super) enum Spelling {
    Result,
    Id,
    Number(String),
    String(String),
    Name(&'static str),
    Mask(String),
    /// No text but raw words would assemble to the same.
    Raw,
}

/// Fills `operands`, result type and result included, and returns the instruction's entry.
pub(super) fn decode<'a>(
    grammar: &Grammar,
    definitions: &Definitions,
    raw: RawInstruction<'a>,
    operands: &mut Vec<Decoded<'a>>,
) -> Result<&'static Instruction, Error> {
    let Some(instruction) = grammar.instruction(raw.opcode) else {
        let error = malformed(format!("{} is not a known opcode", raw.opcode.0));
        return Err(error
            .at(raw.place())
            .with_help("if it is of a new extension, load a grammar that has it"));
    };
    let name = instruction.name;
    let refuse = |message| malformed(message).at(Place::Word { offset: raw.offset, instruction: Some(name) });
    let mut decoder = Decoder { grammar, definitions, raw, at: 0, walk: OperandWalk::whole(instruction) };
    operands.clear();
    while decoder.at < raw.operands.len() {
        let Some(operand) = decoder.walk.peek() else {
            let (count, used) = (raw.operands.len() + 1, decoder.at + 1);
            return Err(refuse(format!("{name} has {count} words, but its operands end after {used}")));
        };
        let decoded = decoder.operand(operand);
        operands.push(
            decoded.map_err(|error| refuse(format!("`{}` of {name}: {}", operand.name, error.message())))?,
        );
    }
    match decoder.walk.peek().filter(|_| !decoder.walk.is_complete()) {
        Some(lacking) => {
            Err(refuse(format!("{name} expects {}, found the end of the instruction", lacking.describe())))
        }
        None => Ok(instruction),
    }
}

struct Decoder<'a, 'b> {
    grammar: &'b Grammar,
    definitions: &'b Definitions,
    raw: RawInstruction<'a>,
    at: usize,
    walk: OperandWalk,
}

impl<'a> Decoder<'a, '_> {
    fn operand(&mut self, Operand { kind, .. }: Operand) -> Result<Decoded<'a>, Error> {
        let (before, rest) = self.raw.operands.split_at(self.at);
        let word = rest[0];
        if let Err(unknown) = self.walk.advance_in(self.grammar, word) {
            return self.newer(kind, rest).ok_or_else(|| malformed(unknown.to_string()));
        }
        let (spelling, count) = match (kind, kind.category()) {
            (_, Category::Id) if word == 0 => return Err(malformed("an id can't be 0".into())),
            (OperandKind::IdResult, _) => (Spelling::Result, 1),
            (_, Category::Id) => (Spelling::Id, 1),
            (_, Category::ValueEnum | Category::BitEnum) => (self.enumerant(kind, word), 1),
            (OperandKind::LiteralString, _) => string(rest)?,
            (OperandKind::LiteralExtInstInteger, _) => {
                let found =
                    self.definitions.enter_ext(before.last().copied().unwrap_or(0), word, &mut self.walk)?;
                (
                    found.map_or_else(
                        || Spelling::Number(word.to_string()),
                        |found| Spelling::Name(found.name),
                    ),
                    1,
                )
            }
            (OperandKind::LiteralSpecConstantOpInteger, _) => (self.operation(Opcode(word as u16)), 1),
            _ => {
                let ty = self.definitions.literal_type(self.raw.opcode, before, kind)?;
                let text = match rest.get(..ty.words()) {
                    None => return Err(malformed(format!("the instruction ends inside {ty}"))),
                    Some(&[low]) => ty.spell(low.into()),
                    Some(&[low, high]) => ty.spell(u64::from(high) << 32 | u64::from(low)),
                    Some(_) => None,
                };
                (text.map_or(Spelling::Raw, Spelling::Number), ty.words())
            }
        };
        self.at += count;
        Ok(Decoded { spelling, words: &rest[..count] })
    }

    /// An unknown capability or decoration, with its literals. The instruction tells whether ids follow.
    fn newer(&mut self, kind: OperandKind, rest: &'a [u32]) -> Option<Decoded<'a>> {
        let count = match (kind, self.raw.opcode) {
            (OperandKind::Capability, _) => 1,
            (OperandKind::Decoration, Opcode::DecorateId | Opcode::MemberDecorateIdEXT) => {
                self.walk.replace_rest(&[Operand::ANY_IDS]);
                1
            }
            (OperandKind::Decoration, _) => rest.len(),
            _ => return None,
        };
        self.at += count;
        Some(Decoded { spelling: Spelling::Raw, words: &rest[..count] })
    }

    fn enumerant(&self, kind: OperandKind, word: u32) -> Spelling {
        let name = |value| self.grammar.enumerant(kind, value).map(|enumerant| enumerant.name);
        if kind.category() == Category::BitEnum && word.count_ones() > 1 {
            Spelling::Mask(mask_bits(word).filter_map(name).collect::<Vec<_>>().join("|"))
        } else {
            name(word).map_or(Spelling::Raw, Spelling::Name)
        }
    }

    fn operation(&self, opcode: Opcode) -> Spelling {
        let is_operation = |inner: &&Instruction| inner.has_result_type && opcode != Opcode::SpecConstantOp;
        let name = self
            .grammar
            .instruction(opcode)
            .filter(is_operation)
            .and_then(|inner| inner.name.strip_prefix("Op"));
        name.map_or(Spelling::Raw, Spelling::Name)
    }
}

fn string(words: &[u32]) -> Result<(Spelling, usize), Error> {
    let (text, count) =
        decode_string(words).ok_or_else(|| malformed("the string has no closing zero".into()))?;
    let mut again = Vec::with_capacity(count);
    encode_string(&text, &mut again);
    Ok((if again == words[..count] { Spelling::String(text) } else { Spelling::Raw }, count))
}

fn malformed(message: String) -> Error {
    Error::new(ErrorKind::Binary, message)
}
