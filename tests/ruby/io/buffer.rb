Warning[:experimental] = false

def show
  p yield
rescue StandardError => error
  p error
end

buffer = IO::Buffer.new(20)
p buffer.set_string("hello"), buffer.set_values(%i[U16 s32 F64], 6, [0xcafe, -2, 1.5])
puts buffer.inspect.sub(/0x\h+\+/, "+"), buffer.hexdump(1, 7, 4)
p buffer.get_values(%i[u16 S8 s32], 6), buffer.get_value(:F64, 12), buffer.each(:U16, 2, 2).to_a, buffer.values(:U8, 17)
p IO::Buffer.size_of(%i[u32 U128]), (buffer & IO::Buffer.for("\x0f")).get_string(0, 3), (~buffer).get_value(:U8, 5)
show { buffer.get_value(:U64, 15) }
show { buffer.get_string(3, 30) }
show { buffer.set_value(:U8, 0, 2**40) }
show { buffer.xor!(buffer.slice(1, 2)) }
show { buffer.locked { buffer.resize(1) } }

part = buffer.slice(1, 4)
buffer.copy(part)
p part.get_string, buffer.resize(3).size, part.valid?
show { part.get_string }

text = +"abc"
IO::Buffer.for(text) do |over|
  over.set_string("X", 1)
  show { text << "d" }
end
p text << "d", IO::Buffer.string(2) { it.clear(65) }
show { IO::Buffer.for("fixed").clear }

File.open(__FILE__) do |file|
  mapped = IO::Buffer.map(file, nil, 0, IO::Buffer::READONLY)
  p mapped.get_string(0, 7), mapped.mapped?, mapped.free.null?
  p buffer.pread(file, 8, 3), buffer.get_string
end
IO.pipe do |reader, writer|
  p buffer.write(writer), IO::Buffer.new(8).then { [it.read(reader, 1, 2), it.get_string] }
end
