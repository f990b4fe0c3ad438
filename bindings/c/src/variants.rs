//! One shader, compiled for many sets of specialisation constants.

use std::ffi::c_char;

use spirl::Specialization;
use spirl_tasks::Variants;
use spirl_tasks::flags::PrepareFlags;

use crate::input::{SpirlInput, list, misuse, text};
use crate::options::{SpirlOptions, settings};
use crate::result::{Output, SpirlResult};

/// A module that has been optimised as far as it can be with its specialisation constants open.
pub struct SpirlVariants(Variants);

// The header promises that threads may share these.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(SpirlVariants, SpirlOptions, SpirlResult)>()
};

/// A value for a specialisation constant.
#[repr(C)]
pub struct SpirlConstant {
    /// Its name, or its id in decimal.
    pub key: *const c_char,
    /// Such as "64", "0.5" or "true".
    pub value: *const c_char,
}

/// Does the work that all variants of a module share, and sets `*variants`, to null if it fails. Free them with
/// spirl_variants_free. It takes the options of spirl_compile, but for those that adjust a level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_variants_prepare(
    input: SpirlInput,
    options: *const SpirlOptions,
    variants: *mut *mut SpirlVariants,
) -> *mut SpirlResult {
    SpirlResult::of(|| {
        if variants.is_null() {
            return Err(misuse("the place for the variants is null".into()));
        }
        unsafe { variants.write(std::ptr::null_mut()) };
        let flags = unsafe { settings(options) }.parse::<PrepareFlags>()?;
        let prepared = Box::new(SpirlVariants(Variants::new(unsafe { input.source() }?, &flags)?));
        unsafe { variants.write(Box::into_raw(prepared)) };
        Ok(Output::Findings(Vec::new()))
    })
}

/// Compiles the variant with these `count` constants. The others stay open. Gives words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_variants_compile(
    variants: *const SpirlVariants,
    constants: *const SpirlConstant,
    count: usize,
) -> *mut SpirlResult {
    SpirlResult::of(|| {
        let variants = unsafe { variants.as_ref() }.ok_or_else(|| misuse("the variants are null".into()))?;
        let mut specialization = Specialization::new();
        for (index, constant) in
            unsafe { list(constants, count, "the list of constants") }?.iter().enumerate()
        {
            let pair = unsafe { text(constant.key).zip(text(constant.value)) };
            let (key, value) =
                pair.ok_or_else(|| misuse(format!("constant {index} has a null key or value")))?;
            specialization = specialization.set(key, value);
        }
        variants.0.compile(&specialization).map(Output::Words)
    })
}

/// Frees variants. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_variants_free(variants: *mut SpirlVariants) {
    if !variants.is_null() {
        drop(unsafe { Box::from_raw(variants) });
    }
}
