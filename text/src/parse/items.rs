//! Parses what stands at the top level.

use super::lexer::{Kind, Token};
use super::operands::Encoded;
use super::outline::Item;
use super::{Named, Parser};
use spirl_ir::spv::ExecutionModel;
use spirl_ir::verify::{NOTES, Subject};
use spirl_ir::{EntryPoint, Env, Error, GlobalKind, SourceNote, Type, Value, grammar};

impl<'t> Parser<'t> {
    /// Returns the provenance, if the text states it.
    pub fn read_items(
        &mut self,
        items: &[Item<'t>],
        target: Option<Env>,
    ) -> Result<Option<spirl_ir::Provenance>, Error> {
        let each =
            |keywords: &'static [&str]| items.iter().filter(|item| keywords.contains(&item.keyword.text));
        let header = each(&["target", "version", "model", "provenance", "capability", "extension"]);
        let provenance = self.header(header, target)?;
        for item in each(&["struct", "type", "const", "var", "spec", "global", "func"]) {
            self.announce(item)?;
        }
        for item in each(&["op"]) {
            self.whole(item, |this, _| this.custom_op())?;
        }
        for item in each(&["struct"]) {
            self.declare_struct(item)?;
        }
        for item in each(&["struct", "type", "const"]) {
            self.whole(item, Self::definition)?;
        }
        let signatures: Vec<_> =
            each(&["func"]).map(|item| self.signature(item)).collect::<Result<_, _>>()?;
        for item in each(&["var", "spec", "global", "entry", "note"]) {
            self.whole(item, |this, keyword| match keyword.text {
                "entry" => this.entry_point(keyword),
                "note" => this.note(keyword),
                _ => this.global(keyword),
            })?;
        }
        for (signature, item) in signatures.into_iter().zip(each(&["func"])) {
            self.function(item.keyword, signature)?;
        }
        Ok(provenance)
    }

    pub fn whole(
        &mut self,
        item: &Item<'t>,
        read: impl FnOnce(&mut Self, Token<'t>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.lexer = item.rest;
        read(self, item.keyword)?;
        self.expect_end()
    }

    /// Enters an item's symbol. Declared values are made now, so that they have the order of the text.
    fn announce(&mut self, item: &Item<'t>) -> Result<(), Error> {
        self.lexer = item.rest;
        if matches!(item.keyword.text, "struct" | "type") {
            let symbol = self.expect_kind(Kind::Symbol(b'$'), "a name that starts with `$`")?;
            let earlier =
                self.types.insert(self.key(symbol)?, Named { symbol, meaning: None, is_complete: false });
            return earlier.map_or(Ok(()), |first| Err(self.defined_twice(symbol, first.symbol)));
        }
        let symbol = self.expect_kind(Kind::Symbol(b'@'), "a name that starts with `@`")?;
        self.check_room(self.module.cx.global_count())?;
        // Until its item is read, all that a type asks of it is whether it is a plain length.
        let placeholder = if item.is_constant { GlobalKind::Scalar(0) } else { GlobalKind::Undef };
        let is_declared = !matches!(item.keyword.text, "const" | "func");
        let meaning = is_declared.then(|| self.module.cx.declare(Type::VOID, placeholder));
        let earlier = self.globals.insert(self.key(symbol)?, Named { symbol, meaning, is_complete: true });
        earlier.map_or(Ok(()), |first| Err(self.defined_twice(symbol, first.symbol)))
    }

    fn declare_struct(&mut self, item: &Item<'t>) -> Result<(), Error> {
        self.lexer = item.rest;
        let symbol = self.lexer.take();
        let (name, decorations) = (self.name(symbol)?, self.decorations()?);
        let ty = self.module.cx.declare_struct(name, decorations);
        self.places.insert(Subject::Type(ty), symbol);
        self.types.insert(self.key(symbol)?, Named { symbol, meaning: Some(ty), is_complete: false });
        Ok(())
    }

    fn definition(&mut self, keyword: Token<'t>) -> Result<(), Error> {
        let symbol = self.lexer.take();
        let key = self.key(symbol)?;
        if keyword.text == "const" {
            let ty = if self.eat(b':') { Some(self.ty()?) } else { None };
            self.expect(b'=')?;
            let meaning = Some(self.value_of(ty)?);
            self.globals.insert(key, Named { symbol, meaning, is_complete: true });
            return Ok(());
        }
        let ty = match self.types[&key].meaning {
            Some(declared) => {
                self.decorations()?;
                let members = self.members()?;
                self.module.cx.define_struct(declared, members);
                spirl_ir::verify::check_type(&self.module, declared)
                    .map_err(|error| self.locate(symbol, error))?;
                declared
            }
            None => self.expect(b'=').and_then(|()| self.ty())?,
        };
        self.types.insert(key, Named { symbol, meaning: Some(ty), is_complete: true });
        Ok(())
    }

    /// A module-level value that has the stated type, if one is stated.
    fn value_of(&mut self, stated: Option<Type>) -> Result<Value, Error> {
        let (first, value) = (self.peek(), self.global_value(stated)?);
        let (cx, global) = (&self.module.cx, self.module.cx.global(value));
        match stated.filter(|&ty| ty != global.ty && !global.is_declared()) {
            Some(ty) => {
                Err(self.mismatch(self.since(first), &format!("a value of type `{}`", cx.type_name(ty))))
            }
            None => Ok(value),
        }
    }

    fn global(&mut self, keyword: Token<'t>) -> Result<(), Error> {
        let (symbol, value) = (self.peek(), self.use_global()?);
        self.places.insert(Subject::Global(value), symbol);
        let stated = if self.eat(b':') { Some(self.ty()?) } else { None };
        let (name, decorations) = (self.name(symbol)?, self.decorations()?);
        let (ty, kind) = if keyword.text == "var" {
            let ty = stated.ok_or_else(|| {
                self.error(symbol, "a variable needs a type, such as `: ptr<Private, f32>`")
            })?;
            let pointee = self.module.cx.as_pointer(ty).map(|(_, pointee)| pointee);
            let initializer = if self.eat(b'=') { Some(self.global_value(pointee)?) } else { None };
            (ty, GlobalKind::Variable { initializer })
        } else {
            self.expect(b'=')?;
            if keyword.text == "spec" || self.eat_word("const") {
                self.constant_kind(keyword, stated)?
            } else {
                self.generic_kind(stated)?
            }
        };
        let global = self.module.cx.declared_mut(value);
        (global.ty, global.kind, global.name, global.decorations) = (ty, kind, name, decorations);
        Ok(())
    }

    fn constant_kind(
        &mut self,
        keyword: Token<'t>,
        stated: Option<Type>,
    ) -> Result<(Type, GlobalKind), Error> {
        let (first, value) = (self.peek(), self.value_of(stated)?);
        let global = self.module.cx.global(value);
        let is_spelled = !global.is_declared() && !matches!(global.kind, GlobalKind::Function(_));
        let kind = match (keyword.text, &global.kind) {
            ("spec", &GlobalKind::Scalar(bits)) if is_spelled => GlobalKind::Spec(bits),
            ("spec", _) => return Err(self.mismatch(self.since(first), "a number, `true` or `false`")),
            _ if !is_spelled => return Err(self.mismatch(first, "a constant")),
            _ if first.is_word("null") => GlobalKind::Null,
            (_, kind) => kind.clone(),
        };
        Ok((global.ty, kind))
    }

    fn generic_kind(&mut self, stated: Option<Type>) -> Result<(Type, GlobalKind), Error> {
        let (word, instruction, mut encoded) = (self.peek(), self.core_instruction()?, Encoded::default());
        self.global_operands(word.text, instruction.operands, &mut encoded)?;
        let (operands, literals) =
            (encoded.values[..].into(), self.module.cx.intern_literals(&encoded.literals));
        Ok((
            stated.unwrap_or(Type::VOID),
            GlobalKind::Generic { opcode: instruction.opcode(), operands, literals },
        ))
    }

    fn entry_point(&mut self, keyword: Token<'t>) -> Result<(), Error> {
        let model = ExecutionModel(self.enumerant(ExecutionModel::KIND)?);
        let (symbol, value) = (self.peek(), self.use_global()?);
        let func = self.module.cx.as_function(value).ok_or_else(|| self.mismatch(symbol, "a function"))?;
        let name = match self.module[func].name.filter(|_| !self.peek().is_word("as")) {
            None if self.eat_word("as") => self.string()?.into_owned(),
            Some(name) => self.module.cx.name(name).to_owned(),
            None => return Err(self.expected("`as` and a name, since the function has none")),
        };
        self.places.insert(Subject::EntryPoint(self.module.entry_points.len()), self.since(keyword));
        let mut interface = Vec::new();
        if self.eat_word("interface") {
            self.separated(|this| this.use_global().map(|variable| interface.push(variable)))?;
        }
        self.module.entry_points.push(EntryPoint { name, model, func, interface });
        Ok(())
    }

    fn note(&mut self, keyword: Token<'t>) -> Result<(), Error> {
        let (word, mut encoded) = (self.lexer.take(), Encoded::default());
        let notes =
            NOTES.into_iter().filter_map(grammar::instruction).map(|note| (&note.name["Op".len()..], note));
        let (_, instruction) = notes.clone().find(|&(name, _)| name == word.text).ok_or_else(|| {
            self.mismatch(word, "a note, such as `Source`").suggesting(word.text, notes.map(|(name, _)| name))
        })?;
        self.global_operands(word.text, instruction.operands, &mut encoded)?;
        self.places.insert(Subject::Note(self.module.notes().len()), keyword);
        let literals = self.module.cx.intern_literals(&encoded.literals);
        self.module.notes_mut().push(SourceNote {
            opcode: instruction.opcode(),
            operands: encoded.values.to_vec(),
            literals,
        });
        Ok(())
    }
}
