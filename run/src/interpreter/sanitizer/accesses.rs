//! Watches loads, stores and atomics: for bounds, for races, and for what was never written.

use super::computations::bitwise;
use super::races::{Class, Touch};
use super::taint::{Cause, DEFINED, NEVER_WRITTEN, Taint, UNDEF, mixed, undefined_bits, within};
use super::{Fault, Sanitizer, Witness};
use crate::interpreter::machine::State;
use crate::interpreter::memory::Pointer;
use crate::interpreter::program::{Access, At, Atomic, Contents, Home, Program, Update};
use spirl_ir::OpKind;
use std::ops::Range;

impl Sanitizer<'_> {
    pub(super) fn access(&mut self, state: &State, access: &Access, writes: bool) {
        self.require(&state.active, access.pointer, "is the address of");
        for (part, lane) in
            access.parts.iter().flat_map(|part| state.active.iter().map(move |lane| (part, lane)))
        {
            let pointer = state.pointer(access.pointer, lane).plus(part.offset);
            let touch = Touch { is_private: access.is_private, ..Touch::default() };
            let place = self.touch(state, pointer, part.size, lane, writes, touch);
            let is_padding =
                access.padding == Some(part.offset) && mixed(self.rows[part.row][lane], DEFINED) == UNDEF;
            match place {
                Some((region, _)) if writes && is_padding && self.memory[region].is_empty() => {}
                Some((region, bytes)) if writes => self.write(region, bytes, self.rows[part.row][lane], lane),
                Some((region, bytes)) => self.rows[part.row][lane] = self.read(region, bytes, pointer, lane),
                None if writes => {}
                None => self.rows[part.row][lane] = DEFINED,
            }
        }
    }

    pub(super) fn atomic(&mut self, state: &State, atomic: &Atomic) {
        self.require(&state.active, atomic.pointer, "is the address of");
        let operands = match atomic.update {
            Update::None => [None, None],
            Update::Set(value) | Update::Combine(_, value) => [Some(value), None],
            Update::SetIfEqual { value, comparator } => [Some(value), Some(comparator)],
        };
        // Part of a word is stored by an `and` and an `or`, and may be as undefined as any value that is stored.
        let stores = matches!(&atomic.update, Update::Combine(op, _) if op.kind == OpKind::BitwiseOr);
        let required = operands.iter().flatten().filter(|_| !stores);
        required.for_each(|&row| self.require(&state.active, row, "is an operand of"));
        for lane in state.active.iter() {
            let (pointer, touch) =
                (state.pointer(atomic.pointer, lane), Touch { is_atomic: true, ..Touch::default() });
            let place = self.touch(state, pointer, atomic.size, lane, operands[0].is_some(), touch);
            let old =
                place.clone().map_or(DEFINED, |(region, bytes)| self.read(region, bytes, pointer, lane));
            atomic.result.iter().for_each(|&row| self.rows[row][lane] = old);
            match (place, &atomic.update) {
                (Some((region, bytes)), &Update::Set(value)) => {
                    self.write(region, bytes, self.rows[value][lane], lane)
                }
                (Some((region, bytes)), &Update::Combine(ref op, value))
                    if stores || op.kind == OpKind::BitwiseAnd =>
                {
                    let new = bitwise(op.kind, (old, !0), (self.rows[value][lane], state.rows[value][lane]));
                    self.write(region, bytes, new, lane);
                }
                (_, Update::None) => {}
                // The undefined value stays, and now names the op that read it.
                (Some((region, bytes)), _) if old != DEFINED => {
                    self.memory[region][bytes].fill(mixed(old, DEFINED))
                }
                _ => {}
            }
        }
        self.races.atomic(&state.active, atomic.result.is_some(), operands[0].is_some(), atomic.semantics);
    }

    /// Checks an access for bounds and races, and tells where it is if it is in bounds.
    fn touch(
        &mut self,
        state: &State,
        pointer: Pointer,
        size: usize,
        lane: usize,
        writes: bool,
        kind: Touch,
    ) -> Option<(usize, Range<usize>)> {
        let program = self.program;
        let Some((region, bytes)) = state.memory.locate(pointer, size, lane) else {
            self.report(Fault::OutOfBounds, lane, || out_of_bounds(program, pointer, size, writes));
            return None;
        };
        let is_image = matches!(program.regions[region].contents, Contents::Image { .. });
        let class = match program.regions[region].home {
            Home::Workgroup | Home::Buffer { is_writable: true, .. } if !writes => Class::Read,
            Home::Workgroup => Class::WorkgroupWrite,
            Home::Buffer { is_writable: true, .. } if is_image => Class::ImageWrite,
            Home::Buffer { is_writable: true, .. } => Class::BufferWrite,
            _ => return Some((region, bytes)),
        };
        let touch = Touch {
            at: self.at as u32,
            group: self.group,
            time: self.races.now,
            lane: lane as u16,
            class,
            ..kind
        };
        if let Some(rival) = self.races.touch(region, bytes.clone(), touch) {
            let name = &program.regions[region].name;
            let message = || format!("data race: a {} of byte {} of {name}", verb(writes), pointer.offset());
            if let Some(finding) = self.report(Fault::DataRace, lane, message) {
                let witness = Witness { at: rival.at as At, group: rival.group, lane: rival.lane.into() };
                finding.other = Some((
                    format!("nothing orders it with the {} by", verb(rival.class != Class::Read)),
                    witness,
                ));
                finding.help = Some(race_help(&rival, &touch));
            }
        }
        Some((region, bytes))
    }

    fn read(&mut self, region: usize, bytes: Range<usize>, pointer: Pointer, lane: usize) -> Taint {
        let taints = self.memory[region].get(bytes).unwrap_or_default();
        let bits =
            taints.iter().rev().fold(0, |all, &taint| all << 8 | if taint == DEFINED { 0 } else { 0xff });
        match taints.iter().copied().max().unwrap_or(DEFINED) {
            DEFINED => DEFINED,
            NEVER_WRITTEN => within(self.origin(lane, Cause::Unwritten(pointer)), bits),
            taint => within(taint, bits),
        }
    }

    fn write(&mut self, region: usize, bytes: Range<usize>, taint: Taint, lane: usize) {
        match self.memory[region].get_mut(bytes) {
            Some(taints) if taint == mixed(taint, DEFINED) => taints.fill(taint),
            Some(taints) => {
                for (own, bits) in taints.iter_mut().zip(undefined_bits(taint).to_le_bytes()) {
                    *own = if bits == 0 { DEFINED } else { mixed(taint, DEFINED) };
                }
            }
            None => self.matters(taint, lane, "is written to a buffer by"),
        }
    }
}

fn verb(writes: bool) -> &'static str {
    if writes { "write" } else { "read" }
}

fn out_of_bounds(program: &Program, pointer: Pointer, size: usize, writes: bool) -> String {
    let (number, offset) = pointer.nearest_region();
    // Region 0 is where null points.
    let region = program.regions.get(number).filter(|_| number > 0);
    let place = match (region, pointer.stray_facts()) {
        (None, _) => format!("through the pointer {:#x}, which leads to no buffer", pointer.0),
        (Some(region), _) if matches!(region.contents, Contents::Image { .. }) => {
            format!("outside {}", region.name)
        }
        (Some(region), Some((index, 0))) => format!("at index {index} of an array in {}", region.name),
        (Some(region), Some((index, length))) => {
            format!("at index {index} of an array of {length} in {}", region.name)
        }
        (Some(region), None) if pointer.is_stray() => format!("far outside an array in {}", region.name),
        (Some(region), None) => {
            format!("of {size} bytes at byte {offset} of {}, which has {}", region.name, region.size)
        }
    };
    format!("out of bounds: a {} {place}", verb(writes))
}

fn race_help(old: &Touch, new: &Touch) -> &'static str {
    match old.class {
        _ if old.group != new.group => "only atomics order the accesses of different workgroups",
        Class::WorkgroupWrite | Class::BufferWrite if old.is_private || new.is_private => {
            "in the Vulkan memory model, a barrier orders only accesses that are marked NonPrivatePointer"
        }
        Class::ImageWrite if old.is_private || new.is_private => {
            "in the Vulkan memory model, a barrier orders only accesses that are marked NonPrivateTexel"
        }
        Class::ImageWrite => "put a barrier between them whose semantics include image memory",
        Class::BufferWrite => "put a barrier between them whose semantics include buffer memory",
        _ => "put a barrier between them",
    }
}
