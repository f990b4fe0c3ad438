//! A function's ordinary ops.

use super::function::FunctionEmitter;
use super::words::{Id, first_word};
use smallvec::SmallVec;
use spirl_ir::grammar::{self, Instruction};
use spirl_ir::spv::{Decoration, Opcode, StorageClass};
use spirl_ir::{
    Attribute, Decorations, Encoding, Error, ErrorKind, Flags, Literals, Op, OpData, OpKind, Type, Value,
};

/// The kinds whose needs are met, and that have no more to them than an instruction.
pub(super) struct PlainKinds([u64; OpKind::COUNT.div_ceil(64)]);

impl PlainKinds {
    pub const NONE: Self = Self([0; OpKind::COUNT.div_ceil(64)]);

    #[inline(always)]
    fn contains(&self, kind: OpKind) -> bool {
        self.0.get(kind.index() / 64).is_some_and(|bits| bits >> (kind.index() % 64) & 1 == 1)
    }

    fn insert(&mut self, kind: OpKind) {
        self.0[kind.index() / 64] |= 1 << (kind.index() % 64);
    }
}

impl<'m> FunctionEmitter<'_, 'm> {
    /// Writes ops up to the next that is control flow, and returns that.
    #[inline(never)]
    pub fn straight_code(&mut self, first: Op) -> Result<Option<Op>, Error> {
        let (func, mut next) = (self.func, Some(first));
        while let Some(op) = next {
            let data = &func[op];
            let is_plain = self.out.plain_kinds.contains(data.kind);
            if !is_plain && data.kind.is_control() {
                break;
            }
            self.queue_records(op);
            let written = if is_plain { self.instruction(data) } else { self.unusual(op, data) };
            written.map_err(|message| self.error(op, ErrorKind::Unsupported, &message))?;
            next = data.next();
        }
        Ok(next)
    }

    /// The first op of its kind, a variable, or an op that ends the invocation.
    #[inline(never)]
    fn unusual(&mut self, op: Op, data: &'m OpData) -> Result<(), String> {
        self.out.needs.instruction(instruction_of(data.kind)?)?;
        match data.kind.encoding() {
            Encoding::Core(Opcode::Variable | Opcode::UntypedVariableKHR) => return self.variable(op, data),
            _ if data.kind.ends_invocation() => self.leave_loop_header(),
            _ => self.out.plain_kinds.insert(data.kind),
        }
        self.instruction(data)
    }

    #[inline(always)]
    fn instruction(&mut self, data: &'m OpData) -> Result<(), String> {
        self.locate(data.location());
        let (Some(result), Some(opcode)) = (data.result(), data.kind.opcode()) else {
            return self.any_instruction(data);
        };
        let literals =
            if data.literals() == Literals::NONE { &[] } else { self.out.cx.literals(data.literals()) };
        // These few shapes are most of any function, and each is written in one step.
        let id = match (&data.operands[..], literals) {
            (&[a, b], []) => {
                let ([ty, id], a, b) = (self.define(result), self.id(a), self.id(b));
                self.out.code.words.extend([first_word(opcode, 5), ty, id, a, b]);
                id
            }
            (&[a], []) => {
                let ([ty, id], a) = (self.define(result), self.id(a));
                self.out.code.words.extend([first_word(opcode, 4), ty, id, a]);
                id
            }
            (&[a, b, c], []) => {
                let ([ty, id], a, b, c) = (self.define(result), self.id(a), self.id(b), self.id(c));
                self.out.code.words.extend([first_word(opcode, 6), ty, id, a, b, c]);
                id
            }
            (&[a], &[index]) if opcode == Opcode::CompositeExtract => {
                let ([ty, id], a) = (self.define(result), self.id(a));
                self.out.code.words.extend([first_word(opcode, 5), ty, id, a, index]);
                id
            }
            _ => return self.any_instruction(data),
        };
        self.decorate_by_flags(id, data, result);
        Ok(())
    }

    #[inline(never)]
    fn any_instruction(&mut self, data: &'m OpData) -> Result<(), String> {
        let (opcode, extended) = match data.kind.encoding() {
            Encoding::Core(opcode) => (opcode, None),
            Encoding::Glsl(number) => (Opcode::ExtInst, Some((OpKind::GLSL_SET, number.0))),
            Encoding::OpenCl(number) => (Opcode::ExtInst, Some((OpKind::OPENCL_SET, number.0))),
            _ => return Err(NOT_LOWERED.into()),
        };
        self.check_indices(data);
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

    #[inline(always)]
    fn decorate_by_flags(&mut self, id: Id, data: &OpData, result: Value) {
        let is_strict = data.kind.contracts() & !data.flags().contains(Flags::CONTRACT);
        if is_strict | data.flags().contains(Flags::NON_UNIFORM) {
            self.write_flags(id, data, result);
        }
    }

    #[inline(never)]
    fn write_flags(&mut self, id: Id, data: &OpData, result: Value) {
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
        self.variable_count += 1;
        Ok(())
    }
}

const NOT_LOWERED: &str = "the op has no SPIR-V instruction, and must be lowered first";

#[inline]
fn instruction_of(kind: OpKind) -> Result<&'static Instruction, String> {
    kind.instruction().ok_or_else(|| NOT_LOWERED.into())
}
