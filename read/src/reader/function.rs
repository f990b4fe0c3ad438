//! A function's header, and the loop over its instructions.

use super::annotations::Annotations;
use super::blocks::Blocks;
use super::debug::{self, DebugState};
use super::floats::FloatDefaults;
use super::ids::{Ids, Meaning};
use super::operands::grammar_of;
use super::{Code, Reader, fault, instruction_at, leading};
use spirl_ir::analysis::Node;
use spirl_ir::binary::{RawInstruction, instructions_from};
use spirl_ir::grammar::{OperandKind, mask_bits};
use spirl_ir::spv::{FunctionControl, Opcode};
use spirl_ir::structure::structurize_declared;
use spirl_ir::{At, Block, Context, Error, ErrorKind, Function, OpData, OpKind, Value};

pub(super) struct FunctionReader<'r, 'w> {
    pub func: &'r mut Function,
    pub cx: &'r mut Context,
    pub ids: &'r mut Ids,
    pub annotations: &'r mut Annotations<'w>,
    pub blocks: Blocks,
    pub debug: DebugState,
    pub records_origins: bool,
    /// What float ops may do by default.
    pub float_flags: FloatDefaults,
    pub is_shader: bool,
    /// Whether all ops so far are known to be well typed.
    pub is_sound: bool,
}

impl<'w> Reader<'w> {
    /// Reads the next function, and returns the offset of what follows it.
    pub(super) fn function(&mut self, code: &mut Code) -> Result<usize, Error> {
        let (words, landmarks) = (self.words, &code.landmarks[code.passed..]);
        let header = instruction_at(words, landmarks[0]);
        let count = landmarks.iter().position(|&it| Opcode(words[it as usize] as u16) == Opcode::FunctionEnd);
        let count = count.ok_or_else(|| fault(&header, "the function has no OpFunctionEnd"))?;
        let (end, landmarks) = (instruction_at(words, landmarks[count]), &landmarks[..count]);
        code.passed += count + 1;
        let words = &words[..end.offset];
        if self.has_debug_set {
            self.declarations_inside(words, header.end())?;
        }
        self.checked.declarations(&self.module);

        let ([_, id, control, _], _) = leading(&header)?;
        mask_bits(control)
            .try_for_each(|bit| super::enumerant(&header, OperandKind::FunctionControl, bit).map(drop))?;
        let (entry, id, is_shader) = (self.ids.get(id), self.func(&header, id)?, !self.module.is_kernel());
        let (func, cx) = self.module.edit(id);
        (func.name, func.control) = (entry.name, FunctionControl(control));
        func.set_decorations(self.annotations.decorations(&self.ids, cx, entry)?);
        // An instruction has four words or so, and structured ops come on top of the branches that they replace.
        func.reserve((end.offset - header.offset) / 4 + landmarks.len());

        self.ids.enter_function(landmarks.len());
        let mut reader = FunctionReader {
            func,
            cx,
            ids: &mut self.ids,
            annotations: &mut self.annotations,
            blocks: Blocks::new(),
            debug: DebugState::default(),
            records_origins: self.records_origins,
            float_flags: code.floats,
            is_shader,
            // Debug records and scopes are left to the verifier.
            is_sound: self.checked.are_declarations_sound() && !self.has_debug_set,
        };
        reader.debug.set_line(self.line.take());
        let location = reader.location(&header);
        reader.func.set_location(location);
        reader.declare_blocks(words, landmarks)?;
        reader.ids.enter_block(0);
        reader.code(words, &header)?;
        if !reader.finish()? {
            self.checked.doubt(id);
        }
        Ok(end.end())
    }

    /// Some producers declare debug information where it is first needed, inside a function.
    fn declarations_inside(&mut self, words: &'w [u32], start: usize) -> Result<(), Error> {
        for inst in instructions_from(words, start).flatten().filter(|inst| inst.opcode == Opcode::ExtInst) {
            let ([_, _, set, number], _) = leading(&inst)?;
            if !spirl_ir::spv::ShaderDebug(number).describes_code()
                && let Meaning::Value(set, _) = self.ids.get(set).meaning
                && self.module.cx.is_debug_set(set)
            {
                self.global(&inst, grammar_of(&inst)?)?;
            }
        }
        Ok(())
    }
}

impl FunctionReader<'_, '_> {
    /// Reads all that follows the header, to the end of `words`.
    fn code(&mut self, words: &[u32], header: &RawInstruction) -> Result<(), Error> {
        let (mut params, mut labels, mut next) = (0, 0, header.end());
        while next < words.len() {
            let inst = &instruction_at(words, next as u32);
            next = inst.end();
            match inst.opcode {
                Opcode::Line | Opcode::NoLine | Opcode::Nop => self.line(inst)?,
                Opcode::FunctionParameter if labels == 0 => {
                    let ([ty, id], _) = leading(inst)?;
                    let ty = self.ids.ty(inst, ty)?;
                    let param = self.func.params().get(params).copied().filter(|&it| self.func[it].ty == ty);
                    let param =
                        param.ok_or_else(|| fault(inst, "the function's type has no such parameter"))?;
                    self.define_param(inst, id, param)?;
                    params += 1;
                }
                Opcode::Label
                    if labels == 0 && !self.is_shader && self.blocks_out_of_order(words, inst.offset)? =>
                {
                    break;
                }
                Opcode::Label => {
                    self.ids.enter_block(labels);
                    next = self.block(words, inst.offset, labels)?;
                    self.debug.end_block();
                    labels += 1;
                }
                Opcode::ExtInst => self.extended(inst, None)?,
                _ => return Err(fault(inst, "the instruction stands outside any block")),
            }
        }
        if params != self.func.params().len() {
            return Err(fault(header, "the function has fewer parameters than its type"));
        }
        Ok(())
    }

    /// Reads all blocks from the first label on, if they can't be read as they come. Returns whether it did.
    #[cold]
    fn blocks_out_of_order(&mut self, words: &[u32], start: usize) -> Result<bool, Error> {
        let order = super::order::reading_order(words, start);
        for &(label, node) in &order {
            self.ids.enter_block(node);
            let end = self.block(words, label, node)?;
            self.debug.end_block();
            let is_idle = |inst: &RawInstruction| {
                matches!(inst.opcode, Opcode::Line | Opcode::NoLine | Opcode::Nop | Opcode::ExtInst)
            };
            let next = instructions_from(words, end).flatten().find(|inst| !is_idle(inst));
            if let Some(stray) = next.filter(|inst| inst.opcode != Opcode::Label) {
                return Err(fault(&stray, "the instruction stands outside any block"));
            }
        }
        Ok(!order.is_empty())
    }

    /// Reads the block whose label is at this offset, and returns the offset of what follows it.
    #[inline(always)]
    fn block(&mut self, words: &[u32], label: usize, node: Node) -> Result<usize, Error> {
        let (block, mut inst) = (self.blocks.list[node as usize], instruction_at(words, label as u32));
        while inst.end() < words.len() {
            inst = instruction_at(words, inst.end() as u32);
            match inst.opcode {
                Opcode::Line | Opcode::NoLine | Opcode::Nop => self.line(&inst)?,
                Opcode::Phi => {}
                Opcode::Label => return Err(fault(&inst, "the block before this one has no terminator")),
                Opcode::ExtInst => self.extended(&inst, Some(block))?,
                Opcode::SelectionMerge | Opcode::LoopMerge => self.merge(&inst, node)?,
                Opcode::Branch
                | Opcode::BranchConditional
                | Opcode::Switch
                | Opcode::Return
                | Opcode::ReturnValue => {
                    return self.terminator(&inst, node, block).map(|()| inst.end());
                }
                Opcode::Undef => {
                    let ([ty, id], _) = leading(&inst)?;
                    let undef = self.cx.undef(self.ids.ty(&inst, ty)?);
                    self.ids.define(&inst, id, Meaning::of_global(self.cx, undef))?;
                }
                _ => {
                    if self.core(&inst, block)?.ends_invocation() {
                        return Ok(inst.end());
                    }
                }
            }
        }
        Err(fault(&inst, "the function's last block has no terminator"))
    }

    fn line(&mut self, inst: &RawInstruction) -> Result<(), Error> {
        match inst.opcode {
            Opcode::Line => self.debug.set_line(Some(debug::line(self.ids, self.cx, inst)?)),
            Opcode::NoLine => self.debug.set_line(None),
            _ => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn terminator(&mut self, inst: &RawInstruction, node: Node, block: Block) -> Result<(), Error> {
        let mut data = OpData::new(OpKind::Return, &[]).located(self.location(inst));
        match inst.opcode {
            Opcode::Return => {}
            Opcode::ReturnValue => data.operands.push(self.operand(inst, leading::<1>(inst)?.0[0])?.0),
            _ => self.branch(inst, node, &mut data)?,
        }
        let op = self.func.insert(At::End(block), data);
        self.place_records(op);
        Ok(())
    }

    /// Gives the function structured form. Returns whether its scopes and ordinary ops are known to be right.
    fn finish(self) -> Result<bool, Error> {
        self.ids.leave_function();
        // A kernel's merges promise no structure.
        let (merges, crossings) = (&self.blocks.merges, &self.ids.crossings);
        match structurize_declared(self.func, self.cx, merges, self.is_shader, crossings) {
            Ok(were_in_scope) => Ok(were_in_scope && self.is_sound),
            Err(fault) => {
                let name = self.func[fault.op].kind.name();
                let message = format!("`{name}` uses a value that is not defined on every path to it");
                Err(self.func.error_at(self.cx, fault.op, ErrorKind::Invalid, message))
            }
        }
    }

    pub fn define_param(&mut self, inst: &RawInstruction, id: u32, param: Value) -> Result<(), Error> {
        let entry = self.ids.define(inst, id, Meaning::of_value(self.cx, param, self.func[param].ty))?;
        self.func[param].name = entry.name;
        self.func[param].decorations = self.annotations.decorations(self.ids, self.cx, entry)?;
        Ok(())
    }
}
