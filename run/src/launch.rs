//! What the host gives to one run of a kernel.

use crate::element::to_bytes;
use crate::{DeviceBuffer, Element, Image, Number, NumberType, Sampler};
use spirl_ir::Error;
use std::fmt;

/// Picks a buffer, a push constant or a specialisation constant. Images and samplers are picked as buffers are.
///
/// | made from | buffer | push constant | specialisation constant |
/// |---|---|---|---|
/// | `"name"` | its variable, its block, or its block's only member | the member | the constant |
/// | `3` | binding 3 of set 0 | the fourth member | the one with id 3 |
/// | `(1, 3)` | binding 3 of set 1 | | |
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub(crate) label: Label,
    pub(crate) element: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Name(String),
    Number { set: u32, number: u32 },
}

impl Key {
    /// One buffer, image or sampler of an array of them.
    #[must_use]
    pub fn element(self, index: u32) -> Self {
        Self { element: index, ..self }
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        Self { label: Label::Name(name), element: 0 }
    }
}

impl From<&Key> for Key {
    fn from(key: &Key) -> Self {
        key.clone()
    }
}

impl From<u32> for Key {
    fn from(number: u32) -> Self {
        (0, number).into()
    }
}

impl From<(u32, u32)> for Key {
    fn from((set, number): (u32, u32)) -> Self {
        Self { label: Label::Number { set, number }, element: 0 }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.label {
            Label::Name(name) => f.write_str(name),
            Label::Number { set: 0, number } => write!(f, "{number}"),
            Label::Number { set, number } => write!(f, "{set}.{number}"),
        }?;
        if self.element > 0 { write!(f, "[{}]", self.element) } else { Ok(()) }
    }
}

/// What a buffer starts with.
#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// The bytes of a slice of this type.
    Bytes(Result<Vec<u8>, Error>, NumberType),
    /// Numbers of this type, one after another.
    Packed(Vec<u8>, NumberType),
    Resident(DeviceBuffer),
    Numbers(Vec<Number>),
    Zeros(usize),
    Image(Image),
}

impl Contents {
    pub fn resident(&self) -> Option<&DeviceBuffer> {
        if let Self::Resident(buffer) = self { Some(buffer) } else { None }
    }
}

/// What the push constants hold before any member is set singly.
#[derive(Clone, Debug)]
pub(crate) enum PushBlock {
    Bytes(Result<Vec<u8>, Error>),
    /// Numbers of this type, one after another.
    Packed(Vec<u8>, NumberType),
}

/// The inputs of a run: how many workgroups, and the buffers and constants.
///
/// But for resident buffers it owns its data, and a run leaves it as it is, so one launch serves many kernels and devices. It
/// is checked against the kernel when it is run.
///
/// ```
/// use spirl::run::Launch;
///
/// let launch = Launch::new([4, 1, 1])
///     .buffer("x", &[0.5f32; 256]) // these very bytes
///     .numbers((0, 1), 0..256) // binding 1 of set 0, in the kernel's types and layout
///     .zeros("sums", 4)
///     .push("gain", 2.5)
///     .specialize("width", 64);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    pub(crate) groups: [u32; 3],
    pub(crate) buffers: Vec<(Key, Contents)>,
    pub(crate) samplers: Vec<(Key, Sampler)>,
    pub(crate) push_block: PushBlock,
    pub(crate) push_members: Vec<(Key, Vec<Number>)>,
    pub(crate) constants: Vec<(Key, Number)>,
    pub(crate) allows_unknown: bool,
}

impl Launch {
    /// A launch of this many workgroups along x, y and z.
    pub fn new(groups: [u32; 3]) -> Self {
        Self {
            groups,
            buffers: Vec::new(),
            samplers: Vec::new(),
            push_block: PushBlock::Bytes(Ok(Vec::new())),
            push_members: Vec::new(),
            constants: Vec::new(),
            allows_unknown: false,
        }
    }

    /// Gives a buffer the bytes of a slice, which has the padding that the kernel's layout has.
    ///
    /// The key may also name a push constant that is a physical pointer or a `u64`, which then gets
    /// the buffer's address.
    pub fn buffer<T: Element>(self, key: impl Into<Key>, data: &[T]) -> Self {
        self.with_buffer(key.into(), Contents::Bytes(to_bytes(data), T::TYPE))
    }

    /// Gives a buffer its numbers in the order of its members. They are converted and laid out.
    pub fn numbers(self, key: impl Into<Key>, numbers: impl IntoIterator<Item: Into<Number>>) -> Self {
        self.with_buffer(key.into(), Contents::Numbers(numbers.into_iter().map(Into::into).collect()))
    }

    /// As [`Self::numbers`], for the little-endian bytes of numbers that all have one type. Where the kernel has
    /// that type too, they keep every bit.
    pub fn packed(self, key: impl Into<Key>, ty: NumberType, bytes: Vec<u8>) -> Self {
        self.with_buffer(key.into(), Contents::Packed(bytes, ty))
    }

    /// Gives a buffer that is on the device already. Nothing is copied, and what the kernel writes stays there.
    pub fn resident(self, key: impl Into<Key>, buffer: &DeviceBuffer) -> Self {
        self.with_buffer(key.into(), Contents::Resident(buffer.clone()))
    }

    /// Gives a buffer zeros, with `length` elements in the runtime array that ends it, if one does.
    pub fn zeros(self, key: impl Into<Key>, length: usize) -> Self {
        self.with_buffer(key.into(), Contents::Zeros(length))
    }

    /// Gives an image, which only the interpreter takes. It comes back as a buffer of its texels.
    pub fn image(self, key: impl Into<Key>, image: Image) -> Self {
        self.with_buffer(key.into(), Contents::Image(image))
    }

    /// Gives a sampler. A combined image and sampler takes this and [`Self::image`], with one key.
    pub fn sampler(mut self, key: impl Into<Key>, sampler: Sampler) -> Self {
        self.samplers.push((key.into(), sampler));
        self
    }

    fn with_buffer(mut self, key: Key, contents: Contents) -> Self {
        self.buffers.push((key, contents));
        self
    }

    /// Sets a push constant that is one number.
    pub fn push(self, key: impl Into<Key>, number: impl Into<Number>) -> Self {
        self.push_numbers(key, [number])
    }

    /// Sets a push constant that is a vector, matrix, array or struct.
    pub fn push_numbers(
        mut self,
        key: impl Into<Key>,
        numbers: impl IntoIterator<Item: Into<Number>>,
    ) -> Self {
        self.push_members.push((key.into(), numbers.into_iter().map(Into::into).collect()));
        self
    }

    /// Sets the push constants from their first byte on. Members that are set singly go on top.
    pub fn push_constants<T: Element>(self, data: &[T]) -> Self {
        Self { push_block: PushBlock::Bytes(to_bytes(data)), ..self }
    }

    /// Sets the push constants from their first member on, to numbers that are given and converted as for
    /// [`Self::packed`]. Members that are set singly go on top.
    pub fn push_packed(self, ty: NumberType, bytes: Vec<u8>) -> Self {
        Self { push_block: PushBlock::Packed(bytes, ty), ..self }
    }

    /// Sets a specialisation constant. The others keep their defaults.
    pub fn specialize(mut self, key: impl Into<Key>, number: impl Into<Number>) -> Self {
        self.constants.push((key.into(), number.into()));
        self
    }

    /// Sets whether to allow keys that the kernel does not have, as when optimisation has removed what
    /// it never used. Such a buffer comes back as it was given. By default they are refused.
    pub fn allow_unknown(self, allows: bool) -> Self {
        Self { allows_unknown: allows, ..self }
    }
}
