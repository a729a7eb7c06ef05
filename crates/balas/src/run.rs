//! Running source and stored bytecode.

use crate::{FromRuby, Result, Vm};
use alloc::rc::Rc;
use balas_bytecode::Unit;
use balas_vm as raw;

fn run_file(vm: &mut raw::Vm, unit: Rc<Unit>) -> raw::Result<raw::Value> {
    vm.check_stack()?;
    let env = vm.file_env(unit, None);
    vm.run_in(env)
}

impl Vm {
    /// Runs Ruby code and converts its value, within one set of limits.
    pub(crate) fn run<T: FromRuby>(&self, code: impl FnOnce(&mut raw::Vm) -> raw::Result<raw::Value>) -> Result<T> {
        self.limited(|| {
            let value = self.make(code)?;
            self.shared.copied.set(0);
            T::from_ruby(&value, self)
        })
    }

    /// Runs what [`Vm::compile`] or `balas --compile` wrote, and converts its value. Bytecode from another
    /// version of Balas is refused, and so is any that is cut short or damaged.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// let bytecode = balas::Vm::new().compile("6 * 7", "answer.rb")?;
    /// // SAFETY: it was compiled just now.
    /// assert_eq!(unsafe { balas::Vm::new().load::<i64>(&bytecode) }?, 42);
    /// # }
    /// # Ok::<(), balas::Error>(())
    /// ```
    ///
    /// # Safety
    /// Bytecode is trusted as a shared library is. The checksum finds accidents, not forgeries.
    pub unsafe fn load<T: FromRuby>(&self, bytecode: &[u8]) -> Result<T> {
        self.run(|vm| unsafe { vm.read_bytecode(bytecode) }.and_then(|unit| run_file(vm, unit)))
    }
}

#[cfg(feature = "compiler")]
fn compile(vm: &mut raw::Vm, source: &[u8], file: &str) -> raw::Result<Rc<Unit>> {
    let request = balas_bytecode::CompileRequest {
        source,
        kind: balas_bytecode::UnitKind::File,
        file: file.as_bytes(),
        first_line: 1,
        encoding: "UTF-8",
        scopes: &[],
        frozen_string_literal: vm.frozen_string_literal,
        switches: "",
        locate_literals: false,
    };
    vm.compile(&request).map(|compiled| compiled.unit)
}

#[cfg(feature = "compiler")]
impl Vm {
    /// Runs `source` as a file of its own, and converts its value.
    pub fn eval<T: FromRuby>(&self, source: &str) -> Result<T> {
        self.eval_file(source, "(eval)")
    }

    /// As [`eval`](Vm::eval), with the name that `__FILE__` and backtraces give. No file is read.
    ///
    /// ```
    /// let error = balas::Vm::new().eval_file::<()>("def go = 1 / 0\ngo", "job.rb").unwrap_err();
    /// let exception = error.exception().unwrap();
    /// assert_eq!(exception.class, "ZeroDivisionError");
    /// assert_eq!(exception.backtrace[1], "job.rb:1:in 'Object#go'");
    /// ```
    pub fn eval_file<T: FromRuby>(&self, source: impl AsRef<[u8]>, file: &str) -> Result<T> {
        let source = source.as_ref();
        self.run(|vm| compile(vm, source, file).and_then(|unit| run_file(vm, unit)))
    }

    /// Compiles `source` for [`load`](Vm::load), without running it.
    pub fn compile(&self, source: impl AsRef<[u8]>, file: &str) -> Result<Vec<u8>> {
        let source = source.as_ref();
        self.enter(|vm| compile(vm, source, file).map(|unit| vm.write_bytecode(&unit)))
    }
}
