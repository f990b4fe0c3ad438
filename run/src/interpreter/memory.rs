//! Pointers, and the bytes behind them.
//!
//! A pointer is a region's number above an offset, so that it survives casts and being stored. An access
//! outside its region reads zeros and writes nothing, as on a device with robust buffer access.

use super::program::{Contents, Home, Region};
use crate::interface::Arguments;
use crate::number::{read_bits, write_bits};
use std::ops::Range;

const OFFSET_BITS: u32 = 40;
/// How far apart the addresses of two regions are.
pub const REGION_STRIDE: u64 = 1 << OFFSET_BITS;
/// Regions are numbered in the bits that the offset and the mark of a stray pointer leave.
pub const MAX_REGIONS: usize = 1 << (63 - OFFSET_BITS);
/// The farthest that one index may move a pointer.
pub const MAX_STEP: u64 = REGION_STRIDE / 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer(pub u64);

/// A stray pointer has a bad index and its array's length in place of an offset, each in this many bits.
const FACT_BITS: u32 = OFFSET_BITS / 2;
const FACT_MASK: u64 = (1 << FACT_BITS) - 1;

impl Pointer {
    pub fn to(region: usize) -> Self {
        Self((region as u64) << OFFSET_BITS)
    }

    /// The region that it came from, even if it has strayed.
    pub fn region(self) -> usize {
        (self.0 >> OFFSET_BITS) as usize % MAX_REGIONS
    }

    pub fn offset(self) -> u64 {
        self.0 % REGION_STRIDE
    }

    /// The region that it most likely came from, and how far it is from the start, which it may lie before.
    pub fn nearest_region(self) -> (usize, i64) {
        match self.offset() as i64 {
            offset if self.is_stray() || offset < REGION_STRIDE as i64 / 2 => (self.region(), offset),
            offset => (self.region() + 1, offset - REGION_STRIDE as i64),
        }
    }

    #[inline]
    pub fn is_stray(self) -> bool {
        self.0 >> 63 != 0
    }

    #[inline]
    pub fn plus(self, bytes: u64) -> Self {
        if self.is_stray() { self } else { Self(self.0.wrapping_add(bytes)) }
    }

    /// What indexing outside an array gives. Making such a pointer is harmless; using it is not.
    #[cold]
    pub fn stray(self, index: i64, length: u64) -> Self {
        let fits = index.unsigned_abs() <= FACT_MASK / 2 && length <= FACT_MASK;
        let facts = if fits { (index as u64 & FACT_MASK) << FACT_BITS | length } else { 0 };
        if self.is_stray() { self } else { Self(1 << 63 | Self::to(self.region()).0 | facts) }
    }

    /// The index of a stray pointer and the length of the array, or 0 for a runtime array, if they were small.
    pub fn stray_facts(self) -> Option<(i64, u64)> {
        let index = ((self.offset() << (64 - OFFSET_BITS)) as i64) >> (64 - FACT_BITS);
        (self.is_stray() && index != 0).then_some((index, self.0 & FACT_MASK))
    }
}

struct Area {
    bytes: Vec<u8>,
    size: usize,
    /// 0 if all lanes share it.
    lane_stride: usize,
}

impl Area {
    fn shared(bytes: Vec<u8>, region: &Region) -> Self {
        Self { bytes, size: region.size, lane_stride: 0 }
    }
}

pub struct Memory(Vec<Area>);

impl Memory {
    /// Takes the bytes of the buffers out of `arguments`.
    pub fn new(regions: &[Region], lanes: usize, arguments: &mut Arguments) -> Self {
        let mut area = |region: &Region| match region.home {
            Home::Constant => {
                let handles =
                    if let Contents::Handles(handles) = &region.contents { &handles[..] } else { &[] };
                Area::shared(handles.iter().flat_map(|handle| handle.to_le_bytes()).collect(), region)
            }
            Home::Invocation => {
                Area { lane_stride: region.size, ..Area::shared(vec![0; region.size * lanes], region) }
            }
            Home::Workgroup => Area::shared(vec![0; region.size], region),
            Home::PushConstants => Area::shared(arguments.push_constants.clone(), region),
            Home::Buffer { index, .. } => {
                Area::shared(std::mem::take(&mut arguments.buffers[index].bytes), region)
            }
        };
        Self(regions.iter().map(&mut area).collect())
    }

    /// Puts the bytes of the buffers back.
    pub fn finish(self, regions: &[Region], arguments: &mut Arguments) {
        for (area, region) in self.0.into_iter().zip(regions) {
            if let Home::Buffer { index, .. } = region.home {
                arguments.buffers[index].bytes = area.bytes;
            }
        }
    }

    /// The region of an access that is in bounds, and where it lies among the bytes of all lanes.
    #[inline(always)]
    pub fn locate(&self, pointer: Pointer, size: usize, lane: usize) -> Option<(usize, Range<usize>)> {
        // The mark of a stray pointer makes this the number of no region.
        let region = (pointer.0 >> OFFSET_BITS) as usize;
        let area = self.0.get(region)?;
        if pointer.offset() + size as u64 > area.size as u64 {
            return None;
        }
        let start = lane * area.lane_stride + pointer.offset() as usize;
        Some((region, start..start + size))
    }

    #[inline(always)]
    pub fn read(&self, pointer: Pointer, size: usize, lane: usize) -> u64 {
        self.locate(pointer, size, lane).map_or(0, |(region, range)| read_bits(&self.0[region].bytes[range]))
    }

    #[inline(always)]
    pub fn write(&mut self, pointer: Pointer, size: usize, lane: usize, bits: u64) {
        if let Some((region, range)) = self.locate(pointer, size, lane) {
            write_bits(&mut self.0[region].bytes[range], bits);
        }
    }

    /// The bytes of a region that a lane sees.
    #[inline]
    pub fn share(&self, region: usize, lane: usize) -> Range<usize> {
        let Area { size, lane_stride, .. } = self.0[region];
        lane * lane_stride..lane * lane_stride + size
    }

    /// How many bytes a region has for all lanes.
    pub fn total_size(&self, region: usize) -> usize {
        self.0[region].bytes.len()
    }

    /// How many bytes lie between a pointer and the end of its region.
    pub fn bytes_after(&self, pointer: Pointer) -> u64 {
        let area = self.0.get(pointer.region()).filter(|_| !pointer.is_stray());
        area.map_or(0, |area| (area.size as u64).saturating_sub(pointer.offset()))
    }

    pub fn clear(&mut self, region: usize, range: Range<usize>) {
        self.0[region].bytes[range].fill(0);
    }
}
