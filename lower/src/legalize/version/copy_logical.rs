//! Spells out `copy_logical`, which came with SPIR-V 1.4.

use crate::support::Synth;
use spirl_ir::{Error, OpKind, Type, TypeKind, Value};

/// The longest array that is copied without a loop.
const UNROLL_LIMIT: u32 = 16;

/// A value as a type of the same logical shape, part by part.
pub fn copy_logical(s: &Synth, value: Value, ty: Type) -> Result<Value, Error> {
    if s.ty(value) == ty {
        return Ok(value);
    }
    let count = s.cx(|cx| cx.part_count(ty));
    if let TypeKind::Array { length, .. } = s.kind_of(ty)
        && count.is_none_or(|count| count > UNROLL_LIMIT)
    {
        return copy_in_loop(s, value, ty, length);
    }
    s.spend(count.unwrap_or(0))?;
    let copy = |index| copy_logical(s, s.part(value, index), s.part_type(ty, index));
    Ok(s.construct(ty, &(0..count.unwrap_or(0)).map(copy).collect::<Result<Vec<_>, _>>()?))
}

fn copy_in_loop(s: &Synth, value: Value, ty: Type, length: Value) -> Result<Value, Error> {
    let (from, to) = (s.local(s.ty(value), Some(value)), s.local(ty, None));
    s.each_index(length, |index| {
        let copy = copy_logical(s, s.load(s.chain(from, &[index])), s.part_type(ty, 0))?;
        s.effect(OpKind::Store, &[s.chain(to, &[index]), copy], &[]);
        Ok::<_, Error>(())
    })?;
    Ok(s.load(to))
}
