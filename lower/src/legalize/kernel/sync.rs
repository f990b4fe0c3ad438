//! Says in OpenCL's terms how accesses are ordered: scopes, semantics and memory operands.

use crate::Changed;
use crate::support::{Synth, expand, expand_where, first_mask_length, load_and_store};
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{MemoryAccess, MemorySemantics, Scope, StorageClass};
use spirl_ir::{Api, Error, KindSet, Literals, Module, OpData, OpKind, Operands, Role, Type, TypeKind};

const ORDERING: Role = Role::ATOMIC.or(Role::BARRIER);
const ORDERS: MemorySemantics = MemorySemantics(
    MemorySemantics::Acquire.0
        | MemorySemantics::Release.0
        | MemorySemantics::AcquireRelease.0
        | MemorySemantics::SequentiallyConsistent.0,
);
const MEMORIES: MemorySemantics = MemorySemantics(
    MemorySemantics::WorkgroupMemory.0
        | MemorySemantics::CrossWorkgroupMemory.0
        | MemorySemantics::ImageMemory.0,
);

/// From a shader's terms to a kernel's.
pub fn lower_ordering(module: &mut Module) -> Result<(), Error> {
    // The two sides of a copy may come to have different layouts.
    expand(module, &const { KindSet::of(&[OpKind::CopyMemory]) }, |s, op| Ok(load_and_store(s, op)))?;
    let has_mask =
        |op: &OpData| matches!(op.kind, OpKind::Load | OpKind::Store) && op.literals() != Literals::NONE;
    expand_where(
        module,
        &KindSet::ALL,
        |_, _, op| has_mask(op) || op.kind.is(ORDERING),
        |s, op| {
            if has_mask(op) {
                return Ok(lower_memory_operands(s, op));
            }
            let operands = map_words(s, op, |operand, word| match (operand.kind, Scope(word)) {
                (OperandKind::IdScope, Scope::QueueFamily) => Scope::Device.0,
                (OperandKind::IdScope, Scope::Invocation) => Scope::Workgroup.0,
                (OperandKind::IdScope, _) => word,
                _ => {
                    let global = if MemorySemantics(word).contains(MemorySemantics::UniformMemory) {
                        MemorySemantics::CrossWorkgroupMemory
                    } else {
                        MemorySemantics::None
                    };
                    (global
                        | MemorySemantics(word)
                            & (ORDERS
                                | MemorySemantics::WorkgroupMemory
                                | MemorySemantics::CrossWorkgroupMemory))
                        .0
                }
            })?;
            s.set_operands(&operands);
            Ok(None)
        },
    )
    .map(drop)
}

/// A kernel has no private accesses. One that must reach other workgroups becomes volatile.
fn lower_memory_operands(s: &Synth, op: &OpData) -> Option<spirl_ir::Value> {
    let mut literals = s.literals(op);
    literals.truncate(first_mask_length(&literals));
    let is_coherent = MemoryAccess(literals[0])
        .intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible);
    literals[0] &= (MemoryAccess::Volatile | MemoryAccess::Aligned | MemoryAccess::Nontemporal).0;
    literals[0] |= if is_coherent { MemoryAccess::Volatile.0 } else { 0 };
    let fixed = s.cx(|cx| op.access_scopes(cx)).start;
    s.rewrite(op.kind, &op.operands[..fixed], if literals == [0] { &[] } else { &literals })
}

/// The op's operands, with other words for its scopes and semantics.
fn map_words(
    s: &Synth,
    op: &OpData,
    mut map: impl FnMut(&spirl_ir::grammar::Operand, u32) -> u32,
) -> Result<Operands, Error> {
    let mut operands = op.operands.clone();
    for (value, operand) in operands.iter_mut().zip(op.kind.instruction().map_or(&[][..], |it| it.operands)) {
        if matches!(operand.kind, OperandKind::IdScope | OperandKind::IdMemorySemantics) {
            let Some(word) = s.cx(|cx| cx.as_u32(*value)) else {
                return s.refuse("scopes and semantics must be constants");
            };
            *value = s.int(Type::U32, map(operand, word).into());
        }
    }
    Ok(operands)
}

/// OpenCL 1.2 has one barrier, which is across a workgroup and sequentially consistent, and only relaxed atomics
/// across the device. So an atomic's order comes from barriers around it.
pub fn order_as_in_1_2(module: &mut Module) -> Result<Changed, Error> {
    if module.env.api() != Api::OpenCl || module.env.api_version() >= (2, 0) {
        return Ok(false);
    }
    expand_where(
        module,
        &const { KindSet::with_role(ORDERING) },
        |_, _, op| op.kind.is(ORDERING),
        |s, op| {
            let (pointer, mut asked) = (op.pointer(), MemorySemantics::None);
            if op.named("execution").is_some_and(|scope| s.bits(scope) != Some(Scope::Workgroup.0.into())) {
                return s.refuse("OpenCL 1.2 has no subgroups");
            }
            let mut operands = map_words(s, op, |operand, word| match (operand.kind, pointer) {
                (OperandKind::IdScope, Some(_)) => Scope::Device.0,
                (OperandKind::IdScope, None) => Scope::Workgroup.0,
                _ => {
                    asked |= MemorySemantics(word);
                    (MemorySemantics(word) & MEMORIES
                        | if pointer.is_some() {
                            MemorySemantics::None
                        } else {
                            MemorySemantics::SequentiallyConsistent
                        })
                    .0
                }
            })?;
            let Some(pointer) = pointer else { return Ok(s.rewrite(op.kind, &operands, &[])) };
            let own = if s.storage(pointer) == Some(StorageClass::Workgroup) {
                MemorySemantics::WorkgroupMemory
            } else {
                MemorySemantics::CrossWorkgroupMemory
            };
            let words =
                [Scope::Workgroup.0, (MemorySemantics::SequentiallyConsistent | own | asked & MEMORIES).0];
            let fence =
                || s.effect(OpKind::MemoryBarrier, &words.map(|word| s.int(Type::U32, word.into())), &[]);
            asked.intersects(ORDERS.without(MemorySemantics::Acquire)).then(fence);
            asked.intersects(ORDERS.without(MemorySemantics::Release)).then(|| s.after(fence));
            // It has no atomic loads and stores either, but it can exchange, and it can set no bits.
            let held = s.pointee(pointer);
            let kind = match op.kind {
                OpKind::AtomicStore => {
                    s.edit(|cursor, id| cursor.func.add_result(id, held));
                    OpKind::AtomicExchange
                }
                OpKind::AtomicLoad if matches!(s.kind_of(held), TypeKind::Int { .. }) => {
                    operands.push(s.int(held, 0));
                    OpKind::AtomicOr
                }
                kind => kind,
            };
            Ok(s.rewrite(kind, &operands, &[]))
        },
    )
}
