//! Crashes a child process in each way that a bug could, and reads the report.

use balas_vm::module::method::Foreign;
use balas_vm::{Body, Builtin, MethodData, Value, Visibility};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

const SIGABRT: i32 = 6;

fn balas(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_balas"));
    command.args(arguments).env_remove("RUBY_CRASH_REPORT");
    command
}

/// Checks what every report has, and returns it.
fn report_of(output: Output) -> String {
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.signal(), Some(SIGABRT), "{report}");
    for part in
        ["[BUG]", "balas ", "Control frame information", "Ruby level backtrace", "Native backtrace", "Loaded features"]
    {
        assert!(report.contains(part), "no {part} in {report}");
    }
    report
}

fn signals_itself(signal: &str) -> String {
    format!("def fault\n  Process.kill(:{signal}, $$)\n  sleep 5\nend\nrequire 'rbconfig'\n[1].each {{ fault }}")
}

#[test]
fn each_signal_names_the_ruby_line() {
    for (signal, message) in
        [("SEGV", "Segmentation fault"), ("BUS", "Bus Error"), ("ILL", "Illegal instruction"), ("ABRT", "Aborted")]
    {
        let report = report_of(balas(&["-e", &signals_itself(signal)]).output().unwrap());
        assert!(report.starts_with(&format!("-e:2: [BUG] {message}")), "{report}");
        assert!(
            report.contains("-e:2:in 'Object#fault'\n-e:6:in 'block in <main>'\n-e:6:in 'Array#each'\n"),
            "{report}"
        );
        assert!(report.contains("rbconfig.rb"), "{report}");
    }
}

#[cfg(feature = "jit")]
#[test]
fn a_signal_in_compiled_code_names_its_line() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let program =
        "def spin(n)\n  n -= 1 while n != 0\nend\n3_000.times { spin(5_000) }\nputs :hot\n$stdout.flush\nspin(-1)";
    let mut child = balas(&["-e", program]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(balas(&["-e", &format!("Process.kill(:SEGV, {})", child.id())]).status().unwrap().success());
    let report = report_of(child.wait_with_output().unwrap());
    assert!(report.starts_with("-e:2: [BUG] Segmentation fault") && report.contains("-e:7:in '<main>'"), "{report}");
}

#[test]
fn a_template_names_a_file_or_a_command() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    for (template, name) in [("report%055%f%%", "report--e%"), ("|dd status=none of=piped-%e", "piped-balas")] {
        _ = std::fs::remove_file(folder.join(name));
        let output = balas(&["-e", &signals_itself("SEGV")])
            .env("RUBY_CRASH_REPORT", template)
            .current_dir(folder)
            .output()
            .unwrap();
        assert!(output.stderr.is_empty());
        report_of(Output { stderr: std::fs::read(folder.join(name)).unwrap(), ..output });
    }
}

/// Runs again in a child process, where Ruby code calls a method that panics.
#[test]
fn a_panic_names_the_ruby_line() {
    let Ok(fault) = std::env::var("BALAS_TEST_FAULT") else {
        let crash = |fault| {
            let mut child = Command::new(std::env::current_exe().unwrap());
            report_of(
                child.args(["--exact", "a_panic_names_the_ruby_line"]).env("BALAS_TEST_FAULT", fault).output().unwrap(),
            )
        };
        let in_ruby = crash("in Ruby");
        assert!(in_ruby.lines().next().is_some_and(|line| line.contains(":3: [BUG] an invariant failed")), "{in_ruby}");
        assert!(crash("with no frame").starts_with("balas: [BUG] no frame"));
        assert!(crash("twice").contains("(another fault: Segmentation fault"));
        return;
    };
    let ruby = balas::Vm::builder().os(balas::Options::default()).build();
    // SAFETY: none, since this test is meant to crash.
    let vm = unsafe { ruby.insides() };
    balas_os::crash::install(vm, None, b"test");
    assert!(fault != "with no frame", "no frame");
    if fault == "twice" {
        vm.running.link = std::ptr::dangling();
        panic!("the frames are damaged");
    }
    let call = |_: &mut balas_vm::Vm, _, _, _: balas_vm::Args, _| panic!("an invariant failed");
    let body = Body::Foreign(Foreign { call, function: std::ptr::null(), data: Value::NIL, arity: 0 });
    let (object, name) = (vm.class(Builtin::Object), vm.intern("fault"));
    vm.add_method(MethodData::new(object, name, body, Visibility::Public));
    ruby.eval::<()>("1\n2\nfault").unwrap();
}
