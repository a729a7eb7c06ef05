//! `format`, `sprintf` and `String#%`.

mod arguments;
mod directive;
mod field;
mod float;
mod integer;

use crate::exception::bad_argument;
use arguments::Picking;
use balas_vm::*;
use directive::{Directive, Spec};
use field::Number;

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
        match formatter.directive(vm)? {
            Some(directive) => formatter.write(vm, directive)?,
            None => out.extend(vm, b"%"),
        }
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

    fn write(&self, vm: &mut Vm, Directive { spec, letter, value }: Directive) -> Result<()> {
        match letter {
            b'c' => self.char(vm, value).and_then(|text| self.text(vm, Spec { precision: None, ..spec }, text)),
            b's' => vm.to_s(value).and_then(|text| self.text(vm, spec, text)),
            b'p' => vm.inspect(value).and_then(|text| self.text(vm, spec, text)),
            b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => self.float(vm, spec, letter, value),
            _ => self.integer(vm, spec, letter, value),
        }
    }
}

/// `Kernel#Integer` or `Kernel#Float`.
fn kernel_conversion(vm: &mut Vm, name: &str, value: Value) -> Result<Value> {
    let kernel = vm.class(Builtin::Kernel);
    vm.call(kernel.into(), name, &[value])
}
