//! The places where a front end may put the mark of a value: each is one that some pass removes.

use super::{Frame, Generator};
use spirl::ir::{Attribute, Flags, OpKind};
use spirl::spv::{Decoration, FunctionControl};
use spirl::{Type, Value};

impl Generator {
    pub(super) fn mark(&mut self, value: Value, mark: Decoration) -> Value {
        self.mark_with(value, mark, &[])
    }

    pub(super) fn mark_with(&mut self, value: Value, mark: Decoration, literals: &[u32]) -> Value {
        match self.func().def_op(value) {
            Some(op) if mark == Decoration::NonUniform && !self.func()[op].kind.is_control() => {
                let flags = self.func()[op].flags() | Flags::NON_UNIFORM;
                self.func().set_flags(op, flags);
            }
            _ => {
                let others = self.func()[value].decorations;
                self.func()[value].decorations =
                    self.cx().with_decoration(others, Attribute::new(mark, literals));
            }
        }
        value
    }

    /// Gives `consume` a marked value that equals `word`, and returns the word that it makes.
    /// `consume` may run in another function, so it must bring no value of this one.
    pub(super) fn carry(
        &mut self,
        word: Value,
        mark: Decoration,
        consume: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let carrier = match self.below(8) {
            0 => self.op(OpKind::CopyObject, Type::U32, &[word]),
            1 => self.op_by(OpKind::IAdd, word, 0),
            2 => self.through_local(word),
            3 => {
                let condition = self.comparison();
                self.choose(
                    condition,
                    Type::U32,
                    |this, when| if when { word } else { this.through_local(word) },
                )
            }
            4 => self.through_call(word, |_, param| param),
            5 if mark != Decoration::RelaxedPrecision => {
                // Twins that no rule folds, of which the first has no mark. They need all bits.
                let mirrored = self.op(OpKind::BitReverse, Type::U32, &[word]);
                let [twin, marked] = [(); 2].map(|()| self.op(OpKind::BitReverse, Type::U32, &[mirrored]));
                self.keep(twin);
                marked
            }
            _ => {
                return self.through_call(word, |this, param| {
                    this.mark(param, mark);
                    consume(this, param)
                });
            }
        };
        self.mark(carrier, mark);
        consume(self, carrier)
    }

    pub(super) fn through_local(&mut self, value: Value) -> Value {
        let local = self.variable(self.type_of(value), None);
        self.effect(OpKind::Store, &[local.pointer, value]);
        self.op(OpKind::Load, local.ty, &[local.pointer])
    }

    /// Calls a new function of one parameter, in which `body` makes a word.
    pub(super) fn through_call(
        &mut self,
        argument: Value,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let func = self.module.add_function(&[self.type_of(argument)], Type::U32);
        if self.chance(15) {
            self.module[func].control = FunctionControl::DontInline;
        }
        let mut frame = Frame::new(&mut self.module, func);
        frame.flow.is_pure = self.frame.flow.is_pure;
        let caller = std::mem::replace(&mut self.frame, frame);
        self.frame.index = self.op(OpKind::Load, Type::U32, &[self.interface.index]);
        let param = self.func().params()[0];
        let result = body(self, param);
        self.effect(OpKind::Return, &[result]);
        self.frame = caller;
        self.op(OpKind::FunctionCall, Type::U32, &[self.module[func].value(), argument])
    }

    /// Keeps a word that depends on `value`. Later statements may repeat its op, and so must not get `value` itself.
    pub(super) fn keep_mixed(&mut self, value: Value) {
        let word = self.digest(value);
        self.keep(word);
    }

    pub(super) fn digest(&mut self, value: Value) -> Value {
        self.mix(self.frame.index, value)
    }
}
