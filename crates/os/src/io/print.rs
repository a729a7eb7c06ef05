//! `puts` and its kin. They work on anything that has `write`, as extensions expect.

use balas_vm::*;

use super::standard::stdout;
use super::stream::Io;
use super::write;

/// The stream, if writing bytes to it is what calling `write` would do.
#[inline]
fn direct(vm: &mut Vm, target: Value) -> Option<Io> {
    let io = target.cast::<Io>().filter(|&io| io.writer.is_none() && write::is_verbatim(io))?;
    vm.method_of(target, Name::WRITE).is_some_and(|method| method.is_core).then_some(io)
}

fn write_line(vm: &mut Vm, target: Value, line: Str) -> Result<()> {
    let newline = line.encoding().encode(b'\n'.into());
    let ended = newline.is_some_and(|newline| line.bytes().ends_with(&newline));
    if let Some(io) = direct(vm, target) {
        write::io_check_writable(vm, io)?;
        write::append(vm, io, line)?;
        io.edit(vm).output.extend(if ended { b"" } else { b"\n" });
        return write::settle(vm, io);
    }
    let parts = [line.into(), vm.frozen_string(b"\n", Encoding::US_ASCII).into()];
    let parts = &parts[usize::from(line.is_empty())..if ended { 1 } else { 2 }];
    match vm.method_of(target, Name::WRITE).is_some_and(|method| method.arity() == 1) {
        true => parts.iter().try_for_each(|&part| vm.call(target, Name::WRITE, &[part]).map(drop)),
        false => vm.call(target, Name::WRITE, parts).map(drop),
    }
}

#[method(IO, "puts")]
fn puts(vm: &mut Vm, this: Value, values: Rest) -> Result<()> {
    write_lines(vm, this, &values)
}

pub fn write_lines(vm: &mut Vm, this: Value, values: &[Value]) -> Result<()> {
    balas_core::lines::each(vm, values, &mut |vm, line| write_line(vm, this, line))
}

#[method(IO, "print", reads_caller)]
fn print(vm: &mut Vm, this: Value, values: Rest) -> Result<()> {
    write_fields(vm, this, &values)
}

pub fn write_fields(vm: &mut Vm, this: Value, values: &[Value]) -> Result<()> {
    let last_line = [if values.is_empty() { vm.last_line() } else { Value::NIL }];
    let between = if values.len() > 1 { super::standard::field_separator(vm).map(Value::from) } else { None };
    for (index, &value) in if values.is_empty() { &last_line[..] } else { values }.iter().enumerate() {
        between.filter(|_| index > 0).map(|between| vm.call(this, Name::WRITE, &[between])).transpose()?;
        vm.call(this, Name::WRITE, &[value])?;
    }
    super::standard::output_separator(vm).map(|end| vm.call(this, Name::WRITE, &[end.into()])).transpose().map(drop)
}

#[method(IO, "printf")]
fn printf(vm: &mut Vm, this: Value, values: Rest) -> Result<()> {
    write_formatted(vm, this, &values)
}

pub fn write_formatted(vm: &mut Vm, this: Value, values: &[Value]) -> Result<()> {
    if !values.is_empty() {
        let kernel = vm.class(Builtin::Kernel);
        let text = vm.call(kernel.into(), "format", values)?;
        vm.call(this, Name::WRITE, &[text])?;
    }
    Ok(())
}

#[method(IO, "putc")]
fn putc(vm: &mut Vm, this: Value, value: Value) -> Result<Value> {
    let char = match value.cast::<Str>() {
        Some(text) if text.is_empty() => text,
        Some(text) => text.substring(vm, 0..text.encoding().char_len(text.bytes())),
        None => {
            let byte = vm.convert::<i32>(value)? as u8;
            Str::new(vm, &[byte], Encoding::BINARY)
        }
    };
    vm.call(this, Name::WRITE, &[char.into()]).map(|_| value)
}

#[method(IO, "<<")]
pub fn push(vm: &mut Vm, this: Value, value: Value) -> Result<Value> {
    vm.call(this, Name::WRITE, &[value]).map(|_| this)
}

#[method(Kernel, "puts", module_function)]
fn kernel_puts(vm: &mut Vm, this: Value, values: Rest) -> Result<Value> {
    let target = stdout(vm);
    if target == this {
        puts(vm, this, values).map(|()| Value::NIL)
    } else {
        vm.call_with(target, "puts", values.args(), None)
    }
}

#[method(Kernel, "print", module_function, reads_caller)]
fn kernel_print(vm: &mut Vm, values: Rest) -> Result<()> {
    let target = stdout(vm);
    print(vm, target, values)
}

#[method(Kernel, "printf", module_function)]
fn kernel_printf(vm: &mut Vm, values: Rest) -> Result<()> {
    let (target, format) = match values.split_first() {
        Some((&target, format)) if !target.is::<Str>() => (target, format),
        _ => (stdout(vm), values.as_slice()),
    };
    write_formatted(vm, target, format)
}

#[method(Kernel, "p", module_function)]
fn p(vm: &mut Vm, values: Rest) -> Result<Value> {
    for &value in values.iter() {
        let (line, target) = (vm.inspect(value)?, stdout(vm));
        if direct(vm, target).is_some() && !line.bytes().ends_with(b"\n") {
            write_line(vm, target, line)?;
        } else {
            let newline = vm.frozen_string(b"\n", Encoding::US_ASCII);
            [line, newline].into_iter().try_for_each(|part| vm.call(target, Name::WRITE, &[part.into()]).map(drop))?;
        }
    }
    if let Some(io) = stdout(vm).cast::<Io>() {
        write::flush(vm, io)?;
    }
    Ok(Args::new(&values).packed(vm))
}
