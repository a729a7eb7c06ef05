#: CRuby's own compiled StringIO works, and CRuby itself is not loaded with it.
require "stringio"

io = StringIO.new
io << "one" << 2
io.puts "", ["three", :four]
io.print "é", 5
io.printf("%03d\n", 6)
io.putc "xyz"
p io.write("a" * 300), io.string.size, io.pos

io.rewind
p io.gets, $_, io.gets(chomp: true), io.lineno, io.read(5), io.getc, io.getbyte
io.ungetc("ü")
p io.readline, io.each_char.first(2), io.read.size, io.eof?, io.read(1)

StringIO.new("a\nb\n\n\nc").each_line("") { |paragraph| p paragraph }
p StringIO.new("x\ny\n").each_line { |line| break line }
p StringIO.new("héj").each_codepoint.to_a, StringIO.new("1,2,").readlines(",", chomp: true)
p StringIO.open(+"kept") { |open| open.truncate(2); open.string }
p StringIO.new("é", "rb").read, StringIO.new("abc").pread(2, 1), StringIO.new("abc").dup.read

# Only the extension's own data refers to these strings.
many = Array.new(20) { |n| StringIO.new("line #{n}\n" * 3) }
GC.start
p many.sum { |each| each.read.size }

# Each fiber is suspended inside the extension while the other runs.
left, right = %w[ab cd].map { |text| StringIO.new(text).each_char }
p [left.next, right.next, left.next, right.next]

[
  -> { StringIO.new("frozen".freeze).write("x") },
  -> { StringIO.new.readline },
  -> { StringIO.new.read(-1) },
  -> { StringIO.new.seek(-1) },
  -> { StringIO.new(1) },
  -> { StringIO.new.read(1, nil, 2) },
  -> { StringIO.new("a").each_byte { raise KeyError, "from the block" } },
  -> { StringIO.open { |open| io = open; throw :nowhere } }
].each do |attempt|
  attempt.call
rescue => error
  puts "#{error.class}: #{error.message}"
end
p io.closed?

maps = File.read("/proc/self/maps")
p maps.include?("stringio.so"), maps.include?("libruby")
