//! Values: results of ops, parameters of blocks, and module-level values.

use super::{Block, Function, Op};
use crate::{Decorations, Name, Type};
use std::fmt;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// How many values one function, or the module level, can hold: four times SPIR-V's limit on ids.
pub const MAX_VALUES: usize = 1 << INDEX_BITS;

const INDEX_BITS: u32 = 24;
const MODULE: u32 = 0xFF;

/// A handle of an SSA value.
///
/// It is four bytes, so that four operands fit in an op: an index, and a mark of its owner. Marks
/// repeat every 254 functions, which bounds how surely a value of another function is noticed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(NonZeroU32);

impl Value {
    #[inline]
    fn new(owner: u32, index: usize) -> Self {
        assert!(index < MAX_VALUES, "inputs and budgets are limited so that values never run out");
        Self(NonZeroU32::new(owner << INDEX_BITS | index as u32).expect("no owner is 0"))
    }

    #[inline]
    #[doc(hidden)]
    pub fn global(index: usize) -> Self {
        Self::new(MODULE, index)
    }

    /// The first value of the function with this serial number.
    pub(super) fn first_of(function_serial: u32) -> Self {
        Self::new(function_serial % (MODULE - 1) + 1, 0)
    }

    /// The value of this number in the function whose first value this is.
    #[inline]
    pub(super) fn sibling(self, index: usize) -> Self {
        assert!(index < MAX_VALUES, "inputs and budgets are limited so that values never run out");
        Self(self.0 | index as u32)
    }

    /// The number of `other` among the values whose first this is; `MAX_VALUES` or more if it is not one of them.
    #[inline]
    pub(super) fn distance_to(self, other: Self) -> usize {
        (self.0.get() ^ other.0.get()) as usize
    }

    /// Whether this is a module-level value.
    #[inline]
    pub fn is_global(self) -> bool {
        self.0.get() >> INDEX_BITS == MODULE
    }

    /// A number that no other value of its function or its module has.
    #[doc(hidden)]
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    /// Its number among the values of its function, or among the module-level values.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize % MAX_VALUES
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_global() { "global" } else { "value" }, self.index())
    }
}

/// What defines a value of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    /// An op, as its result of this number. The op may have been erased since.
    Result(Op, u32),
    /// A block, as its parameter of this number.
    Param(Block, u32),
    /// It was replaced by another value.
    Alias(Value),
    /// Nothing, yet or any more.
    Detached,
}

/// A value of a function.
#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    /// Its type.
    pub ty: Type,
    /// Its name.
    pub name: Option<Name>,
    /// Its decorations, but for those that are [`Flags`](crate::Flags) of its op.
    pub decorations: Decorations,
    pub(super) def: Def,
    pub(super) identity: Option<Identity>,
}

/// What a value shares with its copies, so that a tool can follow it from pass to pass.
///
/// A pipeline that is observed gives one to each value that has none. No two values get the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(pub(crate) NonZeroU32);

impl ValueData {
    /// A value without name or decorations, that nothing defines yet.
    #[inline]
    pub fn new(ty: Type) -> Self {
        Self { ty, name: None, decorations: Decorations::NONE, def: Def::Detached, identity: None }
    }

    /// Its identity, once it has been given one.
    #[inline]
    pub fn identity(&self) -> Option<Identity> {
        self.identity
    }

    #[inline]
    pub(crate) fn identify(&mut self, next: impl FnOnce() -> Identity) {
        self.identity.get_or_insert_with(next);
    }

    /// What defines it.
    #[inline]
    pub fn def(&self) -> Def {
        self.def
    }
}

/// A side table over the values of one function.
///
/// Values made later, and module-level ones, read as the default.
#[derive(Clone, Debug)]
pub struct ValueMap<T> {
    entries: Vec<T>,
    first: Value,
    default: T,
}

impl<T: Clone> ValueMap<T> {
    /// A table in which every value has `default`.
    pub fn new(func: &Function, default: T) -> Self {
        Self { entries: vec![default.clone(); func.value_count()], first: func.first_value, default }
    }

    #[cold]
    fn grow(&mut self, value: Value) {
        self.entries.resize(value.index() + 1, self.default.clone());
    }
}

impl<T> Index<Value> for ValueMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        self.entries.get(self.first.distance_to(value)).unwrap_or(&self.default)
    }
}

impl<T: Clone> IndexMut<Value> for ValueMap<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        debug_assert!(!value.is_global());
        if value.index() >= self.entries.len() {
            self.grow(value);
        }
        &mut self.entries[value.index()]
    }
}
