//! Two outside opinions on a binary: rspirv's parser and `spirv-val`. spirl's own validator must share the latter.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{mutant, output_with_input, skip, tool, tools_are_recent};
use rspirv::binary::{Consumer, ParseAction, ParseState};
use rspirv::dr::{Instruction, ModuleHeader};

/// What an old `spirv-val` says of things that are newer than itself.
const TOO_NEW: [&str; 5] = [
    "Invalid opcode",
    "Invalid capability operand",
    "Invalid extended instruction import",
    "Unrecognized target env",
    "Invalid instruction OpTypeFloat",
];

/// Each mutant costs a process. A power of two.
const MODULES_PER_MUTANT: u64 = 8;

/// Checks that `words` are valid SPIR-V for the environment that SPIRV-Tools calls `env`.
///
/// # Panics
///
/// With the complaint and the disassembly, if they are not.
#[track_caller]
pub fn validate(words: &[u32], env: &str) {
    if let Some(Err(complaint)) = verdict(words, env) {
        panic!("not valid for {env}: {complaint}\n{}", disassembly(words));
    }
}

/// As [`validate`], with the complaint as a value. `None` means that `spirv-val` had to be skipped.
#[track_caller]
pub fn verdict(words: &[u32], env: &str) -> Option<Result<(), String>> {
    if let Err(complaint) = parse(words) {
        return Some(Err(complaint));
    }
    // It does not know OpenCL 3.0, which has the rules of 2.2 and makes most of them optional.
    let env = match env {
        "opencl3.0" => "opencl2.2",
        "opencl3.0spv1.3" => "spv1.3",
        _ => env,
    };
    let theirs = spirv_val(words, env)?;
    if tools_are_recent() {
        let ours = spirl_val(words, env);
        assert!(
            ours.is_ok() == theirs.is_ok(),
            "for {env}, spirl says {ours:?} and spirv-val {theirs:?}\n{}",
            disassembly(words)
        );
        let seed = words.iter().fold(0u64, |hash, &word| {
            (hash.rotate_left(5) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        if theirs.is_ok() && seed >> 32 & (MODULES_PER_MUTANT - 1) == 0 {
            compare_on_mutant(words, env, seed);
        }
    }
    Some(theirs)
}

/// Whether spirl accepts a module with one likely mistake, and whether `spirv-val` does.
#[track_caller]
pub fn verdicts_on_mutant(words: &[u32], env: &str, seed: u64) -> Option<(bool, bool)> {
    let words = mutant(words, seed);
    Some((spirl_val(&words, env).is_ok(), spirv_val(&words, env)?.is_ok()))
}

/// The validators must agree on 99% of a process's mutants.
#[track_caller]
fn compare_on_mutant(words: &[u32], env: &str, seed: u64) {
    static TRIED: AtomicUsize = AtomicUsize::new(0);
    static DISPUTED: AtomicUsize = AtomicUsize::new(0);
    let allowed = 1 + TRIED.fetch_add(1, Ordering::Relaxed) / 100;
    if verdicts_on_mutant(words, env, seed).is_some_and(|(ours, theirs)| ours != theirs) {
        let words = mutant(words, seed);
        assert!(
            DISPUTED.fetch_add(1, Ordering::Relaxed) < allowed,
            "spirl and spirv-val differ on too many mutants; spirl says {:?} for {env} of\n{}",
            spirl_val(&words, env),
            disassembly(&words)
        );
    }
}

fn spirl_val(words: &[u32], env: &str) -> Result<(), spirl_spec::Error> {
    spirl_validate::Validator::new().env(env.parse()?).validate(words).into_result()
}

/// `None` if it is missing, or too old for the module.
#[track_caller]
fn spirv_val(words: &[u32], env: &str) -> Option<Result<(), String>> {
    let mut validator = tool("spirv-val")?;
    validator.args(["--target-env", env, "-"]);
    let output = output_with_input(validator, &bytes(words));
    if output.status.success() {
        return Some(Ok(()));
    }
    let complaint = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    if !tools_are_recent() && TOO_NEW.iter().any(|phrase| complaint.contains(phrase)) {
        skip("validating what is newer than this `spirv-val`");
        return None;
    }
    Some(Err(complaint))
}

/// rspirv's parser judges up to the first opcode, enumerant or type that its grammar lacks.
fn parse(words: &[u32]) -> Result<(), String> {
    match rspirv::binary::parse_words(words, &mut Discard) {
        Ok(()) | Err(ParseState::OpcodeUnknown(..) | ParseState::TypeUnsupported(..)) => Ok(()),
        // There is a variant for each kind of operand, and only their names are alike.
        Err(ParseState::OperandError(error)) if format!("{error:?}").contains("Unknown(") => Ok(()),
        Err(error) => Err(format!("rspirv's parser: {error}")),
    }
}

struct Discard;

impl Consumer for Discard {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, _: Instruction) -> ParseAction {
        ParseAction::Continue
    }
}

fn disassembly(words: &[u32]) -> String {
    let Some(mut disassembler) = tool("spirv-dis") else { return format!("{words:08x?}") };
    disassembler.arg("-");
    let output = output_with_input(disassembler, &bytes(words));
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The header, the capabilities Shader and Linkage, and the memory model.
    const EMPTY: [u32; 12] = [0x0723_0203, 0x1_0000, 0, 1, 0, 0x2_0011, 1, 0x2_0011, 5, 0x3_000e, 0, 1];

    #[test]
    fn the_parser_refuses_a_cut_instruction() {
        let complaint = verdict(&EMPTY[..11], "spv1.0").unwrap().unwrap_err();
        assert!(complaint.starts_with("rspirv's parser"), "{complaint}");
    }

    #[test]
    fn the_validator_applies_the_environment() {
        validate(&EMPTY, "spv1.0");
        if let Some(verdict) = verdict(&EMPTY, "vulkan1.0") {
            assert!(verdict.unwrap_err().contains("Linkage"));
        }
    }
}
