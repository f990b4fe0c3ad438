//! Vectors whose memory is used again, since allocating is much of what a small shader costs.
//!
//! A [`Spare`] always starts empty, so nothing but its capacity depends on what was compiled before.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

/// What one thread keeps for each type of item.
const MAX_KEPT: usize = 32;
const MAX_KEPT_BYTES: usize = 1 << 20;

/// A type whose vectors are kept. [`pooled!`](crate::pooled) implements it.
pub trait Pooled: Sized + 'static {
    /// This thread's empty vectors.
    const POOL: &'static LocalKey<RefCell<Vec<Vec<Self>>>>;
}

/// Lets these types be the items of a [`Spare`].
#[macro_export]
macro_rules! pooled {
    ($($item:ty),*) => {$(
        const _: () = {
            thread_local!(static POOL: std::cell::RefCell<Vec<Vec<$item>>> = const { std::cell::RefCell::new(Vec::new()) });
            impl $crate::Pooled for $item {
                const POOL: &'static std::thread::LocalKey<std::cell::RefCell<Vec<Vec<Self>>>> = &POOL;
            }
        };
    )*};
}

pooled!(
    u8,
    u32,
    u64,
    bool,
    (u32, u32),
    crate::Value,
    Option<crate::Value>,
    crate::Op,
    crate::Block,
    crate::Type,
    Option<u32>,
    Option<crate::Op>
);

/// A vector that takes its memory from one that was dropped on this thread.
#[derive(Debug)]
pub struct Spare<T: Pooled>(Vec<T>);

impl<T: Pooled> Spare<T> {
    /// An empty vector.
    pub fn new() -> Self {
        Self(T::POOL.try_with(|pool| pool.borrow_mut().pop()).ok().flatten().unwrap_or_default())
    }

    /// An empty vector that has no memory yet, for what is seldom used.
    pub const fn unused() -> Self {
        Self(Vec::new())
    }

    /// An empty vector with room for `count` items.
    pub fn with_capacity(count: usize) -> Self {
        let mut spare = Self::new();
        spare.reserve(count);
        spare
    }

    /// Makes room for `count` more items, in another kept vector if one is large enough.
    #[inline]
    pub fn reserve(&mut self, count: usize) {
        if self.0.capacity() - self.0.len() < count {
            self.trade_up((self.0.len() + count).max(2 * self.0.len()));
        }
    }

    fn trade_up(&mut self, capacity: usize) {
        let kept = T::POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            pool.iter()
                .rposition(|kept| kept.capacity() >= capacity)
                .map(|position| pool.swap_remove(position))
        });
        let mut larger = kept.ok().flatten().unwrap_or_else(|| Vec::with_capacity(capacity + capacity / 2));
        larger.append(&mut self.0);
        drop(Self(std::mem::replace(&mut self.0, larger)));
    }

    /// A vector with one item `count` times.
    pub fn filled(item: T, count: usize) -> Self
    where
        T: Clone,
    {
        let mut spare = Self::with_capacity(count);
        spare.resize(count, item);
        spare
    }
}

impl<T: Pooled> Drop for Spare<T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.capacity() != 0 {
            keep(std::mem::take(&mut self.0));
        }
    }
}

fn keep<T: Pooled>(mut vector: Vec<T>) {
    vector.clear();
    // While a thread ends, its pool may be gone already.
    _ = T::POOL.try_with(|pool| {
        let mut pool = pool.borrow_mut();
        if pool.len() < MAX_KEPT && vector.capacity() * size_of::<T>() <= MAX_KEPT_BYTES {
            pool.push(vector);
        }
    });
}

impl<T: Pooled> Default for Spare<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pooled + Clone> Clone for Spare<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::with_capacity(self.len());
        copy.extend_from_slice(self);
        copy
    }
}

impl<T: Pooled> FromIterator<T> for Spare<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut spare = Self::new();
        spare.extend(items);
        spare
    }
}

impl<T: Pooled> Deref for Spare<T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T: Pooled> DerefMut for Spare<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}
