//! Cooperative matrices and cooperative vectors.

use crate::spv::{
    ComponentType, CooperativeMatrixLayout, CooperativeMatrixReduce, CooperativeMatrixUse, Scope,
};

use super::access::{self, Access};
use crate::judge::prelude::*;

/// The operands of a matrix's type, after its component type.
const SCOPE: usize = 1;
const ROWS: usize = 2;
const COLUMNS: usize = 3;
const USE: usize = 4;
const NAMES: [&str; 5] = ["component", "scope", "number of rows", "number of columns", "use"];

fn cooperative_matrix(m: &impl View, ty: u32) -> Verdict<Inst<'_>> {
    ensure!(m.is_cooperative_matrix(ty), "%{ty} must be a cooperative matrix");
    Ok(m.def(ty))
}

/// Demands that operands of two matrix types are equal, as far as that is known before specialisation.
fn agree(m: &impl View, (a, ours): (Inst, usize), (b, theirs): (Inst, usize)) -> Verdict {
    let values = m.constant(a.arg(ours)).zip(m.constant(b.arg(theirs)));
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

pub fn same_matrix_shape(m: &impl View, a: u32, b: u32, with_use: bool) -> Verdict {
    let (a, b) = (cooperative_matrix(m, a)?, cooperative_matrix(m, b)?);
    ensure!(a.op == b.op, "%{} and %{} are cooperative matrices of different extensions", a.id, b.id);
    (SCOPE..=if with_use { USE } else { COLUMNS })
        .try_for_each(|operand| agree(m, (a, operand), (b, operand)))
}

/// A conversion keeps the use, unless it is of an accumulator and the module has the capability.
pub fn check_change_of_use(m: &impl View, result: u32, source: u32) -> Verdict {
    if has!(m, CooperativeMatrixConversionsNV)
        && has_use(m, source, CooperativeMatrixUse::MatrixAccumulatorKHR)
    {
        return Ok(());
    }
    agree(m, (m.def(result), USE), (m.def(source), USE))
}

fn has_use(m: &impl View, ty: u32, role: CooperativeMatrixUse) -> bool {
    m.constant_u32(m.def(ty).arg(USE)).is_none_or(|found| found == role.0)
}

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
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
        op!(CooperativeMatrixGetCoordinateEXT) => {
            m.result_is(inst, I32.vec(2))?;
            m.value_of(inst.arg(0), matrix)?;
            m.value_is(inst.arg(1), I32)
        }
        op!(CooperativeMatrixReduceNV) => reduce(m, inst),
        op!(CooperativeMatrixPerElementOpNV) => per_element(m, inst),
        op!(CooperativeMatrixConvertNV CooperativeMatrixTransposeNV) => {
            let (result, source) = (m.result_of(inst, matrix)?, m.value_of(inst.arg(0), matrix)?);
            let [rows, columns] =
                if is!(inst, CooperativeMatrixConvertNV) { [ROWS, COLUMNS] } else { [COLUMNS, ROWS] };
            [(SCOPE, SCOPE), (ROWS, rows), (COLUMNS, columns)]
                .into_iter()
                .try_for_each(|(x, y)| agree(m, (result, x), (source, y)))?;
            ensure!(
                result.arg(0) == source.arg(0) || !is!(inst, CooperativeMatrixConvertNV),
                "{} keeps the type of the components",
                inst.op
            );
            ensure!(
                is!(inst, CooperativeMatrixConvertNV)
                    || has_use(m, result.id, CooperativeMatrixUse::MatrixBKHR),
                "a transposed matrix has the use MatrixB"
            );
            let is_accumulator = |ty: Inst| {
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
pub fn shared_pointer(m: &impl View, pointer: u32) -> Verdict<(StorageClass, u32)> {
    let (class, pointee) = access::accessed(m, pointer)?;
    ensure!(matches!(class, any!(StorageClass: Workgroup StorageBuffer PhysicalStorageBuffer)), ["Pointer-08973"]
        "%{pointer} must point into Workgroup, StorageBuffer or PhysicalStorageBuffer, not {class}");
    Ok((class, pointee))
}

fn transfer(m: &impl View, inst: &Inst, matrix: Inst, operands: &[u32], access: Access) -> Verdict {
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

fn multiply(m: &impl View, inst: &Inst, matrix: Opcode) -> Verdict {
    let [a, b, c] = [0, 1, 2].map(|index| m.value_of(inst.arg(index), matrix));
    let (a, b, c, result) = (a?, b?, c?, m.result_of(inst, matrix)?);
    let roles = [(a, CooperativeMatrixUse::MatrixAKHR), (b, CooperativeMatrixUse::MatrixBKHR)];
    for (ty, role) in
        roles.into_iter().chain([c, result].map(|ty| (ty, CooperativeMatrixUse::MatrixAccumulatorKHR)))
    {
        if !has_use(m, ty.id, role) {
            m.judge_if(
                ty.id == c.id || role != CooperativeMatrixUse::MatrixAccumulatorKHR,
                inst,
                Err(fault!("%{} must have the use {role}", ty.id)),
            );
        }
        agree(m, (a, SCOPE), (ty, SCOPE))?;
    }
    for sum in [c, result] {
        agree(m, (a, ROWS), (sum, ROWS))?;
        agree(m, (b, COLUMNS), (sum, COLUMNS))?;
    }
    agree(m, (a, COLUMNS), (b, ROWS))
}

/// The return type and the parameters of a function that an instruction calls.
pub fn callback(m: &impl View, function: u32) -> Verdict<(u32, Vec<u32>)> {
    m.signature_of(function).ok_or_else(|| fault!("%{function} must be a function"))
}

fn reduce(m: &impl View, inst: &Inst) -> Verdict {
    let matrix = Opcode::TypeCooperativeMatrixKHR;
    let (result, source) = (m.result_of(inst, matrix)?, m.value_of(inst.arg(0), matrix)?);
    ensure!(result.arg(0) == source.arg(0), "a reduction keeps the type of the components");
    agree(m, (result, SCOPE), (source, SCOPE))?;
    ensure!(
        [result, source].iter().all(|ty| has_use(m, ty.id, CooperativeMatrixUse::MatrixAccumulatorKHR)),
        "only accumulators are reduced"
    );
    let (component, (returned, parameters)) = (result.arg(0), callback(m, inst.arg(2))?);
    ensure!(
        returned == component && parameters == [component; 2],
        "%{} must combine two of %{component}",
        inst.arg(2)
    );
    match CooperativeMatrixReduce(inst.arg(1)) {
        CooperativeMatrixReduce::Row => agree(m, (result, ROWS), (source, ROWS)),
        CooperativeMatrixReduce::Column => agree(m, (result, COLUMNS), (source, COLUMNS)),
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

fn per_element(m: &impl View, inst: &Inst) -> Verdict {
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

fn vector(m: &impl View, inst: &Inst) -> Verdict {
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
pub fn arrays(m: &impl View, inst: &Inst) -> Verdict {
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
            let (matrix, (element, bits)) = (cooperative_matrix(m, matrix)?, array(ty)?);
            ensure!(
                m.constant_u32(matrix.arg(SCOPE)).is_none_or(|scope| scope == Scope::Subgroup.0),
                "%{} must belong to a subgroup",
                matrix.id
            );
            ensure!(
                element == matrix.arg(0) || m.fits(element, U32),
                "%{ty} must hold the matrix's components, or 32-bit words"
            );
            // An invocation holds a row, or a column of the second factor.
            let is_column = m.constant_u32(matrix.arg(USE)) == Some(CooperativeMatrixUse::MatrixBKHR.0);
            let count = m.constant_u32(matrix.arg(if is_column { ROWS } else { COLUMNS }));
            let wanted = count.map(|count| u64::from(count) * u64::from(m.width(matrix.id)));
            ensure!(
                wanted.zip(bits).is_none_or(|(a, b)| a == b),
                "%{ty} must be as large as a {} of %{}",
                if is_column { "column" } else { "row" },
                matrix.id
            );
        }
    }
    Ok(())
}
