//! Reading symbols, the classes that they name, and variables.

use super::Loader;
use crate::marshal::{fields, path, tag};
use alloc::format;
use balas_vm::*;

impl Loader<'_> {
    pub(super) fn symbol(&mut self) -> Result<Name> {
        self.vm.check_stack()?;
        let first = self.source.byte(self.vm)?;
        let has_variables = first == tag::VARIABLES;
        match if has_variables { self.source.byte(self.vm)? } else { first } {
            tag::SYMBOL => self.new_symbol(has_variables),
            tag::SYMBOL_LINK if has_variables => Err(self.fault("dump format error (symlink with encoding)")),
            tag::SYMBOL_LINK => self.linked_symbol(),
            tag => Err(self.unknown("dump format error for symbol", tag)),
        }
    }

    pub(super) fn linked_symbol(&mut self) -> Result<Name> {
        let number = usize::try_from(self.source.long(self.vm)?).ok();
        number.and_then(|number| self.symbols.get(number)?.as_symbol()).ok_or_else(|| self.fault("bad symbol"))
    }

    #[inline(never)]
    pub(super) fn new_symbol(&mut self, has_variables: bool) -> Result<Name> {
        let (text, number) = (self.source.string(self.vm)?, self.symbols.len());
        self.symbols.push(self.vm, Value::NIL);
        if has_variables {
            self.variables(text.into(), Some(text))?;
        }
        let name: Name = self.vm.convert(text.into())?;
        self.symbols.set(self.vm, number, name.into());
        Ok(name)
    }

    pub(super) fn class(&mut self) -> Result<Module> {
        let path = self.symbol()?;
        self.class_at(path)
    }

    pub(super) fn class_at(&mut self, path: Name) -> Result<Module> {
        if let Some(known) = self.classes.get_symbol(self.vm, path).and_then(Value::cast) {
            return Ok(known);
        }
        let class = path::class(self.vm, path)?;
        self.classes.add_symbol(self.vm, path, class.into());
        Ok(class)
    }

    /// Reads the variables of `owner`. An encoding among them belongs to `text`.
    pub(super) fn variables(&mut self, owner: Value, text: Option<Str>) -> Result<()> {
        self.each_variable(text, |vm, name, value| match (vm.symbols.text(name), owner.cast::<Hash>()) {
            (b"K", Some(hash)) => {
                hash.mark_ruby2_keywords();
                Ok(())
            }
            (b"K", None) => {
                let message = format!("ruby2_keywords flag is given but {} is not a Hash", vm.to_s(owner)?.lossy());
                Err(vm.error(Builtin::ArgumentError, message))
            }
            (b"E" | b"encoding", _) => {
                let message = format!("{} is not enc_capable", vm.to_s(owner)?.lossy());
                Err(vm.error(Builtin::ArgumentError, message))
            }
            _ => fields::write_variable(vm, owner, name, value),
        })
    }

    pub(super) fn each_variable(
        &mut self,
        text: Option<Str>,
        set: impl Fn(&mut Vm, Name, Value) -> Result<()>,
    ) -> Result<()> {
        for _ in 0..self.source.count(self.vm)? {
            let (name, value) = (self.symbol()?, self.value()?);
            match (self.vm.symbols.text(name), text) {
                (b"E", Some(text)) => {
                    text.set_encoding(if value.is_truthy() { Encoding::UTF_8 } else { Encoding::US_ASCII })
                }
                (b"encoding", Some(text)) => text.set_encoding(self.encoding(value)?),
                _ => set(self.vm, name, value)?,
            }
        }
        Ok(())
    }

    pub(super) fn encoding(&mut self, name: Value) -> Result<Encoding> {
        let name: Str = self.vm.convert(name)?;
        Encoding::find(name.bytes())
            .ok_or_else(|| self.fault(format!("encoding \"{}\" is not registered", name.lossy())))
    }
}
