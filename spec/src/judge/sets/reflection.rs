//! `NonSemantic.ClspvReflection`. What an operand must be follows from its name in the grammar.

use crate::grammar::{Instruction, Quantifier};

use crate::judge::prelude::*;

const KERNEL: u32 = 1;
const ARGUMENT_INFO: u32 = 2;
/// The last instruction of each version of the set.
const LAST_OF_VERSION: [u32; 7] = [24, 25, 33, 35, 40, 41, 42];

pub fn check(m: &impl View, inst: &Inst, import: Import, entry: Option<&Instruction>) -> Verdict {
    let (number, version) = (inst.arg(1), import.version);
    let Some(&last) = LAST_OF_VERSION.get((version as usize).wrapping_sub(1)) else {
        return Err(fault!("{version} is not a known version of NonSemantic.ClspvReflection"));
    };
    let Some(entry) = entry else { return Ok(()) };
    // spirv-val knows the instructions up to version 5.
    let verdict = check_operands(m, inst, version, entry, last);
    m.judge_if(number <= LAST_OF_VERSION[4], inst, verdict);
    Ok(())
}

fn check_operands(m: &impl View, inst: &Inst, version: u32, entry: &Instruction, last: u32) -> Verdict {
    let number = inst.arg(1);
    ensure!(number <= last, "version {version} of the set has no {}", entry.name);
    m.result_of(inst, Opcode::TypeVoid)?;
    ensure!(
        number != KERNEL || version >= 5 || inst.args.len() == 4,
        "before version 5, Kernel has two operands"
    );
    let repeated = entry.operands.last().filter(|last| last.quantifier == Quantifier::Any);
    for (&id, operand) in
        inst.args_from(2).iter().zip(entry.operands.iter().chain(repeated.into_iter().cycle()))
    {
        let (def, name) = (m.def(id), operand.name);
        let is_reflection = |wanted| is!(def, ExtInst) && def.args.starts_with(&[inst.arg(0), wanted]);
        let (fits, wanted) = match name {
            "Kernel" if number == KERNEL => {
                (m.is_kernel_named(id, inst.arg(3))?, "a GLCompute entry point of that name")
            }
            "Kernel" | "Decl" => (is_reflection(KERNEL), "a Kernel of the same import"),
            "ArgInfo" => (is_reflection(ARGUMENT_INFO), "an ArgumentInfo of the same import"),
            "Name" | "Type Name" | "Attributes" | "Data" | "FormatString" => {
                (is!(def, String), "an OpString")
            }
            "Variable" => (def.is_variable(), "a variable"),
            _ => {
                (is!(def, Constant ConstantNull) && m.fits(def.ty, U32), "a constant 32-bit unsigned integer")
            }
        };
        ensure!(fits, "the {name} %{id} must be {wanted}");
    }
    Ok(())
}
