//! The shape of one type, whose parts have been checked.

use super::{invalid, operands, require};
use crate::spv::{Capability, Opcode};
use crate::{Context, Error, ErrorKind, GlobalKind, MAX_TYPE_DEPTH, Module, Type, TypeKind, Value, grammar};

/// The most lanes of a vector, under the capabilities that lift SPIR-V's own limit.
const MAX_LONG_VECTOR: u32 = 1 << 16;

/// Checks one type, but not those that it names.
pub fn check(module: &Module, ty: Type) -> Result<(), Error> {
    let cx = &module.cx;
    check_depth(cx, ty)?;
    check_shape(module, cx.type_kind(ty)).map_err(|error| {
        invalid(format_args!("`{}` is not a valid type: {}", cx.type_name(ty), error.message()))
    })
}

/// Whether there can be values of this type.
pub(super) fn has_values(cx: &Context, ty: Type) -> bool {
    !matches!(cx.type_kind(ty), TypeKind::Void | TypeKind::Function { .. })
}

/// Whether it is a number of any width or encoding.
pub(super) fn is_number(cx: &Context, ty: Type) -> bool {
    is_float(cx, ty)
        || matches!(
            cx.type_kind(ty),
            TypeKind::Int { .. } | TypeKind::Generic { opcode: Opcode::TypeInt, .. }
        )
}

/// The width of a number of a generic type.
pub(super) fn generic_width(cx: &Context, ty: Type) -> Option<u32> {
    match *cx.type_kind(ty) {
        TypeKind::Generic { opcode: Opcode::TypeInt | Opcode::TypeFloat, literals, .. } => {
            cx.literals(literals).first().copied()
        }
        _ => None,
    }
}

fn is_float(cx: &Context, ty: Type) -> bool {
    matches!(cx.type_kind(ty), TypeKind::Float { .. } | TypeKind::Generic { opcode: Opcode::TypeFloat, .. })
}

/// The struct that a type points to. Structs may point to themselves, so nothing recurses that way.
pub(super) fn pointed_struct(cx: &Context, ty: Type) -> Option<Type> {
    let (_, pointee) = cx.as_pointer(ty)?;
    matches!(cx.type_kind(pointee), TypeKind::Struct { .. }).then_some(pointee)
}

fn check_depth(cx: &Context, ty: Type) -> Result<(), Error> {
    let data = cx.type_data(ty);
    if data.depth > MAX_TYPE_DEPTH {
        return Err(Error::new(ErrorKind::Limit, format!("types nest more than {MAX_TYPE_DEPTH} deep")));
    }
    let mut is_stale = false;
    if pointed_struct(cx, ty).is_none() {
        cx.for_each_inner_type(&data.kind, |inner| is_stale |= cx.type_data(inner).depth >= data.depth);
    }
    require!(!is_stale, "`{}` was made before a struct that it holds had its members", cx.type_name(ty));
    Ok(())
}

fn check_shape(module: &Module, kind: &TypeKind) -> Result<(), Error> {
    let cx = &module.cx;
    let holds = |inner: Type| {
        require!(has_values(cx, inner), "there are no values of `{}`", cx.type_name(inner));
        Ok::<(), Error>(())
    };
    match *kind {
        TypeKind::Void | TypeKind::Bool | TypeKind::Sampler => {}
        TypeKind::Int { width, .. } => {
            require!(matches!(width, 8 | 16 | 32 | 64), "an integer has 8, 16, 32 or 64 bits");
        }
        TypeKind::Float { width } => {
            require!(matches!(width, 16 | 32 | 64), "a float has 16, 32 or 64 bits");
        }
        TypeKind::Vector { element, count } => {
            let is_scalar =
                element == Type::BOOL || is_number(cx, element) || cx.storage_class(element).is_some();
            require!(is_scalar, "a vector holds scalars");
            let lifts =
                [Capability::LongVectorEXT, Capability::VectorAnyINTEL, Capability::VectorComputeINTEL];
            let is_long = || {
                (1..=MAX_LONG_VECTOR).contains(&count)
                    && lifts.iter().any(|it| module.capabilities.contains(it))
            };
            require!(matches!(count, 2 | 3 | 4 | 8 | 16) || is_long(), "a vector has 2, 3, 4, 8 or 16 lanes");
        }
        TypeKind::Matrix { column, count } => {
            let (element, rows) = cx.lanes(column);
            require!(rows > 1 && is_float(cx, element), "a matrix's columns are vectors of floats");
            require!(matches!(count, 2..=4), "a matrix has 2, 3 or 4 columns");
        }
        TypeKind::Array { element, length, .. } => {
            holds(element)?;
            check_length(cx, length)?;
        }
        TypeKind::RuntimeArray { element, .. } => holds(element)?,
        TypeKind::Struct { ref members } => members.iter().try_for_each(|member| holds(member.ty))?,
        TypeKind::Pointer { storage, .. } => {
            require!(storage.enumerant().is_some(), "{storage} is not a known storage class");
        }
        TypeKind::Function { result, ref params } => {
            params.iter().copied().chain((result != Type::VOID).then_some(result)).try_for_each(holds)?;
        }
        TypeKind::Image(image) => {
            require!(image.texel == Type::VOID || is_number(cx, image.texel), "a texel is a number or void");
            require!(image.depth <= 2 && image.sampled <= 2, "`Depth` and `Sampled` are 0, 1 or 2");
            let is_known = image.dim.enumerant().is_some()
                && image.format.enumerant().is_some()
                && image.access.is_none_or(|access| access.enumerant().is_some());
            require!(is_known, "its dimension, format or access is not a known one");
        }
        TypeKind::SampledImage { image } => {
            require!(matches!(cx.type_kind(image), TypeKind::Image(_)), "it must hold an image");
        }
        TypeKind::Generic { opcode, ref operands, literals } => {
            check_generic(cx, opcode, operands, cx.literals(literals))?
        }
    }
    Ok(())
}

fn check_length(cx: &Context, length: Value) -> Result<(), Error> {
    let global = cx.global(length);
    let is_constant =
        matches!(global.kind, GlobalKind::Scalar(_) | GlobalKind::Spec(_) | GlobalKind::Generic { .. });
    let (true, &TypeKind::Int { width, signed }) = (is_constant, cx.type_kind(global.ty)) else {
        return Err(invalid(format_args!("an array's length is an integer constant")));
    };
    let is_positive = |bits: u64| bits != 0 && !(signed && bits >> (width - 1) != 0);
    require!(cx.as_bits(length).is_none_or(is_positive), "an array has at least one element");
    Ok(())
}

fn check_generic(cx: &Context, opcode: Opcode, values: &[Value], literals: &[u32]) -> Result<(), Error> {
    let instruction =
        grammar::instruction(opcode).filter(|it| it.has_result && it.name.starts_with("OpType"));
    let instruction = instruction.ok_or_else(|| invalid(format_args!("`{opcode}` declares no type")))?;
    operands::check(cx, instruction.name, instruction.operands, values, literals)?;
    let has_own_form = match (opcode, literals) {
        (Opcode::TypeInt, &[width, _]) => matches!(width, 8 | 16 | 32 | 64),
        (Opcode::TypeFloat, &[width]) => matches!(width, 16 | 32 | 64),
        (Opcode::TypeFloat | Opcode::TypeOpaque, _) => false,
        _ => opcode <= Opcode::TypeFunction,
    };
    require!(!has_own_form, "the IR has a form of its own for it");
    if let (Opcode::TypeInt | Opcode::TypeFloat, &[width, ..]) = (opcode, literals) {
        require!(width > 0, "a number has at least one bit");
    }
    Ok(())
}
