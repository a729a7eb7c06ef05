//! A complete Ruby on an operating system.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use balas_bytecode::UnitKind;
use balas_os::exit::{self, Ending};
use balas_os::load;
// Only the core image refers to it.
use balas_prism as _;
use balas_vm::{Builtin, Config, Str, Value, Vm};

/// The main thread's room for interpreted frames.

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folders that `require` searches first.
    pub load_path: Vec<OsString>,
    /// The prefix of a Ruby 4.0 installation, whose standard library `require` then finds.
    pub stdlib: Option<PathBuf>,
    /// What holds in a file with no `frozen_string_literal` comment.
    pub frozen_string_literal: Option<bool>,
    pub disable_jit: bool,
    /// Report the JIT's exits when the program ends.
    pub jit_stats: bool,
    /// Name compiled code for `perf`.
    pub jit_perf: bool,
    /// Keep compiled frames readable for a sampling profiler.
    pub profiled: bool,
    /// Collect at every chance.
    pub stress_gc: bool,
    /// Pass every splat through the heap.
    pub stress_args: bool,
    /// Compile everything at once, with forced exits.
    pub stress_jit: bool,
}

#[cfg(feature = "jit")]
impl Options {
    fn tier(&self) -> Option<std::rc::Rc<dyn balas_vm::Tier>> {
        let options = balas_jit::Options {
            stats: self.jit_stats,
            perf_map: self.jit_perf,
            stress: self.stress_jit,
            profiled: self.profiled,
        };
        (!self.disable_jit).then(|| balas_jit::Jit::new(options) as _)
    }
}

/// One Ruby world. It stays on the thread that made it, and a process may have many.
pub struct Ruby {
    vm: Box<Vm>,
    finished: bool,
}

/// An exception that Ruby code did not rescue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub class: String,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.message, self.class)
    }
}

impl std::error::Error for Error {}

/// A Rust type that a Ruby value can be copied out as.
pub trait Output: Sized {
    fn copy_out(vm: &mut Vm, value: Value) -> balas_vm::Result<Self>;
}

macro_rules! outputs {
    ($($type:ty => |$vm:pat_param, $value:pat_param| $body:expr;)*) => {$(
        impl Output for $type {
            fn copy_out($vm: &mut Vm, $value: Value) -> balas_vm::Result<Self> {
                $body
            }
        }
    )*};
}

outputs! {
    () => |_, _| Ok(());
    bool => |vm, value| vm.convert(value);
    i64 => |vm, value| vm.convert(value);
    f64 => |vm, value| vm.convert(value);
    String => |vm, value| Ok(vm.convert::<Str>(value)?.lossy().into());
}

impl Ruby {
    pub fn new(options: Options) -> Ruby {
        let config = Config {
            compiler: Some(balas_compiler::compile),
            patterns: Some(&balas_regexp::Regexps),
            ..crate::config(&balas_os::Host, balas_os::stacks::THREAD.for_frames())
        };
        #[cfg(feature = "jit")]
        let config = Config { tier: options.tier(), ..config };
        let mut vm = Vm::new(config);
        balas_os::start(&mut vm);
        let Options { load_path, stdlib, frozen_string_literal, .. } = options;
        *vm.state::<load::Settings>().edit(&mut vm) = load::Settings { load_path, stdlib, extensions: None };
        vm.frozen_string_literal = frozen_string_literal;
        vm.heap.stress = options.stress_gc;
        vm.stress_arguments = options.stress_args;
        Ruby { vm, finished: false }
    }

    /// Makes this the Ruby that receives the process's signals and loads its C extensions.
    pub fn own_process(&mut self) {
        balas_os::signal::take_over(&mut self.vm);
        #[cfg(target_arch = "x86_64")]
        {
            self.vm.state::<load::Settings>().edit(&mut self.vm).extensions = Some(balas_cext::load);
        }
    }

    /// Runs `source` as a file of its own, and converts its value.
    pub fn eval<T: Output>(&mut self, source: &str) -> Result<T, Error> {
        let vm = self.vm();
        let request = load::request(vm, UnitKind::File, b"(eval)", source.as_bytes());
        let value = vm.compile(&request).and_then(|compiled| {
            let env = vm.file_env(compiled.unit, None);
            vm.run_in(env)
        });
        value.and_then(|value| T::copy_out(vm, value)).map_err(|unwind| {
            let error = vm.catch(unwind);
            if !error.shape().is_visible() {
                return Error { class: Builtin::LocalJumpError.name().into(), message: "unexpected jump".into() };
            }
            let message = vm.call(error, "message", &[]).and_then(|message| String::copy_out(vm, message));
            let message = message.map_err(|unwind| vm.catch(unwind)).unwrap_or_default();
            Error { class: vm.class_name_of(error), message }
        })
    }

    /// The VM itself. Its values are kept alive only by stacks and by other values.
    pub fn vm(&mut self) -> &mut Vm {
        &mut self.vm
    }

    /// Ends the program as if its main script had ended with `result`: runs `at_exit` blocks, ends
    /// other threads, prints an exception and flushes streams. Dropping a Ruby does so too.
    pub fn finish(&mut self, result: balas_vm::Result<()>) -> Ending {
        self.finished = true;
        exit::finish(&mut self.vm, result)
    }
}

impl Drop for Ruby {
    fn drop(&mut self) {
        if !self.finished {
            self.finish(Ok(()));
        }
        balas_os::signal::release(&self.vm);
    }
}
