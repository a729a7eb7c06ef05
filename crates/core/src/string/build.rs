//! Making, copying and joining strings.

use super::Mutable;
use balas_vm::*;

#[method(String, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Str>> {
    vm.try_convert(value)
}

#[method(String, "initialize", private)]
fn initialize(vm: &mut Vm, this: Str, source: Option<Str>, keywords: Keywords) -> Result<Str> {
    let encoding = keywords.take(vm, "encoding")?.and_then(Value::non_nil);
    let capacity = keywords.take(vm, "capacity")?.and_then(Value::non_nil);
    keywords.finish(vm)?;
    if source.is_some() || encoding.or(capacity).is_some() {
        vm.check_frozen(this)?;
    }
    if let Some(source) = source {
        this.replace(vm, source);
    }
    if let Some(encoding) = encoding {
        this.set_encoding(vm.convert(encoding)?);
    }
    if let Some(capacity) = capacity {
        let capacity = usize::try_from(vm.convert::<i64>(capacity)?).unwrap_or(0);
        this.reserve(vm, capacity.saturating_sub(this.len()))?;
    }
    Ok(this)
}

#[method(String, "replace", leaf)]
#[method(String, "initialize_copy", private, leaf)]
fn replace(vm: &mut Vm, this: Mutable, other: Str) -> Result<Str> {
    this.replace(vm, other)
}

/// Whether this is an instance of String itself, with no singleton class or instance variable.
fn is_bare(this: Str) -> bool {
    let value = Value::from(this);
    value.shape() == ShapeId::STRING && value.header().is_some_and(|header| !header.has(Header::SIDE_FIELDS))
}

/// A copy of the same class.
fn copy_with_class(vm: &mut Vm, this: Str) -> Str {
    if is_bare(this) {
        return this.copy(vm);
    }
    let class = vm.class_of(this.into());
    let copy = Str::with_class(vm, class);
    copy.replace(vm, this);
    copy
}

#[method(String, "dup")]
fn dup(vm: &mut Vm, this: Str) -> Result<Value> {
    if is_bare(this) {
        return Ok(this.copy(vm).into());
    }
    let class = vm.class_of(this.into());
    let copy = vm.allocate(class)?;
    crate::kernel::copy::finish_dup(vm, this.into(), copy)
}

#[method(String, "+@", leaf)]
fn thawed(vm: &mut Vm, this: Str) -> Str {
    let is_fixed = Value::from(this).header().is_some_and(|header| header.has(Header::FROZEN | Str::CHILLED));
    if is_fixed { copy_with_class(vm, this) } else { this }
}

#[method(String, "-@" | "dedup", leaf)]
fn dedup(vm: &mut Vm, this: Str) -> Str {
    if is_bare(this) {
        return vm.frozen_string(this.bytes(), this.encoding());
    }
    let frozen = if Value::from(this).is_frozen() { this } else { copy_with_class(vm, this) };
    freeze(vm, frozen)
}

#[method(String, "freeze", leaf)]
fn freeze(vm: &mut Vm, this: Str) -> Str {
    vm.freeze(this);
    this
}

#[method(String, "to_s" | "to_str", leaf)]
fn to_s(vm: &mut Vm, this: Str) -> Str {
    let value = Value::from(this);
    if value.shape() == ShapeId::STRING || vm.class_of(value) == vm.essential(Builtin::String) {
        this
    } else {
        this.copy(vm)
    }
}

#[primitive(leaf)]
fn string_copy(vm: &mut Vm, string: Str) -> Str {
    string.copy(vm)
}

#[primitive(leaf)]
fn string_snapshot(vm: &mut Vm, this: Str) -> Str {
    this.snapshot(vm)
}

#[method(String, "to_sym" | "intern", leaf)]
fn to_sym(this: Name) -> Name {
    this
}

#[method(String, "clear", leaf)]
fn clear(vm: &mut Vm, this: Mutable) -> Str {
    this.0.truncate(vm, 0);
    this.0
}

#[method(String, "+", leaf)]
fn plus(vm: &mut Vm, this: Str, other: Str) -> Result<Str> {
    let encoding = this.check_compatible(vm, other)?;
    let sum = Str::with_capacity(vm, this.len() + other.len(), encoding);
    sum.extend(vm, this.bytes());
    sum.extend(vm, other.bytes());
    if [this, other].iter().all(|part| part.known_code_range() == CodeRange::Ascii) {
        sum.set_code_range(CodeRange::Ascii);
    }
    Ok(sum)
}

/// Appends `count` copies of `bytes`, which are not the string's own.
pub(crate) fn extend_repeated(vm: &mut Vm, out: Str, bytes: &[u8], count: usize) -> Result<()> {
    let total = bytes.len().checked_mul(count).filter(|&total| total <= isize::MAX as usize);
    let total = total.ok_or_else(|| vm.error(Builtin::ArgumentError, "argument too big"))?;
    if out.len().saturating_add(total) > out.capacity() {
        out.reserve(vm, total)?;
    }
    let start = out.len();
    if let (&[byte], ..=64) = (bytes, count) {
        out.extend(vm, &[byte; 64][..count]);
        return Ok(());
    }
    out.extend(vm, &bytes[..bytes.len().min(total)]);
    while out.len() - start < total {
        let done = &out.bytes()[start..];
        out.extend(vm, &done[..done.len().min(total - done.len())]);
    }
    Ok(())
}

#[method(String, "*", leaf)]
fn times(vm: &mut Vm, this: Str, count: usize) -> Result<Str> {
    if count == 1 {
        return Ok(this.copy(vm));
    }
    let product = Str::with_capacity(vm, this.len().saturating_mul(count).min(128), this.encoding());
    extend_repeated(vm, product, this.bytes(), count)?;
    if this.is_ascii() {
        product.set_code_range(CodeRange::Ascii);
    }
    Ok(product)
}

fn append_code(vm: &mut Vm, this: Str, code: i64) -> Result<()> {
    if (0..0x80).contains(&code) && this.encoding().is_ascii_compatible() && this.known_code_range() == CodeRange::Ascii
    {
        this.extend_ascii(vm, &[code as u8]);
        return Ok(());
    }
    if this.encoding() == Encoding::US_ASCII && (0x80..0x100).contains(&code) {
        this.set_encoding(Encoding::BINARY);
    }
    let (bytes, range) = (vm.encode_char(code, this.encoding())?, this.known_code_range());
    this.extend(vm, &bytes);
    if matches!(range, CodeRange::Ascii | CodeRange::Valid) {
        this.set_code_range(CodeRange::Valid);
    }
    Ok(())
}

#[method(String, "<<")]
fn append(vm: &mut Vm, this: Str, other: Value) -> Result<Str> {
    if let Some(code) = other.as_small() {
        vm.check_frozen(this)?;
        append_code(vm, this, code)?;
    } else if other.is_integer() {
        return Err(vm.error(Builtin::RangeError, "bignum out of char range"));
    } else {
        let other = vm.convert(other)?;
        vm.check_frozen(this)?;
        this.append(vm, other)?;
    }
    Ok(this)
}

#[method(String, "concat")]
fn concat(vm: &mut Vm, this: Mutable, parts: Rest) -> Result<Str> {
    if let [part] = *parts {
        return append(vm, this.0, part);
    }
    // The receiver may be among the parts, so they are joined first.
    let tail = Str::with_capacity(vm, 0, this.0.encoding());
    parts.iter().try_for_each(|&part| append(vm, tail, part).map(drop))?;
    append(vm, this.0, tail.into())
}

#[method(String, "prepend")]
fn prepend(vm: &mut Vm, this: Mutable, parts: Rest) -> Result<Str> {
    let head = Str::with_capacity(vm, 0, this.0.encoding());
    for &part in parts.iter() {
        let part = vm.convert(part)?;
        head.append(vm, part)?;
    }
    super::slice::splice(vm, this.0, 0..0, head).map(|()| this.0)
}

fn justify(vm: &mut Vm, this: Str, width: i64, pad: Option<Str>, left_share: fn(usize) -> usize) -> Result<Str> {
    let encoding = pad.map_or(Ok(this.encoding()), |pad| this.check_compatible(vm, pad))?;
    if pad.is_some_and(Str::is_empty) {
        return Err(vm.error(Builtin::ArgumentError, "zero width padding"));
    }
    let missing = usize::try_from(width).unwrap_or(0).saturating_sub(this.char_count());
    if missing == 0 {
        return Ok(this.copy(vm));
    }
    let (result, space) =
        (Str::with_capacity(vm, this.len() + missing.min(128), encoding), encoding.encode(0x20).unwrap_or_default());
    let fill = |vm: &mut Vm, count: usize| {
        let Some(pad) = pad else { return extend_repeated(vm, result, &space, count).map(|()| result) };
        let pad_count = pad.char_count();
        extend_repeated(vm, result, pad.bytes(), count / pad_count)?;
        result.extend(vm, &pad.bytes()[..pad.advance(0, count % pad_count).unwrap_or(0)]);
        Ok(result)
    };
    fill(vm, left_share(missing))?.extend(vm, this.bytes());
    fill(vm, missing - left_share(missing))
}

#[method(String, "ljust", leaf)]
fn ljust(vm: &mut Vm, this: Str, width: i64, pad: Option<Str>) -> Result<Str> {
    justify(vm, this, width, pad, |_| 0)
}

#[method(String, "rjust", leaf)]
fn rjust(vm: &mut Vm, this: Str, width: i64, pad: Option<Str>) -> Result<Str> {
    justify(vm, this, width, pad, |missing| missing)
}

#[method(String, "center", leaf)]
fn center(vm: &mut Vm, this: Str, width: i64, pad: Option<Str>) -> Result<Str> {
    justify(vm, this, width, pad, |missing| missing / 2)
}

#[method(String, "reverse", leaf)]
fn reverse(vm: &mut Vm, this: Str) -> Result<Str> {
    let reversed = Str::new(vm, this.bytes(), this.encoding());
    let mut out = reversed.bytes_mut(vm);
    if this.is_narrow() {
        out.reverse();
    } else {
        for char in this.chars() {
            out.split_off_mut(out.len() - char.bytes.len()..).unwrap_or_default().copy_from_slice(char.bytes);
            vm.check_halt()?;
        }
    }
    Ok(reversed)
}

#[method(String, "reverse!", leaf)]
fn reverse_in_place(vm: &mut Vm, this: Mutable) -> Result<Str> {
    reverse(vm, this.0).and_then(|reversed| this.replace(vm, reversed))
}
