//! Code that looks as if it could be moved, merged or run needlessly, and often can't.

use super::Generator;
use super::control::Target;
use spirl::ir::{Case, OpData, OpKind};
use spirl::{Type, Value};

impl Generator {
    /// An `if` with one result, which `arm` makes for each value of the condition.
    pub(super) fn choose(
        &mut self,
        condition: Value,
        ty: Type,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let op = self.insert(OpData::new(OpKind::If, &[condition]));
        for when in [true, false] {
            let block = self.func().add_body(op);
            self.within(block, self.frame.flow, &[], |this| {
                let value = arm(this, when);
                this.insert(OpData::jump(OpKind::Exit, op, &[value]));
            });
        }
        self.func().add_result(op, ty)
    }

    /// A `scope` that gives a word: the one that `fill` returns, unless it leaves sooner.
    fn scope_of(&mut self, fill: impl FnOnce(&mut Self, &dyn Fn(Value) -> OpData) -> Value) -> Value {
        let op = self.insert(OpData::new(OpKind::Scope, &[]));
        let (block, exit) = (self.func().add_body(op), |value| OpData::jump(OpKind::Exit, op, &[value]));
        self.within(block, self.frame.flow, &[], |this| {
            let value = fill(this, &exit);
            this.insert(exit(value));
        });
        self.func().add_result(op, Type::U32)
    }

    /// A loop that mixes what `term` gives in each trip into a word.
    pub(super) fn sum_of(&mut self, trips: Value, term: impl FnOnce(&mut Self) -> Value) -> Value {
        let zero = self.cx().u32(0);
        let op = self.insert(OpData::new(OpKind::Loop, &[zero, zero]));
        let [body, continuing] = [(); 2].map(|()| self.func().add_body(op));
        let [[count, sum], passed] =
            [body, continuing].map(|block| [(); 2].map(|()| self.func().add_param(block, Type::U32)));
        self.within(body, self.frame.flow, &[], |this| {
            let is_done = this.op(OpKind::UGreaterThanEqual, Type::BOOL, &[count, trips]);
            this.jump_if(is_done, true, OpData::jump(OpKind::Exit, op, &[sum]));
            let term = term(this);
            let next = [this.op_by(OpKind::IAdd, count, 1), this.mix(sum, term)];
            this.insert(OpData::jump(OpKind::Continue, op, &next));
        });
        self.within(continuing, self.frame.flow, &[], |this| {
            this.insert(OpData::jump(OpKind::Repeat, op, &passed));
        });
        self.func().add_result(op, Type::U32)
    }

    /// A word from 0 to 3 that is likely to part the invocations.
    pub(super) fn amount(&mut self) -> Value {
        let word = if self.chance(40) { self.frame.index } else { self.word() };
        self.op_by(OpKind::BitwiseAnd, word, 3)
    }

    /// Runs the ops of `make` only where `amount` is not 0, and keeps a word that depends on their result.
    pub(super) fn unless_zero(&mut self, amount: Value, make: impl Fn(&mut Self) -> Value) {
        let (is_zero, other) = (self.test(OpKind::IEqual, amount, 0), self.word());
        let word = |this: &mut Self| match make(this) {
            value if this.type_of(value) == Type::U32 => value,
            value => this.mix(other, value),
        };
        let result = match self.below(4) {
            0 => self.sum_of(amount, word),
            1 => self.scope_of(|this, exit| {
                this.jump_if(is_zero, true, exit(other));
                let value = word(this);
                let is_less = this.op(OpKind::ULessThan, Type::BOOL, &[value, other]);
                this.jump_if(is_less, true, exit(other));
                value
            }),
            _ => self.choose(is_zero, Type::U32, |this, when| if when { other } else { word(this) }),
        };
        self.keep(result);
    }

    /// An op that is undefined where its guard fails.
    pub(super) fn guarded_hazard(&mut self) {
        let (amount, word) = (self.amount(), self.word());
        let before = self.op_by(OpKind::ISub, amount, 1);
        match self.below(5) {
            0 | 1 => {
                let kind = self.pick(&[OpKind::UDiv, OpKind::UMod, OpKind::SDiv]);
                self.unless_zero(amount, |this| this.op(kind, Type::U32, &[word, amount]));
            }
            2 => self.unless_zero(amount, |this| {
                let place = this.own_element(this.interface.views[0], &[before]);
                this.load_from(place)
            }),
            3 if self.style.has_addresses => self.load_unless_null(amount),
            _ => {
                let ty = self.cx().array_type(Type::U32, 3);
                let parts = self.construct(ty);
                let array = self.variable(ty, Some(parts));
                self.unless_zero(amount, |this| {
                    let place = this.chain(array, &[before]);
                    this.load_from(place)
                });
            }
        }
    }

    fn load_unless_null(&mut self, amount: Value) {
        let (pointer, is_zero) = (self.own_address(), self.test(OpKind::IEqual, amount, 0));
        let (ty, zero) = (self.type_of(pointer), self.cx().scalar(Type::U64, 0));
        let null = self.op(OpKind::ConvertUToPtr, ty, &[zero]);
        let chosen = self.op(OpKind::Select, ty, &[is_zero, null, pointer]);
        self.unless_zero(amount, |this| this.op(OpKind::Load, Type::U32, &[chosen]));
    }

    /// One subgroup op in places that different invocations reach.
    pub(super) fn subgroup_op_apart(&mut self) {
        let Some((data, ty)) = self.subgroup_data(false) else { return };
        let make = |this: &mut Self| {
            let op = this.insert(data.clone());
            this.func().add_result(op, ty)
        };
        if self.chance(60) {
            let before = make(self);
            self.keep(before);
        }
        if self.chance(30) {
            let condition = self.comparison();
            let result = self.choose(condition, ty, |this, _| make(this));
            self.keep(result);
        } else {
            let amount = self.amount();
            self.unless_zero(amount, make);
        }
    }

    /// Loads through one pointer, with a store that only some paths or a later trip put between them.
    pub(super) fn store_on_some_paths(&mut self) {
        let place = self.place(true);
        self.load_and_keep(place);
        let result = if self.chance(50) {
            let trips = self.amount();
            self.sum_of(trips, |this| {
                let value = this.load_from(place);
                this.store_to(place);
                value
            })
        } else {
            let (condition, stores_when) = (self.comparison(), self.chance(50));
            self.choose(condition, place.ty, |this, when| {
                if when == stores_when {
                    this.store_to(place);
                }
                this.load_from(place)
            })
        };
        self.keep(result);
    }

    /// A local that one case sets, and the next reads whether it is entered or fallen into.
    pub(super) fn local_through_cases(&mut self) {
        let (local, selector) = (self.local(Type::U32), self.amount());
        let stored = if self.chance(60) { self.constant(Type::U32) } else { self.word() };
        let op = self.insert(OpData::new(OpKind::Switch, &[selector]));
        let blocks = [(); 2].map(|()| self.func().add_body(op));
        let [first, second] = blocks.map(|block| self.func()[block].body());
        self.func()[first].set_case(Case { labels: [0, 3].into_iter().collect(), is_default: false });
        self.func()[second].set_case(Case { is_default: true, ..Case::default() });
        self.within(blocks[0], self.frame.flow, &[], |this| {
            this.effect(OpKind::Store, &[local.pointer, stored]);
            this.insert(OpData::fallthrough(second, &[]));
        });
        self.within(blocks[1], self.frame.flow, &[], |this| {
            let value = this.load_from(local);
            this.insert(OpData::jump(OpKind::Exit, op, &[value]));
        });
        self.results(op, &[Type::U32]);
    }

    /// Guards with nothing between them, most with the same jump.
    pub(super) fn guards_in_a_row(&mut self) {
        let conditions: Vec<_> = (0..2 + self.below(2)).map(|_| self.comparison()).collect();
        let [usual, other, last] = [self.value(Type::U32), self.input(), self.frame.index];
        let result = self.scope_of(|this, exit| {
            for condition in conditions {
                let (when, value) = (this.chance(60), if this.chance(75) { usual } else { other });
                this.jump_if(condition, when, exit(value));
            }
            last
        });
        self.keep(result);
    }

    /// An `if` with nothing in it but another.
    pub(super) fn nested_ifs(&mut self) {
        let [outer, inner] = [(); 2].map(|()| (self.comparison(), self.chance(60)));
        let (value, flow) = (self.word(), self.frame.flow);
        self.one_armed(outer.0, outer.1, flow, |this, end: &Target| {
            this.one_armed(inner.0, inner.1, flow, |this, end| {
                this.observe(&[value]);
                this.jump(end);
            });
            this.jump(end);
        });
    }
}
