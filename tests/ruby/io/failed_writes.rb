# A failed write raises its own errno, and neither loses nor repeats what was accepted.
PATH = File.join(ENV["TMPDIR"] || "/tmp", "failed-writes-#{Process.pid}")

def outcome
  yield
  "no error"
rescue SystemCallError => error
  "#{error.class} #{error.errno}"
end

def full = File.open("/dev/full", "w")

puts "a full disk"
puts outcome { File.write("/dev/full", "x") }, outcome { full.write("x" * 100_000) }, outcome { full.syswrite("x") }
puts outcome { full.tap { it.puts "x" }.flush }, outcome { File.open("/dev/full", "w") { it << "x" } }
puts outcome { IO.copy_stream(__FILE__, "/dev/full") }, outcome { Marshal.dump("x" * 100_000, full) }
puts outcome { full.tap { it << "x" }.seek(0) }, outcome { full.tap { it.sync = true }.printf("%d", 1) }
file = full << "x"
puts outcome { file.close }, file.closed?

puts "a short write, then room again"
Signal.trap("XFSZ", "IGNORE")
most = Process.getrlimit(:FSIZE).last
File.open(PATH, "w") do |file|
  text = (1..1000).to_a.join(",")
  Process.setrlimit(:FSIZE, 1000, most)
  failure = outcome { file.write(text) && file.flush }
  written = File.size(PATH)
  Process.setrlimit(:FSIZE, most)
  file.flush
  p failure, written, File.read(PATH) == text
end
File.delete(PATH)

puts "writes and reads that signals interrupt"
Signal.trap("USR1") {}
text = Random.new(1).bytes(300_000)
reader, writer = IO.pipe
parent = Process.pid
child = fork do
  writer.close
  received = "".b
  while (chunk = reader.read(20_000))
    Process.kill("USR1", parent)
    received << chunk
  end
  exit!(received == text * 2)
end
reader.close
writer.sync = false
p writer.write(text)
(0...text.size).step(10_000) { writer << text[it, 10_000] }
writer.close
p Process.wait2(child).last.success?
