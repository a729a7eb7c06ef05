//! Finding encodings, and the encodings of objects.

mod characters;
mod record;
mod transcode;

pub use record::CEncoding;
pub use transcode::convert;

use crate::prelude::*;

/// An `rb_encoding *` that may be null.
pub type Found = Option<&'static CEncoding>;

fn by_index(index: c_int) -> Option<Encoding> {
    u8::try_from(index).ok().filter(|&index| usize::from(index) < Encoding::COUNT).map(Encoding::from_index)
}

fn index_of(encoding: Option<Encoding>) -> c_int {
    encoding.map_or(-1, |encoding| encoding.index().into())
}

/// The encoding of a string, symbol, regexp or stream, or the one that an Encoding is.
#[inline]
pub fn encoding_of(vm: &mut Vm, object: Value) -> Result<Option<Encoding>> {
    if let Some(string) = object.cast::<Str>() {
        return Ok(Some(string.encoding()));
    }
    let of_stream = |io: balas_os::io::Io| io.internal.unwrap_or_else(|| io.source_encoding(vm));
    Ok((object.cast().map(of_stream))
        .or_else(|| object.as_symbol().map(|name| vm.symbols.encoding(name)))
        .or_else(|| object.cast::<balas_regexp::Regexp>().map(|regexp| regexp.encoding()))
        .or_else(|| object.cast::<Gc<EncodingData>>().map(|encoding| encoding.get().0)))
}

fn associate(vm: &mut Vm, object: Value, encoding: Encoding) -> Result<Value> {
    vm.check_frozen(object)?;
    match object.cast::<Str>() {
        Some(string) => string.set_encoding(encoding),
        None if encoding_of(vm, object)? == Some(encoding) => {}
        None => return Err(vm.error(Builtin::ArgumentError, "cannot set encoding on non-encoding capable object")),
    }
    Ok(object)
}

fn compatible(vm: &mut Vm, first: Value, second: Value) -> Result<Option<Encoding>> {
    match first.cast::<Str>().zip(second.cast()) {
        Some((first, second)) => Ok(first.compatible_encoding(second)),
        None => Ok(core_method!("Encoding.compatible?").ask::<Nilable<Encoding>>(vm, &[first, second])?.0),
    }
}

fn find(vm: &mut Vm, name: Value) -> Result<Option<Encoding>> {
    let found = vm.convert::<Encoding>(name);
    Ok(vm.rescue(found, Builtin::ArgumentError)?.ok())
}

pure! {
    fn rb_ascii8bit_encoding() -> &'static CEncoding {
        CEncoding::of(Encoding::BINARY)
    }

    fn rb_usascii_encoding() -> &'static CEncoding {
        CEncoding::of(Encoding::US_ASCII)
    }

    fn rb_utf8_encoding() -> &'static CEncoding {
        CEncoding::of(Encoding::UTF_8)
    }

    fn rb_ascii8bit_encindex() -> c_int {
        Encoding::BINARY.index().into()
    }

    fn rb_usascii_encindex() -> c_int {
        Encoding::US_ASCII.index().into()
    }

    fn rb_utf8_encindex() -> c_int {
        Encoding::UTF_8.index().into()
    }

    fn rb_enc_from_index(index: c_int) -> Found {
        by_index(index).map(CEncoding::of)
    }

    fn rb_enc_to_index(record: Option<&CEncoding>) -> c_int {
        CEncoding::or_binary(record).index().into()
    }

    fn rb_enc_dummy_p(record: &CEncoding) -> Truth {
        record.encoding().is_dummy().into()
    }

    fn rb_enc_unicode_p(record: &CEncoding) -> Truth {
        record.encoding().is_unicode().into()
    }

    fn rb_enc_capable(object: Value) -> Truth {
        (object.is::<Symbol>() || matches!(object.heap_type(), Some(Type::String | Type::Regexp | Type::File))).into()
    }
}

api! {
    fn rb_default_external_encoding(vm) -> &'static CEncoding {
        Ok(CEncoding::of(vm.encodings().external))
    }

    fn rb_default_internal_encoding(vm) -> Found {
        Ok(vm.encodings().internal.map(CEncoding::of))
    }

    fn rb_locale_encoding(vm) -> &'static CEncoding {
        Ok(CEncoding::of(vm.encodings().locale))
    }

    fn rb_locale_encindex(vm) -> c_int {
        Ok(vm.encodings().locale.index().into())
    }

    fn rb_filesystem_encindex(vm) -> c_int {
        Ok(vm.encodings().external.index().into())
    }

    fn rb_enc_find_index(vm, name: Text) -> c_int {
        Ok(index_of(name.bytes().and_then(|name| vm.encodings().find(name))))
    }

    fn rb_enc_find(vm, name: Text) -> &'static CEncoding {
        Ok(CEncoding::of(name.bytes().and_then(|name| vm.encodings().find(name)).unwrap_or(Encoding::BINARY)))
    }

    fn rb_find_encoding(vm, name: Value) -> Found {
        Ok(find(vm, name)?.map(CEncoding::of))
    }

    fn rb_to_encoding(vm, name: Value) -> &'static CEncoding {
        vm.convert(name).map(CEncoding::of)
    }

    fn rb_to_encoding_index(vm, name: Value) -> c_int {
        let name = if name.is::<Gc<EncodingData>>() { Some(name) } else { vm.try_convert::<Str>(name)?.map(Value::from) };
        name.map_or(Ok(None), |name| find(vm, name)).map(index_of)
    }

    fn rb_enc_from_encoding(vm, record: Option<&CEncoding>) -> Value {
        record.map(CEncoding::encoding).into_value(vm)
    }

    fn rb_enc_get(vm, object: Value) -> Found {
        Ok(encoding_of(vm, object)?.map(CEncoding::of))
    }

    fn rb_enc_get_index(vm, object: Value) -> c_int {
        encoding_of(vm, object).map(index_of)
    }

    fn rb_obj_encoding(vm, object: Value) -> Value {
        encoding_of(vm, object)?.ok_or_else(|| vm.error(Builtin::TypeError, "unknown encoding"))?.into_value(vm)
    }

    fn rb_enc_associate(vm, object: Value, record: Option<&CEncoding>) -> Value {
        associate(vm, object, CEncoding::or_binary(record))
    }

    fn rb_enc_associate_index(vm, object: Value, index: c_int) -> Value {
        let unknown = || vm.error(Builtin::EncodingError, format!("encoding index out of bound: {index}"));
        by_index(index).ok_or_else(unknown).and_then(|encoding| associate(vm, object, encoding))
    }

    fn rb_enc_copy(vm, target: Value, source: Value) {
        let encoding = encoding_of(vm, source)?.ok_or_else(|| vm.error(Builtin::ArgumentError, "unknown encoding"))?;
        associate(vm, target, encoding).map(drop)
    }

    fn rb_enc_compatible(vm, first: Value, second: Value) -> Found {
        Ok(compatible(vm, first, second)?.map(CEncoding::of))
    }

    fn rb_enc_check(vm, first: Value, second: Value) -> &'static CEncoding {
        if let Some(encoding) = compatible(vm, first, second)? {
            return Ok(CEncoding::of(encoding));
        }
        let [first, second] = [encoding_of(vm, first)?, encoding_of(vm, second)?].map(|it| it.map_or("", Encoding::inspect_name));
        Err(vm.error("Encoding::CompatibilityError", format!("incompatible character encodings: {first} and {second}")))
    }
}

aliases! {
    rb_enc_set_index = rb_enc_associate_index;
    rb_filesystem_encoding = rb_default_external_encoding;
}

forward! {
    rb_enc_default_external() = "Encoding.default_external";
    rb_enc_default_internal() = "Encoding.default_internal";
    rb_enc_set_default_external(encoding) = "Encoding.default_external=";
    rb_enc_set_default_internal(encoding) = "Encoding.default_internal=";
    rb_locale_charmap() = "Encoding.locale_charmap";
}
