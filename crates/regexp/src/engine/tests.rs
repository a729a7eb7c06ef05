//! The parser and the matcher, without a VM.

use balas_encoding::Encoding;

use super::{Interrupted, Pattern, Scratch, Start};
use crate::syntax::{self, Options, Source};

fn compile(pattern: &str) -> Result<Pattern, syntax::Error> {
    let source = Source::read(pattern.as_bytes(), Encoding::UTF_8, Options::empty())?;
    Ok(Pattern::new(syntax::parse(&source, Encoding::UTF_8, Options::empty())?, Encoding::UTF_8))
}

/// The groups of the first match joined by commas, with a dash for one that is unset.
fn groups(pattern: &str, text: &str) -> Option<String> {
    let mut scratch = Scratch::default();
    let found = compile(pattern).unwrap().search(text.as_bytes(), Start::From(0), &mut scratch, &mut |_| Ok(()));
    let groups: Vec<_> =
        found.unwrap()?.offsets.chunks(2).map(|span| text.get(span[0]..span[1]).unwrap_or("-")).collect();
    Some(groups.join(","))
}

#[test]
fn matches() {
    for (pattern, text, expected) in [
        (r"(\d+)-(x)?(\w+?)\b", "é 12-ab c", "12-ab,12,-,ab"),
        (r"(?i)straße", "STRASSE", "STRASSE"),
        (r"(?<=é|ab)c(?!d)", "écd abc", "c"),
        (r"(?<p>\((?:[^()]|\g<p>)*\))", "x(a(b)c", "(b),(b)"),
        (r"\A(?<a>|.|(?:(?<b>.)\g<a>\k<b+0>))\z", "reer", "reer,reer,e"),
        (r"/\*(?~\*/)\*/", "/* a */ b */", "/* a */"),
        (r"(a)?(?(1)b|c)", "ac", "c,-"),
        (r"[\p{Hiragana}&&[^あ]]+", "あいう", "いう"),
        (r"a\Kb{2,}+", "abbb", "bbb"),
        (r"\X", "e\u{301}x", "e\u{301}"),
    ] {
        assert_eq!(groups(pattern, text).as_deref(), Some(expected), "{pattern}");
    }
    assert_eq!(groups(r"(?>|a)\Ac", "ac"), None);
}

#[test]
fn refuses() {
    for (pattern, message) in [
        ("(", "end pattern with unmatched parenthesis"),
        ("[b-a]", "empty range in char class"),
        ("(?<=a*)", "invalid pattern in look-behind"),
        (r"(?<a>\g<a>)", "never ending recursion"),
        (r"\xff", "invalid multibyte escape"),
        (&"(".repeat(5000), "parse depth limit over"),
    ] {
        assert_eq!(compile(pattern).err().unwrap().0, message);
    }
}

/// Runs a search that must fail, and gives it up after `limit` polls.
fn fail_within(pattern: &str, text: &str, mut limit: u32) -> Result<(), Interrupted> {
    let mut poll = |_| limit.checked_sub(1).map(|left| limit = left).ok_or(Interrupted);
    let mut scratch = Scratch::default();
    assert_eq!(compile(pattern).unwrap().search(text.as_bytes(), Start::From(0), &mut scratch, &mut poll)?, None);
    Ok(())
}

#[test]
fn work_is_linear_without_back_references() {
    let text = "a".repeat(20_000) + "!";
    for pattern in
        [r"\A(a+)+\z", r"(a|aa)*[bc]", r"a.*a.*[bc]", r"^(?:a?){30}a{30}$", r"^(?:(?=a*)a)*$", r"(?>a*|b)[bc]"]
    {
        assert_eq!(fail_within(pattern, &text, 500), Ok(()), "{pattern}");
    }
    assert_eq!(fail_within(r"\A(a*)*\1\z", &text, 500), Err(Interrupted));
}
