//! Starting, awaiting and ending processes. The pty extension uses CRuby's private functions for the first.

use std::io::{Read, Write};

use balas_os::error::OrRaise;
use balas_os::process::process_fork;

use crate::prelude::*;

type Child = unsafe extern "C" fn(Word, *mut c_char, usize) -> c_int;

/// Runs `child` in a new process, where it returns only if it could not start a program. Gives the process's ID,
/// or -1 with the child's `errno`.
unsafe fn fork(vm: &mut Vm, child: Child, data: Word, message: *mut c_char, room: usize) -> Result<libc::pid_t> {
    let (mut reader, mut writer) = std::io::pipe().or_raise(vm)?;
    let (invocation, pid) = (invocation(), process_fork(vm)?);
    if pid == 0 {
        // SAFETY: the three came with the function.
        _ = ask_c(vm, invocation, || unsafe { child(data, message, room) });
        _ = writer.write_all(&errno().to_ne_bytes());
        // SAFETY: it only ends the child.
        unsafe { libc::_exit(127) }
    }
    drop(writer);
    let mut error = [0; _];
    if reader.read_exact(&mut error).is_err() {
        return Ok(pid);
    }
    // SAFETY: it may be given no place for the status.
    unsafe { libc::waitpid(pid, std::ptr::null_mut(), 0) };
    set_errno(c_int::from_ne_bytes(error));
    Ok(-1)
}

/// A failed system call's result as C has it: -1, with the reason in `errno`.
fn or_errno(vm: &mut Vm, result: Result<Value>) -> Result<c_int> {
    match vm.rescue(result, Builtin::SystemCallError)? {
        Ok(result) => vm.convert(result),
        Err(error) => vm.call(error, "errno", &[]).and_then(|number| vm.convert(number)).map(set_errno).map(|()| -1),
    }
}

pure! {
    /// A `struct rb_execarg` is the Runtime::Command itself.
    fn rb_execarg_get(command: Value) -> Value {
        command
    }

    /// A command opens the files of its redirections as it starts.
    fn rb_execarg_parent_start(_command: Value) {}

    fn rb_execarg_parent_end(_command: Value) {}
}

api! {
    fn rb_fork_async_signal_safe(
        vm, state: Out<c_int>, child: Child, data: Word, _descriptors: Value, message: *mut c_char, room: usize,
    ) -> libc::pid_t {
        state.set(0);
        fork(vm, child, data, message, room)
    }

    fn rb_exec_async_signal_safe(vm, command: Value) -> c_int {
        let result = vm.call(command, "exec", &[]);
        or_errno(vm, result)
    }

    fn rb_execarg_new(vm, count: Count, values: Values) -> Value {
        let (class, words) = (vm.class("Runtime::Command"), Array::from_slice(vm, values.take(count)));
        vm.instantiate(class, Args::new(&[words.into()]), None)
    }

    fn rb_spawn(vm, count: Count, values: Values) -> libc::pid_t {
        let result = core_method!("Process.spawn").call(vm, values.take(count));
        or_errno(vm, result)
    }

    fn rb_waitpid(vm, pid: libc::pid_t, status: Out<c_int>, flags: c_int) -> libc::pid_t {
        let waited = core_method!("Process.wait").call(vm, &[pid, flags].map(|number| Value::small(number.into())));
        let pid = or_errno(vm, waited.map(|pid| pid.non_nil().unwrap_or(Value::small(0))))?;
        if pid > 0 {
            status.set(vm.call(balas_os::thread::current(vm).last_status, "to_i", &[]).and_then(|bits| vm.convert(bits))?);
        }
        Ok(pid)
    }

    fn rb_syswait(_, pid: libc::pid_t) -> libc::pid_t {
        Ok(rb_waitpid(pid, Out::UNWANTED, 0))
    }

    fn ruby_unsetenv(_, name: Text) {
        ruby_setenv(name, Text::NULL);
        Ok(())
    }

    fn ruby_signal_name(vm, number: c_int) -> Text {
        let Nilable(name) = core_method!("Signal.signame").ask::<Nilable<Str>>(vm, &[Value::small(number.into())])?;
        Ok(name.map_or(Text::NULL, |name| crate::symbols::lasting(vm, name.bytes())))
    }
}

forward! {
    rb_last_status_get() = "Process.last_status";
    rb_last_status_set(bits: c_int, pid: libc::pid_t);
    rb_detach_process(pid: libc::pid_t) = "Process.detach";
    rb_process_status_wait(pid: libc::pid_t, flags: c_int) = "Process::Status.wait";
    rb_proc_times() = "Process.times";
    rb_exit(status: c_int) = "Kernel.exit";
    rb_f_exit(count: Count, values: Values) = "Kernel.exit";
    rb_f_abort(count: Count, values: Values) = "Kernel.abort";
    rb_f_exec(count: Count, values: Values) = "Kernel.exec";
    rb_f_kill(count: Count, values: Values) = "Process.kill";
    ruby_setenv(name: Text, value: Text);
}
