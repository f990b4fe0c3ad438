//! Building a module, with every call checked as it is made.
//!
//! ```
//! use spirl::builder::{Access, Builder};
//! use spirl::{Env, Type};
//!
//! let b = Builder::new(Env::VULKAN_1_1);
//! let data = b.buffer("data", Type::F32, Access::ReadWrite);
//! b.compute("double", [64, 1, 1], || {
//!     let i = b.global_id(0);
//!     b.if_then(b.lt(i, b.len(data)), || b.set(data, i, b.mul(b.get(data, i), 2.0)));
//! });
//! let module = b.finish()?;
//! # Ok::<(), spirl::Error>(())
//! ```
//!
//! Calls return values, not results. The first misuse is kept with its place, later calls do nothing
//! but run their closures, and [`Builder::finish`] returns the error.
//!
//! | for | start at |
//! |---|---|
//! | entry points and functions | [`compute`](Builder::compute), [`entry_point`](Builder::entry_point), [`function`](Builder::function) |
//! | resources, inputs and outputs | [`buffer`](Builder::buffer), [`texture`](Builder::texture), [`builtin`](Builder::builtin), [`input`](Builder::input) |
//! | types and constants | [`structure`](Builder::structure), [`constant`](Builder::constant), [`spec_constant`](Builder::spec_constant) |
//! | variables and parts of things | [`var`](Builder::var), [`get`](Builder::get), [`set`](Builder::set) |
//! | arithmetic, chosen by type | [`add`](Builder::add), [`select`](Builder::select), [`convert`](Builder::convert) |
//! | control flow | [`if_else`](Builder::if_else), [`for_range`](Builder::for_range), [`block`](Builder::block) |
//! | invocations that work together | [`barrier`](Builder::barrier), [`atomic`](Builder::atomic), [`subgroup`](Builder::subgroup) |
//! | one instruction in particular | the method of its name, such as [`iadd`](Builder::iadd); [`op`](Builder::op), [`instruction`](Builder::instruction) |

mod args;
mod literals;
mod state;

mod control;
mod finish;
mod images;
mod instructions;
mod memory;
pub mod rewrite;
mod sync;
mod values;

pub use args::{Args, MixedArgs, Operand};
pub use control::blocks::BlockLabel;
pub use control::functions::Params;
pub use control::structured::{Label, Switch};
#[doc(hidden)]
pub use finish::memory_model::adopt_vulkan_memory_model;
pub use images::Lookup;
pub use memory::resources::{Access, Slot};
pub use spirl_ir::layout::{Layout, TypeLayout};
pub use sync::Combine;
pub use values::types::Field;

use crate::rewrite::Cursor;
use spirl_ir::{Env, Error, ErrorKind, Flags, Line, Location, LocationData, Module, Type, Value};
use state::State;
use std::cell::RefCell;

type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Builds a module, or some ops at a [`Cursor`]. See the [module's documentation](self).
///
/// ```
/// use spirl::builder::{Access, Builder};
/// use spirl::{Env, Type};
///
/// let b = Builder::new(Env::VULKAN_1_1);
/// let data = b.buffer("data", Type::F32, Access::ReadWrite);
/// b.compute("square", 64, || {
///     let i = b.global_id(0);
///     let x = b.get(data, i);
///     b.set(data, i, b.mul(x, x));
/// });
/// assert_eq!(b.finish()?.entry_points[0].name, "square");
/// # Ok::<(), spirl::Error>(())
/// ```
pub struct Builder<'a> {
    // Methods take `&self` so that calls nest and closures share the builder. No user's code runs
    // while this is borrowed.
    state: RefCell<State<'a>>,
}

impl std::fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}

impl Builder<'static> {
    /// A builder of a new module for `env`.
    pub fn new(env: Env) -> Self {
        Self { state: RefCell::new(State::new(Module::new(env))) }
    }

    /// The module, or the first misuse.
    pub fn finish(self) -> Result<Module> {
        self.state.into_inner().finish()
    }
}

impl Cursor<'_> {
    /// Runs `build` with a builder at this place, and returns what it gives or the first misuse.
    ///
    /// Such a builder can't add functions or capabilities, and takes the values that the function
    /// already has to be in scope. After an error the function is half built and must be dropped.
    pub fn build<T>(&mut self, build: impl FnOnce(&Builder) -> T) -> Result<T> {
        let builder = Builder { state: RefCell::new(State::at(self.reborrow())) };
        let built = build(&builder);
        let State { error, site, .. } = builder.state.into_inner();
        self.at = site.at;
        error.map_or(Ok(built), Err)
    }
}

impl<'a> Builder<'a> {
    /// The first misuse so far.
    pub fn error(&self) -> Option<Error> {
        self.state.borrow().error.clone()
    }

    /// Gives later ops this place in a front end's source. It is emitted, and errors report it.
    pub fn set_location(&self, file: &str, line: u32, column: u32) {
        let mut state = self.state.borrow_mut();
        let line = Some(Line { file: state.cx_mut().string(file), line, column });
        state.location = state.cx_mut().add_location(LocationData { line, ..LocationData::default() });
    }

    /// Gives later ops no place in any source.
    pub fn clear_location(&self) {
        self.state.borrow_mut().location = Location::NONE;
    }

    /// Gives later float ops these fast-math permissions, and returns the old ones. At first there are none.
    pub fn set_fast_math(&self, flags: Flags) -> Flags {
        std::mem::replace(&mut self.state.borrow_mut().fast_math, flags & Flags::FAST)
    }

    /// Runs `build` with these fast-math permissions.
    pub fn with_fast_math<T>(&self, flags: Flags, build: impl FnOnce() -> T) -> T {
        let old = self.set_fast_math(flags);
        let built = build();
        self.set_fast_math(old);
        built
    }

    /// The type of a value; void after a misuse.
    #[track_caller]
    pub fn type_of(&self, value: Value) -> Type {
        self.attempt(|s| s.known(value)).unwrap_or(Type::VOID)
    }

    /// Names a value or a function, for people and debuggers. Constants have no names.
    #[track_caller]
    pub fn name(&self, value: Value, name: &str) -> Value {
        self.attempt(|s| s.set_name(value, name));
        value
    }

    /// Runs one step of building unless an earlier one failed, and keeps its error.
    #[inline]
    #[track_caller]
    fn attempt<T>(&self, step: impl FnOnce(&mut State<'a>) -> Result<T>) -> Option<T> {
        let state = &mut *self.state.borrow_mut();
        if state.error.is_some() {
            return None;
        }
        state.caller = std::panic::Location::caller();
        step(state).map_err(|error| state.fail(error)).ok()
    }

    #[inline]
    #[track_caller]
    fn value(&self, step: impl FnOnce(&mut State<'a>) -> Result<Value>) -> Value {
        self.attempt(step).unwrap_or(nothing())
    }
}

/// What a call returns when it has no result or has failed. No module has so many values.
#[inline]
fn nothing() -> Value {
    Value::global(spirl_ir::MAX_VALUES - 1)
}

#[cold]
fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Misuse, message)
}

/// Fails with a misuse unless `holds`.
#[inline]
fn ensure<M: Into<String>>(holds: bool, message: impl FnOnce() -> M) -> Result {
    if holds { Ok(()) } else { Err(misuse(message())) }
}

/// Values in the shape of `A`. Those that a failed call did not make are [`nothing`].
fn shaped<A: Args>(values: Option<impl AsRef<[Value]>>, expected: usize) -> A::Values {
    let values = values.as_ref().map(AsRef::as_ref);
    let value = |index| values.and_then(|values| values.get(index).copied()).unwrap_or(nothing());
    A::values(values.map_or(expected, <[Value]>::len), value)
}
