//! The rules of single instructions, a file for each family.

mod access;
pub mod arithmetic;
pub mod chains;
pub mod composites;
mod conversions;
mod cooperative;
pub mod hints;
mod tensors;

use super::prelude::*;
use super::{atomics, groups, images, scopes, sets, signatures};
use crate::grammar::Class;

/// Checks an instruction that computes, or that accesses memory. Any other passes.
#[inline]
pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    match inst.op {
        op!(Load) => access::load(m, inst),
        op!(Store) => access::store(m, inst),
        op!(ExtInst ExtInstWithForwardRefsKHR) => sets::check(m, inst),
        op!(CopyMemory CopyMemorySized) => access::copy(m, inst),
        op!(ArrayLength UntypedArrayLengthKHR) => chains::array_length(m, inst),
        op!(PtrEqual PtrNotEqual PtrDiff) => chains::compare(m, inst),
        op!(BufferPointerEXT) => chains::buffer_pointer(m, inst),
        op!(RawAccessChainNV) => chains::raw(m, inst),
        _ if inst.is_access_chain() => chains::check(m, inst),
        op!(BitwiseFunctionINTEL) => Ok(()),
        op!(FDot2MixAcc32VALVE FDot2MixAcc16VALVE FDot4MixAcc32VALVE) => {
            arithmetic::mixed_dot_product(m, inst)
        }
        op!(Select) => composites::select(m, inst),
        op!(MatrixTimesScalar) if m.is_cooperative_matrix(inst.ty) => arithmetic::scale_cooperative(m, inst),
        op!(CompositeConstructCoopMatQCOM CompositeExtractCoopMatQCOM BitCastArrayQCOM ExtractSubArrayQCOM) => {
            cooperative::arrays(m, inst)
        }
        op!(CooperativeMatrixLoadKHR CooperativeMatrixStoreKHR CooperativeMatrixLoadNV CooperativeMatrixStoreNV
            CooperativeMatrixMulAddKHR CooperativeMatrixMulAddNV CooperativeMatrixLengthKHR CooperativeMatrixLengthNV
            CooperativeMatrixReduceNV CooperativeMatrixPerElementOpNV CooperativeMatrixConvertNV
            CooperativeMatrixTransposeNV CooperativeMatrixGetCoordinateEXT CooperativeVectorLoadNV
            CooperativeVectorStoreNV CooperativeVectorMatrixMulNV CooperativeVectorMatrixMulAddNV
            CooperativeVectorOuterProductAccumulateNV CooperativeVectorReduceSumAccumulateNV) => {
            cooperative::check(m, inst)
        }
        op!(CooperativeMatrixLoadTensorNV CooperativeMatrixStoreTensorNV) => tensors::transfer(m, inst),
        op!(ImageTexelPointer UntypedImageTexelPointerEXT) => images::texel_pointer(m, inst),
        op!(GroupNonUniformRotateKHR ReadClockKHR) => groups::check(m, inst),
        _ => match inst.class {
            Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Derivative => {
                arithmetic::check(m, inst)
            }
            Class::Conversion => conversions::check(m, inst),
            Class::Composite => composites::check(m, inst),
            Class::Image => images::check(m, inst),
            Class::Atomic => atomics::check(m, inst),
            Class::Barrier => atomics::barrier(m, inst),
            Class::NonUniform | Class::Group => groups::check(m, inst),
            Class::Tensor => tensors::access(m, inst),
            _ => signatures::check(m, inst),
        },
    }
}
