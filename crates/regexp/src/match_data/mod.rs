//! MatchData, and the variables that read the caller's latest one.

use std::ops::Range;

use balas_vm::*;

use crate::regexp::{self, Regexp};
use crate::syntax::{GroupName, Options};

type MatchData = Gc<Match>;

/// Only `dup` and `clone` get here, and they go on to `initialize_copy`.
#[method(MatchData, "<allocate>", singleton)]
fn allocate(vm: &mut Vm) -> MatchData {
    let empty = Str::ascii(vm, "");
    Match::new(vm, empty.into(), empty, &[0, 0])
}

#[method(MatchData, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: MatchData, other: MatchData) -> Result<MatchData> {
    vm.check_frozen(this)?;
    *this.edit(vm) = *other;
    Ok(this)
}

#[method(MatchData, "regexp")]
fn regexp(vm: &mut Vm, this: MatchData) -> Result<Regexp> {
    if let Some(regexp) = this.pattern.cast() {
        return Ok(regexp);
    }
    let source = regexp::quote(vm, this.pattern)?;
    regexp::new(vm, source, Options::empty()).inspect(|&regexp| this.edit(vm).pattern = regexp.into())
}

#[method(MatchData, "string", leaf)]
fn string(this: MatchData) -> Str {
    this.subject
}

#[method(MatchData, "size" | "length", leaf)]
fn size(this: MatchData) -> usize {
    this.group_count()
}

#[method(MatchData, "to_s", leaf)]
fn to_s(vm: &mut Vm, this: MatchData) -> Option<Str> {
    this.text(vm, 0)
}

#[method(MatchData, "pre_match", leaf)]
fn pre_match(vm: &mut Vm, this: MatchData) -> Str {
    this.before(vm)
}

#[method(MatchData, "post_match", leaf)]
fn post_match(vm: &mut Vm, this: MatchData) -> Str {
    this.after(vm)
}

fn texts_from(vm: &mut Vm, this: MatchData, first: usize) -> Result<Array> {
    let texts = Array::with_capacity(vm, this.group_count());
    for group in first..this.group_count() {
        let text = this.text(vm, group);
        texts.push(vm, text);
        vm.check_halt()?;
    }
    Ok(texts)
}

#[method(MatchData, "to_a", leaf)]
fn to_a(vm: &mut Vm, this: MatchData) -> Result<Array> {
    texts_from(vm, this, 0)
}

#[method(MatchData, "captures" | "deconstruct", leaf)]
fn captures(vm: &mut Vm, this: MatchData) -> Result<Array> {
    texts_from(vm, this, 1)
}

/// The group with this number. A negative one counts back from the last, but never reaches the whole match.
#[inline]
pub fn group_at(found: MatchData, index: i64) -> Option<usize> {
    Index(index).within(found.group_count()).filter(|&group| group > 0 || index == 0)
}

#[method(MatchData, "[]")]
fn at(vm: &mut Vm, this: MatchData, key: Value, count: Option<Value>) -> Result<Value> {
    let group = match (key.as_small(), count.and_then(Value::non_nil)) {
        (_, Some(count)) => {
            let texts = to_a(vm, this)?;
            return vm.call(texts.into(), Name::INDEX, &[key, count]);
        }
        (Some(index), _) => group_at(this, index),
        _ if let Some(group) = this.named(vm, key)? => Some(group),
        _ if vm.range_parts(key).is_some() => {
            let texts = to_a(vm, this)?;
            return vm.call(texts.into(), Name::INDEX, &[key]);
        }
        _ => group_at(this, vm.convert::<i32>(key)?.into()),
    };
    Ok(group.and_then(|group| this.text(vm, group)).into())
}

/// The bytes of the group that a number or a name refers to, which must exist.
fn span(vm: &mut Vm, this: MatchData, key: Value) -> Result<Option<Range<usize>>> {
    if let Some(group) = this.named(vm, key)? {
        return Ok(this.span(group));
    }
    let index = vm.convert::<i32>(key)?;
    match usize::try_from(index) {
        Ok(group) if group < this.group_count() => Ok(this.span(group)),
        _ => Err(vm.error(Builtin::IndexError, format!("index {index} out of matches"))),
    }
}

#[method(MatchData, "bytebegin")]
fn byte_begin(vm: &mut Vm, this: MatchData, key: Value) -> Result<Option<usize>> {
    Ok(span(vm, this, key)?.map(|span| span.start))
}

#[method(MatchData, "byteend")]
fn byte_end(vm: &mut Vm, this: MatchData, key: Value) -> Result<Option<usize>> {
    Ok(span(vm, this, key)?.map(|span| span.end))
}

#[method(MatchData, "byteoffset")]
fn byte_offset(vm: &mut Vm, this: MatchData, key: Value) -> Result<(Option<usize>, Option<usize>)> {
    Ok(span(vm, this, key)?.map(|span| (span.start, span.end)).unzip())
}

#[method(MatchData, "begin")]
fn begin(vm: &mut Vm, this: MatchData, key: Value) -> Result<Option<usize>> {
    Ok(byte_begin(vm, this, key)?.map(|at| this.subject.char_index(at)))
}

#[method(MatchData, "end")]
fn end(vm: &mut Vm, this: MatchData, key: Value) -> Result<Option<usize>> {
    Ok(byte_end(vm, this, key)?.map(|at| this.subject.char_index(at)))
}

#[method(MatchData, "offset")]
fn offset(vm: &mut Vm, this: MatchData, key: Value) -> Result<(Option<usize>, Option<usize>)> {
    Ok(span(vm, this, key)?
        .map(|span| (this.subject.char_index(span.start), this.subject.char_index(span.end)))
        .unzip())
}

#[method(MatchData, "match")]
fn text(vm: &mut Vm, this: MatchData, key: Value) -> Result<Option<Str>> {
    Ok(span(vm, this, key)?.map(|span| this.subject.substring(vm, span)))
}

#[method(MatchData, "==" | "eql?")]
fn equal(vm: &mut Vm, this: MatchData, other: Value) -> Result<bool> {
    let Some(other) = other.cast::<MatchData>() else { return Ok(false) };
    let spans = |found: MatchData| (0..found.group_count()).map(move |group| found.span(group));
    let (mine, theirs) = (regexp(vm, this)?, regexp(vm, other)?);
    Ok(this.subject.equals(other.subject) && spans(this).eq(spans(other)) && regexp::equal(vm, mine, theirs.into())?)
}

fn names<'a>(this: MatchData) -> &'a [GroupName] {
    this.pattern.cast::<Regexp>().map_or(&[], |regexp| regexp.get().names())
}

#[primitive(leaf)]
fn match_name_count(this: MatchData) -> usize {
    names(this).len()
}

#[primitive(leaf)]
fn match_has_name(vm: &mut Vm, this: MatchData, name: Symbol) -> bool {
    names(this).iter().any(|known| known.name == vm.symbols.text(name.0))
}

#[method(MatchData, "inspect")]
fn inspect(vm: &mut Vm, this: MatchData) -> Result<Str> {
    let names = names(this);
    let out = Str::utf8(vm, &format!("#<{}", vm.class_name_of(this.into())));
    for group in 0..this.group_count() {
        let name = names.iter().find(|GroupName { groups, .. }| groups.contains(&group));
        let label = name.map_or_else(|| group.to_string().into_bytes(), |known| known.name.clone());
        out.extend(vm, &if group == 0 { vec![b' '] } else { [b" ", &label[..], b":"].concat() });
        let text = this.text(vm, group);
        let shown = vm.inspect(text.into())?;
        out.append(vm, shown)?;
    }
    out.extend(vm, b">");
    Ok(out)
}

#[method(Globals, "$~", reads_caller)]
fn latest(vm: &mut Vm) -> Option<MatchData> {
    vm.last_match().cast()
}

#[method(Globals, "$~=", reads_caller)]
fn set_latest(vm: &mut Vm, found: Nilable<MatchData>) {
    vm.set_last_match(found.0.into());
}

#[method(Regexp, "last_match", singleton, reads_caller)]
fn last_match(vm: &mut Vm, key: Option<Value>) -> Result<Value> {
    let found = latest(vm);
    let Some((found, key)) = found.zip(key) else { return Ok(found.into()) };
    let key = if key.is::<Symbol>() || key.is::<Str>() { key } else { vm.to_integer(key)? };
    at(vm, found, key, None)
}

#[method(Runtime, "nth_ref", singleton, reads_caller)]
fn numbered(vm: &mut Vm, group: usize) -> Option<Str> {
    latest(vm)?.text(vm, group)
}

#[method(Globals, "$&", reads_caller)]
fn whole(vm: &mut Vm) -> Option<Str> {
    numbered(vm, 0)
}

#[method(Globals, "$`", reads_caller)]
fn before(vm: &mut Vm) -> Option<Str> {
    latest(vm).map(|found| found.before(vm))
}

#[method(Globals, "$'", reads_caller)]
fn after(vm: &mut Vm) -> Option<Str> {
    latest(vm).map(|found| found.after(vm))
}

#[method(Globals, "$+", reads_caller)]
fn last_group(vm: &mut Vm) -> Option<Str> {
    let found = latest(vm)?;
    (1..found.group_count()).rev().find_map(|group| found.text(vm, group))
}
