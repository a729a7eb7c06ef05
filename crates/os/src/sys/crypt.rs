//! The system's password hashing, from a library that is loaded at the first call.

use std::ffi::{CStr, c_char, c_void};
use std::io;

type Function = unsafe extern "C" fn(*const c_char, *const c_char, *mut u8) -> *const c_char;

/// More than `struct crypt_data` has in any C library.
const WORK_AREA: usize = 256 << 10;

pub struct Crypt(Function);

impl Crypt {
    pub fn load() -> Option<Crypt> {
        // SAFETY: the symbol is the function of that name. A null handle looks in the libraries that are loaded.
        unsafe {
            let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
            std::mem::transmute::<*mut c_void, Option<Function>>(libc::dlsym(library, c"crypt_r".as_ptr())).map(Crypt)
        }
    }

    pub fn hash(&self, key: &CStr, setting: &CStr) -> io::Result<Vec<u8>> {
        let mut area = vec![0; WORK_AREA];
        // SAFETY: two C strings and a zeroed work area, into which the result points.
        unsafe {
            let hashed = self.0(key.as_ptr(), setting.as_ptr(), area.as_mut_ptr());
            if hashed.is_null() {
                Err(io::Error::last_os_error())
            } else {
                Ok(CStr::from_ptr(hashed).to_bytes().into())
            }
        }
    }
}
