//! The main program: its name, its switches and its top-level binding.

use balas_core::binding::{self, Binding};
use balas_vm::*;

use crate::error::OrRaise;
use crate::sys;
use crate::text::{self, CText};

#[derive(Default)]
pub struct Program {
    /// `$0`.
    pub name: Option<Str>,
    /// What `$0` was at first.
    pub script: Option<Str>,
    /// The letters of the command line's switches.
    pub switches: String,
    /// The locals of the main script.
    env: Option<Env>,
    binding: Option<Binding>,
    debug: Option<Value>,
}

impl Record for Program {
    const NAME: &'static str = "program";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.name, self.script]);
        marker.mark(self.env);
        marker.mark(self.binding);
        marker.mark(self.debug);
    }
}

#[method(Globals, "$0" | "$PROGRAM_NAME")]
fn name(vm: &mut Vm) -> Option<Str> {
    vm.state::<Program>().name
}

#[method(Globals, "$0=" | "$PROGRAM_NAME=")]
fn set_name(vm: &mut Vm, name: Str) -> Result<()> {
    set_title(vm, name)?;
    vm.state::<Program>().edit(vm).name = Some(name.copy(vm));
    Ok(())
}

#[method(Process, "setproctitle", module_function)]
fn set_title(vm: &mut Vm, title: Str) -> Result<Str> {
    let CText(text) = vm.convert(title.into())?;
    // Only the command names a script, and it has long since copied its arguments.
    if vm.state::<Program>().script.is_some() {
        sys::environment::set_title(&text);
    }
    Ok(title)
}

#[method(Process, "argv0", module_function)]
fn script(vm: &mut Vm) -> Option<Str> {
    vm.state::<Program>().script
}

#[primitive]
fn process_executable(vm: &mut Vm) -> Result<Str> {
    std::env::current_exe().or_raise(vm).map(|path| text::from_system(vm, path))
}

#[method(Globals, "$-a")]
fn splits_lines(vm: &mut Vm) -> bool {
    vm.state::<Program>().switches.contains('a')
}

#[method(Globals, "$-l")]
fn ends_lines(vm: &mut Vm) -> bool {
    vm.state::<Program>().switches.contains('l')
}

#[method(Globals, "$-p")]
fn prints_lines(vm: &mut Vm) -> bool {
    vm.state::<Program>().switches.contains('p')
}

#[method(Globals, "$DEBUG" | "$-d")]
fn debug(vm: &mut Vm) -> Value {
    vm.state::<Program>().debug.unwrap_or(Value::FALSE)
}

#[method(Globals, "$DEBUG=" | "$-d=")]
fn set_debug(vm: &mut Vm, on: Value) -> Result<()> {
    let was_on = vm.state::<Program>().edit(vm).debug.replace(on).is_some_and(Value::is_truthy);
    if was_on != on.is_truthy() {
        let runtime = vm.class(Builtin::Runtime);
        vm.call(runtime.into(), "report_raises", &[on])?;
    }
    Ok(())
}

/// Makes `env` what `TOPLEVEL_BINDING` sees, even if a file that `-r` loaded has already asked for it.
pub fn enter_main(vm: &mut Vm, env: Env) {
    let program = vm.state::<Program>();
    program.edit(vm).env = Some(env);
    if let Some(binding) = program.binding {
        binding::move_into(vm, binding, env);
    }
}

/// The binding of the main script, or an empty one if that has not started.
#[primitive]
fn toplevel_binding(vm: &mut Vm) -> Result<Binding> {
    let env = match vm.state::<Program>().env {
        Some(env) => env,
        None => {
            let request = crate::load::request(vm, balas_bytecode::UnitKind::Main, b"main", b"");
            let unit = vm.compile(&request)?.unit;
            vm.file_env(unit, None)
        }
    };
    let file = vm.intern("main");
    let binding = binding::new(vm, env, file, 0);
    Ok(*vm.state::<Program>().edit(vm).binding.insert(binding))
}
