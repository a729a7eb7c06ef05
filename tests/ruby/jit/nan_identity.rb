# A NaN equals nothing, so it is found only while it stays the same object.
def either(list, turn)
  kept = list[0]
  sum = kept + 1.0
  chosen = turn.odd? ? kept : sum
  list.include?(chosen)
end

def looped(list)
  value = list[0]
  3.times { value *= 2.0 if value > 0.0 }
  list == [value]
end

def computed(zero, turn)
  value = zero / zero * 2.0
  other = value
  list = [value]
  turn.times { other += 1.0 if other > 0.0 }
  [list.include?(other), { value => 1 }[other], list.include?(zero / zero), value.nan?]
end

def constant(turn) = [Float::NAN].include?(turn.odd? ? Float::NAN : turn * 0.5)

class Holder
  def *(number) = [[number], 2.times.map { number }.uniq].then { _1 == _2 }
end

def passed(zero) = Holder.new * (zero / zero)

[1.5, Float::NAN, 1.5].each do |number|
  zero = number.nan? ? 0.0 : number
  p Array.new(1500) { [either([number], it), looped([number]), computed(zero, it % 3), constant(it), passed(zero)] }.tally
end
