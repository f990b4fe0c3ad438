//! The reader: SPIR-V words to IR in structured form.
//!
//! Each function is first read as free form, with its phis as block parameters, and then goes through
//! the structurizer with its declared merges pinned. Each op is checked as it is read, and control flow
//! afterwards, so that damaged input stops here. Blocks that can't be reached, and declarations that nothing uses or can use, are left out.

mod annotations;
mod blocks;
mod debug;
mod declarations;
mod floats;
mod function;
mod ids;
mod operands;
mod ops;
mod order;

use annotations::Annotations;
use ids::{Ids, Meaning};
use spirl_ir::binary::{Header, RawInstruction, instructions_from};
use spirl_ir::grammar::{OperandKind, decode_string};
use spirl_ir::spv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Opcode};
use spirl_ir::verify::Checked;
use spirl_ir::{
    Attribute, EntryPoint, Env, Error, ErrorKind, Func, Module, Place, SourceNote, Spare, TypeKind,
};

/// The largest id bound that is read: SPIR-V's universal limit.
pub const MAX_BOUND: u32 = 0x3F_FFFF;

/// Reads a module. It keeps its version, and gets the universal environment of that version.
pub fn read(words: &[u32]) -> Result<Module, Error> {
    // Recording where each op came from costs time, so it is done only to place an error.
    let read = |records_origins| {
        let mut reader = Reader::new(words, records_origins)?;
        reader.module_level()?;
        reader.checked.finish(&mut reader.module).map(|()| reader.module)
    };
    read(false).map_err(|error| match error.place() {
        Some(Place::Word { .. }) => error,
        _ => read(true).err().unwrap_or(error),
    })
}

/// As [`read`], but the module may break the verifier's rules.
pub fn read_unverified(words: &[u32]) -> Result<Module, Error> {
    let mut reader = Reader::new(words, true)?;
    reader.module_level().map(|()| reader.module)
}

struct Reader<'w> {
    words: &'w [u32],
    module: Module,
    checked: Checked,
    ids: Ids,
    annotations: Annotations<'w>,
    ahead: declarations::Ahead<'w>,
    /// The `OpLine` in force outside functions.
    line: Option<spirl_ir::Line>,
    has_debug_set: bool,
    records_origins: bool,
}

/// What is known of all functions before any is read.
struct Code {
    /// The offsets of the instructions that start or end a function or a block, and of the phis.
    landmarks: Spare<u32>,
    /// How many of those belong to the functions that have been read.
    passed: usize,
    floats: floats::FloatDefaults,
}

/// An error in one instruction.
#[cold]
fn fault(inst: &RawInstruction, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Binary, message).at(inst.place())
}

/// An instruction that has been met before, so that its length is right.
#[inline]
fn instruction_at(words: &[u32], offset: u32) -> RawInstruction<'_> {
    let (offset, first) = (offset as usize, words[offset as usize]);
    RawInstruction {
        opcode: Opcode(first as u16),
        offset,
        operands: &words[offset + 1..offset + (first >> 16) as usize],
    }
}

/// The first `N` operands of an instruction, and the rest.
#[inline]
fn leading<'w, const N: usize>(inst: &RawInstruction<'w>) -> Result<([u32; N], &'w [u32]), Error> {
    let (first, rest) =
        inst.operands.split_first_chunk().ok_or_else(|| fault(inst, "the instruction lacks operands"))?;
    Ok((*first, rest))
}

/// A string at the start of `words`, and the words after it.
fn string<'w>(inst: &RawInstruction, words: &'w [u32]) -> Result<(String, &'w [u32]), Error> {
    let (text, length) = decode_string(words).ok_or_else(|| endless_string(inst))?;
    Ok((text, &words[length..]))
}

fn endless_string(inst: &RawInstruction) -> Error {
    fault(inst, "a string has no end")
}

fn enumerant(inst: &RawInstruction, kind: OperandKind, value: u32) -> Result<u32, Error> {
    let unknown = || fault(inst, format!("{value} is not a known {kind}")).with_help(operands::NEWER);
    kind.enumerant(value).map(|_| value).ok_or_else(unknown)
}

impl<'w> Reader<'w> {
    #[inline(always)]
    fn new(words: &'w [u32], records_origins: bool) -> Result<Self, Error> {
        let header = Header::parse(words)?;
        let in_header =
            |kind, offset, message| Error::new(kind, message).at(Place::Word { offset, instruction: None });
        let env = Env::universal(header.version).ok_or_else(|| {
            in_header(ErrorKind::Unsupported, 1, format!("SPIR-V {} is not known", header.version))
        })?;
        if header.bound > MAX_BOUND {
            let message = format!("the id bound is {}, and the limit is {MAX_BOUND}", header.bound);
            return Err(in_header(ErrorKind::Limit, 3, message));
        }
        if u32::try_from(words.len()).is_err() {
            return Err(in_header(ErrorKind::Limit, 0, "the module has 2^32 words or more".into()));
        }
        let mut module = Module::new(env);
        module.set_provenance(spirl_ir::Provenance::Read);
        Ok(Reader {
            words,
            module,
            checked: Checked::at_start(),
            ids: Ids::new(header.bound, words.len()),
            annotations: Annotations::new(words),
            ahead: Default::default(),
            line: None,
            has_debug_set: false,
            records_origins,
        })
    }

    fn module_level(&mut self) -> Result<(), Error> {
        let (mut entries, mut has_memory_model) = (Spare::new(), false);
        let (mut next, mut code) = (Header::WORDS, None);
        while let Some(inst) = instructions_from(self.words, next).next().transpose()? {
            next = inst.end();
            if inst.opcode == Opcode::Function {
                let code = match &mut code {
                    Some(code) => code,
                    None => code.insert(self.begin_code(inst.offset, &mut entries)?),
                };
                next = self.function(code)?;
                continue;
            }
            // What has been checked may depend on what comes this late.
            if code.is_some() {
                self.checked = Checked::nothing();
            }
            match inst.opcode {
                Opcode::EntryPoint | Opcode::ExecutionMode | Opcode::ExecutionModeId => {
                    entries.push(inst.offset as u32)
                }
                Opcode::MemoryModel => {
                    let ([addressing, memory], _) = leading(&inst)?;
                    let addressing = enumerant(&inst, OperandKind::AddressingModel, addressing)?;
                    self.module.set_addressing(AddressingModel(addressing));
                    self.module.set_memory_model(MemoryModel(enumerant(
                        &inst,
                        OperandKind::MemoryModel,
                        memory,
                    )?));
                    has_memory_model = true;
                }
                _ => self.preamble_or_declaration(&inst)?,
            }
        }
        entries.iter().try_for_each(|&offset| self.entry(&instruction_at(self.words, offset)))?;
        if !has_memory_model {
            let last = instructions_from(self.words, Header::WORDS).flatten().last();
            let last =
                last.map_or(Place::Word { offset: Header::WORDS, instruction: None }, |inst| inst.place());
            return Err(Error::new(ErrorKind::Binary, "the module ends without an OpMemoryModel").at(last));
        }
        self.finish_declarations()
    }

    /// Makes all functions, still empty, so that entry points and calls can name them.
    fn begin_code(&mut self, start: usize, entries: &mut Vec<u32>) -> Result<Code, Error> {
        let mut landmarks = Spare::new();
        for inst in instructions_from(self.words, start) {
            let inst = inst?;
            if matches!(inst.opcode, Opcode::Function | Opcode::FunctionEnd | Opcode::Label | Opcode::Phi) {
                landmarks.push(inst.offset as u32);
                if inst.opcode == Opcode::Function {
                    self.declare_function(&inst)?;
                }
            }
        }
        entries.drain(..).try_for_each(|offset| self.entry(&instruction_at(self.words, offset)))?;
        self.take_as_kernel(start);
        Ok(Code { landmarks, passed: 0, floats: floats::FloatDefaults::new(&self.module) })
    }

    /// llvm-spirv declares `Shader` for the sake of `OpBitReverse`, in a module that is a kernel all the same.
    fn take_as_kernel(&mut self, code: usize) {
        let module = &mut self.module;
        if module.memory_model() == MemoryModel::OpenCL
            && !module.is_kernel()
            && module.capabilities().contains(&Capability::Kernel)
            && module.entry_points.iter().all(|entry| entry.model == ExecutionModel::Kernel)
            && instructions_from(self.words, code)
                .map_while(Result::ok)
                .any(|it| it.opcode == Opcode::BitReverse)
        {
            module.capabilities_mut().retain(|it| !matches!(*it, Capability::Shader | Capability::Matrix));
        }
    }

    #[inline(always)]
    fn preamble_or_declaration(&mut self, inst: &RawInstruction<'w>) -> Result<(), Error> {
        match inst.opcode {
            Opcode::Nop => {}
            Opcode::Capability => {
                let ([capability], _) = leading(inst)?;
                self.module.require_capability(Capability(capability));
            }
            Opcode::Extension => self.module.require_extension(&string(inst, inst.operands)?.0),
            Opcode::ExtInstImport | Opcode::String => {
                let ([id], rest) = leading(inst)?;
                let (text, cx) = (string(inst, rest)?.0, &mut self.module.cx);
                let value = if inst.opcode == Opcode::String { cx.string(&text) } else { cx.ext_set(&text) };
                self.has_debug_set |= inst.opcode == Opcode::ExtInstImport && cx.is_debug_set(value);
                self.ids.define(inst, id, Meaning::of_global(cx, value))?;
            }
            Opcode::Source
            | Opcode::SourceContinued
            | Opcode::SourceExtension
            | Opcode::ModuleProcessed
            | Opcode::SamplerImageAddressingModeNV => {
                let grammar = operands::grammar_of(inst)?.operands;
                let (operands, literals) =
                    self.ids.mixed(&mut self.module.cx, inst, grammar, inst.operands)?;
                self.module.notes_mut().push(SourceNote {
                    opcode: inst.opcode,
                    operands: operands.to_vec(),
                    literals,
                });
            }
            Opcode::Line => self.line = Some(debug::line(&self.ids, &mut self.module.cx, inst)?),
            Opcode::NoLine => self.line = None,
            _ if annotations::is_annotation(inst.opcode) => {
                self.annotations.add(&mut self.ids, &mut self.module.cx, inst)?
            }
            _ => self.declaration(inst)?,
        }
        Ok(())
    }

    fn declare_function(&mut self, inst: &RawInstruction) -> Result<(), Error> {
        let ([result, id, _, signature], _) = leading(inst)?;
        let (result, signature) = (self.ids.ty(inst, result)?, self.ids.ty(inst, signature)?);
        let func = match self.module.cx.type_kind(signature).clone() {
            TypeKind::Function { result: declared, params } if declared == result => {
                self.module.add_function(&params, result)
            }
            _ => {
                return Err(fault(
                    inst,
                    "the function's type is not that of a function with its result type",
                ));
            }
        };
        self.ids.define(inst, id, Meaning::of_global(&self.module.cx, self.module[func].value())).map(drop)
    }

    fn func(&mut self, inst: &RawInstruction, id: u32) -> Result<Func, Error> {
        let value = self.ids.value(&mut self.module.cx, inst, id)?;
        self.module.cx.as_function(value).ok_or_else(|| fault(inst, format!("%{id} is not a function")))
    }

    /// An entry point or one of its modes.
    fn entry(&mut self, inst: &RawInstruction) -> Result<(), Error> {
        let ([first, second], rest) = leading(inst)?;
        if inst.opcode == Opcode::EntryPoint {
            let model = ExecutionModel(enumerant(inst, OperandKind::ExecutionModel, first)?);
            let (func, (name, listed)) = (self.func(inst, second)?, string(inst, rest)?);
            self.ids.entry(inst, second)?.is_entry_point = true;
            let mut interface = Vec::with_capacity(listed.len());
            for &id in listed {
                interface.push(self.ids.value(&mut self.module.cx, inst, id)?);
            }
            self.module.entry_points.push(EntryPoint { name, model, func, interface });
        } else {
            let func = self.func(inst, first)?;
            let (values, literals) =
                self.ids.parameters(&mut self.module.cx, inst, OperandKind::ExecutionMode, second, rest)?;
            self.module[func].modes_mut().push(Attribute { kind: ExecutionMode(second), literals, values });
        }
        Ok(())
    }
}
