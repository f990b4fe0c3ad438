//! Gives an array of arrays of descriptors one dimension, which is all that Vulkan has.
//!
//! ```text
//! var @t: array<array<image, 3>, 2>;  access_chain @t, %i, %j    =>    var @t: array<image, 6>;  access_chain @t, %i * 3 + %j
//! ```

use super::aggregates::held_by;
use super::bindings::descriptors;
use super::paths::{Place, Successor, redirect};
use crate::Changed;
use crate::support::{branches::as_integer, type_at};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::{Context, Error, GlobalKind, Module, OpKind, Type, TypeKind, Value, ops};

/// For each variable, its successor and the lengths of its inner arrays.
struct Rows(FxHashMap<Value, (Value, Vec<u32>)>);

/// The most descriptors that one op may load.
const MAX_LOADED: u32 = 256;

pub fn flatten_arrays(module: &mut Module) -> Result<Changed, Error> {
    let (cx, mut rows, mut variables) = (&mut module.cx, Rows(FxHashMap::default()), Vec::new());
    for (variable, _) in descriptors(cx) {
        let (old, whole) = (cx.global(variable).clone(), held_by(cx, variable));
        let Some((lengths, flat)) = flattened(cx, whole) else { continue };
        let Some(storage) = cx.storage_class(old.ty) else { continue };
        let ty = cx.pointer_type(storage, flat);
        let new = cx.declare(ty, GlobalKind::Variable { initializer: None });
        (cx.declared_mut(new).name, cx.declared_mut(new).decorations) = (old.name, old.decorations);
        rows.0.insert(variable, (new, lengths));
        variables.push(variable);
    }
    if !variables.is_empty() {
        redirect(module, &variables, &mut rows)?;
    }
    Ok(!variables.is_empty())
}

/// Whether a type is an array of arrays.
pub(super) fn has_rows(cx: &Context, ty: Type) -> bool {
    element_of(cx, ty).and_then(|row| element_of(cx, row)).is_some()
}

fn element_of(cx: &Context, ty: Type) -> Option<Type> {
    match *cx.type_kind(ty) {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => Some(element),
        _ => None,
    }
}

/// The lengths of the inner arrays, and the type with none.
fn flattened(cx: &mut Context, whole: Type) -> Option<(Vec<u32>, Type)> {
    let levels: Vec<Type> = std::iter::successors(element_of(cx, whole), |&ty| element_of(cx, ty)).collect();
    let (&element, rows) = levels.split_last().filter(|(_, rows)| !rows.is_empty())?;
    let lengths: Vec<u32> = rows.iter().map(|&row| cx.part_count(row)).collect::<Option<_>>()?;
    if let TypeKind::RuntimeArray { .. } = cx.type_kind(whole) {
        return Some((lengths, cx.intern_type(TypeKind::RuntimeArray { element, stride: None })));
    }
    let count = lengths.iter().try_fold(cx.part_count(whole)?, |all, &length| all.checked_mul(length))?;
    Some((lengths, cx.array_type(element, count)))
}

impl Successor for Rows {
    fn pointer(&mut self, cursor: &mut Cursor, place: &Place) -> Result<Option<Value>, String> {
        let (flat, lengths) = &self.0[&place.variable];
        let Some((picks, rest)) = place.indices.split_at_checked(lengths.len() + 1) else { return Ok(None) };
        let mut index = as_integer(cursor, picks[0], Type::U32);
        for (&pick, &length) in picks[1..].iter().zip(lengths) {
            let (pick, length) = (as_integer(cursor, pick, Type::U32), cursor.cx.u32(length));
            let start = folded(cursor, OpKind::IMul, [index, length]);
            index = folded(cursor, OpKind::IAdd, [start, pick]);
        }
        let part = type_at(cursor.cx, held_by(cursor.cx, place.variable), &place.indices)
            .ok_or("it has no such part")?;
        Ok(Some(place.chain(cursor, *flat, &[&[index], rest].concat(), part)))
    }

    fn load(&mut self, cursor: &mut Cursor, place: &Place, ty: Type) -> Result<Value, String> {
        let flat = flattened(cursor.cx, ty).map_or(ty, |(_, flat)| flat);
        if cursor.cx.part_count(flat) > Some(MAX_LOADED) {
            return Err(format!("this op reaches more than {MAX_LOADED} of its descriptors"));
        }
        place.clone().gather(cursor, ty, &mut |cursor, place| self.pointer(cursor, place))
    }
}

/// A constant index must stay one, or the device would need dynamic indexing.
fn folded(cursor: &mut Cursor, kind: OpKind, operands: [Value; 2]) -> Value {
    let are_known = operands.iter().all(|&it| cursor.cx.as_bits(it).is_some());
    let known = are_known.then(|| ops::fold(cursor.cx, kind, &operands, &[], Type::U32));
    known.flatten().unwrap_or_else(|| cursor.op(kind, Type::U32, &operands, &[]))
}
