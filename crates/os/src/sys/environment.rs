//! Changing what the process was started with: its variables and its command line.

use std::ffi::{CStr, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

/// Sets or removes a variable, under the lock that `std::env` reads them with. Neither text may have a zero byte.
pub fn set_variable(name: &OsStr, value: Option<&OsStr>) -> io::Result<()> {
    // `std` would panic at such a name.
    if name.is_empty() || name.as_bytes().contains(&b'=') {
        return if value.is_some() { Err(rustix::io::Errno::INVAL.into()) } else { Ok(()) };
    }
    // SAFETY: only the VM that owns the process changes its environment, under its own lock.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
    Ok(())
}

/// Overwrites the command line that `ps` shows, as far as the original one has room. `std::env::args` is spoilt.
pub fn set_title(title: &CStr) {
    unsafe extern "C" {
        /// `argv[0]`.
        safe static program_invocation_name: usize;
    }
    static ROOM: OnceLock<usize> = OnceLock::new();
    let room = *ROOM.get_or_init(|| std::env::args_os().map(|word| word.len() + 1).sum());
    // SAFETY: the arguments lie one after another, in writable memory.
    let area = unsafe { std::slice::from_raw_parts_mut(program_invocation_name as *mut u8, room) };
    let len = title.count_bytes().min(room.saturating_sub(1));
    area.fill(0);
    area[..len].copy_from_slice(&title.to_bytes()[..len]);
}
