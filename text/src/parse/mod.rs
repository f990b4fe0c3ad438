//! Parses a text into a module.
//!
//! Items may name later ones, so the text is first cut into items, and then each sort is read in turn:
//! the header, types and constants, signatures, globals, and last the code.

mod code;
mod control;
mod custom;
mod errors;
mod functions;
mod header;
mod items;
mod lexer;
mod locals;
mod numbers;
mod operands;
mod outline;
mod strings;
mod tokens;
mod types;
mod values;

use super::DEFAULT_TARGET;
use errors::LineCounter;
use lexer::{Lexer, Token};
use rustc_hash::FxHashMap;
use spirl_ir::verify::{Fault, Subject};
use spirl_ir::{Env, Error, Func, Module, Place, Type, Value};
use strings::Key;

/// Parses and verifies a text. Errors have a [`Place::Text`], and so do later ones about its ops.
pub fn parse(text: &str) -> Result<Module, Error> {
    parse_for(text, None)
}

/// As [`parse`], and [retargets](Module::retarget) the module. A text that names no target is read as one
/// for `target`.
pub fn parse_for(text: &str, target: Option<Env>) -> Result<Module, Error> {
    let mut parser = Parser {
        text,
        lexer: Lexer::new(text),
        lines: LineCounter::default(),
        depth: 0,
        module: Module::new(DEFAULT_TARGET),
        globals: FxHashMap::default(),
        types: FxHashMap::default(),
        places: FxHashMap::default(),
        func: None,
        locals: locals::Locals::default(),
    };
    let items = parser.outline()?;
    let stated = parser.read_items(&items, target)?;
    parser.module.set_provenance(stated.unwrap_or_else(|| crate::implied_provenance(&parser.module)));
    target.into_iter().for_each(|env| parser.module.retarget(env.into()));
    parser.module.find_new_fault().map_err(|fault| parser.place_fault(fault))?;
    Ok(parser.module)
}

struct Parser<'t> {
    text: &'t str,
    lexer: Lexer<'t>,
    lines: LineCounter,
    /// How deep in a type or constant.
    depth: u32,
    module: Module,
    globals: FxHashMap<Key<'t>, Named<'t, Value>>,
    types: FxHashMap<Key<'t>, Named<'t, Type>>,
    /// Where the things are that have no location in the IR.
    places: FxHashMap<Subject, Token<'t>>,
    /// The function whose code is being read.
    func: Option<Func>,
    locals: locals::Locals<'t>,
}

/// A module-level symbol.
struct Named<'t, T> {
    symbol: Token<'t>,
    /// Nothing until its item has been read.
    meaning: Option<T>,
    /// A struct is not, while it lacks its members.
    is_complete: bool,
}

impl Parser<'_> {
    fn place_fault(&self, Fault { error, subject }: Fault) -> Error {
        let place: Option<Place> =
            subject.and_then(|subject| self.places.get(&subject)).map(|&token| self.place(token));
        place.into_iter().fold(error, Error::at)
    }
}
