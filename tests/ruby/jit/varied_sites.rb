# no-gc-stress
# Sites that see more receivers, names or blocks than a chain of caches holds.
class Base
  attr_accessor :value
  def initialize(value) = (@pad = 1 if value.odd?; @value = value)
  def twice = @value * 2
  def remember = @memo ||= @value
  def known? = defined?(@memo) ? 1 : 0
  def scaled(by = 2, plus: 0) = @value * by + plus
  def each_part = yield(@value, 1)
  def method_missing(name, *rest) = name == :absent ? rest.sum : super
  def self.build(value) = new(value)
end

CLASSES = Array.new(40) do |index|
  Class.new(Base) { class_eval "def own = #{index}; def twice = super + #{index}" }
end
BLOCKS = Array.new(12) { |index| eval("proc { |a, b, c| [a, b, c].compact.sum + #{index} }") }
NAMES = %i[own twice value remember known? scaled itself frozen? nil? class hash]

def round(index)
  object = CLASSES[index % 40].build(index)
  object.value += 1
  object.public_send(NAMES[index % 11])
  object.own + object.twice + object.known? + object.remember + object.scaled(plus: 1) + object.scaled(3) +
    object.each_part(&BLOCKS[index % 12]) + BLOCKS[index % 12].call([1, 2]) + object.absent(1, 2)
end

p 3000.times.sum { round(it) }
CLASSES[7].define_method(:own) { 1000 }
Base.class_eval { def twice = 0 }
GC.start
p 3000.times.sum { round(it) }

frozen = CLASSES.map { it.build(2) }.each_with_index { |object, index| object.freeze if index == 39 }
p (frozen * 50).count { it.remember rescue false }
p 3000.times.sum { Base.new(it).extend(Comparable).scaled }
