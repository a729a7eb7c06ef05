# Integer's loops, and what follows from its arithmetic.
class Integer
  class << self
    undef_method :new

    def try_convert(value) = Primitive.try_integer(value)
  end

  def -@ = Primitive.integer_negate

  def succ = self + 1
  alias next succ

  def pred = self - 1

  def times
    return Runtime.enumerator(self, :times) { self < 0 ? 0 : self } unless block_given?

    index = 0
    while index < self
      yield index
      index += 1
    end
    self
  end

  def upto(limit)
    return Runtime.counting_enumerator(self, :upto, limit, 1) unless block_given?

    value = self
    until value > limit
      yield value
      value += 1
    end
    self
  end

  def downto(limit)
    return Runtime.counting_enumerator(self, :downto, limit, -1) unless block_given?

    value = self
    until value < limit
      yield value
      value -= 1
    end
    self
  end

  def coerce(other)
    Primitive.is_a(other, Integer) ? [other, self] : [Primitive.explicit_float(other), Primitive.explicit_float(self)]
  end

  def remainder(other) = Primitive.is_a(other, Integer) ? Primitive.integer_remainder(other) : super

  def ceildiv(other) = -(div(0 - other))

  def lcm(other)
    divisor = gcd(other)
    divisor == 0 ? 0 : (self / divisor * other).abs
  end

  def gcdlcm(other) = [gcd(other), lcm(other)]

  def allbits?(mask) = self & (mask = Primitive.to_int(mask)) == mask
  def anybits?(mask) = self & Primitive.to_int(mask) != 0
  def nobits?(mask) = self & Primitive.to_int(mask) == 0

  def integer? = true
  def denominator = 1
  def to_r = Runtime.rational(self, 1)
  def rationalize(_tolerance = nil) = Runtime.rational(self, 1)
end

module Runtime
  def self.counting_enumerator(from, name, limit, step)
    enumerator(from, name, limit) do
      raise ArgumentError, "comparison of Integer with #{limit.inspect} failed" unless limit

      step_count(from, limit, step, false)
    end
  end

  # `number[start, length]`.
  def self.bit_field(number, start, length)
    length = Primitive.to_int(length)
    number = Primitive.shift_for_field(number, start, length) || number >> start
    length < 0 || (number >= 0 && number.bit_length <= length) ? number : number & ((1 << length) - 1)
  end

  # `number[range]`.
  def self.bit_range(number, range)
    first = range.begin
    last = range.end && Primitive.to_int(range.end)
    unless first
      return 0 if last && (last < 0 || bit_field(number, 0, range.exclude_end? ? last : last + 1) == 0)

      raise ArgumentError, "The beginless range for Integer#[] results in infinity"
    end
    first = Primitive.to_int(first)
    return number >> first if !last || last < first

    bit_field(number, first, last - first + (range.exclude_end? ? 0 : 1))
  end
end
