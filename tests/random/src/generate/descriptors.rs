//! Picks an element of an array of descriptors, with `NonUniform` in any place from which it must be carried on.

use super::memory::Place;
use super::{Feature, Generator};
use spirl::ir::OpKind;
use spirl::spv::{Decoration, Scope};
use spirl::{Type, Value};

/// The length of each array.
pub const ELEMENTS: u32 = 3;

/// A pointer to one descriptor.
#[derive(Clone, Copy)]
pub struct Picked {
    pub place: Place,
    /// Whether it differs between invocations.
    pub differs: bool,
    /// Whether it still lacks the mark for that.
    pub needs_mark: bool,
}

impl Generator {
    /// Keeps the word that `consume` makes with a descriptor of a variable, which need not be an array.
    /// `consume` may run more than once and in another function, so it must bring no value of this one.
    pub(super) fn with_descriptor(&mut self, name: &str, consume: impl Fn(&mut Self, Picked) -> Value) {
        let variable = self.whole(self.declared(name));
        let uniform = |place| Picked { place, differs: false, needs_mark: false };
        if !self.style.has_arrays_of_descriptors() {
            let word = consume(self, uniform(variable));
            self.keep(word);
            return;
        }
        let with = |this: &mut Self, index, differs, needs_mark| {
            let place = this.chain(variable, &[index]);
            consume(this, Picked { place, differs, needs_mark })
        };
        let word = match self.below(10) {
            0 => {
                let word = self.uniform_word();
                let index = self.op_by(OpKind::UMod, word, ELEMENTS.into());
                with(self, index, false, false)
            }
            1 => {
                // Each arm has one descriptor, and the two together don't.
                let condition = self.comparison();
                self.choose(condition, Type::U32, |this, when| {
                    let index = this.cx().u32(when.into());
                    with(this, index, false, false)
                })
            }
            2 => {
                let amount = self.amount();
                let index = self.op_by(OpKind::UMin, amount, 1);
                return self.promise_unless_zero(amount, |this, is_uniform| {
                    with(this, index, !is_uniform, !is_uniform)
                });
            }
            choice => {
                let word = self.word();
                let index = self.op_by(OpKind::UMod, word, ELEMENTS.into());
                match choice {
                    3 | 4 => with(self, index, true, true),
                    5 if !self.style.has(Feature::NonUniform) => with(self, index, true, false),
                    _ => self
                        .carry(index, Decoration::NonUniform, |this, index| with(this, index, true, false)),
                }
            }
        };
        self.keep(word);
    }

    /// Marks a pointer or a handle, or a copy of it, if its descriptor still needs that.
    pub(super) fn settle(&mut self, picked: &mut Picked, value: Value) -> Value {
        if !std::mem::take(&mut picked.needs_mark) {
            return value;
        }
        let value =
            if self.chance(30) { self.op(OpKind::CopyObject, self.type_of(value), &[value]) } else { value };
        self.mark(value, Decoration::NonUniform)
    }

    /// Reads, writes or updates the invocation's own word of one of the buffers.
    pub(super) fn one_of_the_buffers(&mut self) {
        self.with_descriptor("table", |this, mut picked| {
            let mut buffer = picked.place.pointer;
            if this.chance(50) {
                buffer = this.settle(&mut picked, buffer);
            }
            let pointer = this.own_element(buffer, &[]).pointer;
            let (pointer, choice) = (this.settle(&mut picked, pointer), this.below(4));
            if choice < 2 && !this.frame.flow.is_pure {
                let word = this.word();
                if choice == 0 {
                    return this.atomic_add(pointer, word);
                }
                this.effect(OpKind::Store, &[pointer, word]);
            }
            this.op(OpKind::Load, Type::U32, &[pointer])
        });
    }

    pub(super) fn atomic_add(&mut self, pointer: Value, word: Value) -> Value {
        let operands = [pointer, self.cx().u32(Scope::Device.0), self.cx().u32(0), word];
        self.op(OpKind::AtomicIAdd, Type::U32, &operands)
    }
}
