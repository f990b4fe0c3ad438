//! Gives each op that only HLSL's compilers write a form that verifies.
//!
//! ```text
//! call @f(@tile)                 =>    call @f(call @stand_in(@tile))
//! interpolate_at_centroid %v     =>    interpolate_at_centroid (call @stand_in(%v))
//! ```
//!
//! A stand-in is an import that gives the pointer that is wanted, so passes assume nothing of it. The module
//! need not verify, and what is not understood here is left for the verifier to refuse.

use super::offsets;
use super::pointer_types::{can_stand_for, follow};
use crate::support::{functions, lane_width};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::marks::Marks;
use spirl_ir::spv::{Decoration, LinkageType, StorageClass};
use spirl_ir::{Attribute, Context, Function, Module, Op, OpData, OpKind, Type, TypeKind, Value};

#[derive(Default)]
pub(super) struct StandIns {
    /// By what each takes and gives.
    imports: FxHashMap<(Type, Type), Value>,
    has_offsets: bool,
}

/// An operand that is not the pointer that its op takes.
struct Misfit {
    position: usize,
    /// The type to load through it first, if what it points to is only a copy.
    loaded: Option<Type>,
    wanted: (StorageClass, Type),
}

pub(super) fn interpolates(kind: OpKind) -> bool {
    matches!(kind, OpKind::InterpolateAtCentroid | OpKind::InterpolateAtSample | OpKind::InterpolateAtOffset)
}

#[inline]
pub(super) fn has_copied_image(module: &Module) -> bool {
    functions(module).filter(|func| func.may_have(OpKind::ImageTexelPointer)).any(|func| {
        func.ops_of(|kind| kind == OpKind::ImageTexelPointer)
            .any(|(_, op)| !misfits(&module.cx, func, op).is_empty())
    })
}

impl StandIns {
    pub fn insert(module: &mut Module) -> Self {
        let mut this = Self::default();
        for id in module.funcs().to_vec() {
            module[id].resolve_aliases();
            for op in module[id].ops().collect::<Vec<_>>() {
                let (func, cx) = module.edit(id);
                follow(func, cx, op);
                copy_for_conversion(func, cx, op);
                this.has_offsets |= offsets::loosen(func, cx, op);
                for Misfit { position, loaded, wanted: (storage, held) } in misfits(cx, func, &func[op]) {
                    let (func, cx) = module.edit(id);
                    let (operand, wanted) = (func[op].operands[position], cx.pointer_type(storage, held));
                    let given = loaded.unwrap_or(func.type_of(cx, operand));
                    let import = this.import(module, given, wanted);
                    let (func, cx) = module.edit(id);
                    let mut cursor = Cursor::before(func, cx, op);
                    let operand = loaded.map_or(operand, |ty| cursor.op(OpKind::Load, ty, &[operand], &[]));
                    let pointer = cursor.op(OpKind::FunctionCall, wanted, &[import, operand], &[]);
                    func.operands_mut(op)[position] = pointer;
                }
            }
        }
        this
    }

    fn import(&mut self, module: &mut Module, given: Type, wanted: Type) -> Value {
        *self.imports.entry((given, wanted)).or_insert_with(|| {
            let id = module.add_function(&[given], wanted);
            let linkage = Attribute::new(Decoration::LinkageAttributes, &[0, LinkageType::Import.0]);
            let decorations = module.cx.intern_decorations(&[linkage]);
            module[id].set_decorations(decorations);
            module[id].value()
        })
    }

    pub fn are_needed(&self) -> bool {
        self.has_offsets || !self.imports.is_empty()
    }

    pub fn has(&self, callee: Value) -> bool {
        self.imports.values().any(|&import| import == callee)
    }

    /// What an op passes to a stand-in, if it calls one.
    pub fn argument(&self, op: &OpData) -> Option<Value> {
        op.as_call().filter(|&(callee, _)| self.has(callee))?.1.first().copied()
    }

    /// Removes those that stand for a pointer of another class, once the calls that took them are inlined.
    pub fn restore_classes(&self, module: &mut Module) {
        for id in module.funcs().to_vec() {
            let (func, cx) = module.edit(id);
            Cursor::new(func, cx).rewrite(|cursor, op| {
                follow(cursor.func, cursor.cx, op);
                self.argument(&cursor.func[op])
                    .filter(|&it| cursor.cx.as_pointer(cursor.type_of(it)).is_some())
            });
            func.resolve_aliases();
        }
    }
}

fn misfits(cx: &Context, func: &Function, op: &OpData) -> Vec<Misfit> {
    let Some(first) = op.operands.first().map(|&first| func.type_of(cx, first)) else { return Vec::new() };
    let copied = |home| {
        let (loaded, held) = match cx.as_pointer(first) {
            Some((StorageClass::Function | StorageClass::Private, held)) => (Some(held), held),
            Some(_) => return None,
            None => (None, first),
        };
        Some(Misfit { position: 0, loaded, wanted: (home, held) })
    };
    match (op.kind, cx.type_kind(first)) {
        (OpKind::ImageTexelPointer, TypeKind::Pointer { .. }) => {
            Vec::from_iter(copied(StorageClass::UniformConstant))
        }
        (kind, _) if interpolates(kind) => Vec::from_iter(copied(StorageClass::Input)),
        (OpKind::FunctionCall, TypeKind::Function { params, .. }) => {
            let misfit = |((position, &argument), &param): ((usize, &Value), &Type)| {
                let wanted =
                    cx.as_pointer(param).filter(|_| can_stand_for(cx, func.type_of(cx, argument), param))?;
                Some(Misfit { position, loaded: None, wanted })
            };
            op.operands.iter().enumerate().skip(1).zip(params).filter_map(misfit).collect()
        }
        _ => Vec::new(),
    }
}

/// A conversion to the same width can only mean the same bits.
fn copy_for_conversion(func: &mut Function, cx: &mut Context, op: Op) {
    let data = &func[op];
    if let (OpKind::FConvert | OpKind::UConvert | OpKind::SConvert, &[value], Some(result)) =
        (data.kind, &data.operands[..], data.result())
    {
        let (from, to) = (func.type_of(cx, value), func[result].ty);
        let is_int = |ty| matches!(cx.type_kind(cx.lanes(ty).0), TypeKind::Int { .. });
        let kind = match data.kind {
            OpKind::FConvert if from == to && lane_width(cx, to).is_some() && !is_int(to) => {
                OpKind::CopyObject
            }
            OpKind::FConvert => return,
            _ if !is_int(from) || !is_int(to) || lane_width(cx, from) != lane_width(cx, to) => return,
            _ if from == to => OpKind::CopyObject,
            _ => OpKind::Bitcast,
        };
        func.rewrite(op, kind, [value][..].into(), func[op].literals());
        // Nothing is rounded, so a mark that says how has no place.
        Marks::of_op(func, op).licences(cx).put_on(func, op);
    }
}
