//! A function's header, and the ids of its values.

use super::Emitter;
use super::control::Position;
use super::debug::DebugState;
use super::joins::Frames;
use super::words::{Id, Section};
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{Capability, Opcode};
use spirl_ir::{Contents, Decorations, Error, ErrorKind, Function, GlobalKind, Op, Value, ValueData};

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
    pub variable_count: usize,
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
            variable_count: 0,
            first_local,
            mentions: Vec::with_capacity(16),
        };
        this.header();
        if !func.is_declaration() {
            this.body()?;
        }
        this.check_counts()?;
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
            next = match func[op].kind.is_control() {
                true => {
                    self.queue_records(op);
                    self.control(op)?
                }
                false => self.straight_code(op)?,
            };
            if next.is_none() {
                next = self.next_arm();
            }
        }
        self.end_variables();
        if !self.variables.words.is_empty() {
            self.out.code.words.splice(first_word..first_word, self.variables.words.drain(..));
        }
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
        value.index() + std::hint::select_unpredictable(value.is_global(), 0, self.first_local)
    }

    /// The id of a value that is in scope.
    #[inline(always)]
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
    #[inline(always)]
    pub fn define(&mut self, value: Value) -> [Id; 2] {
        let data = &self.func[value];
        let (ty, id) = (self.out.type_id(data.ty), self.out.new_id());
        self.bind(value, id);
        if data.name.is_some() || data.decorations != Decorations::NONE {
            self.annotate(id, data);
        }
        [ty, id]
    }

    #[inline(never)]
    fn annotate(&mut self, id: Id, data: &ValueData) {
        self.out.declare_parameters(data.decorations);
        // A number that may only be stored may be used by little else, and not by `OpName`.
        let kinds = [
            (Contents::INT8, Capability::Int8),
            (Contents::INT16, Capability::Int16),
            (Contents::FLOAT16, Capability::Float16),
        ];
        let is_limited =
            |(contents, capability)| self.out.cx.holds(data.ty, contents) && !self.out.needs.has(capability);
        let name = data.name.filter(|_| !kinds.into_iter().any(is_limited));
        self.out.annotate(id, name, data.decorations);
    }
}
