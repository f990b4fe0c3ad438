//! Checking a module while it is read, so that the verifier's walk has only control flow left.
//!
//! A reader meets each thing after all that it names, knows which values are in scope, and has held decorations
//! against the grammar. Whatever it is not sure of, and whatever fails here, is left to the walk, which words the error.

use super::globals::GlobalChecker;
use super::{code, types};
use crate::{Context, Error, Func, Function, Module, OpData, Type, Value};
use slotmap::SecondaryMap;

/// What has been found right so far.
pub struct Checked {
    /// How many types and module-level values have passed, unless there is doubt about any.
    declarations: Option<(usize, usize)>,
    /// The functions whose scopes and ordinary ops are in doubt.
    doubted: SecondaryMap<Func, ()>,
    checker: GlobalChecker,
}

impl Checked {
    /// For a module that has nothing yet.
    pub fn at_start() -> Self {
        Self { declarations: Some((Type::FIXED_COUNT, 0)), ..Self::nothing() }
    }

    /// For a module of which all is left to the walk.
    pub fn nothing() -> Self {
        Self { declarations: None, doubted: SecondaryMap::default(), checker: GlobalChecker::default() }
    }

    /// Checks the types and module-level values that are new, used or not.
    pub fn declarations(&mut self, module: &Module) {
        let cx = &module.cx;
        self.declarations = self.declarations.filter(|&(types, globals)| {
            !cx.has_decoration_parameters()
                && cx.types_from(types).all(|ty| types::check(module, ty).is_ok())
                && (globals..cx.global_count())
                    .all(|it| self.checker.check(module, Value::global(it)).is_ok())
        });
        self.declarations = self.declarations.map(|_| (cx.type_count(), cx.global_count()));
    }

    /// Whether ops may be checked, which only well-formed types allow.
    pub fn are_declarations_sound(&self) -> bool {
        self.declarations.is_some()
    }

    /// Whether an op that is not control flow has the operands, literals and result that it should.
    #[inline(never)]
    pub fn is_well_typed(cx: &Context, func: &Function, data: &OpData) -> bool {
        code::check_instruction(cx, func, data).is_ok()
    }

    /// Leaves all of a function to the walk.
    pub fn doubt(&mut self, func: Func) {
        self.doubted.insert(func, ());
    }

    pub(super) fn are_ops_sound(&self, func: Func) -> bool {
        self.are_declarations_sound() && !self.doubted.contains_key(func)
    }

    /// Checks the rest, after which the module knows that it has been verified.
    pub fn finish(mut self, module: &mut Module) -> Result<(), Error> {
        self.declarations(module);
        module.find_fault_beyond(&self).map_err(|fault| fault.error)?;
        debug_assert_eq!(super::verify(module), Ok(()));
        Ok(())
    }
}
