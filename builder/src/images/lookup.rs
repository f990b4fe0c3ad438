//! The options of an image access: which go together, and which instruction they call for.

use crate::Operand;
use crate::args::{Arg, Number};
use spirl_ir::spv::{Dim, Opcode};
use spirl_ir::{ImageType, Value};

/// The options of an image access, in any order. They choose its instruction. `()` converts to none.
///
/// ```
/// use spirl::{Type, builder::Lookup, ir::ImageType, spv::Dim};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// let photo = b.texture("photo", ImageType::texture(Dim::Dim2D, Type::F32));
/// let color = b.output("color", 0, b.vector(Type::F32, 4));
/// b.fragment("main", || {
///     let options = Lookup::new().level(2.0).offset(b.vec((1, -1)));
///     b.store(color, b.sample(photo, b.vec((0.5, 0.5)), options));
/// });
/// # b.finish()?;
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Lookup {
    pub(super) compare: Option<Setting>,
    pub(super) bias: Option<Setting>,
    pub(super) level: Option<Setting>,
    pub(super) gradients: Option<[Setting; 2]>,
    pub(super) offset: Option<Setting>,
    pub(super) sample: Option<Setting>,
    pub(super) min_level: Option<Setting>,
    pub(super) gather: Option<u32>,
    pub(super) projective: bool,
    pub(super) sparse: bool,
}

/// An operand that borrows nothing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Setting {
    Value(Value),
    Number(Number),
    Neither,
}

impl Setting {
    fn of(operand: impl Operand) -> Option<Self> {
        Some(match operand.arg() {
            Arg::Value(value) => Self::Value(value),
            Arg::Number(number) => Self::Number(number),
            _ => Self::Neither,
        })
    }
}

impl From<()> for Lookup {
    fn from((): ()) -> Self {
        Self::new()
    }
}

impl Lookup {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compares the sampled depth with `reference`, and gives one float.
    pub fn compare(self, reference: impl Operand) -> Self {
        Self { compare: Setting::of(reference), ..self }
    }

    /// Adds to the level of detail that the derivatives give.
    pub fn bias(self, bias: impl Operand) -> Self {
        Self { bias: Setting::of(bias), ..self }
    }

    /// States the level of detail: a float to sample, an integer to fetch.
    pub fn level(self, level: impl Operand) -> Self {
        Self { level: Setting::of(level), ..self }
    }

    /// States how the coordinate changes in x and in y.
    pub fn gradients(self, dx: impl Operand, dy: impl Operand) -> Self {
        Self { gradients: Setting::of(dx).zip(Setting::of(dy)).map(Into::into), ..self }
    }

    /// Moves by whole texels. Only a gather takes an offset that is not constant, or an array of four.
    pub fn offset(self, offset: impl Operand) -> Self {
        Self { offset: Setting::of(offset), ..self }
    }

    /// Chooses a sample of a multisampled image.
    pub fn sample(self, sample: impl Operand) -> Self {
        Self { sample: Setting::of(sample), ..self }
    }

    /// Uses no level of detail below this one.
    pub fn min_level(self, level: impl Operand) -> Self {
        Self { min_level: Setting::of(level), ..self }
    }

    /// Gives this component of each of the four texels that would be blended; with `compare`, their four results.
    pub fn gather(self, component: u32) -> Self {
        Self { gather: Some(component), ..self }
    }

    /// Divides the coordinate by its last lane, of which it has one more.
    pub fn projective(self) -> Self {
        Self { projective: true, ..self }
    }

    /// Gives a struct of `residency`, for [`is_resident`](crate::Builder::is_resident), and `texel`.
    pub fn sparse(self) -> Self {
        Self { sparse: true, ..self }
    }

    pub(super) fn opcode(&self, call: Call) -> Opcode {
        let is_explicit = self.level.is_some() || self.gradients.is_some();
        let [dense, sparse] = match (call, self.gather.is_some(), self.compare.is_some(), is_explicit) {
            (Call::Fetch, ..) => [Opcode::ImageFetch, Opcode::ImageSparseFetch],
            (Call::Read, ..) => [Opcode::ImageRead, Opcode::ImageSparseRead],
            (Call::Write, ..) => [Opcode::ImageWrite; 2],
            (_, true, false, _) => [Opcode::ImageGather, Opcode::ImageSparseGather],
            (_, true, true, _) => [Opcode::ImageDrefGather, Opcode::ImageSparseDrefGather],
            // The eight sampling opcodes are in this order, as are their sparse twins.
            (_, _, compares, _) => [Opcode::ImageSampleImplicitLod, Opcode::ImageSparseSampleImplicitLod]
                .map(|first| {
                    Opcode(
                        first.0
                            + u16::from(is_explicit)
                            + 2 * u16::from(compares)
                            + 4 * u16::from(self.projective),
                    )
                }),
        };
        if self.sparse { sparse } else { dense }
    }

    /// What keeps these options from being used in this call on this image.
    pub(super) fn conflict(&self, call: Call, image: &ImageType) -> Option<&'static str> {
        let (samples, gathers) = (call == Call::Sample, self.gather.is_some());
        let levels = [self.bias.is_some(), self.level.is_some(), self.gradients.is_some()];
        let has_level = levels.contains(&true) || self.min_level.is_some();
        let filters = self.compare.is_some() || self.projective || gathers || levels[0] || levels[2];
        let rules = [
            (
                matches!(call, Call::Read | Call::Write) && image.sampled == 1,
                "a texture is sampled or fetched",
            ),
            (
                matches!(call, Call::Sample | Call::Fetch) && image.sampled == 2,
                "a storage image is read or written",
            ),
            (samples && (image.multisampled || image.dim == Dim::Buffer), "this image can only be fetched"),
            (call == Call::Fetch && image.dim == Dim::Cube, "a cube can't be fetched"),
            (call == Call::Write && image.dim == Dim::SubpassData, "an input attachment can't be written"),
            (!samples && (filters || self.min_level.is_some()), "only `sample` takes these options"),
            (
                image.multisampled != self.sample.is_some(),
                "a multisampled image needs a sample, and no other takes one",
            ),
            (
                levels.iter().filter(|&&is_set| is_set).count() > 1,
                "bias, level and gradients exclude each other",
            ),
            (levels[1] && self.min_level.is_some(), "a stated level takes no minimum"),
            (has_level && (gathers || !image.has_levels()), "this access has no level of detail"),
            (
                self.offset.is_some() && (image.dim == Dim::Cube || image.sampled == 2),
                "this image takes no offset",
            ),
            (self.compare.is_some() && image.dim == Dim::Dim3D, "a 3D image has no depths to compare"),
            (self.projective && (image.arrayed || image.dim == Dim::Cube), "this image can't be projected"),
            (self.projective && (self.sparse || gathers), "a projective access can't be sparse or gather"),
            (
                gathers && !matches!(image.dim, Dim::Dim2D | Dim::Cube | Dim::Rect),
                "only 2D and cube images gather",
            ),
            (self.gather > Some(3), "a texel has the components 0 to 3"),
            (
                self.sparse && (call == Call::Write || image.dim == Dim::SubpassData),
                "this access can't be sparse",
            ),
        ];
        rules.into_iter().find_map(|(is_broken, rule)| is_broken.then_some(rule))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    Sample,
    Fetch,
    Read,
    Write,
}
