//! Options by name.

use std::borrow::Cow;
use std::ffi::c_char;

use spirl_tasks::Settings;

use crate::input::text;

/// The options of a call. Wherever they are taken, null stands for the defaults.
pub struct SpirlOptions(Settings);

pub unsafe fn settings<'a>(options: *const SpirlOptions) -> Cow<'a, Settings> {
    unsafe { options.as_ref() }.map(|options| Cow::Borrowed(&options.0)).unwrap_or_default()
}

/// Makes options with nothing set. Free them with spirl_options_free.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_options_new() -> *mut SpirlOptions {
    Box::into_raw(Box::new(SpirlOptions(Settings::default())))
}

/// Sets an option, which has the name and the values of the command's flag: "level" and "speed", or
/// "target-env" and "vulkan1.2". A switch takes "true" or "false". Setting an option again replaces its
/// value, or adds one if its flag may be repeated.
///
/// Returns false if an argument is null. Every fault, that one too, fails the call that takes these options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_options_set(
    options: *mut SpirlOptions,
    name: *const c_char,
    value: *const c_char,
) -> bool {
    let Some(SpirlOptions(settings)) = (unsafe { options.as_mut() }) else { return false };
    match unsafe { (text(name), text(value)) } {
        (Some(name), Some(value)) => settings.set(&name, Some(vec![value.into_owned()])),
        (name, _) => {
            // No call has an option of this name.
            settings.set(&format!("{}(null)", name.map(|name| name + "=").unwrap_or_default()), None);
            return false;
        }
    }
    true
}

/// Frees options. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_options_free(options: *mut SpirlOptions) {
    if !options.is_null() {
        drop(unsafe { Box::from_raw(options) });
    }
}
