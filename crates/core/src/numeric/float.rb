# Float's limits, and its conversions to other kinds of number.
class Float
  class << self
    undef_method :new
  end

  INFINITY = 1.0 / 0.0
  NAN = (0.0 / 0.0).abs
  EPSILON = 2.220446049250313e-16
  MAX = 1.7976931348623157e+308
  MIN = 2.2250738585072014e-308
  RADIX = 2
  MANT_DIG = 53
  DIG = 15
  MAX_EXP = 1024
  MIN_EXP = -1021
  MAX_10_EXP = 308
  MIN_10_EXP = -307

  def coerce(other) = [Primitive.explicit_float(other), self]

  def arg = nan? ? self : Primitive.has_float_sign(self) ? Math::PI : 0
  alias angle arg
  alias phase arg

  def numerator = finite? ? super : self
  def denominator = finite? ? super : 1

  def to_r
    mantissa, exponent = Primitive.float_decompose(self)
    return Runtime.lowest_terms(0, 1) if mantissa == 0

    twos = (mantissa & -mantissa).bit_length - 1
    mantissa >>= twos
    exponent += twos
    exponent < 0 ? Runtime.lowest_terms(mantissa, 1 << -exponent) : Runtime.lowest_terms(mantissa << exponent, 1)
  end

  def rationalize(tolerance = (own_precision = true))
    return to_r.rationalize(tolerance) unless own_precision

    mantissa, exponent = Primitive.float_decompose(self)
    mantissa == 0 || exponent >= 0 ? to_r : to_r.rationalize(Runtime.rational(1, 1 << (1 - exponent)))
  end
end
