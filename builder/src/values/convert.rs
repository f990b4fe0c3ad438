//! Conversions between numbers, booleans and addresses: the two types choose the instruction.

use super::math::Sort;
use crate::args::Arg;

use crate::state::State;
use crate::{Builder, Operand, Result, ensure};
use spirl_ir::spv::StorageClass;
use spirl_ir::{OpKind, Type, TypeKind, Value};

/// Conversions.
impl Builder<'_> {
    /// `value` as a number of type `ty`. An integer wraps if it does not fit. A float becomes an integer
    /// towards zero, and must fit.
    ///
    /// A boolean is 0 or 1, and any number but 0 is true. A scalar `ty` converts each lane of a vector.
    /// Between a `u64` and an [`address`](Self::address), the bits stay.
    #[track_caller]
    pub fn convert(&self, value: impl Operand, ty: Type) -> Value {
        let value = value.arg();
        self.value(|s| {
            s.check_type(ty)?;
            let value = s.operand_or(value, ty).or_else(|_| s.operand(value))?;
            s.convert(value, ty)
        })
    }
}

impl State<'_> {
    fn convert(&mut self, value: Value, mut to: Type) -> Result<Value> {
        use Sort::{Bool, Float, Signed, Unsigned};
        let from = self.ty(value);
        let is_address = |ty| self.cx().storage_class(ty) == Some(StorageClass::PhysicalStorageBuffer);
        match (from, is_address(from), to, is_address(to)) {
            _ if from == to => return Ok(value),
            (Type::U64, _, _, true) => return self.emit(OpKind::ConvertUToPtr, to, &[value], &[]),
            (_, true, Type::U64, _) => return self.emit(OpKind::ConvertPtrToU, to, &[value], &[]),
            (_, true, _, true) => return self.emit(OpKind::Bitcast, to, &[value], &[]),
            _ => {}
        }
        if self.scalar_of(to) == to {
            let lanes = self.cx().lanes(from).1;
            to = if self.sort(to).is_some() { self.cx_mut().vector_type(to, lanes) } else { to };
        }
        let sorts =
            self.sort(from).zip(self.sort(to)).filter(|_| self.cx().lanes(from).1 == self.cx().lanes(to).1);
        ensure(sorts.is_some(), || format!("{} can't be converted to {}", self.show(from), self.show(to)))?;
        let widths = [from, to].map(|ty| self.cx().width(self.scalar_of(ty)));
        let kind = match sorts {
            _ if from == to => return Ok(value),
            Some((Bool, _)) => {
                let (one, zero) = (self.operand_or(1.arg(), to)?, self.operand_or(0.arg(), to)?);
                return self.checked(OpKind::Select, [value, one, zero]);
            }
            Some((sort, Bool)) => {
                let zero = self.operand_or(0.arg(), from)?;
                return self.checked(
                    if sort == Float { OpKind::FUnordNotEqual } else { OpKind::INotEqual },
                    [value, zero],
                );
            }
            Some((Float, Float)) => OpKind::FConvert,
            Some((Float, Signed)) => OpKind::ConvertFToS,
            Some((Float, _)) => OpKind::ConvertFToU,
            Some((Signed, Float)) => OpKind::ConvertSToF,
            Some((_, Float)) => OpKind::ConvertUToF,
            _ if widths[0] == widths[1] && self.is_outside_functions() => {
                // A specialisation constant can't be a bitcast, but addition takes either sign.
                let zero = self.operand_or(0.arg(), to)?;
                return self.emit(OpKind::IAdd, to, &[value, zero], &[]);
            }
            _ if widths[0] == widths[1] => OpKind::Bitcast,
            Some((Unsigned, Signed)) if widths[0] < widths[1] => {
                // `OpUConvert` gives only unsigned types.
                let wide = self.unsigned_twin(to);
                let wide = self.convert(value, wide)?;
                return self.convert(wide, to);
            }
            Some((Unsigned, Unsigned)) => OpKind::UConvert,
            _ => OpKind::SConvert,
        };
        self.any_op(kind, Some(to), &[Arg::Value(value)])
    }

    pub fn unsigned_twin(&mut self, ty: Type) -> Type {
        let (lane, count) = self.cx().lanes(ty);
        let width = self.cx().width(lane).unwrap_or(32);
        let lane = self.cx_mut().intern_type(TypeKind::Int { width, signed: false });
        self.cx_mut().vector_type(lane, count)
    }
}
