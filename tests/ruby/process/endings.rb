# Buffered output reaches its file at every kind of exit but `exit!`, and each process seeds its own hashes.
require "rbconfig"

PATH = File.join(ENV["TMPDIR"] || "/tmp", "endings-#{Process.pid}")

def run(source) = IO.popen([RbConfig.ruby, "--disable-gems", "-e", source, PATH], err: File::NULL, &:read)

[
  "", "exit 3", "abort", "raise 'no'", "throw :no", "def f = f; f", "Thread.exit", "exit!",
  "Process.kill :TERM, $$; sleep", "Process.kill :HUP, $$; sleep", "raise Interrupt", "Queue.new.pop",
  "trap(:TERM) { exit }; Process.kill :TERM, $$; sleep", "at_exit { print 1; $file << 1; raise }", "trap(:EXIT) { $file << 1 }",
  "Thread.new { begin; sleep; ensure; print 1; $file << 1; end }.then { Thread.pass until it.stop? }",
  "ObjectSpace.define_finalizer($kept = [], proc { print 1; $file << 1 })", "Fiber.new { exit }.resume",
  "$file = nil; GC.start", "$stdout = $file; print 1", "system 'echo', '-n', '1'",
  "$file.flush; Process.wait fork { print 1; $file << 1 }", "$stdout.reopen($file); print 1", "$file.dup << 1"
].each do |ending|
  output = run("print :out; $file = File.open(ARGV[0], 'w') << :file; #{ending}")
  p [ending, output, File.read(PATH), $?.exitstatus || $?.termsig]
end
File.delete(PATH)

hashes = Array.new(2) { run("puts ['a', :a, 1, 1.5, 2**70, [1], {a: 1}, 1..2].map(&:hash)").lines }
p hashes.transpose.map { it.uniq.size }
