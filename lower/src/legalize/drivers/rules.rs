//! The rewrites that every module for Vulkan gets, in one sweep.
//!
//! ```text
//! srem a, b                    =>   a - b * (a / b)
//! bitcast x, to its own type   =>   x
//! load (chain push, …, i)      =>   extract_dynamic (load (chain push, …)), i
//! ```

use super::remainders;
use crate::Changed;
use crate::support::{Synth, expand};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Api, Contents, Error, Literals, Module, OpData, OpKind as K, Role, TypeKind, Value};

pub fn follow_driver_rules(module: &mut Module) -> Result<Changed, Error> {
    if module.env.api() != Api::Vulkan {
        return Ok(false);
    }
    let cx = &module.cx;
    let has_remainder = module.target.as_ref().is_some_and(|target| target.has_signed_remainder);
    let has_pushed_vectors = cx.declared().any(|value| {
        cx.as_pointer(cx.global(value).ty).is_some_and(|(storage, block)| {
            // Only a member that is more than a scalar can be, or hold, a vector.
            storage == StorageClass::PushConstant && cx.type_data(block).depth > 1
        })
    });
    let is_suspect = |op: &OpData| match op.kind {
        K::SRem | K::SMod => !has_remainder,
        K::Bitcast => true,
        K::Load => has_pushed_vectors && !op.operands[0].is_global(),
        _ => false,
    };
    let in_constants = !has_remainder && remainders::in_constants(&mut module.cx);
    let in_code = expand(module, is_suspect, |s, op| {
        Ok(match op.kind {
            K::Bitcast => idle_bitcast(s, op),
            K::Load => pushed_lane(s, op),
            _ => Some(remainders::in_code(s, op)),
        })
    })?;
    Ok(in_constants || in_code)
}

/// The operand of a bitcast that changes nothing.
pub fn idle_bitcast(s: &Synth, op: &OpData) -> Option<Value> {
    op.operands.first().copied().filter(|&value| s.ty(value) == s.result_type())
}

/// Drivers take an index into push constants to be uniform, which Vulkan demands only for arrays.
fn pushed_lane(s: &Synth, op: &OpData) -> Option<Value> {
    let (pointer, ty) = (s.ty(op.operands[0]), s.result_type());
    // Picking a lane is arithmetic, which a device may lack for the narrow types that it can load.
    let is_pushed = s.cx(|cx| {
        cx.storage_class(pointer) == Some(StorageClass::PushConstant) && !cx.holds(ty, Contents::NARROW)
    });
    let chain = Some(op.operands[0])
        .filter(|_| is_pushed && op.literals == Literals::NONE)
        .and_then(|it| s.maker(it))?;
    let (&lane, outer) = chain.operands.split_last()?;
    if !chain.kind.is(Role::CHAIN) || lane.is_global() {
        return None;
    }
    let (&base, path) = outer.split_first()?;
    let vector = Some(s.pointee_at(base, path))
        .filter(|&holder| matches!(s.kind_of(holder), TypeKind::Vector { .. }))?;
    let pointer = s.cx(|cx| cx.pointer_type(StorageClass::PushConstant, vector));
    let whole = if path.is_empty() { base } else { s.op(chain.kind, pointer, outer) };
    Some(s.op(K::VectorExtractDynamic, ty, &[s.op(K::Load, vector, &[whole]), lane]))
}
