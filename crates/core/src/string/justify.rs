//! Padding a string to a width.

use super::extend_repeated;
use balas_vm::*;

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
