//! Makes rows, and finds those of values.

use super::{Translator, cannot_run, malformed};
use crate::interface::Layout;
use crate::interpreter::program::{Row, Rows};
use spirl_ir::{Error, GlobalKind, Type, Value};

impl Translator<'_> {
    pub(super) fn new_rows(&mut self, count: u64) -> Result<Rows, Error> {
        self.reserve(count.saturating_mul(8 * self.grid.lanes() as u64 + 32))?;
        let first = self.program.row_count;
        self.program.row_count += count as usize;
        Ok((first..self.program.row_count).collect())
    }

    pub(super) fn new_row(&mut self) -> Result<Row, Error> {
        Ok(self.new_rows(1)?[0])
    }

    pub(super) fn new_value(&mut self, ty: Type) -> Result<Rows, Error> {
        let count = self.shapes.of(ty, Layout::Packed)?.numbers;
        self.new_rows(count)
    }

    /// The row that holds these bits in every lane, or undef.
    pub(super) fn scalar(&mut self, bits: Option<u64>) -> Result<Row, Error> {
        if let Some(&row) = self.scalars.get(&bits) {
            return Ok(row);
        }
        let row = self.new_row()?;
        self.scalars.insert(bits, row);
        self.program.constants.push((row, bits));
        Ok(row)
    }

    pub(super) fn known_bits(&self, row: Row) -> Option<u64> {
        let constants = &self.program.constants;
        constants[constants.binary_search_by_key(&row, |constant| constant.0).ok()?].1
    }

    pub(super) fn rows(&mut self, value: Value) -> Result<Rows, Error> {
        let value = self.func.resolve(value);
        if let Some(rows) =
            self.adjusted_values.get(&value).or(self.locals.get(&value)).or(self.globals.get(&value))
        {
            return Ok(rows.clone());
        }
        let plain = self.shapes.constants.plain(value);
        let parts = match self.cx.global_kind(plain) {
            Some(&GlobalKind::Scalar(bits)) => vec![self.scalar(Some(bits))?],
            Some(GlobalKind::Null) => vec![self.scalar(Some(0))?],
            Some(GlobalKind::Undef) => vec![self.scalar(None)?],
            Some(GlobalKind::Composite(parts)) => self.rows_of_all(parts)?,
            Some(GlobalKind::Generic { opcode, .. }) => {
                return Err(cannot_run(format_args!("this operand's {opcode}")));
            }
            _ => return Err(cannot_run("an op with such an operand")),
        };
        let rows = self.repeated(self.type_of(value), &parts)?;
        self.globals.insert(value, rows.clone());
        Ok(rows)
    }

    /// The row of a scalar or a pointer.
    pub(super) fn row(&mut self, value: Value) -> Result<Row, Error> {
        if let [row] = *self.rows(value)? { Ok(row) } else { Err(malformed()) }
    }

    pub(super) fn rows_of_all(&mut self, values: &[Value]) -> Result<Vec<Row>, Error> {
        let mut all = Vec::new();
        for &value in values {
            let rows = self.rows(value)?;
            self.reserve(8 * rows.len() as u64)?;
            all.extend_from_slice(&rows);
        }
        Ok(all)
    }

    /// A value of these parts, or of as many copies of them as it takes.
    pub(super) fn repeated(&mut self, ty: Type, parts: &[Row]) -> Result<Rows, Error> {
        let count = self.shapes.of(ty, Layout::Packed)?.numbers;
        self.reserve(count.saturating_mul(8))?;
        let rows: Rows = parts.iter().copied().cycle().take(count as usize).collect();
        if rows.len() as u64 == count { Ok(rows) } else { Err(malformed()) }
    }
}
