//! The lines that `puts` makes of its arguments.

use balas_vm::*;

type Write<'a> = &'a mut dyn FnMut(&mut Vm, Str) -> Result<()>;

/// The arrays that `puts` is inside of.
struct Nesting<'a>(Array, Option<&'a Nesting<'a>>);

/// Hands each line to `write`, which ends it if need be.
pub fn each(vm: &mut Vm, values: &[Value], write: Write) -> Result<()> {
    if values.is_empty() {
        let empty = Str::ascii(vm, "");
        return write(vm, empty);
    }
    values.iter().try_for_each(|&value| put(vm, value, None, write))
}

fn put(vm: &mut Vm, value: Value, outer: Option<&Nesting>, write: Write) -> Result<()> {
    if let Some(number) = value.as_small().filter(|_| vm.intact.contains(interp::operators::Intact::TO_S)) {
        let digits = Str::ascii(vm, itoa::Buffer::new().format(number));
        return write(vm, digits);
    }
    let line = match if value.is::<Str>() { None } else { vm.try_convert::<Array>(value)? } {
        None => vm.to_s(value)?,
        Some(array) if core::iter::successors(outer, |it| it.1).any(|it| it.0 == array) => Str::ascii(vm, "[...]"),
        Some(array) => {
            vm.check_stack()?;
            return array.iter().try_for_each(|item| put(vm, item, Some(&Nesting(array, outer)), write));
        }
    };
    write(vm, line)
}
