//! Onigmo's entry points over our own matcher.
//!
//! A `regex_t` is the pointer at the start of a Regexp. Onigmo's functions are given only that and some
//! bytes, so preparing a pattern notes which Regexp and String they belong to.

#![allow(improper_ctypes_definitions, reason = "an `Rc` is one pointer, which C only hands back")]

use std::mem::ManuallyDrop;
use std::ops::Range;
use std::rc::Rc;

use balas_regexp::{Compiled, Regexp, engine};

use super::MISMATCH;
use super::region::Region;
use crate::boundary::Guarded;
use crate::prelude::*;

const UNDEFINED_NAME: c_int = -217;

/// `regex_t *`.
type Pattern = ManuallyDrop<Rc<Compiled>>;

/// The two are on the stack of whoever prepared the pattern.
static PREPARED: Guarded<Option<(Regexp, Str)>> = Guarded::new(None);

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
    let found = balas_regexp::search_part(vm, regexp, subject, text, start, |vm, engine::Found { offsets, .. }| {
        let spans = offsets.as_chunks::<2>().0.iter().map(|span| span[0] as isize..span[1] as isize);
        match accepts(offsets[0]) {
            true if region.is_some_and(|region| !unsafe { region.fill(spans) }) => Err(crate::memory::no_memory(vm)),
            accepted => Ok(accepted.then_some(offsets[0]..offsets[1])),
        }
    });
    PREPARED.with(|current| *current = prepared);
    found?.unwrap_or(Ok(None))
}

type Matcher = unsafe extern "C" fn(Pattern, Str, *mut Region, Word) -> isize;
type NameVisitor = unsafe extern "C" fn(*const u8, *const u8, c_int, *const c_int, Pattern, Word) -> c_int;

api! {
    fn rb_reg_prepare_re(vm, regexp: Value, subject: Str) -> Pattern {
        prepare(vm, regexp, subject)
    }

    fn rb_reg_onig_match(vm, regexp: Value, subject: Str, matcher: Matcher, data: Word, region: *mut Region) -> isize {
        let (invocation, pattern) = (invocation(), prepare(vm, regexp, subject)?);
        let result = ask_c(vm, invocation, || matcher(std::ptr::read(&pattern), subject, region, data));
        PREPARED.with(Option::take);
        result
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
        let invocation = invocation();
        for entry in &pattern.names {
            let groups: Vec<_> = entry.groups.iter().map(|&group| group as c_int).collect();
            let Range { start, end } = entry.name.as_ptr_range();
            let visit = || visit(start, end, groups.len() as c_int, groups.as_ptr(), std::ptr::read(&pattern), data);
            let answer = ask_c(vm, invocation, visit)?;
            if answer != 0 {
                return Ok(answer);
            }
        }
        Ok(0)
    }
}

pure! {
    /// Preparing a pattern makes no copy to free.
    fn onig_free(_pattern: Pattern) {}

    fn onig_number_of_names(pattern: Pattern) -> c_int {
        pattern.names.len() as c_int
    }

    fn onig_name_to_backref_number(pattern: Pattern, start: *const u8, end: *const u8, region: Option<&Region>) -> c_int {
        let groups = pattern.groups_named(between(start, end));
        let is_set = |&&group: &&usize| region.is_some_and(|it| it.has_matched(group));
        groups.iter().rfind(is_set).or(groups.last()).map_or(UNDEFINED_NAME, |&group| group as c_int)
    }
}
