//! Cooperative matrices and cooperative vectors.

use spirl_spec::judge;
use spirl_spec::spv::{
    ComponentType, CooperativeMatrixLayout, CooperativeMatrixReduce, CooperativeMatrixUse, Scope,
};

use super::access::{self, Access};
use crate::prelude::*;

/// The operands of a matrix's type, after its component type.
const SCOPE: usize = 1;
const ROWS: usize = 2;
const COLUMNS: usize = 3;
const USE: usize = 4;
const NAMES: [&str; 5] = ["component", "scope", "number of rows", "number of columns", "use"];

impl<'a> Module<'a> {
    pub(super) fn cooperative_matrix(&self, ty: u32) -> Verdict<judge::Inst<'a>> {
        ensure!(self.is_cooperative_matrix(ty), "%{ty} must be a cooperative matrix");
        Ok(self.def(ty).plain)
    }

    /// Demands that operands of two matrix types are equal, as far as that is known before specialisation.
    fn agree(&self, (a, ours): (judge::Inst, usize), (b, theirs): (judge::Inst, usize)) -> Verdict {
        let values = self.constant(a.arg(ours)).zip(self.constant(b.arg(theirs)));
        ensure!(
            values.is_none_or(|(x, y)| x == y),
            "the {} of %{} must be the {} of %{}",
            NAMES[ours],
            a.id,
            NAMES[theirs],
            b.id
        );
        Ok(())
    }

    pub(super) fn same_matrix_shape(&self, a: u32, b: u32, with_use: bool) -> Verdict {
        let (a, b) = (self.cooperative_matrix(a)?, self.cooperative_matrix(b)?);
        ensure!(a.op == b.op, "%{} and %{} are cooperative matrices of different extensions", a.id, b.id);
        (SCOPE..=if with_use { USE } else { COLUMNS })
            .try_for_each(|operand| self.agree((a, operand), (b, operand)))
    }

    /// A conversion keeps the use, unless it is of an accumulator and the module has the capability.
    pub(super) fn check_change_of_use(&self, result: u32, source: u32) -> Verdict {
        if has!(self, CooperativeMatrixConversionsNV)
            && self.has_use(source, CooperativeMatrixUse::MatrixAccumulatorKHR)
        {
            return Ok(());
        }
        self.agree((self.def(result).plain, USE), (self.def(source).plain, USE))
    }

    fn has_use(&self, ty: u32, role: CooperativeMatrixUse) -> bool {
        self.constant_u32(self.def(ty).arg(USE)).is_none_or(|found| found == role.0)
    }
}

pub(super) fn check(m: &Module, inst: &Inst) -> Verdict {
    let is_old = is!(inst,
        CooperativeMatrixLoadNV CooperativeMatrixStoreNV CooperativeMatrixMulAddNV CooperativeMatrixLengthNV);
    let matrix = if is_old { Opcode::TypeCooperativeMatrixNV } else { Opcode::TypeCooperativeMatrixKHR };
    match inst.op {
        op!(CooperativeMatrixLengthKHR CooperativeMatrixLengthNV) => {
            ensure!(m.def(inst.arg(0)).op == matrix, "%{} must be an {matrix}", inst.arg(0));
            m.result_is(inst, U32)
        }
        op!(CooperativeMatrixLoadKHR CooperativeMatrixLoadNV) => {
            transfer(m, inst, m.result_of(inst, matrix)?, inst.args_from(1), Access::Read)
        }
        op!(CooperativeMatrixStoreKHR CooperativeMatrixStoreNV) => {
            transfer(m, inst, m.value_of(inst.arg(1), matrix)?, inst.args_from(2), Access::Write)
        }
        op!(CooperativeMatrixMulAddKHR CooperativeMatrixMulAddNV) => multiply(m, inst, matrix),
        op!(CooperativeMatrixReduceNV) => reduce(m, inst),
        op!(CooperativeMatrixPerElementOpNV) => per_element(m, inst),
        op!(CooperativeMatrixConvertNV CooperativeMatrixTransposeNV) => {
            let (result, source) = (m.result_of(inst, matrix)?, m.value_of(inst.arg(0), matrix)?);
            let [rows, columns] =
                if is!(inst, CooperativeMatrixConvertNV) { [ROWS, COLUMNS] } else { [COLUMNS, ROWS] };
            [(SCOPE, SCOPE), (ROWS, rows), (COLUMNS, columns)]
                .into_iter()
                .try_for_each(|(x, y)| m.agree((result, x), (source, y)))?;
            ensure!(
                result.arg(0) == source.arg(0) || !is!(inst, CooperativeMatrixConvertNV),
                "{} keeps the type of the components",
                inst.op
            );
            ensure!(
                is!(inst, CooperativeMatrixConvertNV)
                    || m.has_use(result.id, CooperativeMatrixUse::MatrixBKHR),
                "a transposed matrix has the use MatrixB"
            );
            let is_accumulator = |ty: judge::Inst| {
                m.constant_u32(ty.arg(USE)).map(|role| role == CooperativeMatrixUse::MatrixAccumulatorKHR.0)
            };
            ensure!(
                is_accumulator(result).zip(is_accumulator(source)).is_none_or(|(a, b)| a != b),
                "{} converts between an accumulator and a factor",
                inst.op
            );
            Ok(())
        }
        _ => vector(m, inst),
    }
}

/// Demands a pointer into memory that a subgroup shares, and gives its class and its pointee.
pub(super) fn shared_pointer(m: &Module, pointer: u32) -> Verdict<(StorageClass, u32)> {
    let (class, pointee) = access::accessed(m, pointer)?;
    ensure!(matches!(class, any!(StorageClass: Workgroup StorageBuffer PhysicalStorageBuffer)), ["Pointer-08973"]
        "%{pointer} must point into Workgroup, StorageBuffer or PhysicalStorageBuffer, not {class}");
    Ok((class, pointee))
}

fn transfer(m: &Module, inst: &Inst, matrix: judge::Inst, operands: &[u32], access: Access) -> Verdict {
    let (pointer, is_old) = (inst.arg(0), is!(matrix, TypeCooperativeMatrixNV));
    let (class, pointee) =
        if is_old || m.is_vulkan() { shared_pointer(m, pointer)? } else { access::accessed(m, pointer)? };
    ensure!(
        pointee == 0 || m.fits(pointee, NUMBER.or_vector()),
        "%{pointer} must point at numbers, not at a %{pointee}"
    );
    let (first, second) = (operands[0], operands.get(1).copied());
    if is_old {
        m.value_is(first, INT)?;
        m.constant_is(second.unwrap_or(0), BOOL)?;
    } else {
        m.constant_is(first, I32)?;
        let is_strided =
            m.constant_u32(first).is_some_and(|layout| layout <= CooperativeMatrixLayout::ColumnMajorKHR.0);
        ensure!(second.is_some() || !is_strided, "this layout needs a stride");
        second.map_or(Ok(()), |stride| m.value_is(stride, INT))?;
    }
    match operands.get(2..) {
        Some(words @ [_, ..]) => access::operands(m, inst, words, &[(class, matrix.id)], access).map(drop),
        _ => Ok(()),
    }
}

fn multiply(m: &Module, inst: &Inst, matrix: Opcode) -> Verdict {
    let [a, b, c] = [0, 1, 2].map(|index| m.value_of(inst.arg(index), matrix));
    let (a, b, c, result) = (a?, b?, c?, m.result_of(inst, matrix)?);
    let roles = [(a, CooperativeMatrixUse::MatrixAKHR), (b, CooperativeMatrixUse::MatrixBKHR)];
    for (ty, role) in
        roles.into_iter().chain([c, result].map(|ty| (ty, CooperativeMatrixUse::MatrixAccumulatorKHR)))
    {
        if !m.has_use(ty.id, role) {
            m.judge_if(
                ty.id == c.id || role != CooperativeMatrixUse::MatrixAccumulatorKHR,
                inst,
                Err(fault!("%{} must have the use {role}", ty.id)),
            );
        }
        m.agree((a, SCOPE), (ty, SCOPE))?;
    }
    for sum in [c, result] {
        m.agree((a, ROWS), (sum, ROWS))?;
        m.agree((b, COLUMNS), (sum, COLUMNS))?;
    }
    m.agree((a, COLUMNS), (b, ROWS))
}

/// The return type and the parameters of a function that an instruction calls.
pub(super) fn callback<'a>(m: &Module<'a>, function: u32) -> Verdict<(u32, &'a [u32])> {
    let def = m.def(function);
    ensure!(is!(def, Function), "%{function} must be a function");
    Ok((def.ty, m.def(def.arg(1)).args_from(1)))
}

fn reduce(m: &Module, inst: &Inst) -> Verdict {
    let matrix = Opcode::TypeCooperativeMatrixKHR;
    let (result, source) = (m.result_of(inst, matrix)?, m.value_of(inst.arg(0), matrix)?);
    ensure!(result.arg(0) == source.arg(0), "a reduction keeps the type of the components");
    m.agree((result, SCOPE), (source, SCOPE))?;
    ensure!(
        [result, source].iter().all(|ty| m.has_use(ty.id, CooperativeMatrixUse::MatrixAccumulatorKHR)),
        "only accumulators are reduced"
    );
    let (component, (returned, parameters)) = (result.arg(0), callback(m, inst.arg(2))?);
    ensure!(
        returned == component && parameters == [component; 2],
        "%{} must combine two of %{component}",
        inst.arg(2)
    );
    match CooperativeMatrixReduce(inst.arg(1)) {
        CooperativeMatrixReduce::Row => m.agree((result, ROWS), (source, ROWS)),
        CooperativeMatrixReduce::Column => m.agree((result, COLUMNS), (source, COLUMNS)),
        mask if mask.contains(CooperativeMatrixReduce::CooperativeMatrixReduce2x2) => {
            ensure!(mask.0.count_ones() == 1, "2x2 excludes Row and Column");
            let is_halved = |operand| {
                m.constant(result.arg(operand))
                    .zip(m.constant(source.arg(operand)))
                    .is_none_or(|(half, whole)| half == whole / 2)
            };
            ensure!(is_halved(ROWS) && is_halved(COLUMNS), "a 2x2 reduction halves the rows and the columns");
            Ok(())
        }
        _ => Ok(()),
    }
}

fn per_element(m: &Module, inst: &Inst) -> Verdict {
    let component = m.result_of(inst, Opcode::TypeCooperativeMatrixKHR)?.arg(0);
    m.value_has_type(inst.arg(0), inst.ty)?;
    let (returned, parameters) = callback(m, inst.arg(1))?;
    let fits = matches!(*parameters, [row, column, element, ..] if m.fits(row, I32) && m.fits(column, I32)
        && element == component);
    ensure!(
        fits && returned == component,
        "%{} must take a row, a column and a %{component}, and return one",
        inst.arg(1)
    );
    ensure!(
        parameters.len() == inst.args.len() + 1,
        "%{} needs a parameter for each further operand",
        inst.arg(1)
    );
    inst.args_from(2).iter().zip(&parameters[3..]).try_for_each(|(&value, &ty)| {
        let is_matrix = m.is_cooperative_matrix(m.type_of(value)) && m.component(m.type_of(value)).id == ty;
        if is_matrix { Ok(()) } else { m.value_has_type(value, ty) }
    })
}

fn vector(m: &Module, inst: &Inst) -> Verdict {
    let array = |pointer: u32| {
        let (class, pointee) = shared_pointer(m, pointer)?;
        ensure!(
            m.is_array(pointee) && m.fits(m.element(pointee), NUMBER.or_vector()),
            "%{pointer} must point at an array of numbers"
        );
        Ok(class)
    };
    let is_vector = |ty| {
        let is_cooperative = has!(m, LongVectorEXT) || m.holds(ty, Holds::COOPERATIVE_VECTOR);
        ensure!(is_cooperative && m.fits(ty, NUMBER.vector()), "%{ty} must be a cooperative vector");
        Ok(())
    };
    let of_vector = |index| is_vector(m.type_of(inst.arg(index)));
    let offset = |index| {
        let offset = inst.arg(index);
        m.value_is(offset, if m.width(m.type_of(offset)) == 64 { INT } else { I32 })
    };
    match inst.op {
        op!(CooperativeVectorLoadNV) => {
            is_vector(inst.ty)?;
            offset(1)?;
            access::operands(m, inst, inst.args_from(2), &[(array(inst.arg(0))?, 0)], Access::Read).map(drop)
        }
        op!(CooperativeVectorStoreNV CooperativeVectorReduceSumAccumulateNV) => {
            of_vector(2)?;
            offset(1)?;
            let class = array(inst.arg(0))?;
            if inst.args.len() > 3 {
                access::operands(m, inst, inst.args_from(3), &[(class, 0)], Access::Write).map(drop)
            } else {
                Ok(())
            }
        }
        op!(CooperativeVectorOuterProductAccumulateNV) => {
            array(inst.arg(0))?;
            (2..4).try_for_each(of_vector)?;
            let [a, b] = [2, 3].map(|index| m.component(m.type_of(inst.arg(index))).id);
            ensure!(a == b, "the vectors have components of %{a} and %{b}");
            offset(1)?;
            (4..6).try_for_each(|index| m.value_is(inst.arg(index), I32))?;
            inst.args.get(6).map_or(Ok(()), |&stride| m.value_is(stride, INT))
        }
        _ => {
            // A bias puts a pointer, an offset and an interpretation after those of the matrix.
            let sizes = if is!(inst, CooperativeVectorMatrixMulAddNV) { 8 } else { 5 };
            for pointer in (2..sizes).step_by(3) {
                array(inst.arg(pointer))?;
                offset(pointer + 1)?;
                m.constant_is(inst.arg(pointer + 2), I32)?;
            }
            is_vector(inst.ty)?;
            ensure!(
                [I32, F32, FLOAT.bits(16)].iter().any(|shape| m.fits(inst.ty, shape.vector())),
                "the result has 32-bit integers, or floats of 16 or 32 bits"
            );
            of_vector(0)?;
            [1, sizes, sizes + 1, sizes + 2]
                .into_iter()
                .try_for_each(|index| m.constant_is(inst.arg(index), I32))?;
            m.constant_is(inst.arg(sizes + 3), BOOL)?;
            let has_length = |ty, size| {
                m.lanes(ty) == 0 || m.constant_u32(inst.arg(size)).is_none_or(|size| size == m.lanes(ty))
            };
            let is_packed = m.constant_u32(inst.arg(1)).is_none_or(|it| {
                matches!(ComponentType(it), any!(ComponentType: SignedInt8PackedNV UnsignedInt8PackedNV))
            });
            ensure!(has_length(inst.ty, sizes), "the result must have M components");
            ensure!(
                is_packed || has_length(m.type_of(inst.arg(0)), sizes + 1),
                "the input must have K components"
            );
            Ok(())
        }
    }
}

/// Qualcomm's conversions between arrays and cooperative matrices.
pub(super) fn arrays(m: &Module, inst: &Inst) -> Verdict {
    let (source, result) = (m.type_of(inst.arg(0)), inst.ty);
    let array = |ty: u32| {
        ensure!(m.fits(ty, NUMBER.array()), "{} needs an array of numbers, not %{ty}", inst.op);
        Ok((
            m.element(ty),
            m.part_count(ty).map(|count| u64::from(count) * u64::from(m.width(m.element(ty)))),
        ))
    };
    match inst.op {
        op!(BitCastArrayQCOM) => {
            let (from, to) = (array(source)?, array(result)?);
            ensure!(
                [from.0, to.0].iter().all(|&ty| m.width(ty) == 32 || m.fits(ty, FLOAT.bits(16))),
                "the elements have 32 bits, or are 16-bit floats"
            );
            ensure!(from.1.zip(to.1).is_none_or(|(a, b)| a == b), "%{source} and %{result} differ in size");
        }
        op!(ExtractSubArrayQCOM) => {
            ensure!(array(source)?.0 == array(result)?.0, "%{source} and %{result} have different elements");
            m.value_is(inst.arg(1), INT)?;
        }
        _ => {
            let (matrix, ty) =
                if is!(inst, CompositeConstructCoopMatQCOM) { (result, source) } else { (source, result) };
            let (matrix, element) = (m.cooperative_matrix(matrix)?, array(ty)?.0);
            ensure!(
                m.constant_u32(matrix.arg(SCOPE)).is_none_or(|scope| scope == Scope::Subgroup.0),
                "%{} must belong to a subgroup",
                matrix.id
            );
            ensure!(
                element == matrix.arg(0) || m.fits(element, U32),
                "%{ty} must hold the matrix's components, or 32-bit words"
            );
        }
    }
    Ok(())
}
