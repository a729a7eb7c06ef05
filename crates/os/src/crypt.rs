//! `String#crypt`.

use std::ffi::CString;

use balas_vm::*;

use crate::error::OrRaise;
use crate::sys::crypt::Crypt;
use crate::text::CText;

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
    let crypt = Crypt::load().ok_or_else(|| vm.error(Builtin::NotImplementedError, "this system has no libcrypt"))?;
    let hashed = crypt.hash(&key, &setting).or_raise(vm)?;
    Ok(Str::new(vm, &hashed, Encoding::BINARY))
}
