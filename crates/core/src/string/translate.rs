//! Counting, deleting and replacing selected characters.

use super::selector::{Selection, Selector};
use super::{Mutable, or_copy};
use balas_vm::*;

/// Passes each character through `edit`, which may drop it. Gives the result in `encoding`, if it differs.
#[inline]
fn edited(
    vm: &mut Vm,
    this: Str,
    encoding: Encoding,
    is_narrow: bool,
    mut edit: impl FnMut(u32) -> Option<u32>,
) -> Result<Option<Str>> {
    let out = Str::with_capacity(vm, this.len(), encoding);
    if is_narrow {
        out.extend(vm, this.bytes());
        let (bytes, mut len) = (out.bytes_mut(vm), 0);
        for code in this.bytes().iter().map(|&byte| edit(byte.into())) {
            bytes[len] = code.unwrap_or(0) as u8;
            len += usize::from(code.is_some());
        }
        out.truncate(vm, len);
    } else if let Some(text) = this.as_utf8().filter(|_| encoding == Encoding::UTF_8) {
        let mut edited = alloc::string::String::with_capacity(text.len());
        for char in text.chars().filter_map(|char| char::from_u32(edit(char.into())?)) {
            if edited.len() + char.len_utf8() > edited.capacity() {
                vm.check_memory(2 * edited.len())?;
            }
            edited.push(char);
            vm.check_halt()?;
        }
        out.extend(vm, edited.as_bytes());
    } else {
        this.check_valid(vm)?;
        for code in this.chars().filter_map(|char| edit(char.code?)) {
            let bytes = vm.encode_char(code.into(), encoding)?;
            out.extend(vm, &bytes);
            vm.check_halt()?;
        }
    }
    Ok((out.bytes() != this.bytes()).then_some(out))
}

fn required_selection(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Selection> {
    if selectors.is_empty() { Err(vm.arity_error(0, 1, None)) } else { Selection::new(vm, this, &selectors) }
}

#[method(String, "count")]
fn count(vm: &mut Vm, this: Str, selectors: Rest) -> Result<usize> {
    if let [only] = *selectors
        && let Some(only) = only.cast::<Str>().filter(|only| only.len() == 1 && only.is_ascii())
        && (this.is_ascii() || this.encoding() == Encoding::UTF_8)
    {
        return Ok(memchr::memchr_iter(only.bytes()[0], this.bytes()).count());
    }
    let selection = required_selection(vm, this, selectors)?;
    if this.is_narrow() {
        return Ok(this.bytes().iter().filter(|&&byte| selection.has(byte.into())).count());
    }
    if let Some(text) = this.as_utf8() {
        return Ok(text.chars().filter(|&char| selection.has(char.into())).count());
    }
    this.check_valid(vm)?;
    Ok(this.chars().filter(|char| char.code.is_some_and(|code| selection.has(code))).count())
}

fn without(vm: &mut Vm, this: Str, has: impl Fn(u32) -> bool) -> Result<Option<Str>> {
    edited(vm, this, this.encoding(), this.is_narrow(), |code| (!has(code)).then_some(code))
}

fn deleted(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Option<Str>> {
    let selection = required_selection(vm, this, selectors)?;
    without(vm, this, |code| selection.has(code))
}

fn squeezed(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Option<Str>> {
    let (selection, mut last) = (Selection::new(vm, this, &selectors)?, u32::MAX);
    edited(vm, this, this.encoding(), this.is_narrow(), move |code| {
        ((core::mem::replace(&mut last, code) != code) | !selection.has(code)).then_some(code)
    })
}

/// The character of `to` at the last position where `from` has `code`.
fn counterpart(from: &Selector, to: &Selector, code: u32) -> Option<u32> {
    let last = *to.ranges.last()?.end();
    if from.negated {
        return from.has(code).then_some(last);
    }
    let len = |range: &core::ops::RangeInclusive<u32>| u64::from(range.end() - range.start()) + 1;
    let index = from.ranges.iter().rposition(|range| range.contains(&code))?;
    let mut position = from.ranges[..index].iter().map(len).sum::<u64>() + u64::from(code - from.ranges[index].start());
    for range in &to.ranges {
        match position.checked_sub(len(range)) {
            Some(rest) => position = rest,
            None => return Some(range.start() + position as u32),
        }
    }
    Some(last)
}

fn translated(vm: &mut Vm, this: Str, from: Str, to: Str, squeeze: bool) -> Result<Option<Str>> {
    if let (&[old], &[new], false) = (from.bytes(), to.bytes(), squeeze)
        && from.is_ascii()
        && to.is_ascii()
        && (this.is_ascii() || this.encoding() == Encoding::UTF_8)
    {
        return Ok((old != new && this.bytes().contains(&old)).then(|| {
            let out = this.copy(vm);
            out.bytes_mut(vm).iter_mut().for_each(|byte| *byte = if *byte == old { new } else { *byte });
            out.set_code_range(this.known_code_range());
            out
        }));
    }
    let encodings = (this.check_compatible(vm, from)?, this.check_compatible(vm, to)?);
    let encoding = if encodings.0 == encodings.1 { encodings.0 } else { from.check_compatible(vm, to)? };
    let is_narrow = this.is_narrow() && to.is_narrow();
    let (from, to) = (Selector::parse(vm, from, true)?, Selector::parse(vm, to, false)?);
    if to.ranges.is_empty() {
        return without(vm, this, |code| from.has(code));
    }
    // Only what `from` lists is looked up ahead, since most calls list little.
    let mut low = [if from.negated { to.ranges.last().map(|range| *range.end()) } else { None }; 256];
    for code in from.ranges.iter().flat_map(|range| *range.start()..=255.min(*range.end())) {
        low[code as usize] = counterpart(&from, &to, code);
    }
    if is_narrow && !squeeze && this.len() > 256 {
        let table: [u8; 256] = core::array::from_fn(|byte| low[byte].unwrap_or(byte as u32) as u8);
        let out = Str::new(vm, this.bytes(), encoding);
        out.bytes_mut(vm).iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
        return Ok((out.bytes() != this.bytes()).then_some(out));
    }
    let mut last = None;
    edited(vm, this, encoding, is_narrow, |code| {
        let new = low.get(code as usize).copied().unwrap_or_else(|| counterpart(&from, &to, code));
        let is_repeat = squeeze && core::mem::replace(&mut last, new) == new && new.is_some();
        (!is_repeat).then_some(new.unwrap_or(code))
    })
}

#[method(String, "delete")]
fn delete(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Str> {
    deleted(vm, this, selectors).map(|changed| or_copy(vm, this, changed))
}

#[method(String, "delete!")]
fn delete_in_place(vm: &mut Vm, this: Mutable, selectors: Rest) -> Result<Option<Str>> {
    deleted(vm, this.0, selectors).and_then(|changed| this.update(vm, changed))
}

#[method(String, "squeeze")]
fn squeeze(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Str> {
    squeezed(vm, this, selectors).map(|changed| or_copy(vm, this, changed))
}

#[method(String, "squeeze!")]
fn squeeze_in_place(vm: &mut Vm, this: Mutable, selectors: Rest) -> Result<Option<Str>> {
    squeezed(vm, this.0, selectors).and_then(|changed| this.update(vm, changed))
}

#[method(String, "tr", leaf)]
fn tr(vm: &mut Vm, this: Str, from: Str, to: Str) -> Result<Str> {
    translated(vm, this, from, to, false).map(|changed| or_copy(vm, this, changed))
}

#[method(String, "tr!", leaf)]
fn tr_in_place(vm: &mut Vm, this: Mutable, from: Str, to: Str) -> Result<Option<Str>> {
    translated(vm, this.0, from, to, false).and_then(|changed| this.update(vm, changed))
}

#[method(String, "tr_s", leaf)]
fn tr_s(vm: &mut Vm, this: Str, from: Str, to: Str) -> Result<Str> {
    translated(vm, this, from, to, true).map(|changed| or_copy(vm, this, changed))
}

#[method(String, "tr_s!", leaf)]
fn tr_s_in_place(vm: &mut Vm, this: Mutable, from: Str, to: Str) -> Result<Option<Str>> {
    translated(vm, this.0, from, to, true).and_then(|changed| this.update(vm, changed))
}
