//! The calls that take inputs and give a result.

use std::ffi::c_char;

use spirl::{Assembler, Disassembler};
use spirl_tasks::flags::{
    AssembleFlags, CompileFlags, DisassembleFlags, LinkFlags, Selection, ValidateFlags,
};

use crate::input::{SpirlInput, list};
use crate::options::{SpirlOptions, settings};
use crate::result::{Output, SpirlResult};

/// The library's version, such as "0.2.0". Don't free it.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Optimises a module and makes it legal for its target, as `spirl compile` does. Gives words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_compile(input: SpirlInput, options: *const SpirlOptions) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let flags = unsafe { settings(options) }.parse::<CompileFlags>()?;
        flags.compile(&unsafe { input.source() }?).map(Output::Words)
    })
}

/// Judges SPIR-V or its assembly, as `spirl val` does. It is valid if the status is SPIRL_STATUS_OK.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_validate(input: SpirlInput, options: *const SpirlOptions) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let flags = unsafe { settings(options) }.parse::<ValidateFlags>()?;
        Ok(Output::Findings(flags.validate(&unsafe { input.source() }?)))
    })
}

/// Describes a module's entry points, bindings and layouts, as `spirl reflect` does. Gives JSON text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_reflect(input: SpirlInput, options: *const SpirlOptions) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let flags = unsafe { settings(options) }.parse::<Selection>()?;
        spirl_tasks::reflect(&unsafe { input.source() }?, &flags)
            .map(|json| Output::text(format!("{json:#}\n")))
    })
}

/// Joins `count` modules by their imports and exports, as `spirl link` does. Gives words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_link(
    inputs: *const SpirlInput,
    count: usize,
    options: *const SpirlOptions,
) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let flags = unsafe { settings(options) }.parse::<LinkFlags>()?;
        let inputs = unsafe { list(inputs, count, "the list of inputs") }?;
        flags.link(inputs.iter().map(|input| unsafe { input.source() })).map(Output::Words)
    })
}

/// Assembles SPIR-V text, as `spirl as` does. Gives words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_assemble(input: SpirlInput, options: *const SpirlOptions) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let flags = unsafe { settings(options) }.parse::<AssembleFlags>()?;
        flags.assemble(&unsafe { input.source() }?, Assembler::new()).map(Output::Words)
    })
}

/// Prints a SPIR-V binary as assembly, as `spirl dis` does. Gives text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_disassemble(
    input: SpirlInput,
    options: *const SpirlOptions,
) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let flags = unsafe { settings(options) }.parse::<DisassembleFlags>()?;
        flags.disassemble(&unsafe { input.source() }?, Disassembler::new()).map(Output::text)
    })
}
