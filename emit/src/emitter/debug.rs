//! Line, scope and variable records in functions.
//!
//! They are written just before the next instruction that is real code, so they never decide the code's shape.

use super::function::FunctionEmitter;
use super::words::Id;
use smallvec::SmallVec;
use spirl_ir::spv::{Opcode, ShaderDebug};
use spirl_ir::{Line, Location, LocationData, Op, Record, Type, Value};

#[derive(Default)]
pub(super) struct DebugState<'m> {
    location: Location,
    /// The records in force. All end with their block.
    in_force: LocationData,
    variable_line: Option<Line>,
    queued: Vec<&'m Record>,
}

impl DebugState<'_> {
    #[inline]
    pub fn begin_block(&mut self) {
        if self.location != Location::NONE {
            (self.location, self.in_force) = Default::default();
        }
    }
}

impl FunctionEmitter<'_, '_> {
    #[inline]
    pub fn queue_records(&mut self, op: Op) {
        if self.func.has_records() {
            self.debug.queued.extend(self.func.records(op));
        }
    }

    /// Comes before each instruction of a block, or before a merge and its branch.
    #[inline(always)]
    pub fn locate(&mut self, location: Location) {
        let location = location.as_emitted();
        self.position.sole_predecessor = None;
        if location != self.debug.location || !self.debug.queued.is_empty() {
            self.write_records();
            self.move_to(location);
        }
    }

    fn write_records(&mut self) {
        for record in std::mem::take(&mut self.debug.queued) {
            // A record whose value was optimised away says nothing.
            if let [set, operands @ ..] = &record.operands[..]
                && operands.iter().all(|&operand| !self.is_gone(operand))
                && record
                    .subject()
                    .is_some_and(|subject| !record.is_declaration() || self.is_storage(subject))
            {
                self.move_to(record.location);
                self.debug_instruction(*set, record.instruction, operands);
            }
        }
    }

    /// Only a variable or a parameter can be declared, and inlining may have put another pointer for one.
    fn is_storage(&self, value: Value) -> bool {
        let (func, value) = (self.func, self.func.resolve(value));
        match func.def_op(value) {
            Some(op) => matches!(func[op].kind.opcode(), Some(Opcode::Variable | Opcode::UntypedVariableKHR)),
            None if value.is_global() => {
                self.out.cx.global(value).is_variable() || self.out.cx.ext_set_of(value).is_some()
            }
            None => func.params().contains(&value),
        }
    }

    fn is_gone(&mut self, value: Value) -> bool {
        let value = self.func.resolve(value);
        if value.is_global() { self.out.cx.global(value).is_erased() } else { self.id(value) == 0 }
    }

    fn move_to(&mut self, location: Location) {
        let (old, new) = (self.debug.in_force, *self.out.cx.location(location));
        (self.debug.location, self.debug.in_force) = (location, new);
        if (old.scope, old.inlined_at) != (new.scope, new.inlined_at)
            && let Some(set) = new.scope.or(old.scope).and_then(|scope| self.out.cx.ext_set_of(scope))
        {
            let operands: SmallVec<[Value; 2]> =
                new.scope.into_iter().chain(new.scope.and(new.inlined_at)).collect();
            let instruction =
                if operands.is_empty() { ShaderDebug::DebugNoScope } else { ShaderDebug::DebugScope };
            self.debug_instruction(set, instruction.0, &operands);
        }
        if old.span != new.span
            && let Some(set) = new.span.or(old.span).and_then(|[source, ..]| self.out.cx.ext_set_of(source))
        {
            match new.span {
                Some(span) => self.debug_instruction(set, ShaderDebug::DebugLine.0, &span),
                None => self.debug_instruction(set, ShaderDebug::DebugNoLine.0, &[]),
            }
        }
        if old.line != new.line {
            let (opcode, operands) = self.line_instruction(new.line);
            self.out.code.push(opcode, &operands);
        }
    }

    fn line_instruction(&mut self, line: Option<Line>) -> (Opcode, SmallVec<[u32; 3]>) {
        match line {
            Some(Line { file, line, column }) => (Opcode::Line, [self.id(file), line, column].into()),
            None => (Opcode::NoLine, SmallVec::new()),
        }
    }

    fn debug_instruction(&mut self, set: Value, number: u32, operands: &[Value]) {
        let mut words: SmallVec<[Id; 10]> =
            smallvec::smallvec![self.out.type_id(Type::VOID), self.out.new_id(), self.id(set), number];
        words.extend(operands.iter().map(|&operand| self.id(operand)));
        self.out.code.push(Opcode::ExtInst, &words);
    }

    pub fn locate_function(&mut self) {
        if let line @ Some(_) = self.out.cx.location(self.func.location()).line {
            let (opcode, operands) = self.line_instruction(line);
            self.out.code.push(opcode, &operands);
            self.debug.variable_line = line;
        }
    }

    pub fn define_debug_function(&mut self) {
        if let Some(function) = self.func.debug_function()
            && let Some(set) = self.out.cx.ext_set_of(function)
        {
            self.move_to(self.func.location());
            self.debug_instruction(
                set,
                ShaderDebug::DebugFunctionDefinition.0,
                &[function, self.func.value()],
            );
        }
    }

    /// Only `OpLine` may stand among variables.
    pub fn locate_variable(&mut self, location: Location) {
        let line = self.out.cx.location(location).line;
        if line != std::mem::replace(&mut self.debug.variable_line, line) {
            let (opcode, operands) = self.line_instruction(line);
            self.variables.push(opcode, &operands);
        }
    }

    /// Keeps the line of the last variable from reaching the code after it.
    pub fn end_variables(&mut self) {
        self.locate_variable(Location::NONE);
    }
}
