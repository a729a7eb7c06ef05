#: zlib works without the VM's lock, and takes it back to grow its output.
require "zlib"
require "stringio"

text = "a line of é text\n" * 5000
p Zlib.crc32(text), Zlib.adler32(text), Zlib.inflate(Zlib.deflate(text)) == text.b
p Array.new(2) { Thread.new { Zlib.gunzip(Zlib.gzip(text)).bytesize } }.map(&:value)
p Zlib::Inflate.new.to_enum(:inflate, Zlib.deflate(text)).map(&:bytesize).first(2)
p((Zlib::Inflate.new.inflate(Zlib.deflate(text)) { raise "from the block" } rescue $!))

Zlib::GzipWriter.wrap(stream = StringIO.new) { it.puts "one", "twö" }
p Zlib::GzipReader.new(StringIO.new(stream.string), encoding: "UTF-8").readlines, (Zlib.inflate("nonsense") rescue $!)
