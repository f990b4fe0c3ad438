//! The part of a text that an error points at.

use std::ops::Range;

use spirl::Place;

/// How many characters to show of what an error points at, and of its line on either side.
const CONTEXT: usize = 200;

#[derive(Debug)]
pub struct Excerpt {
    pub line: String,
    /// The bytes to underline.
    pub span: Range<usize>,
}

impl Excerpt {
    /// Nothing if the text has no such line, or the place is far into a very long one.
    pub fn new(text: &str, place: &Place) -> Option<Self> {
        let (line, column, length) = match *place {
            Place::Text { line, column, length } => (line, column, Some(length as usize)),
            Place::Source { line, column, .. } => (line, column, None),
            _ => return None,
        };
        let line = text.split('\n').nth(line.checked_sub(1)? as usize)?.trim_end_matches('\r');
        let (skipped, length) = match (column.checked_sub(1), length) {
            (Some(skipped), Some(length)) => (skipped as usize, length),
            // A front end gives only a start, which stands for the word there, or only a line.
            (Some(skipped), None) => {
                let rest = line.chars().skip(skipped as usize);
                (
                    skipped as usize,
                    rest.take_while(|&letter| letter.is_alphanumeric() || letter == '_').count().max(1),
                )
            }
            (None, _) => (
                line.chars().take_while(|letter| letter.is_whitespace()).count(),
                line.trim().chars().count(),
            ),
        };
        let byte_of = |characters| line.char_indices().nth(characters).map_or(line.len(), |(at, _)| at);
        let end = skipped + length.min(CONTEXT);
        let excerpt =
            || Self { line: line[..byte_of(end + CONTEXT)].into(), span: byte_of(skipped)..byte_of(end) };
        (skipped <= 50 * CONTEXT).then(excerpt)
    }
}
