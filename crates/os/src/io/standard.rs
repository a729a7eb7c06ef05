//! The standard streams, and the global variables that concern input and output.

use balas_vm::*;

use super::stream::{self, Io, Mode};
use super::write;

#[derive(Default)]
struct Standard {
    original: [Option<Io>; 3],
    /// `$stdin`, `$stdout` and `$stderr`, once assigned.
    assigned: [Option<Value>; 3],
    output_separator: Option<Str>,
    field_separator: Option<Str>,
    line_number: i32,
    /// The error from writing to standard output after its reader left.
    closed_output: Value,
}

impl Record for Standard {
    const NAME: &'static str = "standard streams";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.original);
        marker.mark_all(&self.assigned);
        marker.mark_all::<Value>(&[self.output_separator.into(), self.field_separator.into(), self.closed_output]);
    }
}

#[primitive]
fn io_standard(vm: &mut Vm, fd: usize) -> Io {
    let standard = vm.state::<Standard>();
    standard.original[fd].unwrap_or_else(|| {
        let (class, name) = (vm.class("IO"), Str::ascii(vm, ["<STDIN>", "<STDOUT>", "<STDERR>"][fd]));
        let (io, mode) = (stream::allocate(vm, class), if fd == 0 { Mode::READ } else { Mode::WRITE } | Mode::BORROWED);
        stream::io_attach(vm, io, fd as i32, mode.bits().into(), name.into());
        if let Some(internal) = crate::text::default_internal(vm) {
            let external = crate::text::default_external(vm);
            let stream = io.edit(vm);
            (stream.external, stream.internal) =
                (Some(external), Some(internal).filter(|&it| it != external && external != Encoding::BINARY));
        }
        *standard.edit(vm).original[fd].insert(io)
    })
}

fn current(vm: &mut Vm, fd: usize) -> Value {
    vm.state::<Standard>().assigned[fd].unwrap_or_else(|| io_standard(vm, fd).into())
}

fn assign(vm: &mut Vm, fd: usize, name: &str, stream: Value) -> Result<()> {
    if fd > 0 && !vm.respond_to(stream, Name::WRITE, false)? {
        let message = format!("{name} must have write method, {} given", vm.class_name_of(stream));
        return Err(vm.error(Builtin::TypeError, message));
    }
    vm.state::<Standard>().edit(vm).assigned[fd] = Some(stream);
    Ok(())
}

/// Flushes what a child process would otherwise repeat or overtake.
pub fn flush_standard(vm: &mut Vm) -> Result<()> {
    let standard = vm.state::<Standard>();
    let assigned = standard.assigned.into_iter().flatten().filter_map(Value::cast::<Io>);
    assigned.chain(standard.original.into_iter().flatten()).try_for_each(|io| write::flush(vm, io))
}

pub fn note_closed_output(vm: &mut Vm, error: Value) {
    vm.state::<Standard>().edit(vm).closed_output = error;
}

/// Whether this is the error that ends a program quietly, as in `ruby script.rb | head`.
pub fn is_closed_output(vm: &mut Vm, error: Value) -> bool {
    vm.state::<Standard>().closed_output == error
}

#[method(Globals, "$stdin")]
fn stdin(vm: &mut Vm) -> Value {
    current(vm, 0)
}

#[method(Globals, "$stdout" | "$>")]
pub fn stdout(vm: &mut Vm) -> Value {
    current(vm, 1)
}

#[method(Globals, "$stderr")]
fn stderr(vm: &mut Vm) -> Value {
    current(vm, 2)
}

#[method(Globals, "$stdin=")]
fn set_stdin(vm: &mut Vm, stream: Value) -> Result<()> {
    assign(vm, 0, "$stdin", stream)
}

#[method(Globals, "$stdout=" | "$>=")]
fn set_stdout(vm: &mut Vm, stream: Value) -> Result<()> {
    assign(vm, 1, "$stdout", stream)
}

#[method(Globals, "$stderr=")]
fn set_stderr(vm: &mut Vm, stream: Value) -> Result<()> {
    assign(vm, 2, "$stderr", stream)
}

fn separator(vm: &mut Vm, name: &str, value: Value) -> Result<Option<Str>> {
    let Some(value) = value.non_nil() else { return Ok(None) };
    let text = value.cast().ok_or_else(|| vm.error(Builtin::TypeError, format!("value of {name} must be String")))?;
    vm.warn_deprecated(format!("non-nil '{name}' is deprecated")).map(|()| Some(text))
}

pub fn input_separator(vm: &mut Vm) -> Option<Str> {
    balas_core::string::line_separator(vm).cast()
}

#[method(Globals, "$\\")]
pub fn output_separator(vm: &mut Vm) -> Option<Str> {
    vm.state::<Standard>().output_separator
}

#[method(Globals, "$\\=")]
fn set_output_separator(vm: &mut Vm, value: Value) -> Result<()> {
    vm.state::<Standard>().edit(vm).output_separator = separator(vm, "$\\", value)?;
    Ok(())
}

#[method(Globals, "$,")]
pub fn field_separator(vm: &mut Vm) -> Option<Str> {
    vm.state::<Standard>().field_separator
}

#[method(Globals, "$,=")]
fn set_field_separator(vm: &mut Vm, value: Value) -> Result<()> {
    vm.state::<Standard>().edit(vm).field_separator = separator(vm, "$,", value)?;
    Ok(())
}

#[method(Globals, "$_", reads_caller)]
fn last_line(vm: &mut Vm) -> Value {
    vm.last_line()
}

#[method(Globals, "$_=", reads_caller)]
fn set_last_line(vm: &mut Vm, line: Value) {
    vm.set_last_line(line);
}

#[method(Globals, "$.")]
fn line_number(vm: &mut Vm) -> i32 {
    vm.state::<Standard>().line_number
}

#[method(Globals, "$.=")]
pub fn set_line_number(vm: &mut Vm, number: i32) {
    vm.state::<Standard>().edit(vm).line_number = number;
}

fn constant(vm: &mut Vm, name: &str) -> Result<Value> {
    let (object, name) = (vm.essential(Builtin::Object), vm.intern(name));
    Ok(vm.read_constant(module::constants::ConstantScope::Own(object), name)?.0)
}

#[method(Globals, "$*")]
fn arguments(vm: &mut Vm) -> Result<Value> {
    constant(vm, "ARGV")
}

#[method(Globals, "$<")]
fn argument_files(vm: &mut Vm) -> Result<Value> {
    constant(vm, "ARGF")
}

#[method(Globals, "$FILENAME")]
fn filename(vm: &mut Vm) -> Result<Value> {
    argument_files(vm).and_then(|files| vm.call(files, "filename", &[]))
}

#[method(Globals, "$-i")]
fn in_place(vm: &mut Vm) -> Result<Value> {
    argument_files(vm).and_then(|files| vm.call(files, "inplace_mode", &[]))
}

#[method(Globals, "$-i=")]
fn set_in_place(vm: &mut Vm, suffix: Value) -> Result<Value> {
    argument_files(vm).and_then(|files| vm.call(files, "inplace_mode=", &[suffix]))
}

#[method(Globals, "$=")]
fn ignores_case(vm: &mut Vm) -> Result<bool> {
    vm.warn_deprecated("variable $= is no longer effective").map(|()| false)
}

#[method(Globals, "$==")]
fn set_ignores_case(vm: &mut Vm, _on: Value) -> Result<()> {
    vm.warn_deprecated("variable $= is no longer effective; ignored")
}
