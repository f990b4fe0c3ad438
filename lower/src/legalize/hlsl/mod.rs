//! What HLSL's compilers write and count on an optimiser to mend.
//!
//! Some of it breaks the IR's own rules, so it is mended as the module is read. Each such op first gets a
//! [stand-in](stand_ins) that verifies. Then the code is [flattened](flatten) until what the op meant shows.

pub mod interlocks;
pub mod offsets;

mod flatten;
mod origins;
mod stand_ins;
mod volatile;

use spirl_ir::verify::verify_types;
use spirl_ir::{Error, Module};
use stand_ins::StandIns;

/// Mends a module that has just been read, and verifies.
#[doc(hidden)]
#[inline]
pub fn mend_verified(module: &mut Module) -> Result<(), Error> {
    volatile::mark_changing_built_ins(module);
    if stand_ins::has_copied_image(module) {
        let stand_ins = StandIns::insert(module);
        resolve(module, &stand_ins)?;
    }
    Ok(())
}

/// Mends a module that has just been read, and that the verifier refused with `fault`.
#[doc(hidden)]
#[cold]
pub fn mend_refused(module: &mut Module, fault: Error) -> Result<(), Error> {
    let stand_ins = StandIns::insert(module);
    if verify_types(module).is_err() {
        return Err(fault);
    }
    volatile::mark_changing_built_ins(module);
    if stand_ins.are_needed() || module.ensure_verified().is_err() {
        resolve(module, &stand_ins)?;
    }
    Ok(())
}

fn resolve(module: &mut Module, stand_ins: &StandIns) -> Result<(), Error> {
    flatten::inline_all(module)?;
    // Nothing may be assumed about memory until each pointer has its true storage class.
    stand_ins.restore_classes(module);
    verify_types(module)?;
    flatten::simplify(module, offsets::has_varying_offset)?;
    origins::restore(module, stand_ins)?;
    // The copies are now unused.
    flatten::simplify(module, |_, _| false)?;
    offsets::settle(module);
    offsets::refuse_varying_gathers(module)?;
    module.retain_functions(|_, func| !stand_ins.has(func.value()));
    module.ensure_verified()
}
