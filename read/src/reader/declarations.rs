//! Types, constants, variables and the other instructions that stand outside functions.

use super::annotations::take;
use super::ids::{Entry, Meaning};
use super::operands::grammar_of;
use super::{Reader, enumerant, fault, leading};
use rustc_hash::FxHashMap;
use spirl_ir::binary::{RawInstruction, instructions_from};
use spirl_ir::grammar::{Instruction, OperandKind};
use spirl_ir::spv::{AccessQualifier, Decoration, Dim, ImageFormat, Opcode, StorageClass};
use spirl_ir::verify::Checked;
use spirl_ir::{
    Decorations, Error, ErrorKind, GlobalKind, ImageType, MAX_TYPE_DEPTH, Member, Operands, Type, TypeKind,
    Value,
};

/// What is named before it is defined.
#[derive(Default)]
pub(super) struct Ahead<'w> {
    /// Pointer and struct types after the first forward pointer, by their ids.
    later_types: Option<FxHashMap<u32, RawInstruction<'w>>>,
    /// Pointers that were made at their forward declaration, and whose own instruction is yet to come.
    pointers: FxHashMap<u32, RawInstruction<'w>>,
    /// Values whose operands, or whose decorations, are read once all else is.
    operands: Vec<(Value, RawInstruction<'w>)>,
    decorations: Vec<(Value, Entry)>,
}

/// The bits of a number of one or two words.
pub(super) fn number(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl<'w> Reader<'w> {
    pub(super) fn declaration(&mut self, inst: &RawInstruction<'w>) -> Result<(), Error> {
        let grammar = grammar_of(inst)?;
        match inst.opcode {
            Opcode::TypeForwardPointer => self.forward_pointer(inst),
            Opcode::TypePointer
                if !self.ahead.pointers.is_empty()
                    && self.ahead.pointers.remove(&leading::<1>(inst)?.0[0]).is_some() =>
            {
                Ok(())
            }
            Opcode::TypeStruct => self.struct_type(inst),
            Opcode::GraphARM
            | Opcode::GraphEntryPointARM
            | Opcode::TypeStructContinuedINTEL
            | Opcode::ConstantCompositeContinuedINTEL
            | Opcode::SpecConstantCompositeContinuedINTEL
            | Opcode::ConditionalCapabilityINTEL
            | Opcode::ConditionalEntryPointINTEL
            | Opcode::ConditionalExtensionINTEL => {
                let message = format!(
                    "{} changes how a module is laid out, and the IR has no form for it",
                    grammar.name
                );
                Err(Error::new(ErrorKind::Unsupported, message).at(inst.place()))
            }
            Opcode::Constant | Opcode::ConstantComposite | Opcode::Variable => self.global(inst, grammar),
            _ if grammar.name.starts_with("OpType") => self.other_type(inst, grammar),
            _ if grammar.has_result && can_be_global(grammar) => self.global(inst, grammar),
            _ => Err(fault(inst, "the instruction can't stand outside a function")),
        }
    }

    fn forward_pointer(&mut self, inst: &RawInstruction<'w>) -> Result<(), Error> {
        let ([id], _) = leading(inst)?;
        let later = self.ahead.later_types.get_or_insert_with(|| {
            let after = instructions_from(self.words, inst.end()).flatten();
            let types = after.filter(|inst| matches!(inst.opcode, Opcode::TypePointer | Opcode::TypeStruct));
            types.filter_map(|inst| Some((*inst.operands.first()?, inst))).collect()
        });
        let (Meaning::Undefined, Some(&pointer)) = (self.ids.get(id).meaning, later.get(&id)) else {
            return Ok(());
        };
        let ([_, _, pointee], _) = leading(&pointer)?;
        let is_struct = later.get(&pointee).is_some_and(|pointee| pointee.opcode == Opcode::TypeStruct);
        if is_struct && self.ids.get(pointee).meaning == Meaning::Undefined {
            let ty = self.new_struct(inst, pointee)?;
            self.ids.define(inst, pointee, Meaning::OpenStruct(ty))?;
        }
        if pointer.opcode == Opcode::TypePointer && self.ids.get(pointee).meaning != Meaning::Undefined {
            self.other_type(&pointer, grammar_of(&pointer)?)?;
            self.ahead.pointers.insert(id, pointer);
        }
        Ok(())
    }

    fn new_struct(&mut self, inst: &RawInstruction, id: u32) -> Result<Type, Error> {
        let entry = *self.ids.entry(inst, id)?;
        let decorations = self.annotations.decorations(&self.ids, &mut self.module.cx, entry)?;
        Ok(self.module.cx.declare_struct(entry.name, decorations))
    }

    fn struct_type(&mut self, inst: &RawInstruction) -> Result<(), Error> {
        let ([id], types) = leading(inst)?;
        let mut members: Box<[Member]> = types.iter().map(|_| Member::new(Type::VOID)).collect();
        for (member, &ty) in members.iter_mut().zip(types) {
            member.ty = self.ids.ty(inst, ty)?;
        }
        self.annotations.annotate_members(&self.ids, &mut self.module.cx, self.ids.get(id), &mut members)?;
        let ty = match self.ids.get(id).meaning {
            Meaning::OpenStruct(ty) => {
                self.ids.redefine(id, Meaning::Undefined);
                ty
            }
            _ => self.new_struct(inst, id)?,
        };
        self.module.cx.define_struct(ty, members);
        self.define_type(inst, id, ty)
    }

    fn define_type(&mut self, inst: &RawInstruction, id: u32, ty: Type) -> Result<(), Error> {
        let data = self.module.cx.type_data(ty);
        if data.depth > MAX_TYPE_DEPTH {
            let message = format!("types nest deeper than the limit of {MAX_TYPE_DEPTH}");
            return Err(Error::new(ErrorKind::Limit, message).at(inst.place()));
        }
        self.ids.define(inst, id, Meaning::Type(ty, data.key)).map(drop)
    }

    fn other_type(&mut self, inst: &RawInstruction, grammar: &'static Instruction) -> Result<(), Error> {
        let ([id], words) = leading(inst)?;
        let (ids, cx) = (&self.ids, &mut self.module.cx);
        let (entry, mut none) = (ids.get(id), Vec::new());
        let decorations =
            if entry.last_annotation == 0 { &mut none } else { self.annotations.list(ids, cx, entry)? };
        let mut stride = || take(decorations, Decoration::ArrayStride)?.literals.first().copied();
        let ty = |id| ids.ty(inst, id);
        let kind = match (inst.opcode, words) {
            (Opcode::TypeVoid, []) => TypeKind::Void,
            (Opcode::TypeBool, []) => TypeKind::Bool,
            (Opcode::TypeInt, &[width @ (8 | 16 | 32 | 64), signed]) => {
                TypeKind::Int { width, signed: signed != 0 }
            }
            (Opcode::TypeFloat, &[width @ (16 | 32 | 64)]) => TypeKind::Float { width },
            (Opcode::TypeVector, &[element, count]) => TypeKind::Vector { element: ty(element)?, count },
            (Opcode::TypeMatrix, &[column, count]) => TypeKind::Matrix { column: ty(column)?, count },
            (Opcode::TypeArray, &[element, length]) => TypeKind::Array {
                element: ty(element)?,
                length: ids.value(cx, inst, length)?,
                stride: stride(),
            },
            (Opcode::TypeRuntimeArray, &[element]) => {
                TypeKind::RuntimeArray { element: ty(element)?, stride: stride() }
            }
            (Opcode::TypePointer, &[storage, pointee]) => TypeKind::Pointer {
                storage: StorageClass(enumerant(inst, OperandKind::StorageClass, storage)?),
                pointee: if let Meaning::OpenStruct(open) = ids.get(pointee).meaning {
                    open
                } else {
                    ty(pointee)?
                },
                stride: stride(),
            },
            (Opcode::TypeFunction, &[result, ref params @ ..]) => TypeKind::Function {
                result: ty(result)?,
                params: params.iter().map(|&id| ty(id)).collect::<Result<_, _>>()?,
            },
            (Opcode::TypeSampler, []) => TypeKind::Sampler,
            (Opcode::TypeSampledImage, &[image]) => TypeKind::SampledImage { image: ty(image)? },
            _ => {
                let (operands, literals) = ids.mixed(cx, inst, grammar.operands, words)?;
                match (inst.opcode, words) {
                    (
                        Opcode::TypeImage,
                        &[texel, dim, depth, arrayed, multisampled, sampled, format, ref access @ ..],
                    ) => TypeKind::Image(ImageType {
                        texel: ty(texel)?,
                        dim: Dim(dim),
                        depth,
                        arrayed: arrayed != 0,
                        multisampled: multisampled != 0,
                        sampled,
                        format: ImageFormat(format),
                        access: access.first().map(|&access| AccessQualifier(access)),
                    }),
                    _ => TypeKind::Generic { opcode: inst.opcode, operands: operands[..].into(), literals },
                }
            }
        };
        let decorations =
            if decorations.is_empty() { Decorations::NONE } else { cx.intern_decorations(decorations) };
        let ty = cx.intern_decorated_type(kind, decorations);
        self.define_type(inst, id, ty)
    }

    /// Any instruction with a result that is not a type.
    pub(super) fn global(
        &mut self,
        inst: &RawInstruction<'w>,
        grammar: &'static Instruction,
    ) -> Result<(), Error> {
        let (ty, id, words) = if grammar.has_result_type {
            let ([ty, id], words) = leading(inst)?;
            (self.ids.ty(inst, ty)?, id, words)
        } else {
            let ([id], words) = leading(inst)?;
            (Type::VOID, id, words)
        };
        let entry = *self.ids.entry(inst, id)?;
        let value = match self.constant(inst, ty, words)? {
            Some(constant) => {
                // Uses get the interned constant, so that they fold. A twin carries the decorations.
                if entry.last_annotation != 0 {
                    self.declare(ty, self.module.cx.global(constant).kind.clone(), entry)?;
                }
                constant
            }
            None => self.declared_value(inst, grammar, ty, words, entry)?,
        };
        self.ids.define(inst, id, Meaning::of_global(&self.module.cx, value)).map(drop)
    }

    /// The bits of a scalar constant or specialisation constant.
    fn bits(&self, inst: &RawInstruction, ty: Type, words: &[u32]) -> Result<Option<u64>, Error> {
        match (inst.opcode, self.module.cx.width(ty)) {
            (Opcode::ConstantTrue | Opcode::SpecConstantTrue, _) if ty == Type::BOOL => Ok(Some(1)),
            (Opcode::ConstantFalse | Opcode::SpecConstantFalse, _) if ty == Type::BOOL => Ok(Some(0)),
            (Opcode::Constant | Opcode::SpecConstant, Some(width))
                if words.len() == width.div_ceil(32) as usize =>
            {
                Ok(Some(number(words) & u64::MAX >> (64 - width)))
            }
            (Opcode::Constant | Opcode::SpecConstant, None)
                if matches!(self.module.cx.type_kind(ty), TypeKind::Generic { .. }) =>
            {
                Ok(None)
            }
            _ => Err(fault(inst, format!("the value is not one of type {}", self.module.cx.type_name(ty)))),
        }
    }

    fn constant(&mut self, inst: &RawInstruction, ty: Type, words: &[u32]) -> Result<Option<Value>, Error> {
        Ok(match inst.opcode {
            Opcode::ConstantTrue | Opcode::ConstantFalse | Opcode::Constant => {
                self.bits(inst, ty, words)?.map(|bits| self.module.cx.scalar(ty, bits))
            }
            Opcode::ConstantComposite => {
                let cx = &mut self.module.cx;
                let parts: Operands =
                    words.iter().map(|&part| self.ids.value(cx, inst, part)).collect::<Result<_, _>>()?;
                // With a part such as a number in another encoding, the whole has identity too.
                parts
                    .iter()
                    .all(|&part| cx.is_constant(part) || cx.is_undef(part))
                    .then(|| cx.composite(ty, &parts))
            }
            Opcode::ConstantNull => Some(self.module.cx.null(ty)),
            Opcode::Undef => Some(self.module.cx.undef(ty)),
            _ => None,
        })
    }

    fn is_specialized(&self, value: Value) -> bool {
        matches!(
            self.module.cx.global_kind(value),
            Some(
                GlobalKind::Spec(_)
                    | GlobalKind::Generic {
                        opcode: Opcode::SpecConstantOp | Opcode::SpecConstantComposite,
                        ..
                    }
            )
        )
    }

    fn declared_value(
        &mut self,
        inst: &RawInstruction<'w>,
        grammar: &'static Instruction,
        ty: Type,
        words: &[u32],
        entry: Entry,
    ) -> Result<Value, Error> {
        if let Opcode::SpecConstantTrue | Opcode::SpecConstantFalse | Opcode::SpecConstant = inst.opcode
            && let Some(bits) = self.bits(inst, ty, words)?
        {
            return self.declare(ty, GlobalKind::Spec(bits), entry);
        }
        if let (Opcode::Variable, &[storage]) = (inst.opcode, words) {
            self.expect_storage(inst, ty, storage)?;
            return self.declare(ty, GlobalKind::Variable { initializer: None }, entry);
        }
        let may_look_ahead = matches!(
            inst.opcode,
            Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR | Opcode::ConstantFunctionPointerINTEL
        );
        let kind = match self.ids.mixed(&mut self.module.cx, inst, grammar.operands, words) {
            Ok((operands, _)) if inst.opcode == Opcode::Variable => {
                self.expect_storage(inst, ty, words[0])?;
                GlobalKind::Variable { initializer: operands.first().copied() }
            }
            Ok((operands, literals)) => {
                // A composite is a specialisation constant if a part is, whatever its opcode says.
                let is_specialized = inst.opcode == Opcode::ConstantComposite
                    && operands.iter().any(|&part| self.is_specialized(part));
                let opcode = if is_specialized { Opcode::SpecConstantComposite } else { inst.opcode };
                GlobalKind::Generic { opcode, operands: operands[..].into(), literals }
            }
            Err(_) if may_look_ahead => {
                let value = self.declare(ty, GlobalKind::Undef, entry)?;
                self.ahead.operands.push((value, *inst));
                self.checked = Checked::nothing();
                return Ok(value);
            }
            Err(error) => return Err(error),
        };
        self.declare(ty, kind, entry)
    }

    fn expect_storage(&self, inst: &RawInstruction, ty: Type, storage: u32) -> Result<(), Error> {
        let agrees = self.module.cx.storage_class(ty) == Some(StorageClass(storage));
        if agrees {
            Ok(())
        } else {
            Err(fault(inst, format!("its type is not a pointer into {}", StorageClass(storage))))
        }
    }

    fn declare(&mut self, ty: Type, kind: GlobalKind, entry: Entry) -> Result<Value, Error> {
        let cx = &mut self.module.cx;
        let value = cx.declare(ty, kind);
        cx.declared_mut(value).name = entry.name;
        if self.annotations.names_ids(entry) {
            self.ahead.decorations.push((value, entry));
            self.checked = Checked::nothing();
        } else {
            cx.declared_mut(value).decorations = self.annotations.decorations(&self.ids, cx, entry)?;
        }
        Ok(value)
    }

    pub(super) fn finish_declarations(&mut self) -> Result<(), Error> {
        let cx = &mut self.module.cx;
        for (value, inst) in &self.ahead.operands {
            let (operands, literals) =
                self.ids.mixed(cx, inst, grammar_of(inst)?.operands, &inst.operands[2..])?;
            cx.declared_mut(*value).kind =
                GlobalKind::Generic { opcode: inst.opcode, operands: operands[..].into(), literals };
        }
        for &(value, entry) in &self.ahead.decorations {
            cx.declared_mut(value).decorations = self.annotations.decorations(&self.ids, cx, entry)?;
        }
        Ok(())
    }
}

fn can_be_global(grammar: &Instruction) -> bool {
    const STEMS: [&str; 9] = [
        "OpConstant",
        "OpSpecConstant",
        "OpExtInst",
        "OpVariable",
        "OpUntypedVariable",
        "OpUndef",
        "OpPoison",
        "OpAlias",
        "OpAsm",
    ];
    STEMS.iter().any(|stem| grammar.name.starts_with(stem)) || grammar.opcode() == Opcode::GraphConstantARM
}
