//! The sandbox, and the limits that stop a program.

use std::process::Command;
use std::time::Duration;

use balas::{Error, Halt, Limits, Options, Vm};

const STEPS: Limits = Limits { steps: Some(100_000), memory: None, time: None };
const TIME: Limits = Limits { time: Some(Duration::from_millis(50)), memory: None, steps: None };
const MEMORY: Limits = Limits { memory: Some(8 << 20), time: None, steps: None };

/// The name and text of each program that would use up `resource`.
fn runaways(resource: &str) -> Vec<(&'static str, &'static str)> {
    let rows = include_str!("../../../tests/runaways.tsv").lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let found: Vec<_> = rows.filter(|row| row[1] == resource).map(|row| (row[0], row[2])).collect();
    assert!(!found.is_empty());
    found
}

fn assert_halts(resource: &str, limits: Limits, halt: Halt) {
    for (name, program) in runaways(resource) {
        let vm = Vm::builder().limits(limits).build();
        assert_eq!(vm.eval::<()>(program), Err(Error::Halted(halt)), "{name}");
    }
}

#[test]
fn time_runs_out() {
    assert_halts("time", TIME, Halt::Time);
}

#[test]
fn steps_run_out() {
    // The others take few steps, and long ones.
    let quick = runaways("time").into_iter().take_while(|&(name, _)| name != "sort");
    for (name, program) in quick {
        let vm = Vm::builder().limits(Limits { steps: Some(2000), ..STEPS }).build();
        assert_eq!(vm.eval::<()>(program), Err(Error::Halted(Halt::Steps)), "{name}");
    }
}

#[test]
fn memory_runs_out() {
    assert_halts("memory", MEMORY, Halt::Memory);
}

#[test]
fn garbage_does_not_count() {
    let vm = Vm::builder().limits(MEMORY).build();
    assert_eq!(vm.eval("2000.times.sum { ('x' * 100_000).size + [1].each.next }"), Ok(200_002_000));
}

#[test]
fn a_halted_vm_runs_again_and_no_handler_has_run() {
    for limits in [STEPS, TIME, MEMORY] {
        let vm = Vm::builder().limits(limits).build();
        let program = "$log = []; $kept = []; $table = { a: 1 }
            begin; raise; rescue
              begin; $table.each { loop { $kept << [1] } }; rescue Exception; $log << 1; ensure; $log << 2; end
            end";
        assert!(matches!(vm.eval::<()>(program), Err(Error::Halted(_))));
        vm.set_limits(Limits { time: None, ..limits });
        vm.eval::<()>("$kept = nil").unwrap();
        // The core library's own clean-up has ended the iteration, so a key can be added.
        assert_eq!(vm.eval::<String>("$table[:b] = 2; [$log, $!, $table.size].inspect").unwrap(), "[[], nil, 2]");
    }
}

#[test]
fn a_host_function_cannot_swallow_a_halt() {
    let vm = Vm::builder().limits(STEPS).build();
    vm.define_function("quietly", |vm, block: balas::Block| Ok(block.call::<()>(vm, ()).is_ok())).unwrap();
    assert_eq!(vm.eval::<()>("quietly { loop {} }; $after = true"), Err(Error::Halted(Halt::Steps)));
    assert_eq!(vm.global("$after"), Ok(false));
}

#[test]
fn steps_are_counted_in_code_that_was_compiled_before() {
    let vm = Vm::new();
    vm.eval::<()>("def spin(n) = (i = 0; i += 1 while i < n); 50.times { spin(1_000_000) }").unwrap();
    vm.set_limits(Limits { steps: Some(20_000_000), ..Limits::default() });
    assert_eq!(vm.eval::<()>("spin(19_000_000)"), Ok(()));
    assert_eq!(vm.eval::<()>("spin(21_000_000)"), Err(Error::Halted(Halt::Steps)));
}

#[test]
fn copying_out_is_within_the_limits() {
    let vm = Vm::builder().limits(MEMORY).build();
    assert_eq!(vm.eval::<Vec<String>>("['x' * 100_000] * 100_000"), Err(Error::Halted(Halt::Memory)));
    assert_eq!(vm.capture(|| vm.eval::<()>("loop { puts 'x' * 1000 }")).0, Err(Error::Halted(Halt::Memory)));
}

#[test]
fn what_cannot_be_interrupted_refuses_big_input() {
    let vm = Vm::new();
    for (program, class) in [
        ("3**10_000_000", "RangeError"),
        ("1 << 10_000_000", "RangeError"),
        ("n = 3; loop { n *= n }", "RangeError"),
        ("('9' * 1_000_000).to_i", "RangeError"),
        ("'1e9999999'.to_r", "RangeError"),
        ("'%.9999999f' % 1r", "RangeError"),
        ("n = 3**50_000; 2.pow(n, n)", "RangeError"),
        ("eval('1;' * 200_000)", "SyntaxError"),
        ("Regexp.new('a' * 100_000)", "RegexpError"),
    ] {
        assert_eq!(vm.eval::<()>(program).unwrap_err().exception().unwrap().class, class, "{program}");
    }
}

#[test]
fn limits_stop_a_program_that_waits() {
    for program in [
        "sleep",
        "IO.pipe.then { |reader, writer| reader.read }",
        "Thread.new { begin; sleep; ensure; sleep; end }; Thread.new { loop {} }; Queue.new.pop",
        "m = Mutex.new; m.synchronize { Thread.new { m.lock; sleep }; m.sleep }",
        "at_exit { loop {} }; loop {}",
    ] {
        let vm = Vm::builder().limits(TIME).os(Options::default()).build();
        assert_eq!(vm.eval::<()>(program), Err(Error::Halted(Halt::Time)), "{program}");
    }
}

#[test]
fn a_sandbox_has_no_way_out() {
    let vm = Vm::new();
    let constants = "File Dir IO Process Signal ENV ARGF STDIN Socket RbConfig Pathname FileTest";
    assert_eq!(vm.eval::<Vec<String>>(&format!("%w[{constants}].select {{ Object.const_defined?(it) }}")), Ok(vec![]));
    let methods = "open system spawn exec fork ` trap syscall gets test exit! at_exit sleep";
    assert_eq!(vm.eval::<Vec<String>>(&format!("%w[{methods}].select {{ respond_to?(it, true) }}")), Ok(vec![]));
    for (program, class) in [
        ("require 'json'", "LoadError"),
        ("autoload :A, 'a'; A", "LoadError"),
        ("Thread.new {}", "NotImplementedError"),
        ("RubyVM::InstructionSequence.load_from_binary('')", "NoMethodError"),
    ] {
        assert_eq!(vm.eval::<()>(program).unwrap_err().exception().unwrap().class, class, "{program}");
    }
}

/// The exit status, and all that was printed.
fn command(arguments: &[&str]) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_balas")).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_command_takes_limits() {
    for sandbox in ["--sandbox", "--disable-gems"] {
        for (limit, what) in
            [("time=0.3", "time limit"), ("steps=100000", "limit of steps"), ("memory=8M", "memory limit")]
        {
            let program = format!("puts 1; a = []; loop {{ a << [1] if {} }}", what == "memory limit");
            let expected = (124, format!("1\nbalas: the program reached its {what}\n"));
            assert_eq!(command(&[sandbox, &format!("--max-{limit}"), "-W0", "-e", &program]), expected);
        }
    }
    assert_eq!(
        command(&["--max-memory=lots"]).1,
        "balas: --max-memory takes a size such as 64M, not 'lots' (RuntimeError)\n"
    );
}

#[test]
fn the_command_runs_a_sandbox() {
    assert_eq!(command(&["--sandbox", "-e", "p ARGV; warn 2; exit 3", "a"]), (3, "[\"a\"]\n2\n".into()));
    let report = "-e:1:in '<top (required)>': uninitialized constant File (NameError)\n";
    assert_eq!(command(&["--sandbox", "-e", "File"]), (1, report.into()));
}

#[test]
fn a_script_cannot_lift_its_own_limits() {
    let path = format!("{}/lifts.rb", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, "#!ruby --max-steps=999999\n5000.times {}").unwrap();
    assert_eq!(command(&["--sandbox", "--max-steps=100", &path]).0, 124);
    assert_eq!(command(&["--max-steps=100", &path]).0, 1);
}
