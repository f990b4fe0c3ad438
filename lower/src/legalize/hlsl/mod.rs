//! What HLSL's compilers write and count on an optimiser to mend.
//!
//! Some of it breaks the IR's own rules, so it is mended as the module is read. Each such op first gets a
//! [stand-in](stand_ins) that verifies. Then the code is [flattened](flatten) until what the op meant shows.

pub mod dead;
pub mod interlocks;
pub mod offsets;

mod counters;
mod flatten;
mod origins;
mod pointer_types;
mod stand_ins;
mod trial;
mod volatile;

use crate::support::source::is_from_hlsl;
use spirl_ir::verify::verify_types;
use spirl_ir::{Error, Module, Provenance};
use stand_ins::StandIns;

/// Mends a module that has just been read, and verifies.
#[doc(hidden)]
#[inline]
pub fn mend_verified(module: &mut Module) -> Result<(), Error> {
    let is_hlsl = mend_declarations(module);
    if stand_ins::has_copied_image(module) || is_hlsl && dead::lacks_its_workgroup(module) {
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
    mend_declarations(module);
    if stand_ins.are_needed() || module.ensure_verified().is_err() {
        resolve(module, &stand_ins)?;
    }
    Ok(())
}

/// Verifies a module that has got its environment. What only that forbids in a stage may yet turn out dead.
#[doc(hidden)]
#[inline]
pub fn mend_retargeted(module: &mut Module) -> Result<(), Error> {
    match module.ensure_verified() {
        Err(_) if module.provenance() == Provenance::Read && verify_types(module).is_ok() => {
            resolve(module, &StandIns::default())
        }
        verdict => verdict,
    }
}

/// Says whether the module is from HLSL.
#[inline]
fn mend_declarations(module: &mut Module) -> bool {
    volatile::mark_changing_built_ins(module);
    let is_hlsl = is_from_hlsl(module);
    if is_hlsl {
        counters::lay_out_counters(module);
    }
    is_hlsl
}

fn resolve(module: &mut Module, stand_ins: &StandIns) -> Result<(), Error> {
    flatten::inline_all(module)?;
    // Nothing may be assumed about memory until each pointer has its true storage class.
    stand_ins.restore_classes(module);
    verify_types(module)?;
    flatten::simplify(module, offsets::varying_offset)?;
    if origins::spell_out_tables(module, stand_ins) {
        flatten::simplify(module, |_, _| None)?;
    }
    origins::restore(module, stand_ins)?;
    // The copies are now unused.
    flatten::simplify(module, |_, _| None)?;
    offsets::settle(module);
    offsets::split_varying_gathers(module)?;
    module.retain_functions(|_, func| !stand_ins.has(func.value()));
    module.ensure_verified()
}
