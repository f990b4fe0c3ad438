//! The `%` symbols of a function.
//!
//! In free form a use may come before its definition in the text. Whether a value is in scope is the
//! verifier's question; scopes matter here only in that a name is free again once its body has closed.

use super::Parser;
use super::errors::shown;
use super::lexer::{Kind, Token};
use super::strings::Key;
use rustc_hash::FxHashMap;
use spirl_ir::{Decorations, Error, Func, Function, Type, Value};
use std::collections::hash_map::Entry;

/// `%x: T [decorations]`, before there is a value for it.
#[derive(Clone, Copy)]
pub(super) struct Definition<'t> {
    pub symbol: Token<'t>,
    pub ty: Option<Type>,
    pub decorations: Decorations,
}

/// A stretch of text in which a name means one value.
#[derive(Clone, Copy)]
pub(super) struct Scope(usize);

struct Local<'t> {
    value: Value,
    /// Its definition, or its first use while it has none.
    symbol: Token<'t>,
    scope: Option<Scope>,
}

#[derive(Default)]
pub(super) struct Locals<'t> {
    symbols: FxHashMap<Key<'t>, Local<'t>>,
    open_scopes: Vec<bool>,
    /// The last use of a value that is not defined yet, and so has no type.
    pub early_use: Option<Token<'t>>,
}

impl<'t> Locals<'t> {
    /// The scope of the function's parameters and its outermost body.
    pub const OUTERMOST: Scope = Scope(0);

    pub fn keys(&self) -> impl Iterator<Item = &Key<'t>> {
        self.symbols.iter().filter(|(_, local)| local.scope.is_some()).map(|(key, _)| key)
    }

    pub fn open_scope(&mut self) -> Scope {
        self.open_scopes.push(true);
        Scope(self.open_scopes.len() - 1)
    }

    pub fn close_scope(&mut self, scope: Scope) {
        self.open_scopes[scope.0] = false;
    }
}

impl<'t> Parser<'t> {
    pub fn current(&self) -> Func {
        self.func.expect("only code has locals and ops")
    }

    pub fn function_mut(&mut self) -> &mut Function {
        let func = self.current();
        &mut self.module[func]
    }

    pub fn enter_function(&mut self, func: Func, params: &[Definition<'t>]) -> Result<(), Error> {
        self.func = Some(func);
        let scope = self.locals.open_scope();
        for (index, param) in params.iter().enumerate() {
            let value = self.module[func].params()[index];
            self.locals.symbols.entry(self.key(param.symbol)?).or_insert(Local {
                value,
                symbol: param.symbol,
                scope: None,
            });
            self.define(*param, self.module[func][value].ty, scope)?;
        }
        Ok(())
    }

    pub fn leave_function(&mut self) -> Result<(), Error> {
        let undefined = self.locals.symbols.values().filter(|local| local.scope.is_none());
        if let Some(first) = undefined.map(|local| local.symbol).min_by_key(|symbol| symbol.start) {
            return Err(self.undefined_local(first));
        }
        (self.func, self.locals) = (None, Locals::default());
        Ok(())
    }

    fn undefined_local(&self, symbol: Token<'t>) -> Error {
        self.undefined(symbol, self.locals.keys().chain(self.globals.keys()))
    }

    pub fn use_local(&mut self) -> Result<Value, Error> {
        let func = self.func.ok_or_else(|| self.expected("a constant or a global"))?;
        self.check_room(self.module[func].value_count())?;
        let symbol = self.lexer.take();
        let key = self.key(symbol)?;
        let new = || Local { value: self.module[func].new_value(Type::VOID), symbol, scope: None };
        let local = self.locals.symbols.entry(key).or_insert_with(new);
        if local.scope.is_none() {
            self.locals.early_use = Some(symbol);
        }
        Ok(local.value)
    }

    /// Checks that all operands of this statement have types, from which to infer that of `definition`.
    pub fn require_types(&self, definition: Token) -> Result<(), Error> {
        let Some(early) = self.locals.early_use else { return Ok(()) };
        let error = self.undefined_local(early);
        let help = || format!("if it is defined further down, state the type of {}", shown(definition));
        Err(if error.help().is_some() { error } else { error.with_help(help()) })
    }

    /// A value for a definition, which the caller attaches to an op or a block.
    pub fn define(&mut self, definition: Definition<'t>, ty: Type, scope: Scope) -> Result<Value, Error> {
        let (symbol, func) = (definition.symbol, self.current());
        self.check_room(self.module[func].value_count())?;
        let (key, name) = (self.key(symbol)?, self.name(symbol)?);
        let entry = self.locals.symbols.entry(key);
        let earlier = if let Entry::Occupied(entry) = &entry { Some(entry.get()) } else { None };
        let value = match earlier {
            Some(&Local { value, scope: None, .. }) => value,
            Some(&Local { symbol: first, scope: Some(scope), .. }) if self.locals.open_scopes[scope.0] => {
                let help = format!("`{}#2` is another value of the same name", symbol.text);
                let error = self.defined_twice(symbol, first);
                return Err(if name.is_some() && !symbol.text.contains('#') {
                    error.with_help(help)
                } else {
                    error
                });
            }
            _ => self.module[func].new_value(ty),
        };
        entry.insert_entry(Local { value, symbol, scope: Some(scope) });
        let data = &mut self.module[func][value];
        (data.ty, data.name, data.decorations) = (ty, name, definition.decorations);
        Ok(value)
    }

    pub fn local_definition(&mut self) -> Result<Definition<'t>, Error> {
        let symbol = self.expect_kind(Kind::Symbol(b'%'), "a name that starts with `%`")?;
        let ty = if self.eat(b':') { Some(self.ty()?) } else { None };
        Ok(Definition { symbol, ty, decorations: self.decorations()? })
    }

    /// Parameters that all state their types, up to and with the `)`.
    pub fn typed_definitions(&mut self) -> Result<Vec<Definition<'t>>, Error> {
        let mut params = Vec::new();
        self.until(b')', |this| {
            this.check_room(params.len())?;
            let param = this.local_definition()?;
            params.push(param);
            param
                .ty
                .map(drop)
                .ok_or_else(|| this.error(param.symbol, format!("{} needs a type", shown(param.symbol))))
        })?;
        Ok(params)
    }
}
