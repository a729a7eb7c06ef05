//! Writing text or a number, padded to the width of its field.

use super::{Formatter, Spec};
use crate::exception::bad_argument;
use crate::string::extend_repeated;
use balas_vm::*;

/// A number in the parts between which padding can go.
#[derive(Default)]
pub(super) struct Number<'a> {
    pub negative: bool,
    pub prefix: &'a str,
    /// Two's complement, shown as `..f`, is padded with its highest digit and not with zeros.
    pub complement: Option<u8>,
    /// How many digits of padding the precision asks for.
    pub leading: usize,
    pub digits: &'a [u8],
}

impl Formatter<'_> {
    pub(super) fn char(&self, vm: &mut Vm, value: Value) -> Result<Str> {
        if let Some(text) = vm.try_convert::<Str>(value)? {
            return Ok(text.substring(vm, 0..text.char_len(0)));
        }
        let code = i64::from(vm.convert::<i32>(value)?);
        let encoding = match self.out.encoding() {
            _ if code < 0 => return bad_argument(vm, "invalid character"),
            Encoding::US_ASCII if code >= 0x80 => Encoding::BINARY,
            encoding if encoding.is_unicode() && char::from_u32(code as u32).is_none() => {
                return bad_argument(vm, "invalid character");
            }
            encoding => encoding,
        };
        vm.encode_char(code, encoding).map(|bytes| Str::new(vm, &bytes, encoding))
    }

    fn pad(&self, vm: &mut Vm, byte: u8, count: usize) -> Result<()> {
        if count == 0 { Ok(()) } else { extend_repeated(vm, self.out, &[byte], count) }
    }

    pub(super) fn text(&self, vm: &mut Vm, spec: Spec, mut text: Str) -> Result<()> {
        if let Some(end) = spec.precision.and_then(|precision| text.advance(0, precision)) {
            text = text.substring(vm, 0..end);
        }
        let missing = spec.width.map_or(0, |width| width.saturating_sub(text.char_count()));
        self.pad(vm, b' ', if spec.left { 0 } else { missing })?;
        self.out.append(vm, text)?;
        self.pad(vm, b' ', if spec.left { missing } else { 0 })
    }

    pub(super) fn number(&self, vm: &mut Vm, spec: Spec, number: Number) -> Result<()> {
        let sign = if number.negative {
            "-"
        } else if spec.plus {
            "+"
        } else if spec.space {
            " "
        } else {
            ""
        };
        let head = [sign, number.prefix, if number.complement.is_some() { ".." } else { "" }];
        let len = head.iter().map(|part| part.len()).sum::<usize>() + number.leading + number.digits.len();
        let missing = spec.width.unwrap_or(0).saturating_sub(len);
        let [before, inside, after] = if spec.left {
            [0, 0, missing]
        } else if spec.zero {
            [0, missing, 0]
        } else {
            [missing, 0, 0]
        };
        self.pad(vm, b' ', before)?;
        head.iter().filter(|part| !part.is_empty()).for_each(|part| self.out.extend(vm, part.as_bytes()));
        self.pad(vm, number.complement.unwrap_or(b'0'), inside + number.leading)?;
        self.out.extend(vm, number.digits);
        self.pad(vm, b' ', after)
    }
}
