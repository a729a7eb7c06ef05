//! The library's API, and several VMs in one process.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Barrier;

use balas::{Block, Bytes, Error, Keywords, Module, Options, Rest, Stream, Symbol, Value, Vm, Wrapped};

fn with_os() -> Vm {
    Vm::builder().os(Options::default()).build()
}

fn failure(vm: &Vm, program: &str) -> String {
    vm.eval::<()>(program).unwrap_err().to_string()
}

#[test]
fn rubies_share_nothing() {
    let (first, second) = (with_os(), with_os());
    assert_eq!(first.eval("class Integer; def answer = 42; end; $set = true; 0.answer"), Ok(42));
    assert_eq!(second.eval("$set || 0.respond_to?(:answer)"), Ok(false));
}

#[test]
fn rubies_run_on_threads_of_their_own() {
    let program = "Fiber.new { Array.new(4) { |n| Thread.new { n.to_s * 2 } }.map(&:value).join }.resume";
    let run = move || with_os().eval::<String>(program);
    for thread in [std::thread::spawn(run), std::thread::spawn(run)] {
        assert_eq!(thread.join().unwrap().unwrap(), "00112233");
    }
}

#[test]
fn dropping_a_ruby_ends_its_threads_and_flushes_its_files() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("dropped");
    let ruby = with_os();
    let program = format!(
        "file = File.new({path:?}, 'w'); Thread.new {{ begin; sleep; ensure; file << 'ended'; end }}.join(0.1)"
    );
    ruby.eval::<()>(&program).unwrap();
    drop(ruby);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "ended");
}

#[test]
fn an_embedded_ruby_leaves_the_process_alone() {
    let ruby = with_os();
    assert_eq!(ruby.eval::<()>("trap('INT') {}").unwrap_err().exception().unwrap().class, "ArgumentError");
    assert_eq!(ruby.eval::<()>("exit").unwrap_err().exception().unwrap().class, "SystemExit");
}

#[test]
fn a_thousand_vms_do_not_see_each_other() {
    let all_open = Barrier::new(8);
    let run = |thread: i64| {
        let vms: Vec<_> = (thread * 125..).take(125).map(|number| (number, Vm::new())).collect();
        for (number, vm) in &vms {
            vm.eval::<()>(&format!("$n = N = {number}; class String; def n = {number}; end; :only{number}")).unwrap();
        }
        all_open.wait();
        for (number, vm) in &vms {
            assert_eq!(
                vm.eval("[$n, N, ''.n, Symbol.all_symbols.grep(/^only\\d/).size - 1]"),
                Ok(vec![*number, *number, *number, 0])
            );
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || run(thread))));
}

#[test]
fn values_convert_both_ways() {
    let vm = Vm::new();
    let table = BTreeMap::from([(Symbol("a".to_owned()), vec![Some(u128::MAX), None])]);
    assert_eq!(vm.call(table.clone(), "itself", ()), Ok(table));
    assert_eq!(vm.call(Bytes([0xff, 0]), "reverse", ()), Ok(Bytes(vec![0, 0xff])));
    assert_eq!(vm.eval("'é'.encode('UTF-16LE')"), Ok("é".to_owned()));
    assert_eq!(vm.eval::<u8>("256").unwrap_err().to_string(), "integer does not fit in u8 (RangeError)");
    assert_eq!(
        vm.eval::<String>("1").unwrap_err().to_string(),
        "no implicit conversion of Integer into String (TypeError)"
    );
    assert_eq!(vm.eval::<String>("255.chr").unwrap_err().exception().unwrap().class, "ArgumentError");
}

#[cfg(feature = "serde")]
#[test]
fn serde_types_convert_both_ways() {
    use balas::Serde;

    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Shape {
        Point,
        Circle(f64),
        Line(i8, i8),
        Group { parts: Vec<Shape>, name: Option<String> },
    }

    let vm = Vm::new();
    let group = Shape::Group { parts: vec![Shape::Point, Shape::Circle(1.5), Shape::Line(-1, 2)], name: None };
    let value = vm.value(Serde(&group)).unwrap();
    assert_eq!(vm.inspect(&value).unwrap(), "{Group: {parts: [:Point, {Circle: 1.5}, {Line: [-1, 2]}], name: nil}}");
    assert_eq!(vm.convert(&value), Ok(Serde(group)));
    let refusal = |program| vm.eval::<Serde<Shape>>(program).unwrap_err().to_string();
    assert_eq!(
        refusal("a = []; a << {Group: {parts: a}}; a[0]"),
        "nesting of more than 128 is too deep (ArgumentError)"
    );
    assert_eq!(refusal("{Group: {}}"), "missing field `parts` (TypeError)");
}

#[test]
fn a_value_stays_alive_and_in_its_own_vm() {
    let (vm, other) = (Vm::new(), Vm::new());
    let kept: Vec<Value> = vm.eval("Array.new(1000) { it.even? ? \"text#{it}\" : :\"name#{it}\" }").unwrap();
    vm.eval::<()>("3.times { 100_000.times { it.to_s.to_sym }; GC.start }").unwrap();
    assert_eq!(
        (vm.inspect(&kept[998]).unwrap(), vm.inspect(&kept[999]).unwrap()),
        ("\"text998\"".into(), ":name999".into())
    );
    drop(vm);
    for value in &kept[..2] {
        assert_eq!(other.inspect(value).unwrap_err().to_string(), "the value belongs to another VM (ArgumentError)");
    }
    other.define_function("stray", move |_, ()| Ok(kept[0].clone())).unwrap();
    assert_eq!(failure(&other, "stray"), "the value belongs to another VM (ArgumentError)");
}

#[test]
fn host_functions_take_every_kind_of_parameter() {
    let vm = Vm::new();
    type All = (i64, Option<i64>, Rest<i64>, Keywords, Block);
    vm.define_function("all", |vm, (first, second, Rest(rest), keywords, block): All| {
        Ok(format!("{first} {second:?} {rest:?} {} {}", keywords.take::<i64>(vm, "key")?, block.is_given()))
    })
    .unwrap();
    assert_eq!(vm.eval::<String>("all(1, key: 5)").unwrap(), "1 None [] 5 false");
    assert_eq!(vm.eval::<String>("all(1, 2, 3, 4, **{key: 5}) {}").unwrap(), "1 Some(2) [3, 4] 5 true");
    assert_eq!(failure(&vm, "all(1)"), "missing keyword: :key (ArgumentError)");
    assert_eq!(failure(&vm, "all(key: 1)"), "wrong number of arguments (given 0, expected 1+) (ArgumentError)");

    let add = vm.proc(|_, (a, b): (i64, i64)| Ok(a + b)).unwrap();
    assert_eq!(vm.prepare([[1, 2], [3, 4]], "map", ()).block(add).call(), Ok(vec![3, 7]));
}

#[test]
fn exceptions_and_jumps_pass_through_the_host() {
    let vm = Vm::new();
    vm.define_function("through", |vm, block: Block| block.call::<Value>(vm, ())).unwrap();
    assert_eq!(
        vm.eval("error = KeyError.new; begin; through { raise error }; rescue => e; e.equal?(error); end"),
        Ok(true)
    );
    assert_eq!(vm.eval("catch(:out) { through { throw :out, 1 } } + through { break 2 }"), Ok(3));
    assert_eq!(failure(&vm, "def down = through { down }; down"), "stack level too deep (SystemStackError)");
    assert_eq!(vm.eval("e = Enumerator.new { |y| through { y << 1 } }; e.next"), Ok(1));
    // That fiber is left inside a host function.
    vm.set_limits(balas::Limits { steps: Some(1000), ..Default::default() });
    assert!(matches!(vm.eval::<()>("loop {}"), Err(Error::Halted(_))));
}

#[test]
fn a_panic_becomes_an_exception() {
    let vm = Vm::new();
    vm.define_function("broken", |_, ()| -> balas::Result<()> { panic!("out of {}", "tea") }).unwrap();
    assert_eq!(failure(&vm, "[1].each { broken }"), "a host function panicked: out of tea (RuntimeError)");
    assert_eq!(vm.eval("(broken rescue 2)"), Ok(2));
}

#[test]
fn wrapped_structs_are_checked_and_dropped() {
    struct Tracked(Rc<Cell<usize>>);

    impl Drop for Tracked {
        fn drop(&mut self) {
            self.0.update(|count| count + 1);
        }
    }

    let (vm, dropped) = (Vm::new(), Rc::new(Cell::new(0)));
    vm.define_module("Host").unwrap();
    let (class, count) = (vm.define_class("Host::Tracked", None).unwrap(), dropped.clone());
    vm.define_constructor(&class, move |_, ()| Ok(Tracked(count.clone()))).unwrap();
    vm.define_method(&class, "same?", |_, this: Wrapped<Tracked>, other: Wrapped<Tracked>| {
        Ok(std::ptr::eq(&*this, &*other))
    })
    .unwrap();
    assert_eq!(
        vm.eval("$one = Class.new(Host::Tracked) { attr_accessor :tag }.new; $one.tag = 1; $one.same?($one)"),
        Ok(true)
    );
    assert!(failure(&vm, "$one.same?(1)").starts_with("wrong argument type Integer"));
    assert_eq!(failure(&vm, "Host::Tracked.allocate"), "allocator undefined for Host::Tracked (TypeError)");
    assert!(vm.wrap(&vm.constant::<Module>("String").unwrap(), 1).is_err());

    vm.eval::<()>("1000.times { Host::Tracked.new }").unwrap();
    vm.collect_garbage().unwrap();
    assert!((900..=1000).contains(&dropped.get()));
    drop(vm);
    assert_eq!(dropped.get(), 1001);
}

#[test]
fn output_goes_to_the_host() {
    for builder in [Vm::builder(), Vm::builder().os(Options::default())] {
        let written = Rc::new(RefCell::new([Vec::<u8>::new(), Vec::new()]));
        let sink = written.clone();
        let vm = builder
            .output(move |stream, bytes| sink.borrow_mut()[usize::from(stream == Stream::Error)].extend(bytes))
            .build();
        assert_eq!(vm.capture(|| vm.eval::<()>("print 0")).1, "0");
        vm.eval::<()>("puts [1, [nil]]; printf('%02d', 2); putc 51; p :a; $stdout << 4; warn 'no'").unwrap();
        assert_eq!(*written.borrow(), [b"1\n\n023:a\n4".to_vec(), b"no\n".to_vec()]);
    }
}

#[test]
fn a_vm_refuses_another_coroutines_stack() {
    let (outer, inner) = (Vm::new(), Vm::new());
    outer.define_function("inner", move |_, ()| inner.eval::<i64>("GC.start; 1")).unwrap();
    assert_eq!(outer.eval("inner"), Ok(1));
    assert!(failure(&outer, "Fiber.new { inner }.resume").ends_with("(FiberError)"));
}
