//! Finds each type that is seen in memory, to check its layout.

use spirl_spec::judge::layouts::{Layouts, seen_untyped};

use crate::prelude::*;

pub(super) fn check(m: &Module) {
    let Some(mut layouts) = Layouts::new(m) else { return };
    let (mut seen, has_untyped) = (rustc_hash::FxHashSet::default(), has!(m, UntypedPointersKHR));
    for inst in m.insts() {
        let instance = match m.pointer(inst.ty) {
            Some((class, _)) if inst.is_variable() => Some((class, m.data_type(inst))),
            Some((class @ StorageClass::PhysicalStorageBuffer, pointee @ 1..)) => Some((class, pointee)),

            _ if has_untyped => seen_untyped(m, inst),
            _ => None,
        };
        if let Some((class, ty)) = instance.filter(|&instance| seen.insert(instance)) {
            layouts.judge(inst, class, ty);
        }
    }
}
