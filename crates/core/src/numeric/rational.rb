# A Rational is in its lowest terms, with its sign on @numerator.
class Rational
  class << self
    undef_method :new, :allocate
  end

  attr_reader :numerator, :denominator

  def +(other)
    return Runtime.lowest_terms(@numerator + other * @denominator, @denominator) if Primitive.is_a(other, Integer)
    return to_f + other if Primitive.is_a(other, Float)
    return Primitive.coerce_and_apply(self, :+, other) unless Runtime.exact?(other)

    Runtime.rational(@numerator * other.denominator + other.numerator * @denominator, @denominator * other.denominator)
  end

  def -(other)
    return Runtime.lowest_terms(@numerator - other * @denominator, @denominator) if Primitive.is_a(other, Integer)
    return to_f - other if Primitive.is_a(other, Float)
    return Primitive.coerce_and_apply(self, :-, other) unless Runtime.exact?(other)

    Runtime.rational(@numerator * other.denominator - other.numerator * @denominator, @denominator * other.denominator)
  end

  def *(other)
    return to_f * other if Primitive.is_a(other, Float)
    return Primitive.coerce_and_apply(self, :*, other) unless Runtime.exact?(other)

    Runtime.rational(@numerator * other.numerator, @denominator * other.denominator)
  end

  def /(other)
    return to_f / other if Primitive.is_a(other, Float)
    return Primitive.coerce_and_apply(self, :/, other) unless Runtime.exact?(other)

    Runtime.rational(@numerator * other.denominator, @denominator * other.numerator)
  end
  alias quo /

  def fdiv(other) = other == 0 ? to_f / 0.0 : (self / other).to_f

  def **(other)
    if Runtime.exact?(other)
      exponent = other.numerator
      if other.denominator == 1 || (@denominator == 1 && (@numerator == 0 || @numerator == 1))
        top, bottom = exponent < 0 ? [@denominator, @numerator] : [@numerator, @denominator]
        return Runtime.rational(top**exponent.abs, bottom**exponent.abs)
      end
    elsif !Primitive.is_a(other, Float)
      return Primitive.coerce_and_apply(self, :**, other)
    end
    to_f**other.to_f
  end

  def <=>(other)
    return @numerator * other.denominator <=> other.numerator * @denominator if Runtime.exact?(other)

    Primitive.is_a(other, Float) ? to_f <=> other : Primitive.coerce_and_compare(self, :<=>, other)
  end

  def ==(other)
    return @numerator == other.numerator && @denominator == other.denominator if Runtime.exact?(other)

    Primitive.is_a(other, Float) ? to_f == other : Primitive.equal(other, self)
  end

  def coerce(other)
    return [other.to_r, self] if Runtime.exact?(other)
    return [other, to_f] if Primitive.is_a(other, Float)
    raise TypeError, "#{Primitive.class_of(other)} can't be coerced into Rational" unless Primitive.is_a(other, Complex)

    Runtime.exact_zero?(other.imaginary) ? [Rational(other.real), self] : [other, to_c]
  end

  def -@ = Runtime.lowest_terms(-@numerator, @denominator)

  def abs = @numerator < 0 ? -self : self
  alias magnitude abs

  def positive? = @numerator > 0
  def negative? = @numerator < 0
  def to_i = @numerator < 0 ? -(-@numerator / @denominator) : @numerator / @denominator
  def to_r = self
  def to_s = "#{@numerator}/#{@denominator}".force_encoding(Encoding::US_ASCII)
  def inspect = "(#{@numerator}/#{@denominator})".force_encoding(Encoding::US_ASCII)

  def rationalize(tolerance = (exactly = true))
    return self if exactly || (tolerance = tolerance.abs.to_r) == 0

    middle, margin = @numerator.abs * tolerance.denominator, tolerance.numerator * @denominator
    simplest = Runtime.simplest_between(middle - margin, middle + margin, @denominator * tolerance.denominator)
    @numerator < 0 ? -simplest : simplest
  end

  private

  def marshal_dump = [@numerator, @denominator]
end

module Runtime
  def self.exact?(number) = Primitive.is_a(number, Integer) || Primitive.is_a(number, Rational)

  def self.exact_zero?(number) = !Primitive.is_a(number, Float) && number == 0

  # The fraction with the least denominator between two that have the same, from the continued fraction that they share.
  def self.simplest_between(low_top, high_top, denominator)
    top, bottom, earlier_top, earlier_bottom = 1, 0, 0, 1
    low_bottom = high_bottom = denominator
    until (term = -(-low_top / low_bottom)) * high_bottom < high_top
      term -= 1
      top, earlier_top = term * top + earlier_top, top
      bottom, earlier_bottom = term * bottom + earlier_bottom, bottom
      # What is left of each bound, turned over.
      low_top, low_bottom, high_top, high_bottom =
        high_bottom, high_top - term * high_bottom, low_bottom, low_top - term * low_bottom
    end
    lowest_terms(term * top + earlier_top, term * bottom + earlier_bottom)
  end
end
