//! The C API. It is a thin layer over the Rust one, and `include/balas.h` is generated from it.
//!
//! The rules for every pointer are at the top of that header.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod calls;
mod define;
mod value;
mod vm;

use std::ffi::{CStr, c_char};

use balas::{Error, Result};

/// # Safety
/// `pointer` is null, or ends with a zero byte.
unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str().ok());
    text.flatten().ok_or_else(|| Error::new("ArgumentError", "a name or text is NULL, or not UTF-8"))
}

/// # Safety
/// `pointer` has `count` items. It may be null if that is none.
unsafe fn items<'a, T>(pointer: *const T, count: usize) -> &'a [T] {
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(pointer, count) } }
}
