//! 8 and 16-bit numbers, which a device may be able to store without being able to compute with them.
//!
//! With a storage capability alone, a scalar, vector or matrix of them may be loaded from the storage
//! class that it names, copied, converted to another width, and stored. All else is arithmetic.

use super::Usage;
use crate::emitter::needs::Needs;
use spirl_ir::spv::{Capability, StorageClass};
use spirl_ir::{Contents, Function, GlobalKind, OpData, OpKind, Type, TypeKind, Value};

const KINDS: [(Contents, Capability, [Type; 2]); 3] = [
    (Contents::INT8, Capability::Int8, [Type::U8, Type::I8]),
    (Contents::INT16, Capability::Int16, [Type::U16, Type::I16]),
    (Contents::FLOAT16, Capability::Float16, [Type::F16; 2]),
];

pub(super) struct Narrow {
    /// The kinds of number that the module has, and has no arithmetic capability for so far.
    limited: Contents,
}

impl Narrow {
    pub fn new(needs: &Needs, is_emitted: impl Fn(Type) -> bool) -> Self {
        let is_limited = |&(_, capability, types): &(_, _, [Type; 2])| {
            types.into_iter().any(&is_emitted) && !needs.has(capability)
        };
        Self {
            limited: KINDS
                .into_iter()
                .filter(is_limited)
                .fold(Contents::default(), |all, (one, ..)| all | one),
        }
    }

    pub fn of_type(&mut self, usage: &mut Usage, ty: Type) {
        if let Some((storage @ StorageClass::PhysicalStorageBuffer, pointee)) = usage.cx.as_pointer(ty) {
            self.stored(usage, storage, pointee);
        }
    }

    pub fn of_declared(&mut self, usage: &mut Usage, value: Value) {
        let global = usage.cx.global(value);
        match (usage.cx.as_pointer(global.ty), &global.kind) {
            (Some((storage, pointee)), GlobalKind::Variable { .. }) => self.stored(usage, storage, pointee),
            (_, GlobalKind::Spec(_) | GlobalKind::Generic { .. }) => {
                let types = global.kind.operands().iter().map(|&operand| usage.cx.global(operand).ty);
                types.chain([global.ty]).for_each(|ty| self.computed(usage, ty));
            }
            _ => {}
        }
    }

    pub fn of_code(&mut self, usage: &mut Usage, is_emitted: impl Fn(Value) -> bool) {
        let (module, cx) = (usage.module, usage.cx);
        if self.limited == Contents::default() {
            return;
        }
        // A number that can only be stored has no constants.
        for value in (0..cx.global_count()).map(Value::global) {
            if cx.holds(cx.global(value).ty, self.limited) && is_emitted(value) {
                self.computed(usage, cx.global(value).ty);
            }
        }
        let mut is_limited = Vec::new();
        for func in module.funcs().iter().map(|&func| &module[func]) {
            if self.limited == Contents::default() {
                return;
            }
            is_limited.clear();
            is_limited.extend(func.values().map(|value| cx.holds(value.ty, self.limited)));
            let is_one = |value: &Value| !value.is_global() && is_limited[value.index()];
            for (_, op) in func.ops_unordered() {
                if op.kind == OpKind::Variable
                    || op.operands.iter().any(is_one)
                    || op.results().iter().any(is_one)
                {
                    self.of_op(usage, func, op);
                }
            }
        }
    }

    #[inline(never)]
    fn of_op(&mut self, usage: &mut Usage, func: &Function, op: &OpData) {
        let cx = usage.cx;
        let only_moves = matches!(
            op.kind,
            OpKind::Load
                | OpKind::Store
                | OpKind::CopyObject
                | OpKind::FConvert
                | OpKind::SConvert
                | OpKind::UConvert
        );
        for &value in op.operands.iter().chain(op.results()) {
            let ty = func.type_of(cx, value);
            let is_plain = || {
                !matches!(
                    cx.type_kind(ty),
                    TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::Generic { .. }
                )
            };
            match cx.as_pointer(ty) {
                Some((_, held)) if op.kind == OpKind::Variable => self.computed(usage, held),
                _ if only_moves && is_plain() => {}
                // Validators let any op make a narrow result, and producers count on that.
                _ if !only_moves && usage.is_read && op.result() == Some(value) => {}
                _ => self.computed(usage, ty),
            }
        }
    }

    fn computed(&mut self, usage: &mut Usage, ty: Type) {
        if !usage.cx.holds(ty, self.limited) {
            return;
        }
        let old = std::mem::take(&mut self.limited);
        for (contents, capability, _) in KINDS.into_iter().filter(|(contents, ..)| old.intersects(*contents))
        {
            match usage.cx.holds(ty, contents) {
                true => usage.demand(capability),
                false => self.limited = self.limited | contents,
            }
        }
    }

    fn stored(&mut self, usage: &mut Usage, storage: StorageClass, ty: Type) {
        let cx = usage.cx;
        if !cx.holds(ty, Contents::NARROW) {
            return;
        }
        let Some(capabilities) = cx.narrow_storage(storage, ty) else { return self.computed(usage, ty) };
        for (contents, capability) in
            [Contents::INT8, Contents::INT16 | Contents::FLOAT16].into_iter().zip(capabilities)
        {
            // Validators take the capability for arithmetic in its place.
            match (cx.holds(ty, contents), cx.holds(ty, self.limited & contents)) {
                (_, true) => usage.demand(capability),
                (true, _) => usage.imply(capability),
                _ => {}
            }
        }
    }
}
