//! Loading an extension and running its initialiser.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use balas_vm::*;

use crate::boundary::{self, Invocation};

pub fn load(vm: &mut Vm, path: &Path) -> Result<()> {
    let refuse = |vm: &mut Vm, reason: &str| vm.error(Builtin::LoadError, format!("{reason} - {}", path.display()));
    // SAFETY: it loads nothing. Without this SONAME the extension would bring in CRuby itself.
    if unsafe { libc::dlopen(c"libruby.so.4.0".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null() {
        return Err(refuse(vm, "this program was not linked to load C extensions"));
    }
    match boundary::claim(vm) {
        None => return Err(refuse(vm, "another VM in this process has the C extensions")),
        Some(true) => {
            vm.heap.foreign_hooks = Some(&crate::data::HOOKS);
            crate::variables::initialize(vm);
        }
        Some(false) => {}
    }

    let initializer = [b"Init_", path.file_stem().unwrap_or_default().as_bytes()].concat();
    let (Ok(file), Ok(initializer)) = (CString::new(path.as_os_str().as_bytes()), CString::new(initializer)) else {
        return Err(refuse(vm, "path name contains null byte"));
    };
    // SAFETY: the program asked for this code, and an initialiser takes and returns nothing.
    let initializer = unsafe {
        // Binding everything now reports a missing function here, where calling it would abort.
        let library = libc::dlopen(file.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        let address = if library.is_null() { library } else { libc::dlsym(library, initializer.as_ptr()) };
        std::mem::transmute::<*mut libc::c_void, Option<unsafe extern "C" fn()>>(address)
    };
    let Some(initializer) = initializer else {
        // SAFETY: the loader has just failed, so it has a message.
        let reason = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        return Err(match reason.split_once("undefined symbol: ") {
            Some((_, name)) if ["rb_", "ruby_", "onig", "Onig"].iter().any(|prefix| name.starts_with(prefix)) => vm
                .error(
                    Builtin::NotImplementedError,
                    format!("{name} is not implemented, and {} needs it", path.display()),
                ),
            _ => refuse(vm, &reason),
        });
    };
    let run = || {
        // SAFETY: as above.
        unsafe { initializer() };
        Value::NIL
    };
    boundary::call_c(vm, Invocation { this: vm.main(), ..Invocation::default() }, run).map(drop)
}
