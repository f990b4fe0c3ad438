//! The ops whose row is all that there is to say of them, unless the module has something rare.
//!
//! Most modules have none of it, and then their loads, stores and arithmetic are not looked at.

use super::tables::type_id;
use super::view::IrView;
use crate::grammar::Class;
use crate::spv::{AddressingModel, MemoryModel};
use crate::{Contents, Function, KindSet, Literals, OpData, OpKind, Type};
use spirl_spec::judge::prelude::*;

const ACCESSES: KindSet = KindSet::of(&[OpKind::Load, OpKind::Store, OpKind::CopyMemory]);
const DERIVATIVES: KindSet = KindSet::of(&[
    OpKind::DPdx,
    OpKind::DPdy,
    OpKind::Fwidth,
    OpKind::DPdxFine,
    OpKind::DPdyFine,
    OpKind::FwidthFine,
    OpKind::DPdxCoarse,
    OpKind::DPdyCoarse,
    OpKind::FwidthCoarse,
]);
/// The stages with memory that they can only read or only write, though its class doesn't say so.
const RESTRICTED: Models = Models::MESH_EXT.or(Models::RAYS);

pub(super) struct Suspects {
    pub kinds: KindSet,
    /// The last access with memory operands. Most are like it.
    last: Option<(OpKind, Literals, Type, Option<crate::Value>)>,
}

impl Suspects {
    #[inline]
    pub fn of(view: &IrView) -> Option<Self> {
        let (module, cx) = (view.module, view.cx);
        let has_odd_accesses = module.memory_model() == MemoryModel::Vulkan
            || module.addressing() == AddressingModel::PhysicalStorageBuffer64
            || module.entry_points.iter().any(|entry| Models::of(entry.model).intersects(RESTRICTED));
        let is_cooperative =
            |op| matches!(op, op!(TypeCooperativeMatrixKHR TypeCooperativeMatrixNV TypeVectorIdEXT));
        let has_odd_types = cx.may_hold(Contents::ENCODED_FLOAT)
            || cx.may_hold(Contents::GENERIC) && view.types.rows.iter().any(|row| is_cooperative(row.op));
        let kinds = match (has_odd_types, has_odd_accesses) {
            (true, _) => KindSet::ALL,
            (_, true) => const { ACCESSES.or(DERIVATIVES) },
            _ if module.capabilities().iter().any(|it| matches!(*it, any!(Capability: Float16 Float64))) => {
                DERIVATIVES
            }
            _ => return None,
        };
        Some(Self { kinds, last: None })
    }

    #[inline]
    pub fn include(&mut self, view: &IrView, func: &Function, op: &OpData) -> bool {
        let cx = view.cx;
        let Some(first) = op.operands.first().map(|&first| func.type_of(cx, first)) else { return false };
        if ACCESSES.contains(op.kind) && op.literals() == Literals::NONE {
            return match cx.storage_class(first) {
                Some(StorageClass::Output) => op.kind == OpKind::Load,
                class => matches!(class, Some(any!(StorageClass: HitAttributeKHR ShaderRecordBufferKHR))),
            };
        } else if ACCESSES.contains(op.kind) {
            let scope = op.operands.get(if op.kind == OpKind::Load { 1 } else { 2 }).copied();
            let this = Some((op.kind, op.literals(), first, scope));
            return std::mem::replace(&mut self.last, this) != this;
        }
        let result = op.result().map_or(Type::VOID, |result| func[result].ty);
        let odd = Holds::COOPERATIVE_MATRIX | Holds::COOPERATIVE_VECTOR | Holds::BFLOAT16 | Holds::FLOAT8;
        let is_odd =
            |ty| cx.holds(ty, Contents::GENERIC | Contents::ENCODED_FLOAT) && view.holds(type_id(ty), odd);
        let computes =
            || !op.kind.is_control() && op.kind.instruction().is_some_and(|it| it.class != Class::Function);
        DERIVATIVES.contains(op.kind) && cx.lanes(result).0 != Type::F32
            || op.kind == OpKind::CooperativeMatrixStoreKHR
            || (is_odd(first) || is_odd(result)) && computes()
    }
}
