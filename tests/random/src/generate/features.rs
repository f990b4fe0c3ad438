//! What only some programs have: marks, arrays of descriptors and images, each with what it declares.

use super::descriptors::ELEMENTS;
use super::images::{CANVAS, PICTURE};
use super::interface::INVOCATIONS;
use super::{Generator, Needs, Statement, Style, pick};
use fastrand::Rng;
use spirl::run::{Image, Key, Launch, Sampler, Wrap};

/// Something that a program may have besides plain code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Feature {
    /// `NoSignedWrap` and `NoUnsignedWrap`.
    NoWrap,
    /// `Uniform`.
    Uniform,
    /// Addresses that are more aligned under a guard than elsewhere.
    Aligned,
    /// `RelaxedPrecision`.
    Relaxed,
    /// `Volatile` on variables, members and parameters.
    Volatile,
    /// A `Coherent` buffer that nothing uses.
    Coherent,
    /// `FPRoundingMode`.
    Rounding,
    /// Arrays of descriptors, whose `NonUniform` marks spirl must infer.
    Descriptors,
    /// Arrays of descriptors in a module that lists its capabilities, so that its own marks must last.
    NonUniform,
    /// Images and samplers.
    Images,
}

impl Feature {
    /// Those that a campaign has unless it chooses.
    pub const USUAL: &[Self] = &[
        Self::NoWrap,
        Self::Uniform,
        Self::Aligned,
        Self::Relaxed,
        Self::Volatile,
        Self::Coherent,
        Self::Rounding,
        Self::Descriptors,
        Self::NonUniform,
        Self::Images,
    ];
}

/// The statements of the features, with the weight that each has in a program with that feature.
pub const STATEMENTS: &[(Feature, Statement, u32, Needs)] = &[
    (Feature::NoWrap, Generator::no_wrap, 12, Needs::Nothing),
    (Feature::Uniform, Generator::uniform_under_guard, 12, Needs::Nothing),
    (Feature::Aligned, Generator::aligned_under_guard, 12, Needs::Nothing),
    (Feature::Relaxed, Generator::relaxed, 12, Needs::Nothing),
    (Feature::Volatile, Generator::volatile_accesses, 12, Needs::Effects),
    (Feature::Rounding, Generator::rounded_store, 12, Needs::Effects),
    (Feature::Descriptors, Generator::one_of_the_buffers, 12, Needs::Nothing),
    (Feature::NonUniform, Generator::one_of_the_buffers, 12, Needs::Nothing),
    (Feature::Images, Generator::look_at_picture, 12, Needs::Nothing),
    (Feature::Images, Generator::paint, 8, Needs::Effects),
];

impl Style {
    /// Gives the program some of the features that suit it: two on average, or all where there are so few.
    pub fn draw_features(&mut self, rng: &mut Rng, offered: &[Feature]) {
        let suits = |feature: &Feature| match feature {
            Feature::Aligned => self.has_addresses,
            // Drivers bind no images here, and round a plain conversion as they like.
            Feature::Images | Feature::Rounding => !self.is_portable,
            _ => true,
        };
        self.features =
            offered.iter().copied().filter(suits).filter(|_| rng.usize(..offered.len()) < 2).collect();
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn has_arrays_of_descriptors(&self) -> bool {
        self.has(Feature::Descriptors) || self.has(Feature::NonUniform)
    }

    /// The text of what the features declare. `aliased` is for the views of the first buffer.
    pub fn declarations(&self, aliased: &str) -> String {
        let view = |name, ty, mark| {
            format!("var @{name}: ptr<StorageBuffer, ${ty}> [DescriptorSet(0), Binding(0){mark}{aliased}]\n")
        };
        let bound = |name, storage, one: &str, binding, is_array| {
            let ty = if is_array { format!("array<{one}, {ELEMENTS}>") } else { one.to_owned() };
            format!("var @{name}: ptr<{storage}, {ty}> [DescriptorSet(0), Binding({binding})]\n")
        };
        let mut text = String::new();
        if self.has(Feature::NonUniform) {
            // What only an op's types call for is not added to a module's own list.
            text += "capability Shader, ShaderNonUniform
                capability DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked\n";
            for kind in ["StorageBuffer", "SampledImage", "StorageImage"] {
                text += &format!("capability {kind}ArrayDynamicIndexing, {kind}ArrayNonUniformIndexing\n");
            }
        }
        if self.has(Feature::Volatile) {
            text +=
                "struct $Watched [Block] { array<array<u32, 8, stride 4>, stride 32> offset 0 [Volatile] }\n";
            text +=
                &(view("volatile_variable", "Words", ", Volatile") + &view("volatile_member", "Watched", ""));
            // A pass may move a parameter's mark to its argument, so nothing else goes through this one.
            text += &view("volatile_argument", "Words", "");
        }
        if self.has(Feature::Coherent) {
            text += "var @unused: ptr<StorageBuffer, $List> [DescriptorSet(1), Binding(0), Coherent]\n";
        }
        if self.has(Feature::Rounding) {
            text += "struct $Halves [Block] { array<array<f16, 16, stride 2>, stride 32> offset 0 }\n";
            text += &view("halves", "Halves", "");
        }
        let arrays = self.has_arrays_of_descriptors();
        if arrays {
            text += &bound("table", "StorageBuffer", "$List", 4, true);
        }
        if self.has(Feature::Images) {
            let handles = [
                ("canvas", "image<u32, 2D, storage, R32ui>"),
                ("picture", "image<f32, 2D, sampled>"),
                ("sampler", "sampler"),
                ("combined", "sampled_image<image<f32, 2D, sampled>>"),
            ];
            text.extend(
                handles
                    .iter()
                    .zip(5..)
                    .map(|(it, binding)| bound(it.0, "UniformConstant", it.1, binding, arrays)),
            );
        }
        text
    }

    /// Adds what those declarations take.
    pub fn bind(&self, rng: &mut Rng, mut launch: Launch) -> Launch {
        let words = |rng: &mut Rng, count: u32| -> Vec<u32> { (0..count).map(|_| rng.u32(..)).collect() };
        let picture = |rng: &mut Rng| {
            // The second level has a quarter of the texels, each of four channels.
            Image::new(&PICTURE, (0..5 * PICTURE[0] * PICTURE[1]).map(|_| rng.f32())).levels(2)
        };
        let sampler = |rng: &mut Rng| {
            let wrap = pick(rng, &[Wrap::Clamp, Wrap::Repeat, Wrap::Mirror, Wrap::Border]);
            pick(rng, &[Sampler::nearest(), Sampler::linear()]).wrap(wrap)
        };
        let arrays = self.has_arrays_of_descriptors();
        for element in 0..if arrays { ELEMENTS } else { 1 } {
            let key = |binding: u32| Key::from(binding).element(element);
            if arrays {
                launch = launch.buffer(key(4), &words(rng, INVOCATIONS));
            }
            if self.has(Feature::Images) {
                launch = launch
                    .image(key(5), Image::new(&CANVAS, words(rng, CANVAS[0] * CANVAS[1])))
                    .image(key(6), picture(rng))
                    .sampler(key(7), sampler(rng))
                    .image(key(8), picture(rng))
                    .sampler(key(8), sampler(rng));
            }
        }
        launch
    }
}
