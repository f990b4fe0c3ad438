//! The text form and the verifier.

mod errors;
mod printing;
mod rules;
mod scale;

use spirl_ir::{Error, Module, Place};
use spirl_text::{parse, print};

/// A text that has every construct, just as the printer writes it.
const EVERYTHING: &str = include_str!("../stored/1/everything.spirl");

#[track_caller]
fn module(items: &str) -> Module {
    parse(&format!("spirl 1\n{items}")).unwrap()
}

/// The items as they are printed, which must be a text that prints the same again.
#[track_caller]
fn printed(items: &str) -> String {
    let text = print(&module(items));
    assert_eq!(print(&parse(&text).unwrap()), text);
    text.split_once("\n\n").unwrap().1.to_owned()
}

/// Checks that `items` are refused with this message, at the text that follows the `→` in them.
#[track_caller]
fn refused(items: &str, message: &str) -> Error {
    let marked = format!("spirl 1\n{items}");
    let (at, text) = (marked.find('→').unwrap(), marked.replace('→', ""));
    let error = parse(&text).err().unwrap_or_else(|| panic!("accepted: {items}"));
    assert_eq!(error.message(), message, "{items}");
    let start = |place: Option<&Place>| match place {
        Some(&Place::Text { line, column, .. }) => Some((line, column)),
        _ => None,
    };
    assert_eq!(start(error.place()), start(Some(&Place::in_text(&text, at..at))), "{items}");
    error
}

/// As [`refused`], for the code of a function.
#[track_caller]
fn code_refused(code: &str, message: &str) -> Error {
    refused(&format!("func @f(%c: bool, %n: u32, %x: f32) {{\n{code}\n}}"), message)
}
