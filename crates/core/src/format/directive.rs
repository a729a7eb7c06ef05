//! Reading one directive of a format string.

use super::Formatter;
use crate::exception::bad_argument;
use alloc::{format, string::String};
use balas_vm::*;

/// The flags, width and precision of one directive.
#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub space: bool,
    pub plus: bool,
    pub left: bool,
    pub zero: bool,
    pub alternate: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

pub(super) struct Directive {
    pub spec: Spec,
    pub letter: u8,
    pub value: Value,
}

impl Formatter<'_> {
    fn decimal(&mut self, vm: &mut Vm, what: &str) -> Result<usize> {
        let mut number = 0i32;
        while let Some(digit @ b'0'..=b'9') = self.rest.first() {
            match number.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into())) {
                Some(larger) => number = larger,
                None => return bad_argument(vm, format!("{what} too big")),
            }
            self.rest = &self.rest[1..];
        }
        if self.rest.is_empty() { bad_argument(vm, "malformed format string - %*[0-9]") } else { Ok(number as usize) }
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// The argument of `*` or `*1$`.
    fn star(&mut self, vm: &mut Vm) -> Result<i32> {
        let start = self.rest;
        let number = self.decimal(vm, "val")?;
        let value = if self.eat(b'$') {
            self.numbered_argument(vm, number)?
        } else {
            self.rest = start;
            self.next_argument(vm)?
        };
        vm.convert(value)
    }

    /// Reads what follows a `%`. A second `%` is no directive.
    #[inline]
    pub(super) fn directive(&mut self, vm: &mut Vm) -> Result<Option<Directive>> {
        let (mut spec, mut value, mut name) = (Spec::default(), None, None);
        let (start, mut has_precision) = (self.rest, false);
        let letter = loop {
            let here = self.rest;
            let Some(&byte) = self.rest.split_off_first() else {
                let bare = "incomplete format specifier; use %% (double %) instead";
                return bad_argument(vm, if start.is_empty() { bare } else { "malformed format string" });
            };
            match byte {
                b' ' | b'#' | b'+' | b'-' | b'0' if has_precision => return bad_argument(vm, "flag after precision"),
                b' ' | b'#' | b'+' | b'-' | b'0' if spec.width.is_some() => {
                    return bad_argument(vm, "flag after width");
                }
                b' ' => spec.space = true,
                b'#' => spec.alternate = true,
                b'+' => spec.plus = true,
                b'-' => spec.left = true,
                b'0' => spec.zero = true,
                b'1'..=b'9' | b'*' => {
                    let width = if byte == b'*' {
                        self.star(vm)?
                    } else {
                        self.rest = here;
                        let number = self.decimal(vm, "width")?;
                        if self.eat(b'$') {
                            if value.is_some() {
                                return bad_argument(vm, format!("value given twice - {number}$"));
                            }
                            value = Some(self.numbered_argument(vm, number)?);
                            continue;
                        }
                        number as i32
                    };
                    match width.checked_abs() {
                        _ if spec.width.is_some() => return bad_argument(vm, "width given twice"),
                        _ if has_precision => return bad_argument(vm, "width after precision"),
                        None => return bad_argument(vm, "width too big"),
                        Some(size) => (spec.width, spec.left) = (Some(size as usize), spec.left || width < 0),
                    }
                }
                b'.' if has_precision => return bad_argument(vm, "precision given twice"),
                b'.' => {
                    has_precision = true;
                    spec.precision = if self.eat(b'*') {
                        self.star(vm)?.try_into().ok()
                    } else {
                        Some(self.decimal(vm, "precision")?)
                    };
                }
                b'<' | b'{' => {
                    let Some(end) = memchr::memchr(if byte == b'<' { b'>' } else { b'}' }, here) else {
                        return bad_argument(vm, "malformed name - unmatched parenthesis");
                    };
                    let reference;
                    (reference, self.rest) = here.split_at(end + 1);
                    if let Some(first) = name.replace(reference) {
                        let [first, second] = [first, reference].map(String::from_utf8_lossy);
                        return bad_argument(vm, format!("named{second} after named {first}"));
                    }
                    value = Some(self.named_argument(vm, reference)?);
                    if byte == b'{' {
                        break b's';
                    }
                }
                b'%' if here.len() < start.len() && value.is_none() => {
                    return bad_argument(vm, "invalid format character - %");
                }
                b'%' => return Ok(None),
                _ if b"cspdiuoxXbBfeEgGaA".contains(&byte) => break byte,
                _ if byte.is_ascii_graphic() => {
                    return bad_argument(vm, format!("malformed format string - %{}", byte as char));
                }
                _ => return bad_argument(vm, "malformed format string"),
            }
        };
        let value = value.map_or_else(|| self.next_argument(vm), Ok)?;
        Ok(Some(Directive { spec, letter, value }))
    }
}
