//! Parses operands in the order of the grammar, and decorations and execution modes with theirs.

use super::Parser;
use super::errors::shown;
use super::lexer::{Kind, Token};
use super::numbers::is_numeric;
use smallvec::SmallVec;
use spirl_ir::grammar::{self, Category, Operand, OperandKind, Quantifier};
use spirl_ir::spell::{named_constants, repeats};
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Attribute, Decorations, Error, List, OpKind, Operands, Type};

/// Operands as the IR holds them.
#[derive(Default)]
pub(super) struct Encoded {
    pub values: Operands,
    pub literals: List<u32>,
}

impl<'t> Parser<'t> {
    /// What `list` asks of `owner`.
    pub fn operands(&mut self, owner: &str, list: &[Operand], out: &mut Encoded) -> Result<(), Error> {
        let mut is_first = true;
        for operand in list {
            let pair = operand.kind.bases();
            for turn in 0.. {
                let kinds = if pair.is_empty() { std::slice::from_ref(&operand.kind) } else { pair };
                for (half, &kind) in kinds.iter().enumerate() {
                    let is_there =
                        if std::mem::take(&mut is_first) { !self.is_at_list_end() } else { self.eat(b',') };
                    if is_there {
                        self.operand(kind, out)?;
                    } else if !self.is_at_list_end() {
                        return Err(self.expected("`,`"));
                    } else if operand.quantifier == Quantifier::One && turn == 0 || half > 0 {
                        return Err(self.lacks(owner, operand));
                    } else {
                        return Ok(());
                    }
                }
                if !repeats(operand) {
                    break;
                }
            }
        }
        if self.eat(b',') || is_first && !self.is_at_list_end() {
            return Err(self.error(self.peek(), format!("`{owner}` takes no more operands")));
        }
        Ok(())
    }

    /// As [`Self::operands`], where a value of a function has no place.
    pub fn global_operands(&mut self, owner: &str, list: &[Operand], out: &mut Encoded) -> Result<(), Error> {
        let first = self.peek();
        self.operands(owner, list, out)?;
        if out.values.iter().all(|value| value.is_global()) {
            return Ok(());
        }
        Err(self.error(self.since(first), format!("`{owner}` takes only constants and globals")))
    }

    /// The operands of an op that the grammar lacks: values, and literals after `!`.
    pub fn free_operands(&mut self, out: &mut Encoded) -> Result<(), Error> {
        if self.is_at_list_end() {
            return Ok(());
        }
        self.separated(|this| match this.eat(b'!') {
            true => this.word().map(|word| out.literals.push(word)),
            false => this.value(None).map(|value| out.values.push(value)),
        })
    }

    #[cold]
    fn lacks(&self, owner: &str, operand: &Operand) -> Error {
        self.error(
            self.peek(),
            format!("`{owner}` lacks {}", operand.describe().replacen("an id", "a value", 1)),
        )
    }

    fn operand(&mut self, kind: OperandKind, out: &mut Encoded) -> Result<(), Error> {
        let token = self.peek();
        match (kind, kind.category()) {
            (_, Category::Id) => {
                let is_name = token.kind == Kind::Word && token.text.starts_with(char::is_uppercase);
                let value = match named_constants(kind).filter(|_| is_name) {
                    Some(names) => self.enumerant(names).map(|word| self.module.cx.u32(word))?,
                    None => self.value(None)?,
                };
                out.values.push(value);
            }
            (_, Category::ValueEnum | Category::BitEnum) => self.enumerated(kind, out)?,
            (OperandKind::LiteralString, _) => self.string_words(out)?,
            (OperandKind::LiteralFloat, _) => out.literals.push(self.number_of(Type::F32)? as u32),
            (OperandKind::LiteralExtInstInteger, _) if !is_numeric(token) => self.ext_instruction(out)?,
            (OperandKind::LiteralSpecConstantOpInteger, _) => {
                let inner = self.core_instruction()?;
                out.literals.push(inner.number);
                self.parameters(token.text, inner.operands, out)?;
            }
            _ => out.literals.push(self.word()?),
        }
        Ok(())
    }

    fn string_words(&mut self, out: &mut Encoded) -> Result<(), Error> {
        if self.eat_word("words") {
            self.expect(b'(')?;
            return self.until(b')', |this| this.word().map(|word| out.literals.push(word)));
        }
        let mut words = Vec::new();
        grammar::encode_string(&self.string()?, &mut words);
        out.literals.extend(words);
        Ok(())
    }

    fn ext_instruction(&mut self, out: &mut Encoded) -> Result<(), Error> {
        let word = self.expect_kind(Kind::Word, "an instruction of the set")?;
        let set = out.values.last().and_then(|&set| grammar::ext_set(self.module.cx.as_str(set)?));
        let set = set.ok_or_else(|| {
            self.error(word, "the set is not a known one, so its instructions go by number")
        })?;
        let instruction = set.instruction_named(word.text).ok_or_else(|| {
            let error = self.error(word, format!("{} has no instruction {}", set.name(), shown(word)));
            error.suggesting(word.text, set.instructions().iter().map(|it| it.name))
        })?;
        out.literals.push(instruction.number);
        self.parameters(instruction.name, instruction.operands, out)
    }

    /// The kind of op that the next word names.
    pub fn op_kind(&mut self) -> Result<OpKind, Error> {
        let word = self.expect_kind(Kind::Word, "an op")?;
        self.module.cx.op_named(word.text).ok_or_else(|| self.unknown_op(word))
    }

    #[cold]
    fn unknown_op(&self, word: Token) -> Error {
        let error = self.error(word, format!("there is no op {}", shown(word)));
        match Opcode::from_name(word.text).map(OpKind::core) {
            Some(kind) => error.with_help(format!("did you mean `{}`?", kind.name())),
            None => {
                let own = self.module.cx.custom_ops().iter().map(|op| op.name());
                let generic = grammar::instructions().iter().map(|instruction| instruction.name);
                let names = OpKind::rows().chain(OpKind::control()).map(OpKind::name).chain(generic);
                error.suggesting(
                    word.text,
                    names.map(|name| -> &str { name }).chain(own).chain(["loc", "record"]),
                )
            }
        }
    }

    /// An op's name, where it must be one instruction of the core grammar.
    pub fn core_instruction(&mut self) -> Result<&'static grammar::Instruction, Error> {
        let word = self.peek();
        let opcode = self.op_kind()?.opcode();
        opcode
            .and_then(grammar::instruction)
            .ok_or_else(|| self.mismatch(word, "an instruction of SPIR-V's core"))
    }

    /// What an enumerant brings, in parentheses unless there is nothing.
    fn parameters(&mut self, owner: &str, list: &[Operand], out: &mut Encoded) -> Result<(), Error> {
        match list.first() {
            Some(_) if self.eat(b'(') => {
                self.nested(|this| this.operands(owner, list, out))?;
                self.expect(b')')
            }
            Some(first) if first.quantifier == Quantifier::One => {
                Err(self.lacks(owner, first).with_help(format!("write `{owner}(…)`")))
            }
            _ => Ok(()),
        }
    }

    /// An enumerant, or bits of a mask in any order, each with its parameters.
    fn enumerated(&mut self, kind: OperandKind, out: &mut Encoded) -> Result<(), Error> {
        let (mut word, mut parts) = (0, SmallVec::<[(u32, Encoded); 1]>::new());
        loop {
            let (token, mut parameters) = (self.peek(), Encoded::default());
            let part = self.one_enumerant(kind)?;
            if word & part != 0 {
                return Err(self.error(token, format!("{} is given twice", shown(token))));
            }
            match kind.enumerant(part) {
                None if kind == OperandKind::Decoration && self.eat(b'(') => {
                    self.free_operands(&mut parameters)?;
                    self.expect(b')')?;
                }
                known => {
                    self.parameters(token.text, known.map_or(&[], |it| it.parameters), &mut parameters)?
                }
            }
            word |= part;
            parts.push((part, parameters));
            if kind.category() != Category::BitEnum || !self.eat(b'|') {
                break;
            }
        }
        out.literals.push(word);
        parts.sort_by_key(|(part, _)| *part);
        for (_, parameters) in parts {
            out.values.extend(parameters.values);
            out.literals.extend(parameters.literals);
        }
        Ok(())
    }

    /// An enumerant or a mask of a kind that has no parameters.
    pub fn enumerant(&mut self, kind: OperandKind) -> Result<u32, Error> {
        let mut encoded = Encoded::default();
        self.enumerated(kind, &mut encoded).map(|()| encoded.literals[0])
    }

    fn one_enumerant(&mut self, kind: OperandKind) -> Result<u32, Error> {
        let token = self.peek();
        if let Some(enumerant) = kind.enumerant_named(token.text) {
            self.lexer.take();
            return Ok(enumerant.value);
        }
        if is_numeric(token) && !token.text.ends_with(['D', 'd']) {
            return self.word();
        }
        let error = self.expected(&format!("a name of {kind}"));
        Err(error.suggesting(token.text, kind.enumerants().iter().map(|it| it.name)))
    }

    /// A decoration or an execution mode.
    pub fn attribute<Of>(&mut self, kind: OperandKind, wrap: fn(u32) -> Of) -> Result<Attribute<Of>, Error> {
        let mut encoded = Encoded::default();
        self.enumerated(kind, &mut encoded)?;
        Ok(Attribute {
            kind: wrap(encoded.literals.remove(0)),
            literals: encoded.literals,
            values: encoded.values,
        })
    }

    /// `[A, B(1)]`, or nothing.
    pub fn decorations(&mut self) -> Result<Decorations, Error> {
        let mut list = Vec::new();
        if self.eat(b'[') {
            self.until(b']', |this| this.attribute(Decoration::KIND, Decoration).map(|it| list.push(it)))?;
        }
        Ok(self.module.cx.intern_decorations(&list))
    }
}
