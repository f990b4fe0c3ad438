//! Variables, access chains, loads and stores. An invocation touches only what is its own.

use super::Generator;
use super::control::Target;
use super::interface::PLAIN_PUSH_MEMBERS;
use spirl::ir::{GlobalKind, OpData, OpKind, TypeKind};
use spirl::spv::{MemoryAccess, StorageClass, Version};
use spirl::{Type, Value};

/// A pointer to memory that has been written.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub storage: StorageClass,
    pub ty: Type,
    pub is_writable: bool,
    /// Whether it is a variable or a parameter, and not a part of one.
    pub is_whole: bool,
}

impl Place {
    fn is_in_buffer(&self) -> bool {
        matches!(self.storage, StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer)
    }
}

impl Generator {
    pub(super) fn whole(&self, pointer: Value) -> Place {
        let (storage, ty) = self.module.cx.as_pointer(self.type_of(pointer)).expect("it is a pointer");
        let is_writable = !matches!(storage, StorageClass::PushConstant | StorageClass::Uniform);
        Place { pointer, storage, ty, is_writable, is_whole: true }
    }

    pub(super) fn declare_privates(&mut self) {
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let (ty, is_table) = (self.any_type(), self.chance(25));
            let ty = if is_table { self.cx().array_type(ty, 3) } else { ty };
            let initializer = (is_table || self.chance(60)).then(|| self.constant(ty));
            let pointer = self.cx().pointer_type(StorageClass::Private, ty);
            let variable = self.cx().declare(pointer, GlobalKind::Variable { initializer });
            self.interface.privates.push(Place { is_writable: !is_table, ..self.whole(variable) });
        }
    }

    /// Writes what starts undefined: private variables without an initialiser, and workgroup memory.
    pub(super) fn initialize_globals(&mut self) {
        let is_bare = |it: &&Place| self.module.cx.global(it.pointer).kind.operands().is_empty();
        let mut places: Vec<_> = self.interface.privates.iter().filter(is_bare).copied().collect();
        for shared in self.interface.shared.clone() {
            places.push(self.chain(self.whole(shared), &[self.frame.index]));
        }
        places.into_iter().for_each(|place| self.store_to(place));
    }

    pub(super) fn declare_local(&mut self) {
        let ty = self.any_type();
        self.local(ty);
    }

    pub(super) fn local(&mut self, ty: Type) -> Place {
        let initializer = match self.below(10) {
            0..3 => Some(self.constant(ty)),
            3 => Some(self.value(ty)),
            _ => None,
        };
        let place = self.variable(ty, initializer);
        match self.cx().part_count(ty) {
            _ if initializer.is_some() => {}
            Some(count) if self.chance(40) => (0..count).for_each(|index| {
                let index = self.cx().u32(index);
                let part = self.chain(place, &[index]);
                self.store_to(part);
            }),
            _ => self.store_to(place),
        }
        self.frame.scope.places.push(place);
        place
    }

    pub(super) fn variable(&mut self, ty: Type, initializer: Option<Value>) -> Place {
        let pointer = self.cx().pointer_type(StorageClass::Function, ty);
        let variable = self.op(OpKind::Variable, pointer, initializer.as_slice());
        self.whole(variable)
    }

    pub(super) fn chain(&mut self, base: Place, indices: &[Value]) -> Place {
        let part = |ty, &index: &Value| self.part_type(ty, self.module.cx.as_u32(index).unwrap_or(0));
        let ty = indices.iter().fold(base.ty, part);
        let pointer = self.cx().pointer_type(base.storage, ty);
        let kind = if self.chance(8) { OpKind::InBoundsAccessChain } else { OpKind::AccessChain };
        let pointer = self.op(kind, pointer, &[&[base.pointer], indices].concat());
        Place { pointer, ty, is_whole: false, ..base }
    }

    /// The invocation's own element of the array that is a buffer's only member.
    pub(super) fn own_element(&mut self, buffer: Value, rest: &[Value]) -> Place {
        let own = [self.cx().u32(0), self.frame.index];
        self.chain(self.whole(buffer), &[&own, rest].concat())
    }

    /// A word that differs between invocations.
    pub(super) fn input(&mut self) -> Value {
        let column = self.below(8);
        let column = self.cx().u32(column);
        let place = self.own_element(self.interface.views[0], &[column]);
        self.frame.scope.places.push(place);
        self.load_from(place)
    }

    /// Somewhere to load from, or to store to.
    pub(super) fn place(&mut self, writes: bool) -> Place {
        let all = self.frame.scope.places.iter().chain(&self.interface.privates);
        let known: Vec<_> = all.copied().filter(|place| place.is_writable || !writes).collect();
        let own: Vec<_> = known.iter().copied().filter(|it| !it.is_in_buffer()).collect();
        let base = match self.below(20) {
            0..11 if !own.is_empty() => self.pick(&own),
            0..4 => {
                let ty = self.any_type();
                self.local(ty)
            }
            11..14 if !known.is_empty() => self.pick(&known),
            14 if !writes => self.whole(self.interface.push),
            17 if !writes => self.whole(self.interface.uniforms),
            15 | 16 if !self.interface.shared.is_empty() => {
                let shared = super::pick(&mut self.rng, &self.interface.shared);
                self.chain(self.whole(shared), &[self.frame.index])
            }
            _ => return self.buffer_place(),
        };
        self.descend(base, Vec::new(), base.ty)
    }

    fn buffer_place(&mut self) -> Place {
        let mut view = self.pick(&self.interface.views.clone());
        if self.style.has_addresses && self.chance(70) {
            if self.chance(25) {
                let pointer = self.own_address();
                return Place { is_whole: false, ..self.whole(pointer) };
            }
            view = self.address_as(view);
        }
        let (buffer, own) = (self.whole(view), vec![self.cx().u32(0), self.frame.index]);
        self.descend(buffer, own, self.part_type(self.part_type(buffer.ty, 0), 0))
    }

    /// Goes on from the part of type `ty` that `indices` lead to. Laid-out aggregates are never the end.
    fn descend(&mut self, mut base: Place, mut indices: Vec<Value>, mut ty: Type) -> Place {
        let is_laid_out =
            base.is_in_buffer() || matches!(base.storage, StorageClass::PushConstant | StorageClass::Uniform);
        while let Some(count) = self.cx().part_count(ty)
            && (is_laid_out && self.cx().lanes(ty).1 == 1 || self.chance(70))
        {
            if !indices.is_empty() && self.chance(20) {
                base = self.chain(base, &std::mem::take(&mut indices));
            }
            let count = if ty == self.whole(self.interface.push).ty { PLAIN_PUSH_MEMBERS } else { count };
            let (index, is_struct) =
                (self.below(count), matches!(self.cx().type_kind(ty), TypeKind::Struct { .. }));
            indices.push(if is_struct || self.chance(72) {
                self.cx().u32(index)
            } else {
                self.dynamic_index(count)
            });
            ty = self.part_type(ty, index);
        }
        if !indices.is_empty() {
            base = self.chain(base, &indices);
            self.frame.scope.places.push(base);
        }
        base
    }

    pub(super) fn load_from(&mut self, place: Place) -> Value {
        let access = self.access();
        self.op_with(OpKind::Load, place.ty, &[place.pointer], access)
    }

    pub(super) fn store_to(&mut self, place: Place) {
        let (value, access) = (self.value(place.ty), self.access());
        let access = self.cx().intern_literals(access);
        self.insert(OpData::new(OpKind::Store, &[place.pointer, value]).with_literals(access));
    }

    fn access(&mut self) -> &'static [u32] {
        if self.chance(2) { &[MemoryAccess::Volatile.0] } else { &[] }
    }

    pub(super) fn load(&mut self) {
        let value = if self.chance(8) {
            self.uniform_word()
        } else {
            let place = self.place(false);
            self.load_from(place)
        };
        self.keep(value);
    }

    pub(super) fn store(&mut self) {
        let place = self.place(true);
        if self.chance(25) {
            let before = self.load_from(place);
            let after = self.expression(place.ty, 1, &mut vec![before]);
            self.effect(OpKind::Store, &[place.pointer, after]);
        } else {
            self.store_to(place);
        }
    }

    /// Two accesses through one pointer, and between them what may or may not touch the same memory.
    pub(super) fn store_between_loads(&mut self) {
        let place = if self.chance(40) { self.buffer_place() } else { self.place(true) };
        let before = self.chance(50).then(|| self.load_from(place));
        if before.is_none() {
            self.store_to(place);
        }
        if place.is_in_buffer() && self.chance(70) {
            let other = self.buffer_place();
            if self.chance(60) { self.store_to(other) } else { self.load_and_keep(other) }
        } else {
            self.statements(2);
        }
        match before {
            Some(before) if self.chance(25) => self.effect(OpKind::Store, &[place.pointer, before]),
            None if self.chance(30) => self.store_to(place),
            _ => self.load_and_keep(place),
        }
    }

    pub(super) fn load_and_keep(&mut self, place: Place) {
        let value = self.load_from(place);
        self.keep(value);
    }

    /// Copies some memory to a new local, and may then change the original.
    pub(super) fn copy(&mut self) {
        if self.module.version() >= Version::V1_4 && self.chance(25) {
            return self.copy_uniforms();
        }
        let source = self.place(false);
        let target = self.variable(source.ty, None);
        if self.chance(30) {
            self.effect(OpKind::CopyMemory, &[target.pointer, source.pointer]);
        } else {
            let value = self.load_from(source);
            self.effect(OpKind::Store, &[target.pointer, value]);
        }
        if source.is_writable && self.chance(40) {
            let part = self.descend(source, Vec::new(), source.ty);
            self.store_to(part);
        }
        self.frame.scope.places.push(target);
        let part = self.descend(target, Vec::new(), target.ty);
        self.load_and_keep(part);
    }

    /// Copies a laid-out array to a local without layout, which may stay read-only.
    fn copy_uniforms(&mut self) {
        let first = self.cx().u32(0);
        let source = self.chain(self.whole(self.interface.uniforms), &[first]);
        let (laid_out, element) = (self.load_from(source), self.part_type(source.ty, 0));
        let plain = self.cx().array_type(element, 2);
        let (value, target) = (self.op(OpKind::CopyLogical, plain, &[laid_out]), self.variable(plain, None));
        self.effect(OpKind::Store, &[target.pointer, value]);
        let part = self.descend(target, Vec::new(), plain);
        self.load_and_keep(part);
    }

    /// A local array of constants that is indexed at run time, and may have been changed.
    pub(super) fn constant_table(&mut self) {
        let (element, count) = (self.scalar_type(), 2 + self.below(3));
        let ty = self.cx().array_type(element, count);
        let (constant, is_initialized) = (self.constant(ty), self.chance(50));
        let table = self.variable(ty, is_initialized.then_some(constant));
        if !is_initialized {
            self.effect(OpKind::Store, &[table.pointer, constant]);
        }
        let [written, read] = [(); 2].map(|()| self.dynamic_index(count));
        if self.chance(30) {
            let place = self.chain(table, &[written]);
            self.store_to(place);
        }
        let place = self.chain(table, &[read]);
        self.load_and_keep(place);
    }

    /// Changes a laid-out struct in a local of the same type, which newer versions forbid.
    pub(super) fn copy_record(&mut self) {
        let record = self.own_element(self.interface.views[2], &[]);
        let value = self.load_from(record);
        let local = self.variable(record.ty, None);
        self.effect(OpKind::Store, &[local.pointer, value]);
        let indices = [self.cx().u32(3), self.dynamic_index(4)];
        let part = self.chain(local, &indices);
        self.store_to(part);
        self.effect(OpKind::CopyMemory, &[record.pointer, local.pointer]);
    }

    /// An access through one of two pointers to locals, which no target allows as it stands.
    pub(super) fn either_pointer(&mut self) {
        let ty = self.cx().array_type(Type::U32, 3);
        let (first, condition) = (self.local(ty), self.comparison());
        let second = if self.chance(50) { first } else { self.local(ty) };
        let element = |this: &mut Self, when| {
            let index = this.dynamic_index(3);
            this.chain(if when { first } else { second }, &[index]).pointer
        };
        let pointer = self.cx().pointer_type(StorageClass::Function, Type::U32);
        let chosen = if self.chance(50) {
            self.choose(condition, pointer, element)
        } else {
            let operands = [condition, element(self, true), element(self, false)];
            self.op(OpKind::Select, pointer, &operands)
        };
        let place = self.whole(chosen);
        if self.chance(50) {
            self.store_to(place);
        }
        self.load_and_keep(place);
        self.load_and_keep(first);
    }

    /// A variable that is undefined on some paths, and is read only on the others.
    pub(super) fn write_before_read(&mut self) {
        let (ty, condition) = (self.any_type(), self.comparison());
        let place = self.variable(ty, None);
        self.only_if(condition, |this, end| {
            this.store_to(place);
            this.jump(end);
        });
        self.statements(1);
        self.only_if(condition, |this: &mut Self, end: &Target| {
            let value = this.load_from(place);
            this.observe(&[value]);
            this.jump(end);
        });
    }
}
