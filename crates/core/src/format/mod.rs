//! `format`, `sprintf` and `String#%`.

mod float;
mod integer;

use crate::exception::bad_argument;
use crate::string::extend_repeated;
use alloc::{format, string::String};
use balas_vm::*;

/// The flags, width and precision of one directive.
#[derive(Clone, Copy, Default)]
struct Spec {
    space: bool,
    plus: bool,
    left: bool,
    zero: bool,
    alternate: bool,
    width: Option<usize>,
    precision: Option<usize>,
}

/// A number in the parts between which padding can go.
#[derive(Default)]
struct Number<'a> {
    negative: bool,
    prefix: &'a str,
    /// Two's complement, shown as `..f`, is padded with its highest digit and not with zeros.
    complement: Option<u8>,
    /// How many digits of padding the precision asks for.
    leading: usize,
    digits: &'a [u8],
}

/// How the directives so far have picked their arguments. One format keeps to one way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Picking {
    InOrder(usize),
    Numbered,
    Named,
}

struct Formatter<'a> {
    template: Str,
    rest: &'a [u8],
    args: &'a [Value],
    picking: Picking,
    /// The Hash that names are looked up in, once one has been.
    names: Option<Hash>,
    out: Str,
}

#[method(Kernel, "format" | "sprintf", module_function)]
fn sprintf(vm: &mut Vm, args: Rest) -> Result<Str> {
    let Some((&template, args)) = args.split_first() else { return bad_argument(vm, "too few arguments") };
    let template = vm.convert(template)?;
    formatted(vm, template, args)
}

#[method(String, "%")]
fn percent(vm: &mut Vm, this: Str, argument: Value) -> Result<Str> {
    match vm.try_convert::<Array>(argument)? {
        // A copy, as formatting an element may change the array.
        Some(args) => {
            let args = Array::from_slice(vm, args.as_slice());
            formatted(vm, this, args.as_slice())
        }
        None => formatted(vm, this, &[argument]),
    }
}

fn formatted(vm: &mut Vm, template: Str, args: &[Value]) -> Result<Str> {
    crate::encoding::check_ascii_compatible(vm, template)?;
    let template = template.snapshot(vm);
    let out = Str::with_capacity(vm, template.len() + 8 * args.len(), template.encoding());
    let mut formatter =
        Formatter { template, rest: template.bytes(), args, picking: Picking::InOrder(0), names: None, out };
    loop {
        let plain = formatter.rest.iter().take_while(|&&byte| byte != b'%').count();
        formatter.literal(vm, plain)?;
        if formatter.rest.split_off_first().is_none() {
            break;
        }
        formatter.directive(vm)?;
    }
    let is_unused = matches!(formatter.picking, Picking::InOrder(used) if used < args.len());
    if is_unused && !matches!(args, [only] if only.is::<Hash>()) {
        if vm.global("$DEBUG").read(vm)?.is_truthy() {
            return bad_argument(vm, "too many arguments for format string");
        }
        vm.warn_verbose("too many arguments for format string")?;
    }
    Ok(out)
}

impl Formatter<'_> {
    fn literal(&mut self, vm: &mut Vm, len: usize) -> Result<()> {
        let bytes = self.rest.split_off(..len).unwrap_or_default();
        if self.out.encoding() == self.template.encoding() {
            self.out.extend(vm, bytes);
            return Ok(());
        }
        let text = Str::new(vm, bytes, self.template.encoding());
        self.out.append(vm, text)
    }

    fn argument(&self, vm: &mut Vm, number: usize) -> Result<Value> {
        self.args.get(number - 1).copied().map_or_else(|| bad_argument(vm, "too few arguments"), Ok)
    }

    fn next_argument(&mut self, vm: &mut Vm) -> Result<Value> {
        match self.picking {
            Picking::InOrder(used) => {
                self.picking = Picking::InOrder(used + 1);
                self.argument(vm, used + 1)
            }
            Picking::Numbered => bad_argument(vm, "unnumbered(1) mixed with numbered"),
            Picking::Named => bad_argument(vm, "unnumbered(1) mixed with named"),
        }
    }

    fn numbered_argument(&mut self, vm: &mut Vm, number: usize) -> Result<Value> {
        match core::mem::replace(&mut self.picking, Picking::Numbered) {
            Picking::InOrder(used @ 1..) => bad_argument(vm, format!("numbered({number}) after unnumbered({used})")),
            Picking::Named => bad_argument(vm, format!("numbered({number}) after named")),
            _ if number == 0 => bad_argument(vm, "invalid index - 0$"),
            _ => self.argument(vm, number),
        }
    }

    /// `reference` is the name in its brackets.
    fn named_argument(&mut self, vm: &mut Vm, reference: &[u8]) -> Result<Value> {
        let shown = String::from_utf8_lossy(reference);
        match core::mem::replace(&mut self.picking, Picking::Named) {
            Picking::InOrder(used @ 1..) => return bad_argument(vm, format!("named{shown} after unnumbered({used})")),
            Picking::Numbered => return bad_argument(vm, format!("named{shown} after numbered")),
            _ => {}
        }
        if let (None, &[only]) = (self.names, self.args) {
            self.names = vm.try_convert(only)?;
        }
        let Some(names) = self.names else { return bad_argument(vm, "one hash required") };
        let key = vm.symbols.add(&reference[1..reference.len() - 1], self.template.encoding()).into();
        if let Some(value) = names.get(vm, key)? {
            return Ok(value);
        }
        names.fetch_or_default(vm, key)?.non_nil().ok_or_else(|| {
            vm.error_with(
                Builtin::KeyError,
                format!("key{shown} not found"),
                &[(Name::RECEIVER, names.into()), (Name::KEY, key)],
            )
        })
    }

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

    fn directive(&mut self, vm: &mut Vm) -> Result<()> {
        let (mut spec, mut value, mut name) = (Spec::default(), None, None);
        let (start, mut has_precision) = (self.rest, false);
        let letter = loop {
            let here = self.rest;
            let Some(&byte) = self.rest.split_off_first() else {
                let is_bare = start.is_empty();
                return bad_argument(
                    vm,
                    if is_bare {
                        "incomplete format specifier; use %% (double %) instead"
                    } else {
                        "malformed format string"
                    },
                );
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
                b'%' => {
                    self.out.extend(vm, b"%");
                    return Ok(());
                }
                _ if b"cspdiuoxXbBfeEgGaA".contains(&byte) => break byte,
                _ if byte.is_ascii_graphic() => {
                    return bad_argument(vm, format!("malformed format string - %{}", byte as char));
                }
                _ => return bad_argument(vm, "malformed format string"),
            }
        };
        let value = value.map_or_else(|| self.next_argument(vm), Ok)?;
        match letter {
            b'c' => self.char(vm, value).and_then(|text| self.text(vm, Spec { precision: None, ..spec }, text)),
            b's' => vm.to_s(value).and_then(|text| self.text(vm, spec, text)),
            b'p' => vm.inspect(value).and_then(|text| self.text(vm, spec, text)),
            b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => self.float(vm, spec, letter, value),
            _ => self.integer(vm, spec, letter, value),
        }
    }

    fn char(&self, vm: &mut Vm, value: Value) -> Result<Str> {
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

    fn text(&self, vm: &mut Vm, spec: Spec, mut text: Str) -> Result<()> {
        if let Some(end) = spec.precision.and_then(|precision| text.advance(0, precision)) {
            text = text.substring(vm, 0..end);
        }
        let missing = spec.width.map_or(0, |width| width.saturating_sub(text.char_count()));
        self.pad(vm, b' ', if spec.left { 0 } else { missing })?;
        self.out.append(vm, text)?;
        self.pad(vm, b' ', if spec.left { missing } else { 0 })
    }

    fn number(&self, vm: &mut Vm, spec: Spec, number: Number) -> Result<()> {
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

/// `Kernel#Integer` or `Kernel#Float`.
fn kernel_conversion(vm: &mut Vm, name: &str, value: Value) -> Result<Value> {
    let kernel = vm.class(Builtin::Kernel);
    vm.call(kernel.into(), name, &[value])
}
