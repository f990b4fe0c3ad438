//! Writing instructions into a section of the module.

use super::needs::Needs;
use spirl_ir::grammar::{self, Category, ExtSet, Operand, OperandKind, OperandWalk, encode_string};
use spirl_ir::spv::Opcode;
use spirl_ir::{Context, Spare, Type, TypeKind};

/// A SPIR-V id. Zero is none.
pub(super) type Id = u32;

/// The first word of an instruction of `length` words.
#[inline]
pub(super) fn first_word(opcode: Opcode, length: usize) -> u32 {
    (length as u32) << 16 | u32::from(opcode.0)
}

/// Instructions, end to end.
pub(super) struct Section {
    pub words: Spare<u32>,
    /// An instruction whose length did not fit its first word.
    pub too_long: Option<Opcode>,
}

/// One that is seldom used, and has no memory yet.
impl Default for Section {
    fn default() -> Self {
        Self { words: Spare::unused(), too_long: None }
    }
}

impl Section {
    pub fn spare() -> Self {
        Self { words: Spare::new(), too_long: None }
    }

    pub fn with_capacity(words: usize) -> Self {
        Self { words: Spare::with_capacity(words), too_long: None }
    }

    /// Starts an instruction whose operands are then appended to `words`.
    #[inline]
    pub fn begin(&mut self, opcode: Opcode) -> usize {
        self.words.push(opcode.0.into());
        self.words.len() - 1
    }

    /// Ends the instruction that began at `start`.
    #[inline]
    pub fn end(&mut self, start: usize) {
        let length = self.words.len() - start;
        if length > u16::MAX.into() {
            self.too_long = Some(Opcode(self.words[start] as u16));
        }
        self.words[start] |= (length as u32) << 16;
    }

    #[inline(always)]
    pub fn push(&mut self, opcode: Opcode, operands: &[u32]) {
        if operands.len() >= u16::MAX.into() {
            self.too_long = Some(opcode);
        }
        let first = first_word(opcode, operands.len() + 1);
        match *operands {
            [a] => self.words.extend([first, a]),
            [a, b] => self.words.extend([first, a, b]),
            [a, b, c] => self.words.extend([first, a, b, c]),
            [a, b, c, d] => self.words.extend([first, a, b, c, d]),
            _ => {
                self.words.push(first);
                self.words.extend_from_slice(operands);
            }
        }
    }

    /// An instruction that ends with a string.
    pub fn push_text(&mut self, opcode: Opcode, operands: &[u32], text: &str) {
        let start = self.begin(opcode);
        self.words.extend_from_slice(operands);
        encode_string(text, &mut self.words);
        self.end(start);
    }

    /// An instruction whose ids and literals are held apart, after `head`: its result and that one's type.
    pub fn push_mixed(
        &mut self,
        opcode: Opcode,
        head: &[Id],
        ids: &[Id],
        literals: &[u32],
        set: Option<&'static ExtSet>,
        needs: &mut Needs,
    ) -> Result<(), String> {
        let instruction =
            grammar::instruction(opcode).ok_or_else(|| format!("opcode {} is not known", opcode.0))?;
        let start = self.begin(opcode);
        self.words.extend(head.iter().copied());
        let need = self.interleave(instruction.operands, ids, literals, set, needs);
        self.end(start);
        need.and(needs.instruction(instruction))
    }

    /// Appends ids and literals in the grammar's order, and notes what their enumerants need.
    pub fn interleave(
        &mut self,
        operands: &'static [Operand],
        mut ids: &[Id],
        mut literals: &[u32],
        set: Option<&'static ExtSet>,
        needs: &mut Needs,
    ) -> Result<(), String> {
        if literals.is_empty() {
            self.words.extend(ids.iter().copied());
            return Ok(());
        }
        let mut walk = OperandWalk::new(operands);
        while let (Some(operand), Some(&literal)) = (walk.peek(), literals.first()) {
            let category = operand.kind.category();
            if category == Category::Id {
                self.words.extend(ids.split_off_first());
                if operand.quantifier == grammar::Quantifier::Any && ids.is_empty() {
                    break;
                }
            } else {
                let is_string = operand.kind == OperandKind::LiteralString;
                // The last word of a string is the first whose high byte is zero.
                let length = literals.iter().position(|word| !is_string || word >> 24 == 0).unwrap_or(0) + 1;
                self.words.extend(literals.split_off(..length).unwrap_or_default());
                if category != Category::Literal {
                    needs.enumerant(operand.kind, literal)?;
                }
            }
            walk.advance(literal).map_err(|unknown| unknown.to_string())?;
            if operand.kind == OperandKind::LiteralExtInstInteger
                && let Some(instruction) = set.and_then(|set| set.instruction(literal))
            {
                walk.replace_rest(instruction.operands);
                needs.instruction(instruction)?;
            }
        }
        self.words.extend_from_slice(ids);
        self.words.extend_from_slice(literals);
        Ok(())
    }

    /// Appends a number as wide as its type. A narrow signed integer fills its word with its sign.
    pub fn number(&mut self, cx: &Context, ty: Type, bits: u64) {
        match *cx.type_kind(ty) {
            TypeKind::Int { width: 33.., .. } | TypeKind::Float { width: 33.. } => {
                self.words.extend([bits as u32, (bits >> 32) as u32]);
            }
            TypeKind::Int { width: width @ 1..=32, signed: true } => {
                self.words.push(((bits as i32) << (32 - width) >> (32 - width)) as u32);
            }
            _ => self.words.push(bits as u32),
        }
    }
}
