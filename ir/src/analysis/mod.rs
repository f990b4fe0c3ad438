//! Facts that are computed when asked for, and hold until the code changes.

mod calls;
mod cfg;
mod dominators;
mod entry_points;
mod pointers;
mod senders;
mod specialized;
mod uses;

pub use calls::CallGraph;
pub use cfg::{Cfg, Node};
pub use dominators::Dominators;
#[doc(hidden)]
pub use entry_points::{globals_used, size_constant, workgroup_size};
#[doc(hidden)]
pub use pointers::{Path, Region, Volatility};
pub use senders::Senders;
#[doc(hidden)]
pub use specialized::{Substitutes, fold_constants};
pub use uses::{Use, Uses};

/// Items sorted into numbered groups, in two allocations. Each group keeps its items' order.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Groups<T> {
    /// Sorts `(group, item)` pairs into `count` groups.
    pub fn new(count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|&(group, _)| starts[group as usize] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(group, item) in pairs.iter().rev() {
            starts[group as usize] -= 1;
            items[starts[group as usize] as usize] = item;
        }
        Self { starts, items }
    }

    /// The items of a group. One past the count is empty.
    #[inline]
    pub fn get(&self, group: usize) -> &[T] {
        self.starts.get(group + 1).map_or(&[], |&end| &self.items[self.starts[group] as usize..end as usize])
    }
}
