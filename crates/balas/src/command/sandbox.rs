//! `--sandbox` and the limits.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use balas::{Bytes, Error, Exception, Limits, Stream, Vm};
use bstr::ByteSlice;

use crate::Refusal;
use crate::options::{Action, Options};
use crate::script::Script;

/// The status of a program that a limit has stopped, as for `timeout`.
const HALTED: u8 = 124;

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Confinement {
    pub sandbox: bool,
    pub limits: Limits,
}

impl Confinement {
    /// Takes in `--max-memory`, `--max-time` or `--max-steps`.
    pub fn set_limit(&mut self, name: &str, text: &str) -> Result<(), String> {
        let wrong = |wanted| format!("--{name} takes {wanted}, not '{text}'");
        match name {
            "max-memory" => self.limits.memory = Some(size(text).ok_or_else(|| wrong("a size such as 64M"))?),
            "max-steps" => self.limits.steps = Some(text.parse().map_err(|_| wrong("a whole number"))?),
            _ => {
                let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                self.limits.time = Some(time.ok_or_else(|| wrong("a number of seconds"))?);
            }
        }
        Ok(())
    }
}

fn size(text: &str) -> Option<usize> {
    let mut units = [('k', 10), ('m', 20), ('g', 30)].into_iter();
    let text = text.to_ascii_lowercase();
    let (digits, shift) = units.find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift))).unwrap_or((&text, 0));
    digits.parse::<usize>().ok()?.checked_mul(1 << shift)
}

/// Reports what stopped a program, other than an exception.
pub fn stopped(error: &Error) -> ExitCode {
    _ = writeln!(io::stderr(), "balas: {error}");
    if let Error::Halted(_) = error { HALTED.into() } else { ExitCode::FAILURE }
}

pub fn run(options: Options, script: Script) -> Result<ExitCode, Refusal> {
    if options.action != Action::Run
        || !options.requires.is_empty()
        || options.switches.contains(['n', 'p', 'a', 'l', 's'])
    {
        return Err("--sandbox only runs a script, without -r, -n, -p, -a, -l or -s".to_owned().into());
    }
    if script.is_bytecode() {
        return Err(Refusal(format!("a sandbox cannot run bytecode -- {}", script.name.as_bstr()), "SecurityError"));
    }
    let output = Rc::new(RefCell::new(BufWriter::new(io::stdout())));
    let (buffer, is_watched) = (output.clone(), io::stdout().is_terminal());
    let builder = Vm::builder().limits(options.confinement.limits).output(move |stream, bytes| {
        let mut buffer = buffer.borrow_mut();
        let written = match stream {
            Stream::Output => buffer.write_all(bytes).and_then(|()| if is_watched { buffer.flush() } else { Ok(()) }),
            Stream::Error => buffer.flush().and_then(|()| io::stderr().write_all(bytes)),
        };
        written.unwrap_or_else(|error| fail_to_write(error));
    });
    #[cfg(feature = "jit")]
    let builder = builder.jit(!options.disable_jit);
    // The process ends sooner than the VM could be taken apart.
    let (vm, name) = (std::mem::ManuallyDrop::new(builder.build()), script.name.to_str_lossy());
    let arguments =
        options.arguments.iter().map(|word| word.to_str().map_or(vm.value(Bytes(word)), |text| vm.value(text)));
    let result = arguments
        .collect::<Result<Vec<_>, _>>()
        .and_then(|arguments| vm.set_constant("ARGV", arguments))
        .and_then(|()| vm.set_global("$0", &*name))
        .and_then(|()| vm.eval_file(&script.text[script.start..], &name));
    let status = match &result {
        Ok(()) => Some(0),
        Err(error) => error.exception().and_then(|exception| exit_status(&vm, exception)),
    };
    output.borrow_mut().flush().unwrap_or_else(|error| fail_to_write(error));
    Ok(match (status, result) {
        (None, Err(Error::Exception(exception))) => report(&exception, &name),
        (None, Err(error)) => stopped(&error),
        (status, _) => ExitCode::from(status.unwrap_or(0) as u8),
    })
}

fn fail_to_write(error: io::Error) -> ! {
    if error.kind() != io::ErrorKind::BrokenPipe {
        _ = writeln!(io::stderr(), "balas: cannot write: {}", balas_os::error::describe(&error));
    }
    std::process::exit(1)
}

fn exit_status(vm: &Vm, exception: &Exception) -> Option<i32> {
    let object = vm.exception_object(exception).filter(|_| exception.class == "SystemExit")?;
    vm.call(object, "status", ()).ok()
}

fn report(Exception { class, message, backtrace, .. }: &Exception, script: &str) -> ExitCode {
    let (place, callers) = backtrace.split_first().map_or((script, &[][..]), |(place, callers)| (place, callers));
    let callers: String = callers.iter().map(|caller| format!("\tfrom {caller}\n")).collect();
    _ = write!(io::stderr(), "{place}: {message} ({class})\n{callers}");
    ExitCode::FAILURE
}
