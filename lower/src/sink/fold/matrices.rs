//! Matrices that are transposed lane by lane, and products that can take a transpose on their other side.
//!
//! ```text
//! construct (construct %a.x, %b.x), (construct %a.y, %b.y)    =>    transpose (construct %a, %b)
//! vector_times_matrix %v, (transpose %m)                      =>    matrix_times_vector %m, %v
//! ```

use super::{Rewrite, made_by};
use crate::FuncContext;
use spirl_ir::{List, Op, OpKind, Operands, Type, TypeKind, Value};

/// A vector, as a composite and the way to it there.
type Row = (Value, List<u32>);

pub(super) fn as_transpose(cx: &mut FuncContext, op: Op, ty: Type) -> Option<Rewrite> {
    let TypeKind::Matrix { column, count } = *cx.cx.type_kind(ty) else { return None };
    let (element, height) = cx.cx.lanes(column);
    let rows = (0..height as usize).map(|index| row(cx, op, index)).collect::<Option<Vec<Row>>>()?;
    let row_type = cx.cx.vector_type(element, count);
    let is_whole = |(source, path): &Row| {
        path.iter().try_fold(cx.type_of(*source), |ty, &index| cx.cx.part_type(ty, index)) == Some(row_type)
    };
    rows.iter().all(is_whole).then_some(())?;

    let flipped = cx.cx.intern_type(TypeKind::Matrix { column: row_type, count: height });
    let is_column = |((source, path), index): (&Row, u32)| *source == rows[0].0 && path[..] == [index];
    if cx.type_of(rows[0].0) == flipped && rows.iter().zip(0..).all(is_column) {
        return Some(Rewrite::op(cx, OpKind::Transpose, &[rows[0].0], &[]));
    }
    let mut cursor = cx.before(op);
    let rows = rows.iter().map(|(source, path)| match path.is_empty() {
        true => *source,
        false => cursor.op(OpKind::CompositeExtract, row_type, &[*source], path),
    });
    let rows: Operands = rows.collect();
    let matrix = cursor.op(OpKind::CompositeConstruct, flipped, &rows, &[]);
    Some(Rewrite::op(cx, OpKind::Transpose, &[matrix], &[]))
}

/// The vector whose lanes, in order, are one lane of each column.
fn row(cx: &FuncContext, matrix: Op, index: usize) -> Option<Row> {
    let mut rows = cx.func[matrix].operands.iter().zip(0..).map(|(&column, position)| {
        let lanes = &cx.func[made_by(cx, column, OpKind::CompositeConstruct)?].operands;
        (lanes.len() == cx.cx.lanes(cx.type_of(column)).1 as usize).then_some(())?;
        let extract = &cx.func[made_by(cx, lanes[index], OpKind::CompositeExtract)?];
        let ([source], (&lane, path)) = (extract.unpack(), cx.cx.literals(extract.literals()).split_last()?);
        (lane == position).then(|| (cx.func.resolve(source), List::from_slice(path)))
    });
    let first = rows.next()??;
    rows.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

pub(super) fn absorb_transpose(cx: &mut FuncContext, op: Op) -> Option<Rewrite> {
    let flipped = |matrix| cx.func[made_by(cx, matrix, OpKind::Transpose)?].operands.first().copied();
    let (kind, operands) = match (cx.func[op].kind, &cx.func[op].operands[..]) {
        (OpKind::Transpose, &[matrix]) => return Some(Rewrite::Value(cx.func.resolve(flipped(matrix)?))),
        (OpKind::VectorTimesMatrix, &[vector, matrix]) => {
            (OpKind::MatrixTimesVector, [flipped(matrix)?, vector])
        }
        (OpKind::MatrixTimesVector, &[matrix, vector]) => {
            (OpKind::VectorTimesMatrix, [vector, flipped(matrix)?])
        }
        _ => return None,
    };
    // A device may sum the two products in different orders.
    let may_reorder = (cx.func[op].flags() & cx.facts.fast_math).contains(spirl_ir::Flags::REASSOCIATE);
    may_reorder.then(|| Rewrite::op(cx, kind, &operands, &[]))
}
