//! Keeps text from giving a terminal orders. Modules and file names may hold any control character.

/// Whether a terminal might obey this character in a way that hides or changes other text.
pub fn is_order(letter: char) -> bool {
    letter.is_control() && !matches!(letter, '\n' | '\t')
}

/// The text with its orders spelled out, as in `\u{1b}`.
pub fn inert(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_order(letter) { inert.extend(letter.escape_default()) } else { inert.push(letter) }
    }
    inert
}
