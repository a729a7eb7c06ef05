//! Named sets of characters: `\w`, `[:alpha:]` and `\p{…}`.

use std::sync::LazyLock;

use balas_encoding::Encoding;
use regex_syntax::hir::{Class, HirKind};

use super::CodeSet;

/// Each POSIX class: its name, its ASCII members as pairs of bounds, and its members in Unicode.
const POSIX: [(&str, &[u8], &str); 14] = [
    ("alnum", b"09AZaz", r"[\p{Alphabetic}\p{Nd}]"),
    ("alpha", b"AZaz", r"\p{Alphabetic}"),
    ("ascii", b"\0\x7f", r"[\x00-\x7f]"),
    ("blank", b"\t\t  ", r"[\t\p{Zs}]"),
    ("cntrl", b"\0\x1f\x7f\x7f", r"\p{Cc}"),
    ("digit", b"09", r"\p{Nd}"),
    ("graph", b"!~", r"[^\p{White_Space}\p{Cc}\p{Cn}]"),
    ("lower", b"az", r"\p{Lowercase}"),
    ("print", b" ~", r"[[^\p{White_Space}\p{Cc}\p{Cn}]\p{Zs}]"),
    ("punct", b"!/:@[`{~", r"[\p{P}$+<=>^`|~]"),
    ("space", b"\t\r  ", r"\p{White_Space}"),
    ("upper", b"AZ", r"\p{Uppercase}"),
    ("xdigit", b"09AFaf", r"[0-9A-Fa-f]"),
    ("word", b"09AZ__az", r"\w"),
];

/// Evaluates a class in the syntax of `regex-syntax`, whose Unicode tables are reached no other way.
fn unicode_set(class: &str) -> Option<CodeSet> {
    Some(match regex_syntax::parse(class).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => class.iter().map(|r| (r.start().into(), r.end().into())).collect(),
        HirKind::Literal(literal) => CodeSet::of(str::from_utf8(&literal.0).ok()?.chars().map(u32::from)),
        _ => CodeSet::default(),
    })
}

/// The code points of `encoding` that stand for members of the Unicode `set`.
fn localize(set: CodeSet, encoding: Encoding) -> CodeSet {
    if encoding.is_unicode() {
        return set;
    }
    let last = if encoding.is_single_byte() { 0xff } else { 0xffff };
    CodeSet::of((0..=last).filter(|&code| encoding.to_unicode(code).is_some_and(|char| set.contains(char.into()))))
}

/// The POSIX class with this lower-case name.
pub(super) fn posix(name: &str, encoding: Encoding, ascii_only: bool) -> Option<CodeSet> {
    let &(_, bounds, unicode) = POSIX.iter().find(|class| class.0 == name)?;
    let ascii = bounds.chunks(2).map(|pair| (pair[0].into(), pair[1].into())).collect();
    if ascii_only || matches!(encoding, Encoding::US_ASCII | Encoding::BINARY) {
        Some(ascii)
    } else if encoding.is_unicode() || encoding.is_single_byte() {
        Some(localize(unicode_set(unicode)?, encoding))
    } else if matches!(name, "word" | "graph" | "print") {
        Some(ascii.union(&CodeSet::range(0x80, u32::MAX)))
    } else {
        Some(ascii)
    }
}

/// The Unicode block whose name, in lower case and without spaces or hyphens, is `name`.
fn block(name: &str) -> Option<CodeSet> {
    // Every block starts at a multiple of 16.
    let mut blocks = (0..=u32::from(char::MAX))
        .step_by(16)
        .filter_map(|code| unicode_blocks::find_unicode_block(char::from_u32(code)?));
    let letters = |block: &str| {
        block.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()).eq(name.bytes())
    };
    blocks.find(|block| letters(block.name())).map(|block| CodeSet::range(block.start(), block.end()))
}

/// The set that `\p{name}` stands for.
pub(super) fn named(name: &str, encoding: Encoding) -> Option<CodeSet> {
    let name: String = name.chars().filter(|char| !matches!(char, ' ' | '_' | '-')).collect::<String>().to_lowercase();
    match name.as_str() {
        "punct" if encoding.is_unicode() => return unicode_set(r"\p{P}"),
        "xposixpunct" => return posix("punct", encoding, false),
        "cs" | "surrogate" if encoding.is_unicode() => return Some(CodeSet::range(0xd800, 0xdfff)),
        _ if encoding.is_unicode()
            && let Some(block) = name.strip_prefix("in").and_then(block) =>
        {
            return Some(block);
        }
        _ => {}
    }
    posix(&name, encoding, false).or_else(|| {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'=' | b'.'));
        let is_known = encoding.is_unicode()
            || (!encoding.is_single_byte()
                && matches!(name.as_str(), "hiragana" | "katakana" | "han" | "latin" | "greek" | "cyrillic"));
        (is_plain && is_known).then(|| unicode_set(&format!(r"\p{{{name}}}")))?.map(|set| localize(set, encoding))
    })
}

/// Whether `\b` takes this character for part of a word.
pub fn is_word(code: u32, encoding: Encoding) -> bool {
    static WORD: LazyLock<CodeSet> = LazyLock::new(|| unicode_set(r"\w").unwrap_or_default());
    match u8::try_from(code) {
        Ok(byte @ ..0x80) => byte.is_ascii_alphanumeric() || byte == b'_',
        _ if !encoding.is_unicode() && !encoding.is_single_byte() => true,
        _ => encoding.to_unicode(code).is_some_and(|char| WORD.contains(char.into())),
    }
}
