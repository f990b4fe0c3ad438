//! Watches pure ops: which operands taint a result, and what is wrong when an op has none.

use super::taint::{Cause, DEFINED, Taint, mixed, undefined_bits, within};
use super::{Fault, Sanitizer};
use crate::interpreter::arithmetic::Arithmetic;
use crate::interpreter::machine::State;
use crate::interpreter::program::Row;
use spirl_ir::ops::Outcome;
use spirl_ir::{Effects, OpKind};

impl Sanitizer<'_> {
    pub(super) fn compute(
        &mut self,
        state: &State,
        arithmetic: &Arithmetic,
        operands: &[Row],
        results: &[Row],
    ) {
        let (active, kind) = (&state.active, arithmetic.kind);
        if is_shift(kind) || matches!(kind, OpKind::UConvert | OpKind::SConvert | OpKind::Bitcast) {
            return active
                .iter()
                .for_each(|lane| self.move_bits(state, arithmetic, (operands, results), lane));
        } else if let (OpKind::BitwiseAnd | OpKind::BitwiseOr, &[a, b], &[result]) = (kind, operands, results)
        {
            for lane in active.iter() {
                let [first, second] = [a, b].map(|row| (self.rows[row][lane], state.rows[row][lane]));
                self.rows[result][lane] = bitwise(kind, first, second);
            }
            return;
        }
        if let (Some(deciding), &[result]) = (deciding_operand(kind), results) {
            for lane in active.iter() {
                let taints = operands.iter().map(|&row| self.rows[row][lane]);
                let decides =
                    |&row: &Row| self.rows[row][lane] == DEFINED && state.rows[row][lane] == deciding;
                let taint = taints.max().filter(|&taint| taint != DEFINED && !operands.iter().any(decides));
                self.rows[result][lane] = taint.map_or(DEFINED, |taint| mixed(taint, DEFINED));
            }
            return;
        }
        if let (true, Some(&divisor)) = (is_division(kind), operands.last()) {
            self.require(active, divisor, "is the divisor of");
        }
        if !is_dynamic_index(kind) {
            return self.spread(active, operands.iter().copied(), results);
        }
        let last = operands.len() - 1;
        self.require(active, operands[last], "is the index of");
        for (lane, (at, &row)) in
            active.iter().flat_map(|lane| results.iter().enumerate().map(move |it| (lane, it)))
        {
            let index = (state.rows[operands[last]][lane] as usize).min(last);
            let inserted = if at == index { last - 1 } else { at };
            self.rows[row][lane] =
                self.rows[operands[if results.len() == 1 { index } else { inserted }]][lane];
        }
    }

    /// The op moves the bits of its first operand, so it moves those that are undefined in the same way.
    fn move_bits(
        &mut self,
        state: &State,
        op: &Arithmetic,
        (operands, results): (&[Row], &[Row]),
        lane: usize,
    ) {
        let (moved, counts) = operands.split_at(op.lengths[0]);
        let taint_of = |rows: &[Row]| rows.iter().map(|&row| self.rows[row][lane]).fold(DEFINED, mixed);
        let taint = taint_of(operands);
        if taint == DEFINED || taint_of(counts) != DEFINED {
            return results.iter().for_each(|&row| self.rows[row][lane] = taint);
        }
        let bits: Vec<u64> = moved.iter().map(|&row| undefined_bits(self.rows[row][lane])).collect();
        let counts: Vec<u64> = counts.iter().map(|&row| state.rows[row][lane]).collect();
        let mut after = vec![0; results.len()];
        op.evaluator.run(&[&bits[..], &counts][..op.lengths.len()], &mut after, &mut [Outcome::Exact]);
        results.iter().zip(after).for_each(|(&row, bits)| self.rows[row][lane] = within(taint, bits));
    }

    /// Hears, after a step has computed, for which lanes of its span the op was not defined.
    pub fn undefined(
        &mut self,
        state: &State,
        kind: OpKind,
        operands: &[Row],
        results: &[Row],
        outcomes: &[Outcome],
    ) {
        // The operand at fault is the last: a divisor, an index or a shift's count. A user's op may have none.
        let (first, last) = (state.active.span().start, *operands.last().unwrap_or(&results[0]));
        for lane in state.active.iter().filter(|lane| outcomes[lane - first] == Outcome::Undefined) {
            let (bits, name) = (state.rows[last][lane], kind.name());
            // An operand that was undefined already is the better thing to blame.
            if self.rows[if is_division(kind) { last } else { results[0] }][lane] != DEFINED {
                continue;
            }
            if is_division(kind) {
                let what = if bits == 0 { "division by zero" } else { "the least integer is divided by -1" };
                self.report(Fault::DivisionByZero, lane, || what.into());
            } else if is_dynamic_index(kind) {
                self.report(Fault::OutOfBounds, lane, || format!("out of bounds: index {bits} of a vector"));
            } else if kind.effects().intersects(Effects::GUARDED) {
                self.report(Fault::UndefinedResult, lane, || {
                    format!("`{name}` is not defined for these operands")
                });
            } else {
                let taint = self
                    .origin(lane, if is_shift(kind) { Cause::Shift { by: bits } } else { Cause::Operands });
                results.iter().for_each(|&row| self.rows[row][lane] = taint);
            }
        }
    }
}

/// The taint of an `and` or an `or`, from the taint and the bits of each operand. A defined zero decides an `and`.
pub(super) fn bitwise(kind: OpKind, (first, a): (Taint, u64), (second, b): (Taint, u64)) -> Taint {
    if first | second == DEFINED {
        return DEFINED;
    }
    let (in_a, in_b) = (undefined_bits(first), undefined_bits(second));
    let open = if kind == OpKind::BitwiseAnd { (a | in_a) & (b | in_b) } else { !0 };
    within(mixed(first, second), (in_a | in_b) & open)
}

fn is_shift(kind: OpKind) -> bool {
    matches!(kind, OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic)
}

fn is_division(kind: OpKind) -> bool {
    matches!(kind, OpKind::UDiv | OpKind::SDiv | OpKind::UMod | OpKind::SRem | OpKind::SMod)
}

/// The bits of an operand that make the others count for nothing, as in `by < 32 && x >> by != 0`.
fn deciding_operand(kind: OpKind) -> Option<u64> {
    match kind {
        OpKind::LogicalAnd | OpKind::All | OpKind::BitwiseAnd | OpKind::IMul => Some(0),
        OpKind::LogicalOr | OpKind::Any => Some(1),
        _ => None,
    }
}

fn is_dynamic_index(kind: OpKind) -> bool {
    matches!(kind, OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic)
}
