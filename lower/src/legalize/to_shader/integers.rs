//! The integer functions of `OpenCL.std`. All are exact.

use super::formula::Term;
use crate::support::Synth;
use spirl_ir::spv::OpenCl as Cl;
use spirl_ir::{OpData, OpKind, Value};

/// `None` if the function is not one of them.
pub fn lower(s: &Synth, op: &OpData, function: Cl) -> Option<Value> {
    let terms: Vec<Term> = op.operands.iter().map(|&it| Term::new(s, it)).collect();
    let term = match *terms {
        [x] => match function {
            Cl::s_abs => x.map(OpKind::SAbs),
            Cl::u_abs => x,
            Cl::popcount => x.map(OpKind::BitCount),
            Cl::clz => x.number(x.width() - 1) - x.map(OpKind::FindUMsb),
            Cl::ctz => x.map(OpKind::FindILsb).zip(OpKind::UMin, x.width()),
            _ => return None,
        },
        [a, b] => of_two(function, a, b)?,
        [a, b, c] => match function {
            Cl::s_clamp => a.zip(OpKind::SMax, b).zip(OpKind::SMin, c),
            Cl::u_clamp => a.zip(OpKind::UMax, b).zip(OpKind::UMin, c),
            Cl::s_mad24 | Cl::u_mad24 => a * b + c,
            Cl::s_mad_hi => a.high_half(OpKind::SMulExtended, b) + c,
            Cl::u_mad_hi => a.high_half(OpKind::UMulExtended, b) + c,
            Cl::u_mad_sat => {
                of_two(Cl::u_add_sat, a * b, c)?.unless(a.high_half(OpKind::UMulExtended, b).gt(0), u64::MAX)
            }
            Cl::s_mad_sat => {
                let low = a * b + c;
                let high =
                    a.high_half(OpKind::SMulExtended, b) + sign_mask(c) + c.number(0).unless(low.lt(c), 1);
                limit_towards(high).unless(high.eq(sign_mask(low)), low)
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(term.value)
}

fn of_two<'a, 's>(function: Cl, a: Term<'a, 's>, b: Term<'a, 's>) -> Option<Term<'a, 's>> {
    Some(match function {
        Cl::s_min => a.zip(OpKind::SMin, b),
        Cl::u_min => a.zip(OpKind::UMin, b),
        Cl::s_max => a.zip(OpKind::SMax, b),
        Cl::u_max => a.zip(OpKind::UMax, b),
        Cl::s_abs_diff => a.zip(OpKind::SMax, b) - a.zip(OpKind::SMin, b),
        Cl::u_abs_diff => a.zip(OpKind::UMax, b) - a.zip(OpKind::UMin, b),
        Cl::s_hadd => (a & b) + (a ^ b).zip(OpKind::ShiftRightArithmetic, 1),
        Cl::u_hadd => (a & b) + ((a ^ b) >> 1),
        Cl::s_rhadd => (a | b) - (a ^ b).zip(OpKind::ShiftRightArithmetic, 1),
        Cl::u_rhadd => (a | b) - ((a ^ b) >> 1),
        Cl::u_add_sat => a + b.zip(OpKind::UMin, !a),
        Cl::u_sub_sat => a - b.zip(OpKind::UMin, a),
        Cl::s_add_sat => (a + b).unless((!(a ^ b) & (a ^ (a + b))).is_negative(), limit_towards(a)),
        Cl::s_sub_sat => (a - b).unless(((a ^ b) & (a ^ (a - b))).is_negative(), limit_towards(a)),
        Cl::s_mul24 | Cl::u_mul24 => a * b,
        Cl::s_mul_hi => a.high_half(OpKind::SMulExtended, b),
        Cl::u_mul_hi => a.high_half(OpKind::UMulExtended, b),
        Cl::rotate => (a << (b & (a.width() - 1))) | (a >> (-b & (a.width() - 1))),
        Cl::s_upsample | Cl::u_upsample => {
            let [high, low] = [a, b].map(|it| it.with(a.s.zero_extend(it.value, a.s.result_type())));
            (high << a.width()) | low
        }
        _ => return None,
    })
}

/// All ones if it is negative, and otherwise zero.
fn sign_mask<'a, 's>(x: Term<'a, 's>) -> Term<'a, 's> {
    x.zip(OpKind::ShiftRightArithmetic, x.width() - 1)
}

/// The least signed number if it is negative, and otherwise the greatest.
fn limit_towards<'a, 's>(x: Term<'a, 's>) -> Term<'a, 's> {
    sign_mask(x) ^ (x.top_bit() - 1)
}
