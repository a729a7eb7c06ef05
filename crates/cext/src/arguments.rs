//! Taking apart the arguments of a C method.

use crate::prelude::*;

/// When `rb_scan_args` takes the last argument for keywords.
const IF_CALLED_SO: c_int = 0;
const IF_HASH: c_int = 3;

/// A format of `rb_scan_args`, such as `"11*1:&"`.
struct Format {
    leading: usize,
    optional: usize,
    rest: bool,
    trailing: usize,
    keywords: bool,
    block: bool,
}

impl Format {
    fn parse(mut text: &[u8]) -> Option<Format> {
        let mut take = |wanted: fn(&u8) -> bool| text.first().copied().filter(wanted).inspect(|_| text = &text[1..]);
        let number = |digit: Option<u8>| digit.map_or(0, |digit| usize::from(digit - b'0'));
        let format = Format {
            leading: number(take(u8::is_ascii_digit)),
            optional: number(take(u8::is_ascii_digit)),
            rest: take(|&byte| byte == b'*').is_some(),
            trailing: number(take(u8::is_ascii_digit)),
            keywords: take(|&byte| byte == b':').is_some(),
            block: take(|&byte| byte == b'&').is_some(),
        };
        text.is_empty().then_some(format)
    }
}

unsafe fn scan(vm: &mut Vm, when: c_int, mut values: &[Value], text: Text, arguments: &mut VaList) -> Result<c_int> {
    let Invocation { block, keywords, .. } = invocation();
    let format = Format::parse(text.bytes().unwrap_or_default());
    let format = format.ok_or_else(|| vm.error("Runtime::Fatal", format!("bad scan arg format: {}", text.lossy())))?;
    let has_keywords = match when {
        IF_CALLED_SO => keywords,
        IF_HASH => values.last().is_some_and(|last| last.is::<Hash>()),
        _ => true,
    };
    let keywords = (format.keywords && has_keywords).then(|| values.split_off_last()?.cast::<Hash>()).flatten();
    let (given, min) = (values.len(), format.leading + format.trailing);
    let max = (!format.rest).then_some(min + format.optional);
    if given < min || max.is_some_and(|max| given > max) {
        return Err(vm.arity_error(given, min, max));
    }

    let mut put = |value: Value| unsafe { arguments.word::<*mut Value>().as_mut() }.map_or((), |place| *place = value);
    let (mut front, trailing) = values.split_at(given - format.trailing);
    (0..format.leading + format.optional).for_each(|_| put(front.split_off_first().copied().into()));
    format.rest.then(|| put(Array::from_slice(vm, front).into()));
    trailing.iter().for_each(|&value| put(value));
    format.keywords.then(|| put(keywords.map(|hash| hash.copy(vm)).into()));
    format.block.then(|| put(block.into()));
    Ok(given as c_int)
}

api! {
    fn rb_scan_args(vm, count: Count, values: Values, format: Text, ...places) -> c_int {
        scan(vm, IF_CALLED_SO, values.take(count), format, places)
    }

    fn rb_scan_args_kw(vm, when: c_int, count: Count, values: Values, format: Text, ...places) -> c_int {
        scan(vm, when, values.take(count), format, places)
    }
}

forward! {
    rb_opts_exception_p(options, default: Truth) -> Truth;
}

api! {
    fn rb_keyword_given_p(_) -> Truth {
        Ok(invocation().keywords.into())
    }

    fn rb_error_arity(vm, given: c_int, min: c_int, max: c_int) {
        Err(vm.arity_error(given as usize, min as usize, max.try_into().ok()))
    }

    /// Returns the entries with Symbol keys and leaves the others. Either is null if it has none.
    fn rb_extract_keywords(vm, place: &mut Option<Hash>) -> Option<Hash> {
        let Some(hash) = place.filter(|hash| !hash.is_empty()) else { return Ok(place.take()) };
        let parts = [Hash::new(vm), Hash::new(vm)];
        hash.iter().try_for_each(|(key, value)| parts[usize::from(key.is::<Symbol>())].insert(vm, key, value))?;
        let [others, keywords] = parts.map(|part| Some(part).filter(|part| !part.is_empty()));
        *place = others;
        Ok(keywords)
    }

    /// Takes `required` keywords and then the optional ones out of `hash`. A negative count of
    /// optional ones, in one's complement, lets others stay.
    fn rb_get_kwargs(vm, hash: Value, names: *const Id, required: c_int, optional: c_int, found: *mut Value) -> c_int {
        let (open, names) = (optional < 0, slice(names, required + if optional < 0 { !optional } else { optional }));
        // With nowhere to put the values, it only checks.
        let keywords = Keywords(hash.cast::<Hash>().map(|hash| if found.is_null() { hash.copy(vm) } else { hash }));
        let (mut missing, mut count) = (Vec::new(), 0);
        for (index, id) in names.iter().enumerate() {
            let value = keywords.take(vm, id.name())?;
            count += c_int::from(value.is_some());
            missing.extend((value.is_none() && index < required as usize).then(|| Value::from(id.name())));
            if !found.is_null() {
                found.add(index).write(value.unwrap_or(Value::UNDEF));
            }
        }
        if !missing.is_empty() {
            return Err(vm.keyword_error("missing", missing.into_iter()));
        }
        if open { Ok(count) } else { keywords.finish(vm).map(|()| count) }
    }
}
