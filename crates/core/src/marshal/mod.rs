//! Marshal: objects as bytes, in CRuby's 4.8 format.
//!
//! Each value starts with a tag. Objects and symbols are numbered as they first appear, and are
//! links to that number afterwards.

mod dump;
mod fields;
mod load;
mod number;
mod path;
mod source;

use balas_vm::*;

const VERSION: [u8; 2] = [4, 8];

mod tag {
    pub const NIL: u8 = b'0';
    pub const TRUE: u8 = b'T';
    pub const FALSE: u8 = b'F';
    pub const FIXNUM: u8 = b'i';
    pub const BIGNUM: u8 = b'l';
    pub const FLOAT: u8 = b'f';
    pub const SYMBOL: u8 = b':';
    pub const SYMBOL_LINK: u8 = b';';
    pub const LINK: u8 = b'@';
    pub const STRING: u8 = b'"';
    pub const REGEXP: u8 = b'/';
    pub const ARRAY: u8 = b'[';
    pub const HASH: u8 = b'{';
    pub const HASH_WITH_DEFAULT: u8 = b'}';
    pub const STRUCT: u8 = b'S';
    pub const OBJECT: u8 = b'o';
    pub const CLASS: u8 = b'c';
    pub const MODULE: u8 = b'm';
    pub const CLASS_OR_MODULE: u8 = b'M';
    /// What `_dump` returned.
    pub const USER_BYTES: u8 = b'u';
    /// What `marshal_dump` returned.
    pub const USER_OBJECT: u8 = b'U';
    /// What `_dump_data` returned.
    pub const USER_DATA: u8 = b'd';
    /// A prefix: variables follow the value.
    pub const VARIABLES: u8 = b'I';
    /// A prefix: the value is extended by a module.
    pub const EXTENDED: u8 = b'e';
    /// A prefix: the value is of a subclass. Hash itself here means `compare_by_identity`.
    pub const SUBCLASS: u8 = b'C';
}

/// Calls one of Regexp's own methods, whatever a subclass defines. The engine is in another crate.
fn call_regexp(vm: &mut Vm, regexp: Value, name: &str, args: &[Value]) -> Result<Value> {
    let (class, name) = (vm.class(Builtin::Regexp), vm.intern(name));
    match vm.find_method(class, name) {
        Some(method) => vm.call_method(method, regexp, Args::new(args), None),
        None => Err(vm.error(Builtin::NotImplementedError, "this build has no Regexp")),
    }
}

fn io_needed(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::TypeError, "instance of IO needed")
}

#[method(Marshal, "dump", module_function)]
fn dump(vm: &mut Vm, value: Value, second: Option<Value>, third: Option<Value>) -> Result<Value> {
    let (io, limit) = match (second, third) {
        (Some(limit), None) if limit.is_small() => (None, limit),
        _ => (second, third.unwrap_or_default()),
    };
    let limit = vm.convert::<Nilable<i32>>(limit)?.0.unwrap_or(dump::UNLIMITED);
    if let Some(io) = io {
        if !vm.respond_to(io, Name::WRITE, false)? {
            return Err(io_needed(vm));
        }
        vm.try_call(io, "binmode", &[])?;
    }
    let bytes = dump::dump(vm, value, limit)?.into();
    io.map_or(Ok(bytes), |io| vm.call(io, Name::WRITE, &[bytes]).map(|_| io))
}

#[primitive]
fn marshal_load(vm: &mut Vm, source: Value, proc: Value, freeze: bool) -> Result<Value> {
    let mut source = source::Source::open(vm, source)?;
    let ([major, minor], [our_major, our_minor]) = ([source.byte(vm)?, source.byte(vm)?], VERSION);
    if [major, minor] != VERSION {
        let versions = alloc::format!("format version {our_major}.{our_minor} required; {major}.{minor} given");
        if major != our_major || minor > our_minor {
            let message = alloc::format!("incompatible marshal file format (can't be read)\n\t{versions}");
            return Err(vm.error(Builtin::TypeError, message));
        }
        vm.warn_verbose(alloc::format!("incompatible marshal file format (can be read)\n\t{versions}"))?;
    }
    load::load(vm, source, proc.non_nil(), freeze)
}
