//! What a pointer becomes: two words. They are a byte offset and the tag of a root, or else a device address.
//!
//! Tags lie where no device has memory, so that one value can be either.

use super::flow::{Displacement, Origin};
use crate::support::Synth;
use spirl_ir::{Context, Error, OpKind, Type, Value};

/// The top byte of every tag.
const TAGS: u64 = 0x7e;
/// How far before its root a pointer may be and still compare as lower, as the end of a backward loop does.
const SLACK: u64 = 1 << 20;

/// How many ops of an offset are looked at.
const MAX_TERMS: u32 = 64;

/// What names the root at this position.
pub fn tag(root: usize) -> u64 {
    (TAGS << 24) + root as u64 + 1
}

pub fn of_root(cx: &mut Context, root: usize) -> Value {
    let (ty, parts) = (cx.vector_type(Type::U32, 2), [cx.u32(0), cx.scalar(Type::U32, tag(root))]);
    cx.composite(ty, &parts)
}

/// The two words of a device address, or of a 64-bit integer.
pub fn words(s: &Synth, value: Value) -> Value {
    s.cast(value, s.vector(Type::U32, 2))
}

pub fn join(s: &Synth, low: Value, high: Value) -> Value {
    s.construct(s.vector(Type::U32, 2), &[low, high])
}

fn tag_of(s: &Synth, (x, origin): (Value, &Origin)) -> Value {
    origin.sole_root().map_or_else(|| s.part(x, 1), |root| s.int(Type::U32, tag(root)))
}

/// A number that puts the pointers into one root in order.
pub fn rank(s: &Synth, x: Value) -> Value {
    s.with_int(OpKind::IAdd, s.part(x, 0), SLACK)
}

/// `offset / size`, if that can be had by dividing each term of its sum.
pub fn in_units(s: &Synth, offset: Value, size: u32) -> Option<Value> {
    let divided = |constant| {
        s.bits(constant)
            .map(|bits| (bits as u32).cast_signed())
            .filter(|it| it.unsigned_abs() < 1 << 30 && it % size as i32 == 0)
    };
    let (mut pending, mut terms, mut fixed) = (vec![offset], Vec::new(), 0i32);
    for _ in 0..MAX_TERMS {
        let Some(value) = pending.pop() else {
            let scaled =
                terms.into_iter().map(|(index, by): (Value, i32)| s.with_int(OpKind::IMul, index, by as u64));
            return Some(s.reduce(OpKind::IAdd, scaled.chain([s.int(Type::U32, fixed as u64)])));
        };
        if value.is_global() {
            fixed = fixed.checked_add(divided(value)? / size as i32)?;
            continue;
        }
        let maker = s.maker(value)?;
        match (maker.kind, &*maker.operands) {
            (OpKind::IAdd, operands) => pending.extend(operands),
            (OpKind::IMul, &[index, by]) => terms.push((index, divided(by)? / size as i32)),
            (OpKind::CompositeExtract, &[address])
                if s.literals(&maker) == [0] && s.lanes(s.ty(address)).1 == 2 =>
            {
                let joined = || {
                    s.maker(address)
                        .filter(|it| it.kind == OpKind::CompositeConstruct && it.operands.len() == 2)
                };
                pending
                    .push(s.cx(|cx| cx.constant_part(address, 0)).or_else(|| Some(joined()?.operands[0]))?);
            }
            _ => return None,
        }
    }
    None
}

/// What `in_root` gives for a pointer into a root, and what `on_device` gives for any other.
fn by_home(
    s: &Synth,
    (x, origin): (Value, &Origin),
    in_root: impl FnOnce() -> Value,
    on_device: impl FnOnce() -> Value,
) -> Value {
    match (origin.is_foreign, origin.roots.is_empty()) {
        (false, _) => in_root(),
        (true, true) => on_device(),
        (true, false) => {
            let top = s.with_int(OpKind::ShiftRightLogical, s.part(x, 1), 24);
            s.select(s.compare_to(OpKind::IEqual, top, TAGS), in_root(), on_device())
        }
    }
}

/// `operands` are those of the chain that makes the displacement.
pub fn moved(s: &Synth, (x, origin): (Value, &Origin), by: &Displacement, operands: &[Value]) -> Value {
    let sum = |start: Value| {
        let scaled = |&(at, stride): &(usize, u32)| {
            s.with_int(OpKind::IMul, s.sign_extend(operands[at], s.ty(start)), stride.into())
        };
        let sum = s.reduce(OpKind::IAdd, [start].into_iter().chain(by.scaled.iter().map(scaled)));
        if by.constant == 0 { sum } else { s.with_int(OpKind::IAdd, sum, by.constant) }
    };
    by_home(
        s,
        (x, origin),
        || join(s, sum(s.part(x, 0)), tag_of(s, (x, origin))),
        || words(s, sum(s.cast(x, Type::U64))),
    )
}

/// By how many steps `x` is past `start`, as a `ty`.
pub fn distance(s: &Synth, (x, origin): (Value, &Origin), start: Value, step: u32, ty: Type) -> Value {
    let between = |ends: [Value; 2]| {
        s.sign_extend(s.with_int(OpKind::SDiv, s.same(OpKind::ISub, &ends), step.into()), ty)
    };
    let ends = [x, start];
    by_home(
        s,
        (x, origin),
        || between(ends.map(|it| s.part(it, 0))),
        || between(ends.map(|it| s.cast(it, Type::U64))),
    )
}

/// Adds one to the tag, or takes one off, if the offset is just before its root.
fn carried(s: &Synth, [offset, tag]: [Value; 2], kind: OpKind) -> Value {
    let is_before = s.compare_to(OpKind::UGreaterThanEqual, offset, (1 << 32) - SLACK);
    join(s, offset, s.select(is_before, s.with_int(kind, tag, 1), tag))
}

/// An integer in which the order and the distance of two pointers into one root are right, or a device address.
///
/// A kernel's pointers have 64 bits, so a narrower integer must be the low part of that one.
pub fn to_number(
    s: &Synth,
    (x, origin): (Value, &Origin),
    ty: Type,
    is_kernel: bool,
) -> Result<Value, Error> {
    Ok(match s.width(ty) * s.lanes(ty).1 {
        0 if origin.roots.is_empty() => s.cast(x, ty),
        0 => return s.refuse("a pointer to a variable can't become a device address"),
        64 => s.cast(
            by_home(
                s,
                (x, origin),
                || carried(s, [s.part(x, 0), tag_of(s, (x, origin))], OpKind::ISub),
                || x,
            ),
            ty,
        ),
        _ if is_kernel => s.zero_extend(s.part(x, 0), ty),
        _ => {
            // A root's tag keeps its start apart from null, and from the starts of others.
            let tagged = || {
                s.same(OpKind::IAdd, &[s.part(x, 0), s.with_int(OpKind::ShiftLeftLogical, s.part(x, 1), 24)])
            };
            s.zero_extend(by_home(s, (x, origin), tagged, || s.part(x, 0)), ty)
        }
    })
}

pub fn from_number(s: &Synth, (x, origin): (Value, &Origin)) -> Result<Value, Error> {
    if !matches!(s.width(s.ty(x)) * s.lanes(s.ty(x)).1, 0 | 64) {
        return s.refuse("only a 64-bit integer can become a pointer");
    }
    let x = words(s, x);
    Ok(by_home(s, (x, origin), || carried(s, [s.part(x, 0), s.part(x, 1)], OpKind::IAdd), || x))
}
