//! A function's header, and its ordinary ops.

use super::Emitter;
use super::control::Position;
use super::debug::DebugState;
use super::joins::Frames;
use super::words::{Id, Section};
use smallvec::SmallVec;
use spirl_ir::grammar::{self, Instruction, OperandKind};
use spirl_ir::spv::{Capability, Decoration, Opcode, StorageClass};
use spirl_ir::{
    Attribute, Contents, Decorations, Encoding, Error, ErrorKind, Flags, Function, GlobalKind, Literals, Op,
    OpData, OpKind, Type, Value,
};

/// The variables and functions that a function names, in order.
pub(super) type Mentions = Vec<Value>;

/// The state that lasts for one function.
pub(super) struct FunctionEmitter<'e, 'm> {
    pub out: &'e mut Emitter<'m>,
    pub func: &'m Function,
    pub position: Position,
    pub frames: Frames,
    pub debug: DebugState<'m>,
    /// `OpVariable`s, which must all come first.
    pub variables: Section,
    /// Where the function's own values start in `value_ids`.
    pub first_local: usize,
    mentions: Mentions,
}

impl<'e, 'm> FunctionEmitter<'e, 'm> {
    pub fn emit(out: &'e mut Emitter<'m>, func: &'m Function) -> Result<Mentions, Error> {
        let first_local = out.cx.global_count();
        out.value_ids.truncate(first_local);
        out.value_ids.resize(first_local + func.value_count(), 0);
        let mut this = Self {
            out,
            func,
            position: Position::default(),
            frames: Frames::default(),
            debug: DebugState::default(),
            variables: Section::default(),
            first_local,
            mentions: Vec::new(),
        };
        this.header();
        if !func.is_declaration() {
            this.body()?;
        }
        this.out.code.push(Opcode::FunctionEnd, &[]);
        // The next function must notice for itself that it uses these.
        this.mentions.iter().for_each(|value| this.out.value_ids[value.index()] = 0);
        Ok(this.mentions)
    }

    fn header(&mut self) {
        let (func, out) = (self.func, &mut *self.out);
        let result = out.type_id(func.result_type());
        let (id, signature) = (out.global_id(func.value()), out.type_id(out.cx.global(func.value()).ty));
        out.need_enumerant(OperandKind::FunctionControl, func.control.0);
        out.declare_parameters(func.decorations());
        out.annotate(id, func.name, func.decorations());
        self.locate_function();
        self.out.code.push(Opcode::Function, &[result, id, func.control.0, signature]);
        for &param in func.params() {
            let head = self.define(param);
            self.out.code.push(Opcode::FunctionParameter, &head);
        }
    }

    fn body(&mut self) -> Result<(), Error> {
        let func = self.func;
        let entry = self.out.new_id();
        self.begin_block(entry);
        let first_word = self.out.code.words.len();
        self.define_debug_function();
        let mut next = func[func.entry()].first();
        while let Some(op) = next {
            let op = if func[op].kind.is_control() { op } else { self.plain_run(op) };
            let data = &func[op];
            self.queue_records(op);
            next = if data.kind.is_control() {
                self.control(op)?
            } else {
                self.ordinary(op, data)
                    .map_err(|message| self.error(op, ErrorKind::Unsupported, &message))?;
                data.next()
            };
            if next.is_none() {
                next = self.next_arm();
            }
        }
        self.end_variables();
        self.out.code.words.splice(first_word..first_word, self.variables.words.drain(..));
        Ok(())
    }

    pub fn error(&self, op: Op, kind: ErrorKind, message: &str) -> Error {
        self.func.error_at(
            self.out.cx,
            op,
            kind,
            format!("`{}`: {message}", self.out.cx.op_name(self.func[op].kind)),
        )
    }

    #[inline]
    fn slot(&self, value: Value) -> usize {
        value.index() + if value.is_global() { 0 } else { self.first_local }
    }

    /// The id of a value that is in scope.
    #[inline]
    pub fn id(&mut self, value: Value) -> Id {
        match self.out.value_ids[self.slot(value)] {
            0 => self.first_use(value),
            id => id,
        }
    }

    #[cold]
    fn first_use(&mut self, value: Value) -> Id {
        let value = self.func.resolve(value);
        let slot = self.slot(value);
        if value.is_global() && self.out.value_ids[slot] == 0 {
            let global = self.out.cx.global(value);
            if global.is_variable() || matches!(global.kind, GlobalKind::Function(_)) {
                self.mentions.push(value);
            }
            self.out.value_ids[slot] = self.out.global_id(value);
        }
        self.out.value_ids[slot]
    }

    /// Makes an existing id stand for a value.
    #[inline]
    pub fn bind(&mut self, value: Value, id: Id) {
        self.out.value_ids[self.first_local + value.index()] = id;
    }

    /// Gives a value an id, with its name and decorations. Returns its type's id and its own.
    #[inline]
    pub fn define(&mut self, value: Value) -> [Id; 2] {
        let data = &self.func[value];
        let (ty, id) = (self.out.type_id(data.ty), self.out.new_id());
        self.bind(value, id);
        if data.name.is_some() || data.decorations != Decorations::NONE {
            self.out.declare_parameters(data.decorations);
            // A number that may only be stored may be used by little else, and not by `OpName`.
            let kinds = [
                (Contents::INT8, Capability::Int8),
                (Contents::INT16, Capability::Int16),
                (Contents::FLOAT16, Capability::Float16),
            ];
            let is_limited = |(contents, capability)| {
                self.out.cx.holds(data.ty, contents) && !self.out.needs.has(capability)
            };
            let name = data.name.filter(|_| !kinds.into_iter().any(is_limited));
            self.out.annotate(id, name, data.decorations);
        }
        [ty, id]
    }

    #[inline]
    fn ordinary(&mut self, op: Op, data: &'m OpData) -> Result<(), String> {
        if self.out.needs.is_new_kind(data.kind) {
            self.out.needs.instruction(instruction_of(data.kind)?)?;
            self.allow_in_runs(data.kind);
        }
        match data.kind.encoding() {
            Encoding::Core(Opcode::Variable | Opcode::UntypedVariableKHR) => return self.variable(op, data),
            Encoding::Core(_) if data.kind.ends_invocation() => self.leave_loop_header(),
            _ => {}
        }
        self.locate(data.location());
        let (opcode, extended) = match data.kind.encoding() {
            Encoding::Core(opcode) => (opcode, None),
            Encoding::Glsl(number) => (Opcode::ExtInst, Some((OpKind::GLSL_SET, number.0))),
            Encoding::OpenCl(number) => (Opcode::ExtInst, Some((OpKind::OPENCL_SET, number.0))),
            _ => return Err(NOT_LOWERED.into()),
        };
        let start = self.out.code.begin(opcode);
        if let Some(result) = data.result() {
            let head = self.define(result);
            self.out.code.words.extend(head);
            self.decorate_by_flags(head[1], data, result);
        } else if opcode != Opcode::Store {
            self.void_result(instruction_of(data.kind)?);
        }
        if let Some((set, number)) = extended {
            let set = self.out.standard_set_id(set);
            self.out.code.words.extend([set, number]);
        }
        let literals_come_last =
            matches!(opcode, Opcode::CompositeExtract | Opcode::CompositeInsert | Opcode::VectorShuffle);
        if data.literals() == Literals::NONE || literals_come_last {
            for &operand in &data.operands {
                let id = self.id(operand);
                self.out.code.words.push(id);
            }
            self.out.cx.literals(data.literals()).iter().for_each(|&word| self.out.code.words.push(word));
        } else {
            self.mixed_operands(data)?;
        }
        self.out.code.end(start);
        Ok(())
    }

    fn void_result(&mut self, instruction: &Instruction) {
        if instruction.has_result_type || instruction.opcode() == Opcode::ExtInst {
            let head = [self.out.type_id(Type::VOID), self.out.new_id()];
            self.out.code.words.extend(head);
        }
    }

    fn mixed_operands(&mut self, data: &OpData) -> Result<(), String> {
        let ids: SmallVec<[Id; 8]> = data.operands.iter().map(|&operand| self.id(operand)).collect();
        let (cx, out) = (self.out.cx, &mut *self.out);
        let literals = cx.literals(data.literals());
        let set = data.operands.first().and_then(|&set| grammar::ext_set(cx.as_str(set)?));
        out.code.interleave(instruction_of(data.kind)?.operands, &ids, literals, set, &mut out.needs)
    }

    #[inline]
    fn decorate_by_flags(&mut self, id: Id, data: &OpData, result: Value) {
        if data.flags().contains(Flags::NON_UNIFORM) {
            self.out.decorate(id, None, &Attribute::new(Decoration::NonUniform, &[]));
        }
        if data.flags().contains(Flags::CONTRACT) || !data.kind.contracts() || !self.out.is_shader {
            return;
        }
        let decorations = self.func[result].decorations;
        if decorations != Decorations::NONE
            && self.out.cx.decoration(decorations, Decoration::FPFastMathMode).is_some()
        {
            return;
        }
        if self.out.has_float_defaults {
            let mode = data.flags().fast_math_mode().0;
            self.out.annotations.push(Opcode::Decorate, &[id, Decoration::FPFastMathMode.0, mode]);
        } else {
            self.out.annotations.words.extend([
                3 << 16 | u32::from(Opcode::Decorate.0),
                id,
                Decoration::NoContraction.0,
            ]);
        }
    }

    /// Hoists a variable. It is fresh each time its op runs, so an initialiser is usually a store.
    fn variable(&mut self, op: Op, data: &OpData) -> Result<(), String> {
        let Some(result) = data.result() else { return Ok(()) };
        let mut words: SmallVec<[u32; 6]> = SmallVec::from_slice(&self.define(result));
        words.push(StorageClass::Function.0);
        let opcode = data.kind.opcode().unwrap_or(Opcode::Variable);
        let mut operands = (0..data.operands.len()).map(|index| self.func.operand(op, index));
        if opcode == Opcode::UntypedVariableKHR {
            words.extend(operands.next().map(|data_type| self.id(data_type)));
        }
        if let Some(initializer) = operands.next() {
            let id = self.id(initializer);
            if initializer.is_global() && !self.out.cx.is_undef(initializer) && !self.frames.is_in_loop() {
                words.push(id);
            } else {
                self.locate(data.location());
                self.out.code.push(Opcode::Store, &[words[1], id]);
            }
        }
        self.locate_variable(data.location());
        self.variables.push(opcode, &words);
        Ok(())
    }
}

const NOT_LOWERED: &str = "the op has no SPIR-V instruction, and must be lowered first";

#[inline]
fn instruction_of(kind: OpKind) -> Result<&'static Instruction, String> {
    kind.instruction().ok_or_else(|| NOT_LOWERED.into())
}
