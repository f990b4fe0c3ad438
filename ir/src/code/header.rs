//! What a function says of itself, apart from its code.

use super::{Function, Value};
use crate::spv::ExecutionMode;
use crate::{Attribute, Decorations, Location};

impl Function {
    /// Its decorations, linkage among them.
    #[inline]
    pub fn decorations(&self) -> Decorations {
        self.decorations
    }

    /// Sets [`Self::decorations`].
    #[inline]
    pub fn set_decorations(&mut self, decorations: Decorations) {
        self.decorations = decorations;
    }

    /// The execution modes of the entry points that start here.
    #[inline]
    pub fn modes(&self) -> &[Attribute<ExecutionMode>] {
        &self.modes
    }

    /// [`Self::modes`], to change them.
    pub fn modes_mut(&mut self) -> &mut Vec<Attribute<ExecutionMode>> {
        &mut self.modes
    }

    /// Where it is declared.
    #[inline]
    pub fn location(&self) -> Location {
        self.location
    }

    /// Sets [`Self::location`].
    #[inline]
    pub fn set_location(&mut self, location: Location) {
        self.location = location;
    }

    /// The `DebugFunction` that it defines.
    #[doc(hidden)]
    #[inline]
    pub fn debug_function(&self) -> Option<Value> {
        self.debug_function
    }

    /// Sets [`Self::debug_function`].
    #[doc(hidden)]
    #[inline]
    pub fn set_debug_function(&mut self, debug_function: Option<Value>) {
        self.debug_function = debug_function;
    }
}
