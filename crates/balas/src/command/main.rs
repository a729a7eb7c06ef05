//! The `balas` command, which stands in for `ruby`.

mod bytecode;
mod options;
mod profile;
mod sandbox;
mod script;
mod session;

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use balas::Vm;
use balas_os::identity;

use options::{Action, Options};
use script::Script;

/// Why no Ruby code could run, and the class of exception that CRuby would name.
struct Refusal(String, &'static str);

impl Refusal {
    fn on_path(error: io::Error, path: &[u8], class: &'static str) -> Refusal {
        Refusal(format!("{} -- {}", balas_os::error::describe(&error), String::from_utf8_lossy(path)), class)
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal(message, "RuntimeError")
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|Refusal(message, class)| {
        _ = writeln!(io::stderr(), "balas: {message} ({class})");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode, Refusal> {
    let mut options = Options::parse(env::args_os().skip(1), env::var_os("RUBYOPT"))?;
    let idle = options.inline.is_none() && options.arguments.is_empty();
    let say = |text: &str| if writeln!(io::stdout(), "{text}").is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    match options.action {
        Action::Help => return Ok(say(include_str!("usage.txt").trim_end())),
        Action::Copyright => return Ok(say(identity::COPYRIGHT)),
        Action::Version => return Ok(say(&identity::description())),
        _ if options.has('v') && idle => return Ok(say(&identity::description())),
        _ if options.has('v') => _ = say(&identity::description()),
        _ if options.ignores_input && idle => return Ok(ExitCode::SUCCESS),
        _ => {}
    }
    for folder in &options.folders {
        let refusal = |_| Refusal(format!("Can't chdir to {}", String::from_utf8_lossy(folder)), "fatal");
        env::set_current_dir(OsStr::from_bytes(folder)).map_err(refusal)?;
    }
    let script = Script::read(&mut options)?;
    if options.confinement.sandbox {
        return sandbox::run(options, script);
    }

    let ruby = Vm::builder().limits(options.confinement.limits).os(ruby_options(&options)).build();
    let template = options.crash_report.clone().map(Into::into).or_else(|| env::var_os("RUBY_CRASH_REPORT"));
    // SAFETY: the command keeps to the rules of the VM's insides, and this VM has the operating system.
    let vm = || unsafe { ruby.insides() };
    balas_os::crash::install(vm(), template.map(|template| template.as_bytes().to_vec()), &script.name);
    let profile = options.profile.clone().map(|path| profile::start(vm(), path)).transpose()?;
    // SAFETY: as above.
    let ending = unsafe { ruby.run_program(|vm| session::run(vm, options, script)) };
    profile.map_or(Ok(()), |profile| profile.write(vm()))?;
    ending.map_or_else(|error| Ok(sandbox::stopped(&error)), |ending| ending.exit())
}

fn ruby_options(options: &Options) -> balas::Options {
    let given = options.load_path.iter().filter(|folder| !folder.is_empty()).map(|folder| {
        let here = env::current_dir().unwrap_or_default();
        OsStr::from_bytes(&balas_os::resolve_path(here.as_os_str().as_bytes(), folder)).to_owned()
    });
    let inherited = env::var_os("RUBYLIB").unwrap_or_default();
    balas::Options {
        load_path: given
            .chain(env::split_paths(&inherited).map(Into::into))
            .filter(|folder| !folder.is_empty())
            .collect(),
        stdlib: balas_os::load::library::find(),
        frozen_string_literal: options.frozen_string_literal,
        disable_jit: options.disable_jit,
        jit_stats: options.jit_stats,
        jit_perf: options.jit_perf,
        profiled: options.profile.is_some(),
        stress_gc: options.stress_gc,
        stress_args: options.stress_args,
        stress_jit: options.stress_jit,
    }
}
