//! Joining and repeating strings.

use super::Mutable;
use balas_vm::*;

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
