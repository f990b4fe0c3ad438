//! Reading inputs.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use spirl::{Input, decode_text};
use spirl_tasks::{Failure, Source};

use super::{io_error, is_standard};

pub fn read_source(path: &Path) -> Result<Source, Failure> {
    Source::new(input_name(path), &read_up_to(path, Input::MAX_BYTES as u64 + 1)?)
}

pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_up_to(path, u64::MAX)
}

/// Reads a file of settings, which no output may then replace.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    super::overlap::protect(path);
    decode_text(&read(path)?).map_err(|error| Failure::in_file(error, &input_name(path), None))
}

/// Stops after `limit` bytes, so that an endless input ends too.
fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    let all_of = |source: &mut dyn Read, size: u64| {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size.min(limit) as usize)?;
        source.take(limit).read_to_end(&mut bytes).map(|_| bytes)
    };
    let of_file = |mut file: fs::File| {
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        all_of(&mut file, size)
    };
    let bytes =
        if is_standard(path) { all_of(&mut io::stdin(), 0) } else { fs::File::open(path).and_then(of_file) };
    let name = input_name(path);
    bytes.map_err(|error| Failure::in_file(io_error(&format!("read {name}"), &error), &name, None))
}
