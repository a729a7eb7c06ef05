//! Regexps and matches.

mod onigmo;
mod region;

use crate::encodings::CEncoding;
use crate::prelude::*;

/// As the offset of a match: there is none.
const MISMATCH: isize = -1;

fn group(vm: &mut Vm, found: Value, index: c_int) -> Result<Value> {
    let Nilable(Some(found)) = vm.convert::<Nilable<Gc<Match>>>(found)? else { return Ok(Value::NIL) };
    Ok(balas_regexp::group_at(found, index.into()).and_then(|group| found.text(vm, group)).into())
}

fn compile(vm: &mut Vm, source: &[u8], encoding: Encoding, options: c_int) -> Result<Value> {
    let source = Str::new(vm, source, encoding);
    core_method!("Runtime::Extension.rb_reg_new_str").call(vm, &[source.into(), Value::small(options.into())])
}

api! {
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
