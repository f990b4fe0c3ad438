//! Gives a variable without a layout a twin that has other scalars, and converts at each access.
//!
//! Workgroup floats that take atomics become words. Inputs and outputs of 16 bits get 32, at the same locations.

use super::lacks::Lacks;
use super::{atomics, refuse, replace_in_interfaces};
use crate::support::{Expansion, Synth};
use rustc_hash::FxHashMap;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Error, GlobalKind, Module, OpData, OpKind, Role, Type, TypeKind, Value};

/// The twin of each variable.
pub(super) struct Twins(FxHashMap<Value, Value>);

impl Twins {
    pub fn declare(module: &mut Module, variables: &[Value]) -> Self {
        let mut twins = FxHashMap::default();
        for &old in variables {
            let (global, cx) = (module.cx.global(old).clone(), &mut module.cx);
            let Some((storage, held)) = cx.as_pointer(global.ty) else { continue };
            let held = twin_type(cx, held, storage, &mut FxHashMap::default());
            // Workgroup memory can only start as zero.
            let initializer = global.kind.operands().first().map(|_| cx.null(held));
            let ty = cx.pointer_type(storage, held);
            let new = cx.declare(ty, GlobalKind::Variable { initializer });
            (cx.declared_mut(new).name, cx.declared_mut(new).decorations) = (global.name, global.decorations);
            replace_in_interfaces(module, old, new);
            twins.insert(old, new);
        }
        Self(twins)
    }

    pub fn expand(&self, s: &Synth, op: &OpData, lacks: &Lacks) -> Expansion {
        let path = s.look(|func, cx| func.path(cx, op.operands[0]));
        let (Some(&twin), Some(indices)) = (self.0.get(&path.root), path.indices) else {
            return refuse(s, "its pointer does not lead straight into its variable");
        };
        let (mut operands, pointer) = (op.operands.clone(), s.chain(twin, &indices));
        operands[0] = pointer;
        match op.kind {
            kind if kind.is(Role::ATOMIC) && s.width(s.pointee(pointer)) == 32 => {
                let word = matches!(s.pointee(pointer), Type::U32);
                Ok(if word {
                    atomics::on_word(s, op, pointer, lacks)
                } else {
                    s.rewrite(kind, &operands, &[])
                })
            }
            OpKind::Store => {
                operands[1] = converted(s, operands[1], s.pointee(pointer))?;
                s.set_operands(&operands);
                Ok(None)
            }
            OpKind::Load
            | OpKind::InterpolateAtCentroid
            | OpKind::InterpolateAtSample
            | OpKind::InterpolateAtOffset => {
                let value = s.piece(op.kind, s.pointee(pointer), &operands, &s.literals(op));
                converted(s, value, s.result_type()).map(Some)
            }
            kind => Ok(s.rewrite(kind, &operands, &s.literals(op))),
        }
    }
}

fn twin_type(cx: &mut Context, ty: Type, storage: StorageClass, known: &mut FxHashMap<Type, Type>) -> Type {
    let is_shared = storage == StorageClass::Workgroup;
    if let Some(&twin) = known.get(&ty) {
        return twin;
    }
    let data = cx.type_data(ty).clone();
    let mut kind = data.kind.clone();
    match &mut kind {
        _ if ty == Type::F32 && is_shared => return Type::U32,
        _ if ty == Type::F16 && !is_shared => return Type::F32,
        &mut TypeKind::Int { width: 16, signed } if !is_shared => {
            return if signed { Type::I32 } else { Type::U32 };
        }
        &mut TypeKind::Matrix { column, count } if is_shared && cx.lanes(column).0 == Type::F32 => {
            let column = twin_type(cx, column, storage, known);
            return cx.array_type(column, count);
        }
        TypeKind::Vector { element: part, .. }
        | TypeKind::Matrix { column: part, .. }
        | TypeKind::Array { element: part, .. } => *part = twin_type(cx, *part, storage, known),
        TypeKind::Struct { members } => {
            members.iter_mut().for_each(|member| member.ty = twin_type(cx, member.ty, storage, known));
        }
        _ => {}
    }
    let twin = match kind {
        kind if kind == data.kind => ty,
        TypeKind::Struct { members } => {
            let twin = cx.declare_struct(data.name, data.decorations);
            cx.define_struct(twin, members);
            twin
        }
        kind => cx.intern_decorated_type(kind, data.decorations),
    };
    *known.entry(ty).or_insert(twin)
}

/// A value as its twin, or the other way round.
fn converted(s: &Synth, value: Value, ty: Type) -> Result<Value, Error> {
    Ok(match s.kind_of(s.lanes(ty).0) {
        _ if s.ty(value) == ty => value,
        TypeKind::Float { width } if width != s.width(s.ty(value)) => s.op(OpKind::FConvert, ty, &[value]),
        TypeKind::Float { .. } => s.cast(value, ty),
        TypeKind::Int { signed: true, .. } => s.sign_extend(value, ty),
        TypeKind::Int { .. } => s.zero_extend(value, ty),
        _ => {
            let Some(count) = s.cx(|cx| cx.part_count(ty)) else {
                return refuse(s, "the length of an array is not known");
            };
            s.spend(count)?;
            let parts = (0..count).map(|at| converted(s, s.part(value, at), s.part_type(ty, at)));
            s.construct(ty, &parts.collect::<Result<Vec<_>, _>>()?)
        }
    })
}
