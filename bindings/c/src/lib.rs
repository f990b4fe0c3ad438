//! spirl for C and C++. `include/spirl.h` is generated from this crate, and begins with the rules that make a call safe.

#![allow(unsafe_code, reason = "this is a foreign interface")]
#![allow(clippy::missing_safety_doc, reason = "the header states the rules once, for all calls")]

mod calls;
#[cfg(test)]
mod header;
mod input;
mod options;
mod result;
mod variants;
