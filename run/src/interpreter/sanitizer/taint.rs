//! Follows undefined values from where they arise to where they matter.
//!
//! An undefined value is harmless until it matters: kernels copy half-filled structs, and shift by too
//! much on the side of a `select` that is not taken. So each number in a row or in a variable carries a
//! *taint* that names its origin, and is reported when it reaches a buffer, a branch or an address.

use super::{Fault, Sanitizer};
use crate::interpreter::lanes::Lanes;
use crate::interpreter::memory::Pointer;
use crate::interpreter::program::Row;

/// [`DEFINED`], [`UNDEF`], [`NEVER_WRITTEN`], or that of an origin. The greater wins.
///
/// Its low bits name the bytes of a number that are defined all the same, as in a word that is filled byte by byte.
pub type Taint = u32;
const BYTES: u32 = 8;
pub const DEFINED: Taint = 0;
pub const UNDEF: Taint = 1 << BYTES;
pub const NEVER_WRITTEN: Taint = 2 << BYTES;
const FIRST_ORIGIN: Taint = 3;

/// The taint of all that is computed from two numbers.
pub fn mixed(a: Taint, b: Taint) -> Taint {
    a.max(b) >> BYTES << BYTES
}

/// The taint of a number that is picked by another.
pub fn picked(number: Taint, picker: Taint) -> Taint {
    if picker == DEFINED { number } else { mixed(number, picker) }
}

/// A one for each bit of a number that may be undefined.
pub fn undefined_bits(taint: Taint) -> u64 {
    u64::from_le_bytes(std::array::from_fn(
        |byte| if taint == DEFINED || taint >> byte & 1 == 1 { 0 } else { !0 },
    ))
}

/// The taint of a number in which only the bytes with some of these `bits` are undefined.
pub fn within(taint: Taint, bits: u64) -> Taint {
    let spared = bits.to_le_bytes().iter().rev().fold(0, |all, &byte| all << 1 | Taint::from(byte == 0));
    if bits == 0 { DEFINED } else { mixed(taint, DEFINED) | spared }
}

/// Why a value is undefined.
#[derive(Clone, Copy)]
pub enum Cause {
    Unwritten(Pointer),
    Shift { by: u64 },
    Operands,
    InactiveLane,
}

impl Sanitizer<'_> {
    pub fn copy(&mut self, lanes: &Lanes, moves: &[(Row, Row)]) {
        moves.iter().for_each(|&(to, from)| lanes.copy(&mut self.rows, to, from));
    }

    /// Taints the results with all operands.
    pub(super) fn spread(
        &mut self,
        lanes: &Lanes,
        operands: impl Iterator<Item = Row> + Clone,
        results: &[Row],
    ) {
        for lane in lanes.iter() {
            let taint = operands.clone().map(|row| self.rows[row][lane]).fold(DEFINED, mixed);
            results.iter().for_each(|&row| self.rows[row][lane] = taint);
        }
    }

    pub(super) fn origin(&mut self, lane: usize, cause: Cause) -> Taint {
        let origin = (self.witness(lane), cause);
        let number =
            *self.origin_of.entry((self.at, lane)).or_insert(FIRST_ORIGIN + self.origins.len() as Taint);
        match self.origins.get_mut((number - FIRST_ORIGIN) as usize) {
            Some(known) => *known = origin,
            None => self.origins.push(origin),
        }
        number.checked_mul(1 << BYTES).unwrap_or(UNDEF)
    }

    pub(super) fn require(&mut self, lanes: &Lanes, row: Row, role: &str) {
        lanes.iter().for_each(|lane| self.matters(self.rows[row][lane], lane, role));
    }

    /// Reports the origin of a value that must be defined here, and is not.
    #[inline]
    pub(super) fn matters(&mut self, taint: Taint, lane: usize, role: &str) {
        if taint == DEFINED {
            return;
        }
        let (program, user) = (self.program, self.witness(lane));
        let Some(&(witness, cause)) =
            (taint >> BYTES).checked_sub(FIRST_ORIGIN).map(|at| &self.origins[at as usize])
        else {
            self.report(Fault::Uninitialized, lane, || format!("an undef {role} this op"));
            return;
        };
        let fault = match cause {
            Cause::Unwritten(_) => Fault::Uninitialized,
            Cause::Shift { .. } => Fault::OversizedShift,
            Cause::Operands | Cause::InactiveLane => Fault::UndefinedResult,
        };
        let message = || match cause {
            Cause::Unwritten(pointer) => {
                let name = &program.regions[pointer.region()].name;
                format!("a read of byte {} of {name}, which was never written", pointer.offset())
            }
            Cause::Shift { by } => format!("a shift by {by}, which is not less than the width of its type"),
            Cause::Operands => "the result is undefined for these operands".into(),
            Cause::InactiveLane => "a read from an invocation that is not active in this subgroup".into(),
        };
        if let Some(finding) = self.report_of(fault, witness, message) {
            finding.other = Some((format!("the value {role}"), user));
        }
    }
}
