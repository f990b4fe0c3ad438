//! Refuses what the floats that are not IEEE's can't do: bfloat16, and those of 8, 6 and 4 bits.
//!
//! They can be moved, converted and multiplied as cooperative matrices, and bfloat16 has a dot product.

use crate::Changed;
use crate::support::{error_at_use, functions};
use rustc_hash::FxHashMap;
use spirl_ir::rules::storage::may_store;
use spirl_ir::spv::{FPEncoding, StorageClass};
use spirl_ir::{
    Contents, Context, Error, ErrorKind, Function, Module, OpKind, Provenance, Role, Type, TypeKind,
};

pub fn check_small_floats(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    // A builder's user names `Type::BF16` without making it.
    let has_value = |func: &Function| func.values().any(|value| value.ty == Type::BF16);
    let is_named = || module.provenance() == Provenance::Built && functions(module).any(has_value);
    if !(cx.may_hold(Contents::ENCODED_FLOAT) || is_named()) {
        return Ok(false);
    }
    check_storage(module)?;
    for func in functions(module) {
        for op in func.ops().filter(|&op| computes(func[op].kind)) {
            let (kind, values) = (func[op].kind, func[op].operands.iter().chain(func[op].results()));
            let mut encodings =
                values.filter_map(|&value| cx.float_encoding(scalar_of(cx, func.type_of(cx, value))));
            if let Some(encoding) = encodings.find(|&it| (kind, it) != (OpKind::Dot, FPEncoding::BFloat16KHR))
            {
                let message = format!("`{kind}` can't work on {encoding} floats, which have no arithmetic");
                return Err(func
                    .error_at(cx, op, ErrorKind::Unsupported, message)
                    .with_help("convert them to f32 and back"));
            }
        }
    }
    Ok(false)
}

fn computes(kind: OpKind) -> bool {
    let passes_on = kind.converts() || matches!(kind, OpKind::Select | OpKind::CooperativeMatrixMulAddKHR);
    let compares_lanes = kind.combiner().is_some() || kind == OpKind::GroupNonUniformAllEqual;
    kind.has_row() && !passes_on && (kind.is_float_math() || kind.is(Role::ATOMIC) || compares_lanes)
}

/// The scalar of a vector or a matrix.
fn scalar_of(cx: &Context, ty: Type) -> Type {
    match *cx.type_kind(ty) {
        TypeKind::Matrix { column, .. } => cx.lanes(column).0,
        _ => cx.lanes(ty).0,
    }
}

fn check_storage(module: &Module) -> Result<(), Error> {
    let (cx, mut known) = (&module.cx, FxHashMap::default());
    let variables =
        cx.declared().filter(|&it| cx.global(it).is_variable()).map(|it| (Some(it), cx.global(it).ty));
    let addresses =
        cx.types().filter(|&ty| cx.storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer));
    for (variable, pointer) in variables.chain(addresses.map(|ty| (None, ty))) {
        let Some((storage, held)) = cx.as_pointer(pointer) else { continue };
        if let Some(encoding) = encodings_in(cx, held, &mut known)
            .into_iter()
            .find(|&it| !may_store(module.env.api(), it, storage))
        {
            let message =
                format!("{storage} memory can't hold {encoding} floats, as `{}` does", cx.type_name(held));
            let error = match variable {
                Some(variable) => error_at_use(module, variable, ErrorKind::Unsupported, message),
                None => Error::new(ErrorKind::Unsupported, message),
            };
            return Err(error.with_help("keep their bits in integers, or convert them"));
        }
    }
    Ok(())
}

fn encodings_in(cx: &Context, ty: Type, known: &mut FxHashMap<Type, Vec<FPEncoding>>) -> Vec<FPEncoding> {
    if let Some(found) = known.get(&ty) {
        return found.clone();
    }
    let mut found = Vec::from_iter(cx.float_encoding(ty));
    if cx.holds(ty, Contents::GENERIC) {
        cx.for_each_inner_type(cx.type_kind(ty), |inner| found.extend(encodings_in(cx, inner, known)));
    }
    found.sort_unstable();
    found.dedup();
    known.entry(ty).or_insert(found).clone()
}
