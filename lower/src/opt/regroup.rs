//! Regroups integer sums and products, so that what changes least is worked out first.
//!
//! ```text
//! loop(%k) { iadd (iadd %k, %row), %base }    =>    loop(%k) { iadd (iadd %row, %base), %k }
//! %a = imul %h, %w; imul (imul %z, %h), %w    =>    %a = imul %h, %w; imul %a, %z
//! ```
//!
//! `hoist` then takes the invariant part out of its loop, and a driver keeps the part that is the same
//! for all invocations in scalar registers. Only terms with one use are taken apart, so no op is added.

use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Decorations, Effects, Event, Flags, Handle, List, Op, OpKind, Spare, Type, Value, Walk};

const MAX_TERMS: usize = 8;
const OWN: u8 = 2;

/// How often a value changes: how many loops are around it, and how widely it is shared.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    depth: u8,
    /// 0 for what a whole dispatch shares, 1 for a workgroup, and 2 for each invocation's own.
    spread: u8,
}

impl Rank {
    /// What an op of this rank costs, roughly.
    fn cost(self) -> u32 {
        1 << (3 * self.depth.min(8) + self.spread)
    }
}

/// What is known of a value.
#[derive(Clone, Copy, Default)]
struct Known {
    rank: Rank,
    uses: u8,
    /// Whether its latest use is by an op of its own kind in its own block.
    is_continued: bool,
}

spirl_ir::pooled!(Known);

/// A kind of op, and two of its terms in either order.
type PairKey = (OpKind, u32, u32);

#[inline]
fn pair_key(kind: OpKind, a: Value, b: Value) -> PairKey {
    (kind, a.bits().min(b.bits()), a.bits().max(b.bits()))
}

/// Two terms of some longer sum or product.
#[derive(Clone, Copy, Default)]
struct Pair {
    /// How many have both.
    count: u32,
    /// The latest op that combines just these two.
    op: Option<Op>,
}

struct Regrouper<'a, 'f> {
    cx: &'a mut FuncContext<'f>,
    values: Spare<Known>,
    is_open: Spare<bool>,
    pairs: FxHashMap<PairKey, Pair>,
}

pub fn regroup(cx: &mut FuncContext) -> Changed {
    let Some((values, long)) = count_uses(cx) else { return false };
    let is_open = Spare::filled(false, cx.func.block_bound());
    let mut this = Regrouper {
        cx,
        values,
        is_open,
        pairs: FxHashMap::with_capacity_and_hasher(3 * long.len(), Default::default()),
    };
    this.count_pairs(&long);
    let (mut walk, mut depth, mut changed) = (Walk::new(this.cx.func), 0u8, false);
    while let Some(event) = walk.next(this.cx.func) {
        match event {
            Event::Op(op) if this.cx.func[op].kind == OpKind::Loop => depth = depth.saturating_add(1),
            Event::Op(op) => changed |= this.visit(op, depth),
            Event::Enter(block) => {
                this.is_open[block.index()] = true;
                vary(&mut this.values, this.cx.func[block].params(), depth);
            }
            Event::Leave(block) => this.is_open[block.index()] = false,
            Event::End(op) => {
                depth = depth.saturating_sub(u8::from(this.cx.func[op].kind == OpKind::Loop));
                vary(&mut this.values, this.cx.func[op].results(), depth);
            }
        }
    }
    changed
}

fn vary(known: &mut [Known], joins: &[Value], depth: u8) {
    joins.iter().for_each(|join| known[join.index()].rank = Rank { depth, spread: OWN });
}

#[inline]
fn is_grouped(kind: OpKind) -> bool {
    matches!(kind, OpKind::IAdd | OpKind::IMul)
}

/// With the sums and products that may have more than two terms, if there are any.
fn count_uses(cx: &FuncContext) -> Option<(Spare<Known>, Spare<Op>)> {
    let func = &*cx.func;
    let (mut values, mut long) = (Spare::filled(Known::default(), func.value_count() + 1), Spare::new());
    for (op, data) in func.ops_unordered() {
        for &operand in &data.operands {
            let uses = &mut values[func.place_of(operand)].uses;
            *uses = uses.saturating_add(1);
        }
        if is_grouped(data.kind) {
            let is_like = |op: Op| func[op].kind == data.kind && func[op].block() == data.block();
            let mut is_long = false;
            for &operand in &data.operands {
                let is_continued = func.def_op(operand).is_some_and(is_like);
                values[func.place_of(operand)].is_continued = is_continued;
                is_long |= is_continued;
            }
            long.extend(is_long.then_some(op));
        }
    }
    values.pop();
    (!long.is_empty()).then_some((values, long))
}

impl Regrouper<'_, '_> {
    #[inline]
    fn rank(&self, value: Value) -> Rank {
        let own = self.values[self.cx.func.position_of(value).min(self.values.len() - 1)].rank;
        std::hint::select_unpredictable(value.is_global(), Rank::default(), own)
    }

    fn visit(&mut self, op: Op, depth: u8) -> Changed {
        let data = &self.cx.func[op];
        let Some(result) = data.result() else { return false };
        let own = match data.kind {
            OpKind::Load if data.pointer().is_some_and(|it| self.cx.is_read_only(it)) => {
                Rank { depth: 0, spread: data.pointer().map_or(OWN, |it| self.spread_at(it)) }
            }
            kind if kind.effects() == Effects::PURE => Rank::default(),
            // It can't leave its loop, but may well be the same for all.
            kind => Rank { depth, spread: if kind.effects() == Effects::GUARDED { 0 } else { OWN } },
        };
        self.values[result.index()].rank =
            data.operands.iter().fold(own, |rank, &operand| joined(rank, self.rank(operand)));
        if !is_grouped(data.kind) || self.is_inner(result) {
            return false;
        }
        let changed = self.regroup(op, depth).is_some();
        let (data, [a, b]) = (&self.cx.func[op], self.cx.func[op].unpack());
        self.pairs.get_mut(&pair_key(data.kind, a, b)).into_iter().for_each(|pair| pair.op = Some(op));
        changed
    }

    /// How widely the read-only memory behind a pointer is shared.
    fn spread_at(&self, pointer: Value) -> u8 {
        let (cx, root) = (&*self.cx.cx, self.cx.func.root(self.cx.cx, pointer));
        if cx.storage_class(self.cx.type_of(root)) != Some(StorageClass::Input) {
            return 0;
        }
        let built_in =
            root.is_global().then(|| cx.decoration_word(cx.global(root).decorations, Decoration::BuiltIn));
        match built_in.flatten().map(BuiltIn) {
            Some(BuiltIn::NumWorkgroups) => 0,
            Some(BuiltIn::WorkgroupId) => 1,
            _ => OWN,
        }
    }

    /// Whether a value is no more than a step towards a longer sum or product.
    fn is_inner(&self, value: Value) -> bool {
        let known = self.values.get(value.index()).filter(|_| !value.is_global());
        known.is_some_and(|known| known.uses == 1 && known.is_continued)
    }

    /// Gathers the terms and the ops of a tree, and returns what it costs. Marked ops are not touched.
    fn gather(&self, op: Op, terms: &mut List<Value>, ops: &mut List<Op>) -> Option<u32> {
        let (data, result) = (&self.cx.func[op], self.cx.func[op].result()?);
        let is_bare = data.flags() == Flags::NONE && self.cx.func[result].decorations == Decorations::NONE;
        (is_bare && ops.len() + 1 < MAX_TERMS).then(|| ops.push(op))?;
        let mut cost = self.rank(result).cost();
        for &operand in &data.operands {
            match self.cx.func.def_op(operand).filter(|_| self.is_inner(operand)) {
                Some(inner) => cost += self.gather(inner, terms, ops)?,
                None => terms.push(operand),
            }
        }
        Some(cost)
    }

    fn count_pairs(&mut self, long: &[Op]) {
        for &op in long {
            let (data, mut terms) = (&self.cx.func[op], List::new());
            let is_root = data.result().is_some_and(|it| !self.is_inner(it));
            if is_root && self.is_long(op) && self.gather(op, &mut terms, &mut List::new()).is_some() {
                for (a, b) in places(terms.len()) {
                    self.pairs.entry(pair_key(data.kind, terms[a], terms[b])).or_default().count += 1;
                }
            }
        }
    }

    fn is_long(&self, op: Op) -> bool {
        self.cx.func[op].operands.iter().any(|&it| self.is_inner(it))
    }

    /// Puts one value in the place of two terms: one that is there already, or one that others can share.
    fn share(&mut self, root: Op, depth: u8, ty: Type, terms: &mut List<Value>) -> Option<()> {
        let (func, kind) = (&*self.cx.func, self.cx.func[root].kind);
        let existing = |pair: Pair| {
            let value = func[pair.op.filter(|&op| self.is_open[func[op].block().index()])?].result()?;
            (func[value].decorations == Decorations::NONE && self.cx.is_plain(value)).then_some(value)
        };
        // A sum's constant is to go last, and what its loop does not change is to stay together.
        let is_fit = |a: Value, b: Value| {
            let are_alike = || (self.rank(a).depth < depth) == (self.rank(b).depth < depth);
            a != b
                && (kind == OpKind::IMul
                    || are_alike() && !self.cx.cx.is_constant(a) && !self.cx.cx.is_constant(b))
        };
        let choices = places(terms.len()).filter_map(|(a, b)| {
            let pair = *self.pairs.get(&pair_key(kind, terms[a], terms[b]))?;
            let value = existing(pair).filter(|_| kind == OpKind::IMul || is_fit(terms[a], terms[b]));
            let rank = joined(self.rank(terms[a]), self.rank(terms[b]));
            (value.is_some() || pair.count > 1 && is_fit(terms[a], terms[b])).then_some((value, rank, a, b))
        });
        let (value, rank, a, b) = choices.min_by_key(|&(value, rank, ..)| value.is_none().then_some(rank))?;
        terms[a] = value.unwrap_or_else(|| {
            let value = self.cx.before(root).op(kind, ty, &[terms[a], terms[b]], &[]);
            self.values.resize(self.cx.func.value_count(), Known { rank, ..Known::default() });
            self.pairs.entry(pair_key(kind, terms[a], terms[b])).or_default().op = self.cx.func.def_op(value);
            value
        });
        terms.remove(b);
        Some(())
    }

    fn regroup(&mut self, root: Op, depth: u8) -> Option<()> {
        let (mut terms, mut ops, kind) = (List::new(), List::new(), self.cx.func[root].kind);
        self.is_long(root).then_some(())?;
        let (before, ty) =
            (self.gather(root, &mut terms, &mut ops)?, self.cx.type_of(self.cx.func[root].result()?));
        self.cx.cx.width(ty)?;
        let shares = self.share(root, depth, ty, &mut terms).is_some();
        // A driver makes a sum's last constant part of an address, which is worth more than one op in a loop.
        let is_constant = |term: Value| self.cx.cx.is_constant(term);
        let invariants = terms.iter().filter(|&&it| !is_constant(it) && self.rank(it).depth < depth).count();
        let goes_last = |term: Value| is_constant(term) && kind == OpKind::IAdd && invariants < 2;
        let mut keys: SmallVec<[_; MAX_TERMS]> = terms
            .iter()
            .map(|&term| {
                (goes_last(term), self.rank(term).depth >= depth, is_constant(term), self.rank(term), term)
            })
            .collect();
        keys.sort_by_key(|&(is_last, varies, is_constant, rank, _)| {
            (is_last, varies && depth > 0, is_constant && kind == OpKind::IAdd, rank)
        });
        let mut rank = keys[0].3;
        let after: u32 = keys[1..]
            .iter()
            .map(|key| {
                rank = joined(rank, key.3);
                rank.cost()
            })
            .sum();
        (shares || after < before).then_some(())?;

        let (mut cursor, (last, rest)) = (self.cx.before(root), keys.split_last()?);
        let first = rest[1..].iter().fold(rest[0].4, |sum, key| cursor.op(kind, ty, &[sum, key.4], &[]));
        *self.cx.func.operands_mut(root) = List::from_slice(&[first, last.4]);
        self.values.resize(self.cx.func.value_count(), Known::default());
        ops[1..].iter().for_each(|&inner| self.cx.func.erase(inner));
        Some(())
    }
}

/// Each two different places in a list.
fn places(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}

#[inline]
fn joined(a: Rank, b: Rank) -> Rank {
    Rank { depth: a.depth.max(b.depth), spread: a.spread.max(b.spread) }
}
