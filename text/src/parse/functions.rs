//! Parses a function's signature and clauses. All signatures are read before any code, which may call them.

use super::lexer::{Lexer, Token};
use super::locals::Definition;
use super::outline::Item;
use super::{Named, Parser};
use spirl_ir::spv::{ExecutionMode, FunctionControl};
use spirl_ir::verify::Subject;
use spirl_ir::{Error, Func, LocationData};

/// A function whose code is still to be read.
pub(super) struct Signature<'t> {
    func: Func,
    params: Vec<Definition<'t>>,
    /// Just after its result type.
    rest: Lexer<'t>,
}

impl<'t> Parser<'t> {
    pub fn signature(&mut self, item: &Item<'t>) -> Result<Signature<'t>, Error> {
        self.lexer = item.rest;
        let symbol = self.lexer.take();
        self.check_room(self.module.cx.global_count())?;
        self.expect(b'(')?;
        let params = self.typed_definitions()?;
        let (types, result): (Vec<_>, _) =
            (params.iter().filter_map(|param| param.ty).collect(), self.result_type()?);
        let func = self.module.add_function(&types, result);
        self.module[func].name = self.name(symbol)?;
        self.places.insert(Subject::Function(func), symbol);
        self.globals.insert(
            self.key(symbol)?,
            Named { symbol, meaning: Some(self.module[func].value()), is_complete: true },
        );
        Ok(Signature { func, params, rest: self.lexer })
    }

    pub fn function(
        &mut self,
        keyword: Token<'t>,
        Signature { func, params, rest }: Signature<'t>,
    ) -> Result<(), Error> {
        self.lexer = rest;
        let mut location = LocationData { origin: Some(self.origin(keyword)), ..LocationData::default() };
        let decorations = self.decorations()?;
        self.module[func].set_decorations(decorations);
        loop {
            if self.eat_word_below("control") {
                self.module[func].control = FunctionControl(self.enumerant(FunctionControl::KIND)?);
            } else if self.eat_word_below("mode") {
                self.separated(|this| {
                    this.attribute(ExecutionMode::KIND, ExecutionMode)
                        .map(|mode| this.module[func].modes_mut().push(mode))
                })?;
            } else if self.eat_word_below("defines") {
                let debug_function = Some(self.global_value(None)?);
                self.module[func].set_debug_function(debug_function);
            } else if self.eat_word_below("loc") {
                location = LocationData { origin: location.origin, ..self.location()? };
            } else {
                break;
            }
        }
        let location = self.module.cx.add_location(location);
        self.module[func].set_location(location);
        self.enter_function(func, &params)?;
        let before = self.lexer;
        self.lexer.skip_breaks();
        if self.eat(b'{') {
            self.code()?;
        } else {
            self.lexer = before;
        }
        self.expect_end()?;
        // The outline took these lines for a part of this function, so nothing else will read them.
        self.lexer.skip_breaks();
        if self.peek().is(b'{') || super::outline::CLAUSES.contains(&self.peek().text) {
            return Err(self.expected("an item, such as `func`, `var` or `struct`"));
        }
        self.leave_function()
    }
}
