//! Where a crash report goes: standard error, or the file or command that a template names.

use super::Settings;
use crate::sys;
use std::io::Write as _;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{fmt, io, ptr};

const MAX_WORDS: usize = 64;
/// The command that reads the report.
static READER: AtomicI32 = AtomicI32::new(0);

/// Unbuffered, so that a second fault loses nothing.
pub struct Output(pub i32);

impl fmt::Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the descriptor stays open, since the file is never dropped.
        let mut file =
            std::mem::ManuallyDrop::new(unsafe { <std::fs::File as std::os::fd::FromRawFd>::from_raw_fd(self.0) });
        file.write_all(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

/// Writes one word of a template with its `%` sequences replaced, and a zero byte.
fn expand(mut word: &[u8], settings: &Settings, out: &mut &mut [u8]) -> io::Result<()> {
    let base = |path: &[u8]| path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
    let flatten = |path: &[u8], out: &mut &mut [u8]| {
        path.iter().try_for_each(|&byte| out.write_all(&[if byte == b'/' { b'!' } else { byte }]))
    };
    while let Some(&byte) = word.split_off_first() {
        let digits = word.iter().take(3).take_while(|digit| (b'0'..b'8').contains(digit)).count();
        if byte == b'%' && digits > 0 {
            out.write_all(&[word[..digits].iter().fold(0u8, |code, digit| code << 3 | (digit - b'0'))])?;
            word = &word[digits..];
            continue;
        }
        match (byte == b'%').then(|| word.split_off_first()) {
            None => out.write_all(&[byte])?,
            Some(Some(b'%')) => out.write_all(b"%")?,
            Some(Some(b'e')) => out.write_all(&settings.executable[base(&settings.executable)..])?,
            Some(Some(b'E')) => flatten(&settings.executable, out)?,
            Some(Some(b'f')) => out.write_all(&settings.script[base(&settings.script)..])?,
            Some(Some(b'F')) => flatten(&settings.script, out)?,
            Some(Some(b'p')) => write!(out, "{}", std::process::id())?,
            Some(Some(b't')) => write!(out, "{}", std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())?,
            Some(_) => {}
        }
    }
    out.write_all(&[0])
}

/// A descriptor for the template's file or command. `None` leaves the report on standard error.
pub(super) fn open(settings: &Settings) -> Option<i32> {
    let (template, mut buffer) = (settings.template.as_deref().filter(|template| !template.is_empty())?, [0; 4096]);
    let (mut free, mut words) = (&mut buffer[..], [ptr::null::<libc::c_char>(); MAX_WORDS + 1]);
    let Some(command) = template.strip_prefix(b"|") else {
        expand(template, settings, &mut free).ok()?;
        // SAFETY: the buffer ends in a zero.
        let descriptor = unsafe {
            libc::open(buffer.as_ptr().cast(), libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC | libc::O_CLOEXEC, 0o666)
        };
        return (descriptor >= 0).then_some(descriptor);
    };
    // Words are split before they are expanded, and no shell sees them.
    for (slot, word) in
        words[..MAX_WORDS].iter_mut().zip(command.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()))
    {
        *slot = free.as_ptr().cast();
        expand(word, settings, &mut free).ok()?;
    }
    let mut pipe = [0; 2];
    // SAFETY: the words end in zeros and the list in null. The raw call runs no fork handlers, which take locks.
    unsafe {
        (!words[0].is_null() && libc::pipe2(pipe.as_mut_ptr(), libc::O_CLOEXEC) == 0).then_some(())?;
        let child = libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) as i32;
        if child == 0 {
            libc::dup2(pipe[0], libc::STDIN_FILENO);
            libc::execvp(words[0], words.as_ptr());
            libc::_exit(127);
        }
        libc::close(pipe[0]);
        READER.store(child, SeqCst);
        (child > 0).then_some(pipe[1])
    }
}

/// Lets a command finish with the report.
pub fn close(descriptor: i32) {
    let reader = READER.load(SeqCst);
    if reader > 0 {
        _ = sys::descriptor::close(descriptor);
        _ = sys::process::wait(reader, 0);
    }
}
