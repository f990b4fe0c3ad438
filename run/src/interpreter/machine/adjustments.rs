//! Steps that take precision from a number, or round it another way.

use super::State;
use crate::interpreter::program::{Adjustment, Row};
use crate::number::as_half;
use crate::{Number, NumberType};
use spirl_ir::spv::FPRoundingMode;
use std::cmp::Ordering;

impl State {
    pub(super) fn adjust(&mut self, how: Adjustment, from: Row, to: Row) {
        for lane in self.active.iter() {
            let bits = self.rows[from][lane];
            self.rows[to][lane] = match how {
                Adjustment::Relax(ty) => relaxed(ty, bits),
                Adjustment::Format(texels) => texels.keep(bits),
                Adjustment::Round { mode, exact: (exact_type, exact), ty } => {
                    rounded(mode, exact_type.decode(self.rows[exact][lane]), ty, bits)
                }
            };
        }
    }
}

/// What 16 bits hold of a 32-bit number. An integer that fits with either sign stays, since ops give the sign.
fn relaxed(ty: NumberType, bits: u64) -> u64 {
    match ty {
        NumberType::F32 => (as_half(f32::from_bits(bits as u32).into()) as f32).to_bits().into(),
        _ if (-0x8000..0x1_0000).contains(&(bits as i32)) => bits,
        NumberType::I32 => (bits as i16 as u32).into(),
        _ => bits & 0xFFFF,
    }
}

/// Moves the float that is nearest to `exact` to its neighbour, if it lies on the wrong side for this mode.
fn rounded(mode: FPRoundingMode, exact: Number, ty: NumberType, nearest: u64) -> u64 {
    let Number::Float(value) = ty.decode(nearest) else { return nearest };
    let by_size = match exact {
        Number::Float(exact) => value.abs().partial_cmp(&exact.abs()),
        Number::Int(exact) => Some((value.abs() as i128).cmp(&exact.abs())),
        Number::Bool(_) => None,
    };
    let outwards = if value.is_sign_negative() { FPRoundingMode::RTN } else { FPRoundingMode::RTP };
    match by_size {
        Some(Ordering::Less) if mode == outwards => nearest + 1,
        Some(Ordering::Greater) if mode != outwards => nearest - 1,
        _ => nearest,
    }
}
