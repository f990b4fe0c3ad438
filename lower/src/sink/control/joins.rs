//! What the two arms of an `if` have in common at their ends, or with the `if` before them.
//!
//! ```text
//! if %c { A; store %p, %x } else { B; store %p, %y }    =>    store %p, (if %c { A; exit %x } else { B; exit %y })
//! if %c { A; exit 1 } else { B; exit 0 }                =>    if %c { A } else { B }; select %c, 1, 0
//! if %c { A } else { B }; if %c { C } else { D }        =>    if %c { A; C } else { B; D }
//! ```

use crate::sink::Sink;
use spirl_ir::ops::view::Store;
use spirl_ir::{Def, Effects, Handle, Head, Literals, Op, OpKind, Operands, TypeKind, Value, Walk};

/// How many ops two `if`s may have and still be merged.
const LARGEST_MERGED: usize = 400;

/// An op that is to follow an `if`, once that has been simplified.
pub(super) struct Deferred {
    head: Head,
    operands: Operands,
    /// The result of the `if` that it stands for.
    result: Option<Value>,
}

impl Sink<'_> {
    /// The exits of an `if` that is left by the end of each arm, and in no other way.
    fn only_exits(&self, op: Op) -> Option<[Op; 2]> {
        let func = &*self.cx.func;
        (func[op].kind == OpKind::If).then_some(())?;
        let lasts = [0, 1].map(|arm| self.last(func.arm(op, arm)));
        (lasts.iter().all(|&last| func.exits(last, op)) && self.exits(op).len() == 2).then_some(lasts)
    }

    /// Takes out of an `if` what is better done after it, the last first.
    #[inline]
    pub(super) fn take_common_ends(&mut self, op: Op) -> Vec<Deferred> {
        let mut all = Vec::new();
        while self.cx.func[op].kind == OpKind::If
            && all.len() < super::MAX_STEPS
            && let Some(next) = self.take_flag(op).or_else(|| self.take_common_store(op))
        {
            all.push(next);
        }
        all
    }

    /// Takes out of the arms a store with which both end.
    fn take_common_store(&mut self, op: Op) -> Option<Deferred> {
        let func = &*self.cx.func;
        let store_before = |arm| {
            let store = func[self.last(func.arm(op, arm))].prev()?;
            let Store { pointer, value, .. } = func.view(store)?;
            let is_plain = func[store].literals() == Literals::NONE && !self.cx.is_volatile(store);
            is_plain.then(|| (store, func.resolve(pointer), func.resolve(value)))
        };
        let ends = [store_before(0)?, store_before(1)?];
        let ((_, pointer, value), exits) = (ends[0], self.only_exits(op)?);
        let (cx, ty) = (&*self.cx.cx, self.cx.type_of(value));
        let is_number = matches!(cx.type_kind(cx.lanes(ty).0), TypeKind::Int { .. } | TypeKind::Float { .. });
        // An untyped pointer takes values of any type.
        let can_join =
            is_number && self.cx.type_of(ends[1].2) == ty && !cx.holds(ty, self.cx.facts.only_stored);
        // A marked value means something to the store that takes it.
        let are_plain = ends.iter().all(|end| self.cx.is_plain(end.2))
            && (pointer.is_global() || self.cx.is_plain(pointer));
        (pointer == ends[1].1 && self.is_visible(pointer) && can_join && are_plain).then_some(())?;

        let head = Head::new(OpKind::Store, func[ends[0].0].location());
        for ((store, _, value), exit) in ends.into_iter().zip(exits) {
            self.cx.func.erase(store);
            self.cx.func.operands_mut(exit).push(value);
        }
        let joined = self.cx.func.add_result(op, ty);
        Some(Deferred { head, operands: Operands::from_slice(&[pointer, joined]), result: None })
    }

    /// Takes out a result that only says which arm ran, so that a test of it folds to the condition.
    fn take_flag(&mut self, op: Op) -> Option<Deferred> {
        let (func, cx) = (&*self.cx.func, &*self.cx.cx);
        let exits = [0, 1].map(|arm| self.last(func.arm(op, arm)));
        (!func[op].results().is_empty() && exits.iter().all(|&exit| func.exits(exit, op))).then_some(())?;
        let is_flag = |value: Value| {
            cx.as_bits(value).is_some()
                && !matches!(cx.type_kind(cx.global(value).ty), TypeKind::Float { .. })
        };
        let mut positions = 0..func[op].results().len();
        let position =
            positions.find(|&index| exits.iter().all(|&exit| is_flag(func.operand(exit, index))))?;
        self.only_exits(op)?;

        let result = Some(func[op].results()[position]);
        let [if_true, if_false] = self.take_result(op, exits, position);
        let operands = Operands::from_slice(&[self.chooser(op), if_true, if_false]);
        self.left_work = true;
        Some(Deferred { head: Head::new(OpKind::Select, self.cx.func[op].location()), operands, result })
    }

    /// Takes a result off an `if`, and returns what each arm gave for it.
    fn take_result(&mut self, op: Op, exits: [Op; 2], position: usize) -> [Value; 2] {
        let mut results = self.cx.func.take_results(op);
        results.remove(position);
        results.into_iter().for_each(|kept| self.cx.func.attach_result(op, kept));
        exits.map(|exit| self.cx.func.operands_mut(exit).remove(position))
    }

    pub(super) fn append_deferred(&mut self, Deferred { head, mut operands, result }: Deferred) {
        operands.iter_mut().for_each(|operand| *operand = self.cx.func.resolve(*operand));
        self.changed = true;
        match result {
            Some(result) => {
                let value = self.make(head.location, head.kind, self.cx.func[result].ty, &operands, &[]);
                self.cx.func.replace(result, value);
            }
            None => _ = self.effect(head, &operands),
        }
    }

    /// Makes one `if` of two in a row on the same condition.
    pub(super) fn merge_with_previous(&mut self, op: Op) -> Option<()> {
        let func = &*self.cx.func;
        let earlier = func[op].prev().filter(|&it| func[it].kind == OpKind::If)?;
        (self.chooser(earlier) == self.chooser(op) && func[earlier].literals() == func[op].literals())
            .then_some(())?;
        let (exits, own_exits) = (self.only_exits(earlier)?, self.only_exits(op)?);
        // Between the two, all invocations come together, which a convergent op in either may rely on.
        (!self.has_convergent_op_since(earlier) && self.can_unwrap(earlier)).then_some(())?;

        for (arm, (exit, own_exit)) in exits.into_iter().zip(own_exits).enumerate() {
            let (values, body) = (self.operands(exit), self.cx.func[op].bodies()[arm]);
            let mut walk = Walk::over(body);
            while let Some(inner) = walk.next_op(self.cx.func) {
                let mut operands = self.operands(inner);
                for operand in operands.iter_mut() {
                    match self.cx.func.get(*operand).map(|data| data.def()) {
                        Some(Def::Result(of, index)) if of == earlier => *operand = values[index as usize],
                        _ => {}
                    }
                }
                *self.cx.func.operands_mut(inner) = operands;
            }
            self.cx.func.operands_mut(own_exit).extend_from_slice(&values);
            self.move_code(self.cx.func.arm(earlier, arm), self.cx.func.start(self.cx.func.arm(op, arm)));
        }
        self.cx.func.take_results(earlier).into_iter().for_each(|it| self.cx.func.attach_result(op, it));
        self.cx.func.erase(earlier);
        self.left_work = true;
        Some(())
    }

    fn has_convergent_op_since(&self, first: Op) -> bool {
        let later = first.index()..self.cx.func.op_bound();
        later.len() > LARGEST_MERGED
            || later.filter_map(|index| self.cx.func.op_at(index)).any(|(op, data)| {
                !data.kind.is_control() && self.cx.effects(op).intersects(Effects::CONVERGENT)
            })
    }
}
