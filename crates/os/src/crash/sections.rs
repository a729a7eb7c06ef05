//! What a crash report says.

use super::output::Output;
use crate::sys::signal::{Action, alarm};
use balas_vm::exec::backtrace::Location;
use balas_vm::{Str, Vm};
use std::fmt::{self, Write};

pub struct Crash<'a> {
    pub vm: Option<&'a Vm>,
    pub message: fmt::Arguments<'a>,
    /// The instruction that a signal interrupted, or zero.
    pub address: usize,
    pub version: &'a str,
}

pub const ALL: [fn(&Crash, &mut Output) -> fmt::Result; 6] =
    [place, headline, control_frames, ruby_backtrace, native_backtrace, features];
/// Runaway recursion would otherwise bury the rest.
const MAX_FRAMES: usize = 200;

impl Crash<'_> {
    /// Visits every frame, innermost first. A method written in Rust has no place.
    fn frames(&self, mut visit: impl FnMut(&Vm, Location)) {
        self.vm.inspect(|vm| vm.visit_interrupted_frames(self.address, MAX_FRAMES, |frame| visit(vm, frame)));
    }

    /// The first frame of the program's own code, from the `skip`th frame on.
    fn caller(&self, mut skip: usize) -> Option<Location> {
        let mut found = None;
        self.frames(|_, frame| match skip.checked_sub(1) {
            Some(fewer) => skip = fewer,
            None => {
                found = found.or(Some(frame).filter(|frame| frame.place.is_some_and(|(code, _)| !code.unit.is_core())))
            }
        });
        found
    }
}

fn place(crash: &Crash, out: &mut Output) -> fmt::Result {
    match crash.vm.zip(crash.caller(0)).and_then(|(vm, caller)| Some((vm.name_text(caller.file()?), caller.line()))) {
        Some((file, line)) => write!(out, "{file}:{line}: "),
        None => out.write_str("balas: "),
    }
}

fn headline(crash: &Crash, out: &mut Output) -> fmt::Result {
    writeln!(out, "[BUG] {}\n{}\n", crash.message, crash.version)
}

fn heading(out: &mut Output, title: &str) -> fmt::Result {
    writeln!(out, "-- {title} {:-<1$}", "", 72 - title.len())
}

fn control_frames(crash: &Crash, out: &mut Output) -> fmt::Result {
    heading(out, "Control frame information")?;
    crash.frames(|vm, frame| {
        _ = match frame.place {
            Some((code, pc)) => {
                writeln!(out, "p:{pc:04} {:<14} {}", code.unit.insns[pc as usize].mnemonic(), frame.display(vm))
            }
            None => writeln!(out, "p:---- {:<14} {}", "native", frame.display(vm)),
        }
    });
    writeln!(out)
}

fn ruby_backtrace(crash: &Crash, out: &mut Output) -> fmt::Result {
    heading(out, "Ruby level backtrace information")?;
    let mut depth = 0;
    crash.frames(|vm, frame| {
        let is_core = frame.place.is_none_or(|(code, _)| code.unit.is_core());
        if !is_core || frame.method.is_some() && frame.place.is_none_or(|(code, _)| !code.unit.is_nested()) {
            let place = if is_core { crash.caller(depth).and_then(|caller| caller.place) } else { frame.place };
            _ = writeln!(out, "{}", Location { place, is_core, ..frame }.display(vm));
        }
        depth += 1;
    });
    writeln!(out)
}

fn native_backtrace(_: &Crash, out: &mut Output) -> fmt::Result {
    heading(out, "Native backtrace information")?;
    // This allocates, and would wait for ever on a lock that the fault left held. The alarm ends the process.
    _ = Action::SYSTEM.install(libc::SIGALRM, 0);
    alarm(30);
    writeln!(out, "{}", std::backtrace::Backtrace::force_capture())
}

fn features(crash: &Crash, out: &mut Output) -> fmt::Result {
    heading(out, "Loaded features")?;
    let features = crash.vm.and_then(crate::load::features_so_far).into_iter().flat_map(|features| features.iter());
    features.filter_map(|feature| feature.cast::<Str>()).try_for_each(|feature| writeln!(out, "{}", feature.lossy()))
}
