//! Encodings as C sees them: records at fixed addresses, whose functions inline code calls.

use std::ffi::CString;
use std::sync::OnceLock;

use balas_encoding::{Malformed, unicode};

use crate::boundary::enter;
use crate::prelude::*;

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
    fold: unsafe extern "C" fn(c_uint, &mut *const u8, *const u8, *mut u8, &CEncoding) -> c_int,
    all_folds_and_properties: [Missing; 3],
    is_in_class: extern "C" fn(c_uint, c_uint, &CEncoding) -> Truth,
    class_ranges: [Missing; 1],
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
                let message = concat!("an encoding's ", $name, " is not implemented");
                // SAFETY: only C calls a record's functions.
                unsafe { enter(|vm| Err(vm.error(Builtin::NotImplementedError, message))) }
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
            fold,
            all_folds_and_properties: missing!("apply_all_case_fold" "get_case_fold_codes_by_str" "property_name_to_ctype"),
            is_in_class,
            class_ranges: missing!("get_ctype_code_range"),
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

/// The character's length, -1 if it is invalid, or less if it is incomplete.
pub unsafe extern "C" fn measure(start: *const u8, end: *const u8, record: &CEncoding) -> c_int {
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

pub extern "C" fn encoded_len(code: c_uint, record: &CEncoding) -> c_int {
    record.encoding().encode(code).map_or(INVALID_CODE_POINT, |bytes| bytes.len() as c_int)
}

unsafe extern "C" fn encode(code: c_uint, buffer: *mut u8, record: &CEncoding) -> c_int {
    record.encoding().encode(code).inspect(|bytes| unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) });
    encoded_len(code, record)
}

pub unsafe extern "C" fn character_start(
    start: *const u8,
    at: *const u8,
    end: *const u8,
    record: &CEncoding,
) -> *const u8 {
    unsafe {
        if at >= end {
            at
        } else {
            start.add(record.encoding().char_start(between(start, end), at.offset_from_unsigned(start)))
        }
    }
}

fn as_char(code: c_uint, encoding: Encoding) -> Option<char> {
    if code < 0x80 { char::from_u32(code) } else { encoding.to_unicode(code) }
}

/// Writes the first character without its case, and steps over it.
unsafe extern "C" fn fold(_: c_uint, start: &mut *const u8, end: *const u8, out: *mut u8, record: &CEncoding) -> c_int {
    let (encoding, bytes) = (record.encoding(), unsafe { between(*start, end) });
    let original = &bytes[..encoding.char_len(bytes)];
    let char = encoding.decode(original).ok().and_then(|(code, _)| as_char(code, encoding));
    let encode = |char| Some(encoding.encode(encoding.from_unicode(char)?)?.to_vec());
    let folded = char.and_then(|char| unicode::fold(char).map(encode).collect::<Option<Vec<_>>>());
    let folded = folded.map_or(original.to_vec(), |characters| characters.concat());
    unsafe { out.copy_from(folded.as_ptr(), folded.len()) };
    *start = original.as_ptr_range().end;
    folded.len() as c_int
}

extern "C" fn is_in_class(code: c_uint, class: c_uint, record: &CEncoding) -> Truth {
    /// By `ONIGENC_CTYPE` number.
    const CLASSES: [fn(char) -> bool; 15] = [
        |char| char == '\n',
        char::is_alphabetic,
        |char| char.is_whitespace() && !matches!(char, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}'),
        char::is_control,
        unicode::is_digit,
        |char| !char.is_whitespace() && !char.is_control(),
        char::is_lowercase,
        |char| !char.is_control(),
        |char| !char.is_alphanumeric() && !char.is_whitespace() && !char.is_control(),
        char::is_whitespace,
        char::is_uppercase,
        |char| char.is_ascii_hexdigit(),
        |char| char.is_alphanumeric() || char == '_',
        |char| char.is_alphabetic() || unicode::is_digit(char),
        |char| char.is_ascii(),
    ];
    as_char(code, record.encoding()).zip(CLASSES.get(class as usize)).is_some_and(|(char, has)| has(char)).into()
}
