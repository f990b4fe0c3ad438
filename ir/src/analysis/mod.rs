//! Facts that are computed when asked for, and hold until the code changes.

mod calls;
mod cfg;
mod dominators;
mod entry_points;
mod pointers;
mod senders;
mod specialized;
mod subgroups;
mod uses;

pub use calls::CallGraph;
pub use cfg::{Cfg, Node};
pub use dominators::Dominators;
#[doc(hidden)]
pub use entry_points::{Reach, globals_used, size_constant, workgroup_size};
#[doc(hidden)]
pub use pointers::{Path, Region, Volatility};
pub use senders::Senders;
#[doc(hidden)]
pub use specialized::{Substitutes, fold_constants};
pub(crate) use subgroups::{needs_1_6, uses_subgroups};
pub use uses::{Use, Uses};

use crate::{Pooled, Spare};

crate::pooled!(Use, (u32, Use));

/// Items sorted into numbered groups, in two allocations. Each group keeps its items' order.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Groups<T: Pooled> {
    starts: Spare<u32>,
    items: Spare<T>,
}

impl<T: Pooled> Default for Groups<T> {
    fn default() -> Self {
        Self { starts: Spare::unused(), items: Spare::unused() }
    }
}

impl<T: Pooled + Copy> Groups<T> {
    /// Sorts `(group, item)` pairs into `count` groups.
    pub fn new(count: usize, pairs: &[(u32, T)]) -> Self {
        let (mut all_starts, mut items) = (Spare::filled(0, count + 1), Spare::with_capacity(pairs.len()));
        items.extend(pairs.iter().map(|&(_, item)| item));
        let (starts, sorted) = (&mut all_starts[..], &mut items[..]);
        pairs.iter().for_each(|&(group, _)| starts[group as usize] += 1);
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        for &(group, item) in pairs.iter().rev() {
            starts[group as usize] -= 1;
            sorted[starts[group as usize] as usize] = item;
        }
        Self { starts: all_starts, items }
    }

    /// The items of a group. One past the count is empty.
    #[inline]
    pub fn get(&self, group: usize) -> &[T] {
        self.starts.get(group + 1).map_or(&[], |&end| &self.items[self.starts[group] as usize..end as usize])
    }
}
