//! Regexp: what one holds, and the methods that read it.

mod compiled;
mod create;
mod search;
mod show;

use std::rc::Rc;
use std::time::Duration;

use balas_vm::*;

use crate::syntax::{GroupName, Options};
pub use compiled::Compiled;
pub(crate) use create::new;
pub use search::{Regexps, prepare, search_part};
pub(crate) use show::quote;

/// The fields are where extensions look for them. Both are empty until `initialize`.
#[repr(C)]
#[derive(Default)]
pub struct RegexpData {
    compiled: Option<Rc<Compiled>>,
    source: Option<Str>,
    /// Extensions count their searches here.
    uses: usize,
    timeout: Option<Duration>,
}

pub type Regexp = Gc<RegexpData>;

impl Record for RegexpData {
    const NAME: &'static str = "Regexp";
    const TYPE: Type = Type::Regexp;

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.source);
        marker.count(self.compiled.as_ref().map_or(0, Compiled::share_of_bytes));
    }
}

impl RegexpData {
    #[inline]
    pub fn compiled(&self, vm: &mut Vm) -> Result<&Rc<Compiled>> {
        self.compiled.as_ref().ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized Regexp"))
    }

    fn parts(&self, vm: &mut Vm) -> Result<(Str, Options)> {
        let options = self.compiled(vm)?.options;
        Ok((self.source.unwrap_or_else(|| Str::ascii(vm, "")), options))
    }

    pub fn names(&self) -> &[GroupName] {
        self.compiled.as_ref().map_or(&[], |compiled| &compiled.names)
    }

    pub fn encoding(&self) -> Encoding {
        self.compiled.as_ref().map_or(Encoding::BINARY, |compiled| compiled.encoding)
    }
}

#[method(Regexp, "source", leaf)]
fn source(vm: &mut Vm, this: Regexp) -> Result<Str> {
    Ok(this.parts(vm)?.0)
}

#[method(Regexp, "options", leaf)]
fn options(vm: &mut Vm, this: Regexp) -> Result<u8> {
    Ok(this.parts(vm)?.1.bits())
}

#[method(Regexp, "encoding", leaf)]
fn encoding(this: Regexp) -> Encoding {
    this.encoding()
}

#[method(Regexp, "timeout", leaf)]
fn timeout(vm: &mut Vm, this: Regexp) -> Result<Option<f64>> {
    this.compiled(vm).map(|_| this.timeout.map(|timeout| timeout.as_secs_f64()))
}

#[primitive(leaf)]
fn regexp_is_linear(vm: &mut Vm, regexp: Regexp) -> Result<bool> {
    Ok(regexp.compiled(vm)?.is_linear)
}

#[method(Regexp, "named_captures")]
fn named_captures(vm: &mut Vm, this: Regexp) -> Result<Hash> {
    let captures = Hash::new(vm);
    for GroupName { name, groups } in &this.get().compiled(vm)?.names {
        let (name, numbers) = (Str::new(vm, name, this.encoding()), Array::new(vm));
        groups.iter().for_each(|&group| numbers.push(vm, Value::small(group as i64)));
        captures.insert(vm, name.into(), numbers.into())?;
    }
    Ok(captures)
}

#[method(Regexp, "==" | "eql?", leaf)]
pub(crate) fn equal(vm: &mut Vm, this: Regexp, other: Value) -> Result<bool> {
    let Some(other) = other.cast::<Regexp>().filter(|&other| other != this) else { return Ok(other == this.into()) };
    let ((mine, my_options), (theirs, their_options)) = (this.parts(vm)?, other.parts(vm)?);
    Ok(((my_options ^ their_options) - Options::NO_ENCODING).is_empty()
        && this.encoding() == other.encoding()
        && mine.equals(theirs))
}

#[method(Regexp, "hash", leaf)]
fn hash(vm: &mut Vm, this: Regexp) -> Result<u64> {
    let (source, options) = this.parts(vm)?;
    Ok(vm.hash_word(vm.hash_bytes(source.bytes()) ^ u64::from(options.bits() & 7)) >> 2)
}
