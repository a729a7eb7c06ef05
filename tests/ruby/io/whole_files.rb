# Reading a file in one call, whatever its size claims to be.
PATH = File.join(ENV["TMPDIR"] || "/tmp", "whole-#{Process.pid}")
["", "é", "x" * 4096, "y" * 70_000].each do |text|
  File.write(PATH, text)
  p [File.read(PATH) == text, File.read(PATH).encoding, File.binread(PATH) == text.b, File.binread(PATH).encoding]
end
File.delete(PATH)
p File.read("/proc/self/status").start_with?("Name:"), File.read(File::NULL)
[PATH, "."].each { |path| File.read(path) rescue p $!.class }

File.mkfifo(PATH)
writer = Thread.new { File.open(PATH, "w") { |fifo| 3.times { fifo.syswrite("z" * 5000) } } }
p File.read(PATH).size
writer.join
File.delete(PATH)
