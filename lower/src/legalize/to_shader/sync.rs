//! Gives barriers, atomics and group ops the forms that a shader has.

use super::formula::Term;
use super::workgroups::{ASYNC_COPY, WAIT, Workgroup, barrier};
use crate::support::{Expansion, Synth};
use spirl_ir::spv::{GroupOperation, MemorySemantics, Opcode, Scope};
use spirl_ir::{Context, Error, ErrorKind, Func, Module, OpData, OpKind, Role, Type, Value};

const SET_FLAG: OpKind = OpKind::core(Opcode::AtomicFlagTestAndSet);
const CLEAR_FLAG: OpKind = OpKind::core(Opcode::AtomicFlagClear);

/// A kernel's op, the one that does it for a subgroup, and the one that combines two values.
const GROUP_OPS: &[(Opcode, OpKind, OpKind)] = &[
    (Opcode::GroupAll, OpKind::GroupNonUniformAll, OpKind::UMin),
    (Opcode::GroupAny, OpKind::GroupNonUniformAny, OpKind::UMax),
    (Opcode::GroupIAdd, OpKind::GroupNonUniformIAdd, OpKind::IAdd),
    (Opcode::GroupFAdd, OpKind::GroupNonUniformFAdd, OpKind::FAdd),
    (Opcode::GroupFMin, OpKind::GroupNonUniformFMin, OpKind::NMin),
    (Opcode::GroupFMax, OpKind::GroupNonUniformFMax, OpKind::NMax),
    (Opcode::GroupUMin, OpKind::GroupNonUniformUMin, OpKind::UMin),
    (Opcode::GroupUMax, OpKind::GroupNonUniformUMax, OpKind::UMax),
    (Opcode::GroupSMin, OpKind::GroupNonUniformSMin, OpKind::SMin),
    (Opcode::GroupSMax, OpKind::GroupNonUniformSMax, OpKind::SMax),
    (Opcode::GroupBroadcast, OpKind::GroupNonUniformShuffle, OpKind::CopyObject),
];

fn group_op(kind: OpKind) -> Option<(OpKind, OpKind)> {
    GROUP_OPS.iter().find(|row| OpKind::core(row.0) == kind).map(|row| (row.1, row.2))
}

pub fn is_about_others(kind: OpKind) -> bool {
    kind.is(Role::ATOMIC.or(Role::BARRIER))
        || group_op(kind).is_some()
        || matches!(kind, WAIT | ASYNC_COPY | SET_FLAG | CLEAR_FLAG)
}

/// Whether an op may make one invocation's stores to a buffer visible to another.
pub fn orders_buffers(cx: &Context, op: &OpData) -> bool {
    let semantics = op.named("semantics").or(op.named("equal"));
    matches!(op.kind, WAIT | SET_FLAG | CLEAR_FLAG)
        || semantics.is_some_and(|it| {
            cx.as_u32(it)
                .is_none_or(|bits| MemorySemantics(bits).contains(MemorySemantics::CrossWorkgroupMemory))
        })
}

pub fn lower(s: &Synth, op: &OpData, workgroup: &mut Workgroup) -> Expansion {
    let (mut operands, literals) = (op.operands.to_vec(), s.literals(op));
    match (op.kind, group_op(op.kind), &*operands) {
        (_, Some((twin, _)), &[scope, ..]) if s.bits(scope) == Some(Scope::Subgroup.0.into()) => {
            return Ok(s.rewrite(twin, &operands, &literals));
        }
        (_, Some(_), &[_, x, ids]) => {
            return Ok(Some(workgroup.broadcast(Term::new(s, x), Term::new(s, ids))));
        }
        (_, Some((_, kind)), &[_, x]) => {
            let x = Term::new(s, x);
            return Ok(Some(
                match literals.first() {
                    Some(&how) => workgroup.combine(x, kind, GroupOperation(how)),
                    None => workgroup
                        .combine(x.with(s.int(Type::U32, 0)).unless(x, 1), kind, GroupOperation::Reduce)
                        .eq(1),
                }
                .value,
            ));
        }
        (ASYNC_COPY, ..) => return workgroup.copy(s, op),
        (WAIT, ..) => {
            barrier(
                s,
                MemorySemantics(MemorySemantics::WorkgroupMemory.0 | MemorySemantics::UniformMemory.0),
            );
            return Ok(s.erase());
        }
        (SET_FLAG | CLEAR_FLAG, _, &[flag, _, order]) => {
            let [scope, new] =
                [Scope::Device.0, u32::from(op.kind == SET_FLAG)].map(|it| s.int(Type::U32, it.into()));
            let old = s.op(OpKind::AtomicExchange, Type::U32, &[flag, scope, semantics(s, order)?, new]);
            return Ok(if op.kind == SET_FLAG {
                Some(s.compare_to(OpKind::INotEqual, old, 0))
            } else {
                s.erase()
            });
        }
        _ => {}
    }
    let kind = if op.kind == OpKind::core(Opcode::AtomicCompareExchangeWeak) {
        OpKind::AtomicCompareExchange
    } else {
        op.kind
    };
    if !kind.has_row() {
        return s.refuse("Vulkan has nothing like this op");
    }
    for (operand, &name) in operands.iter_mut().zip(kind.operand_names()) {
        match name {
            "semantics" | "equal" | "unequal" => *operand = semantics(s, *operand)?,
            // The atomics of OpenCL C 1.2 hold for the device, though llvm-spirv says the workgroup.
            "scope" => *operand = s.int(Type::U32, Scope::Device.0.into()),
            _ => {}
        }
    }
    Ok(s.rewrite(kind, &operands, &literals))
}

/// Refuses what is left of the group ops, if the target is too old for subgroups.
pub fn refuse_early_subgroups(module: &Module, id: Func) -> Result<(), Error> {
    let (func, is_early) = (&module[id], module.env.api_version() < (1, 1));
    let is_of_subgroup = |kind: OpKind| kind.is_collective() && !kind.is(Role::BARRIER);
    func.ops().find(|&op| is_early && is_of_subgroup(func[op].kind)).map_or(Ok(()), |op| {
        let error = func.error_at(&module.cx, op, ErrorKind::Unsupported, "Vulkan 1.0 has no subgroups");
        Err(error.with_help("compile for vulkan1.1 or later"))
    })
}

fn semantics(s: &Synth, given: Value) -> Result<Value, Error> {
    let Some(bits) = s.bits(given).map(|bits| bits as u32) else {
        return s.refuse("its memory order must be a constant");
    };
    let buffers = if MemorySemantics(bits).contains(MemorySemantics::CrossWorkgroupMemory) {
        MemorySemantics::UniformMemory.0
    } else {
        0
    };
    Ok(s.int(
        Type::U32,
        (bits & !(MemorySemantics::CrossWorkgroupMemory.0 | MemorySemantics::SubgroupMemory.0) | buffers)
            .into(),
    ))
}
