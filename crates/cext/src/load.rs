//! Loading an extension and running its initialiser.

use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use elf::{ElfStream, abi, endian::NativeEndian};

use crate::boundary::{self, Claim, Guarded};
use crate::prelude::*;
use crate::{data, deferred, missing, roots, variables};

const SONAME: &CStr = c"libruby.so.4.0";

static LOADED: Guarded<Vec<(PathBuf, *mut c_void)>> = Guarded::new(Vec::new());

/// What a shared library asks of the dynamic linker.
#[derive(Default)]
struct Needs {
    libraries: Vec<String>,
    symbols: Vec<CString>,
}

impl Needs {
    fn of(path: &Path) -> Option<Needs> {
        let mut file = ElfStream::<NativeEndian, _>::open_stream(File::open(path).ok()?).ok()?;
        let needed = file.dynamic().ok()??.iter().filter(|entry| entry.d_tag == abi::DT_NEEDED);
        let needed: Vec<_> = needed.map(|entry| entry.d_val() as usize).collect();
        let (symbols, names) = file.dynamic_symbol_table().ok()??;
        let imports = symbols.iter().filter(|symbol| symbol.is_undefined() && symbol.st_bind() == abi::STB_GLOBAL);
        Some(Needs {
            libraries: needed.into_iter().filter_map(|at| Some(names.get(at).ok()?.into())).collect(),
            symbols: imports.filter_map(|it| CString::new(names.get_raw(it.st_name as usize).ok()?).ok()).collect(),
        })
    }
}

pub fn load(vm: &mut Vm, path: &Path) -> Result<()> {
    let refuse = |vm: &mut Vm, reason: &str| vm.error(Builtin::LoadError, format!("{reason} - {}", path.display()));
    // SAFETY: it loads nothing. Without this SONAME the extension would bring in CRuby itself.
    if unsafe { libc::dlopen(SONAME.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null() {
        return Err(refuse(vm, "this program was not linked to load C extensions"));
    }
    match boundary::claim(vm) {
        Claim::Refused => return Err(refuse(vm, "another VM in this process has the C extensions")),
        Claim::First => start(vm)?,
        Claim::Repeated => {}
    }

    // What is wrong with a file that cannot be read is for the dynamic linker to say.
    let needs = Needs::of(path).unwrap_or_default();
    let is_other_ruby =
        |name: &&String| name.starts_with("libruby") && name.contains(".so.") && name.as_bytes() != SONAME.to_bytes();
    if let Some(other) = needs.libraries.iter().find(is_other_ruby) {
        return Err(refuse(vm, &format!("linked to incompatible {other}; build it again for Ruby 4.0")));
    }

    let initializer = [b"Init_", path.file_stem().unwrap_or_default().as_bytes()].concat();
    let (Ok(file), Ok(initializer)) = (CString::new(path.as_os_str().as_bytes()), CString::new(initializer)) else {
        return Err(refuse(vm, "path name contains null byte"));
    };
    missing::stand_in(vm, needs.symbols, path)?;
    // SAFETY: the program asked for this code, and an initialiser takes and returns nothing.
    let (library, initializer) = unsafe {
        let library = libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
        let address = if library.is_null() { library } else { libc::dlsym(library, initializer.as_ptr()) };
        (library, std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn()>>(address))
    };
    // SAFETY: the loader has just failed, so it has a message.
    let initializer = initializer.ok_or_else(|| refuse(vm, &Text(unsafe { libc::dlerror() }).lossy()))?;
    LOADED.with(|loaded| loaded.push((path.into(), library)));
    // SAFETY: as above.
    ask_c(vm, Invocation { this: vm.main(), ..Invocation::default() }, || unsafe { initializer() })
}

fn start(vm: &mut Vm) -> Result<()> {
    vm.heap.foreign_hooks = Some(&data::HOOKS);
    _ = balas_os::crash::ON_OVERFLOW.set(boundary::leave_overflowed);
    deferred::start(vm);
    roots::start(vm)?;
    variables::start(vm)
}

pure! {
    fn rb_ext_resolve_symbol(feature: Text, symbol: Text) -> *mut c_void {
        let feature = Path::new(OsStr::from_bytes(feature.bytes().unwrap_or_default())).with_extension("so");
        let library = LOADED.with(|loaded| loaded.iter().find(|(path, _)| path.ends_with(&feature)).map(|it| it.1));
        library.map_or(std::ptr::null_mut(), |library| libc::dlsym(library, symbol.0))
    }

    /// Ractors share the VM's lock, so every extension is as safe in one as it is in a thread.
    fn rb_ext_ractor_safe(_safe: bool) {}
}

forward! {
    rb_require(feature: Text) = "Kernel.require";
    rb_require_string(feature) = "Kernel.require";
    rb_f_require(this, feature) = "Kernel#require";
    rb_load(file, wrap: Truth) = "Kernel.load";
    rb_provide(feature: Text);
    rb_provided(feature: Text) -> Truth = "Runtime.feature_provided?";
}
