//! Stored bytecode, through the command.

use std::fs;
use std::process::Command;

/// Whether it succeeded, and all that was printed.
fn balas(arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_balas"));
    let output = command.current_dir(env!("CARGO_TARGET_TMPDIR")).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn write(name: &str, contents: impl AsRef<[u8]>) {
    fs::write(format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")), contents).unwrap();
}

fn compiled(name: &str, source: &str) -> Vec<u8> {
    write(&format!("{name}.rb"), source);
    assert_eq!(balas(&[&format!("--compile={name}.bin"), &format!("{name}.rb")]), (true, String::new()));
    fs::read(format!("{}/{name}.bin", env!("CARGO_TARGET_TMPDIR"))).unwrap()
}

#[test]
fn it_runs_as_its_source_does() {
    let source =
        "def kind(word, größe: 2**70) = case word when :zebra then 1.5 when :each then größe when :apple then 'é' end
        p %i[apple each zebra].map { kind(it) }, ARGV, __FILE__ == $0, :größe.encoding, 'ab'[/b/]
        raise 'late'";
    compiled("same", source);
    assert_eq!(balas(&["same.bin", "a"]), balas(&["same.rb", "a"]));
    assert!(balas(&["same.bin"]).1.starts_with("[\"é\", 1180591620717411303424, 1.5]\n[]\ntrue\n"));
}

#[test]
fn instruction_sequences_use_the_same_format() {
    compiled("shared", "p 1");
    let program = "sequences = RubyVM::InstructionSequence
        sequences.load_from_binary(File.binread('shared.bin')).eval
        File.binwrite('made.bin', sequences.compile('p 2').to_binary)";
    assert_eq!(balas(&["-e", program]), (true, "1\n".into()));
    assert_eq!(balas(&["made.bin"]), (true, "2\n".into()));
}

#[test]
fn a_bad_file_is_refused_by_name() {
    let whole = compiled("bad", "puts 'ran'");
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    for (bytes, fault) in [
        (whole[..whole.len() - 1].to_vec(), "bytecode is truncated"),
        (changed(whole.len() - 1), "bytecode is damaged"),
        (changed(16), "bytecode is from Balas "),
        (changed(0), "not Balas bytecode"),
    ] {
        write("spoilt.bin", bytes);
        let (succeeded, printed) = balas(&["spoilt.bin"]);
        assert!(!succeeded && printed.starts_with(&format!("spoilt.bin: {fault}")), "{printed}");
    }
}

#[test]
fn nothing_is_lost_by_compiling() {
    write("data.rb", "p DATA.read\n__END__\ntext");
    assert!(balas(&["--compile=data.bin", "data.rb"]).1.contains("cannot hold the text after __END__"));
    write("own.rb", "p 1");
    assert!(!balas(&["--compile=./own.rb", "own.rb"]).0);
    assert_eq!(balas(&["own.rb"]), (true, "1\n".into()));
}

#[test]
fn a_sandbox_refuses_it() {
    compiled("untrusted", "puts 'ran'");
    let refusal = "balas: a sandbox cannot run bytecode -- untrusted.bin (SecurityError)\n";
    assert_eq!(balas(&["--sandbox", "untrusted.bin"]), (false, refusal.into()));
}
