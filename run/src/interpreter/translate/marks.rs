//! Steps for the marks of values and ops: promises to check, precision to take away, and rounding.
//!
//! This reads the marks as SPIR-V defines them, and shares nothing with the passes that it judges.

use super::{Translator, cannot_run, malformed};
use crate::NumberType;
use crate::interface::Layout;
use crate::interpreter::program::{Adjustment, Promise, Row, Rows, Step};
use spirl_ir::spv::{Decoration, FPRoundingMode, Scope};
use spirl_ir::{Attribute, Decorations, Error, OpData, OpKind, Type, Value};

impl<'a> Translator<'a> {
    pub(super) fn mark(&self, value: Value, kind: Decoration) -> Option<&'a Attribute<Decoration>> {
        let value = self.func.resolve(value);
        let list =
            if value.is_global() { self.cx.global(value).decorations } else { self.func[value].decorations };
        self.cx.decoration(list, kind)
    }

    pub(super) fn promise(&mut self, promise: Promise) {
        if self.settings.sanitizes {
            self.push(Step::Promise(promise));
        }
    }

    /// Acts on the marks of a result or a parameter that has just got its rows.
    pub(super) fn value_marks(&mut self, value: Value) -> Result<(), Error> {
        if self.func[value].decorations == Decorations::NONE {
            return Ok(());
        }
        let mut rows = self.rows(value)?;
        if self.is_relaxed(value) {
            rows = self.relaxed(self.type_of(value), &rows)?;
            self.adjusted_values.insert(value, rows.clone());
        }
        let scope = self.mark_word(value, Decoration::UniformId)?.map(Scope);
        let team = match scope.or(self.mark(value, Decoration::Uniform).map(|_| Scope::Subgroup)) {
            None | Some(Scope::Invocation) => None,
            Some(Scope::Subgroup) => Some(self.grid.subgroup),
            Some(_) => Some(self.grid.lanes()),
        };
        if let Some(team) = team {
            rows.iter().for_each(|&row| self.promise(Promise::Uniform { row, team }));
        }
        for kind in [Decoration::Alignment, Decoration::AlignmentId] {
            if let (Some(bytes), &[pointer]) = (self.mark_word(value, kind)?, &*rows) {
                self.promise(Promise::Aligned { pointer, bytes: bytes.into() });
            }
        }
        Ok(())
    }

    /// The number that a mark has, as a literal or as a constant.
    fn mark_word(&self, value: Value, kind: Decoration) -> Result<Option<u32>, Error> {
        let Some(mark) = self.mark(value, kind) else { return Ok(None) };
        mark.values.first().map_or(Ok(mark.literals.first().copied()), |&it| self.word(it).map(Some))
    }

    pub(super) fn is_relaxed(&self, value: Value) -> bool {
        self.settings.relaxes_precision && self.mark(value, Decoration::RelaxedPrecision).is_some()
    }

    /// The rows of a value, with 16 bits left of each 32-bit number.
    pub(super) fn relaxed(&mut self, ty: Type, rows: &[Row]) -> Result<Rows, Error> {
        let mut types = Vec::new();
        self.shapes.of(ty, Layout::Packed)?.for_each_number(0, u64::MAX, &mut |_, ty| types.push(ty));
        let relax = |(&row, ty): (&Row, NumberType)| match ty.size() {
            4 => self.adjusted(Adjustment::Relax(ty), row),
            _ => Ok(row),
        };
        rows.iter().zip(types).map(relax).collect()
    }

    pub(super) fn adjusted(&mut self, how: Adjustment, from: Row) -> Result<Row, Error> {
        let to = self.new_row()?;
        self.push(Step::Adjust { how, from, to });
        Ok(to)
    }

    /// The rows of the operands that a pure op computes with, after what its marks say of them.
    pub(super) fn marked_operands(&mut self, data: &OpData, values: &[Value]) -> Result<Vec<Rows>, Error> {
        let mut operands = values.iter().map(|&value| self.rows(value)).collect::<Result<Vec<_>, _>>()?;
        let Some(result) = data.result().filter(|&it| self.func[it].decorations != Decorations::NONE) else {
            return Ok(operands);
        };
        if self.is_relaxed(result) {
            for (rows, &value) in operands.iter_mut().zip(values) {
                *rows = self.relaxed(self.type_of(value), rows)?;
            }
        }
        for (mark, is_signed) in [(Decoration::NoSignedWrap, true), (Decoration::NoUnsignedWrap, false)] {
            if let (Some(_), Some(first), Some(last)) =
                (self.mark(result, mark), operands.first(), operands.last())
            {
                let ty = self.number_type(result)?.with_sign(is_signed);
                for (&a, &b) in first.iter().zip(last.iter()) {
                    self.promise(Promise::NoWrap { kind: data.kind, ty, operands: [a, b] });
                }
            }
        }
        Ok(operands)
    }

    /// The results of a pure op that rounds to nearest even, rounded as its mark says.
    pub(super) fn rounded(&mut self, data: &OpData, nearest: Rows) -> Result<Rows, Error> {
        let Some(result) = data.result() else { return Ok(nearest) };
        if self.mark(result, Decoration::SaturatedConversion).is_some() {
            return Err(cannot_run("a saturated conversion"));
        }
        let mode = self.mark_word(result, Decoration::FPRoundingMode)?.map(FPRoundingMode);
        let Some(mode) = mode.filter(|&mode| mode != FPRoundingMode::RTE) else { return Ok(nearest) };
        if !matches!(data.kind, OpKind::FConvert | OpKind::ConvertSToF | OpKind::ConvertUToF) {
            return Err(cannot_run(format_args!("`{}` with the rounding mode {mode}", data.kind.name())));
        }
        let (source, ty) = (data.operands[0], self.number_type(result)?);
        let from = self.number_type(source)?.with_sign(data.kind == OpKind::ConvertSToF);
        let exact = self.rows(source)?;
        let round = |(&exact, &row)| self.adjusted(Adjustment::Round { mode, exact: (from, exact), ty }, row);
        exact.iter().zip(nearest.iter()).map(round).collect()
    }

    fn number_type(&mut self, value: Value) -> Result<NumberType, Error> {
        self.shapes.of(self.type_of(value), Layout::Packed)?.number_type.ok_or_else(malformed)
    }
}
