#: a function that Balas lacks, endless recursion, a bug that C reports, and an extension for another Ruby.
require_relative "fixtures/compile"
require_compiled "fixtures/faults.c", flags: ["-Wl,-z,now"]

begin
  absent
rescue NotImplementedError
  p $!
end

def overflow(allocating)
  descend(allocating)
rescue SystemStackError
  $!
end
p overflow(false), Thread.new { overflow(false) }.value, Fiber.new { [overflow(false), overflow(true)] }.resume

report, writer = IO.pipe
child = fork do
  Process.setrlimit(:CORE, 0)
  $stderr.reopen(writer)
  bug(:things)
end
writer.close
puts report.readlines.first, Signal.signame(Process.wait2(child).last.termsig)

# The first library only lends its name to the second.
stand_in = "#{ENV.fetch("TMPDIR", "/tmp")}/balas-#{Process.pid}-#{Random.urandom(8).unpack1("H*")}.so"
system("cc", "-shared", "-xc", File::NULL, "-Wl,-soname,libruby.so.3.4", "-o", stand_in, exception: true)
begin
  require_compiled "fixtures/faults.c", flags: ["-Wl,--no-as-needed", stand_in]
rescue LoadError
  puts $!.message[/.* - /]
ensure
  File.delete(stand_in)
end
