//! Promises that hold only under their guard, licences beside twins without them, and demands.

use super::{Generator, domains};
use spirl::ir::OpKind;
use spirl::spv::{Decoration, FPRoundingMode, MemoryAccess};
use spirl::{Type, Value};

const SIGN: u64 = 1 << 31;

impl Generator {
    /// Makes an op where `amount` is not 0, with a promise that holds only there, and twins without it elsewhere.
    /// `make` is told whether to make the promise.
    pub(super) fn promise_unless_zero(&mut self, amount: Value, make: impl Fn(&mut Self, bool) -> Value) {
        let twin = |this: &mut Self| {
            if this.chance(30) {
                let value = make(this, false);
                this.keep_mixed(value);
            }
        };
        twin(self);
        if self.chance(25) {
            let promises_when = self.chance(50);
            let condition =
                self.test(if promises_when { OpKind::INotEqual } else { OpKind::IEqual }, amount, 0);
            let value = self.choose(condition, Type::U32, |this, when| make(this, when == promises_when));
            self.keep(value);
        } else {
            self.unless_zero(amount, |this| make(this, true));
        }
        twin(self);
    }

    pub(super) fn no_wrap(&mut self) {
        let (amount, is_signed) = (self.amount(), self.chance(50));
        let mark = if is_signed { Decoration::NoSignedWrap } else { Decoration::NoUnsignedWrap };
        // Where the amount is 0, these are the least number and the greatest.
        let low = if is_signed { self.op_by(OpKind::BitwiseXor, amount, SIGN) } else { amount };
        let high = self.op(OpKind::Not, Type::U32, &[low]);
        if self.chance(20) {
            // A sum that wraps and then one that does not. As one sum, they wrap.
            let top = self.op_by(OpKind::BitwiseOr, high, 4);
            let wrapped = self.op_by(OpKind::IAdd, top, 16);
            let sum = self.op_by(OpKind::IAdd, wrapped, 1);
            self.mark(sum, mark);
            return self.keep_mixed(sum);
        }
        let before = self.op_by(OpKind::ISub, amount, 1);
        let (kind, operands) = match (self.below(4), is_signed) {
            (0, _) => (OpKind::ISub, vec![low, self.cx().u32(1)]),
            (1, _) => (OpKind::IAdd, vec![high, self.cx().u32(1)]),
            (2, true) => (OpKind::SNegate, vec![low]),
            (_, true) => (OpKind::IMul, vec![low, self.cx().u32(u32::MAX)]),
            (2, false) => (OpKind::ShiftLeftLogical, vec![before, self.cx().u32(3)]),
            (_, false) => (OpKind::IMul, vec![before, self.cx().u32(6)]),
        };
        self.promise_unless_zero(amount, |this, promises| {
            let value = this.op(kind, Type::U32, &operands);
            if promises { this.mark(value, mark) } else { value }
        });
    }

    pub(super) fn uniform_under_guard(&mut self) {
        let amount = self.amount();
        let outside = self.chance(50).then(|| self.op_by(OpKind::UMin, amount, 1));
        self.promise_unless_zero(amount, |this, promises| match (outside, promises) {
            (Some(one), true) => this.carry(one, Decoration::Uniform, Self::digest),
            _ => {
                let one = this.op_by(OpKind::UMin, amount, 1);
                if promises { this.mark(one, Decoration::Uniform) } else { one }
            }
        });
    }

    pub(super) fn aligned_under_guard(&mut self) {
        let amount = self.amount();
        let (is_zero, [odd, even]) =
            (self.test(OpKind::IEqual, amount, 0), [1, 4].map(|it| self.cx().u32(it)));
        let column = self.op(OpKind::Select, Type::U32, &[is_zero, odd, even]);
        let buffer = self.address_as(self.interface.views[0]);
        let pointer = self.own_element(buffer, &[column]).pointer;
        self.promise_unless_zero(amount, |this, promises| {
            this.op_with(
                OpKind::Load,
                Type::U32,
                &[pointer],
                &[MemoryAccess::Aligned.0, if promises { 16 } else { 4 }],
            )
        });
    }

    /// Only what 16 bits get right is taken from a relaxed value, so its mark changes nothing where it is. All
    /// is taken from its exact twin.
    pub(super) fn relaxed(&mut self) {
        const MARK: Decoration = Decoration::RelaxedPrecision;
        let low_bits = |this: &mut Self, value| this.op_by(OpKind::BitwiseAnd, value, 0xFF);
        let wide = self.input();
        let rough = match self.below(6) {
            0 => self.carry(wide, MARK, low_bits),
            1 => {
                let place = self.own_element(self.interface.trace, &[]);
                return self
                    .relaxed_twins(|this| this.op(OpKind::Load, Type::U32, &[place.pointer]), low_bits);
            }
            2 => {
                let (kind, other) =
                    (self.pick(&[OpKind::IAdd, OpKind::IMul, OpKind::BitwiseXor]), self.word());
                return self.relaxed_twins(|this| this.op(kind, Type::U32, &[wide, other]), low_bits);
            }
            3 => return self.relaxed_floats(wide),
            4 => {
                let local = self.variable(Type::U32, None);
                self.mark(local.pointer, MARK);
                self.effect(OpKind::Store, &[local.pointer, wide]);
                let value = self.load_from(local);
                low_bits(self, value)
            }
            _ => {
                // The second op's operand fits in 16 bits, and that of the two as one does not.
                let (kind, first, second) =
                    self.pick(&[(OpKind::ShiftRightLogical, 20, 4), (OpKind::UDiv, 1 << 20, 3)]);
                let narrow = self.op_by(kind, wide, first);
                let value = self.op_by(kind, narrow, second);
                self.mark(value, MARK)
            }
        };
        self.keep_mixed(rough);
        self.keep_mixed(wide);
    }

    fn relaxed_twins(
        &mut self,
        make: impl Fn(&mut Self) -> Value,
        coarsen: impl Fn(&mut Self, Value) -> Value,
    ) {
        let first = self.chance(70);
        for is_relaxed in [first, !first] {
            let mut value = make(self);
            if is_relaxed {
                self.mark(value, Decoration::RelaxedPrecision);
                value = coarsen(self, value);
            }
            let bits = if self.is_float(self.type_of(value)) {
                self.op(OpKind::Bitcast, Type::U32, &[value])
            } else {
                value
            };
            self.keep_mixed(bits);
        }
    }

    /// A sum that is exact in 32 bits, and less than 1/32 above a whole number.
    fn relaxed_floats(&mut self, word: Value) {
        let float = |value| domains::float_bits(value, Type::F32);
        let [whole, fine] = [3, 0x7FFF].map(|mask| {
            let bits = self.op_by(OpKind::BitwiseAnd, word, mask);
            self.op(OpKind::ConvertUToF, Type::F32, &[bits])
        });
        let fraction = self.op_by(OpKind::FMul, fine, float(0.5f64.powi(20)));
        self.relaxed_twins(
            |this| this.op(OpKind::FAdd, Type::F32, &[whole, fraction]),
            |this, sum| this.op(OpKind::ConvertFToU, Type::U32, &[sum]),
        );
    }

    /// Accesses that a pass would merge, move or drop if they were not volatile.
    pub(super) fn volatile_accesses(&mut self) {
        let (column, on_parameter) = (self.below(8), self.chance(40));
        let accesses = |this: &mut Self, buffer| {
            let column = this.cx().u32(column);
            let (pointer, mut word) = (this.own_element(buffer, &[column]).pointer, this.frame.index);
            let load = |this: &mut Self| this.op(OpKind::Load, Type::U32, &[pointer]);
            for _ in 0..2 + this.below(2) {
                match this.below(6) {
                    0 => _ = load(this),
                    1 | 2 => this.effect(OpKind::Store, &[pointer, word]),
                    3 => {
                        let amount = this.amount();
                        this.unless_zero(amount, load);
                    }
                    _ => word = load(this),
                }
            }
            this.digest(word)
        };
        let name = self.pick(&["volatile_variable", "volatile_member"]);
        let word = if on_parameter {
            self.through_call(self.declared("volatile_argument"), |this, param| {
                this.mark(param, Decoration::Volatile);
                accesses(this, param)
            })
        } else if self.chance(25) {
            self.through_call(self.declared(name), accesses)
        } else {
            accesses(self, self.declared(name))
        };
        self.keep(word);
    }

    /// In a shader, a conversion that says how it rounds must go straight to a buffer.
    pub(super) fn rounded_store(&mut self) {
        let word = if self.chance(25) { self.cx().u32(2051) } else { self.word() };
        let bits = self.op_by(OpKind::ShiftRightArithmetic, word, 16 * u64::from(!word.is_global()));
        let exact = self.op(OpKind::ConvertSToF, Type::F32, &[bits]);
        for _ in 0..1 + self.below(2) {
            let column = self.below(16);
            let column = self.cx().u32(column);
            let pointer = self.own_element(self.declared("halves"), &[column]).pointer;
            let narrow = self.op(OpKind::FConvert, Type::F16, &[exact]);
            if self.chance(75) {
                let mode = self.pick(&[FPRoundingMode::RTZ, FPRoundingMode::RTZ, FPRoundingMode::RTE]);
                self.mark_with(narrow, Decoration::FPRoundingMode, &[mode.0]);
            }
            self.effect(OpKind::Store, &[pointer, narrow]);
            if self.chance(50) {
                let back = self.op(OpKind::Load, Type::F16, &[pointer]);
                self.keep_mixed(back);
            }
        }
    }
}
