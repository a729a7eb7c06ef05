//! Making a Regexp: `new`, copies, literals and conversion.

use std::time::Duration;

use balas_vm::*;

use super::{Compiled, Regexp, RegexpData, show};
use crate::syntax::Options;

#[method(Regexp, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Regexp {
    Gc::new(vm, this, RegexpData::default())
}

fn fill(vm: &mut Vm, this: Regexp, source: Str, options: Options) -> Result<Regexp> {
    vm.check_frozen(this)?;
    if this.compiled.is_some() {
        return Err(vm.error(Builtin::TypeError, "already initialized regexp"));
    }
    let compiled = Compiled::cached(vm, source, options)?;
    let source = source.copy(vm);
    source.set_encoding(compiled.encoding);
    vm.freeze(source);
    let data = this.edit(vm);
    (data.compiled, data.source) = (Some(compiled), Some(source));
    Ok(this)
}

pub(crate) fn new(vm: &mut Vm, source: Str, options: Options) -> Result<Regexp> {
    let class = vm.class(Builtin::Regexp);
    let regexp = allocate(vm, class);
    fill(vm, regexp, source, options)
}

fn read_options(vm: &mut Vm, value: Value) -> Result<Options> {
    if let Some(bits) = value.as_small() {
        return Ok(Options::from_bits_truncate(bits as u8));
    }
    if let Some(letters) = vm.try_convert::<Str>(value)? {
        let options = letters.bytes().iter().copied().map(show::option_for).collect::<Option<Options>>();
        return options
            .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unknown regexp option: {}", letters.lossy())));
    }
    if value.is_truthy() && value != Value::TRUE {
        let shown = vm.inspect(value)?;
        vm.warn_verbose(format!("expected true or false as ignorecase: {}", shown.lossy()))?;
    }
    Ok(if value.is_truthy() { Options::IGNORE_CASE } else { Options::empty() })
}

pub(super) fn read_timeout(vm: &mut Vm, value: Value) -> Result<Option<Duration>> {
    let Nilable(Some(seconds)) = vm.convert::<Nilable<f64>>(value)? else { return Ok(None) };
    if seconds > 0.0 {
        return Ok(Some(Duration::from_nanos((seconds * 1e9) as u64)));
    }
    let shown = vm.to_s(value)?;
    Err(vm.error(Builtin::ArgumentError, format!("invalid timeout: {}", shown.lossy())))
}

#[method(Regexp, "initialize", private)]
fn initialize(vm: &mut Vm, this: Regexp, source: Value, options: Option<Value>, keywords: Keywords) -> Result<Regexp> {
    let timeout = keywords.take(vm, "timeout")?.unwrap_or_default();
    keywords.finish(vm)?;
    let options = options.unwrap_or_default();
    let (source, options) = match source.cast::<Regexp>() {
        Some(other) if options.is_nil() => other.parts(vm)?,
        Some(other) => vm.warn("flags ignored").and_then(|()| other.parts(vm))?,
        None => (vm.convert(source)?, read_options(vm, options)?),
    };
    let timeout = read_timeout(vm, timeout)?;
    fill(vm, this, source, options)?.edit(vm).timeout = timeout;
    Ok(this)
}

#[method(Regexp, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Regexp, other: Regexp) -> Result<Regexp> {
    if this != other {
        let (source, options) = other.parts(vm)?;
        fill(vm, this, source, options)?.edit(vm).timeout = other.timeout;
    }
    Ok(this)
}

/// In a literal's flags: nothing is interpolated, so a fault in it is a syntax error.
const WRITTEN_OUT: i64 = 1 << 16;

/// A literal. The first byte of `flags` has its options, and the second is 0, or 1 to 4 for the letters n, e, s and u.
#[method(Runtime, "regexp", singleton)]
fn literal(vm: &mut Vm, parts: Array, flags: i64) -> Result<Regexp> {
    let mut options = Options::from_bits_truncate(flags as u8) - Options::FIXED_ENCODING;
    let forced = [Encoding::BINARY, Encoding::EUC_JP, Encoding::WINDOWS_31J, Encoding::UTF_8];
    let forced = forced.get(((flags >> 8) as u8 as usize).wrapping_sub(1)).copied();
    let first = parts.at(0).cast::<Str>().map_or(Encoding::US_ASCII, Str::encoding);
    let source = Str::with_capacity(vm, 64, first);
    for part in parts.iter() {
        let part = vm.to_s(part)?;
        if forced.is_some() {
            source.extend(vm, part.bytes());
        } else if source.compatible_encoding(part).is_some() {
            source.append(vm, part)?;
        } else {
            let [mine, theirs] = [source, part].map(|text| text.encoding().inspect_name());
            return Err(
                vm.error(Builtin::RegexpError, format!("encoding mismatch in dynamic regexp: {mine} and {theirs}"))
            );
        }
    }
    if let Some(encoding) = forced {
        source.set_encoding(encoding);
        options |= if encoding == Encoding::BINARY { Options::NO_ENCODING } else { Options::FIXED_ENCODING };
    }
    let regexp = new(vm, source, options).inspect(|&regexp| vm.freeze(regexp));
    if flags & WRITTEN_OUT == 0 {
        return regexp;
    }
    vm.rescue(regexp, Builtin::RegexpError)?.map_err(|error| {
        let message = vm.field(error, Name::MESSAGE).and_then(Value::cast).map(Str::lossy).unwrap_or_default();
        vm.error(Builtin::SyntaxError, message)
    })
}

#[method(Regexp, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Regexp>> {
    let method = vm.intern("to_regexp");
    value.cast().map_or_else(|| vm.try_convert_by(value, "Regexp", method, Value::cast), |regexp| Ok(Some(regexp)))
}
