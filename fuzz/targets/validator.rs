//! The validator, which must give a verdict on any words.

#![no_main]

use spirl::Env;
use spirl::validate::Validator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    // The generator's number means nothing to the validator, so it can choose the environment.
    let env = Env::ALL[words.get(2).map_or(0, |&generator| generator as usize % Env::ALL.len())];
    let _ = Validator::new().env(env).validate(&words);
});
