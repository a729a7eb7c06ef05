//! Encodings as C sees them: records at fixed addresses, whose functions inline code calls.

use std::ffi::{CString, c_char, c_int, c_uint};
use std::sync::OnceLock;

use balas_encoding::Malformed;
use balas_os::text;
use balas_vm::*;

use crate::boundary::{Text, enter, slice};

const DUMMY: c_int = 1 << 24;
const INVALID_CODE_POINT: c_int = -400;

type Missing = extern "C" fn();

/// `rb_encoding`.
#[repr(C)]
pub struct CEncoding {
    measure: unsafe extern "C" fn(*const u8, *const u8, &CEncoding) -> c_int,
    name: *const c_char,
    longest: c_int,
    shortest: c_int,
    is_newline: unsafe extern "C" fn(*const u8, *const u8, &CEncoding) -> c_int,
    decode: unsafe extern "C" fn(*const u8, *const u8, &CEncoding) -> c_uint,
    encoded_len: extern "C" fn(c_uint, &CEncoding) -> c_int,
    encode: unsafe extern "C" fn(c_uint, *mut u8, &CEncoding) -> c_int,
    folding_and_classes: [Missing; 6],
    character_start: unsafe extern "C" fn(*const u8, *const u8, *const u8, &CEncoding) -> *const u8,
    reversal_and_case: [Missing; 2],
    index: c_int,
    flags: c_uint,
}

const _: () = assert!(size_of::<CEncoding>() == 136 && std::mem::offset_of!(CEncoding, index) == 128);

// SAFETY: a record never changes, and neither does its name.
unsafe impl Send for CEncoding {}
unsafe impl Sync for CEncoding {}

macro_rules! missing {
    ($($name:literal)*) => {
        [$({
            extern "C" fn missing() {
                enter(|vm| Err(vm.error(Builtin::NotImplementedError, concat!("an encoding's ", $name, " is not implemented"))))
            }
            missing as Missing
        }),*]
    };
}

impl CEncoding {
    pub fn of(encoding: Encoding) -> &'static CEncoding {
        static RECORDS: [OnceLock<CEncoding>; Encoding::COUNT] = [const { OnceLock::new() }; Encoding::COUNT];
        RECORDS[usize::from(encoding.index())].get_or_init(|| CEncoding {
            measure,
            name: CString::new(encoding.name()).unwrap_or_default().into_raw(),
            longest: if encoding.is_single_byte() { 1 } else { 4 },
            shortest: encoding.unit_len() as c_int,
            is_newline,
            decode,
            encoded_len,
            encode,
            folding_and_classes: missing!("mbc_case_fold" "apply_all_case_fold" "get_case_fold_codes_by_str" "property_name_to_ctype" "is_code_ctype" "get_ctype_code_range"),
            character_start,
            reversal_and_case: missing!("is_allowed_reverse_match" "case_map"),
            index: c_int::from(encoding.index()) | if encoding.is_dummy() { DUMMY } else { 0 },
            flags: encoding.is_unicode().into(),
        })
    }

    pub fn encoding(&self) -> Encoding {
        Encoding::from_index(self.index as u8)
    }

    pub fn or_binary(record: Option<&CEncoding>) -> Encoding {
        record.map_or(Encoding::BINARY, CEncoding::encoding)
    }
}

unsafe fn between<'a>(start: *const u8, end: *const u8) -> &'a [u8] {
    unsafe { slice(start, end.offset_from(start)) }
}

/// The character's length, -1 if it is invalid, or less if it is incomplete.
unsafe extern "C" fn measure(start: *const u8, end: *const u8, record: &CEncoding) -> c_int {
    match record.encoding().measure(unsafe { between(start, end) }) {
        Ok(len) => len as c_int,
        Err(Malformed::Invalid) => -1,
        Err(Malformed::Incomplete) => -2,
    }
}

unsafe extern "C" fn decode(start: *const u8, end: *const u8, record: &CEncoding) -> c_uint {
    let bytes = unsafe { between(start, end) };
    record.encoding().decode(bytes).map_or(bytes.first().copied().unwrap_or(0).into(), |(code, _)| code)
}

unsafe extern "C" fn is_newline(start: *const u8, end: *const u8, record: &CEncoding) -> c_int {
    (unsafe { decode(start, end, record) } == c_uint::from(b'\n')).into()
}

extern "C" fn encoded_len(code: c_uint, record: &CEncoding) -> c_int {
    record.encoding().encode(code).map_or(INVALID_CODE_POINT, |bytes| bytes.len() as c_int)
}

unsafe extern "C" fn encode(code: c_uint, buffer: *mut u8, record: &CEncoding) -> c_int {
    record.encoding().encode(code).inspect(|bytes| unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) });
    encoded_len(code, record)
}

unsafe extern "C" fn character_start(start: *const u8, at: *const u8, end: *const u8, record: &CEncoding) -> *const u8 {
    unsafe {
        if at >= end {
            at
        } else {
            start.add(record.encoding().char_start(between(start, end), at.offset_from_unsigned(start)))
        }
    }
}

fn by_index(index: c_int) -> Option<Encoding> {
    u8::try_from(index).ok().filter(|&index| usize::from(index) < Encoding::COUNT).map(Encoding::from_index)
}

/// The encoding of a string, symbol, regexp or stream, or the one that an Encoding is.
fn encoding_of(vm: &mut Vm, object: Value) -> Result<Option<Encoding>> {
    let class = vm.class(Builtin::Encoding);
    let found = match (object.cast::<Str>(), object.as_symbol(), object.heap_type()) {
        (Some(string), ..) => return Ok(Some(string.encoding())),
        (_, Some(name), _) => return Ok(Some(vm.symbols.encoding(name))),
        (.., Some(Type::Regexp)) => vm.call(object, "encoding", &[])?,
        (.., Some(Type::File)) => vm
            .call(object, "internal_encoding", &[])?
            .non_nil()
            .map_or_else(|| vm.call(object, "external_encoding", &[]), Ok)?,
        _ if vm.is_a(object, class) => object,
        _ => Value::NIL,
    };
    Ok(vm.convert::<Nilable<Encoding>>(found)?.0)
}

fn associate(vm: &mut Vm, object: Value, encoding: Encoding) -> Result<Value> {
    vm.check_frozen(object)?;
    let string = object
        .cast::<Str>()
        .ok_or_else(|| vm.error(Builtin::ArgumentError, "cannot set encoding on non-encoding capable object"))?;
    string.set_encoding(encoding);
    Ok(object)
}

api! {
    fn rb_ascii8bit_encoding(_) -> &'static CEncoding {
        Ok(CEncoding::of(Encoding::BINARY))
    }

    fn rb_usascii_encoding(_) -> &'static CEncoding {
        Ok(CEncoding::of(Encoding::US_ASCII))
    }

    fn rb_utf8_encindex(_) -> c_int {
        Ok(Encoding::UTF_8.index().into())
    }

    fn rb_default_external_encoding(vm) -> &'static CEncoding {
        Ok(CEncoding::of(text::default_external(vm)))
    }

    fn rb_enc_from_index(_, index: c_int) -> Option<&'static CEncoding> {
        Ok(by_index(index).map(CEncoding::of))
    }

    fn rb_enc_find_index(_, name: Text) -> c_int {
        Ok(name.bytes().and_then(Encoding::find).map_or(-1, |encoding| encoding.index().into()))
    }

    fn rb_find_encoding(vm, name: Value) -> Option<&'static CEncoding> {
        let found = vm.convert::<Encoding>(name);
        Ok(vm.rescue(found, Builtin::ArgumentError)?.ok().map(CEncoding::of))
    }

    fn rb_enc_from_encoding(vm, record: Option<&CEncoding>) -> Value {
        record.map(CEncoding::encoding).into_value(vm)
    }

    fn rb_enc_dummy_p(_, record: &CEncoding) -> c_int {
        Ok(record.encoding().is_dummy().into())
    }

    fn rb_enc_get(vm, object: Value) -> Option<&'static CEncoding> {
        Ok(encoding_of(vm, object)?.map(CEncoding::of))
    }

    fn rb_enc_associate(vm, object: Value, record: Option<&CEncoding>) -> Value {
        associate(vm, object, CEncoding::or_binary(record))
    }

    fn rb_enc_associate_index(vm, object: Value, index: c_int) -> Value {
        let encoding = by_index(index).ok_or_else(|| vm.error(Builtin::EncodingError, format!("encoding index out of bound: {index}")))?;
        associate(vm, object, encoding)
    }

    fn rb_enc_copy(vm, target: Value, source: Value) {
        let encoding = encoding_of(vm, source)?.ok_or_else(|| vm.error(Builtin::ArgumentError, "unknown encoding"))?;
        associate(vm, target, encoding).map(drop)
    }

    fn rb_enc_check(vm, first: Value, second: Value) -> &'static CEncoding {
        // Whatever is not a string counts by its encoding alone, as a string of one wide character does.
        let as_string = |vm: &mut Vm, object: Value| match object.cast::<Str>() {
            Some(string) => Ok(string),
            None => encoding_of(vm, object).map(|encoding| {
                let encoding = encoding.unwrap_or(Encoding::BINARY);
                Str::new(vm, if encoding == Encoding::US_ASCII { b"a" } else { b"\xff" }, encoding)
            }),
        };
        let (first, second) = (as_string(vm, first)?, as_string(vm, second)?);
        first.check_compatible(vm, second).map(CEncoding::of)
    }

    fn rb_enc_mbclen(_, start: *const u8, end: *const u8, record: &CEncoding) -> c_int {
        Ok(record.encoding().char_len(between(start, end)) as c_int)
    }

    fn rb_enc_codelen(vm, code: c_uint, record: &CEncoding) -> c_int {
        let len = Some(encoded_len(code, record)).filter(|&len| len > 0);
        len.ok_or_else(|| vm.error(Builtin::ArgumentError, format!("invalid codepoint {code:#X} in {}", record.encoding().name())))
    }

    fn rb_enc_codepoint_len(vm, start: *const u8, end: *const u8, len: Option<&mut c_int>, record: &CEncoding) -> c_uint {
        if start >= end {
            return Err(vm.error(Builtin::ArgumentError, "empty string"));
        }
        let decoded = record.encoding().decode(between(start, end));
        let (code, size) = decoded.map_err(|_| vm.error(Builtin::ArgumentError, format!("invalid byte sequence in {}", record.encoding().name())))?;
        len.into_iter().for_each(|len| *len = size as c_int);
        Ok(code)
    }

    fn rb_enc_uint_chr(vm, code: c_uint, record: &CEncoding) -> Value {
        let encoding = record.encoding().into_value(vm)?;
        vm.call(Value::small(code.into()), "chr", &[encoding])
    }

    fn onigenc_get_right_adjust_char_head(_, record: &CEncoding, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
        let head = character_start(start, at, end, record);
        Ok(if head < at { head.add(record.encoding().char_len(between(head, end))) } else { at })
    }

    fn rb_locale_encoding(vm) -> &'static CEncoding {
        Ok(CEncoding::of(vm.encodings().locale))
    }
}
