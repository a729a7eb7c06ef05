class Spy
  def initialize(name) = @name = name
  def [](*keys) = puts("#{@name}#{keys}")

  def []=(*keys, value)
    puts("#{@name}#{keys} = #{value}")
  end

  def field=(value)
    puts("#{@name}.field = #{value}")
  end
end

def note(value) = value.tap { puts "evaluated #{it.inspect}" }
def spy(name) = Spy.new(note(name))

spy(:a).field, (spy(:b)[note(1)], *rest) = note(2), note([3, 4, 5])
p rest, (spy(:c)[*note([1, 2])] ||= note(6)), (spy(:d).field = 7), (nil&.field = note(8))

a, b = 1, 2
a, b = b, a
p [a, b], a + (a = 10), a
change = -> { a = 100 }
a += change.call
p a

begin
  a = [1, raise("interrupted")]
rescue
  p a
end

module Settings
  LIMIT ||= 5
  @@count ||= 0
  @@count += LIMIT
  p @@count
end

for x, (y, *z) in [[1, [2, 3]], [4, [5, 6]]] do last = x end
p [x, y, z, last]

p [defined?(x), defined?(@unset), defined?(Settings::LIMIT), defined?(a.succ.absent), defined?(a = 1), defined?(yield_self)]
