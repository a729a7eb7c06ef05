//! RubyVM::InstructionSequence: a view of Balas's own bytecode.

use crate::kernel::eval::Source;
use crate::method::AnyMethod;
use alloc::{rc::Rc, string::String, string::ToString};
use balas_bytecode::{Listing, Unit, UnitKind};
use balas_vm::*;

struct Sequence(Rc<Unit>);

impl Record for Sequence {
    const NAME: &'static str = "RubyVM::InstructionSequence";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_unit(&self.0);
    }
}

/// Calls `read` with a listing of `unit`.
fn with_listing(vm: &Vm, unit: &Unit, read: fn(&Listing) -> String) -> String {
    let primitive = |id: balas_bytecode::NativeId| vm.natives[id.index()].name.into();
    read(&Listing { unit, name: &|name| vm.name_text(name).into(), primitive: &primitive })
}

/// The text that `--dump=insns` prints.
pub fn disassemble(vm: &Vm, unit: &Unit) -> String {
    with_listing(vm, unit, |listing| listing.to_string())
}

#[method(RubyVM::InstructionSequence, "<allocate>", singleton)]
fn allocate(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::TypeError, "allocator undefined for RubyVM::InstructionSequence")
}

#[method(RubyVM::InstructionSequence, "of", singleton)]
fn of(vm: &mut Vm, this: Module, callable: Value) -> Option<Gc<Sequence>> {
    let code = callable.cast::<AnyMethod>().map_or_else(|| callable.cast::<Proc>()?.code(), |any| any.method.code())?;
    Some(Gc::new(vm, this, Sequence(code.unit.clone())))
}

#[method(RubyVM::InstructionSequence, "compile" | "new", singleton)]
fn compile(
    vm: &mut Vm,
    this: Module,
    text: Str,
    file: Option<Nilable<Str>>,
    _path: Option<Value>,
    line: Option<Nilable<i32>>,
) -> Result<Gc<Sequence>> {
    let source = Source::new(text, file, line);
    let file = source.file.unwrap_or_else(|| Str::utf8(vm, "<compiled>"));
    let request = source.request(vm, UnitKind::File, file)?;
    let unit = vm.compile(&request)?.unit;
    Ok(Gc::new(vm, this, Sequence(unit)))
}

#[method(RubyVM::InstructionSequence, "disasm" | "disassemble", singleton)]
fn disasm_of(vm: &mut Vm, this: Module, callable: Value) -> Option<String> {
    of(vm, this, callable).map(|sequence| disasm(vm, sequence))
}

#[method(RubyVM::InstructionSequence, "disasm" | "disassemble")]
fn disasm(vm: &mut Vm, this: Gc<Sequence>) -> String {
    disassemble(vm, &this.0)
}

#[method(RubyVM::InstructionSequence, "eval")]
fn eval(vm: &mut Vm, this: Gc<Sequence>) -> Result<Value> {
    if this.0.kind != UnitKind::File {
        return Err(vm.error(Builtin::TypeError, "only a compiled script can be evaluated"));
    }
    vm.check_stack()?;
    let env = vm.file_env(this.0.clone(), None);
    vm.run_in(env)
}

#[method(RubyVM::InstructionSequence, "label")]
fn label(vm: &mut Vm, this: Gc<Sequence>) -> String {
    with_listing(vm, &this.0, |listing| listing.label(""))
}

#[method(RubyVM::InstructionSequence, "path")]
fn path(vm: &mut Vm, this: Gc<Sequence>) -> Str {
    vm.name_string(this.0.file)
}

#[method(RubyVM::InstructionSequence, "first_lineno")]
fn first_lineno(this: Gc<Sequence>) -> i32 {
    this.0.first_line
}
