//! Drops names, lines, source text and debug information.
//!
//! Entry points and linkage keep their names, and other non-semantic instructions, such as printf, stay.

use crate::Changed;
use spirl_ir::spv::Opcode;
use spirl_ir::{Error, Location, LocationData, Module};

pub fn strip_debug(module: &mut Module) -> Result<Changed, Error> {
    module.notes_mut().retain(|note| note.opcode == Opcode::SamplerImageAddressingModeNV);
    // The emitter declares it again if a non-semantic instruction is left.
    module.extensions_mut().retain(|name| name != "SPV_KHR_non_semantic_info");
    module.cx.strip_type_names();
    for value in module.cx.declared().collect::<Vec<_>>() {
        module.cx.declared_mut(value).name = None;
    }
    drop_debug_information(module);
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.name = None;

        func.set_location(Location::NONE);

        func.values_mut().for_each(|value| value.name = None);
        for data in func.ops_unordered_mut() {
            // The place in spirl's own input is never emitted, and later errors need it.
            data.set_location(cx.add_location(LocationData {
                origin: cx.location(data.location()).origin,
                ..Default::default()
            }));
        }
    }
    Ok(true)
}

/// Drops the instructions of the sets for debuggers. Names and lines stay.
pub fn drop_debug_information(module: &mut Module) {
    let cx = &mut module.cx;
    let gone: Vec<_> = cx.declared().filter(|&value| cx.is_debug_information(value)).collect();
    gone.iter().for_each(|&value| cx.erase_global(value));
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.set_debug_function(None);
        func.retain_records(|_| false);
        if !gone.is_empty() {
            let mut bare = |location| {
                let LocationData { line, origin, .. } = *cx.location(location);
                cx.add_location(LocationData { line, origin, ..Default::default() })
            };
            func.set_location(bare(func.location()));
            func.ops_unordered_mut().for_each(|data| data.set_location(bare(data.location())));
        }
    }
}
