//! Where debug information stands, and whether its places are in their sources.

use std::collections::hash_map::Entry;

use spirl_spec::grammar::Instruction;
use spirl_spec::judge::sets::debug::{debug_of, is_unchecked, number};
use spirl_spec::spv::ShaderDebug;

use crate::prelude::*;

/// Whether an instruction of the older sets may use `id` before its definition.
pub(crate) fn may_look_ahead(m: &Module, user: &Inst, id: u32) -> bool {
    match ShaderDebug(user.arg(1)) {
        ShaderDebug::DebugFunction => is!(m.def(id), Function),
        ShaderDebug::DebugTypeComposite => {
            m.def(id).id != 0 && !user.args[..user.args.len().min(10)].contains(&id)
        }
        _ => false,
    }
}

pub(super) fn check(m: &Module, inst: &Inst, import: Import, entry: &Instruction) -> Verdict {
    let (instruction, name, number) =
        (ShaderDebug(inst.arg(1)), entry.name, |index| number(m, inst, import, index));
    let position =
        |name| entry.operands.iter().position(|operand| operand.name == name).map(|index| index + 2);
    if let Some((source, line)) = position("Source").zip(position("Line").or(position("Line End"))) {
        let column = position("Column").or(position("Column End")).and_then(number);
        m.judge_if(
            !is_unchecked(instruction),
            inst,
            within_source(m, inst.arg(source), number(line), column),
        );
    }
    if instruction == ShaderDebug::DebugFunctionDefinition {
        let function = m.def(inst.arg(3));
        ensure!(
            is!(function, Function) && function.function == inst.function,
            "%{} must be the function that this stands in",
            function.id
        );
        ensure!(
            m.functions[inst.function as usize].blocks.start == inst.block,
            "{name} must be in its function's first block"
        );
    }
    Ok(())
}

/// Checks a place against the text of its source, if the module has that.
fn within_source(m: &Module, source: u32, line: Option<u32>, column: Option<u32>) -> Verdict {
    let (def, Some(line)) = (m.def(source), line) else { return Ok(()) };
    if def.args.len() < 4 {
        return Ok(());
    }
    let mut sources = m.line_lengths.borrow_mut();
    let lengths = match sources.entry(source) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(slot) => {
            let more = m.insts()[def.index as usize + 1..]
                .iter()
                .take_while(|next| debug_of(m, next.id) == Some(ShaderDebug::DebugSourceContinued));
            let mut lengths = vec![0];
            for text in
                [def.arg(3)].into_iter().chain(more.map(|next| next.arg(2))).map(|text| m.def(text).args)
            {
                m.spend(text.len())?;
                for byte in text.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0) {
                    match (byte, lengths.last_mut()) {
                        (b'\n', _) | (_, None) => lengths.push(0),
                        (_, Some(length)) => *length += 1,
                    }
                }
            }
            slot.insert(lengths)
        }
    };
    ensure!(
        line as usize <= lengths.len(),
        "line {line} is beyond the {} lines of the source %{source}",
        lengths.len()
    );
    let length = lengths.get((line as usize).wrapping_sub(1)).copied().unwrap_or(u32::MAX);
    ensure!(
        column.is_none_or(|column| column <= length.saturating_add(1)),
        "the column is beyond the {length} characters of line {line} of the source %{source}"
    );
    Ok(())
}
