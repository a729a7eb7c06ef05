//! Regexps and matches, and Onigmo's entry points over our own matcher.
//!
//! A `regex_t` is the pointer at the start of a Regexp. Onigmo's functions are given only that and some
//! bytes, so preparing a pattern notes which Regexp and String they belong to.

#![allow(improper_ctypes_definitions, reason = "an `Rc` is one pointer, which C only hands back")]

use std::mem::ManuallyDrop;
use std::ops::Range;
use std::rc::Rc;

use balas_regexp::{Compiled, Regexp, engine};

use crate::boundary::Guarded;
use crate::encodings::CEncoding;
use crate::prelude::*;

const MISMATCH: isize = -1;
const NO_MEMORY: c_int = -5;
const UNDEFINED_NAME: c_int = -217;

/// `regex_t *`.
type Pattern = ManuallyDrop<Rc<Compiled>>;

/// The two are on the stack of whoever prepared the pattern.
static PREPARED: Guarded<Option<(Regexp, Str)>> = Guarded::new(None);

/// `struct re_registers`.
#[repr(C)]
struct Region {
    capacity: c_int,
    count: c_int,
    starts: *mut isize,
    ends: *mut isize,
}

impl Region {
    const EMPTY: Region = Region { capacity: 0, count: 0, starts: std::ptr::null_mut(), ends: std::ptr::null_mut() };

    /// Makes it hold `count` groups, the new ones unset, and says whether there was memory.
    #[inline]
    unsafe fn resize(&mut self, count: c_int) -> bool {
        for offsets in [&mut self.starts, &mut self.ends] {
            if count > self.capacity {
                let old = if self.capacity == 0 { std::ptr::null_mut() } else { offsets.cast() };
                let grown = unsafe { libc::realloc(old, count as usize * size_of::<isize>()) };
                if grown.is_null() {
                    return false;
                }
                *offsets = grown.cast();
            }
            (self.count..count).for_each(|group| unsafe { *offsets.offset(group as isize) = -1 });
        }
        (self.capacity, self.count) = (self.capacity.max(count), count);
        true
    }

    #[inline]
    unsafe fn set(&mut self, group: usize, span: Range<isize>) {
        unsafe { (*self.starts.add(group), *self.ends.add(group)) = (span.start, span.end) }
    }

    #[inline]
    unsafe fn fill(&mut self, spans: impl ExactSizeIterator<Item = Range<isize>>) -> bool {
        unsafe {
            self.resize(spans.len() as c_int)
                .then(|| spans.enumerate().for_each(|(at, span)| self.set(at, span)))
                .is_some()
        }
    }
}

fn prepare(vm: &mut Vm, regexp: Value, subject: Str) -> Result<Pattern> {
    let regexp: Regexp = vm.convert(regexp)?;
    balas_regexp::prepare(vm, regexp, subject)?;
    PREPARED.with(|prepared| *prepared = Some((regexp, subject)));
    // SAFETY: the copy is never dropped.
    regexp.compiled(vm).map(|compiled| ManuallyDrop::new(unsafe { std::ptr::read(compiled) }))
}

/// The span of the match in `text`. `accepts` may refuse it by where it starts.
#[inline]
unsafe fn search(
    vm: &mut Vm,
    pattern: &Pattern,
    text: &[u8],
    start: engine::Start,
    accepts: impl Fn(usize) -> bool,
    region: Option<&mut Region>,
) -> Result<Option<Range<usize>>> {
    let prepared = PREPARED.with(|prepared| *prepared);
    let is_this = |(regexp, _): &(Regexp, Str)| regexp.compiled(vm).is_ok_and(|compiled| Rc::ptr_eq(compiled, pattern));
    let (regexp, subject) = prepared.filter(is_this).ok_or_else(|| {
        vm.error(
            Builtin::NotImplementedError,
            "matching a pattern that rb_reg_prepare_re did not return is not implemented",
        )
    })?;
    let found = balas_regexp::search_part(vm, regexp, subject, text, start, |vm, offsets| {
        let spans = offsets.as_chunks::<2>().0.iter().map(|span| span[0] as isize..span[1] as isize);
        match accepts(offsets[0]) {
            true if region.is_some_and(|region| !unsafe { region.fill(spans) }) => Err(crate::memory::no_memory(vm)),
            accepted => Ok(accepted.then_some(offsets[0]..offsets[1])),
        }
    });
    PREPARED.with(|current| *current = prepared);
    found?.unwrap_or(Ok(None))
}

fn groups_named<'a>(pattern: &'a Pattern, name: &[u8]) -> &'a [usize] {
    pattern.names.iter().find(|known| known.name == name).map_or(&[], |known| &known.groups)
}

fn group(vm: &mut Vm, found: Value, index: c_int) -> Result<Value> {
    let Nilable(Some(found)) = vm.convert::<Nilable<Gc<Match>>>(found)? else { return Ok(Value::NIL) };
    let group = Index(index.into()).within(found.group_count()).filter(|&group| group > 0 || index == 0);
    Ok(group.and_then(|group| found.text(vm, group)).into())
}

fn compile(vm: &mut Vm, source: &[u8], encoding: Encoding, options: c_int) -> Result<Value> {
    let source = Str::new(vm, source, encoding);
    core_method!("Runtime::Extension.rb_reg_new_str").call(vm, &[source.into(), Value::small(options.into())])
}

type Matcher = unsafe extern "C" fn(Pattern, Str, *mut Region, Word) -> isize;
type NameVisitor = unsafe extern "C" fn(*const u8, *const u8, c_int, *const c_int, Pattern, Word) -> c_int;

api! {
    fn rb_reg_prepare_re(vm, regexp: Value, subject: Str) -> Pattern {
        prepare(vm, regexp, subject)
    }

    fn rb_reg_onig_match(vm, regexp: Value, subject: Str, matcher: Matcher, data: Word, region: *mut Region) -> isize {
        let (invocation, pattern, mut result) = (invocation(), prepare(vm, regexp, subject)?, MISMATCH);
        let ended = call_c(vm, invocation, || {
            result = matcher(std::ptr::read(&pattern), subject, region, data);
            Value::NIL
        });
        PREPARED.with(Option::take);
        ended.map(|_| result)
    }

    fn onig_match(
        vm, pattern: Pattern, start: *const u8, end: *const u8, at: *const u8, region: Option<&mut Region>, _options: c_uint,
    ) -> isize {
        let at = between(start, at).len();
        let found = search(vm, &pattern, between(start, end), engine::Start::At(at), |_| true, region)?;
        Ok(found.map_or(MISMATCH, |span| (span.end - at) as isize))
    }

    /// It searches backwards if `limit` is before `from`.
    fn onig_search(
        vm, pattern: Pattern, start: *const u8, end: *const u8, from: *const u8, limit: *const u8,
        region: Option<&mut Region>, _options: c_uint,
    ) -> isize {
        let (text, from, limit) = (between(start, end), between(start, from).len(), between(start, limit).len());
        let found = match limit < from {
            true => search(vm, &pattern, text, engine::Start::UpTo(from), |at| at >= limit, region)?,
            false => search(vm, &pattern, text, engine::Start::From(from), |at| at <= limit, region)?,
        };
        Ok(found.map_or(MISMATCH, |span| span.start as isize))
    }

    fn onig_foreach_name(vm, pattern: Pattern, visit: NameVisitor, data: Word) -> c_int {
        let (invocation, mut result) = (invocation(), 0);
        for entry in &pattern.names {
            let groups: Vec<_> = entry.groups.iter().map(|&group| group as c_int).collect();
            let Range { start, end } = entry.name.as_ptr_range();
            call_c(vm, invocation, || {
                result = visit(start, end, groups.len() as c_int, groups.as_ptr(), std::ptr::read(&pattern), data);
                Value::NIL
            })?;
            if result != 0 {
                break;
            }
        }
        Ok(result)
    }

    fn rb_reg_search(vm, regexp: Value, subject: Str, from: c_long, backwards: Truth) -> isize {
        let (patterns, mut offsets) = (vm.patterns()?, Offsets::new());
        let from = usize::try_from(from).ok().filter(|&from| from <= subject.len());
        let start = from.map(if backwards.holds() { Start::UpTo } else { Start::From });
        let is_found = start.map_or(Ok(false), |start| patterns.search(vm, regexp, subject, start, &mut offsets))?;
        let found = is_found.then(|| Match::new(vm, regexp, subject, &offsets));
        vm.set_last_match(found.into());
        Ok(found.map_or(MISMATCH, |found| found.whole().start as isize))
    }

    fn rb_reg_new(vm, source: *const u8, len: c_long, options: c_int) -> Value {
        compile(vm, slice(source, len), Encoding::BINARY, options)
    }

    fn rb_enc_reg_new(vm, source: *const u8, len: c_long, encoding: &CEncoding, options: c_int) -> Value {
        compile(vm, slice(source, len), encoding.encoding(), options)
    }

    fn rb_reg_regcomp(vm, source: Str) -> Value {
        vm.patterns()?.compile(vm, source)
    }

    fn rb_reg_nth_match(vm, index: c_int, found: Value) -> Value {
        group(vm, found, index)
    }

    fn rb_reg_last_match(vm, found: Value) -> Value {
        group(vm, found, 0)
    }

    fn rb_backref_get(vm) -> Value {
        Ok(vm.last_match())
    }

    fn rb_backref_set(vm, found: Value) {
        vm.set_last_match(found);
        Ok(())
    }

    fn rb_reg_nth_defined(vm, index: c_int, found: Value) -> Value {
        let Nilable(found) = vm.convert::<Nilable<Gc<Match>>>(found)?;
        let is_set = |found: Gc<Match>| Some(found.span(Index(index.into()).within(found.group_count())?).is_some());
        Ok(found.and_then(is_set).into())
    }
}

pure! {
    /// A MatchData is never reused.
    fn rb_match_busy(_found: Value) {}

    /// Preparing a pattern makes no copy to free.
    fn onig_free(_pattern: Pattern) {}

    fn onig_number_of_names(pattern: Pattern) -> c_int {
        pattern.names.len() as c_int
    }

    fn onig_name_to_backref_number(pattern: Pattern, start: *const u8, end: *const u8, region: Option<&Region>) -> c_int {
        let groups = groups_named(&pattern, between(start, end));
        let is_set = |&&group: &&usize| region.is_some_and(|it| slice(it.starts, it.count).get(group) > Some(&-1));
        groups.iter().rfind(is_set).or(groups.last()).map_or(UNDEFINED_NAME, |&group| group as c_int)
    }

    fn onig_region_new() -> *mut Region {
        libc::calloc(1, size_of::<Region>()).cast()
    }

    fn onig_region_init(region: *mut Region) {
        region.write(Region::EMPTY)
    }

    fn onig_region_clear(region: &mut Region) {
        (0..region.count as usize).for_each(|group| region.set(group, -1..-1))
    }

    fn onig_region_resize(region: &mut Region, count: c_int) -> c_int {
        if region.resize(count) { 0 } else { NO_MEMORY }
    }

    fn onig_region_set(region: &mut Region, group: c_int, start: c_int, end: c_int) -> c_int {
        let fits = group >= 0 && region.resize(region.count.max(group + 1));
        fits.then(|| region.set(group as usize, start as isize..end as isize)).map_or(NO_MEMORY, |()| 0)
    }

    fn rb_reg_region_copy(to: *mut Region, from: *const Region) -> c_int {
        let (starts, ends) = (slice((*from).starts, (*from).count), slice((*from).ends, (*from).count));
        let spans = starts.iter().zip(ends).map(|(&start, &end)| start..end);
        if std::ptr::eq(to, from) || (*to).fill(spans) { 0 } else { NO_MEMORY }
    }

    fn onig_region_free(region: *mut Region, itself: Truth) {
        let Some(old) = region.as_mut().map(|region| std::mem::replace(region, Region::EMPTY)) else { return };
        [old.starts, old.ends].into_iter().filter(|_| old.capacity > 0).for_each(|offsets| libc::free(offsets.cast()));
        itself.holds().then(|| libc::free(region.cast()));
    }
}

aliases! {
    onig_region_copy = rb_reg_region_copy;
}

forward! {
    rb_reg_new_str(source, options: c_int);
    rb_reg_match(regexp, subject) = "Regexp#=~";
    rb_reg_match2(regexp) = "Regexp#~";
    rb_reg_options(regexp) -> c_int = "Regexp#options";
    rb_reg_quote(text) = "Regexp.quote";
    rb_reg_match_pre(found);
    rb_reg_match_post(found);
    rb_reg_match_last(found);
}
