//! Decides whether two types from different modules are the same, and makes their structs one.
//!
//! Structs match by layout, decorations and the types of their members. Names make no difference.

use rustc_hash::FxHashSet;
use spirl_ir::analysis::Substitutes;
use spirl_ir::{Context, Decorations, GlobalKind, ImageType, Type, TypeKind, Value};

/// Makes `second` the same as `first`, or changes nothing and gives the innermost types that differ.
pub(super) fn unify(
    cx: &Context,
    substitutes: &mut Substitutes,
    first: Type,
    second: Type,
) -> Result<(), [Type; 2]> {
    let (mut pending, mut assumed, mut structs) = (vec![[first, second]], FxHashSet::default(), Vec::new());
    while let Some(pair) = pending.pop() {
        let pair @ [a, b] = pair.map(|ty| substitutes.ty(ty));
        if a == b || !assumed.insert(pair) {
            continue;
        }
        if !are_alike(cx, substitutes, a, b) {
            return Err(pair);
        }
        let [mut first, mut second] = [Vec::new(), Vec::new()];
        cx.for_each_inner_type(cx.type_kind(a), |inner| first.push(inner));
        cx.for_each_inner_type(cx.type_kind(b), |inner| second.push(inner));
        pending.extend(first.into_iter().zip(second).rev().map(<[Type; 2]>::from));
        structs.extend(matches!(cx.type_kind(a), TypeKind::Struct { .. }).then_some(pair));
    }
    for [a, b] in structs {
        let [a, b] = [a, b].map(|ty| substitutes.ty(ty));
        substitutes.structs.extend((a != b).then_some((b, a)));
    }
    Ok(())
}

/// Whether two lists have the same decorations, in any order.
pub(super) fn are_same_decorations(cx: &Context, a: Decorations, b: Decorations) -> bool {
    let (a, b) = (cx.decorations(a), cx.decorations(b));
    a.iter().all(|one| b.contains(one)) && b.iter().all(|one| a.contains(one))
}

/// Whether two types are the same but for the types inside them.
fn are_alike(cx: &Context, substitutes: &Substitutes, a: Type, b: Type) -> bool {
    let is_same = |a: Value, b: Value| {
        let are_types = [a, b].iter().all(|&value| matches!(cx.global(value).kind, GlobalKind::Type(_)));
        are_types || substitutes.value(a) == substitutes.value(b)
    };
    let have_same_shape = match (cx.type_kind(a), cx.type_kind(b)) {
        (TypeKind::Vector { count: a, .. }, TypeKind::Vector { count: b, .. })
        | (TypeKind::Matrix { count: a, .. }, TypeKind::Matrix { count: b, .. }) => a == b,
        (TypeKind::Array { length: a, stride, .. }, TypeKind::Array { length: b, stride: other, .. }) => {
            is_same(*a, *b) && stride == other
        }
        (TypeKind::RuntimeArray { stride: a, .. }, TypeKind::RuntimeArray { stride: b, .. }) => a == b,
        (
            TypeKind::Pointer { storage: a, stride, .. },
            TypeKind::Pointer { storage: b, stride: other, .. },
        ) => a == b && stride == other,
        (TypeKind::Function { params: a, .. }, TypeKind::Function { params: b, .. }) => a.len() == b.len(),
        (TypeKind::Image(a), TypeKind::Image(b)) => *a == ImageType { texel: a.texel, ..*b },
        (TypeKind::SampledImage { .. }, TypeKind::SampledImage { .. }) => true,
        (TypeKind::Struct { members: a }, TypeKind::Struct { members: b }) => {
            let mut pairs = a.iter().zip(b);
            a.len() == b.len()
                && pairs.all(|(a, b)| {
                    a.offset == b.offset && are_same_decorations(cx, a.decorations, b.decorations)
                })
        }
        (
            TypeKind::Generic { opcode, operands: a, literals },
            TypeKind::Generic { opcode: other, operands: b, literals: words },
        ) => {
            (opcode, literals, a.len()) == (other, words, b.len())
                && a.iter().zip(b).all(|(&a, &b)| is_same(a, b))
        }
        (a, b) => a == b,
    };
    have_same_shape && are_same_decorations(cx, cx.type_data(a).decorations, cx.type_data(b).decorations)
}
