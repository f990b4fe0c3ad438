//! Takes every fast-math permission away, so that neither spirl nor the driver reorders float arithmetic.

use crate::{Changed, FuncContext};
use spirl_ir::spv::Decoration;
use spirl_ir::{Decorations, Flags};

pub fn strict_float(cx: &mut FuncContext) -> Changed {
    let mut changed = false;
    for data in cx.func.ops_unordered_mut() {
        let strict = data.flags().without(Flags::FAST);
        changed |= data.flags() != strict;
        data.set_flags(strict);
    }
    for value in cx.func.values_mut().filter(|value| value.decorations != Decorations::NONE) {
        let mut list = cx.cx.decorations(value.decorations).to_vec();
        list.retain(|decoration| decoration.kind != Decoration::FPFastMathMode);
        let strict = cx.cx.intern_decorations(&list);
        changed |= std::mem::replace(&mut value.decorations, strict) != strict;
    }
    changed
}
