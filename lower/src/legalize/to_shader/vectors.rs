//! `vload` and `vstore`, of halves too, and the functions of `OpenCL.std` that only pick lanes or bits.

use super::conversions::half_bits;
use super::formula::Term;
use crate::support::{Expansion, Synth};
use spirl_ir::spv::{FPRoundingMode as Rounding, OpenCl as Cl};
use spirl_ir::{OpData, OpKind, Type, Value};

pub fn is_transfer(function: Cl) -> bool {
    (Cl::vloadn.0..=Cl::vstorea_halfn_r.0).contains(&function.0) || function == Cl::prefetch
}

pub fn transfer(s: &Synth, op: &OpData, function: Cl) -> Expansion {
    let (stored, offset, pointer) = match *op.operands {
        _ if function == Cl::prefetch => return Ok(s.erase()),
        [offset, pointer] => (None, offset, pointer),
        [value, offset, pointer] => (Some(value), offset, pointer),
        _ => return s.refuse("it has the wrong number of operands"),
    };
    let ty = stored.map_or(s.result_type(), |value| s.ty(value));
    let ((lane, count), is_half) = (s.lanes(ty), !matches!(function, Cl::vloadn | Cl::vstoren));
    let Some(storage) = s.storage(pointer).filter(|_| s.width(ty) > 0 && s.width(s.ty(offset)) > 0) else {
        return s.refuse("it takes numbers, an offset and a pointer");
    };
    let is_padded = matches!(function, Cl::vloada_halfn | Cl::vstorea_halfn | Cl::vstorea_halfn_r);
    let step = if is_padded { count.next_power_of_two() } else { count };
    let pointer =
        s.cast(pointer, s.cx(|cx| cx.pointer_type(storage, if is_half { Type::U16 } else { lane })));
    let first = Term::new(s, offset) * u64::from(step);
    let places =
        (0..count).map(|index| s.same(OpKind::PtrAccessChain, &[pointer, (first + u64::from(index)).value]));

    let Some(value) = stored else {
        let widened = |bits| {
            let pair =
                s.op(OpKind::UnpackHalf2x16, s.vector(Type::F32, 2), &[s.zero_extend(bits, Type::U32)]);
            Term::new(s, s.part(pair, 0)).convert(OpKind::FConvert, lane).value
        };
        let lanes: Vec<Value> =
            places.map(|at| if is_half { widened(s.load(at)) } else { s.load(at) }).collect();
        return Ok(Some(if count == 1 { lanes[0] } else { s.construct(ty, &lanes) }));
    };
    let value = match (is_half, s.literals(op).first()) {
        (false, _) => value,
        _ if s.width(lane) < 32 => return s.refuse("only a `float` or a `double` can be stored as a half"),
        (_, mode) => {
            let bits = half_bits(Term::new(s, value), mode.map_or(Rounding::RTE, |&mode| Rounding(mode)));
            bits.convert(OpKind::UConvert, Type::U16).value
        }
    };
    let lanes = if count == 1 { vec![value] } else { s.parts(value) };
    places.zip(lanes).for_each(|(at, lane)| s.effect(OpKind::Store, &[at, lane], &[]));
    Ok(s.erase())
}

/// `None` if the function is not one of those that pick.
pub fn rearrange(s: &Synth, op: &OpData, function: Cl) -> Option<Value> {
    let (ty, term) = (s.result_type(), |value| Term::new(s, value));
    Some(match (function, &*op.operands) {
        (Cl::select, &[a, b, c]) => {
            term(a)
                .unless(if s.lanes(ty).1 == 1 { term(c).gt(0) } else { term(c).is_negative() }, term(b))
                .value
        }
        (Cl::bitselect, &[a, b, c]) => {
            let [a, b, c] = [a, b, c].map(|it| term(it).bits());
            ((a & !c) | (b & c)).cast(ty).value
        }
        (Cl::shuffle | Cl::shuffle2, &[first, ref others @ .., mask]) => {
            let (lane, count) = s.lanes(s.ty(first));
            let pick = |index| {
                let index = term(s.zero_extend(index, Type::U32));
                let within = (index & u64::from(count - 1)).value;
                let of = |vector| term(s.op(OpKind::VectorExtractDynamic, lane, &[vector, within]));
                others
                    .iter()
                    .fold(of(first), |one, &other| one.unless((index & u64::from(count)).gt(0), of(other)))
                    .value
            };
            s.construct(ty, &s.parts(mask).into_iter().map(pick).collect::<Vec<_>>())
        }
        _ => return None,
    })
}
