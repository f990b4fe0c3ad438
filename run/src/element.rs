//! The Rust types whose slices stand for buffers.

use crate::{Number, NumberType, beyond_limit, misuse};
use spirl_ir::Error;

/// What a slice that stands for a buffer can hold: Rust's integers and floats, and arrays of them.
///
/// Unsigned integers count as raw bits, and suit any buffer. That is how to pass `f16`.
pub trait Element: sealed::Bytes {}

mod sealed {
    pub trait Bytes: Copy {
        const TYPE: crate::NumberType;
        fn append_to(self, bytes: &mut Vec<u8>);
        fn from_bytes(bytes: &[u8]) -> Self;
    }
}

macro_rules! elements {
    ($($rust:ident $ty:ident $variant:ident,)*) => {$(
        impl Element for $rust {}

        impl sealed::Bytes for $rust {
            const TYPE: NumberType = NumberType::$ty;

            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn from_bytes(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }
        }

        impl From<$rust> for Number {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

elements! {
    u8 U8 Int, i8 I8 Int, u16 U16 Int, i16 I16 Int, u32 U32 Int, i32 I32 Int, u64 U64 Int, i64 I64 Int,
    f32 F32 Float, f64 F64 Float,
}

impl<T: Element, const N: usize> Element for [T; N] {}

impl<T: Element, const N: usize> sealed::Bytes for [T; N] {
    const TYPE: NumberType = T::TYPE;

    fn append_to(self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|part| part.append_to(bytes));
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::from_bytes(&bytes[index * size_of::<T>()..]))
    }
}

// How much these take is the user's choice, so to run out of memory is an error.

pub fn to_bytes<T: Element>(elements: &[T]) -> Result<Vec<u8>, Error> {
    let mut bytes = with_room(size_of_val(elements))?;
    elements.iter().for_each(|element| element.append_to(&mut bytes));
    Ok(bytes)
}

/// `what` has the bytes.
pub fn from_bytes<T: Element>(bytes: &[u8], what: std::fmt::Arguments) -> Result<Vec<T>, Error> {
    let (length, size) = (bytes.len(), size_of::<T>());
    if size == 0 || length % size != 0 {
        return Err(misuse(format!("the {length} bytes of {what} can't be cut into elements of {size}")));
    }
    let mut elements = with_room(length / size)?;
    elements.extend(bytes.chunks_exact(size).map(T::from_bytes));
    Ok(elements)
}

pub fn with_room<T>(length: usize) -> Result<Vec<T>, Error> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(length).map_err(|_| no_memory(length.saturating_mul(size_of::<T>())))?;
    Ok(elements)
}

/// The system backs these bytes only once they are written.
pub fn zeroed(size: usize) -> Result<Vec<u8>, Error> {
    bytemuck::try_zeroed_vec(size).map_err(|()| no_memory(size))
}

fn no_memory(size: usize) -> Error {
    beyond_limit(format!("the host can't spare {size} bytes of memory"))
}
