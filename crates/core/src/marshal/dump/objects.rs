//! Writing instances of a named class, by their fields or through the class's own methods.

use super::{Dumper, Limit, UNLIMITED, Variables};
use crate::marshal::{fields, tag};
use crate::object::is_kind_of;
use crate::structure::declared_members;
use alloc::format;
use balas_vm::*;

impl Dumper<'_> {
    #[inline(never)]
    pub(super) fn object(&mut self, object: Object, limit: Limit) -> Result<()> {
        let (value, class) = (object.into(), self.vm.class_of(object.into()));
        if let Some(members) = declared_members(self.vm, class) {
            return self.record(object, members, limit);
        }
        // This also roots the class while it is a key below.
        self.path(class)?;
        let written = self.written_fields.entry(class).or_insert_with(|| fields::written(self.vm, class));
        let is_own = |name| fields::is_variable(self.vm, name);
        if written.is_empty() && !self.vm.field_names(value).into_iter().all(is_own) {
            return self.user_data(value, limit);
        }
        let mut variables = Variables::default();
        for &(key, field) in &*written {
            if let Some(contents) = fields::read(self.vm, value, field)? {
                variables.push(self.vm, key, contents);
            }
        }
        let variables = variables.with_fields(self.vm, value, fields::is_variable);
        self.extensions(value)?;
        self.class(tag::OBJECT, value)?;
        self.variables(variables, limit)
    }

    fn record(&mut self, record: Object, members: Array, limit: Limit) -> Result<()> {
        let variables = self.typed(tag::STRUCT, record.into())?;
        self.count(members.len())?;
        for (index, member) in members.iter().enumerate() {
            self.value(member, UNLIMITED)?;
            self.value(record.get(self.vm, index), limit)?;
        }
        self.trailer(variables, limit)
    }

    #[inline(never)]
    pub(super) fn user_bytes(&mut self, value: Value, limit: Limit) -> Result<()> {
        let Some(bytes) = self.vm.call(value, self.user_dump, &[Value::small(limit.into())])?.cast::<Str>() else {
            return Err(self.vm.error(Builtin::TypeError, "_dump() must return string"));
        };
        // Time keeps its zone in the String's hidden fields.
        let variables = Variables::encoded(bytes.encoding()).with_fields(self.vm, bytes.into(), |_, _| true);
        self.announce(variables);
        self.class(tag::USER_BYTES, value)?;
        self.bytes(bytes.bytes())?;
        // A loader has no object to number until it has read the variables.
        self.objects.insert(self.vm, value, Value::NIL)?;
        self.trailer(variables, limit)?;
        self.remember(value)
    }

    #[inline(never)]
    pub(super) fn user_data(&mut self, value: Value, limit: Limit) -> Result<()> {
        let refusal = if value.heap_type() == Some(Type::File) {
            "can't dump IO".into()
        } else if is_kind_of(self.vm, value, Builtin::MatchData) {
            "can't dump MatchData".into()
        } else if !self.vm.respond_to(value, "_dump_data", true)? {
            format!("no _dump_data is defined for class {}", self.vm.class_name_of(value))
        } else {
            let contents = self.vm.call(value, "_dump_data", &[])?;
            let variables = self.typed(tag::USER_DATA, value)?;
            self.value(contents, limit)?;
            return self.trailer(variables, limit);
        };
        Err(self.vm.error(Builtin::TypeError, refusal))
    }
}
