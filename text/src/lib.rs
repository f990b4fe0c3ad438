//! The text form: a module as people read and write it, with nothing lost.
//!
//! ```
//! let text = "spirl 1
//! func @pick(%c: bool, %a: u32) -> u32 {
//!   %r = if %c { exit %a } else { exit 7 }
//!   return %r
//! }";
//! let module = spirl::text::parse(text)?;
//! assert!(spirl::text::print(&module).contains("%r: u32 = if %c { exit %a } else { exit 7 }"));
//! # Ok::<(), spirl_ir::Error>(())
//! ```
//!
//! `docs/text-form.md` is the reference. Both directions take linear time, and recurse only over types.

mod parse;
mod print;

pub use parse::{parse, parse_for};
pub use print::print;

use spirl_ir::grammar::Operand;
use spirl_ir::spell::SCALAR_NAMES;
use spirl_ir::spv::{AddressingModel, MemoryModel};
use spirl_ir::{Api, Env, Flags, OpKind};

/// The version of the format, which a text states in its first line.
pub const FORMAT_VERSION: u32 = 1;

/// The target of a text that names none. It is part of the format.
const DEFAULT_TARGET: Env = Env::VULKAN_1_2;

/// The models of a text that names none.
fn default_model(env: Env) -> (AddressingModel, MemoryModel) {
    match env.api() {
        Api::OpenCl => (AddressingModel::Physical64, MemoryModel::OpenCL),
        _ => (AddressingModel::Logical, MemoryModel::GLSL450),
    }
}

/// A name for several flags comes before theirs.
const FLAG_NAMES: [(&str, Flags); 8] = [
    ("fast", Flags::FAST),
    ("nnan", Flags::NOT_NAN),
    ("ninf", Flags::NOT_INF),
    ("nsz", Flags::NO_SIGNED_ZERO),
    ("arcp", Flags::RECIPROCAL),
    ("contract", Flags::CONTRACT),
    ("reassoc", Flags::REASSOCIATE),
    ("nonuniform", Flags::NON_UNIFORM),
];

/// What an op's operands and literals follow, if it is an instruction.
fn operand_list(kind: OpKind) -> Option<&'static [Operand]> {
    // A variable's type gives its storage class.
    kind.instruction().map(|instruction| &instruction.operands[usize::from(kind == OpKind::Variable)..])
}

/// What a text that does not state its provenance has: `read` if it lists the capabilities of its stages.
fn implied_provenance(module: &spirl_ir::Module) -> spirl_ir::Provenance {
    use spirl_ir::spv::Capability;
    let lists = |capability: &Capability| module.capabilities().contains(capability);
    let is_listed = |entry: &spirl_ir::EntryPoint| {
        entry.model.enumerant().is_some_and(|model| model.requires.capabilities.iter().any(lists))
    };
    let is_read = lists(&Capability::Shader)
        || lists(&Capability::Kernel)
        || !module.entry_points.is_empty() && module.entry_points.iter().all(is_listed);
    if is_read { spirl_ir::Provenance::Read } else { spirl_ir::Provenance::Built }
}
