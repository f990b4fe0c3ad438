//! Rules that only the words of a binary can break, and that `spirv-val` does not check.

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use std::collections::{HashMap, HashSet};

/// A binary, as another parser than spirl's sees it.
pub struct Binary {
    module: Module,
    /// The types of images, samplers and sampled images.
    handles: HashSet<Word>,
}

fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

impl Binary {
    pub fn parse(words: &[u32]) -> Result<Self, String> {
        let module = rspirv::dr::load_words(words).map_err(|error| error.to_string())?;
        let is_handle = |it: &&Instruction| {
            matches!(it.class.opcode, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
        };
        let handles =
            module.types_global_values.iter().filter(is_handle).filter_map(|it| it.result_id).collect();
        Ok(Self { module, handles })
    }

    /// Each instruction of a function, with the number of its block.
    fn code(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        let blocks = self.module.functions.iter().flat_map(|func| &func.blocks).enumerate();
        blocks.flat_map(|(number, block)| block.instructions.iter().map(move |it| (number, it)))
    }

    fn makes_handle(&self, instruction: &Instruction) -> bool {
        instruction.result_type.is_some_and(|ty| self.handles.contains(&ty))
    }

    /// SPIR-V 2.16.1: what loads an image or a sampler, or joins the two, is in the block of each use.
    pub fn check_blocks(&self) -> Result<(), String> {
        let is_bound = |it: &Instruction| {
            matches!(it.class.opcode, Op::Load | Op::SampledImage) && self.makes_handle(it)
        };
        let homes: HashMap<_, _> = self
            .code()
            .filter(|(_, it)| is_bound(it))
            .filter_map(|(block, it)| Some((it.result_id?, block)))
            .collect();
        self.code().try_for_each(|(block, user)| {
            match ids(user).find(|id| homes.get(id).is_some_and(|&home| home != block)) {
                Some(id) => {
                    Err(format!("Op{} uses %{id}, which is made in another block", user.class.opname))
                }
                None => Ok(()),
            }
        })
    }

    /// SPIR-V 2.16.2: in a shader, a conversion that says how it rounds is only ever stored.
    pub fn check_rounding(&self) -> Result<(), String> {
        let rounds =
            |it: &&Instruction| it.operands.contains(&Operand::Decoration(Decoration::FPRoundingMode));
        let rounded: HashSet<_> = self.module.annotations.iter().filter(rounds).flat_map(ids).collect();
        self.code().filter(|(_, it)| it.class.opcode != Op::Store).try_for_each(|(_, user)| {
            match ids(user).find(|id| rounded.contains(id)) {
                Some(id) => Err(format!("Op{} uses %{id}, which has FPRoundingMode", user.class.opname)),
                None => Ok(()),
            }
        })
    }

    /// The words, with `NonUniform` only on what an access takes. A driver need look nowhere else, and a
    /// reader might make up for a missing mark from the others.
    pub fn without_idle_marks(mut self) -> Vec<u32> {
        let accesses = self.code().map(|(_, it)| it).filter(|it| {
            let name = it.class.opname;
            let is_access = ["Load", "Store", "CopyMemory", "ArrayLength", "Atomic", "Image"]
                .iter()
                .any(|start| name.starts_with(start));
            is_access && it.class.opcode != Op::ImageTexelPointer && !self.makes_handle(it)
        });
        let taken: HashSet<_> = accesses
            .flat_map(|it| ids(it).take(1 + usize::from(it.class.opcode == Op::CopyMemory)))
            .collect();
        self.module.annotations.retain(|it| match it.operands[..] {
            [Operand::IdRef(id), Operand::Decoration(Decoration::NonUniform)] => taken.contains(&id),
            _ => true,
        });
        self.module.assemble()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(marks: &str, code: &str) -> Binary {
        let text = format!(
            "OpCapability Shader
            OpMemoryModel Logical GLSL450
            {marks}
            %1 = OpTypeVoid
            %2 = OpTypeFunction %1
            %3 = OpTypeFloat 32
            %4 = OpTypeImage %3 2D 0 0 0 1 Unknown
            %5 = OpFunction %1 None %2
            %6 = OpLabel
            {code}
            OpReturn
            OpFunctionEnd"
        );
        Binary::parse(&spirl::Assembler::new().preserve_numeric_ids(true).assemble(&text).unwrap()).unwrap()
    }

    #[test]
    fn a_loaded_image_stays_in_its_block() {
        let check = |between| {
            binary("", &format!("%7 = OpLoad %4 %20\n{between}\n%8 = OpImageFetch %3 %7 %21")).check_blocks()
        };
        assert_eq!(check(""), Ok(()));
        assert!(check("OpBranch %9\n%9 = OpLabel").is_err());
    }

    #[test]
    fn a_rounded_conversion_is_only_stored() {
        let check = |user| {
            binary("OpDecorate %7 FPRoundingMode RTZ", &format!("%7 = OpFConvert %3 %20\n{user}"))
                .check_rounding()
        };
        assert_eq!(check("OpStore %21 %7"), Ok(()));
        assert!(check("%8 = OpFConvert %3 %7").is_err());
    }

    #[test]
    fn only_what_an_access_takes_keeps_its_mark() {
        let code = "%7 = OpAccessChain %20 %21 %22\n%8 = OpLoad %4 %7\n%9 = OpImageFetch %3 %8 %22";
        let all = [7, 8, 9, 22].map(|id| format!("OpDecorate %{id} NonUniform\n")).concat();
        assert_eq!(
            binary(&all, code).without_idle_marks(),
            binary("OpDecorate %8 NonUniform", code).module.assemble()
        );
    }
}
