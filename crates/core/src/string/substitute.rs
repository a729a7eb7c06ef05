//! Working through every match: `sub`, `gsub` and `scan`.

use super::pattern::{Pattern, group_span, resume_at};
use balas_vm::*;
use core::ops::Range;

/// Appends part of `source` to `out`, settling the encoding as if that part were a string.
#[inline]
fn append_part(vm: &mut Vm, out: Str, source: Str, span: Range<usize>) -> Result<()> {
    let bytes = &source.bytes()[span.clone()];
    if out.len() + bytes.len() > out.capacity() {
        out.reserve(vm, bytes.len())?;
    }
    if source.is_ascii() && out.encoding().is_ascii_compatible() {
        out.extend_ascii(vm, bytes);
    } else if source.encoding() == out.encoding() {
        out.extend(vm, bytes);
    } else {
        let part = source.substring(vm, span);
        out.append(vm, part)?;
    }
    Ok(())
}

/// Appends `template` with its back references filled in.
fn expand(vm: &mut Vm, out: Str, template: Str, pattern: Pattern, subject: Str, offsets: &[usize]) -> Result<()> {
    let (mut at, mut copied) = (0, 0);
    let mut chars = template.chars().map(|char| {
        at += char.bytes.len();
        (char.code.and_then(|code| u8::try_from(code).ok()), at - char.bytes.len()..at)
    });
    while let Some((_, slash)) = chars.find(|(byte, _)| *byte == Some(b'\\')) {
        let Some((Some(letter), mut escape)) = chars.next() else { continue };
        let has_names = || vm.patterns.is_some_and(|patterns| patterns.groups_named(pattern.into(), b"").is_some());
        let (source, span) = match letter {
            b'1'..=b'9' if has_names() => (subject, None),
            b'0'..=b'9' => (subject, group_span(offsets, usize::from(letter - b'0'))),
            b'&' => (subject, group_span(offsets, 0)),
            b'+' => (subject, (1..offsets.len() / 2).rev().find_map(|group| group_span(offsets, group))),
            b'`' => (subject, Some(0..offsets[0])),
            b'\'' => (subject, Some(offsets[1]..subject.len())),
            b'\\' => (template, Some(escape.clone())),
            b'k' if template
                .encoding()
                .decode(&template.bytes()[escape.end..])
                .is_ok_and(|(code, _)| code == b'<'.into()) =>
            {
                let start = escape.end + template.encoding().unit_len();
                let close = chars.find(|(byte, _)| *byte == Some(b'>'));
                escape = close.ok_or_else(|| vm.error(Builtin::RuntimeError, "invalid group name reference format"))?.1;
                let name = &template.bytes()[start..escape.start];
                let group = vm.group_named(pattern.into(), name, |group| group_span(offsets, group).is_some())?;
                (subject, group_span(offsets, group))
            }
            _ => continue,
        };
        append_part(vm, out, template, copied..slash.start)?;
        append_part(vm, out, source, span.unwrap_or_default())?;
        copied = escape.end;
    }
    append_part(vm, out, template, copied..template.len())
}

enum Replacement {
    Plain(Str),
    Template(Str),
    Table(Hash),
}

impl FromValue for Replacement {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Replacement> {
        if !value.is::<Str>()
            && let Some(table) = vm.try_convert(value)?
        {
            return Ok(Replacement::Table(table));
        }
        let text: Str = vm.convert(value)?;
        Ok(if text.bytes().contains(&b'\\') { Replacement::Template(text) } else { Replacement::Plain(text) })
    }
}

/// The string with its first match, or `all`, replaced; nil if there is none.
#[primitive(reads_caller)]
fn string_substitute(
    vm: &mut Vm,
    this: Str,
    pattern: Value,
    replacement: Replacement,
    all: bool,
) -> Result<Option<Str>> {
    let (pattern, mut offsets) = (Pattern::expected(vm, pattern)?, Offsets::new());
    let Some(mut span) = pattern.search(vm, this, Start::From(0), &mut offsets)? else {
        vm.set_last_match(Value::NIL);
        return Ok(None);
    };
    let subject = this.snapshot(vm);
    let (out, mut copied) = (Str::with_capacity(vm, subject.len() + 16, subject.encoding()), 0);
    loop {
        append_part(vm, out, subject, copied..span.start.max(copied))?;
        match replacement {
            Replacement::Plain(text) => out.append(vm, text)?,
            Replacement::Template(template) => expand(vm, out, template, pattern, subject, &offsets)?,
            Replacement::Table(table) => {
                let key = subject.substring(vm, span.clone());
                let value = table.fetch_or_default(vm, key.into())?;
                let text = vm.to_s(value)?;
                out.append(vm, text)?;
            }
        }
        copied = span.end;
        let from = Start::From(resume_at(subject, &span));
        let Some(next) = (if all { pattern.search(vm, subject, from, &mut offsets)? } else { None }) else { break };
        span = next;
    }
    append_part(vm, out, subject, copied..subject.len())?;
    pattern.remember(vm, subject, &offsets);
    Ok(Some(out))
}

/// What `scan` gives for one match: its text, or its groups if it has any.
fn scanned(vm: &mut Vm, subject: Str, groups: usize, span: impl Fn(usize) -> Option<Range<usize>>) -> Result<Value> {
    let text =
        |vm: &mut Vm, group| vm.check_halt().map(|()| span(group).map(|span| subject.substring(vm, span)).into());
    if groups == 1 {
        return text(vm, 0);
    }
    let texts = Array::with_capacity(vm, groups - 1);
    for group in 1..groups {
        let text = text(vm, group)?;
        texts.push(vm, text);
    }
    Ok(texts.into())
}

#[primitive(reads_caller)]
fn string_scan(vm: &mut Vm, this: Str, pattern: Value) -> Result<Array> {
    let (pattern, subject) = (Pattern::expected(vm, pattern)?, this.snapshot(vm));
    subject.check_valid(vm)?;
    let (found, mut offsets, mut from) = (Array::new(vm), Offsets::new(), 0);
    while let Some(span) = pattern.search(vm, subject, Start::From(from), &mut offsets)? {
        let item = scanned(vm, subject, offsets.len() / 2, |group| group_span(&offsets, group))?;
        found.try_push(vm, item)?;
        from = resume_at(subject, &span);
    }
    pattern.remember(vm, subject, &offsets);
    Ok(found)
}

// The primitives below are the steps of the forms that take a block.

#[primitive(reads_caller)]
fn first_match(vm: &mut Vm, string: Str, pattern: Value) -> Result<Option<Gc<Match>>> {
    Pattern::expected(vm, pattern)?.matched(vm, string, Start::From(0))
}

/// The match after `previous` if `more` are wanted. `$~` is left as the latest that there was.
#[primitive(reads_caller)]
fn next_match(vm: &mut Vm, string: Str, previous: Gc<Match>, more: bool) -> Result<Option<Gc<Match>>> {
    let Match { subject, pattern, .. } = *previous;
    if string.len() != subject.len() {
        return Err(vm.error(Builtin::RuntimeError, "string modified"));
    }
    let (pattern, mut offsets) = (vm.convert::<Pattern>(pattern)?, Offsets::new());
    if more && pattern.search(vm, subject, Start::From(resume_at(subject, &previous.whole())), &mut offsets)?.is_some()
    {
        return Ok(pattern.remember(vm, subject, &offsets));
    }
    vm.set_last_match(previous.into());
    Ok(None)
}

#[primitive(leaf)]
fn match_text(vm: &mut Vm, found: Gc<Match>) -> Option<Str> {
    found.text(vm, 0)
}

#[primitive(leaf)]
fn match_scanned(vm: &mut Vm, found: Gc<Match>) -> Result<Value> {
    scanned(vm, found.subject, found.group_count(), |group| found.span(group))
}

/// The text before the first match, with room to grow.
#[primitive(leaf)]
fn substitution_start(vm: &mut Vm, found: Gc<Match>) -> Result<Str> {
    let out = Str::with_capacity(vm, found.subject.len() + 16, found.subject.encoding());
    append_part(vm, out, found.subject, 0..found.whole().start).map(|()| out)
}

/// Appends what replaces `found`, then the text up to the next match.
#[primitive]
fn substitution_step(
    vm: &mut Vm,
    out: Str,
    found: Gc<Match>,
    replacement: Value,
    next: Nilable<Gc<Match>>,
) -> Result<()> {
    let text = vm.to_s(replacement)?;
    out.append(vm, text)?;
    let (start, end) = (found.whole().end, next.0.map_or(found.subject.len(), |next| next.whole().start));
    append_part(vm, out, found.subject, start..end.clamp(start, found.subject.len()))
}

/// Takes on `changed`, unless that is nil.
#[primitive]
fn string_update(vm: &mut Vm, this: super::Mutable, changed: Nilable<Str>) -> Result<Option<Str>> {
    this.update(vm, changed.0)
}
