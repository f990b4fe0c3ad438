//! Parses the instructions of a snippet, with the assembler's lexer.

use super::{Snippet, Step, Term, TypeTerm};
use crate::grammar::lexer::{Lexer, Token, TokenKind};
use crate::grammar::{self, Class, Instruction, OperandKind};
use crate::spv::{Glsl, Opcode, OpenCl};
use crate::{Error, ErrorKind, OpKind, Place, Type};
use rustc_hash::FxHashMap;
use std::ops::Range;

const RESULT: &str = "$result";

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    pub arguments: usize,
    /// The step that defines each `%name`, and `$result`.
    pub names: FxHashMap<&'a str, usize>,
    pub depth: u32,
}

pub(super) fn snippet(text: &str, arguments: usize) -> Result<Snippet, Error> {
    let tokens = Lexer::new(text).collect::<Result<_, _>>()?;
    let mut parser = Parser { text, tokens, next: 0, arguments, names: FxHashMap::default(), depth: 0 };
    let mut steps = Vec::new();
    while steps.is_empty() || parser.peek(0).is_some() {
        steps.push(parser.step(steps.len())?);
    }
    Ok(Snippet {
        text: text.into(),
        arguments,
        steps: steps.into(),
        result: parser.names.get(RESULT).copied(),
    })
}

impl<'a> Parser<'a> {
    fn step(&mut self, index: usize) -> Result<Step, Error> {
        let name = self.result_name()?;
        let span = self.span(self.next);
        let mut step = Step {
            kinds: self.kinds()?,
            chooser: None,
            ty: None,
            operands: Vec::new(),
            literals: Vec::new(),
            span,
        };
        let mut instruction = step.kinds[0].instruction().expect("kinds are taken from the grammar");
        let has_type = instruction.has_result_type || instruction.class == Class::Extended;
        step.ty = match has_type {
            true if self.eat_word("_") => None,
            true => Some(self.type_term()?),
            false => Some(TypeTerm::Scalar(Type::VOID)),
        };
        if step.kinds[0].opcode() == Some(Opcode::ExtInst) {
            instruction = self.extended(&mut step)?;
        }
        let refuse = |complaint: &str| {
            Err(self.error_at(step.span.clone(), format!("`{}` {complaint}", instruction.name)))
        };
        match (name, &step.ty) {
            (Some(_), Some(TypeTerm::Scalar(Type::VOID))) => return refuse("has no result to name"),
            (_, None) if !step.kinds.iter().all(|kind| kind.has_row()) => {
                return refuse("needs its type stated");
            }
            _ => {}
        }
        let first_value = self.operands(instruction, &mut step)?;
        if step.kinds != [step.kinds[0]; 3] {
            let lacking = || self.error_at(step.span.clone(), "there is no operand whose type could choose");
            step.chooser = Some(first_value.ok_or_else(lacking)?);
        }
        self.names.extend(name.map(|name| (name, index)));
        Ok(step)
    }

    fn result_name(&mut self) -> Result<Option<&'a str>, Error> {
        let name = match (self.peek(0), self.peek(1)) {
            (Some(&TokenKind::Id(name)), Some(TokenKind::Mark('='))) => name,
            (Some(TokenKind::Word(RESULT)), Some(TokenKind::Mark('='))) => RESULT,
            (_, Some(TokenKind::Mark('='))) => return Err(self.error_here("expected `%name` or `$result`")),
            _ => return Ok(None),
        };
        if self.names.contains_key(name) {
            return Err(self.error_here(format!("`{}` is defined twice", &self.text[self.span(self.next)])));
        }
        self.next += 2;
        Ok(Some(name))
    }

    fn kinds(&mut self) -> Result<[OpKind; 3], Error> {
        if !self.eat_word("by_type") {
            return Ok([self.kind()?; 3]);
        }
        self.expect('(')?;
        let float = self.kind()?;
        self.expect(',')?;
        let unsigned = self.choice(float)?;
        let signed = if self.eat(',') { self.choice(float)? } else { unsigned };
        self.expect(')')?;
        Ok([float, unsigned, signed])
    }

    /// A kind that must take the same operands as `first`.
    fn choice(&mut self, first: OpKind) -> Result<OpKind, Error> {
        let shape = |kind: OpKind| {
            kind.instruction().filter(|_| kind.opcode() != Some(Opcode::ExtInst)).map(|instruction| {
                let operands = instruction.operands.iter().map(|operand| (operand.kind, operand.quantifier));
                (
                    instruction.has_result_type || instruction.class == Class::Extended,
                    operands.collect::<Vec<_>>(),
                )
            })
        };
        let kind = self.kind()?;
        if shape(kind).is_none() || shape(kind) != shape(first) {
            return Err(self.error("the choices of `by_type` must take the same operands"));
        }
        Ok(kind)
    }

    fn kind(&mut self) -> Result<OpKind, Error> {
        let name = self.word("an opcode")?;
        let kind = if name == "op" {
            self.expect('(')?;
            let number = self.integer()?;
            let known =
                u16::try_from(number).ok().map(Opcode).filter(|&it| grammar::instruction(it).is_some());
            let opcode = known.ok_or_else(|| self.error(format!("there is no opcode {number}")))?;
            self.expect(')')?;
            OpKind::core(opcode)
        } else {
            OpKind::from_name(name).filter(|_| is_opcode(name)).ok_or_else(|| self.unknown_opcode(name))?
        };
        match kind.instruction() {
            Some(instruction) if is_straight_line(kind, instruction) => Ok(kind),
            instruction => {
                let name = instruction.map_or(name, |instruction| instruction.name);
                Err(self.error(format!("`{name}` can't stand in a snippet")).with_help(
                    "a snippet is straight-line code; it writes types and constants as `vec(3, f32)` and `const(u32, 1)`",
                ))
            }
        }
    }

    fn unknown_opcode(&self, name: &str) -> Error {
        let error = self.error(format!("there is no opcode `{name}`"));
        let set = match name.split_once('.') {
            Some(("GLSL", name)) => grammar::ext_set(OpKind::GLSL_SET).map(|set| (name, set.instructions())),
            Some(("OpenCL", name)) => {
                grammar::ext_set(OpKind::OPENCL_SET).map(|set| (name, set.instructions()))
            }
            _ => None,
        };
        let (name, candidates) = set.unwrap_or((name, grammar::instructions()));
        error.suggesting(name, candidates.iter().map(|instruction| instruction.name))
    }

    /// The set and the instruction of an `OpExtInst`.
    fn extended(&mut self, step: &mut Step) -> Result<&'static Instruction, Error> {
        let name = self.word("an instruction set")?;
        let sets = grammar::ext_sets().iter().map(|set| set.name());
        let unknown = || self.error(format!("there is no instruction set `{name}`")).suggesting(name, sets);
        let set = grammar::ext_set(name).ok_or_else(unknown)?;
        let import = name;
        let name = self.word("an instruction")?;
        let found =
            name.parse().map_or_else(|_| set.instruction_named(name), |number| set.instruction(number));
        let names = set.instructions().iter().map(|instruction| instruction.name);
        let unknown = || self.error(format!("{import} has no instruction `{name}`")).suggesting(name, names);
        let instruction = found.ok_or_else(unknown)?;
        match set.name() {
            OpKind::GLSL_SET => step.kinds = [OpKind::glsl(Glsl(instruction.number)); 3],
            OpKind::OPENCL_SET => step.kinds = [OpKind::opencl(OpenCl(instruction.number)); 3],
            _ => {
                step.operands.push(Term::Set(import.to_owned()));
                step.literals.push(instruction.number);
            }
        }
        Ok(instruction)
    }

    /// Whether the next token starts another instruction, or there is none.
    pub fn at_next_step(&self) -> bool {
        match (self.peek(0), self.peek(1)) {
            (None, _) | (_, Some(TokenKind::Mark('='))) => true,
            (Some(TokenKind::Word("op" | "by_type")), _) => true,
            (Some(TokenKind::Word(word)), _) => is_opcode(word),
            _ => false,
        }
    }

    pub fn peek(&self, ahead: usize) -> Option<&TokenKind<'a>> {
        self.tokens.get(self.next + ahead).map(|token| &token.kind)
    }

    pub fn advance(&mut self) {
        self.next += 1;
    }

    fn eat_token(&mut self, token: &TokenKind) -> bool {
        let found = self.peek(0) == Some(token);
        self.next += usize::from(found);
        found
    }

    pub fn eat(&mut self, mark: char) -> bool {
        self.eat_token(&TokenKind::Mark(mark))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_token(&TokenKind::Word(word))
    }

    pub fn expect(&mut self, mark: char) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.error_here(format!("expected `{mark}`"))) }
    }

    pub fn word(&mut self, expected: &str) -> Result<&'a str, Error> {
        let Some(&TokenKind::Word(word)) = self.peek(0) else {
            return Err(self.error_here(format!("expected {expected}")));
        };
        self.advance();
        Ok(word)
    }

    pub fn integer(&mut self) -> Result<u32, Error> {
        self.number(grammar::NumberType::U32)
    }

    pub fn number(&mut self, ty: grammar::NumberType) -> Result<u32, Error> {
        let word = self.word("a number")?;
        ty.parse(word).map(|bits| bits as u32).map_err(|error| self.error(error.message()))
    }

    /// Enumerants of one kind, joined by `|`. The first may be written as `Kind.Name`.
    pub fn enumerants(&mut self, kind: OperandKind) -> Result<u32, Error> {
        let mut value = 0;
        loop {
            let word = self.word(&format!("a value of {kind}"))?;
            let name = word.strip_prefix(kind.name()).and_then(|rest| rest.strip_prefix('.')).unwrap_or(word);
            let names = kind.enumerants().iter().map(|enumerant| enumerant.name);
            let unknown = || self.error(format!("`{name}` is not a value of {kind}")).suggesting(name, names);
            value |= kind.enumerant_named(name).ok_or_else(unknown)?.value;
            if !self.eat('|') {
                return Ok(value);
            }
            if kind.category() != grammar::Category::BitEnum {
                return Err(self.error(format!("values of {kind} can't be joined")));
            }
        }
    }

    fn span(&self, token: usize) -> Range<usize> {
        let end = self.tokens.last().map_or(0, |token| token.span.end);
        self.tokens.get(token).map_or(end..end, |token| token.span.clone())
    }

    /// An error at the last token that was read.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.span(self.next.saturating_sub(1)), message)
    }

    pub fn error_here(&self, message: impl Into<String>) -> Error {
        self.error_at(self.span(self.next), message)
    }

    pub fn error_at(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message).at(Place::in_text(self.text, span))
    }
}

fn is_opcode(word: &str) -> bool {
    matches!(word.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
        || word.starts_with("GLSL.")
        || word.starts_with("OpenCL.")
}

fn is_straight_line(kind: OpKind, instruction: &Instruction) -> bool {
    let is_elsewhere = matches!(
        instruction.class,
        Class::TypeDeclaration
            | Class::ConstantCreation
            | Class::ControlFlow
            | Class::Function
            | Class::ModeSetting
            | Class::Annotation
            | Class::Debug
            | Class::Extension
    );
    match kind {
        OpKind::DemoteToHelperInvocation => true,
        _ if kind.opcode() == Some(Opcode::ExtInst) => true,
        _ => {
            let declares = instruction.has_result
                && !instruction.has_result_type
                && instruction.class != Class::Extended;
            !is_elsewhere && !declares && !kind.is_terminator() && kind.opcode() != Some(Opcode::Undef)
        }
    }
}
