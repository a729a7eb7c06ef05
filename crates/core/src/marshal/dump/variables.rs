//! Writing what surrounds a value: the prefixes before it, and the variables after it.

use super::{Dumper, Limit, UNLIMITED};
use crate::marshal::{fields, tag};
use balas_vm::*;

/// What follows a value whose tag has the `VARIABLES` prefix.
#[derive(Clone, Copy, Default)]
pub(super) struct Variables {
    encoding: Option<Encoding>,
    /// Names and values in turn.
    pairs: Option<Array>,
}

impl Variables {
    pub(super) fn encoded(encoding: Encoding) -> Variables {
        Variables { encoding: (encoding != Encoding::BINARY).then_some(encoding), pairs: None }
    }

    fn len(self) -> usize {
        usize::from(self.encoding.is_some()) + self.pairs.map_or(0, |pairs| pairs.len() / 2)
    }

    pub(super) fn push(&mut self, vm: &mut Vm, name: Name, value: Value) {
        self.pairs.get_or_insert_with(|| Array::new(vm)).extend(vm, &[name.into(), value]);
    }

    pub(super) fn with_fields(mut self, vm: &mut Vm, owner: Value, wanted: fn(&Vm, Name) -> bool) -> Variables {
        for name in vm.field_names(owner) {
            if let Some(value) = vm.field(owner, name).filter(|_| wanted(vm, name)) {
                self.push(vm, name, value);
            }
        }
        self
    }
}

impl Dumper<'_> {
    #[inline(never)]
    pub(super) fn extensions(&mut self, value: Value) -> Result<()> {
        let Some(singleton) = self.vm.existing_singleton(value) else { return Ok(()) };
        if !singleton.method_names().is_empty() || !self.vm.field_names(singleton.into()).is_empty() {
            return Err(self.vm.error(Builtin::TypeError, "singleton can't be dumped"));
        }
        let modules = singleton.chain().to_vec();
        modules.into_iter().filter(|&it| it != singleton).try_for_each(|it| self.tagged_path(tag::EXTENDED, it))
    }

    pub(super) fn announce(&mut self, variables: Variables) {
        self.out.extend((variables.len() > 0).then_some(tag::VARIABLES));
    }

    /// Writes the prefixes of a String, Regexp, Array or Hash, and returns what must follow it.
    pub(super) fn prefixes(&mut self, value: Value, plain: Builtin, variables: Variables) -> Result<Variables> {
        let variables = variables.with_fields(self.vm, value, fields::is_variable);
        self.announce(variables);
        self.extensions(value)?;
        if self.vm.class_of(value) != self.vm.class(plain) {
            self.class(tag::SUBCLASS, value)?;
        }
        Ok(variables)
    }

    /// Writes the prefixes, the tag and the class, and returns what must follow the contents.
    pub(super) fn typed(&mut self, tag: u8, value: Value) -> Result<Variables> {
        let variables = Variables::default().with_fields(self.vm, value, fields::is_variable);
        self.announce(variables);
        self.extensions(value)?;
        self.class(tag, value).map(|()| variables)
    }

    pub(super) fn trailer(&mut self, variables: Variables, limit: Limit) -> Result<()> {
        if variables.len() == 0 { Ok(()) } else { self.variables(variables, limit) }
    }

    pub(super) fn variables(&mut self, variables: Variables, limit: Limit) -> Result<()> {
        self.count(variables.len())?;
        variables.encoding.map_or(Ok(()), |encoding| self.encoding(encoding))?;
        variables.pairs.into_iter().flat_map(Array::iter).try_for_each(|part| self.value(part, limit))
    }

    fn encoding(&mut self, encoding: Encoding) -> Result<()> {
        let is_short = encoding == Encoding::UTF_8 || encoding == Encoding::US_ASCII;
        let key = self.vm.intern(if is_short { "E" } else { "encoding" });
        self.symbol(key)?;
        if is_short {
            return self.value((encoding == Encoding::UTF_8).into(), UNLIMITED);
        }
        if let Some(&number) = self.encodings.get(&encoding) {
            self.out.push(tag::LINK);
            return self.count(number);
        }
        self.encodings.insert(encoding, self.object_count as usize);
        self.object_count += 1;
        self.out.push(tag::STRING);
        self.bytes(encoding.name().as_bytes())
    }
}
