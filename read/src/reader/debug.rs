//! Lines and scopes become the locations of ops, and records of variables hang off the op after them.

use super::function::FunctionReader;
use super::ids::{Ids, Meaning};
use super::{fault, leading};
use spirl_ir::binary::RawInstruction;
use spirl_ir::spv::ShaderDebug;
use spirl_ir::{Context, Error, Line, Location, LocationData, Op, Operands, Origin, Record, Value};

#[derive(Default)]
pub(super) struct DebugState {
    in_force: LocationData,
    /// The handle of `in_force`, once an op has needed it.
    location: Option<Location>,
    records: Vec<Record>,
}

impl DebugState {
    pub fn set_line(&mut self, line: Option<Line>) {
        (self.in_force.line, self.location) = (line, None);
    }

    pub fn end_block(&mut self) {
        if self.location != Some(Location::NONE) {
            (self.in_force, self.location) = (LocationData::default(), Some(Location::NONE));
        }
    }
}

/// What an `OpLine` says.
pub(super) fn line(ids: &Ids, cx: &mut Context, inst: &RawInstruction) -> Result<Line, Error> {
    let ([file, line, column], _) = leading(inst)?;
    let file = Some(ids.value(cx, inst, file)?).filter(|&file| cx.as_str(file).is_some());
    Ok(Line { file: file.ok_or_else(|| fault(inst, "the file's name is not a string"))?, line, column })
}

impl FunctionReader<'_, '_> {
    /// The location of an op made from `inst`.
    #[inline(always)]
    pub fn location(&mut self, inst: &RawInstruction) -> Location {
        self.debug.location.filter(|_| !self.records_origins).unwrap_or_else(|| self.new_location(inst))
    }

    fn new_location(&mut self, inst: &RawInstruction) -> Location {
        if self.records_origins {
            let origin = Some(Origin::Word(inst.offset as u32));
            return self.cx.add_location(LocationData { origin, ..self.debug.in_force });
        }
        *self.debug.location.get_or_insert_with(|| self.cx.add_location(self.debug.in_force))
    }

    #[inline]
    pub fn place_records(&mut self, op: Op) {
        if !self.debug.records.is_empty() {
            self.debug.records.drain(..).for_each(|record| self.func.add_record(op, record));
        }
    }

    /// An instruction of a debug set. Those that describe no code were read as declarations.
    pub fn debug_instruction(&mut self, inst: &RawInstruction, set: Value) -> Result<(), Error> {
        let ([_, id, _, number], words) = leading(inst)?;
        if !ShaderDebug(number).describes_code() {
            return Ok(());
        }
        self.ids.define(inst, id, Meaning::Unusable)?;
        // A record may come before the value that it is about. It is then dropped, as any whose value is missing.
        if words.iter().any(|&id| self.ids.get(id).meaning == Meaning::Undefined) && is_record(number) {
            return Ok(());
        }
        let operands: Operands =
            words.iter().map(|&id| self.ids.value(self.cx, inst, id)).collect::<Result<_, _>>()?;
        if is_record(number) {
            let (operands, location) = ([set].into_iter().chain(operands).collect(), self.location(inst));
            self.debug.records.push(Record { instruction: number, operands, location });
            return Ok(());
        }
        let state = &mut self.debug.in_force;
        match (ShaderDebug(number), &operands[..]) {
            _ if !operands.iter().all(|operand| operand.is_global()) => {
                return Err(fault(inst, "its operands must stand outside functions"));
            }
            (ShaderDebug::DebugScope, &[scope, ref frame @ ..]) => {
                (state.scope, state.inlined_at) = (Some(scope), frame.first().copied())
            }
            (ShaderDebug::DebugNoScope, _) => (state.scope, state.inlined_at) = (None, None),
            (ShaderDebug::DebugLine, &[a, b, c, d, e, ..]) => state.span = Some([a, b, c, d, e]),
            (ShaderDebug::DebugNoLine, _) => state.span = None,
            (ShaderDebug::DebugFunctionDefinition, &[function, ..]) => {
                self.func.set_debug_function(Some(function));
                let location = self.location(inst);
                self.func.set_location(location);
            }
            _ => return Err(fault(inst, "the instruction lacks operands")),
        }
        self.debug.location = None;
        Ok(())
    }
}

fn is_record(number: u32) -> bool {
    matches!(ShaderDebug(number), ShaderDebug::DebugDeclare | ShaderDebug::DebugValue)
}
