//! What memory is known to hold. Part of `cse`.
//!
//! ```text
//! store %p, 1; store %p, %x; load %p    =>    store %p, %x; and %x for the load
//! ```
//!
//! Each region has the time of its last write. The sink meets every write that can precede an op, except
//! round a loop, so a loop counts as making all its writes at its start. The latest stores are also kept
//! whole, since their paths may show that they missed a place.

use super::OpenBlocks;
use crate::{Changed, FuncContext};
use spirl_ir::analysis::Region;
use spirl_ir::marks::{self, Marks};
use spirl_ir::{Contents, Effects, HashIndex, List, Op, OpKind, Role, Spare, Value};

/// A set of regions. Variables share its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Regions(u32);

impl Regions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    const FIRST_VARIABLE: u32 = 2;

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Those that an op with these effects may write, if it is not a plain store.
    #[inline]
    pub fn written_by(kind: OpKind, effects: Effects) -> Self {
        // An atomic that only reads can still acquire what other invocations wrote, and a callee may hold one.
        let may_acquire =
            effects.intersects(Effects::READS) && (kind.is(Role::ATOMIC) || kind == OpKind::FunctionCall);
        if effects.intersects(Effects::WRITES) || may_acquire { Self::ALL } else { Self::NONE }
    }

    fn members(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (self != Self::NONE).then(|| self.0.trailing_zeros() as usize);
            self.0 &= self.0.wrapping_sub(1);
            lowest
        })
    }
}

/// How many stores are kept whole, and are watched for being overwritten before anything reads them.
const LATEST: usize = 8;

/// The last access through a pointer.
#[derive(Clone, Copy)]
struct Known {
    pointer: Value,
    value: Value,
    op: Op,
    regions: Regions,
    time: u32,
}

spirl_ir::pooled!(Known);

pub(super) struct Memory {
    known: Spare<Known>,
    index: HashIndex,
    /// The variables met so far. The order gives them their bits, so that no handle's number reaches the output.
    variables: Spare<Value>,
    time: u32,
    last_write: [u32; 32],
    /// The latest writes, by their time. One that is not a store has no pointer.
    latest: [(Option<Value>, Regions); LATEST],
    /// The latest stores in straight code that nothing can have read yet.
    unread: List<(Op, Regions)>,
}

impl Memory {
    pub fn with_capacity(count: usize) -> Self {
        Self {
            known: Spare::new(),
            index: HashIndex::with_capacity(count),
            variables: Spare::new(),
            time: 0,
            last_write: [0; 32],
            latest: [(None, Regions::NONE); LATEST],
            unread: List::new(),
        }
    }

    #[inline]
    pub fn end_straight_code(&mut self) {
        self.unread.clear();
    }

    #[inline]
    pub fn regions(&mut self, region: Region) -> Regions {
        match region {
            Region::Constant => Regions::NONE,
            Region::Buffers => Regions(1),
            Region::WorkgroupBlocks => Regions(2),
            Region::Anywhere => Regions::ALL,
            Region::Variable(variable) => {
                // Those that come after all others have a bit share the last.
                let last = (u32::BITS - 1 - Regions::FIRST_VARIABLE) as usize;
                let position =
                    self.variables.iter().position(|&known| known == variable).unwrap_or_else(|| {
                        let position = self.variables.len();
                        self.variables.extend((position < last).then_some(variable));
                        position
                    });
                Regions(1 << (Regions::FIRST_VARIABLE + position as u32))
            }
        }
    }

    pub fn forget(&mut self, regions: Regions) {
        self.note_write(None, regions);
    }

    #[inline]
    fn note_write(&mut self, pointer: Option<Value>, regions: Regions) {
        if regions == Regions::NONE {
            return;
        }
        self.time += 1;
        self.latest[self.time as usize % LATEST] = (pointer, regions);
        match regions {
            Regions::ALL => self.last_write.fill(self.time),
            _ => regions.members().for_each(|region| self.last_write[region] = self.time),
        }
    }

    /// Whether a place still holds what it did, and that value is in scope.
    fn holds(&self, cx: &FuncContext, open: &OpenBlocks, known: &Known) -> bool {
        // A pointer goes with the arm that it was made in.
        let is_left = |&pointer: &Value| cx.func.def_op(pointer).is_none_or(|op| cx.func.has_op(op));
        let is_missed = |time: u32| {
            let (pointer, regions) = self.latest[time as usize % LATEST];
            regions.0 & known.regions.0 == 0
                || pointer.filter(is_left).is_some_and(|it| !cx.func.may_alias(cx.cx, it, known.pointer))
        };
        cx.func.has_op(known.op)
            && open.has(cx.func[known.op].block())
            && (known.regions.members().all(|region| self.last_write[region] <= known.time)
                || self.time - known.time <= LATEST as u32 && (known.time + 1..=self.time).all(is_missed))
    }

    /// The place in `known` for a pointer, and what it has if that is of the type of `value`.
    #[inline]
    fn look_up(&mut self, cx: &FuncContext, pointer: Value, op: Op, value: Value) -> (usize, Option<Known>) {
        let probe = self
            .index
            .probe(HashIndex::hash(pointer), |position| self.known[position as usize].pointer == pointer);
        if let Some(position) = probe.found {
            let known = self.known[position as usize];
            // An untyped pointer is loaded and stored at any type.
            return (
                position as usize,
                Some(known).filter(|known| cx.type_of(known.value) == cx.type_of(value)),
            );
        }
        self.index.set(probe, self.known.len() as u32);
        let regions = self.regions(cx.func.region(cx.cx, cx.func.root(cx.cx, pointer)));
        self.known.push(Known { pointer, value, op, regions, time: 0 });
        (self.known.len() - 1, None)
    }

    fn remember(&mut self, position: usize, op: Op, value: Value) {
        let known = &mut self.known[position];
        (known.op, known.value, known.time) = (op, value, self.time);
    }

    /// Takes note of an op that has a result and is not pure. Returns the value of a load that is known.
    pub fn read(
        &mut self,
        cx: &mut FuncContext,
        open: &OpenBlocks,
        op: Op,
        result: Value,
        effects: Effects,
    ) -> Option<Value> {
        let data = &cx.func[op];
        let Some(pointer) =
            data.pointer().filter(|_| data.kind == OpKind::Load && !effects.intersects(Effects::WRITES))
        else {
            self.note_other(data.kind, effects);
            return None;
        };
        let (position, known) = self.look_up(cx, pointer, op, result);
        if let Some(known) = known.filter(|known| self.holds(cx, open, known))
            && serves(cx, &known, op, result)
        {
            return Some(known.value);
        }
        let regions = self.known[position].regions;
        if !self.unread.is_empty() {
            self.unread.retain(|(_, written)| written.0 & regions.0 == 0);
        }
        self.remember(position, op, result);
        None
    }

    fn note_other(&mut self, kind: OpKind, effects: Effects) {
        self.forget(Regions::written_by(kind, effects));
        if kind != OpKind::Variable {
            self.end_straight_code();
        }
    }

    /// Takes note of an op without a result. Returns whether it is a store that changes nothing.
    pub fn write(&mut self, cx: &mut FuncContext, open: &OpenBlocks, op: Op, changed: &mut Changed) -> bool {
        if cx.func[op].kind != OpKind::Store || cx.is_volatile(op) {
            self.note_other(cx.func[op].kind, cx.effects(op));
            return false;
        }
        let [pointer, value] = cx.func[op].unpack();
        let (position, known) = self.look_up(cx, pointer, op, value);
        if let Some(known) = known {
            // Storing what is there changes nothing, unless another invocation or a later stage could tell.
            let is_local = || {
                let root = cx.func.root(cx.cx, pointer);
                !root.is_global() && cx.func.is_variable(cx.cx, root)
            };
            if known.value == value && is_local() && self.holds(cx, open, &known) {
                return true;
            }
            if self.unread.iter().any(|&(unread, _)| unread == known.op) {
                cx.func.erase(known.op);
                *changed = true;
            }
        }
        let regions = self.known[position].regions;
        self.note_write(Some(pointer), regions);
        if self.unread.len() == LATEST {
            self.unread.remove(0);
        }
        self.unread.push((op, regions));
        self.remember(position, op, value);
        false
    }
}

/// Whether the value of an earlier access may stand for a load's. If so, it is given the marks for that.
fn serves(cx: &mut FuncContext, known: &Known, load: Op, result: Value) -> bool {
    let (own, earlier) = (Marks::of_op(cx.func, load), Marks::of(cx.func, cx.cx, known.value));
    // A handle must be used in the block that loads it, and only one from a descriptor can be loaded again.
    if cx.cx.holds(cx.func[result].ty, Contents::HANDLE)
        && known.regions != Regions::NONE
        && cx.func[known.op].kind == OpKind::Load
    {
        return false;
    }
    if cx.func[known.op].kind == OpKind::Store {
        return own.are_met_by(cx.func, cx.cx, known.value)
            && (known.value.is_global() || !earlier.bind_op(cx.cx));
    }
    let can_merge = own.can_merge(cx.cx, earlier);
    if can_merge {
        marks::merge(cx.func, cx.cx, known.op, own);
    }
    can_merge
}
