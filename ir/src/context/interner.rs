//! Numbers for short lists, equal for equal lists.

use crate::{HashIndex, Pooled, Spare};
use std::hash::Hash;

/// The empty list is number 0.
#[derive(Clone)]
pub(super) struct ListInterner<T: Pooled> {
    items: Spare<T>,
    /// Where each list starts and ends.
    lists: Spare<(u32, u32)>,
    index: HashIndex,
}

impl<T: Pooled + Clone + Eq + Hash> ListInterner<T> {
    pub fn new() -> Self {
        Self { items: Spare::new(), lists: Spare::filled((0, 0), 1), index: HashIndex::with_capacity(31) }
    }

    #[inline]
    pub fn intern(&mut self, list: &[T]) -> u32 {
        if list.is_empty() {
            return 0;
        }
        let probe = self.index.probe(HashIndex::hash(list), |number| self.get(number) == list);
        probe.found.unwrap_or_else(|| {
            let (number, start) = (self.lists.len() as u32, self.items.len() as u32);
            self.lists.push((start, start + list.len() as u32));
            self.items.extend_from_slice(list);
            self.index.set(probe, number);
            number
        })
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        let (start, end) = self.lists[number as usize];
        &self.items[start as usize..end as usize]
    }

    /// The items of all lists.
    pub fn items(&self) -> &[T] {
        &self.items
    }
}
