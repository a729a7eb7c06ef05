# A Complex is two real numbers of any kind, @real and @imaginary.
class Complex
  I = Runtime.imaginary(1)

  class << self
    undef_method :new, :allocate

    def rectangular(real, imaginary = 0) = Runtime.complex(Runtime.real_part(real), Runtime.real_part(imaginary))
    alias rect rectangular

    def polar(magnitude, angle = 0)
      magnitude = Runtime.real_part(magnitude)
      angle = Runtime.real_part(angle)
      return Runtime.complex(magnitude, 0.0) if Runtime.exact_zero?(magnitude) || Runtime.exact_zero?(angle)
      return Runtime.complex(-magnitude, 0.0) if Math::PI.eql?(angle)
      return Runtime.complex(0.0, magnitude) if (Math::PI / 2).eql?(angle)

      Runtime.complex(magnitude * Math.cos(angle), magnitude * Math.sin(angle))
    end
  end

  undef_method :%, :modulo, :div, :divmod, :remainder, :floor, :ceil, :round, :truncate, :step, :i,
               :positive?, :negative?, :<, :<=, :>, :>=, :between?, :clamp

  attr_reader :real, :imaginary
  alias imag imaginary

  def +(other)
    return Runtime.complex(@real + other.real, @imaginary + other.imaginary) if Primitive.is_a(other, Complex)

    Runtime.real?(other) ? Runtime.complex(@real + other, @imaginary) : Primitive.coerce_and_apply(self, :+, other)
  end

  def -(other)
    return Runtime.complex(@real - other.real, @imaginary - other.imaginary) if Primitive.is_a(other, Complex)

    Runtime.real?(other) ? Runtime.complex(@real - other, @imaginary) : Primitive.coerce_and_apply(self, :-, other)
  end

  def *(other)
    if Primitive.is_a(other, Complex)
      real = Runtime.term(@real, other.real) - Runtime.term(@imaginary, other.imaginary)
      Runtime.complex(real, Runtime.term(@real, other.imaginary) + Runtime.term(@imaginary, other.real))
    elsif Runtime.real?(other)
      Runtime.complex(@real * other, @imaginary * other)
    else
      Primitive.coerce_and_apply(self, :*, other)
    end
  end

  def /(other) = Runtime.divide_complex(self, :quo, other)
  alias quo /

  def fdiv(other) = Runtime.divide_complex(self, :fdiv, other)

  def **(other)
    return Runtime.complex(1, 0) if Primitive.is_a(other, Numeric) && Runtime.exact_zero?(other)

    other = other.real if Primitive.is_a(other, Complex) && Runtime.exact_zero?(other.imaginary)
    other = other.numerator if Primitive.is_a(other, Rational) && other.denominator == 1
    return Runtime.complex(@real, @imaginary) if Primitive.identical(other, 1)
    return Primitive.coerce_and_apply(self, :**, other) unless Primitive.is_a(other, Complex) || Runtime.real?(other)
    return Runtime.complex_power(self, other) if Primitive.is_small_integer(other) && (other < 0 || self != 0)
    return Runtime.complex(0, 0) if self == 0

    size, angle = polar
    return Complex.polar(size**other, angle * other) unless Primitive.is_a(other, Complex)

    logarithm = Math.log(size)
    size = Math.exp(other.real * logarithm - other.imaginary * angle)
    Complex.polar(size, angle * other.real + other.imaginary * logarithm)
  end

  def -@ = Runtime.complex(-@real, -@imaginary)

  def ==(other)
    return @real == other.real && @imaginary == other.imaginary ? true : false if Primitive.is_a(other, Complex)

    (Runtime.real?(other) ? @real == other && @imaginary == 0 : other == self) ? true : false
  end

  def <=>(other)
    return unless @imaginary == 0 && Primitive.is_a(other, Numeric)
    return (@real <=> other.real if other.imaginary == 0) if Primitive.is_a(other, Complex)

    @real <=> other if other.real?
  end

  def eql?(other)
    Primitive.is_a(other, Complex) && @real.class == other.real.class &&
      @imaginary.class == other.imaginary.class && self == other
  end

  def hash = [Complex, @real, @imaginary].hash

  def coerce(other)
    return [other, self] if Primitive.is_a(other, Complex)
    return [Runtime.complex(other, 0), self] if Runtime.real?(other)

    raise TypeError, "#{Primitive.class_of(other)} can't be coerced into Complex"
  end

  def abs = Math.hypot(@real.to_f, @imaginary.to_f)
  alias magnitude abs
  def abs2 = @real * @real + @imaginary * @imaginary
  def arg = Math.atan2(@imaginary.to_f, @real.to_f)
  alias angle arg
  alias phase arg
  def polar = [abs, arg]
  def rectangular = [@real, @imaginary]
  alias rect rectangular
  def conjugate = Runtime.complex(@real, -@imaginary)
  alias conj conjugate

  def real? = false
  def finite? = @real.finite? && @imaginary.finite?
  def infinite? = (1 if @real.infinite? || @imaginary.infinite?)

  def denominator = @real.denominator.lcm(@imaginary.denominator)

  def numerator
    common = denominator
    Runtime.complex(*rectangular.map { |part| part.numerator * (common / part.denominator) })
  end

  def to_c = self
  def to_i = Runtime.only_real(self, "Integer").to_i
  def to_f = Runtime.only_real(self, "Float").to_f
  def to_r = (0.0.eql?(@imaginary) ? @real : Runtime.only_real(self, "Rational")).to_r
  def rationalize(*tolerance) = Runtime.only_real(self, "Rational").rationalize(*tolerance)

  def to_s = Runtime.describe_complex(self, :to_s)
  def inspect = "(#{Runtime.describe_complex(self, :inspect)})"

  private

  def marshal_dump = [@real, @imaginary]
end

module Runtime
  def self.real?(value) = Primitive.is_a(value, Numeric) && value.real?

  def self.real_part(value)
    return value.real if Primitive.is_a(value, Complex) && value.imaginary == 0

    real?(value) ? value : raise(TypeError, "not a real")
  end

  def self.only_real(number, kind)
    exact_zero?(number.imaginary) ? number.real : raise(RangeError, "can't convert #{number} into #{kind}")
  end

  # A product in which zero outweighs an infinity.
  def self.term(a, b)
    product = a * b
    return product unless Primitive.is_a(product, Float) && product.nan? && a == a && b == b

    a == 0 ? a * (b < 0 ? -1.0 : 1.0) : (a < 0 ? -1.0 : 1.0) * b
  end

  def self.simplified(number) = Primitive.is_a(number, Rational) && number.denominator == 1 ? number.numerator : number

  def self.divide_complex(number, operator, other)
    real, imaginary = number.rectangular
    if Primitive.is_a(other, Complex)
      # Dividing through by the larger part keeps the terms from overflowing.
      if other.real.abs > other.imaginary.abs
        ratio = other.imaginary.__send__(operator, other.real)
        real, imaginary = real + imaginary * ratio, imaginary - real * ratio
        other = other.real * (1 + ratio * ratio)
      else
        ratio = other.real.__send__(operator, other.imaginary)
        real, imaginary = real * ratio + imaginary, imaginary * ratio - real
        other = other.imaginary * (1 + ratio * ratio)
      end
    elsif !real?(other)
      return Primitive.coerce_and_apply(number, operator, other)
    end
    complex(simplified(real.__send__(operator, other)), simplified(imaginary.__send__(operator, other)))
  end

  def self.complex_power(base, exponent)
    return complex_power(rational(1, 1) / base, -exponent) if exponent < 0

    result = base
    exponent -= 1
    while exponent > 0
      base, exponent = base * base, exponent / 2 while exponent.even?
      result *= base
      exponent -= 1
    end
    result
  end

  # A negative number's power, whose angle is exact at the quarter turns.
  def self.polar_in_half_turns(size, turns)
    return Complex.polar(size, turns * Math::PI) unless (turns % 1) == 0.5

    complex(0.0, turns % 2 == 0.5 ? size : -size)
  end

  def self.describe_complex(number, method)
    imaginary = number.imaginary
    negative = Primitive.is_a(imaginary, Float) ? Primitive.has_float_sign(imaginary) : imaginary < 0
    text = "#{number.real.__send__(method)}#{negative ? "-" : "+"}#{imaginary.abs.__send__(method)}"
    text << (("0".."9").cover?(text[-1]) ? "i" : "*i")
  end
end
