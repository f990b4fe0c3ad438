//! Handles of a function's ops, blocks and bodies, and tables indexed by them.
//!
//! A handle is a position in an arena that never reuses one. So it takes four bytes, a look-up is one
//! comparison, and what has been erased is known for as long as the function lives.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// What can index a [`SideTable`].
#[doc(hidden)]
pub trait Handle: Copy {
    /// Its position in its arena.
    fn index(self) -> usize;
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) NonZeroU32);

        impl Handle for $name {
            #[inline(always)]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}{}", stringify!($name), self.index())
            }
        }
    )*};
}

handles! {
    /// A handle of an op in its function.
    Op;
    /// A handle of a block in its function.
    Block;
    /// A handle of a body in its function.
    Body;
}

/// What a handle holds for this position. Memory runs out long before the positions do.
#[inline(always)]
pub(super) fn number(index: usize) -> NonZeroU32 {
    NonZeroU32::MIN.saturating_add(index as u32 & u32::MAX >> 1)
}

impl Op {
    /// An op that no function has.
    #[doc(hidden)]
    pub const NONE: Self = Self(NonZeroU32::MAX);
}

impl Block {
    #[doc(hidden)]
    pub const NONE: Self = Self(NonZeroU32::MAX);
}

impl Body {
    pub(super) const NONE: Self = Self(NonZeroU32::MAX);

    /// A body has the number of its first block.
    #[inline(always)]
    pub(super) fn entry(self) -> Block {
        Block(self.0)
    }
}

/// A map from the handles of one function, as an array that grows on demand.
#[derive(Clone, Debug)]
pub struct SideTable<K, V> {
    entries: Vec<Option<V>>,
    keys: PhantomData<K>,
}

impl<K, V> Default for SideTable<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), keys: PhantomData }
    }
}

impl<K: Handle, V> SideTable<K, V> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty table with room for the handles below `bound`.
    pub fn with_bound(bound: usize) -> Self {
        let mut table = Self::new();
        table.entries.resize_with(bound, || None);
        table
    }

    /// The entry of a key, to read or set.
    #[inline(always)]
    pub fn slot(&mut self, key: K) -> &mut Option<V> {
        if key.index() >= self.entries.len() {
            self.grow(key.index());
        }
        &mut self.entries[key.index()]
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.entries.resize_with(2 * index + 16, || None);
    }

    /// Sets a key's value, and returns the one that it had.
    #[inline(always)]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.slot(key).replace(value)
    }

    /// Takes a key's value out.
    #[inline]
    pub fn remove(&mut self, key: K) -> Option<V> {
        self.entries.get_mut(key.index())?.take()
    }

    /// A key's value.
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<&V> {
        self.entries.get(key.index())?.as_ref()
    }

    /// Whether a key has a value.
    #[inline(always)]
    pub fn contains_key(&self, key: K) -> bool {
        self.get(key).is_some()
    }
}

impl<K: Handle, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.get(key).expect("the key has a value")
    }
}

impl<K: Handle, V> IndexMut<K> for SideTable<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        self.slot(key).as_mut().expect("the key has a value")
    }
}
