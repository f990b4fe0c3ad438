//! Instructions on subgroups and workgroups.

use crate::grammar::Class;
use crate::spv::{GroupOperation, Scope};

use super::prelude::*;
use super::scopes;

const BALLOT: Shape = U32.vec(4);

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (op, value) = (inst.op, inst.arg(1));
    if is!(inst, ReadClockKHR) {
        return clock(m, inst);
    }
    let is_scoped = inst.class == Class::NonUniform
        && !is!(inst, GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR GroupNonUniformPartitionEXT)
        || is!(inst, GroupNonUniformRotateKHR);
    if is_scoped {
        scopes::execution(m, inst, inst.arg(0))?;
        let operands = inst.args_from(if is!(inst, GroupNonUniformBroadcastFirst GroupNonUniformAllEqual) {
            1
        } else {
            inst.args.len()
        });
        let mut types = operands.iter().map(|&operand| m.type_of(operand)).chain([inst.ty]);
        ensure!(
            !types.any(|ty| m.holds(ty, Holds::BFLOAT16 | Holds::FLOAT8)),
            "{op} can't work on bfloat16 or 8-bit floats"
        );
    }
    match op {
        op!(GroupNonUniformBroadcastFirst) => passes(m, inst, SCALAR, value),
        op!(GroupNonUniformBroadcast GroupNonUniformShuffle GroupNonUniformShuffleXor GroupNonUniformShuffleUp
            GroupNonUniformShuffleDown GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap GroupNonUniformRotateKHR) =>
        {
            passes(m, inst, SCALAR, value)?;
            let is_fixed = is!(inst, GroupNonUniformBroadcast GroupNonUniformQuadBroadcast)
                && m.version() < Version::V1_5
                || is!(inst, GroupNonUniformQuadSwap);
            if is_fixed { m.constant_is(inst.arg(2), UINT) } else { m.value_is(inst.arg(2), UINT) }?;
            let Some(&size) = inst.args.get(3) else { return Ok(()) };
            m.constant_is(size, UINT)?;
            ensure!(
                m.constant(size).is_none_or(u64::is_power_of_two),
                "the cluster size %{size} must be a power of two"
            );
            Ok(())
        }
        op!(GroupNonUniformBallotBitCount) => {
            m.result_is(inst, UINT)?;
            ensure!(!m.is_vulkan() || value <= GroupOperation::ExclusiveScan.0,
                ["OpGroupNonUniformBallotBitCount-04685"]
                "in Vulkan, bits are counted by Reduce, InclusiveScan or ExclusiveScan");
            m.value_is(inst.arg(2), BALLOT)
        }
        op!(GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSMin GroupNonUniformSMax GroupNonUniformBitwiseAnd
            GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor) => reduction(m, inst, INT),
        op!(GroupNonUniformUMin GroupNonUniformUMax) => reduction(m, inst, UINT),
        op!(GroupNonUniformFAdd GroupNonUniformFMul GroupNonUniformFMin GroupNonUniformFMax) => {
            reduction(m, inst, FLOAT)
        }
        op!(GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor) => {
            reduction(m, inst, BOOL)
        }
        op!(GroupIAdd GroupUMin GroupSMin GroupUMax GroupSMax) => passes(m, inst, INT, inst.arg(2)),
        op!(GroupFAdd GroupFMin GroupFMax) => passes(m, inst, FLOAT, inst.arg(2)),
        op!(GroupBroadcast) => {
            let id = inst.arg(2);
            advise!(
                m,
                inst,
                (1..=3).any(|lanes| m.fits(m.type_of(id), INT.vec(lanes))),
                "%{id} must be an integer, or a vector of 2 or 3"
            );
            passes(m, inst, SCALAR, value)
        }
        op!(GroupAsyncCopy) => async_copy(m, inst),
        _ => super::signatures::check(m, inst),
    }
}

/// An instruction whose result is of the type of `value`.
fn passes(m: &impl View, inst: &Inst, shape: Shape, value: u32) -> Verdict {
    m.result_is(inst, shape.or_vector())?;
    m.value_has_type(value, inst.ty)
}

fn reduction(m: &impl View, inst: &Inst, shape: Shape) -> Verdict {
    passes(m, inst, shape, inst.arg(2))?;
    let operation = GroupOperation(inst.arg(1));
    match (inst.args.get(3), operation.0 > GroupOperation::ClusteredReduce.0) {
        (Some(&ballot), true) => m.value_is(ballot, INT.vec(4)),
        (Some(&size), false) => m.constant_is(size, UINT),
        (None, _) => {
            ensure!(
                operation.0 < GroupOperation::ClusteredReduce.0,
                "{operation} needs one more operand, for its clusters"
            );
            Ok(())
        }
    }
}

fn async_copy(m: &impl View, inst: &Inst) -> Verdict {
    m.result_of(inst, Opcode::TypeEvent)?;
    let (target, source) = (m.pointer_value(inst.arg(1))?, m.pointer_value(inst.arg(2))?);
    let classes = [StorageClass::Workgroup, StorageClass::CrossWorkgroup];
    ensure!(
        classes == [target.0, source.0] || classes == [source.0, target.0],
        "the copy must be between Workgroup and CrossWorkgroup"
    );
    ensure!(
        target.1 == source.1 && m.fits(target.1, SCALAR.or_vector()),
        "the pointers must point at one type of scalar or vector"
    );
    inst.args[3..5].iter().try_for_each(|&count| m.value_is(count, m.size_type()))?;
    m.value_of(inst.arg(5), Opcode::TypeEvent).map(drop)
}

fn clock(m: &impl View, inst: &Inst) -> Verdict {
    if let Some(scope) = scopes::any(m, inst.arg(0))? {
        let has_clock =
            matches!(scope, any!(Scope: Subgroup Device)) || scope == Scope::Workgroup && !m.is_vulkan();
        ensure!(has_clock || !m.is_vulkan() && !m.is_opencl(),
            ["OpReadClockKHR-04652"] "there is no clock for the scope {scope}");
    }
    ensure!(
        m.is_64_bit_handle(inst.ty),
        "a clock is a 64-bit unsigned integer or two of 32 bits, not %{}",
        inst.ty
    );
    Ok(())
}
