//! Case-insensitive patterns are rewritten to spell out every case, so the matcher never folds.

use std::sync::LazyLock;

use balas_encoding::{Encoding, unicode};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::{CodeSet, Node};

/// The characters that fold to several, such as `ß` to `ss`.
static EXPANSIONS: LazyLock<Vec<(u32, Vec<u32>)>> = LazyLock::new(|| {
    let candidates = ('ß'..='\u{587}').chain('\u{1e96}'..='\u{1fff}').chain('\u{fb00}'..='\u{fb17}');
    let folded = candidates.map(|char| (char.into(), unicode::fold(char).map(u32::from).collect::<Vec<_>>()));
    folded.filter(|(_, codes)| codes.len() > 1).collect()
});

/// `set` with the other cases of its members.
pub(super) fn close(set: &CodeSet, encoding: Encoding) -> CodeSet {
    let ranges = set.ranges().iter();
    let mut class = if encoding.is_unicode() {
        let clamp = |code: u32, surrogate| char::from_u32(code.min(char::MAX.into())).unwrap_or(surrogate);
        ClassUnicode::new(ranges.map(|&(a, b)| ClassUnicodeRange::new(clamp(a, '\u{e000}'), clamp(b, '\u{d7ff}'))))
    } else {
        let limit = if encoding.is_single_byte() { 0xff } else { 0xffff };
        let chars = ranges.flat_map(|&(a, b)| a..=b.min(limit)).filter_map(|code| encoding.to_unicode(code));
        ClassUnicode::new(chars.map(|char| ClassUnicodeRange::new(char, char)))
    };
    class.case_fold_simple();
    set.union(&if encoding.is_unicode() {
        class.iter().map(|range| (range.start().into(), range.end().into())).collect()
    } else {
        CodeSet::of(class.iter().flat_map(|r| r.start()..=r.end()).filter_map(|char| encoding.from_unicode(char)))
    })
}

fn any_case(code: u32, encoding: Encoding) -> Node {
    match close(&CodeSet::range(code, code), encoding) {
        set if set.ranges() == [(code, code)] => Node::Char(code),
        set => Node::Set(set),
    }
}

fn spelled_out(codes: &[u32], encoding: Encoding) -> Node {
    Node::Sequence(codes.iter().map(|&code| any_case(code, encoding)).collect())
}

/// Matches `text` in any case. With `expand`, one character may match several.
pub(super) fn text(mut text: &[u32], encoding: Encoding, expand: bool) -> Node {
    let expansions = if expand && encoding.is_unicode() { &EXPANSIONS[..] } else { &[] };
    let lower = |code: u32| u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into());
    let mut nodes = Vec::new();
    while let Some(&code) = text.first() {
        let spans = |(single, several): &(u32, Vec<u32>)| {
            let is_spelled = text.iter().map(|&code| lower(code)).take(several.len()).eq(several.iter().copied());
            if *single == code { Some(1) } else { is_spelled.then_some(several.len()) }
        };
        let longest = expansions.iter().filter_map(|entry| Some((spans(entry)?, &entry.1))).max();
        let (len, node) = longest.map_or_else(
            || (1, any_case(code, encoding)),
            |(len, several)| {
                let singles = expansions.iter().filter(|entry| entry.1 == *several).map(|entry| entry.0);
                (len, Node::Either(vec![spelled_out(several, encoding), Node::Set(CodeSet::of(singles))]))
            },
        );
        nodes.push(node);
        text = &text[len..];
    }
    if nodes.len() == 1 { nodes.remove(0) } else { Node::Sequence(nodes) }
}

/// Matches a member of `set`, or the several characters that one of the `listed` members folds to.
pub(super) fn with_expansions(set: CodeSet, listed: &CodeSet, encoding: Encoding) -> Node {
    if !encoding.is_unicode() || listed.ranges().last().is_none_or(|range| range.1 < 0x80) {
        return Node::Set(set);
    }
    let spelled = EXPANSIONS.iter().filter(|entry| listed.contains(entry.0) && set.contains(entry.0));
    let mut nodes: Vec<_> = spelled.map(|entry| spelled_out(&entry.1, encoding)).collect();
    if nodes.is_empty() {
        return Node::Set(set);
    }
    nodes.insert(0, Node::Set(set));
    Node::Either(nodes)
}
