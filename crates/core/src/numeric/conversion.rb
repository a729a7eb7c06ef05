# Kernel's explicit conversions to numbers.
module Kernel
  module_function

  def Integer(value, base = nil, exception: true)
    Primitive.attr! arity: -2
    unless Primitive.identical(exception, true)
      return if Primitive.identical(exception, false) && Primitive.identical(base, nil) && Primitive.is_not_integer_text(value)

      return Runtime.quietly(exception) { Integer(value, base) }
    end
    return Primitive.explicit_integer(value) if Primitive.identical(base, nil)

    base = Primitive.to_int(base)
    text = Primitive.try_string(value) || raise(ArgumentError, "base specified for non string value")
    Primitive.parse_integer(text, base)
  end

  def Float(value, exception: true)
    Primitive.attr! arity: -2
    return Primitive.explicit_float(value) if Primitive.identical(exception, true)
    return if Primitive.identical(exception, false) && Primitive.is_not_float_text(value)

    Runtime.quietly(exception) { Primitive.explicit_float(value) }
  end

  def Rational(numerator, denominator = (whole = true; 1), exception: true)
    Primitive.attr! arity: -1
    return Runtime.to_rational(numerator, denominator, whole) if Primitive.identical(exception, true)

    Runtime.quietly(exception) { Runtime.to_rational(numerator, denominator, whole) }
  end

  def Complex(real, imaginary = (alone = true; 0), exception: true)
    Primitive.attr! arity: -1
    return Runtime.to_complex(real, imaginary, alone) if Primitive.identical(exception, true)

    convertible = !real || Primitive.is_a(real, Numeric) || Primitive.is_a(real, String)
    raise TypeError, "not a real" if !alone && !convertible && Primitive.is_a(imaginary, Numeric)

    Runtime.quietly(exception) { Runtime.to_complex(real, imaginary, alone) }
  end
end

module Runtime
  # The block's result, or nil if it raises.
  def self.quietly(exception)
    unless Primitive.identical(exception, false)
      raise ArgumentError, "expected true or false as exception: #{exception.inspect}"
    end

    begin
      yield
    rescue Encoding::CompatibilityError
      raise
    rescue StandardError
      nil
    end
  end

  def self.to_rational(numerator, denominator, whole)
    if Primitive.is_a(numerator, Integer) && Primitive.is_a(denominator, Integer)
      return rational(numerator, denominator)
    elsif Primitive.identical(numerator, nil) || Primitive.identical(denominator, nil)
      raise TypeError, "can't convert nil into Rational"
    end

    numerator = rational_term(numerator)
    return Primitive.to_rational(numerator) if whole

    denominator = rational_term(denominator)
    numerator = Primitive.to_rational(numerator) unless Primitive.is_a(numerator, Numeric)
    denominator = Primitive.to_rational(denominator) unless Primitive.is_a(denominator, Numeric)
    (quietly(false) { Primitive.to_rational(numerator) } || numerator) / denominator
  end

  def self.rational_term(value)
    value = value.real if Primitive.is_a(value, Complex) && exact_zero?(value.imaginary)
    return value.to_r if Primitive.is_a(value, Float)
    return value if Primitive.is_a(value, Numeric)
    return Primitive.parse_rational(value) if Primitive.is_a(value, String)

    integer = quietly(false) { Primitive.try_integer(value) }
    text = Primitive.try_string(value) unless integer
    integer || (text ? Primitive.parse_rational(text) : value)
  end

  def self.to_complex(real, imaginary, alone)
    if Primitive.identical(real, nil) || Primitive.identical(imaginary, nil)
      raise TypeError, "can't convert nil into Complex"
    end

    real = complex_term(real)
    imaginary = complex_term(imaginary)
    return real if Primitive.is_a(real, Complex) && exact_zero?(imaginary)

    if !Primitive.is_a(real, Numeric)
      return Primitive.to_complex(real) if alone
    elsif Primitive.is_a(imaginary, Numeric) && !(real.real? && imaginary.real?)
      return alone ? real : real + imaginary * Complex::I
    end
    Complex.rectangular(real, imaginary)
  end

  def self.complex_term(value)
    value = Primitive.parse_complex(value) if Primitive.is_a(value, String)
    Primitive.is_a(value, Complex) && exact_zero?(value.imaginary) ? value.real : value
  end
end

class Complex
  private_class_method def self.convert(...) = Complex(...)
end

class Rational
  private_class_method def self.convert(...) = Rational(...)
end
