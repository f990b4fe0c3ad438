//! Literal strings: UTF-8 and a closing zero, packed from the low byte of each word.

use smallvec::SmallVec;

/// The string that `words` begins with, and how many words it takes; `None` if it never ends.
/// Bytes that are not UTF-8 become U+FFFD.
pub fn decode_string(words: &[u32]) -> Option<(String, usize)> {
    with_string(words, str::to_owned)
}

/// As [`decode_string`], but it only lends the string, and so allocates nothing for a short one.
#[inline]
pub fn with_string<T>(words: &[u32], read: impl FnOnce(&str) -> T) -> Option<(T, usize)> {
    let mut chunks = SmallVec::<[[u8; 4]; 16]>::new();
    let length = words.iter().find_map(|word| {
        chunks.push(word.to_le_bytes());
        Some(4 * (chunks.len() - 1) + word.to_le_bytes().iter().position(|&byte| byte == 0)?)
    })?;
    Some((read(&String::from_utf8_lossy(&chunks.as_flattened()[..length])), chunks.len()))
}

/// Appends a string's words. SPIR-V can't hold U+0000 in a string, so the text ends at the first.
pub fn encode_string(text: &str, words: &mut Vec<u32>) {
    let text = text.split_once('\0').map_or(text, |(before, _)| before);
    let (whole, rest) = text.as_bytes().as_chunks();
    words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
}
