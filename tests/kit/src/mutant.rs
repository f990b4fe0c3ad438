//! Modules with one likely mistake each.

use spirl_spec::binary::{self, RawInstruction};
use spirl_spec::grammar::{self, Instruction};
use spirl_spec::spv::Opcode;

/// A well-formed module, less one instruction, or with another type or operand in one. The seed chooses which.
pub fn mutant(words: &[u32], mut seed: u64) -> Vec<u32> {
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % bound
    };
    let known =
        |raw: RawInstruction<'_>| Some((raw.offset, raw.operands.len(), grammar::instruction(raw.opcode)?));
    let all: Vec<(usize, usize, &Instruction)> =
        binary::instructions(words).flatten().filter_map(known).collect();
    let position = below(all.len());
    let (offset, length, entry) = all[position];
    let results = usize::from(entry.has_result_type) + usize::from(entry.has_result);
    // Types if `is_type`, and else values, that stand before the instruction.
    let earlier = |is_type: bool| -> Vec<u32> {
        let suits = |it: &Instruction| {
            if is_type {
                it.name.starts_with("OpType") && it.has_result
            } else {
                it.has_result_type && it.opcode() != Opcode::Function
            }
        };
        all[..position]
            .iter()
            .filter(|(.., it)| suits(it))
            .map(|(offset, ..)| words[offset + 1 + usize::from(!is_type)])
            .collect()
    };
    let (word, choices) = match below(4) {
        0 if entry.has_result_type => (offset + 1, earlier(true)),
        1.. if entry.only_ids && length > results => {
            (offset + 1 + results + below(length - results), earlier(entry.name.starts_with("OpType")))
        }
        _ => (offset, Vec::new()),
    };
    let mut words = words.to_vec();
    if choices.is_empty() {
        words.drain(offset..=offset + length);
    } else {
        words[word] = choices[below(choices.len())];
    }
    words
}
