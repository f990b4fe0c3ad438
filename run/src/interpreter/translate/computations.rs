//! Ops that the op table evaluates.

use super::{Translator, cannot_run};
use crate::NumberType;
use crate::interpreter::arithmetic::Arithmetic;
use crate::interpreter::program::{Row, Rows, Step};
use spirl_ir::ops::Evaluator;
use spirl_ir::spv::{ExecutionMode, Glsl};
use spirl_ir::{Encoding, Error, OpData, OpKind, Type, TypeKind};
use std::rc::Rc;

impl Translator<'_> {
    /// Evaluators round to nearest even and keep denormals. An entry point may ask for something else.
    pub(super) fn check_modes(&self) -> Result<(), Error> {
        let is_other =
            |kind| matches!(kind, ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ);
        match self.func.modes().iter().find(|mode| is_other(mode.kind)) {
            Some(mode) => Err(cannot_run(format_args!("a kernel with the execution mode {}", mode.kind))),
            None => Ok(()),
        }
    }

    pub(super) fn arithmetic(&mut self, data: &OpData) -> Result<Rows, Error> {
        let (literals, ty) = (self.cx.literals(data.literals()), self.result_type(data));
        // To all that follows, a pointer is a 64-bit integer.
        let kind = match data.kind {
            OpKind::PtrEqual => OpKind::IEqual,
            OpKind::PtrNotEqual => OpKind::INotEqual,
            OpKind::ConvertPtrToU | OpKind::ConvertUToPtr => OpKind::UConvert,
            kind => kind,
        };
        let types: Vec<_> = data.operands.iter().map(|&operand| self.type_of(operand)).collect();
        let is_plain =
            matches!(kind, OpKind::IEqual | OpKind::INotEqual | OpKind::UConvert | OpKind::Bitcast);
        let as_number = |ty| if is_plain && self.cx.as_pointer(ty).is_some() { Type::U64 } else { ty };
        let (types, ty): (Vec<_>, _) = (types.into_iter().map(as_number).collect(), as_number(ty));
        let evaluator = self.evaluator(kind, &types, literals, ty)?;
        let (values, target) = data.operands.split_at(types.len() - usize::from(evaluator.stores()));
        let operands = self.marked_operands(data, values)?;
        if let Some(element) = self.element_if_alone(kind, &types, ty)? {
            // One step for each number is quicker, and keeps an undefined one from tainting its neighbours.
            let types: Vec<_> = types.iter().map(|&ty| self.cx.lanes(ty).0).collect();
            let evaluator = self.evaluator(kind, &types, literals, element)?;
            let arithmetic = Arithmetic { kind, evaluator, lengths: operands.iter().map(|_| 1).collect() };
            let results = self.new_value(ty)?;
            for (at, &result) in results.iter().enumerate() {
                let operands = operands.iter().map(|rows| rows[at % rows.len()]).collect();
                self.push(Step::Compute {
                    arithmetic: arithmetic.clone(),
                    operands,
                    results: [result].into(),
                });
            }
            return Ok(results);
        }
        let results = self.new_rows(evaluator.result_scalars() as u64)?;
        let arithmetic =
            Arithmetic { kind, evaluator, lengths: operands.iter().map(|rows| rows.len()).collect() };
        self.push(Step::Compute { arithmetic, operands: operands.concat().into(), results: results.clone() });
        let &[pointer] = target else { return Ok(results) };
        let (result, stored) = results.split_at(self.cx.lanes(ty).1 as usize);
        self.access_marks(pointer, &[], true)?;
        self.store(pointer, stored, 0).map(|()| result.into())
    }

    /// The type of the result's numbers, if each follows from the operands' numbers in the same place.
    fn element_if_alone(&self, kind: OpKind, operands: &[Type], ty: Type) -> Result<Option<Type>, Error> {
        if let Some(result) = self.shapes.constants.cooperative_matrix(ty)? {
            let first = self.shapes.constants.cooperative_matrix(operands[0])?;
            return match first.is_some_and(|it| {
                (it.rows, it.columns, it.scope) == (result.rows, result.columns, result.scope)
            }) {
                true => Ok(Some(result.element)),
                false => Err(cannot_run(format_args!(
                    "`{}` between cooperative matrices of two shapes",
                    kind.name()
                ))),
            };
        }
        let &TypeKind::Vector { element, count } = self.cx.type_kind(ty) else { return Ok(None) };
        let mixes = match kind.encoding() {
            Encoding::Core(_) => matches!(kind, OpKind::VectorInsertDynamic | OpKind::VectorTimesMatrix),
            Encoding::Glsl(number) => matches!(
                number,
                Glsl::Cross
                    | Glsl::Normalize
                    | Glsl::FaceForward
                    | Glsl::Reflect
                    | Glsl::Refract
                    | Glsl::Modf
                    | Glsl::Frexp
            ),
            _ => true,
        };
        Ok(Some(element).filter(|_| !mixes && self.cx.lanes(operands[0]).1 == count))
    }

    fn evaluator(
        &self,
        kind: OpKind,
        operands: &[Type],
        literals: &[u32],
        result: Type,
    ) -> Result<Rc<Evaluator>, Error> {
        Evaluator::new(self.cx, kind, operands, literals, result).map(Rc::new).ok_or_else(|| {
            let types: Vec<_> = operands.iter().map(|&ty| self.cx.type_name(ty)).collect();
            let signature = format!("({}) -> {}", types.join(", "), self.cx.type_name(result));
            cannot_run(format_args!("`{}`", kind.name())).with_note(format!("its types are {signature}"))
        })
    }

    /// An op that joins two scalars of one type into a third.
    pub(super) fn combination(&self, kind: OpKind, ty: Type) -> Result<Arithmetic, Error> {
        Ok(Arithmetic {
            kind,
            evaluator: self.evaluator(kind, &[ty, ty], &[], ty)?,
            lengths: [1, 1][..].into(),
        })
    }

    pub(super) fn compute_scalar(
        &mut self,
        kind: OpKind,
        operands: &[(Type, Row)],
        ty: Type,
    ) -> Result<Row, Error> {
        let (types, operands): (Vec<_>, Vec<_>) = operands.iter().copied().unzip();
        let (evaluator, result) = (self.evaluator(kind, &types, &[], ty)?, self.new_row()?);
        let arithmetic = Arithmetic { kind, evaluator, lengths: types.iter().map(|_| 1).collect() };
        self.push(Step::Compute { arithmetic, operands: operands.into(), results: [result].into() });
        Ok(result)
    }

    /// Changes the width of an integer or a float.
    pub(super) fn convert(&mut self, row: Row, from: Type, to: Type, is_signed: bool) -> Result<Row, Error> {
        let kind = match NumberType::of(self.cx, to) {
            _ if from == to => return Ok(row),
            Some(number) if number.is_float() => OpKind::FConvert,
            _ if is_signed => OpKind::SConvert,
            _ => OpKind::UConvert,
        };
        self.compute_scalar(kind, &[(from, row)], to)
    }
}
