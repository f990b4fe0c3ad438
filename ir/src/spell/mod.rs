//! How types, constants, operands and names are written, for the printer and for messages alike.
//!
//! A [`Speller`] writes one level and leaves what that level names to its [`Names`], so each user
//! decides how to cope with depth. Nothing here assumes that the module is valid.

mod brief;
mod constants;
mod operands;
mod types;

pub use operands::{named_constants, repeats};

use crate::{Context, Type, Value};
use std::fmt::{Display, Write};

/// The scalar types, in the order of their handles. The numbers come after the first two.
pub const SCALAR_NAMES: [(&str, Type); 13] = [
    ("void", Type::VOID),
    ("bool", Type::BOOL),
    ("u32", Type::U32),
    ("i32", Type::I32),
    ("f32", Type::F32),
    ("u8", Type::U8),
    ("i8", Type::I8),
    ("u16", Type::U16),
    ("i16", Type::I16),
    ("f16", Type::F16),
    ("u64", Type::U64),
    ("i64", Type::I64),
    ("f64", Type::F64),
];

/// Writes the types and values that something else refers to.
pub trait Names {
    /// Writes the name of a type.
    fn ty(&mut self, ty: Type, out: &mut String);
    /// Writes the name of a value.
    fn value(&mut self, value: Value, out: &mut String);
}

/// Writes parts of the IR as text.
pub struct Speller<'a> {
    /// What the handles stand for.
    pub cx: &'a Context,
    /// Who names types and values.
    pub names: &'a mut dyn Names,
    /// The text so far.
    pub out: &'a mut String,
}

impl Speller<'_> {
    /// Writes text as it is.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    /// Writes anything that can be shown.
    pub fn show(&mut self, what: impl Display) -> &mut Self {
        // Writing to a `String` can't fail.
        let _ = write!(self.out, "{what}");
        self
    }

    /// Writes a type.
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.names.ty(ty, self.out);
        self
    }

    /// Writes a value.
    pub fn value(&mut self, value: Value) -> &mut Self {
        self.names.value(value, self.out);
        self
    }

    /// Writes values, with commas.
    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.list(values, |this, &value| _ = this.value(value))
    }

    /// Writes items, with commas.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            write(self.text(if index == 0 { "" } else { ", " }), item);
        }
        self
    }

    /// Writes a string in quotes.
    pub fn quoted(&mut self, text: &str) -> &mut Self {
        write_quoted(text, self.out);
        self
    }
}

/// Whether a name with this character needs no quotes.
pub fn is_name_char(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.')
}

/// Whether a name, were it not quoted, would be the number of something that has none.
pub fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Writes a name without its sigil.
pub fn write_name(name: &str, out: &mut String) {
    if is_number(name) || !name.chars().all(is_name_char) {
        write_quoted(name, out);
    } else {
        out.push_str(name);
    }
}

/// Line ends and whatever else an editor might change or hide are escaped.
fn write_quoted(text: &str, out: &mut String) {
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(letter.escape_default()),
            ' ' => out.push(' '),
            _ if letter.is_control() || letter.is_whitespace() || letter == '\u{feff}' => {
                out.extend(letter.escape_unicode());
            }
            _ => out.push(letter),
        }
    }
    out.push('"');
}
