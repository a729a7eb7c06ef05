//! Running a child process within limits, and measuring what it used.

use std::fmt;
use std::io::{self, Read, Seek};
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Bytes of address space.
    pub memory: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

impl Ending {
    pub fn success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => status.fmt(f),
            Self::TimedOut => f.write_str("timed out"),
        }
    }
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// Runs `command` in a process group of its own, which ends with it.
pub fn run(command: &mut Command, limits: Limits) -> Result<Finished> {
    // Files, because a pipe stays open for as long as any stray grandchild lives.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    if let Some(bytes) = limits.memory {
        // SAFETY: `setrlimit` is async-signal-safe.
        unsafe { command.pre_exec(move || limit_address_space(bytes)) };
    }

    let start = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let pid = child.id() as libc::pid_t;
    let (finished, watched) = mpsc::channel::<()>();
    let watchdog = thread::spawn(move || {
        let late = watched.recv_timeout(limits.time) == Err(RecvTimeoutError::Timeout);
        // SAFETY: a plain system call, aimed at the group we made.
        unsafe { libc::killpg(pid, libc::SIGKILL) };
        late
    });
    let (status, usage) = reap(pid)?;
    let wall = start.elapsed();
    drop(finished);
    let late = watchdog.join().expect("the watchdog does not panic");

    Ok(Finished {
        ending: if late { Ending::TimedOut } else { Ending::Exited(status) },
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
        wall,
        cpu: duration(usage.ru_utime) + duration(usage.ru_stime),
        peak_bytes: usage.ru_maxrss as u64 * 1024,
    })
}

fn limit_address_space(bytes: u64) -> io::Result<()> {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: `limit` outlives the call.
    if unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn reap(pid: libc::pid_t) -> io::Result<(ExitStatus, libc::rusage)> {
    let (mut status, mut usage) = (0, MaybeUninit::uninit());
    // SAFETY: both pointers are writable, and success fills `usage`.
    unsafe {
        if libc::wait4(pid, &mut status, 0, usage.as_mut_ptr()) < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok((ExitStatus::from_raw(status), usage.assume_init()))
    }
}

fn duration(time: libc::timeval) -> Duration {
    Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)
}

fn contents(mut file: std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_a_late_child_wrote() {
        let limits = Limits { time: Duration::from_millis(500), memory: None };
        let finished = run(Command::new("sh").args(["-c", "echo early; sleep 60"]), limits).unwrap();
        assert_eq!((finished.ending, finished.stdout.as_str()), (Ending::TimedOut, "early\n"));
    }
}
