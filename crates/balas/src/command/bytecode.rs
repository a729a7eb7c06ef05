//! `--compile`, and running what it wrote.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use balas::vm::*;
use balas_bytecode::Compiled;
use balas_os::error::OrRaise;
use balas_os::program::Program;

use crate::script::{Origin, Script};

pub fn write(vm: &mut Vm, compiled: &Compiled, script: &Script, path: &[u8]) -> Result<()> {
    if compiled.data_offset.is_some() {
        return Err(vm.error(Builtin::NotImplementedError, "bytecode cannot hold the text after __END__"));
    }
    let identity = |path| fs::metadata(OsStr::from_bytes(path)).ok().map(|file| (file.dev(), file.ino()));
    if script.origin == Origin::File && identity(path).is_some_and(|file| Some(file) == identity(&script.name)) {
        return Err(vm.error(Builtin::ArgumentError, "the bytecode would overwrite its own source"));
    }
    let name = Str::new(vm, path, Encoding::UTF_8);
    fs::write(OsStr::from_bytes(path), vm.write_bytecode(&compiled.unit)).or_raise_on(vm, name)
}

pub fn read(vm: &mut Vm, script: &Script) -> Result<Compiled> {
    // SAFETY: whoever names a file to run trusts it.
    let unit = unsafe { vm.read_bytecode(&script.text) }?;
    // So that `__FILE__ == $0`.
    let name = vm.name_string(unit.file);
    vm.state::<Program>().edit(vm).name = Some(name);
    Ok(Compiled { unit, warnings: Vec::new(), data_offset: None, probes: Default::default() })
}
