//! Opening a VM, limiting it and running programs in it.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use balas::{Bytes, Interrupter, Limits, Options, Stream, Vm};

use crate::value::{balas_value, give};
use crate::{items, text};

/// What one call from the host may use. Zero means no limit.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct balas_limits {
    pub memory_bytes: usize,
    pub steps: u64,
    pub milliseconds: u64,
}

impl From<balas_limits> for Limits {
    fn from(balas_limits { memory_bytes, steps, milliseconds }: balas_limits) -> Limits {
        Limits {
            memory: (memory_bytes != 0).then_some(memory_bytes),
            steps: (steps != 0).then_some(steps),
            time: (milliseconds != 0).then(|| Duration::from_millis(milliseconds)),
        }
    }
}

/// All zero is a sandbox with no limits, whose output is dropped.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct balas_options {
    pub limits: balas_limits,
    /// Gets what is written to `$stdout`, as stream 1, and to `$stderr`, as stream 2.
    pub output: Option<unsafe extern "C" fn(data: *mut c_void, stream: i32, bytes: *const c_char, length: usize)>,
    pub output_data: *mut c_void,
    /// Leaves the sandbox: Ruby code can then do whatever the process can.
    pub os: bool,
    /// With `os`, the prefix of a Ruby 4.0 installation, whose standard library `require` then finds.
    pub stdlib: *const c_char,
    pub disable_jit: bool,
}

/// Opens a VM. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_open(options: Option<&balas_options>) -> Box<Vm> {
    let options = options.copied().unwrap_or_default();
    let mut builder = Vm::builder().limits(options.limits.into());
    if let Some(output) = options.output {
        builder = builder.output(move |stream, bytes| unsafe {
            output(
                options.output_data,
                if stream == Stream::Output { 1 } else { 2 },
                bytes.as_ptr().cast(),
                bytes.len(),
            )
        });
    }
    if options.os {
        let stdlib = (!options.stdlib.is_null()).then(|| unsafe { CStr::from_ptr(options.stdlib) }.to_bytes());
        builder =
            builder.os(Options { stdlib: stdlib.map(|path| OsStr::from_bytes(path).into()), ..Options::default() });
    }
    #[cfg(feature = "jit")]
    let builder = builder.jit(!options.disable_jit);
    Box::new(builder.build())
}

/// Closes a VM that is not running. Its values are still to be freed.
#[unsafe(no_mangle)]
pub extern "C" fn balas_close(vm: Option<Box<Vm>>) {
    drop(vm);
}

/// Changes the limits. The new steps and time apply from the next call.
#[unsafe(no_mangle)]
pub extern "C" fn balas_set_limits(vm: &Vm, limits: balas_limits) {
    vm.set_limits(limits.into());
}

/// Runs `source` as a file of its own. `file` is only its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_eval(vm: &Vm, source: *const c_char, file: *const c_char) -> Box<balas_value> {
    give(|| unsafe { vm.eval_file(text(source)?, text(file)?) })
}

/// Compiles `source` to a String of bytecode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_compile(vm: &Vm, source: *const c_char, file: *const c_char) -> Box<balas_value> {
    give(|| vm.value(Bytes(unsafe { vm.compile(text(source)?, text(file)?) }?)))
}

/// Runs bytecode from this version of Balas. It is trusted as a shared library is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_load(vm: &Vm, bytecode: *const c_char, length: usize) -> Box<balas_value> {
    give(|| unsafe { vm.load(items(bytecode.cast(), length)) })
}

/// It may outlive the VM, and is freed by `balas_interrupter_free`.
#[unsafe(no_mangle)]
pub extern "C" fn balas_interrupter_new(vm: &Vm) -> Box<Interrupter> {
    Box::new(vm.interrupter())
}

/// Halts the Ruby code that is running, or else the next to run. It takes a lock, so it is not for a signal handler.
#[unsafe(no_mangle)]
pub extern "C" fn balas_interrupt(interrupter: &Interrupter) {
    interrupter.interrupt();
}

#[unsafe(no_mangle)]
pub extern "C" fn balas_interrupter_free(interrupter: Option<Box<Interrupter>>) {
    drop(interrupter);
}
