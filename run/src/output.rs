//! What a run gives back.

use crate::element::{from_bytes, with_room};
use crate::interface::{BufferSlot, Level, find_buffer};
use crate::number::read_bits;
use crate::{Element, Key, Number, NumberType, Report, misuse};
use spirl_ir::Error;
use std::time::Duration;

/// The buffers after a run, and what else the device has to tell.
///
/// ```
/// use spirl::run::{Device, Kernel, Launch, Number};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let module = b.finish()?;
///
/// let output = Device::best().run(&Kernel::new(&module)?, &Launch::new([1, 1, 1]).numbers("data", 1..=4))?;
/// assert_eq!(output.read::<[u32; 2]>("data")?, [[2, 4], [6, 8]]);
/// assert_eq!(output.buffer(0)?.numbers()[3], Number::Int(8));
/// println!("the dispatch took {:?}", output.time());
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) time: Duration,
    pub(crate) ops: Option<u64>,
    pub(crate) volatile: Option<[u64; 2]>,
    pub(crate) printed: Vec<String>,
    pub(crate) reports: Vec<Report>,
}

impl Output {
    /// The output of a driver, which tells nothing more.
    pub(crate) fn new(time: Duration) -> Self {
        Self {
            buffers: Vec::new(),
            time,
            ops: None,
            volatile: None,
            printed: Vec::new(),
            reports: Vec::new(),
        }
    }

    /// A buffer as a list of elements: short for [`Self::buffer`], then [`Buffer::to_vec`].
    pub fn read<T: Element>(&self, key: impl Into<Key>) -> Result<Vec<T>, Error> {
        self.buffer(key)?.to_vec()
    }

    /// A buffer, by any key that it has in the kernel.
    pub fn buffer(&self, key: impl Into<Key>) -> Result<&Buffer, Error> {
        let key = key.into();
        let given = |buffer: &&Buffer| buffer.key == key;
        let slots = self.buffers.iter().map(|buffer| &buffer.slot);
        self.buffers.iter().find(given).map(Ok).unwrap_or_else(|| {
            let address = find_buffer(slots, &key)?.address;
            let is_it =
                |buffer: &&Buffer| buffer.slot.address == address && buffer.key.element == key.element;
            self.buffers.iter().find(is_it).ok_or_else(|| misuse(format!("there is no buffer `{key}`")))
        })
    }

    /// All buffers, in the order in which they were given.
    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    /// How long the dispatches took, by the device's own clock, without making pipelines and without copies.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// How many ops the interpreter ran, counted per invocation. Other devices don't tell.
    pub fn ops(&self) -> Option<u64> {
        self.ops
    }

    /// How many numbers the interpreter read, and how many it wrote, in volatile accesses. No pass may
    /// lower either. Other devices don't tell.
    pub fn volatile_accesses(&self) -> Option<[u64; 2]> {
        self.volatile
    }

    /// What debug printf printed on the interpreter, an entry for each call.
    pub fn printed(&self) -> &[String] {
        &self.printed
    }

    /// What the sanitiser found, if it was on.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }
}

/// A buffer after a run.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub(crate) key: Key,
    pub(crate) slot: BufferSlot,
    pub(crate) bytes: Vec<u8>,
    /// None, unless it holds an image.
    pub(crate) levels: Vec<Level>,
}

impl Buffer {
    /// The key that it was given by.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Whether the kernel declares it so that it may be written.
    pub fn is_writable(&self) -> bool {
        self.slot.is_writable
    }

    /// The type of its numbers, if they all have one.
    pub fn number_type(&self) -> Option<NumberType> {
        self.slot.shape().number_type
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its bytes as elements, padding included.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>, Error> {
        self.slot.check_type(&self.key, T::TYPE)?;
        from_bytes(&self.bytes, format_args!("buffer `{}`", self.key))
    }

    /// Its numbers in the order of its members, with the types that the kernel gives them.
    pub fn numbers(&self) -> Vec<Number> {
        self.iter().collect()
    }

    /// Its [numbers](Self::numbers), one at a time.
    pub fn iter(&self) -> impl Iterator<Item = Number> {
        self.places().map(|(_, ty, bits)| ty.decode(bits))
    }

    /// The bytes of its numbers in the order of its members, without padding.
    pub fn packed(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = with_room(self.bytes.len())?;
        self.places().for_each(|(offset, ty, _)| bytes.extend_from_slice(&self.bytes[offset..][..ty.size()]));
        Ok(bytes)
    }

    /// The offset, type and bits of each number.
    pub(crate) fn places(&self) -> impl Iterator<Item = (usize, NumberType, u64)> {
        let places =
            self.slot.shape().places(self.bytes.len() as u64).map(|(offset, ty)| (offset as usize, ty));
        places.map(|(offset, ty)| (offset, ty, read_bits(&self.bytes[offset..][..ty.size()])))
    }
}
