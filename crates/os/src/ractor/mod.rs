//! Keeping Ractors apart. Each is a group of threads under the VM's one lock.

use balas_core::ractor::is_shareable;
use balas_vm::guard::SharedAccess;
use balas_vm::*;

use crate::thread::{self, Thread};

/// The globals that belong to a frame, a thread or a Ractor, or that only hold settings.
const OPEN_GLOBALS: &str =
    "$stdin $stdout $stderr $> $VERBOSE $-v $-w $-W $DEBUG $-d $/ $-0 $-a $-l $-p $~ $_ $& $` $' $+ $! $@ $? $$";

fn guard(vm: &mut Vm, access: SharedAccess) -> Result<bool> {
    let is_open = match access {
        _ if vm.frames().ruby().next().is_none_or(|frame| frame.code.unit.is_core()) => true,
        SharedAccess::ReadConstant { value, .. } | SharedAccess::SetConstant(value) => is_shareable(vm, value)?,
        SharedAccess::Global(name) => OPEN_GLOBALS.split(' ').any(|open| open.as_bytes() == vm.symbols.text(name)),
        SharedAccess::ClassVariable(..) | SharedAccess::SetModuleField => false,
    };
    if is_open || thread::current(vm).ractor.is_nil() {
        return Ok(is_open);
    }
    let message = match access {
        SharedAccess::ReadConstant { owner, name, .. } => {
            let (owner, name) = (vm.module_name(owner), vm.name_text(name));
            format!("can not access non-shareable objects in constant {owner}::{name} by non-main Ractor.")
        }
        SharedAccess::SetConstant(_) => "can not set constants with non-shareable objects by non-main Ractors".into(),
        SharedAccess::Global(name) => {
            format!("can not access global variable {} from non-main Ractor", vm.name_text(name))
        }
        SharedAccess::ClassVariable(module, name) => {
            let (module, name) = (vm.module_name(module), vm.name_text(name));
            format!("can not access class variables from non-main Ractors ({name} from {module})")
        }
        SharedAccess::SetModuleField => "can not set instance variables of classes/modules by non-main Ractors".into(),
    };
    Err(vm.error("Ractor::IsolationError", message))
}

/// Turns the checks on or off, as the second Ractor starts or the last but one ends.
#[primitive]
fn ractors_apart(vm: &mut Vm, apart: bool) {
    if apart != vm.is_guarded() {
        vm.set_guard(apart.then_some(guard));
    }
}

/// Nil in the main Ractor.
#[primitive(leaf)]
fn thread_ractor(thread: Thread) -> Value {
    thread.ractor
}

/// Runs the block as a thread of `ractor`, so that the threads it starts are that Ractor's.
#[primitive]
fn on_behalf_of(vm: &mut Vm, ractor: Value, block: Proc) -> Result<Value> {
    let thread = thread::current(vm);
    let own = std::mem::replace(&mut thread.edit(vm).ractor, ractor);
    let result = vm.call_proc(block, Args::NONE, None);
    thread.edit(vm).ractor = own;
    result
}
