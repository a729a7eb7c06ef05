//! Compiling source, and running code that is not a method or a block.

use super::frame::Activation;
use crate::trace::Events;
use crate::*;
use alloc::{rc::Rc, vec::Vec};
use balas_bytecode::{CompileRequest, Compiled, Unit};

/// Half the memory that compiling a byte of dense source takes. The budget keeps room for the rest.
const COMPILING_BYTES: usize = 50;

impl Env {
    /// The units of this environment and those around it, for [`CompileRequest::scopes`].
    pub fn scopes(self) -> Vec<Rc<Unit>> {
        self.chain().map(|env| env.code().unit.clone()).collect()
    }
}

/// Asked what to count in each source, and then told of the counters that it got.
#[derive(Clone, Copy)]
pub struct Coverage {
    pub plan: fn(&mut Vm, &CompileRequest) -> Option<balas_bytecode::Probing>,
    pub record: fn(&mut Vm, &CompileRequest, &[balas_bytecode::Probe]),
}

impl Vm {
    /// Compiles source, printing its warnings or raising its SyntaxError.
    pub fn compile(&mut self, request: &CompileRequest) -> Result<Compiled> {
        let Some(compiler) = self.compiler else {
            return Err(self.error(Builtin::NotImplementedError, "this build of Balas has no compiler"));
        };
        if self.limits.bounded && request.source.len() > Limits::MAX_SOURCE_BYTES {
            let message = alloc::format!("source is over the limit of {} bytes", Limits::MAX_SOURCE_BYTES);
            return Err(self.error(Builtin::SyntaxError, message));
        }
        self.check_memory(request.source.len().saturating_mul(COMPILING_BYTES))?;
        let file = self.symbols.add(request.file, Encoding::UTF_8);
        let probing = self.coverage.and_then(|coverage| (coverage.plan)(self, request));
        let compiled = compiler(request, probing, &mut self.symbols).map_err(|error| {
            let class = self.class(if error.bad_encoding { Builtin::ArgumentError } else { Builtin::SyntaxError });
            let (message, path) = (Str::new(self, &error.message, Encoding::UTF_8), self.name_string(file));
            self.raise_new(class, message, &[(Name::PATH, path.into())])
        })?;
        self.adopt(&compiled.unit);
        if let Some(coverage) = self.coverage.filter(|_| probing.is_some()) {
            (coverage.record)(self, request, &compiled.probes);
        }
        for warning in &compiled.warnings {
            if !warning.verbose || self.warnings.verbose == Some(true) {
                self.warn_at(Some((file, warning.line)), None, &warning.message)?;
            }
        }
        Ok(compiled)
    }

    /// Tells a tracer that `code` has been compiled from a file, or from `source` for `eval`.
    pub fn announce(&mut self, code: Code, source: Option<Str>) -> Result<()> {
        if !self.tracing.wants(Events::SCRIPT_COMPILED) {
            return Ok(());
        }
        let compiled = Array::from_slice(self, &[source.into(), code.into()]);
        self.emit(Events::SCRIPT_COMPILED, compiled.into())
    }

    /// Keeps the names of a new unit until it has code.
    pub(super) fn adopt(&mut self, unit: &Rc<Unit>) {
        self.heap.add_pressure(unit.share_of_bytes());
        self.roots.fresh_units.retain(|unit| unit.strong_count() > 0);
        self.roots.fresh_units.push(Rc::downgrade(unit));
    }

    /// A new environment for a file's code, with `main` as `self`. [`run_in`](Vm::run_in) runs it.
    pub fn file_env(&mut self, unit: Rc<Unit>, real_path: Option<Str>) -> Env {
        let object = self.essential(Builtin::Object);
        let lexical = Gc::hidden(self, LexicalData::top_level(object, real_path));
        let code = Code::create(self, unit, lexical, None);
        let context =
            ContextData { method: None, definee: Definee::Module(object), visibility: DefaultVisibility::Private };
        let context = Gc::hidden(self, context);
        Env::new(self, code, self.main(), context, None, None)
    }

    /// Runs the code of a new environment, which keeps its locals afterwards whatever happens. For
    /// `eval`, that code's parent and the environment's outer are those of the binding.
    pub fn run_in(&mut self, env: Env) -> Result<Value> {
        let code = env.code();
        let registers = self.free_registers(code)?;
        let activation =
            Activation { code, context: env.context(), outer: env.outer(), block: env.block(), lambda: false };
        // SAFETY: the frame fits, and its locals are written here.
        unsafe {
            registers.copy_from_nonoverlapping(env.slots().as_ptr(), env.slots().len());
            self.push_frame(activation, registers).env = Some(env);
            env.open(self, registers);
        }
        self.interpret_top()
    }

    /// Runs a class body or the like.
    pub fn run_body(
        &mut self,
        code: Code,
        this: Value,
        definee: Definee,
        visibility: DefaultVisibility,
    ) -> Result<Value> {
        let context = Gc::hidden(self, ContextData { method: None, definee, visibility });
        let env = Env::new(self, code, this, context, None, None);
        self.run_in(env)
    }
}
