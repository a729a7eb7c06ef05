//! The steps of transcoding and scrubbing. What to do about bad input is decided in Ruby.

use crate::string::Mutable;
use alloc::vec::Vec;
use balas_encoding::Malformed;
use balas_encoding::transcode::{Decorators, Problem, Transcoder};
use balas_vm::*;

struct Conversion(Transcoder);

impl Record for Conversion {
    const NAME: &'static str = "transcoder";

    fn trace(&self, _: &mut Marker) {}
}

#[primitive(leaf)]
fn encoding_is_convertible(encoding: Encoding) -> bool {
    encoding.is_convertible()
}

/// The encoding that a value names, or else the name.
#[primitive]
fn encoding_or_name(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.is::<Gc<EncodingData>>() {
        return Ok(value);
    }
    let name: Str = vm.convert(value)?;
    vm.encodings().find(name.bytes()).map_or(Ok(name.into()), |encoding| encoding.into_value(vm))
}

#[primitive(leaf)]
fn transcoder_new(vm: &mut Vm, from: Encoding, to: Encoding, flags: i64) -> Gc<Conversion> {
    let class = vm.class(Builtin::Object);
    Gc::new(vm, class, Conversion(Transcoder::new(from, to, Decorators::among(flags as u32))))
}

fn write<T>(
    vm: &mut Vm,
    conversion: Gc<Conversion>,
    out: Str,
    step: impl FnOnce(&mut Transcoder, &mut Vec<u8>) -> T,
) -> T {
    let mut bytes = Vec::new();
    let result = step(&mut conversion.edit(vm).0, &mut bytes);
    out.extend(vm, &bytes);
    result
}

/// Appends the conversion of `input` from `offset` on. Gives nil, or what stopped it: a status, where
/// the bytes at fault start and end, how many more were read, and their character if they have one.
#[primitive(leaf)]
fn transcoder_convert(vm: &mut Vm, conversion: Gc<Conversion>, input: Str, offset: usize, out: Str) -> Option<Array> {
    let fault =
        write(vm, conversion, out, |transcoder, out| transcoder.convert(&input.bytes()[offset..], out)).err()?;
    let (status, char) = match fault.problem {
        Problem::Malformed(Malformed::Invalid) => ("invalid_byte_sequence", None),
        Problem::Malformed(Malformed::Incomplete) => ("incomplete_input", None),
        Problem::Unmapped => ("undefined_conversion", None),
        Problem::Unrepresentable(char) => ("undefined_conversion", Some(Str::utf8(vm, char.encode_utf8(&mut [0; 4])))),
    };
    let [start, end, ahead] =
        [offset + fault.start, offset + fault.end, fault.read_ahead].map(|at| Value::small(at as i64));
    let report = [vm.intern(status).into(), start, end, ahead, char.into()];
    Some(Array::from_slice(vm, &report))
}

/// Appends UTF-8 `text`, and says whether the target could hold it.
#[primitive(leaf)]
fn transcoder_insert(vm: &mut Vm, conversion: Gc<Conversion>, text: Str, out: Str) -> bool {
    write(vm, conversion, out, |transcoder, out| transcoder.insert(&text.lossy(), out)).is_none()
}

#[primitive(leaf)]
fn transcoder_finish(vm: &mut Vm, conversion: Gc<Conversion>, out: Str) {
    write(vm, conversion, out, Transcoder::finish);
}

/// The string in another encoding, if that needs no decision; otherwise nil.
#[primitive(leaf)]
fn string_transcoded(vm: &mut Vm, string: Str, from: Encoding, to: Encoding) -> Result<Option<Str>> {
    let is_ascii = || if from == string.encoding() { string.is_ascii() } else { string.bytes().is_ascii() };
    if from == to || (from.is_ascii_compatible() && to.is_ascii_compatible() && is_ascii()) {
        let copy = string.copy(vm);
        copy.set_encoding(to);
        return Ok(Some(copy));
    }
    vm.check_memory(most_bytes(string.len(), to))?;
    let (mut transcoder, mut bytes) =
        (Transcoder::new(from, to, Decorators::default()), Vec::with_capacity(string.len()));
    if !from.is_convertible() || !to.is_convertible() || transcoder.convert(string.bytes(), &mut bytes).is_err() {
        return Ok(None);
    }
    transcoder.finish(&mut bytes);
    Ok(Some(Str::new(vm, &bytes, to)))
}

/// About the most that `len` bytes become in the encoding `to`.
fn most_bytes(len: usize, to: Encoding) -> usize {
    len.saturating_mul(to.unit_len().max(2))
}

/// The string in another encoding, with `replacement` for each invalid or undefined character as asked; or nil if
/// some other fault needs a decision.
#[primitive(leaf)]
fn string_transcoded_replacing(
    vm: &mut Vm,
    string: Str,
    from: Encoding,
    to: Encoding,
    invalid: bool,
    undefined: bool,
    replacement: Str,
) -> Option<Str> {
    let (mut transcoder, mut bytes) =
        (Transcoder::new(from, to, Decorators::default()), Vec::with_capacity(string.len()));
    let (mut rest, replacement) = (string.bytes(), str::from_utf8(replacement.bytes()).ok()?);
    (from.is_convertible() && to.is_convertible()).then_some(())?;
    while let Err(fault) = transcoder.convert(rest, &mut bytes) {
        let is_replaced = if matches!(fault.problem, Problem::Malformed(_)) { invalid } else { undefined };
        if !is_replaced
            || transcoder.insert(replacement, &mut bytes).is_some()
            || vm.limits.bounded && bytes.len() > 8 * string.len()
        {
            return None;
        }
        rest = &rest[fault.end..];
    }
    transcoder.finish(&mut bytes);
    Some(Str::new(vm, &bytes, to))
}

#[method(String, "encode")]
fn encode(vm: &mut Vm, this: Str, to: Option<Value>, from: Option<Value>, options: Keywords) -> Result<Str> {
    let internal = if to.is_none() { vm.encodings().internal } else { None };
    let mut named = |given: Option<Value>, default: Encoding| match given {
        Some(given) => encoding_or_name(vm, given),
        None => default.into_value(vm),
    };
    let (to, from) = (named(to, internal.unwrap_or(this.encoding()))?, named(from, this.encoding())?);
    let known = |value: Value| value.cast::<Gc<EncodingData>>().map(|object| object.get().0);
    if let (Some(from), Some(to), None) = (known(from), known(to), options.0)
        && let Some(plain) = string_transcoded(vm, this, from, to)?
    {
        return Ok(plain);
    }
    let encoded =
        crate::runtime::call(vm, "transcode", &[this.into(), from, to, options.0.into(), internal.is_some().into()])?;
    vm.convert(encoded)
}

#[method(String, "encode!")]
fn encode_in_place(
    vm: &mut Vm,
    this: Mutable,
    to: Option<Value>,
    from: Option<Value>,
    options: Keywords,
) -> Result<Str> {
    let encoded = encode(vm, this.0, to, from, options)?;
    this.replace(vm, encoded)
}

/// Where the first malformed bytes from `offset` on start and end.
#[primitive(leaf)]
fn string_malformed_span(string: Str, mut offset: usize) -> Option<(usize, usize)> {
    let (bytes, encoding) = (string.bytes(), string.encoding());
    while let Ok(len) = encoding.measure(&bytes[offset..]) {
        offset += len;
    }
    (offset < bytes.len()).then(|| (offset, offset + encoding.malformed_len(&bytes[offset..])))
}
