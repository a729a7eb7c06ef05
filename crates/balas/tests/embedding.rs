//! Several Rubies in one process.

use balas::{Options, Ruby};

#[test]
fn rubies_share_nothing() {
    let (mut first, mut second) = (Ruby::new(Options::default()), Ruby::new(Options::default()));
    assert_eq!(first.eval("class Integer; def answer = 42; end; $set = true; 0.answer"), Ok(42));
    assert_eq!(second.eval("$set || 0.respond_to?(:answer)"), Ok(false));
}

#[test]
fn rubies_run_on_threads_of_their_own() {
    let program = "Fiber.new { Array.new(4) { |n| Thread.new { n.to_s * 2 } }.map(&:value).join }.resume";
    let run = move || Ruby::new(Options::default()).eval::<String>(program);
    for thread in [std::thread::spawn(run), std::thread::spawn(run)] {
        assert_eq!(thread.join().unwrap().unwrap(), "00112233");
    }
}

#[test]
fn dropping_a_ruby_ends_its_threads_and_flushes_its_files() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("dropped");
    let mut ruby = Ruby::new(Options::default());
    let program = format!(
        "file = File.new({path:?}, 'w'); Thread.new {{ begin; sleep; ensure; file << 'ended'; end }}.join(0.1)"
    );
    ruby.eval::<()>(&program).unwrap();
    drop(ruby);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "ended");
}

#[test]
fn an_embedded_ruby_leaves_the_process_alone() {
    let mut ruby = Ruby::new(Options::default());
    assert_eq!(ruby.eval::<()>("trap('INT') {}").unwrap_err().class, "ArgumentError");
    assert_eq!(ruby.eval::<()>("exit").unwrap_err().class, "SystemExit");
}
