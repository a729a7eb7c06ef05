# Reading and writing one file through its buffers, positions and encodings.
path = "#{ENV.fetch("TMPDIR", "/tmp")}/balas-streams-#{Process.pid}"
at_exit { File.delete(path) }

File.open(path, "w") { |file| file.puts "één", [1, [nil]], "", ""; file.print "two\r\n", :end }
p File.readlines(path), File.readlines(path, "", chomp: true), File.read(path, 3, 2), File.size(path)

File.open(path, "r+") do |file|
  p file.gets(1), file.gets, file.lineno, file.pos
  file.write "X"
  file.ungetc "ß"
  p file.getc, file.seek(-3, :END), file.read, file.eof?, file.read(1)
end

File.write(path, "\uFEFFé\n".encode("UTF-16LE"), mode: "wb")
p File.read(path, mode: "rb:bom|utf-8:utf-8")

IO.pipe do |reader, writer|
  p reader.read_nonblock(1, exception: false)
  writers = %w[a b].map { |letter| Thread.new { writer.write(letter * 200_000) } }
  p reader.read(400_000).squeeze.chars.sort
  writers.each(&:join)
end

[-> { File.open(path, "r", &:flush).read }, -> { File.open(path) { it << 1 } }, -> { File.read("/no/such") }].each do |attempt|
  attempt.call
rescue IOError, SystemCallError => error
  p error
end
