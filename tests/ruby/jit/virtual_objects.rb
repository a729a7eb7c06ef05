# Objects that compiled code never allocated keep their fields and identity when it has to leave.
Pair = Struct.new(:left, :right)

class Box
  attr_accessor :item

  def initialize(item) = @item = item
end

def shared(number)
  inner = Box.new(number * 0.5)
  outer = [inner, inner, Pair.new(inner, 1..3)]
  inner.item += number.abs
  [outer[0].equal?(outer[1]), outer[2].left.item, outer[2].right]
end

def counter(escapes)
  count = 0
  bump = -> { count += 1 }
  bump.call
  $escaped = bump if escapes
  bump.call
  count
end

def cyclic(keep)
  box = Box.new(nil)
  box.item = [box]
  keep ? box : 0
end

def unread(inspect)
  turn = 0
  while turn < 4
    half = turn * 0.5
    turn += 1
  end
  inspect ? binding.local_variable_get(:half) : turn
end

p Array.new(1_200) { [shared(2), counter(false), cyclic(false), unread(false)] }.uniq
p shared(2r), shared(2**64)
p counter(true), $escaped.call
p cyclic(true).then { it.item.first.equal?(it) }
p unread(true)
