//! Writing the values that have tags of their own: numbers, text, collections and modules.

use super::{Dumper, Limit, Variables};
use crate::marshal::{call_regexp, number, path, tag};
use balas_vm::*;
use dashu_int::{IBig, Sign};

impl Dumper<'_> {
    pub(super) fn small(&mut self, small: i64) -> Result<()> {
        if !(-1 << 30..1 << 30).contains(&small) {
            self.object_count += 1;
            return self.big(small.into());
        }
        self.out.push(tag::FIXNUM);
        number::write_long(&mut self.out, small as i32);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn big(&mut self, big: IBig) -> Result<()> {
        let (sign, magnitude) = big.into_parts();
        let bytes = magnitude.to_le_bytes();
        self.out.extend([tag::BIGNUM, if sign == Sign::Negative { b'-' } else { b'+' }]);
        self.count(bytes.len().div_ceil(2))?;
        self.out.extend_from_slice(&bytes);
        self.out.extend((bytes.len() % 2 == 1).then_some(0));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn float(&mut self, float: f64) -> Result<()> {
        self.out.push(tag::FLOAT);
        self.bytes(number::float_text(float).as_bytes())
    }

    pub(super) fn module(&mut self, module: Module) -> Result<()> {
        if module.attached().is_some() {
            return Err(self.vm.error(Builtin::TypeError, "singleton class can't be dumped"));
        }
        let (tag, kind) = if module.is_class() { (tag::CLASS, "class") } else { (tag::MODULE, "module") };
        let path = path::of(self.vm, module, kind)?;
        self.name(tag, path)
    }

    pub(super) fn string(&mut self, string: Str, limit: Limit) -> Result<()> {
        let variables = self.prefixes(string.into(), Builtin::String, Variables::encoded(string.encoding()))?;
        self.out.push(tag::STRING);
        self.bytes(string.bytes())?;
        self.trailer(variables, limit)
    }

    #[inline(never)]
    pub(super) fn regexp(&mut self, regexp: Value, limit: Limit) -> Result<()> {
        let (source, options) =
            (call_regexp(self.vm, regexp, "source", &[])?, call_regexp(self.vm, regexp, "options", &[])?);
        let (source, options): (Str, i32) = (self.vm.convert(source)?, self.vm.convert(options)?);
        let variables = self.prefixes(regexp, Builtin::Regexp, Variables::encoded(source.encoding()))?;
        self.out.push(tag::REGEXP);
        self.bytes(source.bytes())?;
        self.out.push(options as u8);
        self.trailer(variables, limit)
    }

    pub(super) fn array(&mut self, array: Array, limit: Limit) -> Result<()> {
        let (variables, len) = (self.prefixes(array.into(), Builtin::Array, Variables::default())?, array.len());
        self.out.push(tag::ARRAY);
        self.count(len)?;
        for index in 0..len {
            self.value(array.get(index).into(), limit)?;
            if array.len() != len {
                return Err(self.vm.error(Builtin::RuntimeError, "array modified during dump"));
            }
        }
        self.trailer(variables, limit)
    }

    #[inline(never)]
    pub(super) fn hash(&mut self, hash: Hash, limit: Limit) -> Result<()> {
        if hash.default_is_proc() {
            return Err(self.vm.error(Builtin::TypeError, "can't dump hash with default proc"));
        }
        let mut variables = Variables::default();
        if hash.is_ruby2_keywords() {
            let key = self.vm.intern("K");
            variables.push(self.vm, key, Value::TRUE);
        }
        let variables = self.prefixes(hash.into(), Builtin::Hash, variables)?;
        if hash.is_by_identity() {
            let class = self.vm.class(Builtin::Hash);
            self.tagged_path(tag::SUBCLASS, class)?;
        }
        let (default, len) = (hash.default().non_nil(), hash.len());
        self.out.push(if default.is_some() { tag::HASH_WITH_DEFAULT } else { tag::HASH });
        self.count(len)?;
        hash.begin_iteration();
        let written = hash.iter().try_fold(0, |written, (key, value)| {
            self.value(key, limit)?;
            self.value(value, limit).map(|()| written + 1)
        });
        hash.end_iteration();
        if written? != len {
            return Err(self.vm.error(Builtin::RuntimeError, "hash modified during dump"));
        }
        default.map_or(Ok(()), |default| self.value(default, limit))?;
        self.trailer(variables, limit)
    }
}
