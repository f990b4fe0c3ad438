//! A function's header and its ordinary instructions.

use super::annotations::{Annotations, take};
use super::blocks::Blocks;
use super::debug::{self, DebugState};
use super::floats::FloatDefaults;
use super::ids::{Entry, Ids, Meaning};
use super::operands::{extended, grammar_of};
use super::{Reader, fault, leading};
use spirl_ir::analysis::Node;
use spirl_ir::binary::RawInstruction;
use spirl_ir::grammar::{Instruction, Operand, OperandKind, mask_bits};
use spirl_ir::spv::{Decoration, FPFastMathMode, FunctionControl, Glsl, Opcode, OpenCl, StorageClass};
use spirl_ir::structure::structurize_declared;
use spirl_ir::{
    At, Block, Context, Error, ErrorKind, Flags, Function, Op, OpData, OpKind, Type, Value, ValueData,
};
use spirl_ir::{Head, Literals, Spare};

pub(super) struct FunctionReader<'r, 'w> {
    pub func: &'r mut Function,
    pub cx: &'r mut Context,
    pub ids: &'r mut Ids,
    pub blocks: Blocks,
    pub debug: DebugState,
    pub records_origins: bool,
    annotations: &'r Annotations<'w>,
    /// What float ops may do by default.
    float_flags: FloatDefaults,
    is_shader: bool,
    /// The operands of the op being read.
    operands: Spare<Value>,
}

impl<'w> Reader<'w> {
    /// Reads a function, from its `OpFunction` up to its `OpFunctionEnd`.
    pub(super) fn function(
        &mut self,
        code: &[RawInstruction<'w>],
        landmarks: &[RawInstruction],
        float_flags: FloatDefaults,
    ) -> Result<(), Error> {
        if self.has_debug_set {
            self.declarations_inside(code)?;
        }
        let header = &code[0];
        let ([_, id, control, _], _) = leading(header)?;
        mask_bits(control)
            .try_for_each(|bit| super::enumerant(header, OperandKind::FunctionControl, bit).map(drop))?;
        let (entry, func, is_shader) = (self.ids.get(id), self.func(header, id)?, !self.module.is_kernel());
        let (func, cx) = self.module.edit(func);
        (func.name, func.control) = (entry.name, FunctionControl(control));
        func.set_decorations(self.annotations.decorations(&self.ids, cx, entry)?);
        // Structured ops and their exits come on top of the branches that they replace.
        func.reserve(code.len() + code.len() / 2);

        self.ids.enter_function(landmarks.len());
        let mut reader = FunctionReader {
            func,
            cx,
            ids: &mut self.ids,
            blocks: Blocks::new(),
            debug: DebugState::default(),
            records_origins: self.records_origins,
            annotations: &self.annotations,
            float_flags,
            is_shader,
            operands: Spare::new(),
        };
        reader.debug.set_line(self.line.take());
        let location = reader.location(header);
        reader.func.set_location(location);
        reader.declare_blocks(landmarks)?;
        reader.ids.enter_block(0);
        reader.code(code)?;
        reader.finish()
    }

    /// Some producers declare debug information where it is first needed, inside a function.
    fn declarations_inside(&mut self, code: &[RawInstruction<'w>]) -> Result<(), Error> {
        for inst in code.iter().filter(|inst| inst.opcode == Opcode::ExtInst) {
            let ([_, _, set, number], _) = leading(inst)?;
            if !spirl_ir::spv::ShaderDebug(number).describes_code()
                && let Meaning::Value(set) = self.ids.get(set).meaning
                && self.module.cx.is_debug_set(set)
            {
                self.global(inst, grammar_of(inst)?)?;
            }
        }
        Ok(())
    }
}

impl FunctionReader<'_, '_> {
    fn code(&mut self, code: &[RawInstruction]) -> Result<(), Error> {
        let (mut params, mut labels) = (0, 0);
        let mut current: Option<(Node, Block)> = None;
        for inst in &code[1..] {
            match (inst.opcode, current) {
                (Opcode::Line, _) => self.debug.set_line(Some(debug::line(self.ids, self.cx, inst)?)),
                (Opcode::NoLine, _) => self.debug.set_line(None),
                (Opcode::Nop, _) | (Opcode::Phi, Some(_)) => {}
                (Opcode::FunctionParameter, None) if labels == 0 => {
                    let ([ty, id], _) = leading(inst)?;
                    let ty = self.ids.ty(inst, ty)?;
                    let param =
                        self.func.params().get(params).copied().filter(|&param| self.func[param].ty == ty);
                    self.define_param(
                        inst,
                        id,
                        param.ok_or_else(|| fault(inst, "the function's type has no such parameter"))?,
                    )?;
                    params += 1;
                }
                (Opcode::Label, None) => {
                    current = Some((labels, self.blocks.list[labels as usize]));
                    self.ids.enter_block(labels);
                    labels += 1;
                }
                (Opcode::Label, Some(_)) => {
                    return Err(fault(inst, "the block before this one has no terminator"));
                }
                (Opcode::ExtInst, _) => self.extended(inst, current.map(|(_, block)| block))?,
                (_, None) => return Err(fault(inst, "the instruction stands outside any block")),
                (Opcode::SelectionMerge | Opcode::LoopMerge, Some((node, _))) => self.merge(inst, node)?,
                (_, Some((node, block))) => {
                    if self.instruction(inst, node, block)?.is_terminator() {
                        current = None;
                        self.debug.end_block();
                    }
                }
            }
        }
        if params != self.func.params().len() {
            return Err(fault(&code[0], "the function has fewer parameters than its type"));
        }
        current.map_or(Ok(()), |_| {
            Err(fault(&code[code.len() - 1], "the function's last block has no terminator"))
        })
    }

    fn finish(self) -> Result<(), Error> {
        self.ids.leave_function();
        // A kernel's merges promise no structure.
        match structurize_declared(
            self.func,
            self.cx,
            &self.blocks.merges,
            self.is_shader,
            &self.ids.crossings,
        ) {
            Some(fault) => {
                let name = self.func[fault.op].kind.name();
                let message = format!("`{name}` uses a value that is not defined on every path to it");
                Err(self.func.error_at(self.cx, fault.op, ErrorKind::Invalid, message))
            }
            None => Ok(()),
        }
    }

    pub fn define_param(&mut self, inst: &RawInstruction, id: u32, param: Value) -> Result<(), Error> {
        let entry = self.ids.define(inst, id, Meaning::Value(param))?;
        self.func[param].name = entry.name;
        self.func[param].decorations = self.annotations.decorations(self.ids, self.cx, entry)?;
        Ok(())
    }

    /// A value that the block being read uses.
    #[inline(always)]
    pub fn operand(&mut self, inst: &RawInstruction, id: u32) -> Result<Value, Error> {
        match self.ids.operand(id) {
            Some(value) => Ok(value),
            None => self.other_operand(inst, id),
        }
    }

    #[cold]
    fn other_operand(&mut self, inst: &RawInstruction, id: u32) -> Result<Value, Error> {
        self.ids.value(self.cx, inst, id)
    }

    /// Reads the ids among `words` into `self.operands`, and returns the rest.
    #[inline(always)]
    fn read_operands(
        &mut self,
        inst: &RawInstruction,
        grammar: &'static Instruction,
        words: &[u32],
    ) -> Result<Literals, Error> {
        self.operands.clear();
        let Some((ids, integers)) = grammar.split_plainly(words) else {
            return self.read_mixed(inst, grammar.operands, words);
        };
        for &id in ids {
            let value = self.operand(inst, id)?;
            self.operands.push(value);
        }
        Ok(self.cx.intern_literals(integers))
    }

    fn read_mixed(
        &mut self,
        inst: &RawInstruction,
        grammar: &'static [Operand],
        words: &[u32],
    ) -> Result<Literals, Error> {
        let (values, literals) = self.ids.mixed(self.cx, inst, grammar, words)?;
        // A literal that happens to equal an id only makes for one needless look at the scopes.
        words.iter().for_each(|&word| _ = self.ids.operand(word));
        self.operands.clear();
        self.operands.extend_from_slice(&values);
        Ok(literals)
    }

    /// Returns the kind of op that the instruction is.
    #[inline]
    fn instruction(&mut self, inst: &RawInstruction, node: Node, block: Block) -> Result<OpKind, Error> {
        let data = match inst.opcode {
            Opcode::Branch | Opcode::BranchConditional | Opcode::Switch => self.branch(inst, node)?,
            Opcode::Return => OpData::new(OpKind::Return, &[]),
            Opcode::ReturnValue => {
                OpData::new(OpKind::Return, &[self.operand(inst, leading::<1>(inst)?.0[0])?])
            }
            Opcode::Undef => {
                let ([ty, id], _) = leading(inst)?;
                let undef = self.cx.undef(self.ids.ty(inst, ty)?);
                return self.ids.define(inst, id, Meaning::Value(undef)).map(|_| OpKind::CopyObject);
            }
            _ => {
                let (grammar, kind) = (grammar_of(inst)?, OpKind::core(inst.opcode));
                let skipped = if grammar.has_result { 2 } else { 0 };
                if grammar.has_result != grammar.has_result_type {
                    return Err(fault(inst, "the instruction can't stand in a function"));
                }
                return self.op(inst, block, kind, grammar, skipped).map(|()| kind);
            }
        };
        let kind = data.kind;
        self.append(inst, block, data);
        Ok(kind)
    }

    #[inline(always)]
    fn append(&mut self, inst: &RawInstruction, block: Block, data: OpData) -> Op {
        let location = self.location(inst);
        let op = self.func.insert(At::End(block), data.located(location));
        self.place_records(op);
        op
    }

    fn extended(&mut self, inst: &RawInstruction, block: Option<Block>) -> Result<(), Error> {
        let ([_, _, set, number], _) = leading(inst)?;
        let set = self.ids.value(self.cx, inst, set)?;
        let name = self.cx.as_str(set).unwrap_or_default();
        if name != OpKind::GLSL_SET && self.cx.is_debug_set(set) {
            return self.debug_instruction(inst, set);
        }
        let block = block.ok_or_else(|| fault(inst, "the instruction stands outside any block"))?;
        let (grammar, kind, skipped) = match name {
            OpKind::GLSL_SET => (extended(inst, name, number)?, OpKind::glsl(Glsl(number)), 4),
            OpKind::OPENCL_SET => (extended(inst, name, number)?, OpKind::opencl(OpenCl(number)), 4),
            _ => (grammar_of(inst)?, OpKind::core(inst.opcode), 2),
        };
        self.op(inst, block, kind, grammar, skipped)
    }

    /// An ordinary op, whose operands start after `skipped` words: none, or first its result's type and id.
    #[inline]
    fn op(
        &mut self,
        inst: &RawInstruction,
        block: Block,
        kind: OpKind,
        grammar: &'static Instruction,
        skipped: usize,
    ) -> Result<(), Error> {
        let words =
            inst.operands.get(skipped..).ok_or_else(|| fault(inst, "the instruction lacks its result"))?;
        // A variable's storage class is in its type, and is all the literals that it has.
        let literals = match (kind, words) {
            (OpKind::Variable, &[storage, ref rest @ ..])
                if StorageClass(storage) == StorageClass::Function =>
            {
                self.operands.clear();
                if rest.is_empty() {
                    Literals::NONE
                } else {
                    self.read_mixed(inst, &grammar.operands[1..], rest)?
                }
            }
            (OpKind::Variable, [_, ..]) => {
                return Err(fault(inst, "a variable in a function must have Function storage"));
            }
            _ => self.read_operands(inst, grammar, words)?,
        };
        let ty = if skipped == 0 { Type::VOID } else { self.ids.ty(inst, inst.operands[0])? };
        let mut head = Head { literals, ..Head::new(kind, self.location(inst)) };
        let types = self.operands.iter().map(|&operand| self.func.type_of(self.cx, operand));
        if kind.is_float_math() {
            head.flags = self.float_flags.of(self.cx, types.chain([ty]));
        } else if kind == OpKind::CopyLogical && types.eq([ty]) {
            // Two types that differed only by id are now one, and it is illegal to copy logically between equals.
            head.kind = OpKind::CopyObject;
        }
        let (op, result) =
            self.func.append(block, head, &self.operands, (ty != Type::VOID).then_some(&ValueData::new(ty)));
        self.place_records(op);
        if skipped == 0 {
            return Ok(());
        }
        let entry =
            self.ids.define(inst, inst.operands[1], result.map_or(Meaning::Unusable, Meaning::Value))?;
        match result {
            Some(result) if entry.name.is_some() || entry.last_annotation != 0 => {
                self.annotate(op, result, entry)
            }
            _ => Ok(()),
        }
    }

    fn annotate(&mut self, op: Op, result: Value, entry: Entry) -> Result<(), Error> {
        self.func[result].name = entry.name;
        if entry.last_annotation == 0 { Ok(()) } else { self.decorate(op, result, entry) }
    }

    /// Sorts a result's decorations into its op's flags and the rest.
    fn decorate(&mut self, op: Op, result: Value, entry: Entry) -> Result<(), Error> {
        let mut list = self.annotations.list(self.ids, self.cx, entry)?;
        let (kind, mut flags) = (self.func[op].kind, self.func[op].flags());
        for decoration in list.iter().filter(|_| kind.is_float_math()) {
            match (decoration.kind, &decoration.literals[..]) {
                (Decoration::FPFastMathMode, &[mode]) => {
                    flags = Flags::from_fast_math_mode(FPFastMathMode(mode))
                }
                (Decoration::NoContraction, _) => flags = Flags::NONE,
                _ => {}
            }
        }
        if kind.contracts()
            && self.is_shader
            && !list.iter().any(|decoration| decoration.kind == Decoration::FPFastMathMode)
        {
            take(&mut list, Decoration::NoContraction);
        }
        if take(&mut list, Decoration::NonUniform).is_some() {
            flags = flags | Flags::NON_UNIFORM;
        }
        self.func.set_flags(op, flags);
        self.func[result].decorations = self.cx.intern_decorations(&list);
        Ok(())
    }
}
