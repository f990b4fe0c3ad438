//! NVIDIA's tensor addressing for cooperative matrices, and Arm's tensors.

use crate::spv::{TensorAddressingOperands as Addressing, TensorOperands};

use super::access::{self, Access};
use super::cooperative::{callback, shared_pointer};
use crate::judge::prelude::*;

pub fn transfer(m: &impl View, inst: &Inst) -> Verdict {
    let (class, _) = shared_pointer(m, inst.arg(0))?;
    let matrix = m.value_of(inst.arg(1), Opcode::TypeCooperativeMatrixKHR)?;
    let layout = m.value_of(inst.arg(2), Opcode::TypeTensorLayoutNV)?;
    let is_load = is!(inst, CooperativeMatrixLoadTensorNV);
    if is_load {
        m.result_has_type(inst, matrix.id)?;
    }
    let rest = access::operands(
        m,
        inst,
        inst.args_from(3),
        &[(class, 0)],
        if is_load { Access::Read } else { Access::Write },
    )?;
    let mut words = rest.iter().copied();
    let mask = Addressing(words.next().unwrap_or(0));
    if mask.contains(Addressing::TensorView) {
        m.value_of(words.next().unwrap_or(0), Opcode::TypeTensorViewNV)?;
    }
    if mask.contains(Addressing::DecodeFunc) {
        let function = words.next().unwrap_or(0);
        ensure!(is_load, "only a load can decode");
        let (returned, parameters) = callback(m, function)?;
        ensure!(returned == matrix.arg(0), "%{function} must return a %{}", matrix.arg(0));
        let is_position = |ty| {
            m.fits(ty, I32.array())
                && m.part_count(ty).zip(m.constant_u32(layout.arg(0))).is_none_or(|(a, b)| a == b)
        };
        let fits = matches!(*parameters, [block, a, b, ..] if m.holds(block, Holds::ADDRESS) && is_position(a)
            && is_position(b));
        ensure!(
            fits,
            "%{function} must take an address, and two arrays with a 32-bit integer for each dimension"
        );
    }
    Ok(())
}

pub fn access(m: &impl View, inst: &Inst) -> Verdict {
    let tensor = m.value_of(inst.arg(0), Opcode::TypeTensorARM)?;
    ensure!(tensor.args.len() > 1, "%{} must have a rank", tensor.id);
    let rank = m.constant(tensor.arg(1));
    if is!(inst, TensorQuerySizeARM) {
        m.constant_is(inst.arg(1), INT)?;
        ensure!(
            m.constant(inst.arg(1)).zip(rank).is_none_or(|(dimension, rank)| dimension < rank),
            "the tensor has no dimension %{}",
            inst.arg(1)
        );
        return m.result_is(inst, INT);
    }
    let (coordinates, is_read) = (inst.arg(1), is!(inst, TensorReadARM));
    m.value_is(coordinates, INT.array())?;
    ensure!(
        m.part_count(m.type_of(coordinates)).zip(rank).is_none_or(|(count, rank)| u64::from(count) == rank),
        "%{coordinates} needs an element for each dimension"
    );
    let ty = if is_read { inst.ty } else { m.type_of(inst.arg(2)) };
    ensure!(
        m.element(ty) == tensor.arg(0) && !is!(m.def(ty), TypeRuntimeArray),
        "%{ty} must be %{} or an array of it",
        tensor.arg(0)
    );
    let words = inst.args_from(if is_read { 2 } else { 3 });
    let mask = TensorOperands(words.first().copied().unwrap_or(0));
    let misfits = if is_read {
        TensorOperands::MakeElementAvailableARM
    } else {
        TensorOperands::MakeElementVisibleARM | TensorOperands::OutOfBoundsValueARM
    };
    ensure!(!mask.intersects(misfits), "{} can't have {}", inst.op, mask & misfits);
    let is_shared =
        mask.intersects(TensorOperands::MakeElementAvailableARM | TensorOperands::MakeElementVisibleARM);
    ensure!(
        !is_shared || mask.contains(TensorOperands::NonPrivateElementARM),
        "{mask} needs NonPrivateElementARM too"
    );
    if mask.contains(TensorOperands::OutOfBoundsValueARM) {
        m.value_has_type(words[1], tensor.arg(0))
    } else {
        Ok(())
    }
}
