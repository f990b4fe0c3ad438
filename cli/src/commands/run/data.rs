//! The `KEY=VALUE` arguments of `spirl run`.

use std::path::PathBuf;

use spirl::run::{Key, Number};
use spirl_tasks::run::key;

/// What a buffer starts with.
#[derive(Clone)]
pub enum Data {
    Numbers(Vec<Number>),
    Zeros(usize),
    File(PathBuf),
}

/// Parses `KEY=VALUE`.
fn keyed<T>(text: &str, value: impl Fn(&str) -> Result<T, String>) -> Result<(Key, T), String> {
    let (name, rest) = text.split_once('=').ok_or("expected a key, `=` and a value")?;
    Ok((key(name)?, value(rest)?))
}

pub fn buffer(text: &str) -> Result<(Key, Data), String> {
    keyed(text, |value| match (value.strip_prefix('@'), value.strip_prefix("zeros:")) {
        (Some(path), _) => Ok(Data::File(path.into())),
        (_, Some(length)) => {
            length.parse().map(Data::Zeros).map_err(|_| format!("`{length}` is not a length"))
        }
        _ => numbers(value)
            .map(Data::Numbers)
            .map_err(|why| why + "; a buffer takes 1,2,3 or zeros:N or @FILE"),
    })
}

pub fn push_constant(text: &str) -> Result<(Key, Vec<Number>), String> {
    keyed(text, numbers)
}

pub fn specialization(text: &str) -> Result<(Key, Number), String> {
    keyed(text, number)
}

pub fn destination(text: &str) -> Result<(Key, PathBuf), String> {
    keyed(text, |path| Ok(path.into()))
}

pub fn groups(text: &str) -> Result<[u32; 3], String> {
    let mut counts = [1; 3];
    for (axis, part) in text.split([',', 'x']).enumerate() {
        let count = part.trim().parse().map_err(|_| format!("`{part}` is not a number of workgroups"))?;
        *counts.get_mut(axis).ok_or("there are only three axes")? = count;
    }
    Ok(counts)
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|part| (0.0..1.0).contains(part))
        .ok_or("expected a number from 0 up to 1".into())
}

fn numbers(text: &str) -> Result<Vec<Number>, String> {
    text.split(',').map(number).collect()
}

fn number(text: &str) -> Result<Number, String> {
    let text = text.trim();
    let integer = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    // Rust reads digits beyond the range as infinity.
    let is_in_range = |float: &f64| float.is_finite() || !text.contains(|it: char| it.is_ascii_digit());
    (integer.map(Number::Int).ok())
        .or_else(|| text.parse().map(Number::Bool).ok())
        .or_else(|| text.parse().ok().filter(is_in_range).map(Number::Float))
        .ok_or_else(|| format!("`{text}` is not a number"))
}
