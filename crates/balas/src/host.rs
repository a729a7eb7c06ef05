//! A complete Ruby on an operating system.

use std::ffi::OsString;
use std::path::PathBuf;

use balas_bytecode::image::Image;
use balas_os::exit::{self, Ending};
use balas_os::load;
// Only the core image refers to it.
use balas_prism as _;
use balas_vm::Config;

use crate::{Result, Vm, host_image};

/// The settings of a VM that has the [operating system](crate::Builder::os).
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folders that `require` searches first.
    pub load_path: Vec<OsString>,
    /// The prefix of a Ruby 4.0 installation, whose standard library `require` then finds.
    pub stdlib: Option<PathBuf>,
    /// What holds in a file with no `frozen_string_literal` comment.
    pub frozen_string_literal: Option<bool>,
    /// Only interpret.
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

pub(crate) fn open(config: Config, options: Options) -> Box<balas_vm::Vm> {
    // SAFETY: the build wrote these bytes as an image.
    let config = Config { image: unsafe { Image::new(host_image::IMAGE) }, natives: host_image::NATIVES, ..config };
    #[cfg(feature = "jit")]
    let config = Config { tier: config.tier.and_then(|_| options.tier()), ..config };
    let mut vm = balas_vm::Vm::new(config);
    balas_os::start(&mut vm);
    let Options { load_path, stdlib, frozen_string_literal, .. } = options;
    *vm.state::<load::Settings>().edit(&mut vm) = load::Settings { load_path, stdlib, extensions: None };
    vm.frozen_string_literal = frozen_string_literal;
    vm.heap.stress = options.stress_gc;
    vm.stress_arguments = options.stress_args;
    vm
}

impl Vm {
    /// # Safety
    /// The caller keeps to the rules of the `vm` crate.
    #[doc(hidden)]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn insides(&self) -> &mut balas_vm::Vm {
        self.inner()
    }

    /// Runs `main` as the process's whole program: it receives the signals and may load C extensions.
    /// Then runs `at_exit` blocks, ends other threads, prints an exception and flushes streams.
    ///
    /// # Safety
    /// The VM has the operating system, and `main` keeps to the rules of its insides.
    #[doc(hidden)]
    pub unsafe fn run_program(&self, main: impl FnOnce(&mut balas_vm::Vm) -> balas_vm::Result<()>) -> Result<Ending> {
        let vm = self.inner();
        balas_os::signal::take_over(vm);
        #[cfg(target_arch = "x86_64")]
        {
            vm.state::<load::Settings>().edit(vm).extensions = Some(balas_cext::load);
        }
        self.finish(main)
    }

    fn finish(&self, main: impl FnOnce(&mut balas_vm::Vm) -> balas_vm::Result<()>) -> Result<Ending> {
        self.enter(|vm| {
            let result = main(vm);
            self.shared.has_os.set(false);
            Ok(exit::finish(vm, result))
        })
    }

    /// Ends the program, and says whether the VM can go: not if its threads may still be running.
    pub(crate) fn leave_os(&self) -> bool {
        if self.shared.has_os.get() {
            // There is nobody left to tell of a halt.
            _ = self.finish(|_| Ok(()));
        }
        balas_os::signal::release(self.inner());
        !self.shared.has_os.get()
    }
}
