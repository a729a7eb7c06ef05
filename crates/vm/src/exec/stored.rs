//! Compiled scripts as bytes that another VM can run.

use crate::*;
use alloc::{rc::Rc, string::ToString, vec::Vec};
use balas_bytecode::{Unit, image::file};

impl Vm {
    /// `unit` is a whole script's.
    pub fn write_bytecode(&self, unit: &Unit) -> Vec<u8> {
        file::write(unit, self.version, |name| match self.symbols.encoding(name) {
            Encoding::US_ASCII => (self.symbols.text(name).into(), Vec::new()),
            other => (self.symbols.text(name).into(), other.name().into()),
        })
    }

    /// Raises RuntimeError for bytes that are not whole, or not from this version.
    ///
    /// # Safety
    /// The bytes are not forged: the interpreter trusts them as it trusts the compiler.
    pub unsafe fn read_bytecode(&mut self, bytes: &[u8]) -> Result<Rc<Unit>> {
        self.check_memory(bytes.len().saturating_mul(2))?;
        let intern = |(text, encoding): file::Spelling| {
            let named = Some(encoding).filter(|name| !name.is_empty()).and_then(|name| Encoding::find(&name));
            self.symbols.add(&text, named.unwrap_or(Encoding::US_ASCII))
        };
        let unit = unsafe { file::read(bytes, self.version, intern) };
        let unit = Rc::new(unit.map_err(|refusal| self.error(Builtin::RuntimeError, refusal.to_string()))?);
        self.adopt(&unit);
        Ok(unit)
    }
}
