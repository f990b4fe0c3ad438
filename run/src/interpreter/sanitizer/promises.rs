//! Holds what a kernel's marks promise against what its invocations do.

use super::taint::DEFINED;
use super::{Fault, Sanitizer};
use crate::interpreter::machine::State;
use crate::interpreter::program::{Promise, Row};
use crate::{Number, NumberType};
use smallvec::SmallVec;
use spirl_ir::OpKind;

impl Sanitizer<'_> {
    pub(super) fn promise(&mut self, state: &State, promise: Promise) {
        match promise {
            Promise::NoWrap { kind, ty, operands } => self.no_wrap(state, kind, ty, operands),
            Promise::Uniform { row, team } => self.uniform(state, row, team),
            Promise::Aligned { pointer, bytes } => self.aligned(state, pointer, bytes),
            Promise::OneDescriptor(row) => self.one_descriptor(state, row),
        }
    }

    /// The active lanes in which a row is defined. What is not has a fault of its own, once it matters.
    fn defined(&self, state: &State, row: Row) -> impl Iterator<Item = usize> {
        state.active.iter().filter(move |&lane| self.rows[row][lane] == DEFINED)
    }

    fn no_wrap(&mut self, state: &State, kind: OpKind, ty: NumberType, [a, b]: [Row; 2]) {
        let operands = |lane: usize| [a, b].map(|row| ty.decode(state.rows[row][lane]));
        let is_at_fault = |&lane: &usize| self.rows[b][lane] == DEFINED && wraps(kind, ty, operands(lane));
        let Some(lane) = self.defined(state, a).find(is_at_fault) else { return };
        let mark = if ty.is_signed() { "NoSignedWrap" } else { "NoUnsignedWrap" };
        self.report(Fault::Wraps, lane, || {
            let [first, second] = operands(lane);
            let operands = if a == b { first.to_string() } else { format!("{first} and {second}") };
            format!("`{}` is marked {mark}, and wraps for {operands}", kind.name())
        });
    }

    fn uniform(&mut self, state: &State, row: Row, team: usize) {
        let (lanes, bits): (Vec<_>, _) = (self.defined(state, row).collect(), &state.rows[row]);
        let differs = |pair: &&[usize]| pair[0] / team == pair[1] / team && bits[pair[0]] != bits[pair[1]];
        if let Some(&[other, lane]) = lanes.windows(2).find(differs) {
            let [x, y, z] = state.grid.local_id(other);
            self.report(Fault::NotUniform, lane, || {
                format!("a value is marked Uniform, and differs from that of invocation ({x}, {y}, {z})")
            });
        }
    }

    /// Every buffer and variable starts at an address that has any alignment.
    fn aligned(&mut self, state: &State, pointer: Row, bytes: u64) {
        let at = |lane| state.pointer(pointer, lane);
        let is_at_fault = |&lane: &usize| !at(lane).is_stray() && !at(lane).offset().is_multiple_of(bytes);
        let Some(lane) = self.defined(state, pointer).find(is_at_fault) else { return };
        self.report(Fault::Misaligned, lane, || {
            format!("a pointer is said to be aligned to {bytes} bytes, and is at byte {}", at(lane).offset())
        });
    }

    fn one_descriptor(&mut self, state: &State, row: Row) {
        let regions = &self.program.regions;
        let mut seen: SmallVec<[usize; 4]> = SmallVec::new();
        let rivals = |lane: usize| {
            let pointer = Some(state.pointer(row, lane)).filter(|pointer| !pointer.is_stray())?;
            let (region, binding) = (pointer.region(), regions.get(pointer.region())?.binding?);
            let Some(&other) = seen.iter().find(|&&other| regions[other].binding == Some(binding)) else {
                seen.push(region);
                return None;
            };
            (other != region).then_some((lane, [other, region].map(|it| &regions[it].name)))
        };
        let Some((lane, [first, second])) = self.defined(state, row).find_map(rivals) else { return };
        let message = || format!("invocations use {first} and {second} together, and NonUniform is missing");
        if let Some(finding) = self.report(Fault::MissingNonUniform, lane, message) {
            finding.help = Some("mark the pointer or the handle that this op takes");
        }
    }
}

/// Whether the true result lies outside the type. A shift that is too long has none.
fn wraps(kind: OpKind, ty: NumberType, operands: [Number; 2]) -> bool {
    let [Number::Int(a), Number::Int(b)] = operands else { return false };
    let width = 8 * ty.size() as i128;
    let result = match kind {
        OpKind::IAdd => a + b,
        OpKind::ISub => a - b,
        OpKind::IMul => a.saturating_mul(b),
        OpKind::ShiftLeftLogical if (0..width).contains(&b) => a << b,
        OpKind::SNegate | OpKind::SAbs => -a,
        _ => return false,
    };
    let least = if ty.is_signed() { -1 << (width - 1) } else { 0 };
    !(least..least + (1 << width)).contains(&result)
}
