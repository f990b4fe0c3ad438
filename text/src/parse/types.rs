//! Parses types, and the members of structs.

use super::Parser;
use super::errors::shown;
use super::lexer::{Kind, Token};
use super::operands::Encoded;
use crate::SCALAR_NAMES;
use spirl_ir::grammar::{self, OperandKind};
use spirl_ir::spv::{AccessQualifier, Dim, ImageFormat, StorageClass};
use spirl_ir::{Error, ImageType, Member, Type, TypeKind, verify};

const CONSTRUCTORS: [&str; 11] = [
    "vec2",
    "vec3",
    "vec4",
    "mat4x4",
    "array",
    "ptr",
    "fn",
    "image",
    "sampler",
    "sampled_image",
    "decorated",
];
const IMAGE_TRAITS: [&str; 6] = ["depth", "maybe_depth", "arrayed", "multisampled", "sampled", "storage"];

impl<'t> Parser<'t> {
    pub fn ty(&mut self) -> Result<Type, Error> {
        self.type_or("a type")
    }

    /// `what` is for the message if no type starts here.
    pub fn type_or(&mut self, what: &str) -> Result<Type, Error> {
        if let Some(symbol) = self.eat_kind(Kind::Symbol(b'$')) {
            return self.named_type(symbol, false);
        }
        let word = self.expect_kind(Kind::Word, what)?;
        if let Some(&(_, scalar)) = SCALAR_NAMES.iter().find(|(name, _)| *name == word.text) {
            return Ok(scalar);
        }
        let ty = if word.text == "decorated" {
            self.nested(Self::decorated)?
        } else {
            let kind = self.nested(|this| this.constructed(word, what))?;
            self.module.cx.intern_type(kind)
        };
        self.checked(ty, word)
    }

    /// Result types are inferred before the module is verified, and only from sound types.
    fn checked(&self, ty: Type, first: Token<'t>) -> Result<Type, Error> {
        let cx = &self.module.cx;
        // The global may not have been read yet.
        if !matches!(*cx.type_kind(ty), TypeKind::Array { length, .. } if cx.global(length).is_declared()) {
            verify::check_type(&self.module, ty).map_err(|error| self.locate(self.since(first), error))?;
        }
        Ok(ty)
    }

    fn named_type(&self, symbol: Token<'t>, is_pointee: bool) -> Result<Type, Error> {
        let named =
            self.types.get(&self.key(symbol)?).ok_or_else(|| self.undefined(symbol, self.types.keys()))?;
        named.meaning.filter(|_| named.is_complete || is_pointee).ok_or_else(|| {
            self.too_early(symbol, named.symbol)
                .with_help("only a pointer can name a struct before the end of its definition")
        })
    }

    fn decorated(&mut self) -> Result<Type, Error> {
        self.expect(b'<')?;
        let (first, plain) = (self.peek(), self.ty()?);
        let kind = self.module.cx.type_kind(plain).clone();
        if matches!(kind, TypeKind::Struct { .. }) || SCALAR_NAMES.iter().any(|&(_, scalar)| scalar == plain)
        {
            return Err(self.error(self.since(first), "a scalar or a struct can't be decorated here"));
        }
        self.expect(b',')?;
        let decorations = self.decorations()?;
        self.expect(b'>')?;
        Ok(self.module.cx.intern_decorated_type(kind, decorations))
    }

    fn constructed(&mut self, word: Token<'t>, what: &str) -> Result<TypeKind, Error> {
        let size = |text: &str| text.parse::<u32>().ok();
        let matrix = word.text.strip_prefix("mat").and_then(|sizes| sizes.split_once('x'));
        if let Some(count) = word.text.strip_prefix("vec").and_then(size) {
            return Ok(TypeKind::Vector { element: self.angled(Self::ty)?, count });
        }
        if let Some((count, rows)) = matrix.and_then(|(columns, rows)| size(columns).zip(size(rows))) {
            let column = TypeKind::Vector { element: self.angled(Self::ty)?, count: rows };
            let column = self.module.cx.intern_type(column);
            return Ok(TypeKind::Matrix { column: self.checked(column, word)?, count });
        }
        match word.text {
            "array" => self.angled(Self::array),
            "ptr" => self.angled(Self::pointer),
            "image" => self.angled(Self::image).map(TypeKind::Image),
            "sampler" => Ok(TypeKind::Sampler),
            "sampled_image" => Ok(TypeKind::SampledImage { image: self.angled(Self::ty)? }),
            "fn" => self.function_type(),
            _ => self.generic_type(word, what),
        }
    }

    pub fn angled<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.expect(b'<')?;
        let result = inner(self)?;
        self.expect(b'>').map(|()| result)
    }

    fn array(&mut self) -> Result<TypeKind, Error> {
        let element = self.ty()?;
        if self.lexer.second().is_word("stride") || !self.eat(b',') {
            return Ok(TypeKind::RuntimeArray { element, stride: self.stride()? });
        }
        Ok(TypeKind::Array { element, length: self.global_value(None)?, stride: self.stride()? })
    }

    fn pointer(&mut self) -> Result<TypeKind, Error> {
        let storage = StorageClass(self.enumerant(OperandKind::StorageClass)?);
        self.expect(b',')?;
        let pointee = match self.eat_kind(Kind::Symbol(b'$')) {
            Some(symbol) => self.named_type(symbol, true)?,
            None => self.ty()?,
        };
        Ok(TypeKind::Pointer { storage, pointee, stride: self.stride()? })
    }

    fn stride(&mut self) -> Result<Option<u32>, Error> {
        if !self.eat(b',') {
            return Ok(None);
        }
        if self.eat_word("stride") { self.word().map(Some) } else { Err(self.expected("`stride`")) }
    }

    fn image(&mut self) -> Result<ImageType, Error> {
        let texel = self.ty()?;
        self.expect(b',')?;
        let (dim, format) = (Dim(self.enumerant(OperandKind::Dim)?), ImageFormat::Unknown);
        let mut image = ImageType {
            texel,
            dim,
            depth: 0,
            arrayed: false,
            multisampled: false,
            sampled: 0,
            format,
            access: None,
        };
        while self.eat(b',') {
            let word = self.expect_kind(Kind::Word, "a trait of the image")?;
            match (word.text, ImageFormat::from_name(word.text), AccessQualifier::from_name(word.text)) {
                ("depth", ..) => image.depth = 1,
                ("maybe_depth", ..) => image.depth = 2,
                ("arrayed", ..) => image.arrayed = true,
                ("multisampled", ..) => image.multisampled = true,
                ("sampled", ..) => image.sampled = 1,
                ("storage", ..) => image.sampled = 2,
                (_, Some(format), _) => image.format = format,
                (_, _, Some(access)) => image.access = Some(access),
                _ => {
                    let named = [ImageFormat::KIND, AccessQualifier::KIND]
                        .into_iter()
                        .flat_map(OperandKind::enumerants);
                    let error = self
                        .error(word, format!("{} is not a trait, format or access of an image", shown(word)));
                    return Err(error.suggesting(word.text, named.map(|it| it.name).chain(IMAGE_TRAITS)));
                }
            }
        }
        Ok(image)
    }

    fn function_type(&mut self) -> Result<TypeKind, Error> {
        let mut params = Vec::new();
        self.expect(b'(')?;
        self.until(b')', |this| this.ty().map(|param| params.push(param)))?;
        Ok(TypeKind::Function { result: self.result_type()?, params: params.into() })
    }

    /// `-> T`, or nothing for void.
    pub fn result_type(&mut self) -> Result<Type, Error> {
        if self.eat_kind(Kind::Arrow).is_some() { self.ty() } else { Ok(Type::VOID) }
    }

    fn generic_type(&mut self, word: Token<'t>, what: &str) -> Result<TypeKind, Error> {
        let instruction = grammar::instruction_named(&format!("OpType{}", word.text)).ok_or_else(|| {
            let generic = grammar::instructions().iter().filter_map(|it| it.name.strip_prefix("OpType"));
            let symbols =
                self.types.keys().chain(self.globals.keys()).chain(self.locals.keys()).map(|key| &**key);
            let names = SCALAR_NAMES
                .iter()
                .map(|(name, _)| *name)
                .chain(CONSTRUCTORS)
                .chain(["true", "false", "null", "undef"]);
            self.mismatch(word, what).suggesting(word.text, names.chain(generic.skip(12)).chain(symbols))
        })?;
        let mut encoded = Encoded::default();
        if self.peek().is(b'<') {
            self.angled(|this| this.global_operands(word.text, instruction.operands, &mut encoded))?;
        }
        let literals = self.module.cx.intern_literals(&encoded.literals);
        Ok(TypeKind::Generic { opcode: instruction.opcode(), operands: encoded.values[..].into(), literals })
    }

    /// `{ name: T offset 4 [decorations], … }`, where a line's end does for a comma.
    pub fn members(&mut self) -> Result<Vec<Member>, Error> {
        let mut members = Vec::new();
        self.lexer.skip_breaks();
        self.expect(b'{')?;
        loop {
            self.lexer.skip_breaks();
            if self.eat(b'}') {
                return Ok(members);
            }
            let name = match (self.peek().kind, self.lexer.second().is(b':')) {
                (Kind::Word, true) => Some(self.lexer.take().text.into()),
                (Kind::String, true) => Some(self.string()?),
                _ => None,
            };
            let name = name.inspect(|_| _ = self.lexer.take()).map(|name| self.module.cx.add_name(&name));
            let ty = self.ty()?;
            let offset = if self.eat_word("offset") { Some(self.word()?) } else { None };
            members.push(Member { ty, name, offset, decorations: self.decorations()? });
            if !self.eat(b',') {
                self.expect_end()?;
            }
        }
    }
}
