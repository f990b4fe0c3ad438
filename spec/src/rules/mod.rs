//! The rules of SPIR-V and of its environments that concern declarations, as tables.
//!
//! Nothing here knows how a module is stored, so the validator and the compiler ask the same rows. A *rule* is
//! named by a string that [`cite`] spells out: a section of SPIR-V's specification, or one of Vulkan's VUIDs.

pub mod built_ins;
pub mod decorations;
pub mod environments;
pub mod layout;
pub mod locations;
mod memo;
mod models;
pub mod modes;
pub mod shape;
pub mod storage;

pub(crate) use memo::Memo;
pub use models::Models;
pub use shape::Shape;

/// Where a rule is stated. `2.16.1` is a section of SPIR-V's specification, `None-04633` is one of Vulkan's
/// standalone rules, and anything else is already spelled out.
pub fn cite(rule: &str) -> String {
    if rule.starts_with(|letter: char| letter.is_ascii_digit()) {
        format!("SPIR-V, section {rule}")
    } else if rule.contains([' ', '_']) || rule.starts_with("VUID-") {
        rule.into()
    } else {
        format!("VUID-StandaloneSpirv-{rule}")
    }
}

/// `a`, `a or b`, `a, b or c`.
pub fn one_of<T: std::fmt::Display>(choices: impl IntoIterator<Item = T>) -> String {
    let mut names: Vec<_> = choices.into_iter().map(|choice| choice.to_string()).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}

/// Values below this are found by their number, and the others by a search.
const NEAR: usize = 64;
