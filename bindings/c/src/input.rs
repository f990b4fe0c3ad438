//! What callers pass in, checked as far as it can be.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};

use spirl::{Error, ErrorKind, Input};
use spirl_tasks::{Failure, Source};

/// The most inputs or constants that one call takes.
const MAX_COUNT: usize = 1 << 20;

/// A SPIR-V binary, SPIR-V assembly or IR text. Its content says which, and it needs no alignment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SpirlInput {
    pub data: *const c_void,
    /// In bytes. A text may end in a zero, but need not.
    pub size: usize,
    /// What messages call it. May be null.
    pub name: *const c_char,
}

impl SpirlInput {
    pub unsafe fn source(&self) -> Result<Source, Failure> {
        let name = unsafe { text(self.name) }.map_or("<input>".into(), Cow::into_owned);
        Source::new(name, unsafe {
            array(self.data.cast(), self.size, Input::MAX_BYTES, "the input's data")
        }?)
    }
}

pub fn misuse(message: String) -> Failure {
    Failure::usage(Error::new(ErrorKind::Misuse, message))
}

pub unsafe fn text<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

pub unsafe fn list<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T], Failure> {
    unsafe { array(start, count, MAX_COUNT, what) }
}

/// A length beyond the limit is most likely a negative one, so nothing is read.
unsafe fn array<'a, T>(start: *const T, length: usize, limit: usize, what: &str) -> Result<&'a [T], Failure> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err(misuse(format!("{what} is null, but has a length of {length}"))),
        _ if length > limit => {
            Err(misuse(format!("{what} has a length of {length}, and the limit is {limit}")))
        }
        _ => Ok(unsafe { std::slice::from_raw_parts(start, length) }),
    }
}
