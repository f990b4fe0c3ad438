//! What the host must know of a module: its entry points, resources, layouts and constants.
//!
//! ```
//! let module = spirl::text::parse("spirl 1; entry GLCompute @main; func @main() mode LocalSize(8, 4, 1) {}")?;
//! assert_eq!(spirl::reflect(&module)?.entry_points[0].workgroup_size, Some([8, 4, 1]));
//! # Ok::<(), spirl::Error>(())
//! ```

use crate::{Options, compile};
use spirl_ir::grammar::decode_string;
use spirl_ir::spv::{Capability, Opcode};
use spirl_ir::{Error, Module};
use spirl_spec::binary::instructions;

pub use spirl_reflect::{
    Access, Argument, Constant, Dimension, Entry, Field, Reflection, Requirement, Resource, ResourceKind,
    Shape, Struct, Variable,
};

/// The interface that a module has once it is compiled, which must be possible.
pub fn reflect(module: &Module) -> Result<Reflection, Error> {
    let mut module = module.clone();
    let words = compile(&mut module, &Options::new())?;
    // Only the emitter knows all that the module needs.
    module.capabilities_mut().clear();
    module.extensions_mut().clear();
    for instruction in instructions(&words) {
        let instruction = instruction?;
        match instruction.opcode {
            Opcode::Capability => {
                module.capabilities_mut().extend(instruction.operands.iter().map(|&it| Capability(it)))
            }
            Opcode::Extension => {
                module.extensions_mut().extend(decode_string(instruction.operands).map(|(name, _)| name))
            }
            _ => break,
        }
    }
    Ok(spirl_reflect::describe(module))
}
