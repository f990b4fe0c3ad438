//! What front ends write and the optimiser looks for, each also in forms that only look the same.

use super::{Frame, Generator, Needs, Statement};
use spirl::ir::{Attribute, Flags, GlobalKind, OpData, OpKind, TypeKind};
use spirl::spv::{BuiltIn, Decoration, FunctionControl, StorageClass};
use spirl::{Type, Value};

const IDIOMS: &[(Statement, Needs)] = &[
    (Generator::casts_between_signs, Needs::Nothing),
    (Generator::long_sums, Needs::Nothing),
    (Generator::coordinates_from_an_index, Needs::Nothing),
    (Generator::flag_then_test, Needs::Nothing),
    (Generator::loop_with_countdown, Needs::Nothing),
    (Generator::argument_copied_back, Needs::Nothing),
    (Generator::parts_one_by_one, Needs::Nothing),
    (Generator::matrix_lane_by_lane, Needs::Nothing),
    (Generator::private_set_once, Needs::Effects),
    (Generator::both_arms_store, Needs::Effects),
];

impl Generator {
    pub(super) fn idiom(&mut self) {
        let (statement, needs) = self.pick(IDIOMS);
        if needs == Needs::Nothing || !self.frame.flow.is_pure {
            statement(self);
        }
    }

    fn casts_between_signs(&mut self) {
        let [a, b] = [(); 2].map(|()| self.word());
        let [a, b] = [a, b].map(|word| self.op(OpKind::Bitcast, Type::I32, &[word]));
        let kind = self.pick(&[OpKind::IAdd, OpKind::IMul, OpKind::BitwiseXor, OpKind::SMax]);
        let test = self.pick(&[OpKind::SLessThan, OpKind::UGreaterThan]);
        let (combined, condition) = (self.op(kind, Type::I32, &[a, b]), self.op(test, Type::BOOL, &[a, b]));
        let shifted = self.op_by(OpKind::ShiftRightArithmetic, combined, 3);
        let choices = [7, u32::MAX.into()].map(|bits| self.splat(Type::I32, bits));
        for value in [shifted, self.op(OpKind::Select, Type::I32, &[condition, choices[0], choices[1]])] {
            let word = self.op(OpKind::Bitcast, Type::U32, &[value]);
            self.keep(word);
        }
    }

    fn long_sums(&mut self) {
        let (kind, trips) = (self.pick(&[OpKind::IAdd, OpKind::IMul]), self.amount());
        let terms = [self.word(), self.word(), self.interface.specs[1], self.cx().u32(5)];
        let shared = self.op(kind, Type::U32, &terms[..2]);
        let total = self.sum_of(trips, |this| {
            let first = this.input();
            (0..2 + this.below(8)).fold(first, |sum, _| {
                let term = this.pick(&terms);
                this.op(kind, Type::U32, &[sum, term])
            })
        });
        [shared, total].into_iter().for_each(|value| _ = self.keep(value));
    }

    /// The loop may be sure to run, or may never get to divide.
    fn coordinates_from_an_index(&mut self) {
        let (word, shift) = (self.word(), self.pick(&[0, 1, 16, 29]));
        let shifted = self.op_by(OpKind::ShiftRightLogical, word, shift);
        let divisor = self.op_by(OpKind::UMax, shifted, 1);
        let trips = if self.chance(50) { self.amount() } else { self.cx().u32(5) };
        let (first, is_spelled_out) = (self.word(), self.chance(50));
        let total = self.sum_of(trips, |this| {
            let input = this.input();
            let index = this.mix(first, input);
            let row = this.op(OpKind::UDiv, Type::U32, &[index, divisor]);
            let column = if is_spelled_out {
                let start = this.op(OpKind::IMul, Type::U32, &[row, divisor]);
                this.op(OpKind::ISub, Type::U32, &[index, start])
            } else {
                this.op(OpKind::UMod, Type::U32, &[index, divisor])
            };
            this.mix(row, column)
        });
        self.keep(total);
    }

    fn flag_then_test(&mut self) {
        let (condition, other) = (self.condition(), self.word());
        let (mut word, flag) = (other, self.pick(&[0, 1, 2]));
        let taken = self.choose(condition, Type::U32, |this, when| {
            let input = this.input();
            this.observe_if_allowed(input);
            this.cx().u32(when.into())
        });
        let is_set = self.test(OpKind::INotEqual, taken, flag);
        for condition in [is_set, condition] {
            word = self.choose(condition, Type::U32, |this, when| {
                let input = if when { this.input() } else { taken };
                this.mix(word, input)
            });
        }
        self.keep(word);
    }

    fn observe_if_allowed(&mut self, value: Value) {
        if !self.frame.flow.is_pure {
            self.observe(&[value]);
        }
    }

    /// A short countdown ends its loop, and must stay.
    fn loop_with_countdown(&mut self) {
        let (pair, lanes) = (self.cx().vector_type(Type::U32, 2), self.cx().vector_type(Type::BOOL, 2));
        let ([zero, one], trips) = ([0, 1].map(|number| self.cx().u32(number)), self.amount());
        let start = self.pick(&[[u32::MAX; 2], [u32::MAX, 1], [0, 2]]).map(|word| self.cx().u32(word));
        let (start, none) = (self.cx().composite(pair, &start), self.splat(pair, 0));
        let op = self.insert(OpData::new(OpKind::Loop, &[start, zero]));
        let [body, continuing] = [(); 2].map(|()| self.func().add_body(op));
        let [[left, count], passed] =
            [body, continuing].map(|block| [pair, Type::U32].map(|ty| self.func().add_param(block, ty)));
        self.within(body, self.frame.flow, &[], |this| {
            let zeroes = this.op(OpKind::IEqual, lanes, &[none, left]);
            let is_spent = this.op(OpKind::All, Type::BOOL, &[zeroes]);
            this.jump_if(is_spent, true, OpData::jump(OpKind::Exit, op, &[count]));
            let low = this.op_with(OpKind::CompositeExtract, Type::U32, &[left], &[1]);
            let wraps = this.test(OpKind::IEqual, low, 0);
            let borrow = this.op(OpKind::Select, Type::U32, &[wraps, one, zero]);
            let step = this.op(OpKind::CompositeConstruct, pair, &[borrow, one]);
            let goes_on = this.op(OpKind::ULessThan, Type::BOOL, &[count, trips]);
            this.jump_if(goes_on, false, OpData::jump(OpKind::Exit, op, &[count]));
            let next = [this.op(OpKind::ISub, pair, &[left, step]), this.op_by(OpKind::IAdd, count, 1)];
            this.insert(OpData::jump(OpKind::Continue, op, &next));
        });
        self.within(continuing, self.frame.flow, &[], |this| {
            this.insert(OpData::jump(OpKind::Repeat, op, &passed));
        });
        let count = self.func().add_result(op, Type::U32);
        self.keep(count);
    }

    /// A function that is not inlined, whose code `fill` makes from its parameters.
    fn function_apart(&mut self, params: &[Type], fill: impl FnOnce(&mut Self, &[Value]) -> Value) -> Value {
        let func = self.module.add_function(params, Type::U32);
        self.module[func].control = FunctionControl::DontInline;
        let caller = std::mem::replace(&mut self.frame, Frame::new(&mut self.module, func));
        let params = self.func().params().to_vec();
        let result = fill(self, &params);
        self.effect(OpKind::Return, &[result]);
        self.frame = caller;
        self.module[func].value()
    }

    /// The callee may be given the original too, and the original may be read before the copy comes back.
    fn argument_copied_back(&mut self) {
        let ty = self.cx().array_type(Type::U32, 4);
        let pointer = self.cx().pointer_type(StorageClass::Function, ty);
        let callee = self.function_apart(&[pointer, pointer, Type::U32], |this, params| {
            let [written, read] = [params[0], params[1]].map(|it| this.chain(this.whole(it), &[params[2]]));
            let old = this.load_from(written);
            let new = this.op_by(OpKind::IAdd, old, 9);
            this.effect(OpKind::Store, &[written.pointer, new]);
            this.load_from(read)
        });
        let [first, second] = [(); 2].map(|()| self.construct(ty));
        let [original, another] = [first, second].map(|parts| self.variable(ty, Some(parts)));
        let (copy, contents, index) = (self.variable(ty, None), self.load_from(original), self.amount());
        self.effect(OpKind::Store, &[copy.pointer, contents]);
        let read = self.pick(&[another, another, original]).pointer;
        let result = self.op(OpKind::FunctionCall, Type::U32, &[callee, copy.pointer, read, index]);
        self.keep(result);
        let element = self.chain(original, &[index]);
        if self.chance(20) {
            self.load_and_keep(element);
        }
        let contents = self.load_from(copy);
        self.effect(OpKind::Store, &[original.pointer, contents]);
        self.load_and_keep(element);
    }

    fn parts_one_by_one(&mut self) {
        let [zero, one, two] = [0, 1, 2].map(|number| self.cx().u32(number));
        let (id, push) = (self.local_id(), self.interface.push);
        for (variable, path) in [(id, &[zero][..]), (id, &[one]), (push, &[one]), (push, &[two, zero])] {
            let part = self.chain(self.whole(variable), path);
            self.load_and_keep(part);
        }
        let record = self.own_element(self.interface.views[2], &[]);
        let record = self.load_from(record);
        let word = self.op_with(OpKind::CompositeExtract, Type::U32, &[record], &[3, 1]);
        self.keep(word);
    }

    fn local_id(&mut self) -> Value {
        let cx = &mut self.module.cx;
        let built_in =
            cx.intern_decorations(&[Attribute::new(Decoration::BuiltIn, &[BuiltIn::LocalInvocationId.0])]);
        let known = cx.declared().find(|&value| cx.global(value).decorations == built_in);
        known.unwrap_or_else(|| {
            let ty = cx.vector_type(Type::U32, 3);
            let pointer = cx.pointer_type(StorageClass::Input, ty);
            let variable = cx.declare(pointer, GlobalKind::Variable { initializer: None });
            cx.declared_mut(variable).decorations = built_in;
            variable
        })
    }

    /// The numbers are small and whole, so no order of the sums can change them.
    fn matrix_lane_by_lane(&mut self) {
        let [pair, triple] = [2, 3].map(|count| self.cx().vector_type(Type::F32, count));
        let vector = |this: &mut Self, ty: Type, count: u32| {
            let lanes: Vec<_> = (0..count).map(|_| this.amount()).collect();
            let words = this.cx().vector_type(Type::U32, count);
            let words = this.op(OpKind::CompositeConstruct, words, &lanes);
            this.op(OpKind::ConvertUToF, ty, &[words])
        };
        let (rows, factor) = ([(); 2].map(|()| vector(self, triple, 3)), vector(self, pair, 2));
        let columns = self.pick(&[[0, 1, 2], [0, 1, 2], [0, 2, 1]]).map(|lane| {
            let lanes = rows.map(|row| self.op_with(OpKind::CompositeExtract, Type::F32, &[row], &[lane]));
            self.op(OpKind::CompositeConstruct, pair, &lanes)
        });
        let ty = self.cx().intern_type(TypeKind::Matrix { column: pair, count: 3 });
        let matrix = self.op(OpKind::CompositeConstruct, ty, &columns);
        let op =
            self.insert(OpData::new(OpKind::VectorTimesMatrix, &[factor, matrix]).with_flags(Flags::FAST));
        let (product, words) = (self.func().add_result(op, triple), self.cx().vector_type(Type::U32, 3));
        let product = self.op(OpKind::ConvertFToU, words, &[product]);
        self.keep(product);
    }

    fn private_set_once(&mut self) {
        let pointer = self.cx().pointer_type(StorageClass::Private, Type::U32);
        let variable = self.cx().declare(pointer, GlobalKind::Variable { initializer: None });
        let reader = self.function_apart(&[], |this, _| this.op(OpKind::Load, Type::U32, &[variable]));
        for number in [8, self.pick(&[8, 8, 3])] {
            let number = self.cx().u32(number);
            self.effect(OpKind::Store, &[variable, number]);
            let read = self.op(OpKind::FunctionCall, Type::U32, &[reader]);
            self.keep(read);
        }
    }

    fn both_arms_store(&mut self) {
        let columns = [2, self.pick(&[2, 2, 5])].map(|column| self.cx().u32(column));
        let places = columns.map(|column| self.own_element(self.interface.views[0], &[column]));
        let condition = self.condition();
        let before = self.choose(condition, Type::U32, |this, when| {
            let before = this.load_from(places[0]);
            this.store_to(places[usize::from(when)]);
            before
        });
        self.keep(before);
        self.load_and_keep(places[0]);
    }
}
