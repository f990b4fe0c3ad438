//! Turns what a launch gives for its buffers into bytes in the kernel's layout.

use super::arguments::check_element;
use super::buffers::find_slot;
use super::{Address, BufferSlot, Shape, Signs, Slots, images};
use crate::element::zeroed;
use crate::launch::Contents;
use crate::number::{read_bits, write_bits};
use crate::{Buffer, Image, Key, Launch, Number, NumberType, beyond_limit, misuse};
use spirl_ir::Error;

/// The most bytes in a buffer, which is what Vulkan can bind.
const MAX_BUFFER_BYTES: u64 = u32::MAX as u64;

/// One for each of the launch's. Those that are resident have no bytes.
pub fn buffers(slots: &Slots, launch: &Launch) -> Result<Vec<Buffer>, Error> {
    let mut buffers: Vec<Buffer> = Vec::new();
    for (key, contents) in &launch.buffers {
        let what = if matches!(contents, Contents::Image(_)) { "image" } else { "buffer" };
        let slot = match launch.allows_unknown && !slots.buffers.iter().any(|slot| slot.has_key(key)) {
            true => BufferSlot::array(Address::Nowhere, type_of(contents)),
            false => find_slot(what, slots.buffers.iter(), key)?.clone(),
        };
        let fault = |why| misuse(format!("{what} `{key}`: {why}"));
        let is_same = |other: &Buffer| other.slot.address == slot.address && other.key.element == key.element;
        if slot.address != Address::Nowhere {
            check_element(&slot, key, buffers.iter().any(is_same)).map_err(fault)?;
        }
        let levels = match (contents, slot.texels) {
            (Contents::Image(image), Some(texels)) => images::levels(image, texels).map_err(fault)?,
            (Contents::Image(_), None) if slot.address != Address::Nowhere => {
                return Err(fault(format!("{} takes a buffer", slot.describe())));
            }
            (_, Some(_)) => return Err(fault(format!("{} takes an image", slot.describe()))),
            (_, None) => Vec::new(),
        };
        let mut bytes = bytes_of(key, contents, &slot, slots.signs, fault)?;
        if let Some(texels) = slot.texels {
            for number in bytes.chunks_exact_mut(texels.number.size()) {
                write_bits(number, texels.keep(read_bits(number)));
            }
        }
        let size = contents.resident().map_or(bytes.len(), |resident| resident.size);
        let least = slot.least_size.max(1);
        if (size as u64) < least {
            return Err(fault(format!("it has {size} bytes, and the kernel needs at least {least}")));
        }
        buffers.push(Buffer { key: key.clone(), slot, bytes, levels });
    }
    Ok(buffers)
}

/// The type that holds the contents, where the kernel has none for them.
fn type_of(contents: &Contents) -> NumberType {
    match contents {
        Contents::Bytes(_, ty) | Contents::Packed(_, ty) => *ty,
        Contents::Resident(resident) => resident.ty,
        Contents::Zeros(_) => NumberType::U32,
        Contents::Numbers(numbers) | Contents::Image(Image { numbers, .. }) => {
            let has_floats = numbers.iter().any(|number| matches!(number, Number::Float(_)));
            if has_floats { NumberType::F64 } else { NumberType::I64 }
        }
    }
}

fn bytes_of(
    key: &Key,
    contents: &Contents,
    slot: &BufferSlot,
    signs: Signs,
    fault: impl Fn(String) -> Error,
) -> Result<Vec<u8>, Error> {
    let (shape, blame) = (slot.shape(), |error: &Error| crate::about_buffer(key, error));
    let zeros = |size: u64| match size {
        ..=MAX_BUFFER_BYTES => zeroed(size as usize).map_err(|error| blame(&error)),
        _ => Err(beyond_limit(format!(
            "buffer `{key}` would have {size} bytes, and the limit is {MAX_BUFFER_BYTES}"
        ))),
    };
    let laid_out = |count: usize, bits: &dyn Fn(usize, NumberType) -> Result<u64, Error>| {
        let mut bytes = zeros(shape.size_with(tail_length(shape, count).map_err(&fault)?))?;
        lay_out(shape, count, bits, &mut bytes).map(|()| bytes).map_err(&fault)
    };
    match contents {
        Contents::Resident(resident) => slot.check_type(key, resident.ty).map(|()| Vec::new()),
        Contents::Zeros(length) => zeros(shape.size_with(*length as u64)),
        Contents::Bytes(given, ty) => {
            slot.check_type(key, *ty)?;
            let given = given.as_ref().map_err(blame)?;
            let mut bytes = zeros(given.len() as u64)?;
            bytes.copy_from_slice(given);
            Ok(bytes)
        }
        Contents::Numbers(numbers) | Contents::Image(Image { numbers, .. }) => {
            laid_out(numbers.len(), &|at, ty| signs.convert(numbers[at], ty))
        }
        Contents::Packed(given, own) => laid_out(own.count_in(given).map_err(&fault)?, &|at, ty| {
            signs.convert_packed((given, *own), at, ty)
        }),
    }
}

/// How many elements of the runtime array so many numbers fill, once the members before it have theirs.
pub fn tail_length(shape: &Shape, count: usize) -> Result<u64, String> {
    let (given, fixed) = (count as u64, shape.numbers);
    match (shape.tail().map_or(0, |(.., element)| element.numbers), given.checked_sub(fixed)) {
        (0, Some(0)) => Ok(0),
        (0, _) => Err(format!("it takes {fixed} numbers, not {given}")),
        (each, Some(rest)) if rest % each == 0 => Ok(rest / each),
        (each, _) if fixed == 0 => Err(format!("it takes a multiple of {each} numbers, not {given}")),
        (each, _) => Err(format!("it takes {fixed} numbers and then {each} for each element, not {given}")),
    }
}

/// Puts `count` numbers in their places. `bits` gives one, by its index, in the type of its place.
pub fn lay_out(
    shape: &Shape,
    count: usize,
    bits: impl Fn(usize, NumberType) -> Result<u64, Error>,
    bytes: &mut [u8],
) -> Result<(), String> {
    for (at, (offset, ty)) in shape.places(bytes.len() as u64).take(count).enumerate() {
        write_bits(&mut bytes[offset as usize..][..ty.size()], bits(at, ty).map_err(|why| why.to_string())?);
    }
    Ok(())
}
