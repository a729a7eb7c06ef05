#: fiddle calls C, is called back, and lends memory.
require "fiddle"

libc = Fiddle.dlopen(nil)
p Fiddle::Function.new(libc["strlen"], [:const_string], :size_t).call("four")

numbers = [3, 1, 2].pack("l*")
sort = Fiddle::Function.new(libc["qsort"], %i[voidp size_t size_t voidp], :void)
order = Fiddle::Closure::BlockCaller.new(:int, %i[voidp voidp]) { |a, b| a[0] <=> b[0] }
sort.call(numbers, 3, 4, order)
p numbers.unpack("l*")

Fiddle::Pointer.malloc(3, Fiddle::RUBY_FREE) do |memory|
  memory[0, 3] = "abc"
  Fiddle::MemoryView.export(memory) { |view| p view.byte_size, view[1], view.to_s }
end
