//! Functions that an extension imports and Balas lacks. The extension loads, and calling one raises.
//!
//! The dynamic linker wants every symbol defined, so each gets a definition in a library that is
//! written for the occasion. That library has no code: its symbols are addresses in the executable.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;

use balas_os::error::{OrRaise, check};
use elf::abi;

use crate::boundary::{Guarded, enter};
use crate::prelude::*;
use crate::x86_64::{NUMBERED_FUNCTIONS, numbered_function};

/// By the number of the function that stands in.
static NAMES: Guarded<Vec<CString>> = Guarded::new(Vec::new());

pub fn called(number: usize) {
    let name = NAMES.with(|names| names[number].to_string_lossy().into_owned());
    // SAFETY: only C calls a stand-in, and the body drops the name.
    unsafe { enter(move |vm| Err(vm.error(Builtin::NotImplementedError, name + " is not implemented"))) }
}

/// Reading a variable cannot be made to raise.
fn is_variable(name: &[u8]) -> bool {
    let prefixes = [&b"Onig"[..], b"ruby_current_", b"ruby_description", b"ruby_copyright", b"ruby_release_date"];
    matches!(name, [b'r', b'b', b'_', b'c' | b'e' | b'm', b'A'..=b'Z', ..])
        || prefixes.iter().any(|it| name.starts_with(it))
}

/// Defines those of `imports` that are CRuby's and have no definition.
pub fn stand_in(vm: &mut Vm, mut imports: Vec<CString>, extension: &Path) -> Result<()> {
    let prefixes = [&b"rb_"[..], b"rbimpl_", b"ruby_", b"onig", b"Onig"];
    imports.retain(|name| prefixes.iter().any(|prefix| name.as_bytes().starts_with(prefix)));
    // SAFETY: it only looks a name up.
    imports.retain(|name| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.is_null());
    let first = NAMES.with(|names| names.len());
    let variable = imports.iter().find(|name| is_variable(name.as_bytes()));
    if let Some(name) = variable.or(imports.get(NUMBERED_FUNCTIONS - first)) {
        let message = format!("{} is not implemented, and {} needs it", name.to_string_lossy(), extension.display());
        return Err(vm.error(Builtin::NotImplementedError, message));
    }
    if !imports.is_empty() {
        open(&library(&imports, first), first).or_raise(vm)?;
        NAMES.with(|names| names.extend(imports));
    }
    Ok(())
}

fn open(library: &[u8], serial: usize) -> io::Result<()> {
    // SAFETY: the descriptor is new.
    let mut file = unsafe { File::from_raw_fd(check(libc::memfd_create(c"balas".as_ptr(), libc::MFD_CLOEXEC))?) };
    file.write_all(library)?;
    // The linker would take a path that it has seen for the library that it found there before.
    let path = CString::new(format!("/proc/self/fd/{}{}", "/".repeat(serial), file.as_raw_fd()))?;
    // SAFETY: the library has nothing to run.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    if handle.is_null() { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A shared library in which each name is the address of a numbered function, from `first` on.
fn library(names: &[CString], first: usize) -> Vec<u8> {
    const HEADER: usize = 64;
    const SEGMENT: usize = 56;
    const SYMBOL: usize = 24;
    const DYNAMIC: usize = 6 * 16;
    let count = names.len() + 1;
    let dynamic = HEADER + 3 * SEGMENT;
    let symbols = dynamic + DYNAMIC;
    let hash = symbols + count * SYMBOL;
    let strings = hash + 4 * (3 + count);
    let end = strings + 1 + names.iter().map(|name| name.count_bytes() + 1).sum::<usize>();

    let mut out = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    // Each field is a number and its size in bytes.
    let mut put =
        |fields: &[(usize, usize)]| fields.iter().for_each(|&(it, size)| out.extend(&it.to_le_bytes()[..size]));
    put(&[(abi::ET_DYN.into(), 2), (abi::EM_X86_64.into(), 2), (1, 4), (0, 8), (HEADER, 8), (0, 8), (0, 4)]);
    put(&[(HEADER, 2), (SEGMENT, 2), (3, 2), (0, 6)]);
    let segments =
        [(abi::PT_LOAD, 0, end, 4096), (abi::PT_DYNAMIC, dynamic, DYNAMIC, 8), (abi::PT_GNU_STACK, 0, 0, 16)];
    for (kind, at, size, alignment) in segments {
        put(&[(kind as usize, 4), ((abi::PF_R | abi::PF_W) as usize, 4)]);
        put(&[at, at, at, size, size, alignment].map(|field| (field, 8)));
    }
    let tables = [(abi::DT_HASH, hash), (abi::DT_SYMTAB, symbols), (abi::DT_STRTAB, strings)];
    let sizes = [(abi::DT_STRSZ, end - strings), (abi::DT_SYMENT, SYMBOL), (abi::DT_NULL, 0)];
    tables.into_iter().chain(sizes).for_each(|(tag, value)| put(&[(tag as usize, 8), (value, 8)]));
    put(&[(0, 8); 3]);
    let mut name_at = 1;
    for (number, name) in (first..).zip(names) {
        put(&[(name_at, 4), ((abi::STB_GLOBAL << 4 | abi::STT_FUNC).into(), 2), (abi::SHN_ABS.into(), 2)]);
        put(&[(numbered_function(number), 8), (0, 8)]);
        name_at += name.count_bytes() + 1;
    }
    // One bucket, whose chain runs from the last symbol to the first.
    put(&[(1, 4), (count, 4), (count - 1, 4)]);
    (0..count).for_each(|symbol| put(&[(symbol.saturating_sub(1), 4)]));
    out.push(0);
    out.extend(names.iter().flat_map(|name| name.as_bytes_with_nul()));
    out
}
