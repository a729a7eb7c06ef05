//! Running a Regexp on a String.

use std::rc::Rc;
use std::time::{Duration, Instant};

use balas_vm::*;

use super::compiled::refusal;
use super::create::read_timeout;
use super::{Compiled, Regexp};
use crate::engine::{self, Interrupted, Pattern, Scratch};
use crate::syntax::{self, Options};

/// The engine, as the core library sees it.
pub struct Regexps;

#[derive(Default)]
struct Searches {
    /// Taken for the length of a search, since another thread may start one meanwhile.
    scratch: std::cell::Cell<Option<Box<Scratch>>>,
    timeout: Option<Duration>,
}

impl Record for Searches {
    const NAME: &'static str = "searches";

    fn trace(&self, _: &mut Marker) {}
}

impl Compiled {
    /// The encoding in which `subject` is matched.
    #[inline]
    fn encoding_for(&self, vm: &mut Vm, subject: Str) -> Result<Encoding> {
        let theirs = subject.encoding();
        if subject.is_ascii() && self.encoding.is_ascii_compatible() {
            return Ok(self.encoding);
        }
        subject.check_valid(vm)?;
        if theirs != self.encoding && (self.options.contains(Options::FIXED_ENCODING) || !theirs.is_ascii_compatible())
        {
            let (mine, theirs) = (self.encoding.inspect_name(), theirs.inspect_name());
            let message = format!("incompatible encoding regexp match ({mine} regexp with {theirs} string)");
            return Err(vm.error("Encoding::CompatibilityError", message));
        }
        Ok(theirs)
    }
}

#[inline]
fn pattern_for(vm: &mut Vm, regexp: Regexp, subject: Str) -> Result<Rc<Pattern>> {
    let compiled = regexp.get().compiled(vm)?;
    let encoding = compiled.encoding_for(vm, subject)?;
    let known = compiled.patterns.borrow().iter().find(|pattern| pattern.encoding() == encoding).cloned();
    known.map_or_else(|| compile_for(vm, regexp, encoding), Ok)
}

#[cold]
fn compile_for(vm: &mut Vm, regexp: Regexp, encoding: Encoding) -> Result<Rc<Pattern>> {
    let (compiled, (source, options)) = (regexp.get().compiled(vm)?, regexp.parts(vm)?);
    if options.contains(Options::NO_ENCODING) && !matches!(encoding, Encoding::BINARY | Encoding::US_ASCII) {
        vm.warn(format!("historical binary regexp match /.../n against {} string", encoding.inspect_name()))?;
    }
    let tree = (encoding == compiled.encoding).then(|| compiled.tree.take()).flatten();
    let tree = tree
        .map_or_else(|| syntax::parse(&compiled.source, encoding, options), Ok)
        .map_err(|error| refusal(vm, &error, source, options))?;
    let pattern = Rc::new(Pattern::new(tree, encoding));
    compiled.patterns.borrow_mut().push(pattern.clone());
    Ok(pattern)
}

/// Searches, and hands a match to `found`.
#[inline]
fn search<T>(
    vm: &mut Vm,
    regexp: Regexp,
    subject: Str,
    start: engine::Start,
    found: impl FnOnce(&mut Vm, engine::Found) -> T,
) -> Result<Option<T>> {
    search_part(vm, regexp, subject, subject.bytes(), start, found)
}

/// Raises unless `regexp` can be matched against `subject`.
#[inline]
pub fn prepare(vm: &mut Vm, regexp: Regexp, subject: Str) -> Result<()> {
    regexp.get().compiled(vm)?.encoding_for(vm, subject).map(drop)
}

/// Searches `part` of the subject's bytes as if it were the whole.
#[inline]
pub fn search_part<T>(
    vm: &mut Vm,
    regexp: Regexp,
    subject: Str,
    part: &[u8],
    start: engine::Start,
    found: impl FnOnce(&mut Vm, engine::Found) -> T,
) -> Result<Option<T>> {
    let (pattern, searches) = (pattern_for(vm, regexp, subject)?, vm.state::<Searches>());
    let mut scratch = searches.scratch.take().unwrap_or_default();
    let (bytes, mut started, mut failure) = (subject.bytes(), None, None);
    let mut check = |vm: &mut Vm, held| {
        vm.check_memory(held)?;
        if regexp
            .timeout
            .or(searches.timeout)
            .is_some_and(|limit| started.get_or_insert_with(Instant::now).elapsed() > limit)
        {
            return Err(vm.error("Regexp::TimeoutError", "regexp match timeout"));
        }
        // Sharing the bytes makes whoever writes to the string during the poll copy them first.
        subject.copy(vm);
        vm.poll()?;
        if std::ptr::eq(subject.bytes(), bytes) {
            Ok(())
        } else {
            Err(vm.error(Builtin::RuntimeError, "string modified"))
        }
    };
    let mut poll = |held| {
        failure = check(vm, held).err();
        if failure.is_some() { Err(Interrupted) } else { Ok(()) }
    };
    let outcome = pattern.search(part, start, &mut scratch, &mut poll);
    let result = outcome.unwrap_or_default().map(|outcome| found(vm, outcome));
    searches.scratch.set(failure.is_none().then_some(scratch));
    failure.map_or(Ok(result), Err)
}

impl Patterns for Regexps {
    fn compile(&self, vm: &mut Vm, source: Str) -> Result<Value> {
        super::new(vm, source, Options::empty()).map(Value::from)
    }

    fn search(&self, vm: &mut Vm, regexp: Value, subject: Str, start: Start, offsets: &mut Offsets) -> Result<bool> {
        let start = match start {
            Start::From(at) => engine::Start::From(at),
            Start::UpTo(at) => engine::Start::UpTo(at),
            Start::At(at) => engine::Start::At(at),
        };
        let regexp = vm.convert(regexp)?;
        let found = search(vm, regexp, subject, start, |_, found| {
            offsets.clear();
            offsets.extend(found.offsets);
        });
        Ok(found?.is_some())
    }

    fn match_index(&self, vm: &mut Vm, regexp: Value, subject: Str) -> Result<Option<usize>> {
        let regexp = vm.convert(regexp)?;
        match_index(vm, regexp, Subject(Some(subject)))
    }

    fn groups_named<'a>(&self, regexp: Value, name: &[u8]) -> Option<&'a [usize]> {
        let compiled = regexp.cast::<Regexp>()?.get().compiled.as_ref()?;
        (!compiled.names.is_empty()).then(|| compiled.groups_named(name))
    }
}

/// What a Regexp can be matched against: a String, a Symbol, or nil, which never matches.
struct Subject(Option<Str>);

impl FromValue for Subject {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Subject> {
        match value.as_symbol() {
            Some(name) => Ok(Subject(Some(vm.name_string(name)))),
            None => Ok(Subject(vm.convert::<Nilable<Str>>(value)?.0)),
        }
    }
}

/// Matches from the character at `from`, and sets `$~`. Also gives the offset at which the match [began](engine::Found).
#[inline]
fn match_from(vm: &mut Vm, this: Regexp, subject: Subject, from: Index) -> Result<Option<(Gc<Match>, usize)>> {
    let start = subject.0.and_then(|text| Some((text, text.char_offset(from).or((from.0 > 0).then(|| text.len()))?)));
    let found = start.map_or(Ok(None), |(text, at)| {
        let keep = |vm: &mut Vm, found: engine::Found| (Match::new(vm, this.into(), text, found.offsets), found.began);
        search(vm, this, text, engine::Start::From(at), keep)
    })?;
    vm.set_last_match(found.map(|(data, _)| data).into());
    Ok(found)
}

#[primitive(reads_caller)]
fn regexp_match(vm: &mut Vm, this: Regexp, subject: Subject, from: Index) -> Result<Option<Gc<Match>>> {
    Ok(match_from(vm, this, subject, from)?.map(|(data, _)| data))
}

#[method(Regexp, "=~", reads_caller)]
fn match_index(vm: &mut Vm, this: Regexp, subject: Subject) -> Result<Option<usize>> {
    Ok(match_from(vm, this, subject, Index(0))?.map(|(data, began)| data.subject.char_index(began)))
}

#[method(Regexp, "===", reads_caller)]
fn case_equal(vm: &mut Vm, this: Regexp, value: Value) -> Result<bool> {
    let subject = if value.is::<Symbol>() { vm.convert(value)? } else { Subject(vm.try_convert(value)?) };
    Ok(regexp_match(vm, this, subject, Index(0))?.is_some())
}

#[method(Regexp, "~", reads_caller)]
fn match_last_line(vm: &mut Vm, this: Regexp) -> Result<Option<usize>> {
    let line = vm.last_line().cast();
    match_index(vm, this, Subject(line))
}

#[method(Regexp, "match?")]
fn matches(vm: &mut Vm, this: Regexp, subject: Subject, from: Option<Index>) -> Result<bool> {
    let Some((text, at)) =
        subject.0.and_then(|text| Some((text, from.map_or(Some(0), |from| text.char_offset(from))?)))
    else {
        return Ok(false);
    };
    Ok(search(vm, this, text, engine::Start::From(at), |_, _| ())?.is_some())
}

#[method(Regexp, "timeout", singleton)]
fn default_timeout(vm: &mut Vm) -> Option<f64> {
    vm.state::<Searches>().timeout.map(|timeout| timeout.as_secs_f64())
}

#[method(Regexp, "timeout=", singleton)]
fn set_default_timeout(vm: &mut Vm, seconds: Value) -> Result<Value> {
    let timeout = read_timeout(vm, seconds)?;
    vm.state::<Searches>().edit(vm).timeout = timeout;
    Ok(seconds)
}
