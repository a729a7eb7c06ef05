# nil, true and false.
class NilClass
  class << self
    undef new
  end

  def nil? = true
  def to_a = []
  def to_h = {}
  def to_i = 0
  def to_f = 0.0
  def to_r = Kernel.Rational(0, 1)
  def to_c = Kernel.Complex(0, 0)
  def rationalize(tolerance = nil) = to_r
  def =~(other) = nil
  def &(other) = false
  def |(other) = other ? true : false
  alias ^ |
  def ===(other) = self == other
end

class TrueClass
  class << self
    undef new
  end

  def ! = false
  def &(other) = other ? true : false
  def |(other) = true
  def ^(other) = other ? false : true
  def ===(other) = self == other
end

class FalseClass
  class << self
    undef new
  end

  def ! = true
  def &(other) = false
  def |(other) = other ? true : false
  alias ^ |
  def ===(other) = self == other
end
