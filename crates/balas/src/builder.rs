//! Choosing what a VM may do, and opening it.

use crate::console::Sink;
use crate::instance::Reach;
use crate::{Platform, Stream, Vm, sandbox_image};
use alloc::{boxed::Box, rc::Rc};
use balas_bytecode::image::Image;
use balas_vm as raw;

/// What one call from the host may use. Reaching a limit ends that call with
/// [`Error::Halted`](crate::Error::Halted), and leaves the VM ready for the next.
///
/// ```
/// # #[cfg(feature = "compiler")] {
/// use balas::{Error, Halt, Limits, Vm};
///
/// let vm = Vm::builder().limits(Limits { steps: Some(10_000), ..Limits::default() }).build();
/// assert_eq!(vm.eval::<()>("loop {}"), Err(Error::Halted(Halt::Steps)));
/// assert_eq!(vm.eval("1 + 1"), Ok(2));
/// # }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// Bytes, counting what earlier calls left.
    pub memory: Option<usize>,
    /// Calls and turns of loops.
    pub steps: Option<u64>,
    /// Time by the clock, including that spent in host functions.
    #[cfg(feature = "std")]
    pub time: Option<core::time::Duration>,
}

/// The settings of a VM that is about to be opened.
#[must_use]
pub struct Builder {
    platform: &'static dyn Platform,
    limits: Limits,
    output: Option<Sink>,
    stack_bytes: Option<usize>,
    #[cfg(feature = "jit")]
    jit: bool,
    #[cfg(feature = "host")]
    os: Option<crate::Options>,
}

/// Frames start at the far end, which would be on a page of its own without room for the allocator's header.
const STACK_BYTES: usize = if cfg!(target_pointer_width = "64") { (3 << 19) - 64 } else { 16 << 10 };
const MIN_STACK_BYTES: usize = 4 << 10;

impl Builder {
    /// Starts on a VM for a device that has no operating system.
    ///
    /// # Safety
    /// The platform's `native_stack` must be the stack of the caller.
    pub unsafe fn on(platform: &'static dyn Platform) -> Builder {
        Builder {
            platform,
            limits: Limits::default(),
            output: None,
            stack_bytes: None,
            #[cfg(feature = "jit")]
            jit: true,
            #[cfg(feature = "host")]
            os: None,
        }
    }

    /// Sets the limits. There are none by default.
    pub fn limits(self, limits: Limits) -> Builder {
        Builder { limits, ..self }
    }

    /// Sends what is written to `$stdout` and `$stderr` to `sink`. Without one, a sandbox's output is dropped.
    pub fn output(self, sink: impl Fn(Stream, &[u8]) + 'static) -> Builder {
        Builder { output: Some(Rc::new(sink)), ..self }
    }

    /// Sets the room for interpreted frames: by default 1.5 MB, or 16 KB on a 32-bit target.
    pub fn stack_bytes(self, bytes: usize) -> Builder {
        Builder { stack_bytes: Some(bytes.max(MIN_STACK_BYTES).next_multiple_of(64)), ..self }
    }

    /// Says whether hot code is compiled to machine code, as it is by default.
    #[cfg(feature = "jit")]
    pub fn jit(self, jit: bool) -> Builder {
        Builder { jit, ..self }
    }

    /// Leaves the sandbox: Ruby code can then do whatever the process can.
    #[cfg(feature = "host")]
    pub fn os(self, options: crate::Options) -> Builder {
        Builder { os: Some(options), ..self }
    }

    /// Opens the VM.
    pub fn build(self) -> Vm {
        let config = raw::Config {
            // SAFETY: the build wrote these bytes as an image.
            image: unsafe { Image::new(sandbox_image::IMAGE) },
            natives: sandbox_image::NATIVES,
            version: concat!(env!("CARGO_PKG_VERSION"), "+", env!("BALAS_BYTECODE")),
            platform: self.platform,
            compiler: cfg_select! { feature = "compiler" => Some(balas_compiler::compile), _ => None },
            patterns: cfg_select! { feature = "regexp" => Some(&balas_regexp::Regexps), _ => None },
            tier: cfg_select! {
                feature = "jit" => self.jit.then(|| balas_jit::Jit::new(Default::default()) as _),
                _ => None,
            },
            stack_bytes: self.stack_bytes.unwrap_or(STACK_BYTES),
        };
        #[cfg(feature = "host")]
        if let Some(options) = self.os {
            let stack_bytes = self.stack_bytes.unwrap_or_else(|| balas_os::stacks::THREAD.for_frames());
            let raw = crate::host::open(raw::Config { stack_bytes, ..config }, options);
            return Vm::around(raw, Reach::Os, self.output, self.limits);
        }
        Vm::around(open_sandbox(config), Reach::Sandbox, self.output, self.limits)
    }
}

fn open_sandbox(config: raw::Config) -> Box<raw::Vm> {
    cfg_select! {
        feature = "std" => {
            let mut vm = raw::Vm::new(config);
            // Fibers need a thread to belong to.
            balas_os::thread::start_main(&mut vm);
            vm
        }
        _ => raw::Vm::new(config),
    }
}

#[cfg(feature = "std")]
impl Vm {
    /// Opens a sandbox with no limits.
    pub fn new() -> Vm {
        Vm::builder().build()
    }

    /// Starts on a VM with other settings than those of [`Vm::new`].
    pub fn builder() -> Builder {
        // SAFETY: it asks the system where the stack is.
        unsafe { Builder::on(&balas_os::Host) }
    }
}

#[cfg(feature = "std")]
impl Default for Vm {
    fn default() -> Vm {
        Vm::new()
    }
}
