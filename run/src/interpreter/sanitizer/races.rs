//! Finds accesses of two invocations to the same memory that nothing orders.
//!
//! Time ticks at each barrier and atomic. For each invocation, the detector knows the time before which
//! its accesses are ordered for its subgroup, for its workgroup, and for whoever acquires. It does not
//! ask which atomic an acquire has read: that can hide a race, and never invents one.

use crate::interpreter::lanes::Lanes;
use rustc_hash::FxHashMap;
use spirl_ir::spv::{MemorySemantics, Scope};
use std::ops::Range;

/// What a barrier may or may not order: writes to each kind of memory, and reads, which any barrier does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    WorkgroupWrite,
    BufferWrite,
    ImageWrite,
    #[default]
    Read,
}

/// For each class, the time up to which an invocation's accesses are ordered.
type Times = [u32; 4];

/// An access. The default, of time 0, is none.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub at: u32,
    pub group: u32,
    pub time: u32,
    pub lane: u16,
    pub class: Class,
    pub is_atomic: bool,
    pub is_private: bool,
}

/// The last plain write of a granule, and two of the reads and atomics since.
#[derive(Clone, Copy, Default)]
struct Cell {
    write: Touch,
    shared: [Touch; 2],
}

const PAGE: usize = 256;

#[derive(Clone, Copy, Default)]
struct Clock {
    fenced: Times,
    for_subgroup: Times,
    for_workgroup: Times,
    released: Times,
    /// When it last read an atomic, and when it last read one that it has acquired.
    observed: u32,
    acquired: u32,
}

struct Order {
    group: u32,
    subgroup: usize,
    clocks: Vec<Clock>,
    /// What each invocation of an earlier workgroup released, where any did.
    released: FxHashMap<u32, Box<[Times]>>,
}

pub struct Races {
    pub now: u32,
    granule: usize,
    order: Order,
    /// For each region, the pages that have been touched.
    cells: Vec<Vec<Option<Box<[Cell; PAGE]>>>>,
}

impl Races {
    pub fn new(regions: usize, lanes: usize, subgroup: usize, granule: usize) -> Self {
        let order = Order {
            group: 0,
            subgroup,
            clocks: vec![Clock::default(); lanes],
            released: FxHashMap::default(),
        };
        Self { now: 1, granule, order, cells: vec![Vec::new(); regions] }
    }

    pub fn begin_workgroup(&mut self, group: u32) {
        let Order { clocks, released, group: earlier, .. } = &mut self.order;
        if clocks.iter().any(|clock| clock.released != Times::default()) {
            released.insert(*earlier, clocks.iter().map(|clock| clock.released).collect());
        }
        clocks.fill(Clock::default());
        (self.now, self.order.group) = (1, group);
    }

    pub fn forget(&mut self, region: usize) {
        self.cells[region].clear();
    }

    /// Records an access, and gives an earlier one that it races with.
    pub fn touch(&mut self, region: usize, bytes: Range<usize>, new: Touch) -> Option<Touch> {
        let (order, pages) = (&self.order, &mut self.cells[region]);
        let mut rival = None;
        for index in bytes.start / self.granule..bytes.end.div_ceil(self.granule) {
            if pages.len() <= index / PAGE {
                pages.resize(index / PAGE + 1, None);
            }
            let cell = &mut pages[index / PAGE].get_or_insert_with(|| Box::new([Cell::default(); PAGE]))
                [index % PAGE];
            let conflicts = |old: &Touch| {
                (old.class != Class::Read || new.class != Class::Read) && !(old.is_atomic && new.is_atomic)
            };
            let [first, second] = cell.shared;
            rival = rival.or([cell.write, first, second]
                .into_iter()
                .find(|old| conflicts(old) && !order.precedes(old, &new)));
            if new.class != Class::Read && !new.is_atomic {
                *cell = Cell { write: new, ..Cell::default() };
                continue;
            }
            // A read does not stand for a write. Of three, the two farthest apart are the hardest to order.
            let is_covered = |old: &Touch| {
                order.precedes(old, &new) && (old.class == Class::Read || new.class != Class::Read)
            };
            if is_covered(&first) {
                cell.shared[0] = new;
            } else if is_covered(&second) || order.distance(&first, &new) >= order.distance(&first, &second) {
                cell.shared[1] = new;
            }
        }
        rival
    }

    /// A memory barrier of these lanes, and a control barrier if there is an `execution` scope.
    pub fn barrier(&mut self, lanes: &Lanes, execution: Option<Scope>, semantics: MemorySemantics) {
        self.fence(lanes, semantics);
        let is_wide = match execution {
            None | Some(Scope::Invocation) => return,
            Some(scope) => scope != Scope::Subgroup,
        };
        let clocks = &mut self.order.clocks;
        for team in lanes.groups(if is_wide { clocks.len() } else { self.order.subgroup }) {
            let acquired = team.iter().map(|&lane| clocks[lane].acquired).max().unwrap_or(0);
            for &lane in team {
                let clock = &mut clocks[lane];
                (clock.acquired, clock.for_subgroup) = (acquired, clock.fenced);
                if is_wide {
                    clock.for_workgroup = clock.for_subgroup;
                }
            }
        }
    }

    fn fence(&mut self, lanes: &Lanes, semantics: MemorySemantics) {
        let orders =
            [MemorySemantics::WorkgroupMemory, MemorySemantics::UniformMemory, MemorySemantics::ImageMemory]
                .map(|it| semantics.contains(it));
        let times =
            [orders[0], orders[1], orders[2], true].map(|is_ordered| if is_ordered { self.now } else { 0 });
        for lane in lanes.iter() {
            let clock = &mut self.order.clocks[lane];
            (clock.fenced, clock.acquired) = (later(clock.fenced, times), clock.observed);
        }
        self.now = self.now.saturating_add(1);
    }

    /// The ordering that an atomic of these lanes brings.
    pub fn atomic(&mut self, lanes: &Lanes, reads: bool, writes: bool, semantics: MemorySemantics) {
        use MemorySemantics as Semantics;
        let is =
            |half| semantics.intersects(half | Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
        if is(Semantics::Release) {
            self.fence(lanes, semantics);
        }
        self.now = self.now.saturating_add(1);
        for (lane, clock) in self.order.clocks.iter_mut().enumerate() {
            let is_active = lanes.mask().contains(lane);
            if writes {
                // What a barrier has ordered before the atomic goes with it.
                clock.released =
                    later(clock.released, if is_active { clock.fenced } else { clock.for_subgroup });
            }
            if reads && is_active {
                clock.observed = self.now;
                clock.acquired = if is(Semantics::Acquire) { self.now } else { clock.acquired };
            }
        }
    }
}

impl Order {
    fn precedes(&self, old: &Touch, new: &Touch) -> bool {
        let (class, distance) = (old.class as usize, self.distance(old, new));
        if old.time == 0 || distance == 0 {
            return true;
        }
        if old.class != Class::Read && (old.is_private || new.is_private) {
            return false;
        }
        let (clock, acquired) =
            (&self.clocks[usize::from(old.lane)], self.clocks[usize::from(new.lane)].acquired);
        if old.group != self.group {
            let released =
                self.released.get(&old.group).map_or(0, |times| times[usize::from(old.lane)][class]);
            return old.time <= released && acquired > 0;
        }
        let by_barrier = if distance == 1 { clock.for_subgroup } else { clock.for_workgroup };
        old.time <= by_barrier[class] || (old.time <= clock.released[class] && acquired > old.time)
    }

    /// 0 in one invocation, 1 in one subgroup, 2 in one workgroup, and else 3.
    fn distance(&self, a: &Touch, b: &Touch) -> u8 {
        let subgroup = |touch: &Touch| usize::from(touch.lane) / self.subgroup;
        match a.group == b.group {
            true => u8::from(a.lane != b.lane) + u8::from(subgroup(a) != subgroup(b)),
            false => 3,
        }
    }
}

fn later(a: Times, b: Times) -> Times {
    std::array::from_fn(|class| a[class].max(b[class]))
}
