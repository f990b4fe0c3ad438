//! KHR cooperative matrices. Each invocation of the scope holds an equal share of the elements.

use super::{Translator, cannot_run, malformed};
use crate::NumberType;
use crate::interface::Layout;
use crate::interpreter::program::{Access, Matrix, MatrixPointers, MatrixProduct, Rows, Step};
use spirl_ir::spv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Modifiers, MemoryAccess, Opcode};
use spirl_ir::{Error, GlobalKind, OpData, OpKind, Type, Value};

impl Translator<'_> {
    /// The rows of the result, if the op is of this family.
    pub(super) fn matrix_op(&mut self, opcode: Opcode, data: &OpData) -> Result<Option<Rows>, Error> {
        let (operands, ty) = (&*data.operands, self.result_type(data));
        let mask = self.cx.literals(data.literals()).first().copied().unwrap_or(0);
        let is_volatile = MemoryAccess(mask).contains(MemoryAccess::Volatile);
        Ok(Some(match opcode {
            Opcode::CooperativeMatrixLengthKHR => {
                let Some(&GlobalKind::Type(matrix)) = self.cx.global_kind(operands[0]) else {
                    return Err(malformed());
                };
                let share = self.shapes.of(matrix, Layout::Packed)?.numbers;
                [self.scalar(Some(share))?].into()
            }
            Opcode::CooperativeMatrixLoadKHR => {
                let rows = self.new_value(ty)?;
                self.count_if_volatile(operands[0], is_volatile, rows.len() as u64, false)?;
                self.matrix_access(ty, &rows, operands[0], &operands[1..], mask, Step::Load).map(|()| rows)?
            }
            Opcode::CooperativeMatrixStoreKHR => {
                let (ty, rows) = (self.type_of(operands[1]), self.rows(operands[1])?);
                self.count_if_volatile(operands[0], is_volatile, rows.len() as u64, true)?;
                self.matrix_access(ty, &rows, operands[0], &operands[2..], mask, Step::Store)
                    .map(|()| Rows::default())?
            }
            Opcode::CooperativeMatrixMulAddKHR => self.matrix_product(ty, operands, Modifiers(mask))?,
            _ => return Ok(None),
        }))
    }

    /// A matrix of this type in these rows, and the type of its elements.
    fn matrix(&self, ty: Type, rows: Rows) -> Result<(Matrix, Type), Error> {
        let facts = self.shapes.constants.cooperative_matrix(ty)?.ok_or_else(malformed)?;
        let (height, width, team) =
            (facts.rows as usize, facts.columns as usize, self.shapes.team(facts) as usize);
        if height * width != rows.len() * team {
            return Err(cannot_run(format_args!(
                "{height}x{width} cooperative matrices among {team} invocations"
            ))
            .with_help("choose a subgroup size that divides the number of elements"));
        }
        Ok((Matrix { rows, height, width, team }, facts.element))
    }

    /// `rest` is the layout and the stride.
    fn matrix_access(
        &mut self,
        ty: Type,
        rows: &Rows,
        pointer: Value,
        rest: &[Value],
        mask: u32,
        step: fn(Access) -> Step,
    ) -> Result<(), Error> {
        let &[layout, stride, ..] = rest else { return Err(malformed()) };
        let is_column_major = match CooperativeMatrixLayout(self.word(layout)?) {
            CooperativeMatrixLayout::RowMajorKHR => false,
            CooperativeMatrixLayout::ColumnMajorKHR => true,
            layout => return Err(cannot_run(format_args!("cooperative matrices in the layout {layout}"))),
        };
        self.use_descriptor(pointer)?;
        let pointers = self.new_rows(rows.len() as u64)?;
        let (result, element) = self.matrix(ty, pointers.clone())?;
        let element = self.shapes.of(element, Layout::Packed)?;
        let (base, stride, unit) = (self.row(pointer)?, self.row(stride)?, self.pointee(pointer)?.size);
        let element_size = element.size;
        self.push(Step::MatrixPointers(Box::new(MatrixPointers {
            base,
            stride,
            unit,
            element_size,
            is_column_major,
            result,
        })));
        for (&address, &row) in pointers.iter().zip(rows.iter()) {
            let access = self.access_to(address, &element, &[row], self.storage(pointer)?, mask)?;
            self.push(step(access));
        }
        Ok(())
    }

    fn matrix_product(&mut self, ty: Type, operands: &[Value], modifiers: Modifiers) -> Result<Rows, Error> {
        if modifiers.contains(Modifiers::SaturatingAccumulationKHR) {
            return Err(cannot_run("a product of cooperative matrices that saturates"));
        }
        let rows = self.new_value(ty)?;
        let (result, sum) = self.matrix(ty, rows.clone())?;
        let mut widened = |at: usize, signed: Modifiers| {
            let rows = self.rows(operands[at])?;
            let (matrix, element) = self.matrix(self.type_of(operands[at]), rows)?;
            let rows =
                matrix.rows.iter().map(|&row| self.convert(row, element, sum, modifiers.contains(signed)));
            Ok::<_, Error>(Matrix { rows: rows.collect::<Result<_, _>>()?, ..matrix })
        };
        let a = widened(0, Modifiers::MatrixASignedComponentsKHR)?;
        let b = widened(1, Modifiers::MatrixBSignedComponentsKHR)?;
        let c = widened(2, Modifiers::MatrixCSignedComponentsKHR)?;
        let (size, team) = ((result.height, result.width), result.team);
        if a.width != b.height
            || [(a.height, b.width), (c.height, c.width)] != [size; 2]
            || [a.team, b.team, c.team] != [team; 3]
        {
            return Err(malformed());
        }
        let is_float = NumberType::of(self.cx, sum).is_some_and(NumberType::is_float);
        let (multiply, add) =
            if is_float { (OpKind::FMul, OpKind::FAdd) } else { (OpKind::IMul, OpKind::IAdd) };
        let (multiply, add) = (self.combination(multiply, sum)?, self.combination(add, sum)?);
        self.push(Step::MatrixProduct(Box::new(MatrixProduct { a, b, c, result, multiply, add })));
        Ok(rows)
    }
}
