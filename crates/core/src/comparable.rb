# The operators that follow from <=>.
module Comparable
  def <(other) = Primitive.order_of(self <=> other, self, other) < 0

  def <=(other) = Primitive.order_of(self <=> other, self, other) <= 0

  def >(other) = Primitive.order_of(self <=> other, self, other) > 0

  def >=(other) = Primitive.order_of(self <=> other, self, other) >= 0

  def between?(min, max) = Primitive.compare(self, min) >= 0 && Primitive.compare(self, max) <= 0

  def clamp(min, max = (ranged = true))
    Primitive.attr! arity: -1
    min, max = Runtime.clamp_bounds(min) if ranged
    has_min = !Primitive.identical(min, nil)
    has_max = !Primitive.identical(max, nil)
    if has_min && has_max && Primitive.compare(min, max) > 0
      raise ArgumentError, "min argument must be less than or equal to max argument"
    end

    if has_min
      order = Primitive.compare(self, min)
      return order == 0 ? self : min if order <= 0
    end
    has_max && Primitive.compare(self, max) > 0 ? max : self
  end
end

module Runtime
  def self.clamp_bounds(range)
    check_range(range)
    raise ArgumentError, "cannot clamp with an exclusive range" if range.exclude_end? && !range.end.nil?

    [range.begin, range.end]
  end
end
