status = File.stat(__FILE__)
p status.class, status.ftype, status.size == File.size(__FILE__), status <=> File.lstat(__FILE__), status.zero?
p FileTest.directory?(__dir__), FileTest.size?("absent"), FileTest.identical?(__FILE__, "./status.rb")

files = ARGF.class.new(__FILE__, __FILE__)
p files.gets, files.skip.gets, files.lineno, File.basename(files.filename), files.eof?

IO.pipe do |reader, writer|
  p (reader.read_nonblock(1) rescue IO::WaitReadable === $!)
  p (loop { writer.write_nonblock("x" * 65_536) } rescue IO::WaitWritable === $!)
end

converter = Encoding::Converter.new("UTF-8", "ISO-8859-1")
p converter.primitive_convert(+"é€", out = +""), out.bytes, converter.primitive_errinfo
