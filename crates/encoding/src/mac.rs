//! UTF8-MAC: the decomposed form in which Apple's file systems keep names.

use unicode_normalization::char as normal;

pub const NAME: &str = "UTF8-MAC";

/// Symbols and compatibility ideographs stay as they are.
fn is_kept(char: char) -> bool {
    !cfg!(feature = "charmaps") || matches!(char, '\u{2000}'..='\u{2fff}' | '\u{f900}'..='\u{faff}' | '\u{10000}'..)
}

pub fn decompose(char: char, mut emit: impl FnMut(char)) {
    if is_kept(char) { emit(char) } else { normal::decompose_canonical(char, emit) }
}

/// The first character with the marks that join it, and their length.
pub fn compose(bytes: &[u8]) -> Option<(char, usize)> {
    let mut chars = bytes[..bytes.len().min(16)].utf8_chunks().next()?.valid().chars();
    let (mut whole, mut len) = chars.next().map(|first| (first, first.len_utf8()))?;
    for mark in chars.take_while(|_| cfg!(feature = "charmaps")) {
        let Some(joined) = normal::compose(whole, mark).filter(|&joined| !is_kept(joined)) else { break };
        (whole, len) = (joined, len + mark.len_utf8());
    }
    Some((whole, len))
}
