//! Replaces a negative constant index of an access chain by zero.
//!
//! Folding can uncover one in code that never runs. Running it would be undefined either way, but
//! the validator refuses the constant.

use crate::support::is_negative;
use crate::{Changed, FuncContext};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Op, OpData, Role, Value};

pub fn legalize_indices(cx: &mut FuncContext) -> Changed {
    let mut faults: Vec<(Op, usize)> = Vec::new();
    for (op, data) in cx.func.ops_of(|kind| kind.is(Role::ANY_CHAIN)) {
        let Some(chain) = data.as_chain() else { continue };
        for index in data.operands.len() - chain.indices.len()..data.operands.len() {
            if is_negative_constant(cx.cx, data.operands[index]) && is_logical(cx, data) {
                faults.push((op, index));
            }
        }
    }
    for &(op, index) in &faults {
        cx.func[op].operands[index] = cx.cx.null(cx.type_of(cx.func[op].operands[index]));
    }
    !faults.is_empty()
}

/// Where a pointer is an address, a negative index means what it says.
fn is_logical(cx: &FuncContext, chain: &OpData) -> bool {
    let storage = chain.result().and_then(|pointer| cx.cx.storage_class(cx.func[pointer].ty));
    !cx.facts.has_physical_pointers && storage != Some(StorageClass::PhysicalStorageBuffer)
}

fn is_negative_constant(cx: &Context, index: Value) -> bool {
    cx.as_bits(index).is_some_and(|bits| is_negative(cx, cx.global(index).ty, bits))
}
