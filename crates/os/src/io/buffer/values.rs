//! Numbers in a buffer. A type's name gives its kind and width, and is in capitals if it is big-endian.

use balas_vm::*;
use dashu_int::IBig;

use super::span::count;
use super::{Buffer, readable, writable};

#[derive(Clone, Copy)]
struct Format {
    kind: u8,
    size: usize,
    big_endian: bool,
}

impl FromValue for Format {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Format> {
        let Symbol(name) = vm.convert(value)?;
        let (letter, size) = match *vm.symbols.text(name) {
            [letter @ (b'U' | b'S'), b'8'] => (letter, 1),
            [letter @ (b'u' | b's' | b'U' | b'S'), b'1', b'6'] => (letter, 2),
            [letter @ (b'u' | b's' | b'f' | b'U' | b'S' | b'F'), b'3', b'2'] => (letter, 4),
            [letter @ (b'u' | b's' | b'f' | b'U' | b'S' | b'F'), b'6', b'4'] => (letter, 8),
            [letter @ (b'u' | b's' | b'U' | b'S'), b'1', b'2', b'8'] => (letter, 16),
            _ => return Err(vm.error(Builtin::ArgumentError, "Invalid type name!")),
        };
        Ok(Format { kind: letter.to_ascii_lowercase(), size, big_endian: letter.is_ascii_uppercase() })
    }
}

impl Format {
    #[inline]
    fn place(self, vm: &mut Vm, size: usize, offset: usize) -> Result<std::ops::Range<usize>> {
        if offset + self.size > size {
            let message = format!("Type extends beyond end of buffer! (offset={offset} > size={size})");
            return Err(vm.error(Builtin::ArgumentError, message));
        }
        Ok(offset..offset + self.size)
    }

    fn bits_of(self, vm: &mut Vm, value: Value) -> Result<u128> {
        let width = 8 * self.size.max(4);
        Ok(match (self.kind, self.size, value.as_small()) {
            (b'f', 4, _) => (vm.convert::<f64>(value)? as f32).to_bits().into(),
            (b'f', ..) => vm.convert::<f64>(value)?.to_bits().into(),
            (b's', ..=4, _) => vm.convert::<i32>(value)? as u128,
            (_, size, Some(small)) if size > 4 || (i32::MIN.into()..=u32::MAX.into()).contains(&small) => small as u128,
            _ => {
                let (number, top) = (vm.convert::<IBig>(value)?, IBig::ONE << (width - usize::from(self.kind == b's')));
                if number >= top || number < -(IBig::ONE << (width - 1)) {
                    let sign = if self.kind == b's' { "" } else { "unsigned " };
                    let message = match width {
                        32 => format!("integer {number} too big to convert to 'unsigned int'"),
                        64 => format!("bignum too big to convert into '{sign}long long'"),
                        _ => format!("bignum too big to convert into '{sign}__int128'"),
                    };
                    return Err(vm.error(Builtin::RangeError, message));
                }
                u128::try_from(number & IBig::from(u128::MAX)).unwrap_or_default()
            }
        })
    }
}

#[primitive]
fn buffer_type_size(format: Format) -> usize {
    format.size
}

#[method(IO::Buffer, "get_value")]
fn get_value(vm: &mut Vm, this: Buffer, format: Format, offset: Value) -> Result<Value> {
    let (offset, bytes) = (count(vm, offset, "Offset")?, readable(vm, this)?);
    let bytes = &bytes[format.place(vm, bytes.len(), offset)?];
    let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
    let bits = if format.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
    let unused = 128 - 8 * format.size;
    match (format.kind, format.size) {
        (b'f', 4) => f64::from(f32::from_bits(bits as u32)).into_value(vm),
        (b'f', _) => f64::from_bits(bits as u64).into_value(vm),
        (b'u', 16) => bits.into_value(vm),
        (b'u', _) => (bits as u64).into_value(vm),
        (_, 16) => (bits as i128).into_value(vm),
        _ => (((bits << unused) as i128 >> unused) as i64).into_value(vm),
    }
}

/// Returns the offset after the value.
#[method(IO::Buffer, "set_value")]
fn set_value(vm: &mut Vm, this: Buffer, format: Format, offset: Value, value: Value) -> Result<usize> {
    let (offset, bits) = (count(vm, offset, "Offset")?, format.bits_of(vm, value)?);
    let bytes = writable(vm, this)?;
    let place = format.place(vm, bytes.len(), offset)?;
    let bytes = &mut bytes[place];
    bytes.copy_from_slice(&bits.to_le_bytes()[..format.size]);
    if format.big_endian {
        bytes.reverse();
    }
    Ok(offset + format.size)
}
