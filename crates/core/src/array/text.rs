//! An array as text.

use crate::equality::may_contain;
use crate::recursion::guard;
use crate::string::append_inspected;
use balas_vm::*;

#[method(Array, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Array) -> Result<Str> {
    let text = guard(vm, Name::INSPECT, this.into(), Value::NIL, |vm| {
        let text = Str::ascii(vm, "[");
        for (at, element) in this.iter().enumerate() {
            if at > 0 {
                text.extend_ascii(vm, b", ");
            }
            append_inspected(vm, text, element, at == 0)?;
        }
        text.extend_ascii(vm, b"]");
        Ok(text)
    })?;
    Ok(text.unwrap_or_else(|| Str::ascii(vm, "[...]")))
}

struct Joiner {
    text: Str,
    separator: Option<Str>,
    /// Until the first piece gives the result its encoding.
    is_blank: bool,
}

impl Joiner {
    fn add_all(&mut self, vm: &mut Vm, array: Array) -> Result<()> {
        for (at, element) in array.iter().enumerate() {
            if let Some(separator) = self.separator.filter(|_| at > 0) {
                self.text.append(vm, separator)?;
            }
            self.add(vm, element)?;
        }
        Ok(())
    }

    fn add(&mut self, vm: &mut Vm, element: Value) -> Result<()> {
        let mut piece = element.cast::<Str>();
        if piece.is_none() && may_contain(element) {
            piece = if element.is::<Array>() { None } else { vm.try_convert(element)? };
            if piece.is_none()
                && let Some(nested) = vm.try_convert::<Array>(element)?
            {
                let joined = guard(vm, Name::TO_STR, element, Value::NIL, |vm| self.add_all(vm, nested))?;
                return joined.ok_or_else(|| vm.error(Builtin::ArgumentError, "recursive array join"));
            }
        }
        let piece = piece.map_or_else(|| vm.to_s(element), Ok)?;
        if core::mem::take(&mut self.is_blank) {
            self.text.set_encoding(piece.encoding());
        }
        self.text.append(vm, piece)
    }
}

/// The usual case: well-formed Strings that are ASCII or in the encoding of the first.
fn join_plain(vm: &mut Vm, pieces: &[Value], separator: Option<Str>) -> Result<Option<Str>> {
    let Some(encoding) =
        pieces.first().and_then(|first| first.cast()).map(Str::encoding).filter(|it| it.is_ascii_compatible())
    else {
        return Ok(None);
    };
    let mut range = CodeRange::Ascii;
    let mut len_of = |text: Str| {
        if !text.is_ascii() {
            (text.encoding() == encoding && !text.is_broken()).then(|| range = CodeRange::Valid)?;
        }
        Some(text.len())
    };
    let gaps = separator.map_or(Some(0), &mut len_of).and_then(|len| len.checked_mul(pieces.len() - 1));
    let total =
        gaps.and_then(|gaps| pieces.iter().try_fold(gaps, |total, piece| total.checked_add(len_of(piece.cast()?)?)));
    let Some(total) = total else { return Ok(None) };
    let (joined, separator) =
        (Str::with_capacity(vm, if total < 256 { total } else { 0 }, encoding), separator.map_or(&[][..], Str::bytes));
    joined.resize(vm, total)?;
    let mut rest = joined.bytes_mut(vm);
    for piece in pieces.iter().filter_map(|piece| piece.cast::<Str>()) {
        let (own, after) = rest.split_at_mut(piece.len());
        own.copy_from_slice(piece.bytes());
        let (gap, after) = after.split_at_mut(separator.len().min(after.len()));
        match (gap, separator) {
            ([], _) => {}
            ([to], &[byte]) => *to = byte,
            ([first, second], &[a, b]) => (*first, *second) = (a, b),
            (gap, _) => gap.copy_from_slice(separator),
        }
        rest = after;
    }
    joined.set_code_range(range);
    Ok(Some(joined))
}

#[method(Array, "join")]
pub fn join(vm: &mut Vm, this: Array, separator: Option<Value>) -> Result<Str> {
    let mut separator = separator.and_then(Value::non_nil);
    if separator.is_none() {
        separator = vm.global("$,").read(vm)?.non_nil();
        if separator.is_some() {
            vm.warn_deprecated("$, is set to non-nil value")?;
        }
    }
    if this.is_empty() {
        return Ok(Str::ascii(vm, ""));
    }
    let separator = separator.map(|separator| vm.convert::<Str>(separator)).transpose()?;
    if let Some(joined) = join_plain(vm, this.as_slice(), separator)? {
        return Ok(joined);
    }
    let known: usize = this.iter().map(|element| element.cast().map_or(2, Str::len)).sum();
    let text = Str::with_capacity(vm, 0, Encoding::US_ASCII);
    text.reserve(vm, known.saturating_add(separator.map_or(0, Str::len).saturating_mul(this.len())))?;
    Joiner { text, separator, is_blank: true }.add_all(vm, this).map(|()| text)
}
