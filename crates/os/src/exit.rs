//! The end of a program: its `at_exit` blocks, its other threads, its last words and its status.

use balas_vm::*;

use crate::{io, signal, sys, thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Status(i32),
    Signal(i32),
}

impl Ending {
    pub fn exit(self) -> ! {
        std::process::exit(match self {
            Ending::Status(status) => status,
            Ending::Signal(number) => {
                signal::die_of(number);
                1
            }
        })
    }
}

#[derive(Default)]
struct Hooks {
    blocks: Vec<Proc>,
    trap: Option<Proc>,
}

impl Record for Hooks {
    const NAME: &'static str = "exit hooks";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.blocks);
        marker.mark(self.trap);
    }
}

#[method(Kernel, "at_exit", module_function)]
#[method(Runtime, "at_end", singleton)]
fn at_exit(vm: &mut Vm, block: Block) -> Result<Proc> {
    let block = block.ok_or_else(|| vm.error(Builtin::ArgumentError, "called without a block"))?;
    vm.state::<Hooks>().edit(vm).blocks.push(block);
    Ok(block)
}

#[primitive]
fn exit_trap(vm: &mut Vm, handler: Nilable<Proc>) {
    vm.state::<Hooks>().edit(vm).trap = handler.0;
}

/// Winds down a program that ended with `result`.
pub fn finish(vm: &mut Vm, result: Result<()>) -> Ending {
    let result = crate::scheduler::finish(vm, result);
    let error = exception(vm, result);
    let (mut last, hooks) = (error, vm.state::<Hooks>());
    while let Some(hook) = hooks.edit(vm).trap.take().or_else(|| hooks.edit(vm).blocks.pop()) {
        vm.running.error = last.into();
        let result = vm.call_proc(hook, Args::NONE, None);
        last = exception(vm, result).inspect(|&late| report(vm, late)).or(last);
    }
    vm.running.error = Value::NIL;
    let result = thread::end_others(vm).and_then(|()| balas_core::object_space::finalizers::run_all(vm));
    last = last.or(exception(vm, result));
    error.inspect(|&error| report(vm, error));
    let ending = last.map_or(Ending::Status(0), |last| ending_for(vm, last));
    if let Some(tier) = vm.tier.clone() {
        tier.finish(vm);
    }
    let freed = vm.free_foreign_objects();
    exception(vm, freed);
    io::flush_all(vm);
    ending
}

fn exception<T>(vm: &mut Vm, result: Result<T>) -> Option<Value> {
    result.err().map(|unwind| vm.catch(unwind)).filter(|caught| caught.shape().is_visible())
}

fn is_a(vm: &mut Vm, error: Value, class: Builtin) -> bool {
    let class = vm.class(class);
    vm.is_a(error, class)
}

fn ending_for(vm: &mut Vm, error: Value) -> Ending {
    let ask = |vm: &mut Vm, name| {
        let answer = vm.call(error, name, &[]).and_then(|number| vm.convert(number));
        answer.map_err(|unwind| vm.catch(unwind)).unwrap_or(1)
    };
    if is_a(vm, error, Builtin::SystemExit) {
        Ending::Status(ask(vm, "status"))
    } else if is_a(vm, error, Builtin::SignalException) {
        Ending::Signal(ask(vm, "signo"))
    } else if io::is_closed_output(vm, error) {
        Ending::Signal(libc::SIGPIPE)
    } else {
        Ending::Status(1)
    }
}

/// Prints an exception that nothing rescued.
fn report(vm: &mut Vm, error: Value) {
    let plain_signal = vm.class_of(error) == vm.class(Builtin::SignalException);
    if is_a(vm, error, Builtin::SystemExit) || plain_signal || io::is_closed_output(vm, error) {
        return;
    }
    let printed = vm.call(error, "full_message", &[]).and_then(|text| {
        let (text, stream) = (vm.convert::<Str>(text)?, vm.global("$stderr").read(vm)?);
        if !text.bytes().ends_with(b"\n") {
            text.extend(vm, b"\n");
        }
        vm.call(stream, Name::WRITE, &[text.into()])
    });
    if exception(vm, printed).is_some() {
        report_plainly(vm, error);
    }
}

/// The report for when Ruby code cannot make or print one.
fn report_plainly(vm: &mut Vm, error: Value) {
    let message = vm.field(error, Name::MESSAGE).and_then(Value::cast::<Str>).map(Str::lossy).unwrap_or_default();
    let mut text = format!("{message} ({})\n", vm.class_name_of(error));
    if let Some(backtrace) = vm.field(error, Name::LOCATIONS).and_then(Value::cast::<Gc<exec::backtrace::Backtrace>>) {
        text.extend(backtrace.0.iter().map(|location| format!("\tfrom {}\n", location.render(vm))));
    }
    _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
}

#[method(Kernel, "exit!", module_function)]
fn exit_now(vm: &mut Vm, status: Option<Value>) -> Result<()> {
    let status = match status {
        None | Some(Value::FALSE) => 1,
        Some(Value::TRUE) => 0,
        Some(status) => vm.convert(status)?,
    };
    sys::process::_exit(status)
}

/// Runs the block of `fork` as the child's whole program.
#[primitive]
fn process_finish_with(vm: &mut Vm, body: Proc) {
    let result = vm.call_proc(body, Args::NONE, None);
    finish(vm, result.map(drop)).exit()
}
