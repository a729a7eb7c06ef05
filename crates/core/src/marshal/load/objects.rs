//! Reading instances of a named class, by their fields or through the class's own methods.

use super::{Loader, Pending, State};
use crate::marshal::{fields, tag};
use crate::object::is_kind_of;
use crate::structure::declared_members;
use alloc::format;
use balas_vm::*;
use core::mem::take;

impl Loader<'_> {
    #[inline(never)]
    pub(super) fn record(&mut self, pending: &mut Pending) -> Result<Value> {
        let number = self.register(Value::NIL, State::Reserved);
        let (class, len) = (self.class()?, self.source.count(self.vm)?);
        let value = self.vm.allocate(class)?;
        let Some((record, members)) = value.cast::<Object>().zip(declared_members(self.vm, class)) else {
            let message = format!("class {} not a struct", self.vm.module_name(class));
            return Err(self.vm.error(Builtin::TypeError, message));
        };
        let mismatch = |vm: &mut Vm, how: &str| {
            vm.error(Builtin::TypeError, format!("struct {} not compatible ({how})", vm.module_name(class)))
        };
        if members.len() != len {
            return Err(mismatch(self.vm, "struct size differs"));
        }
        self.objects.set(self.vm, number, value);
        (self.states[number], pending.number) = (State::Filling, Some(number));
        for (index, member) in members.iter().filter_map(Value::as_symbol).enumerate() {
            let given = self.symbol()?;
            if given != member {
                let how = format!(":{} for :{}", self.vm.name_text(given), self.vm.name_text(member));
                return Err(mismatch(self.vm, &how));
            }
            let contents = self.value()?;
            record.set(self.vm, index, contents);
        }
        if is_kind_of(self.vm, value, Builtin::Data) {
            self.extend(value, pending)?;
            self.vm.freeze(value);
        }
        Ok(value)
    }

    #[inline(never)]
    pub(super) fn object(&mut self, pending: &mut Pending) -> Result<Value> {
        let number = self.register(Value::NIL, State::Reserved);
        let class = self.class()?;
        let object = self.vm.allocate(class)?;
        let is_range = self.vm.range_parts(object).is_some();
        if object.heap_type() != Some(Type::Object) && !is_range {
            return Err(self.fault("dump format error"));
        }
        self.objects.set(self.vm, number, object);
        (self.states[number], pending.number) = (State::Filling, Some(number));
        let written = self.written_fields.entry(class).or_insert_with(|| fields::written(self.vm, class)).clone();
        self.each_variable(None, |vm, name, value| match written.iter().find(|row| row.0 == name) {
            Some(&(_, field)) => fields::write(vm, object, field, value),
            None => fields::write_variable(vm, object, name, value),
        })?;
        if let Some((begin, end, exclusive)) = self.vm.range_parts(object) {
            self.vm.new_range(begin, end, exclusive)?;
            self.vm.init_field(object, Name::EXCLUSIVE, exclusive.into());
            if class == self.vm.class(Builtin::Range) {
                self.extend(object, pending)?;
                self.vm.freeze(object);
            }
        }
        Ok(object)
    }

    fn require_method(&mut self, receiver: Value, class: Module, kind: &str, name: &str) -> Result<()> {
        if self.vm.respond_to(receiver, name, true)? {
            return Ok(());
        }
        let message = format!("{kind} {} needs to have method '{name}'", self.vm.module_name(class));
        Err(self.vm.error(Builtin::TypeError, message))
    }

    #[inline(never)]
    pub(super) fn user_bytes(&mut self, pending: &mut Pending) -> Result<Value> {
        let path = self.symbol()?;
        // CRuby wraps a NameError's message in a class of its own. Here it is the String.
        let is_message = self.vm.symbols.text(path) == b"NameError::message";
        let class = if is_message { None } else { Some(self.class_at(path)?) };
        let bytes = self.source.string(self.vm)?;
        if take(&mut pending.has_variables) {
            self.each_variable(Some(bytes), |vm, name, value| vm.set_field(bytes.into(), name, value))?;
        }
        let value = match class {
            None => bytes.into(),
            Some(class) if class == self.vm.class(Builtin::Encoding) => {
                self.encoding(bytes.into())?.into_value(self.vm)?
            }
            Some(class) => {
                self.require_method(class.into(), class, "class", "_load")?;
                self.vm.call(class.into(), "_load", &[bytes.into()])?
            }
        };
        self.register(value, State::Filling);
        Ok(value)
    }

    #[inline(never)]
    pub(super) fn user_object(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let class = self.class()?;
        if class == self.vm.class(Builtin::Rational) || class == self.vm.class(Builtin::Complex) {
            return self.pair(class, pending);
        }
        let object = self.vm.allocate(class)?;
        if tag == tag::USER_DATA && object.heap_type() != Some(Type::Data) {
            return Err(self.fault("dump format error"));
        }
        self.extend(object, pending)?;
        let method = if tag == tag::USER_DATA { "_load_data" } else { "marshal_load" };
        self.require_method(object, class, "instance of", method)?;
        self.register(object, State::Filling);
        let contents = self.value()?;
        self.vm.call(object, method, &[contents]).map(|_| object)
    }

    /// A Rational or a Complex.
    fn pair(&mut self, class: Module, pending: &mut Pending) -> Result<Value> {
        pending.number = Some(self.register(Value::NIL, State::Reserved));
        let is_rational = class == self.vm.class(Builtin::Rational);
        let parts = self.value()?;
        let parts: Array = parts.cast().ok_or_else(|| self.vm.wrong_type(parts, "Array"))?;
        let &[first, second] = parts.as_slice() else {
            let kind = if is_rational { "rational" } else { "complex" };
            return Err(
                self.fault(format!("marshaled {kind} must have an array whose length is 2 but {}", parts.len()))
            );
        };
        if is_rational && !(first.is_integer() && second.is_integer()) {
            return Err(self.vm.error(Builtin::TypeError, "not an integer"));
        }
        crate::runtime::call(self.vm, if is_rational { "rational" } else { "complex" }, &[first, second])
    }
}
