//! Loading stored bytecode. It is trusted like a shared library, so a sandbox does not have this.

use balas_core::ruby_vm::Sequence;
use balas_vm::*;

#[method(RubyVM::InstructionSequence, "load_from_binary", singleton)]
fn load_from_binary(vm: &mut Vm, this: Module, binary: Str) -> Result<Gc<Sequence>> {
    // SAFETY: a program that can forge bytecode can as well load an extension.
    let unit = unsafe { vm.read_bytecode(binary.bytes()) }?;
    Ok(Gc::new(vm, this, Sequence(unit)))
}
