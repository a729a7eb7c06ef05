//! Feeds the parsers of data to libFuzzer, in a sandbox. `TARGET` names a method of targets.rb.
#![no_main]

use balas::{Bytes, Error, Limits, Value, Vm};

thread_local! {
    static SUBJECT: (Vm, Value, String) = open();
}

fn open() -> (Vm, Value, String) {
    let vm = Vm::builder().limits(Limits { memory: Some(256 << 20), steps: Some(1 << 20), time: None }).build();
    let targets: Value = vm.eval(include_str!("targets.rb")).expect("targets.rb loads");
    let names: Vec<String> = vm.call(&targets, "names", ()).expect("targets.rb lists its targets");
    let target = std::env::var("TARGET").ok().filter(|name| names.contains(name));
    (vm, targets, target.unwrap_or_else(|| panic!("set TARGET to one of {}", names.join(", "))))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    SUBJECT.with(|(vm, targets, target)| match vm.call::<()>(targets, "run", (&**target, Bytes(input.to_vec()))) {
        Ok(()) | Err(Error::Halted(_)) => {}
        Err(error) => panic!("{error}"),
    });
});
