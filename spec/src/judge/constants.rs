//! Specialisation constants.

use super::prelude::*;

/// Demands an opcode that `OpSpecConstantOp` may have.
#[inline]
pub fn may_compute(m: &impl View, op: Opcode) -> Verdict {
    match op {
        op!(SConvert FConvert SNegate Not IAdd ISub IMul UDiv SDiv UMod SRem SMod ShiftRightLogical ShiftRightArithmetic
            ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd VectorShuffle CompositeExtract CompositeInsert LogicalOr
            LogicalAnd LogicalNot LogicalEqual LogicalNotEqual Select IEqual INotEqual ULessThan SLessThan UGreaterThan
            SGreaterThan ULessThanEqual SLessThanEqual UGreaterThanEqual SGreaterThanEqual CooperativeMatrixLengthKHR
            CooperativeMatrixLengthNV) => {}
        op!(QuantizeToF16) => m.need(Capability::Shader, "a constant OpQuantizeToF16")?,
        op!(UConvert) if m.version() >= Version::V1_4 || m.has_extension("SPV_AMD_gpu_shader_int16") => {}
        op!(UConvert ConvertFToS ConvertSToF ConvertFToU ConvertUToF ConvertPtrToU ConvertUToPtr GenericCastToPtr
            PtrCastToGeneric Bitcast FNegate FAdd FSub FMul FDiv FRem FMod AccessChain InBoundsAccessChain
                PtrAccessChain
            InBoundsPtrAccessChain UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
            UntypedInBoundsPtrAccessChainKHR) => {
            m.need(Capability::Kernel, format_args!("a constant {op}"))?
        }
        _ => return Err(fault!("{op} can't compute a specialisation constant")),
    }
    Ok(())
}
