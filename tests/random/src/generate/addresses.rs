//! Physical pointers. All lead into one buffer, which has the rows and the three views of the bound one.

use super::Generator;
use super::interface::PLAIN_PUSH_MEMBERS;
use spirl::ir::{Attribute, Decorations, OpData, OpKind};
use spirl::spv::{Decoration, MemoryAccess, StorageClass};
use spirl::{Type, Value};

impl Generator {
    /// A pointer to the whole buffer, with the type that `view` gives the bound one.
    pub(super) fn address_as(&mut self, view: Value) -> Value {
        let member = self.cx().u32(PLAIN_PUSH_MEMBERS);
        let place = self.chain(self.whole(self.interface.push), &[member]);
        let (pushed, pointee) = (self.load_from(place), self.whole(view).ty);
        let ty = self.cx().pointer_type(StorageClass::PhysicalStorageBuffer, pointee);
        let pointer = if ty == place.ty {
            pushed
        } else if self.chance(50) {
            self.op(OpKind::Bitcast, ty, &[pushed])
        } else {
            let number = self.op(OpKind::ConvertPtrToU, Type::U64, &[pushed]);
            self.op(OpKind::ConvertUToPtr, ty, &[number])
        };
        if self.chance(20) { self.through_a_variable(pointer) } else { pointer }
    }

    fn through_a_variable(&mut self, pointer: Value) -> Value {
        let home = self.variable(self.type_of(pointer), None);
        let aliased = Attribute::new(Decoration::AliasedPointer, &[]);
        self.func()[home.pointer].decorations = self.cx().with_decoration(Decorations::NONE, aliased);
        self.effect(OpKind::Store, &[home.pointer, pointer]);
        self.load_from(home)
    }

    /// A pointer to a word of the invocation's own row, which may be computed or chosen.
    pub(super) fn own_address(&mut self) -> Value {
        let word = |this: &mut Self| {
            let (buffer, column) = (this.address_as(this.interface.views[0]), this.below(2));
            let column = this.cx().u32(column);
            this.own_element(buffer, &[column]).pointer
        };
        let first = word(self);
        let ty = self.type_of(first);
        match self.below(3) {
            0 => {
                let (number, words) = (self.op(OpKind::ConvertPtrToU, Type::U64, &[first]), self.below(7));
                let moved = self.op_by(OpKind::IAdd, number, 4 * u64::from(words));
                self.op(OpKind::ConvertUToPtr, ty, &[moved])
            }
            1 => {
                let condition = self.comparison();
                self.choose(condition, ty, |this, when| if when { first } else { word(this) })
            }
            _ => first,
        }
    }

    /// An access through a physical pointer must state its alignment.
    pub(super) fn aligned(&mut self, data: OpData) -> OpData {
        let pointers = match data.kind {
            OpKind::Load | OpKind::Store => &data.operands[..1],
            OpKind::CopyMemory => &data.operands[..2],
            _ => &[],
        };
        let mask = self.cx().literals(data.literals()).first().copied().unwrap_or(0);
        if pointers.iter().all(|&it| self.whole(it).storage != StorageClass::PhysicalStorageBuffer)
            || MemoryAccess(mask).contains(MemoryAccess::Aligned)
        {
            return data;
        }
        data.with_literals(self.cx().intern_literals(&[mask | MemoryAccess::Aligned.0, 4]))
    }
}
