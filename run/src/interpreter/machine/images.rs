//! Steps that find texels, measure images and sample them, by the formulas of Vulkan's "Image Operations".

use super::State;
use crate::interface::{Level, Texels};
use crate::interpreter::memory::Pointer;
use crate::interpreter::program::{Contents, ImageSize, Program, Reading, Row, Sample, TexelPointer};
use crate::{Number, Sampler, Wrap};
use spirl_ir::ops::Answer;

/// An image, as one lane sees it.
#[derive(Clone, Copy)]
struct View<'a> {
    start: Pointer,
    texels: Texels,
    levels: &'a [Level],
}

impl View<'_> {
    fn pointer(&self, level: usize, place: [i64; 3]) -> Pointer {
        match self.levels.get(level).and_then(|level| level.texel(place)) {
            Some(texel) => self.start.plus(texel * self.texels.size() as u64),
            None => self.start.stray(0, 0),
        }
    }
}

impl State {
    fn contents<'a>(&self, program: &'a Program, handle: Row, lane: usize) -> Option<&'a Contents> {
        program.regions.get(self.pointer(handle, lane).region()).map(|region| &region.contents)
    }

    /// There is none if the handle was read from outside its array.
    fn view<'a>(&self, program: &'a Program, image: Row, lane: usize) -> Option<View<'a>> {
        let &Contents::Image { texels, ref levels } = self.contents(program, image, lane)? else {
            return None;
        };
        Some(View { start: self.pointer(image, lane), texels, levels })
    }

    /// The numbers of up to three rows, and then zeros.
    fn triple<T>(&self, rows: &[Row], lane: usize, decode: fn(u64) -> T) -> [T; 3] {
        std::array::from_fn(|axis| decode(rows.get(axis).map_or(0, |&row| self.rows[row][lane])))
    }

    pub(super) fn texel_pointer(&mut self, step: &TexelPointer, program: &Program) {
        self.fill(step.result, |state, lane| {
            let (level, place) =
                (state.rows[step.level][lane], state.triple(&step.place, lane, u64::cast_signed));
            state.view(program, step.image, lane).map_or(0, |view| view.pointer(level as usize, place).0)
        });
    }

    /// The level that a lane asks the size of, if the image has it.
    pub fn measured_level(&self, step: &ImageSize, program: &Program, lane: usize) -> Option<Level> {
        self.view(program, step.image, lane)?.levels.get(self.rows[step.level][lane] as usize).copied()
    }

    pub(super) fn image_size(&mut self, step: &ImageSize, program: &Program) {
        for (axis, &result) in step.results.iter().enumerate().take(3) {
            self.fill(result, |state, lane| {
                state.measured_level(step, program, lane).map_or(0, |level| level.size[axis].into())
            });
        }
    }

    pub(super) fn image_levels(&mut self, image: Row, result: Row, program: &Program) {
        self.fill(result, |state, lane| {
            state.view(program, image, lane).map_or(0, |it| it.levels.len() as u64)
        });
    }

    pub(super) fn sample(&mut self, step: &Sample, program: &Program) {
        for (at, &result) in step.results.iter().enumerate() {
            self.fill(result, |state, lane| state.sampled(step, program, lane, at).unwrap_or(0));
        }
    }

    /// One of the four numbers of a sample or a gather.
    fn sampled(&self, step: &Sample, program: &Program, lane: usize, at: usize) -> Option<u64> {
        let &Contents::Sampler(sampler) = self.contents(program, step.sampler, lane)? else { return None };
        let view = self.view(program, step.image, lane)?;
        let offset = step.offsets.get(at % step.offsets.len().max(1)).map_or(&[][..], |rows| rows);
        let lookup = Lookup {
            state: self,
            view,
            sampler,
            point: self.triple(&step.point, lane, f64::from_bits),
            offset: self.triple(offset, lane, u64::cast_signed),
        };
        let float = |row: Row| f64::from_bits(self.rows[row][lane]);
        let detail = match &step.reading {
            Reading::Gather { channel } => {
                // With four offsets, each gives the first corner of its own square.
                let corner = if step.offsets.len() > 1 { 0 } else { [0b10, 0b11, 0b01, 0b00][at] };
                return Some(lookup.channel(
                    0,
                    lookup.corner(0, corner).0,
                    self.rows[*channel][lane] as usize,
                ));
            }
            Reading::Level(level) => float(*level),
            Reading::Gradients { along, least } => {
                let length = |gradient: &[Row]| {
                    let scaled = gradient.iter().zip(view.levels[0].size);
                    scaled.map(|(&row, size)| (float(row) * f64::from(size)).powi(2)).sum::<f64>().sqrt()
                };
                length(&along[0]).max(length(&along[1])).log2().max(float(*least))
            }
        };
        Some(lookup.filtered(detail, at))
    }
}

/// One lane's use of a sampler.
struct Lookup<'a> {
    state: &'a State,
    view: View<'a>,
    sampler: Sampler,
    point: [f64; 3],
    offset: [i64; 3],
}

impl Lookup<'_> {
    fn filtered(&self, detail: f64, channel: usize) -> u64 {
        let Texels { number, axes, .. } = self.view.texels;
        let detail = detail.max(0.0).min((self.view.levels.len() - 1) as f64);
        if !self.sampler.is_linear || !number.is_float() {
            let level = (detail + 0.5).ceil() as usize - 1;
            return self.channel(level, self.place(level, |axis| self.scaled(level, axis).floor()), channel);
        }
        let (finer, part) = (detail as usize, detail.fract());
        let mut sum = 0.0;
        for (level, share) in [(finer, 1.0 - part), (finer + 1, part)].into_iter().filter(|it| it.1 != 0.0) {
            for (place, weight) in (0..1 << axes).map(|it| self.corner(level, it)).filter(|it| it.1 != 0.0) {
                if let Number::Float(value) = number.decode(self.channel(level, place, channel)) {
                    sum += share * weight * value;
                }
            }
        }
        sum.encode(8 * number.size() as u32).0
    }

    /// A coordinate, in texels.
    fn scaled(&self, level: usize, axis: usize) -> f64 {
        self.point[axis] * f64::from(self.view.levels[level].size[axis])
    }

    /// One of the texels around the point, with its weight. `corner` has a bit for each axis.
    fn corner(&self, level: usize, corner: usize) -> ([i64; 3], f64) {
        let (centered, step) =
            (|axis| self.scaled(level, axis) - 0.5, |axis: usize| (corner >> axis & 1) as f64);
        let index = |axis| centered(axis).floor() + step(axis);
        let weight = (0..self.view.texels.axes).map(|axis| 1.0 - (centered(axis) - index(axis)).abs());
        (self.place(level, index), weight.product())
    }

    /// The texel that the offset and the sampler make of an index along each axis, in the nearest layer.
    fn place(&self, level: usize, index: impl Fn(usize) -> f64) -> [i64; 3] {
        std::array::from_fn(|axis| {
            let size = i64::from(self.view.levels[level].size[axis]);
            if axis >= self.view.texels.axes {
                return (self.point[axis].round_ties_even() as i64).clamp(0, size - 1);
            }
            let index = (index(axis) as i64).saturating_add(self.offset[axis]);
            match self.sampler.wrap {
                Wrap::Clamp => index.clamp(0, size - 1),
                Wrap::Repeat => index.rem_euclid(size),
                Wrap::Mirror => index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size)),
                Wrap::Border => index,
            }
        })
    }

    fn channel(&self, level: usize, place: [i64; 3], channel: usize) -> u64 {
        let (texels, size) = (self.view.texels, self.view.texels.number.size());
        if channel >= texels.channels {
            return texels.missing(channel);
        }
        self.state.memory.read(self.view.pointer(level, place).plus((channel * size) as u64), size, 0)
    }
}
