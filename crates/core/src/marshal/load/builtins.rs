//! Reading the values that have tags of their own: numbers, text, collections and modules.

use super::{Loader, Pending, State};
use crate::marshal::{call_regexp, number, path, tag};
use crate::object::is_kind_of;
use alloc::{format, vec::Vec};
use balas_vm::*;
use core::mem::take;
use dashu_int::{IBig, UBig};

/// The most room that a collection gets on the word of its length.
const TRUSTED_LEN: usize = 64;

impl Loader<'_> {
    #[inline(never)]
    pub(super) fn number(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let number = if tag == tag::FLOAT {
            let float = number::parse_float(self.source.string(self.vm)?.bytes());
            self.vm.float(float)
        } else {
            let (sign, pairs) = (self.source.byte(self.vm)?, self.source.count(self.vm)?);
            let bytes = self.source.bytes(self.vm, pairs.saturating_mul(2))?;
            crate::numeric::integer::check_bits(self.vm, bytes.len() as u64 * 8)?;
            let magnitude = IBig::from(UBig::from_le_bytes(bytes.bytes()));
            self.vm.big(&if sign == b'-' { -magnitude } else { magnitude })
        };
        Ok(self.begin(number, pending))
    }

    /// An instance of the subclass that a prefix named, if one did.
    fn of_subclass<T: Cast>(&mut self, pending: &Pending) -> Result<Option<T>> {
        let Some(class) = pending.subclass else { return Ok(None) };
        self.vm.allocate(class)?.cast().map(Some).ok_or_else(|| self.fault("dump format error (user class)"))
    }

    #[inline(never)]
    pub(super) fn string(&mut self, pending: &mut Pending) -> Result<Value> {
        let bytes = self.source.string(self.vm)?;
        let string = self.of_subclass::<Str>(pending)?.inspect(|string| string.replace(self.vm, bytes));
        Ok(self.begin(string.unwrap_or(bytes), pending).into())
    }

    #[inline(never)]
    pub(super) fn regexp(&mut self, pending: &mut Pending) -> Result<Value> {
        let (mut source, options) = (self.source.string(self.vm)?, self.source.byte(self.vm)?);
        let class = pending.subclass.unwrap_or_else(|| self.vm.class(Builtin::Regexp));
        let regexp = self.vm.allocate(class)?;
        if !is_kind_of(self.vm, regexp, Builtin::Regexp) {
            return Err(self.fault("dump format error (user class)"));
        }
        self.begin(regexp, pending);
        if take(&mut pending.has_variables) {
            self.variables(regexp, Some(source))?;
        }
        if source.encoding() == Encoding::BINARY {
            source = Str::new(self.vm, &without_idle_escapes(source.bytes()), Encoding::BINARY);
        }
        call_regexp(self.vm, regexp, "initialize", &[source.into(), Value::small(options.into())]).map(|_| regexp)
    }

    pub(super) fn array(&mut self, pending: &mut Pending) -> Result<Value> {
        let len = self.source.count(self.vm)?;
        let array = self.of_subclass(pending)?.unwrap_or_else(|| Array::with_capacity(self.vm, len.min(TRUSTED_LEN)));
        self.begin(array, pending);
        for _ in 0..len {
            let element = self.value()?;
            array.push(self.vm, element);
        }
        Ok(array.into())
    }

    #[inline(never)]
    pub(super) fn hash(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let len = self.source.count(self.vm)?;
        let hash = self.of_subclass(pending)?.unwrap_or_else(|| Hash::with_capacity(self.vm, len.min(TRUSTED_LEN)));
        if pending.by_identity {
            hash.set_by_identity(self.vm, true)?;
        }
        self.begin(hash, pending);
        for _ in 0..len {
            let (key, value) = (self.value()?, self.value()?);
            hash.insert(self.vm, key, value)?;
        }
        if tag == tag::HASH_WITH_DEFAULT {
            let default = self.value()?;
            hash.set_default(self.vm, default, false);
        }
        Ok(hash.into())
    }

    #[inline(never)]
    pub(super) fn module(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let text = self.source.string(self.vm)?;
        pending.number = Some(self.register(Value::NIL, State::Reserved));
        if take(&mut pending.has_variables) {
            let kind = if tag == tag::CLASS { "class" } else { "module" };
            self.each_variable(Some(text), |vm, _, _| {
                Err(vm.error(Builtin::ArgumentError, format!("instance variable to {kind} \"{}\"", text.lossy())))
            })?;
        }
        let path = self.vm.convert(text.into())?;
        let module = match tag {
            tag::CLASS => path::class(self.vm, path),
            tag::MODULE => path::module(self.vm, path),
            _ => path::resolve(self.vm, path),
        };
        module.map(Value::from)
    }
}

/// Ruby 1.8 wrote no encoding, and in its patterns a backslash before these letters meant nothing.
fn without_idle_escapes(source: &[u8]) -> Vec<u8> {
    let (mut kept, mut is_escaped) = (Vec::new(), false);
    for &byte in source {
        if is_escaped && b"ghijklmopquyEFHIJKLNOPQRSTUVXY".contains(&byte) {
            kept.pop();
        }
        kept.push(byte);
        is_escaped = byte == b'\\' && !is_escaped;
    }
    kept
}
