//! NumPy's `.npy` files.

use npyz::{DType, Endianness, NpyHeader, Order, TypeStr, WriteOptions, WriterBuilder};
use spirl::run::{Buffer, NumberType};
use spirl::{Error, ErrorKind};
use spirl_tasks::run::NUMPY_TYPES;

use crate::files::io_error;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// An array that has been read.
pub struct Array {
    pub ty: NumberType,
    pub shape: Vec<u64>,
    /// Its numbers, little-endian and in C's order.
    pub bytes: Vec<u8>,
}

pub fn read(mut file: Vec<u8>) -> Result<Array, Error> {
    let refuse =
        |why: String| Error::new(ErrorKind::Unsupported, format!("can't read this .npy file: {why}"));
    // The library's parser recurses, and a header of plain numbers has only two brackets that open.
    if header_text(&file).iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(refuse("it holds records".into()));
    }
    let mut data = &file[..];
    let header = NpyHeader::from_reader(&mut data).map_err(|error| refuse(error.to_string()))?;
    let DType::Plain(text) = header.dtype() else { return Err(refuse("it holds records".into())) };
    let known = NUMPY_TYPES.iter().find(|(name, _)| text.to_string().get(1..) == Some(name));
    let &(_, ty) = known.ok_or_else(|| refuse(format!("its type {text} is not an integer or a float")))?;
    let size = header.shape().iter().try_fold(ty.size() as u64, |size, &length| size.checked_mul(length));
    if size != Some(data.len() as u64) {
        return Err(refuse(format!(
            "its {} bytes of data don't fit the shape {:?}",
            data.len(),
            header.shape()
        )));
    }
    file.drain(..file.len() - data.len());
    if text.endianness() == Endianness::Big {
        file.chunks_exact_mut(ty.size()).for_each(<[u8]>::reverse);
    }
    let shape = header.shape().to_vec();
    let bytes = if header.order() == Order::Fortran { in_c_order(&file, &shape, ty.size())? } else { file };
    Ok(Array { ty, shape, bytes })
}

/// In Fortran's order, which a transposed array is saved in, the first index changes fastest.
fn in_c_order(bytes: &[u8], shape: &[u64], size: usize) -> Result<Vec<u8>, Error> {
    let (mut ordered, count) = (Vec::new(), bytes.len() / size);
    reserve(&mut ordered, bytes.len())?;
    let lengths: Vec<_> = shape.iter().map(|&length| length as usize).filter(|&length| length > 1).collect();
    for at in 0..count {
        // The digits of the one index are those of the other, in reverse.
        let digits = lengths.iter().rev();
        let (from, _) =
            digits.fold((0, at), |(from, rest), length| (from * length + rest % length, rest / length));
        ordered.extend_from_slice(&bytes[from * size..][..size]);
    }
    Ok(ordered)
}

fn reserve(bytes: &mut Vec<u8>, more: usize) -> Result<(), Error> {
    bytes.try_reserve_exact(more).map_err(|error| io_error("hold the array", &error.into()))
}

/// Whether a file is the zip archive that `numpy.savez` makes.
pub fn is_archive(file: &[u8]) -> bool {
    let Some(&[low, high, _, _]) = file.get(26..30).filter(|_| file.starts_with(b"PK\x03\x04")) else {
        return false;
    };
    file[30..].get(..u16::from_le_bytes([low, high]).into()).is_some_and(|first| first.ends_with(b".npy"))
}

/// A buffer's numbers, in `shape` if it has that many.
pub fn write(buffer: &Buffer, shape: Option<&[u64]>) -> Result<Vec<u8>, Error> {
    let Some(&(name, ty)) = NUMPY_TYPES.iter().find(|(_, ty)| Some(*ty) == buffer.number_type()) else {
        let message =
            format!("buffer `{}` has numbers of several types, and a .npy file has one", buffer.key());
        return Err(Error::new(ErrorKind::Unsupported, message).with_help("any other ending saves its bytes"));
    };
    let numbers = buffer.packed()?;
    let flat = [(numbers.len() / ty.size()) as u64];
    let shape = shape.filter(|shape| shape.iter().product::<u64>() == flat[0]).unwrap_or(&flat);
    let text: TypeStr =
        format!("{}{name}", if ty.size() == 1 { '|' } else { '<' }).parse().expect("NumPy has the type");
    let header = WriteOptions::new_header_only().dtype(DType::Plain(text)).shape(shape).writer(Vec::new());
    let mut file =
        header.write_header_only().map_err(|error| Error::new(ErrorKind::Io, error.to_string()))?;
    reserve(&mut file, numbers.len())?;
    file.extend(numbers);
    Ok(file)
}

/// What follows the magic, the version and the header's length, as far as that length goes.
fn header_text(file: &[u8]) -> &[u8] {
    let (length, rest) = match *file.get(MAGIC.len()..).unwrap_or_default() {
        [1, _, low, high, ref rest @ ..] => (u16::from_le_bytes([low, high]).into(), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => return &[],
    };
    &rest[..length.min(rest.len())]
}
