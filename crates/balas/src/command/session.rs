//! Applying the command line to a new VM, and running the script in it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use balas::vm::*;
use balas_bytecode::{CompileRequest, UnitKind};
use balas_os::program::{self, Program};
use balas_os::{load, text};
use bstr::ByteSlice;

use crate::bytecode;
use crate::options::{Action, Category, Options, Prelude, Verbosity};
use crate::script::{Origin, Script};

pub fn run(vm: &mut Vm, mut options: Options, script: Script) -> Result<()> {
    set_encodings(vm, &options)?;
    set_separators(vm, &options)?;
    set_warnings(vm, &options)?;
    set_arguments(vm, &mut options, &script)?;
    start_prelude(vm, options.prelude)?;
    if options.has('n') || options.has('p') {
        call_runtime(vm, "add_line_editing", &[])?;
    }
    for feature in &options.requires {
        let feature = string(vm, feature);
        vm.call(vm.main(), Name::REQUIRE, &[feature])?;
    }

    let locale = (script.origin != Origin::File).then(|| text::locale().name());
    let request = CompileRequest {
        encoding: options.source_encoding.as_deref().or(locale).unwrap_or("UTF-8"),
        first_line: 1 + script.text[..script.start].lines().count() as i32,
        switches: &options.switches.replace('x', "").replace('p', "np"),
        ..load::request(vm, UnitKind::Main, &script.name, &script.text[script.start..])
    };
    let compiled = if script.is_bytecode() { bytecode::read(vm, &script) } else { vm.compile(&request) }?;
    let report = match options.action {
        Action::Compile => return bytecode::write(vm, &compiled, &script, &options.bytecode_path),
        Action::CheckSyntax => "Syntax OK".into(),
        Action::DumpInstructions => balas_core::ruby_vm::disassemble(vm, &compiled.unit),
        _ => {
            if let Some(offset) = compiled.data_offset.filter(|_| script.origin != Origin::Inline) {
                define_data(vm, &script, script.start + offset)?;
            }
            let real_path =
                (script.origin == Origin::File).then(|| load::real_path(vm, OsStr::from_bytes(&script.name).as_ref()));
            let env = vm.file_env(compiled.unit, real_path.flatten());
            program::enter_main(vm, env);
            return vm.run_in(env).map(drop);
        }
    };
    let report = Str::utf8(vm, &report);
    vm.call(vm.main(), "puts", &[report.into()]).map(drop)
}

fn start_prelude(vm: &mut Vm, prelude: Prelude) -> Result<()> {
    if prelude.gems == Some(false) || vm.state::<load::Settings>().stdlib.is_none() {
        return Ok(());
    }
    let wanted = [prelude.error_highlight, prelude.did_you_mean, prelude.syntax_suggest];
    call_runtime(vm, "start_prelude", &wanted.map(|on| (on != Some(false)).into()))
}

fn call_runtime(vm: &mut Vm, name: &str, arguments: &[Value]) -> Result<()> {
    let runtime = vm.class(Builtin::Runtime);
    vm.call(runtime.into(), name, arguments).map(drop)
}

fn string(vm: &mut Vm, bytes: &[u8]) -> Value {
    text::from_system(vm, OsStr::from_bytes(bytes)).into()
}

fn set_global(vm: &mut Vm, name: &str, value: Value) -> Result<()> {
    vm.global(name).write(vm, value)
}

fn set_encodings(vm: &mut Vm, options: &Options) -> Result<()> {
    let encodings = vm.encodings().edit(vm);
    (encodings.locale, encodings.external) = (text::locale(), text::locale());
    for (setter, name) in
        [("default_external=", &options.external_encoding), ("default_internal=", &options.internal_encoding)]
    {
        let Some(name) = name else { continue };
        if Encoding::find(name.as_bytes()).is_none() {
            return Err(vm.error(Builtin::RuntimeError, format!("unknown encoding name - {name}")));
        }
        let (class, name) = (vm.class(Builtin::Encoding), Str::utf8(vm, name));
        vm.call(class.into(), setter, &[name.into()])?;
    }
    Ok(())
}

fn set_separators(vm: &mut Vm, options: &Options) -> Result<()> {
    if let Some(separator) = &options.record_separator {
        let separator = separator.as_ref().map(|bytes| string(vm, bytes));
        set_global(vm, "$/", separator.into())?;
    }
    if let Some(ending) = &options.line_ending {
        let ending = ending.as_ref().map(|bytes| string(vm, bytes));
        set_global(vm, "$\\", ending.into())?;
    }
    if let Some(pattern) = &options.field_separator {
        let (class, source) = (vm.class(Builtin::Regexp), string(vm, pattern));
        let pattern = vm.call(class.into(), Name::NEW, &[source])?;
        set_global(vm, "$;", pattern)?;
    }
    if let Some(suffix) = &options.in_place {
        let suffix = string(vm, suffix);
        set_global(vm, "$-i", suffix)?;
    }
    Ok(())
}

fn set_warnings(vm: &mut Vm, options: &Options) -> Result<()> {
    let warnings = &mut vm.warnings;
    warnings.verbose = match options.verbosity {
        Some(Verbosity::Silent) => None,
        level => Some(level == Some(Verbosity::Verbose)),
    };
    for &(category, on) in &options.warnings {
        match category {
            Category::Deprecated => warnings.deprecated = on,
            Category::Experimental => warnings.experimental = on,
            Category::Performance => warnings.performance = on,
            Category::StrictUnusedBlock => warnings.strict_unused_block = on,
        }
    }
    vm.locate_literals = options.locate_literals;
    if options.has('d') {
        set_global(vm, "$DEBUG", Value::TRUE)?;
    }
    if let Some(limit) = options.backtrace_limit {
        call_runtime(vm, "backtrace_limit=", &[Value::small(limit.into())])?;
    }
    options.complaints.iter().try_for_each(|complaint| vm.warn(complaint))
}

fn set_arguments(vm: &mut Vm, options: &mut Options, script: &Script) -> Result<()> {
    let name = text::from_system(vm, OsStr::from_bytes(&script.name));
    let original = vm.frozen_string(name.bytes(), name.encoding());
    let program = vm.state::<Program>().edit(vm);
    (program.name, program.script, program.switches) = (Some(name), Some(original), options.switches.clone());

    while options.has('s')
        && let Some(switch) = options.arguments.pop_front_if(|word| word.len() > 1 && word[0] == b'-')
    {
        let (name, value) = match switch[1..].split_once_str("=") {
            _ if switch == b"--" => break,
            Some((name, value)) => (name, string(vm, value)),
            None => (&switch[1..], Value::TRUE),
        };
        set_global(vm, &format!("${}", name.to_str_lossy().replace('-', "_")), value)?;
    }
    if !options.arguments.is_empty() {
        let argv = vm.global("$*").read(vm)?;
        let argv: Array = vm.convert(argv)?;
        for argument in &options.arguments {
            let argument = string(vm, argument);
            argv.push(vm, argument);
        }
    }
    Ok(())
}

/// Sets `DATA` to the script, positioned after `__END__`.
fn define_data(vm: &mut Vm, script: &Script, offset: usize) -> Result<()> {
    let data = if script.origin == Origin::Stdin {
        let (stdin, rest) = (vm.global("$stdin").read(vm)?, string(vm, &script.text[offset..]));
        vm.call(stdin, "ungetbyte", &[rest]).map(|_| stdin)?
    } else {
        let (class, name) = (vm.class("File"), string(vm, &script.name));
        let file = vm.call(class.into(), Name::NEW, &[name])?;
        vm.call(file, "seek", &[Value::small(offset as i64)]).map(|_| file)?
    };
    vm.set_constant(vm.essential(Builtin::Object), "DATA", data)
}
