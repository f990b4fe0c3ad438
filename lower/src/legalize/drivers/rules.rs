//! The rewrites that every module for Vulkan gets.
//!
//! ```text
//! srem a, b                    =>   a - b * (a / b)
//! bitcast x, to its own type   =>   x
//! load (chain push, …, i)      =>   extract_dynamic (load (chain push, …)), i
//! ```

use super::{float_tests, remainders};
use crate::Changed;
use crate::support::{Synth, expand, expand_where, type_at};
use spirl_ir::spv::StorageClass;
use spirl_ir::{
    Api, Contents, Context, Error, Function, KindSet, Literals, Module, OpData, OpKind, TypeKind, Value,
};

pub fn follow_driver_rules(module: &mut Module) -> Result<Changed, Error> {
    match module.env.api() {
        Api::Vulkan => {}
        Api::OpenGl => return float_tests::test_bits(module),
        _ => return Ok(false),
    }
    let mut changed = float_tests::test_bits(module)?
        | drop_idle_conversions(module, &const { KindSet::of(&[OpKind::Bitcast]) })?;
    if !module.target().is_some_and(|target| target.has_signed_remainder) {
        changed |= remainders::in_constants(&mut module.cx);
        changed |= expand(module, &const { KindSet::of(&[OpKind::SRem, OpKind::SMod]) }, |s, op| {
            Ok(Some(remainders::in_code(s, op)))
        })?;
    }
    let cx = &module.cx;
    let has_pushed_vectors = cx.declared().any(|value| {
        // Only a member that is more than a scalar can be, or hold, a vector.
        matches!(cx.as_pointer(cx.global(value).ty), Some((StorageClass::PushConstant, block)) if cx.type_data(block).depth > 1)
    });
    if has_pushed_vectors {
        changed |= expand_where(module, &const { KindSet::of(&[OpKind::Load]) }, is_pushed_lane, |s, op| {
            Ok(load_whole(s, op))
        })?;
    }
    Ok(changed)
}

/// Replaces each op of these kinds by its operand, if that has the type of its result.
pub fn drop_idle_conversions(module: &mut Module, kinds: &KindSet) -> Result<Changed, Error> {
    let is_idle = |cx: &Context, func: &Function, op: &OpData| {
        op.result().is_some_and(|it| func[it].ty == func.type_of(cx, op.unpack::<1>()[0]))
    };
    expand_where(module, kinds, is_idle, |_, op| Ok(op.operands.first().copied()))
}

/// Drivers take an index into push constants to be uniform, which Vulkan demands only for arrays.
#[inline]
fn is_pushed_lane(cx: &Context, func: &Function, op: &OpData) -> bool {
    let picks_lane = || {
        let chain = func[func.def_op(op.pointer()?)?].as_plain_chain()?;
        let (_, path) = chain.indices.split_last().filter(|(lane, _)| !lane.is_global())?;
        let (storage, whole) = cx.as_pointer(func.type_of(cx, chain.base))?;
        let holder = type_at(cx, whole, path).filter(|_| storage == StorageClass::PushConstant)?;
        // Picking a lane is arithmetic, which a device may lack for the narrow types that it can load.
        Some(matches!(cx.type_kind(holder), TypeKind::Vector { .. }) && !cx.holds(holder, Contents::NARROW))
    };
    op.literals() == Literals::NONE && picks_lane() == Some(true)
}

fn load_whole(s: &Synth, op: &OpData) -> Option<Value> {
    let maker = s.maker(op.pointer()?)?;
    let chain = maker.as_plain_chain()?;
    let (&lane, path) = chain.indices.split_last()?;
    Some(s.op(OpKind::VectorExtractDynamic, s.result_type(), &[s.load(s.chain(chain.base, path)), lane]))
}
