//! Looking up users and groups, and becoming them.

use std::ffi::{CStr, OsStr, OsString, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::{io, ptr};

use crate::error::check;

// These change every thread of the process, where the system calls change one.
// SAFETY: they take only numbers.
unsafe extern "C" {
    pub safe fn setuid(id: u32) -> i32;
    pub safe fn seteuid(id: u32) -> i32;
    pub safe fn setreuid(real: u32, effective: u32) -> i32;
    pub safe fn setresuid(real: u32, effective: u32, saved: u32) -> i32;
    pub safe fn setgid(id: u32) -> i32;
    pub safe fn setegid(id: u32) -> i32;
    pub safe fn setregid(real: u32, effective: u32) -> i32;
    pub safe fn setresgid(real: u32, effective: u32, saved: u32) -> i32;
}

pub fn set_groups(ids: &[u32]) -> io::Result<()> {
    // SAFETY: it reads that many.
    check(unsafe { libc::setgroups(ids.len(), ids.as_ptr()) }).map(drop)
}

pub fn join_groups_of(user: &CStr, extra: u32) -> io::Result<()> {
    // SAFETY: it only reads the name.
    check(unsafe { libc::initgroups(user.as_ptr(), extra) }).map(drop)
}

/// The reentrant kind, since VMs on other threads may be looking too.
type LookUp<Key, Entry> = unsafe extern "C" fn(Key, *mut Entry, *mut c_char, usize, *mut *mut Entry) -> i32;

/// # Safety
/// `function` is `getpwnam_r` or one of its kin, and `key` is good for it.
unsafe fn look_up<Key: Copy, Entry, T>(function: LookUp<Key, Entry>, key: Key, read: fn(&Entry) -> T) -> Option<T> {
    let (mut entry, mut strings, mut found) = (MaybeUninit::uninit(), vec![0; 1024], ptr::null_mut());
    // SAFETY: `found` ends up null, or at a filled `entry` whose strings are in `strings`.
    unsafe {
        while function(key, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found) == libc::ERANGE {
            strings.resize(2 * strings.len(), 0);
        }
        found.as_ref().map(read)
    }
}

pub fn user_id(name: &CStr) -> Option<u32> {
    // SAFETY: the key is a C string.
    unsafe { look_up(libc::getpwnam_r, name.as_ptr(), |user| user.pw_uid) }
}

pub fn group_id(name: &CStr) -> Option<u32> {
    // SAFETY: the key is a C string.
    unsafe { look_up(libc::getgrnam_r, name.as_ptr(), |group| group.gr_gid) }
}

/// The home folder of the user with this name, or else of the real user.
pub fn home(name: Option<&CStr>) -> Option<OsString> {
    // SAFETY: each key suits its function, and an entry's fields are C strings.
    unsafe {
        let folder = |user: &libc::passwd| OsStr::from_bytes(CStr::from_ptr(user.pw_dir).to_bytes()).to_owned();
        match name {
            Some(name) => look_up(libc::getpwnam_r, name.as_ptr(), folder),
            None => look_up(libc::getpwuid_r, libc::getuid(), folder),
        }
    }
}
