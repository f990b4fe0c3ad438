//! Friendly names for ids, as `spirv-dis` spells them: `%main`, `%v4float`, `%uint_3`.
//!
//! The first name that an id is offered stays, and no two ids share one. An id without a name is
//! printed as its number, so no name looks like a number.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use spirl_ir::grammar::{Definitions, Grammar, NumberType, OperandKind, decode_string};
use spirl_ir::spv::{BuiltIn, Decoration, FPEncoding, Opcode};

use spirl_ir::binary::{self, RawInstruction};

/// A type's name holds those of its parts, and a name is printed at every use: without a limit,
/// the text could be quadratic in the module.
const LONGEST: usize = 1024;

#[derive(Default)]
pub(super) struct Names {
    names: FxHashMap<u32, String>,
    /// Each name in use, with the next suffix to try when it is offered again.
    taken: FxHashMap<String, u32>,
}

impl Names {
    /// Whatever is malformed gets no name; reporting it is the decoder's job.
    pub fn of(words: &[u32], grammar: &Grammar) -> Self {
        let (mut names, mut definitions) = (Self::default(), Definitions::default());
        for raw in binary::instructions(words).flatten() {
            if let (Opcode::TypeInt | Opcode::TypeFloat, Some(entry)) =
                (raw.opcode, grammar.instruction(raw.opcode))
            {
                definitions.record(grammar, entry, raw.operands);
            }
            if let Some((id, name)) = names.offered(raw, grammar, &definitions) {
                names.assign(id, &name);
            }
        }
        names
    }

    pub fn get(&self, id: u32) -> Cow<'_, str> {
        self.names.get(&id).map_or_else(|| id.to_string().into(), |name| name.into())
    }

    fn offered(
        &self,
        raw: RawInstruction<'_>,
        grammar: &Grammar,
        definitions: &Definitions,
    ) -> Option<(u32, String)> {
        let spell = |kind, value| Some(grammar.enumerant(kind, value)?.name);
        let class = |value| spell(OperandKind::StorageClass, value);
        let (&id, rest) = raw.operands.split_first()?;
        let name = match (raw.opcode, rest) {
            (Opcode::Name, name) => decode_string(name)?.0,
            (Opcode::Decorate, &[decoration, which]) if Decoration(decoration) == Decoration::BuiltIn => {
                built_in(BuiltIn(which))?
            }
            (Opcode::ConstantTrue, &[id]) => return Some((id, "true".into())),
            (Opcode::ConstantFalse, &[id]) => return Some((id, "false".into())),
            (Opcode::Constant, &[constant, low, ref high @ ..]) => {
                let ty = definitions
                    .literal_type(raw.opcode, &[id], OperandKind::LiteralContextDependentNumber)
                    .ok()?;
                let value = ty.spell(u64::from(high.first().copied().unwrap_or(0)) << 32 | u64::from(low))?;
                return Some((constant, format!("{}_{}", self.get(id), value.replace('-', "n"))));
            }
            (Opcode::TypeVoid, _) => "void".into(),
            (Opcode::TypeBool, _) => "bool".into(),
            (Opcode::TypeInt, &[width, signedness]) => integer(width, signedness != 0),
            (Opcode::TypeFloat, &[width, ref encoding @ ..]) => {
                float(width, encoding.first().copied().map(FPEncoding))
            }
            (Opcode::TypeVector, &[component, count]) => format!("v{count}{}", self.get(component)),
            (Opcode::TypeMatrix, &[column, count]) => format!("mat{count}{}", self.get(column)),
            (Opcode::TypeArray, &[element, length]) => {
                format!("_arr_{}_{}", self.get(element), self.get(length))
            }
            (Opcode::TypeRuntimeArray, &[element]) => format!("_runtimearr_{}", self.get(element)),
            (Opcode::TypeNodePayloadArrayAMDX, &[element]) => format!("_payloadarr_{}", self.get(element)),
            (Opcode::TypePointer, &[storage, pointee]) => {
                format!("_ptr_{}_{}", class(storage)?, self.get(pointee))
            }
            (Opcode::TypeUntypedPointerKHR, &[storage]) => format!("_ptr_{}", class(storage)?),
            (Opcode::TypeStruct, _) => format!("_struct_{id}"),
            (Opcode::TypeOpaque, name) => format!("Opaque_{}", decode_string(name)?.0),
            (Opcode::TypePipe, &[access]) => format!("Pipe{}", spell(OperandKind::AccessQualifier, access)?),
            (
                Opcode::TypeEvent
                | Opcode::TypeDeviceEvent
                | Opcode::TypeReserveId
                | Opcode::TypeQueue
                | Opcode::TypePipeStorage
                | Opcode::TypeNamedBarrier,
                _,
            ) => raw.opcode.name()?.strip_prefix("OpType")?.into(),
            _ => return None,
        };
        Some((id, name))
    }

    fn assign(&mut self, id: u32, offered: &str) {
        if self.names.contains_key(&id) {
            return;
        }
        let letter = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' };
        let mut base: String = offered.bytes().take(LONGEST).map(letter).collect();
        let is_number = base.starts_with(|first: char| first.is_ascii_digit())
            && (base.bytes().all(|byte| byte.is_ascii_digit()) || NumberType::U32.parse(&base).is_ok());
        if base.is_empty() || is_number {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), 0);
        self.names.insert(id, name);
    }
}

fn integer(width: u32, signed: bool) -> String {
    let sign = if signed { "" } else { "u" };
    match width {
        8 => format!("{sign}char"),
        16 => format!("{sign}short"),
        32 => format!("{sign}int"),
        64 => format!("{sign}long"),
        _ => format!("{}{width}", if signed { 'i' } else { 'u' }),
    }
}

fn float(width: u32, encoding: Option<FPEncoding>) -> String {
    match (width, encoding) {
        (16, None) => "half",
        (32, None) => "float",
        (64, None) => "double",
        (_, Some(FPEncoding::BFloat16KHR)) => "bfloat16",
        (_, Some(FPEncoding::Float8E4M3EXT)) => "fp8e4m3",
        (_, Some(FPEncoding::Float8E5M2EXT)) => "fp8e5m2",
        (_, Some(FPEncoding::Float8UnsignedE8M0EXT)) => "fp8e8m0",
        (_, Some(FPEncoding::Float6E2M3EXT)) => "fp6e2m3",
        (_, Some(FPEncoding::Float6E3M2EXT)) => "fp6e3m2",
        (_, Some(FPEncoding::Float4E2M1EXT)) => "fp4e2m1",
        (_, Some(FPEncoding::MXInt8EXT)) => "mxint8",
        _ => return format!("fp{width}"),
    }
    .into()
}

/// GLSL's name for a built-in of shaders, and SPIR-V's for one of kernels. Later ones get none.
fn built_in(which: BuiltIn) -> Option<String> {
    let name = which.name()?;
    let within = |first: BuiltIn, last: BuiltIn| (first..=last).contains(&which);
    if within(BuiltIn::WorkDim, BuiltIn::SubgroupLocalInvocationId)
        || within(BuiltIn::SubgroupEqMask, BuiltIn::SubgroupLtMask)
    {
        return Some(name.into());
    }
    let is_glsl = which <= BuiltIn::InstanceIndex || which == BuiltIn::BaseInstance;
    is_glsl.then(|| format!("gl_{}", name.replace("Id", "ID").replace("Workgroup", "WorkGroup")))
}
