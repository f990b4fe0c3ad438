//! Splits a SPIR-V binary into its header and its instructions.
//!
//! Only the physical layout is checked here. Nothing is allocated by a size that the input claims.

use crate::spv::{MAGIC, Opcode, Version};
use crate::{Error, ErrorKind, Place};

/// The words of a module that was saved in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (whole, rest) = bytes.as_chunks();
    let words: Vec<u32> = match whole.first() {
        Some(&first) if first == MAGIC.to_le_bytes() => {
            whole.iter().map(|&word| u32::from_le_bytes(word)).collect()
        }
        Some(&first) if first == MAGIC.to_be_bytes() => {
            whole.iter().map(|&word| u32::from_be_bytes(word)).collect()
        }
        _ => return Err(no_magic()),
    };
    if !rest.is_empty() {
        let message = format!("the module has {} bytes, which is not a whole number of words", bytes.len());
        return Err(
            error_at(words.len(), None, message).with_help("it may have been cut short, or saved as text")
        );
    }
    Ok(words)
}

/// The first five words of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The version of SPIR-V. Its major number is 1; its minor may be newer than any that spirl knows.
    pub version: Version,
    /// The registered number of the tool that wrote it in the high half, and its version in the low.
    pub generator: u32,
    /// What the module claims that every id is below.
    pub bound: u32,
}

impl Header {
    /// How many words a header takes.
    pub const WORDS: usize = 5;

    /// Reads the header of a whole module.
    pub fn parse(words: &[u32]) -> Result<Self, Error> {
        if words.first() != Some(&MAGIC) {
            return Err(no_magic());
        }
        let &[_, version, generator, bound, schema, ..] = words else {
            return Err(error_at(words.len(), None, "the module ends inside its header".into()));
        };
        if version & 0xffff_00ff != Version::V1_0.0 {
            return Err(error_at(1, None, format!("{version:#010x} is not a version of SPIR-V")));
        }
        if schema != 0 {
            return Err(error_at(4, None, format!("the header's reserved word is {schema:#x}, not 0")));
        }
        Ok(Self { version: Version(version), generator, bound })
    }
}

/// An instruction whose operands are still words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawInstruction<'a> {
    /// The opcode, which the grammar may not know.
    pub opcode: Opcode,
    /// Where its first word is, counted from the start of the module.
    pub offset: usize,
    /// The words after the first, result type and result included.
    pub operands: &'a [u32],
}

impl RawInstruction<'_> {
    /// Where the next instruction starts.
    #[doc(hidden)]
    #[inline]
    pub fn end(&self) -> usize {
        self.offset + 1 + self.operands.len()
    }

    /// The place to give in an error about it.
    pub fn place(&self) -> Place {
        Place::Word { offset: self.offset, instruction: self.opcode.name() }
    }
}

/// The instructions after the header of a whole module. An error is the last item.
#[inline]
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Result<RawInstruction<'_>, Error>> + Clone {
    instructions_from(words, Header::WORDS)
}

/// As [`instructions`], from the one at this offset on.
#[doc(hidden)]
#[inline]
pub fn instructions_from(
    words: &[u32],
    mut next: usize,
) -> impl Iterator<Item = Result<RawInstruction<'_>, Error>> + Clone {
    std::iter::from_fn(move || {
        let (offset, &first) = (next, words.get(next)?);
        let (opcode, count) = (Opcode(first as u16), (first >> 16) as usize);
        let Some(operands) = words.get(offset + 1..offset + count) else {
            next = words.len();
            return Some(Err(bad_count(offset, opcode, count, words.len() - offset)));
        };
        next += count;
        Some(Ok(RawInstruction { opcode, offset, operands }))
    })
}

#[cold]
fn bad_count(offset: usize, opcode: Opcode, count: usize, left: usize) -> Error {
    let message = match count {
        0 => "an instruction has a word count of 0".into(),
        _ => format!("an instruction has a word count of {count}, but the module ends after {left}"),
    };
    error_at(offset, opcode.name(), message)
}

fn no_magic() -> Error {
    error_at(0, None, format!("not a SPIR-V binary: it doesn't begin with {MAGIC:#010x}"))
}

fn error_at(offset: usize, instruction: Option<&'static str>, message: String) -> Error {
    Error::new(ErrorKind::Binary, message).at(Place::Word { offset, instruction })
}
