//! What becomes of a value's marks when the code changes. A pass says what it does, and never names a mark.
//!
//! | kind | examples | rule |
//! |---|---|---|
//! | promise | no-wrap, `Uniform`, `Alignment` | may be lost; must be lost out of its guard, and on a twin without it |
//! | licence | `RelaxedPrecision`, fast math | twins keep what both have; an op made of several has what all had |
//! | demand | `NonUniform`, `Volatile`, rounding | never lost: it moves to a copy or a variable, or the code stays |

mod table;

pub(crate) use table::Traits;
pub use table::{Kind, MARKS, Mark};

use crate::spv::Decoration;
use crate::{
    At, Attribute, Contents, Context, Decorations, Flags, Function, Op, OpData, OpKind, Type, Value,
};

/// The flags that are demands. All others are licences.
const DEMANDED_FLAGS: Flags = Flags::NON_UNIFORM;

/// The marks of one value, from its op's flags and its own decorations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    flags: Flags,
    decorations: Decorations,
}

impl Marks {
    /// Those of a value that may differ between invocations.
    pub const DIFFERING: Self = Self { flags: DEMANDED_FLAGS, decorations: Decorations::NONE };

    /// Those of an op and its one result.
    #[inline(always)]
    pub fn of_op(func: &Function, op: Op) -> Self {
        let data = &func[op];
        Self::new(data.flags, data.result().map_or(Decorations::NONE, |result| func[result].decorations))
    }

    /// Those of any value.
    #[inline]
    pub fn of(func: &Function, cx: &Context, value: Value) -> Self {
        let value = func.resolve(value);
        match func.get(value) {
            Some(data) => {
                Self::new(func.def_op(value).map_or(Flags::NONE, |op| func[op].flags), data.decorations)
            }
            None => Self::new(Flags::NONE, cx.global(value).decorations),
        }
    }

    /// From their two parts.
    #[inline(always)]
    pub fn new(flags: Flags, decorations: Decorations) -> Self {
        Self { flags, decorations }
    }

    #[inline(always)]
    fn has(self, cx: &Context, traits: Traits) -> bool {
        self.decorations != Decorations::NONE && cx.traits(self.decorations).has(traits)
    }

    /// Whether none is a demand, so that the value may be folded, looked through, split or promoted.
    #[inline(always)]
    pub fn are_optional(self, cx: &Context) -> bool {
        self.flags & DEMANDED_FLAGS == Flags::NONE && !self.has(cx, Traits::DEMAND)
    }

    /// Whether one is a promise.
    #[inline]
    pub fn has_promise(self, cx: &Context) -> bool {
        self.has(cx, Traits::PROMISE)
    }

    /// Whether each demand can move to a copy, so that [`replace`] may be called.
    #[inline]
    pub fn can_move(self, cx: &Context) -> bool {
        !self.has(cx, Traits::OF_OP | Traits::OF_ACCESSES)
    }

    /// Whether each access through the value must happen as it is written.
    #[inline]
    pub fn bind_accesses(self, cx: &Context) -> bool {
        self.has(cx, Traits::OF_ACCESSES)
    }

    /// Whether one says how its op computes. SPIR-V limits what may use such a result.
    #[inline]
    pub fn bind_op(self, cx: &Context) -> bool {
        self.has(cx, Traits::OF_OP)
    }

    /// Whether one says that the value differs between invocations.
    #[inline]
    pub fn bind_uses(self, cx: &Context) -> bool {
        self.flags & DEMANDED_FLAGS != Flags::NONE || self.has(cx, Traits::OF_USES)
    }

    /// Whether `new` meets each demand as it is, so that it may replace the value.
    #[inline]
    pub fn are_met_by(self, func: &Function, cx: &Context, new: Value) -> bool {
        self.can_move(cx) && (!self.bind_uses(cx) || new.is_global() || Self::of(func, cx, new).bind_uses(cx))
    }

    /// The fast-math licences.
    #[inline]
    pub fn fast_math(self) -> Flags {
        self.flags & Flags::FAST
    }

    /// The marks of an op that does the work of two: the licences that both have.
    #[inline]
    pub fn shared_licences(self, cx: &mut Context, other: Self) -> Self {
        let decorations = self.shared(cx, other, Traits::LICENCE);
        Self::new(self.fast_math() & other.fast_math(), decorations)
    }

    /// The marks of an op that is rewritten to another: its own licences.
    #[inline]
    pub fn licences(self, cx: &mut Context) -> Self {
        self.shared_licences(cx, self)
    }

    /// These marks for an op that has no say in fast math, so that it takes none from another.
    #[inline]
    pub fn with_all_fast_math(self) -> Self {
        Self::new(self.flags | Flags::FAST, self.decorations)
    }

    fn shared(self, cx: &mut Context, other: Self, kinds: Traits) -> Decorations {
        if self.decorations == Decorations::NONE || other.decorations == Decorations::NONE {
            return Decorations::NONE;
        }
        if self.decorations == other.decorations && cx.traits(self.decorations).is_within(kinds) {
            return self.decorations;
        }
        let others = cx.decorations(other.decorations).to_vec();
        cx.filter_decorations(self.decorations, |it| Traits::of(it.kind).has(kinds) && others.contains(it))
    }

    /// Whether two ops that differ in nothing else may become one.
    #[inline]
    pub fn can_merge(self, cx: &Context, other: Self) -> bool {
        let demands = |marks: Self| {
            cx.decorations(marks.decorations).iter().filter(|it| Traits::of(it.kind).has(Traits::DEMAND))
        };
        self == other
            || self.flags & DEMANDED_FLAGS == other.flags & DEMANDED_FLAGS && demands(self).eq(demands(other))
    }

    /// Gives these marks to an op and its result, in place of their own.
    #[inline]
    pub fn put_on(self, func: &mut Function, op: Op) {
        let flags = if func[op].kind.is_float_math() { self.flags } else { self.flags.without(Flags::FAST) };
        func.set_flags(op, flags);
        if let Some(result) = func[op].result() {
            func[result].decorations = self.decorations;
        }
    }
}

/// `kept` now stands for a twin too, whose marks it [can merge](Marks::can_merge) with.
#[inline]
pub fn merge(func: &mut Function, cx: &mut Context, kept: Op, twin: Marks) {
    let own = Marks::of_op(func, kept);
    if own != twin {
        let decorations = own.shared(cx, twin, Traits::PROMISE | Traits::LICENCE | Traits::DEMAND);
        Marks::new(own.flags & twin.flags, decorations).put_on(func, kept);
    }
}

/// `op` now runs where it would not have.
#[inline]
pub fn leave_guard(func: &mut Function, cx: &mut Context, op: Op) {
    if let Some(result) = func[op].result().filter(|_| Marks::of_op(func, op).has(cx, Traits::PROMISE)) {
        func[result].decorations = without_promises(cx, func[result].decorations);
    }
}

/// The decorations of a value whose op now gets operands that it would not have.
pub fn without_promises(cx: &mut Context, list: Decorations) -> Decorations {
    cx.filter_decorations(list, |it| !Traits::of(it.kind).has(Traits::PROMISE))
}

/// What stands for a value with the marks `old` once `new` replaces it: `new`, or a copy at `at` that has its demands.
#[inline(always)]
pub fn replace(func: &mut Function, cx: &Context, at: At, old: Marks, new: Value) -> Value {
    if old.bind_uses(cx) { marked_copy(func, cx, at, new) } else { new }
}

#[cold]
fn marked_copy(func: &mut Function, cx: &Context, at: At, new: Value) -> Value {
    if new.is_global() || Marks::of(func, cx, new).bind_uses(cx) {
        return new;
    }
    func.insert_value(at, OpData::new(OpKind::CopyObject, &[new]).with_flags(DEMANDED_FLAGS), func[new].ty)
}

/// `new` was just made as the last step of a formula for an op with the marks `old`.
pub fn expand(func: &mut Function, cx: &mut Context, old: Marks, new: Value) {
    let Some(op) = func.def_op(new).filter(|_| old.bind_uses(cx)) else { return };
    if func[op].kind.is_control() {
        func[new].decorations =
            cx.with_decoration(func[new].decorations, Attribute::new(Decoration::NonUniform, &[]));
    } else {
        func.set_flags(op, func[op].flags | DEMANDED_FLAGS);
    }
}

/// The decorations of a join once a copy after it [carries](replace) its demands.
pub fn without_demands(cx: &mut Context, list: Decorations) -> Decorations {
    cx.filter_decorations(list, |it| !Traits::of(it.kind).has(Traits::OF_USES))
}

/// The decorations of a value of type `ty` that holds a variable's contents, or is a variable for a part of them.
pub fn for_part(cx: &mut Context, whole: Decorations, ty: Type) -> Decorations {
    let licences = cx.filter_decorations(whole, |it| Traits::of(it.kind).has(Traits::LICENCE));
    let held = cx
        .as_pointer(ty)
        .filter(|_| cx.holds(ty, Contents::POINTER))
        .map(|(_, held)| cx.innermost_element(held));
    match held.is_some_and(|held| cx.as_pointer(held).is_some() && cx.holds(held, Contents::ADDRESS)) {
        // Older validators want a variable that holds an address to say whether that may alias.
        true => cx.with_decoration(licences, Attribute::new(Decoration::AliasedPointer, &[])),
        false => licences,
    }
}

/// The decorations `list` of a variable, with the demands that `other` makes of each access.
pub fn with_access_demands(cx: &mut Context, list: Decorations, other: Decorations) -> Decorations {
    let is_of_accesses = |it: &&Attribute<Decoration>| Traits::of(it.kind).has(Traits::OF_ACCESSES);
    let demands: Vec<_> = cx.decorations(other).iter().filter(is_of_accesses).cloned().collect();
    demands.into_iter().fold(list, |list, demand| cx.with_decoration(list, demand))
}

/// Moves the demands that a parameter makes of its accesses to the variable or parameter behind its argument, so that
/// the parameter can go. Returns whether that is known.
pub fn bind_root(func: &mut Function, cx: &mut Context, param: Decorations, argument: Value) -> bool {
    if !Marks::new(Flags::NONE, param).bind_accesses(cx) {
        return true;
    }
    let root = func.root(cx, argument);
    let own = Marks::of(func, cx, root).decorations;
    let all = with_access_demands(cx, own, param);
    match (all == own, func.is_variable(cx, root) || func.params().contains(&root), root.is_global()) {
        (true, ..) => {}
        (_, true, true) => cx.declared_mut(root).decorations = all,
        (_, true, false) => func[root].decorations = all,
        (_, false, _) => return false,
    }
    true
}

/// `piece` does for a part of the operands what an op with the marks `whole` did for all of them.
pub fn split(func: &mut Function, whole: Marks, piece: Value) {
    if let Some(op) = func.def_op(piece) {
        whole.put_on(func, op);
    }
}

/// `made` is a pointer or handle that is made from `source`, so it differs between invocations if that does.
/// Returns whether that changed it.
pub fn derive(func: &mut Function, cx: &Context, source: Value, made: Op) -> bool {
    let flags = func[made].flags;
    let gains =
        !flags.contains(DEMANDED_FLAGS) && !source.is_global() && Marks::of(func, cx, source).bind_uses(cx);
    if gains {
        func.set_flags(made, flags | DEMANDED_FLAGS);
    }
    gains
}
