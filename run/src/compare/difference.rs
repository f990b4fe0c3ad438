//! Holds the buffers of two runs against each other, by the types that the kernel gives their numbers.

use crate::interface::Address;
use crate::number::read_bits;
use crate::{Buffer, Number, NumberType, Output};

/// The first number that differs, and how many do.
pub fn difference(reference: &Output, other: &Output, tolerance: f64) -> Option<String> {
    let pairs = reference.buffers.iter().zip(&other.buffers);
    let mut changed = pairs.filter(|(a, b)| a.bytes != b.bytes && a.slot.address != Address::Nowhere);
    changed.find_map(|(a, b)| in_buffer(a, b, tolerance))
}

fn in_buffer(reference: &Buffer, other: &Buffer, tolerance: f64) -> Option<String> {
    let typical = typical_size(reference);
    let (mut first, mut count, mut total) = (None, 0, 0);
    let mut uncovered = other.bytes.clone();
    reference.places().for_each(|(offset, ty, bits)| {
        let bytes = offset..offset + ty.size();
        let (expected, found) = (ty.decode(bits), ty.decode(read_bits(&other.bytes[bytes.clone()])));
        let allowed = if ty == NumberType::F16 { 100.0 * tolerance } else { tolerance };
        if expected != found && !is_near(expected, found, allowed, typical) {
            first = first.or(Some((total, expected, found)));
            count += 1;
        }
        total += 1;
        uncovered[bytes.clone()].copy_from_slice(&reference.bytes[bytes]);
    });
    let key = &reference.key;
    if let Some((index, expected, found)) = first {
        return Some(format!(
            "number {index} of buffer `{key}` is {found}, not {expected} ({count} of {total} differ)"
        ));
    }
    // What is padding to one variable may be data to another on the same binding.
    let offset = uncovered.iter().zip(&reference.bytes).position(|(a, b)| a != b)?;
    let (found, expected) = (other.bytes[offset], reference.bytes[offset]);
    Some(format!("byte {offset} of buffer `{key}` is {found:#04x}, not {expected:#04x}"))
}

fn is_near(a: Number, b: Number, tolerance: f64, typical: f64) -> bool {
    let (Number::Float(a), Number::Float(b)) = (a, b) else { return false };
    tolerance > 0.0 && (a - b).is_finite() && (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(typical)
}

/// A sum that nearly cancels has the error of its terms, which are likely to be like its neighbours.
fn typical_size(buffer: &Buffer) -> f64 {
    let mut sizes = Vec::new();
    buffer.places().for_each(|(_, ty, bits)| match ty.decode(bits) {
        Number::Float(value) if value.is_finite() => sizes.push(value.abs()),
        _ => {}
    });
    let Some(last) = sizes.len().checked_sub(1) else { return 0.0 };
    *sizes.select_nth_unstable_by(last / 2, f64::total_cmp).1
}
