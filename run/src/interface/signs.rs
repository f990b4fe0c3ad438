//! Converts the host's numbers to a kernel's types, and refuses an integer that would change its value.

use crate::number::read_bits;
use crate::{Number, NumberType};
use spirl_ir::spv::{Opcode, SourceLanguage};
use spirl_ir::{Error, Module, SourceNote};

/// Whether a module's integer types tell their signs.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Signs {
    #[default]
    Declared,
    /// OpenCL's front ends give `int` and `uint` one type, so either range fits it.
    Erased,
}

impl Signs {
    pub fn of(module: &Module) -> Self {
        let names_opencl = |note: &SourceNote| {
            let language = module.cx.literals(note.literals).first().map(|&word| SourceLanguage(word));
            note.opcode == Opcode::Source
                && matches!(
                    language,
                    Some(
                        SourceLanguage::OpenCL_C
                            | SourceLanguage::OpenCL_CPP
                            | SourceLanguage::CPP_for_OpenCL
                    )
                )
        };
        if module.is_kernel() || module.notes().iter().any(names_opencl) {
            Self::Erased
        } else {
            Self::Declared
        }
    }

    /// The bits of `number` in the type `ty`.
    pub fn convert(self, number: Number, ty: NumberType) -> Result<u64, Error> {
        let number = match number {
            // Beyond this, a float may stand for an integer that it has rounded.
            Number::Float(value) if !ty.is_float() && value.fract() == 0.0 && value.abs() < 2f64.powi(53) => {
                Number::Int(value as i128)
            }
            _ => number,
        };
        let bits = ty.encode(number)?;
        match (self, number, ty.decode(bits)) {
            (Self::Declared, Number::Int(given), Number::Int(held)) if given != held => Err(ty.lacks(number)),
            _ => Ok(bits),
        }
    }

    /// The same for the number at `index` among packed ones of the type `own`.
    pub fn convert_packed(
        self,
        (bytes, own): (&[u8], NumberType),
        index: usize,
        ty: NumberType,
    ) -> Result<u64, Error> {
        let bits = read_bits(&bytes[index * own.size()..][..own.size()]);
        // A conversion would quiet a signalling NaN.
        if ty == own { Ok(bits) } else { self.convert(own.decode(bits), ty) }
    }
}
