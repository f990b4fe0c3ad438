//! A map for what has been seen, which is nearly always little.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const FEW: usize = 16;

/// Its first entries are searched in order, so a small module pays for no hashing and no allocation.
pub(crate) struct Memo<K, V = ()> {
    few: SmallVec<[(K, V); FEW]>,
    many: FxHashMap<K, V>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { few: SmallVec::new(), many: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Memo<K, V> {
    pub fn get(&self, key: K) -> Option<V> {
        let near = self.few.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
        if near.is_some() || self.many.is_empty() { near } else { self.many.get(&key).copied() }
    }

    /// Adds a key that it does not have, and gives the value back.
    pub fn set(&mut self, key: K, value: V) -> V {
        if self.few.len() < FEW {
            self.few.push((key, value));
        } else {
            self.many.insert(key, value);
        }
        value
    }
}

impl<K: Copy + Eq + Hash> Memo<K> {
    /// Adds a key, and says whether it is new.
    pub fn is_new(&mut self, key: K) -> bool {
        let is_new = self.get(key).is_none();
        if is_new {
            self.set(key, ());
        }
        is_new
    }
}
