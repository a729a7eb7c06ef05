//! `String#crypt`, by the system's library, which is loaded at the first call.

use std::ffi::{CStr, CString, c_char, c_void};

use balas_vm::*;

use crate::error::OrRaise;
use crate::text::CText;

type Crypt = unsafe extern "C" fn(*const c_char, *const c_char, *mut u8) -> *const c_char;

/// More than `struct crypt_data` has in any C library.
const WORK_AREA: usize = 256 << 10;

fn system_crypt() -> Option<Crypt> {
    // SAFETY: the symbol is the function of that name. A null handle looks in the libraries that are loaded.
    unsafe {
        let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
        std::mem::transmute::<*mut c_void, Option<Crypt>>(libc::dlsym(library, c"crypt_r".as_ptr()))
    }
}

#[method(String, "crypt")]
fn crypt(vm: &mut Vm, this: Str, salt: Str) -> Result<Str> {
    if let Some(wide) = [this, salt].map(Str::encoding).into_iter().find(|encoding| !encoding.is_ascii_compatible()) {
        return Err(vm.error(Builtin::ArgumentError, format!("ASCII incompatible encoding: {}", wide.name())));
    }
    let CText(key) = vm.convert(this.into())?;
    let setting = CString::new(salt.bytes().split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
    if setting.count_bytes() < 2 {
        return Err(vm.error(Builtin::ArgumentError, "salt too short (need >=2 bytes)"));
    }
    let crypt = system_crypt().ok_or_else(|| vm.error(Builtin::NotImplementedError, "this system has no libcrypt"))?;
    let mut area = vec![0; WORK_AREA];
    // SAFETY: two C strings and a zeroed work area, into which the result points.
    let hashed =
        unsafe { crypt(key.as_ptr(), setting.as_ptr(), area.as_mut_ptr()).as_ref().map(|text| CStr::from_ptr(text)) };
    let hashed = hashed.ok_or_else(std::io::Error::last_os_error).or_raise(vm)?;
    Ok(Str::new(vm, hashed.to_bytes(), Encoding::BINARY))
}
