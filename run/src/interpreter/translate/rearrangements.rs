//! Ops that need no arithmetic: those that take composites apart or put them together, `select`, and printf.

use super::{Translator, cannot_run, malformed};
use crate::NumberType;
use crate::interface::{Form, Layout};
use crate::interpreter::print::Format;
use crate::interpreter::program::{Rows, Step};
use spirl_ir::spv::Opcode;
use spirl_ir::{Error, ErrorKind, OpData, Value};
use std::ops::Range;

impl Translator<'_> {
    /// The rows of the result, if the op needs no arithmetic.
    pub(super) fn rearrangement(&mut self, opcode: Opcode, data: &OpData) -> Result<Option<Rows>, Error> {
        let (operands, literals, ty) =
            (&*data.operands, self.cx.literals(data.literals()), self.result_type(data));
        Ok(Some(match opcode {
            Opcode::CopyObject | Opcode::CopyLogical | Opcode::ExpectKHR => {
                if let (Some(result), Some(_)) = (data.result(), self.cx.as_pointer(ty)) {
                    let pointee = self.pointee(operands[0])?;
                    self.pointees.insert(result, pointee);
                }
                let rows = self.rows(operands[0])?;
                self.repeated(ty, &rows)?
            }
            Opcode::CompositeConstruct | Opcode::CompositeConstructReplicateEXT => {
                let parts = self.rows_of_all(operands)?;
                self.repeated(ty, &parts)?
            }
            Opcode::CompositeExtract => match self.part_range(operands[0], literals)? {
                Some(range) => self.rows(operands[0])?[range].into(),
                None => self.scalar(None).and_then(|undef| self.repeated(ty, &[undef]))?,
            },
            Opcode::CompositeInsert => {
                let mut rows = self.rows_of_all(&operands[1..])?;
                if let Some(range) = self.part_range(operands[1], literals)? {
                    rows[range].copy_from_slice(&self.rows(operands[0])?);
                }
                rows.into()
            }
            Opcode::VectorShuffle => {
                let (all, undef) = (self.rows_of_all(operands)?, self.scalar(None)?);
                literals.iter().map(|&index| all.get(index as usize).copied().unwrap_or(undef)).collect()
            }
            Opcode::Select => {
                let [conditions, a, b] =
                    [self.rows(operands[0])?, self.rows(operands[1])?, self.rows(operands[2])?];
                let results = self.new_value(ty)?;
                for (at, (&result, &condition)) in results.iter().zip(conditions.iter().cycle()).enumerate() {
                    self.push(Step::Select { condition, if_true: a[at], if_false: b[at], result });
                }
                results
            }
            Opcode::AssumeTrueKHR | Opcode::LifetimeStart | Opcode::LifetimeStop => Rows::default(),
            Opcode::ExtInst => self.foreign_instruction(operands, literals).map(|()| Rows::default())?,
            _ => return Ok(None),
        }))
    }

    /// Which rows of a composite a path of indices leads to. Specialisation may leave an index past the end.
    fn part_range(&mut self, composite: Value, path: &[u32]) -> Result<Option<Range<usize>>, Error> {
        // With its rows made, its counts are known to be small.
        self.rows(composite)?;
        let (mut shape, mut start) = (self.shapes.of(self.type_of(composite), Layout::Packed)?, 0);
        for &index in path {
            let (before, part) = match &shape.form {
                Form::Struct(members) if (index as usize) < members.len() => {
                    let (earlier, rest) = members.split_at(index as usize);
                    (earlier.iter().map(|(_, member)| member.numbers).sum(), rest[0].1.clone())
                }
                Form::Repeat { element, count: Some(count), .. } if u64::from(index) < *count => {
                    (u64::from(index) * element.numbers, element.clone())
                }
                _ => return Ok(None),
            };
            (start, shape) = (start + before as usize, part);
        }
        Ok(Some(start..start + shape.numbers as usize))
    }

    /// An instruction of a set that has no kinds of its own. Of those without meaning, only printf does anything.
    fn foreign_instruction(&mut self, operands: &[Value], literals: &[u32]) -> Result<(), Error> {
        let set = self.cx.as_str(operands[0]).unwrap_or_default();
        if !set.starts_with("NonSemantic.") {
            return Err(cannot_run(format_args!("instructions of the set {set}")));
        }
        let ("NonSemantic.DebugPrintf", [1, ..], [_, format, values @ ..]) = (set, literals, operands) else {
            return Ok(());
        };
        let mut arguments = Vec::new();
        for &value in values {
            let ty = NumberType::of(self.cx, self.cx.lanes(self.type_of(value)).0).ok_or_else(malformed)?;
            arguments.push((ty, self.rows(value)?.to_vec()));
        }
        let format = Format::new(self.cx.as_str(*format).ok_or_else(malformed)?, arguments);
        self.push(Step::Print(Box::new(format.map_err(|why| Error::new(ErrorKind::Invalid, why))?)));
        Ok(())
    }
}
