//! Spells out the ops on matrices, which a kernel holds as arrays of columns.

use crate::support::{Synth, expand};
use spirl_ir::{Error, KindSet, Module, OpKind, Value};

pub fn lower_matrices(module: &mut Module) -> Result<(), Error> {
    const PRODUCTS: KindSet = KindSet::of(&[
        OpKind::MatrixTimesScalar,
        OpKind::VectorTimesMatrix,
        OpKind::MatrixTimesVector,
        OpKind::MatrixTimesMatrix,
    ]);
    const OTHERS: KindSet =
        KindSet::of(&[OpKind::OuterProduct, OpKind::Transpose, OpKind::Determinant, OpKind::MatrixInverse]);
    expand(module, &PRODUCTS.or(OTHERS), |s, op| {
        let ([a], ty) = (op.unpack(), s.result_type());
        let b = op.operands.last().copied().unwrap_or(a);
        let scale = |vector, by| s.same(OpKind::VectorTimesScalar, &[vector, by]);
        let apply = |columns: &[Value], vector| {
            s.reduce(OpKind::FAdd, columns.iter().zip(s.parts(vector)).map(|(&column, by)| scale(column, by)))
        };
        let each = |whole, make: &dyn Fn(Value) -> Value| {
            s.construct(ty, &s.parts(whole).into_iter().map(make).collect::<Vec<_>>())
        };
        let elements = || s.parts(a).into_iter().map(|column| s.parts(column)).collect::<Vec<_>>();
        Ok(Some(match op.kind {
            OpKind::Determinant => determinant(s, &elements()),
            OpKind::MatrixTimesScalar => each(a, &|column| scale(column, b)),
            OpKind::VectorTimesMatrix => each(b, &|column| s.op(OpKind::Dot, s.lanes(ty).0, &[a, column])),
            OpKind::MatrixTimesVector => apply(&s.parts(a), b),
            OpKind::MatrixTimesMatrix => {
                let columns = s.parts(a);
                each(b, &|column| apply(&columns, column))
            }
            OpKind::OuterProduct => each(b, &|by| scale(a, by)),
            OpKind::Transpose => {
                let m = elements();
                tabulate(s, m[0].len(), m.len(), |column, row| m[row][column])
            }
            _ => {
                let m = elements();
                let whole = determinant(s, &m);
                tabulate(s, m.len(), m.len(), |column, row| {
                    s.same(OpKind::FDiv, &[cofactor(s, &m, row, column), whole])
                })
            }
        }))
    })
    .map(drop)
}

fn tabulate(s: &Synth, columns: usize, rows: usize, element: impl Fn(usize, usize) -> Value) -> Value {
    let ty = s.result_type();
    let column =
        |at| s.construct(s.part_type(ty, 0), &(0..rows).map(|row| element(at, row)).collect::<Vec<_>>());
    s.construct(ty, &(0..columns).map(column).collect::<Vec<_>>())
}

/// By expansion along the first row. A matrix has at most four columns.
fn determinant(s: &Synth, m: &[Vec<Value>]) -> Value {
    if let [only] = m {
        return only[0];
    }
    s.reduce(
        OpKind::FAdd,
        (0..m.len()).map(|column| s.same(OpKind::FMul, &[m[column][0], cofactor(s, m, column, 0)])),
    )
}

fn cofactor(s: &Synth, m: &[Vec<Value>], column: usize, row: usize) -> Value {
    let mut minor = m.to_vec();
    minor.remove(column);
    minor.iter_mut().for_each(|elements| _ = elements.remove(row));
    let size = determinant(s, &minor);
    if (column + row).is_multiple_of(2) { size } else { s.same(OpKind::FNegate, &[size]) }
}
