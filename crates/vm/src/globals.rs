//! Global variables. One that runs code is a pair of methods of [`Builtin::Globals`].

use crate::*;
use alloc::format;

/// The storage that a global and its aliases share.
pub struct Global {
    /// The name it was made under.
    pub name: Name,
    /// `None` until it is assigned.
    pub value: Option<Value>,
    pub getter: Option<Method>,
    pub setter: Option<Method>,
    /// What `trace_var` wants called with each new value.
    pub tracers: Option<Array>,
}

impl Record for Global {
    const NAME: &'static str = "global";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.name);
        marker.mark_all::<Value>(&[self.value.into(), self.getter.into(), self.setter.into(), self.tracers.into()]);
    }
}

impl Gc<Global> {
    /// Where the value of a global that has one is, from the start of this object.
    pub fn value_offset(self) -> usize {
        self.get().value.as_ref().map_or(0, |value| &raw const *value as usize - Value::from(self).address())
    }

    /// Gives it a list of tracers, or none.
    pub fn set_tracers(self, vm: &mut Vm, tracers: Option<Array>) {
        self.edit(vm).tracers = tracers;
        self.changed(vm);
    }

    /// Makes reading and writing it call these methods.
    pub fn set_hooks(self, vm: &mut Vm, getter: Option<Method>, setter: Option<Method>) {
        let global = self.edit(vm);
        (global.getter, global.setter) = (getter, setter);
        self.changed(vm);
    }

    fn changed(self, vm: &mut Vm) {
        let aliases: alloc::vec::Vec<Name> =
            vm.roots.globals.iter().filter(|entry| *entry.1 == self).map(|entry| *entry.0).collect();
        aliases.into_iter().for_each(|name| vm.forget_name(name));
    }

    pub fn is_defined(self) -> bool {
        self.value.is_some() || self.getter.is_some()
    }

    #[inline]
    pub fn read(self, vm: &mut Vm) -> Result<Value> {
        match (self.getter, self.value) {
            (Some(getter), _) => vm.call_method(getter, vm.main(), Args::NONE, None),
            (None, Some(value)) => Ok(value),
            (None, None) => Ok(Value::NIL),
        }
    }

    pub fn write(self, vm: &mut Vm, value: Value) -> Result<()> {
        self.write_as(vm, self.name, value)
    }

    /// Writes it under `name`, which may be an alias.
    pub fn write_as(self, vm: &mut Vm, name: Name, value: Value) -> Result<()> {
        vm.check_shared(crate::guard::SharedAccess::Global(name))?;
        match (self.getter, self.setter) {
            (_, Some(setter)) => drop(vm.call_method(setter, vm.main(), Args::new(&[value]), None)?),
            (Some(_), None) => {
                let message = format!("{} is a read-only variable", vm.name_text(name));
                return Err(vm.name_error(message, Value::NIL, name));
            }
            (None, None) => self.edit(vm).value = Some(value),
        }
        let mut tracers = self.tracers.into_iter().flat_map(Array::iter);
        tracers.try_for_each(|tracer| {
            let is_source = tracer.is::<crate::Str>();
            if is_source { vm.call(vm.main(), "eval", &[tracer]) } else { vm.call(tracer, Name::CALL, &[value]) }
                .map(drop)
        })
    }
}

impl Vm {
    pub fn global(&mut self, name: impl IntoName) -> Gc<Global> {
        let name = name.into_name(self);
        if let Some(&global) = self.roots.globals.get(&name) {
            return global;
        }
        let hooks = self.class(Builtin::Globals);
        let setter = self.symbols.find(&[self.symbols.text(name), b"="].concat(), self.symbols.encoding(name));
        let (getter, setter) = (self.own_method(hooks, name), setter.and_then(|setter| self.own_method(hooks, setter)));
        let global = Gc::hidden(self, Global { name, value: None, getter, setter, tracers: None });
        self.roots.globals.insert(name, global);
        global
    }

    pub fn alias_global(&mut self, new: Name, old: Name) {
        let global = self.global(old);
        self.roots.globals.insert(new, global);
        self.forget_name(new);
    }

    /// The names of the globals that have been mentioned so far.
    pub fn global_names(&self) -> impl Iterator<Item = Name> {
        self.roots.globals.keys().copied()
    }
}
