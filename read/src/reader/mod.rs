//! The reader: SPIR-V words to IR in structured form.
//!
//! Each function is first read as free form, with its phis as block parameters, and then goes through
//! the structurizer with its declared merges pinned. What comes out is verified, so that damaged input
//! stops here. Blocks that can't be reached, and declarations that nothing uses or can use, are left out.

mod annotations;
mod blocks;
mod debug;
mod declarations;
mod floats;
mod function;
mod ids;
mod operands;

use annotations::Annotations;
use ids::{Ids, Meaning};
use spirl_ir::binary::{Header, RawInstruction, instructions};
use spirl_ir::grammar::{OperandKind, decode_string};
use spirl_ir::spv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Opcode};
use spirl_ir::{Attribute, EntryPoint, Env, Error, ErrorKind, Func, Module, Place, SourceNote, TypeKind};

/// The largest id bound that is read: SPIR-V's universal limit.
pub const MAX_BOUND: u32 = 0x3F_FFFF;

/// Reads a module. It keeps its version, and gets the universal environment of that version.
pub fn read(words: &[u32]) -> Result<Module, Error> {
    // Recording where each op came from costs time, so it is done only to place an error.
    let read = |records_origins| {
        let mut module = Reader::read(words, records_origins)?;
        module.ensure_verified().map(|()| module)
    };
    read(false).map_err(|error| match error.place() {
        Some(Place::Word { .. }) => error,
        _ => read(true).err().unwrap_or(error),
    })
}

/// As [`read`], but the module may break the verifier's rules.
pub fn read_unverified(words: &[u32]) -> Result<Module, Error> {
    Reader::read(words, true)
}

struct Reader<'w> {
    module: Module,
    ids: Ids,
    annotations: Annotations<'w>,
    ahead: declarations::Ahead<'w>,
    /// The `OpLine` in force outside functions.
    line: Option<spirl_ir::Line>,
    has_debug_set: bool,
    records_origins: bool,
}

/// An error in one instruction.
#[cold]
fn fault(inst: &RawInstruction, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Binary, message).at(inst.place())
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
    fn read(words: &'w [u32], records_origins: bool) -> Result<Module, Error> {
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
        let (mut all, mut landmarks) =
            (Vec::with_capacity(words.len() / 3), Vec::with_capacity(words.len() / 16));
        for inst in instructions(words) {
            let inst = inst?;
            if matches!(inst.opcode, Opcode::Function | Opcode::FunctionEnd | Opcode::Label | Opcode::Phi) {
                landmarks.push(inst);
            }
            all.push(inst);
        }
        let mut reader = Reader {
            module: Module::new(env),
            ids: Ids::new(header.bound, words.len()),
            annotations: Annotations::with_capacity(all.len().min(256)),
            ahead: Default::default(),
            line: None,
            has_debug_set: false,
            records_origins,
        };
        reader.module_level(&all, &landmarks)?;
        reader.module.set_provenance(spirl_ir::Provenance::Read);
        Ok(reader.module)
    }

    /// `landmarks` are those of the instructions that start or end a function or a block, and the phis.
    fn module_level(
        &mut self,
        all: &[RawInstruction<'w>],
        mut landmarks: &[RawInstruction<'w>],
    ) -> Result<(), Error> {
        let (mut rest, mut has_memory_model) = (all, false);
        let mut entries = Vec::new();
        let mut float_rules = None;
        while let Some((inst, after)) = rest.split_first() {
            match inst.opcode {
                Opcode::EntryPoint | Opcode::ExecutionMode | Opcode::ExecutionModeId => entries.push(*inst),
                Opcode::MemoryModel => {
                    let ([addressing, memory], _) = leading(inst)?;
                    self.module.set_addressing(AddressingModel(enumerant(
                        inst,
                        OperandKind::AddressingModel,
                        addressing,
                    )?));
                    self.module.set_memory_model(MemoryModel(enumerant(
                        inst,
                        OperandKind::MemoryModel,
                        memory,
                    )?));
                    has_memory_model = true;
                }
                Opcode::Function => {
                    let flags = match float_rules {
                        Some(flags) => flags,
                        None => {
                            self.declare_functions(landmarks)?;
                            entries.drain(..).try_for_each(|inst| self.entry(&inst))?;
                            *float_rules.insert(floats::FloatDefaults::new(&self.module))
                        }
                    };
                    let end = landmarks.iter().position(|inst| inst.opcode == Opcode::FunctionEnd);
                    let end = end.ok_or_else(|| fault(inst, "the function has no OpFunctionEnd"))?;
                    let length = rest.partition_point(|inst| inst.offset < landmarks[end].offset);
                    self.function(&rest[..length], &landmarks[..end], flags)?;
                    (rest, landmarks) = (&rest[length + 1..], &landmarks[end + 1..]);
                    continue;
                }
                _ => self.preamble_or_declaration(inst, after)?,
            }
            rest = after;
        }
        entries.iter().try_for_each(|inst| self.entry(inst))?;
        if !has_memory_model {
            let place = all
                .last()
                .map_or(Place::Word { offset: Header::WORDS, instruction: None }, RawInstruction::place);
            return Err(Error::new(ErrorKind::Binary, "the module ends without an OpMemoryModel").at(place));
        }
        self.finish_declarations()
    }

    fn preamble_or_declaration(
        &mut self,
        inst: &RawInstruction<'w>,
        after: &[RawInstruction<'w>],
    ) -> Result<(), Error> {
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
                self.ids.define(inst, id, Meaning::Value(value))?;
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
            _ => self.declaration(inst, after)?,
        }
        Ok(())
    }

    /// Makes all functions, still empty, so that calls can name those that come later.
    fn declare_functions(&mut self, code: &[RawInstruction]) -> Result<(), Error> {
        for inst in code.iter().filter(|inst| inst.opcode == Opcode::Function) {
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
            self.ids.define(inst, id, Meaning::Value(self.module[func].value()))?;
        }
        Ok(())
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
            let (func, (name, interface)) = (self.func(inst, second)?, string(inst, rest)?);
            let interface = interface.iter().map(|&id| self.ids.value(&mut self.module.cx, inst, id));
            let interface = interface.collect::<Result<_, _>>()?;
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
