//! Parses the values and types in a snippet.

use super::parse::Parser;
use super::{Storage, Term, TypeTerm};
use crate::grammar::lexer::TokenKind;
use crate::grammar::{NumberType, OperandKind};
use crate::ops::signature::SCALARS;
use crate::spv::StorageClass;
use crate::{Error, Type};

/// Terms are parsed and instantiated by recursion.
const MAX_DEPTH: u32 = 32;

const CONSTRUCTORS: [&str; 6] = ["type_of", "element", "vec", "like", "pair", "ptr"];

impl Parser<'_> {
    pub fn term(&mut self) -> Result<Term, Error> {
        let term = match self.peek(0) {
            Some(&TokenKind::Id(name)) => Term::Step(self.defined(name, "%")?),
            Some(&TokenKind::Word(name @ "$result")) => Term::Step(self.defined(name, "")?),
            Some(TokenKind::String(text)) if !text.contains('\0') => Term::String(text.to_string()),
            Some(TokenKind::Word("const")) => return self.constant(),
            Some(&TokenKind::Word(word)) if is_type(word) => return self.type_term().map(Term::Type),
            Some(&TokenKind::Word(word)) if word.starts_with('$') => Term::Argument(self.argument(word)?),
            _ => {
                return Err(self
                    .error_here("expected a value")
                    .with_help("write `$0`, `%name` or `const(u32, 1)`"));
            }
        };
        self.advance();
        Ok(term)
    }

    fn defined(&self, name: &str, sigil: &str) -> Result<usize, Error> {
        let unknown = || self.error_here(format!("`{sigil}{name}` is not defined before this"));
        self.names.get(name).copied().ok_or_else(|| unknown().suggesting(name, self.names.keys().copied()))
    }

    fn argument(&self, word: &str) -> Result<usize, Error> {
        match (word[1..].parse(), self.arguments) {
            (Ok(index), count) if index < count => Ok(index),
            (Ok(_), 0) => Err(self.error_here(format!("`{word}` is out of range: there are no arguments"))),
            (Ok(_), count) => {
                Err(self
                    .error_here(format!("`{word}` is out of range: the last argument is `${}`", count - 1)))
            }
            (Err(_), _) => Err(self
                .error_here(format!("`{word}` is not defined"))
                .suggesting(word, ["$result", "$type", "$float"])),
        }
    }

    fn constant(&mut self) -> Result<Term, Error> {
        self.advance();
        self.expect('(')?;
        let (ty, mut parts) = (self.type_term()?, Vec::new());
        let (element, count) = match &ty {
            TypeTerm::Vector(count, element) => (&**element, Some(*count as usize)),
            TypeTerm::Scalar(_) | TypeTerm::Float => (&ty, Some(1)),
            _ => (&ty, None),
        };
        while parts.is_empty() || self.peek(0) == Some(&TokenKind::Mark(',')) {
            self.expect(',')?;
            parts.push(self.component(element)?);
        }
        if let Some(count) = count.filter(|&count| parts.len() != 1 && parts.len() != count) {
            return Err(
                self.error(format!("this constant has {} components, but its type has {count}", parts.len()))
            );
        }
        self.expect(')')?;
        Ok(Term::Constant(ty, parts))
    }

    /// A number is kept as text, to be rounded once, to the type that it has at a call.
    fn component(&mut self, ty: &TypeTerm) -> Result<String, Error> {
        let kind = match self.peek(0) {
            Some(TokenKind::Word(word)) => {
                word.split_once('.').and_then(|(kind, _)| OperandKind::from_name(kind))
            }
            _ => None,
        };
        let text = match kind {
            Some(kind) => self.enumerants(kind)?.to_string(),
            None => self.word("a number")?.to_owned(),
        };
        let fallback = if matches!(&*text, "true" | "false") { Type::BOOL } else { Type::F64 };
        let ty = if let TypeTerm::Scalar(ty) = *ty { ty } else { fallback };
        let fits_some_integer = ty == fallback && scalar_bits(&text, Type::U64).is_ok();
        match scalar_bits(&text, ty) {
            Err(error) if !fits_some_integer => Err(self.error(error.message())),
            _ => Ok(text),
        }
    }

    pub fn type_term(&mut self) -> Result<TypeTerm, Error> {
        let name = self.word("a type")?;
        if let Some(&(_, ty)) = SCALARS.iter().find(|scalar| scalar.0 == name) {
            return Ok(TypeTerm::Scalar(ty));
        }
        match name {
            "$type" => return Ok(TypeTerm::Result),
            "$float" => return Ok(TypeTerm::Float),
            _ if self.depth == MAX_DEPTH => return Err(self.error("this type nests too deeply")),
            _ if !CONSTRUCTORS.contains(&name) => {
                let names =
                    SCALARS.iter().map(|scalar| scalar.0).chain(CONSTRUCTORS).chain(["$type", "$float"]);
                return Err(self.error(format!("expected a type, not `{name}`")).suggesting(name, names));
            }
            _ => self.expect('(')?,
        }
        self.depth += 1;
        let ty = match name {
            "type_of" => TypeTerm::Of(Box::new(self.term()?)),
            "element" => TypeTerm::Element(Box::new(self.type_term()?)),
            "vec" => TypeTerm::Vector(self.vector_count()?, Box::new(self.next_type()?)),
            "like" => TypeTerm::Like(Box::new([self.type_term()?, self.next_type()?])),
            "pair" => TypeTerm::Pair(Box::new([self.type_term()?, self.next_type()?])),
            _ => TypeTerm::Pointer(self.storage()?, Box::new(self.next_type()?)),
        };
        self.depth -= 1;
        self.expect(')')?;
        Ok(ty)
    }

    fn next_type(&mut self) -> Result<TypeTerm, Error> {
        self.expect(',')?;
        self.type_term()
    }

    fn vector_count(&mut self) -> Result<u32, Error> {
        match self.integer()? {
            count @ (2..=4 | 8 | 16) => Ok(count),
            count => Err(self.error(format!("a vector can't have {count} components"))),
        }
    }

    fn storage(&mut self) -> Result<Storage, Error> {
        match self.peek(0) {
            Some(TokenKind::Word(word)) if !word.starts_with('$') => {
                Ok(Storage::Named(StorageClass(self.enumerants(StorageClass::KIND)?)))
            }
            _ => Ok(Storage::Of(Box::new(self.term()?))),
        }
    }
}

fn is_type(word: &str) -> bool {
    matches!(word, "$type" | "$float")
        || CONSTRUCTORS.contains(&word)
        || SCALARS.iter().any(|scalar| scalar.0 == word)
}

/// The bits of a constant of a scalar type.
#[doc(hidden)]
pub fn scalar_bits(text: &str, ty: Type) -> Result<u64, Error> {
    let refusal = |message: String| Error::new(crate::ErrorKind::Invalid, message);
    let name = SCALARS.iter().find(|scalar| scalar.1 == ty).map_or("", |scalar| scalar.0);
    let width = name.get(1..).and_then(|digits| digits.parse().ok());
    match (name, width, text) {
        ("bool", _, "true" | "false") => Ok(u64::from(text == "true")),
        ("bool", ..) => Err(refusal(format!("`{text}` is not `true` or `false`"))),
        (_, Some(width), _) if name.starts_with('f') => {
            NumberType::Float { width, encoding: None }.parse(text)
        }
        (_, Some(width), _) => NumberType::Int { width, signed: name.starts_with('i') }.parse(text),
        _ => Err(refusal("a constant must be a scalar or a vector".into())),
    }
}
