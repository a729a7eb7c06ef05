# What any number can do, given `coerce`, `<=>` and the arithmetic operators.
class Numeric
  include Comparable

  def coerce(other)
    return [other, self] if Primitive.identical(Primitive.class_of(self), Primitive.class_of(other))

    [Primitive.explicit_float(other), Primitive.explicit_float(self)]
  end

  def +@ = self

  def -@
    zero, number = Primitive.coerce(0, self)
    zero - number
  end

  def <=>(other) = (0 if Primitive.equal(self, other))

  def eql?(other)
    Primitive.identical(Primitive.class_of(self), Primitive.class_of(other)) && Primitive.equal(self, other)
  end

  def %(other) = self - other * div(other)
  alias modulo %

  def div(other)
    raise ZeroDivisionError, "divided by 0" if 0 == other

    (self / other).floor
  end

  def divmod(other) = [div(other), self % other]

  def fdiv(other) = Primitive.explicit_float(self) / other

  def quo(other) = Primitive.is_a(other, Float) ? fdiv(other) : Primitive.to_rational(self) / other

  def remainder(other)
    dividend, other = Primitive.is_a(other, Numeric) ? [self, other] : Primitive.coerce(self, other)
    rest = dividend % other
    return rest if rest == 0 || !((dividend < 0 && other > 0) || (dividend > 0 && other < 0))

    Primitive.is_a(other, Float) && other.infinite? ? dividend : rest - other
  end

  def abs = self < 0 ? -self : self
  alias magnitude abs

  def zero? = self == 0 ? true : false
  def nonzero? = (self unless zero?)
  def positive? = self > 0 ? true : false
  def negative? = self < 0 ? true : false
  def integer? = false
  def finite? = true
  def infinite? = nil
  def real? = true

  def to_int = to_i
  def numerator = to_r.numerator
  def denominator = to_r.denominator

  def floor(*digits) = Primitive.explicit_float(self).floor(*digits)
  def ceil(*digits) = Primitive.explicit_float(self).ceil(*digits)
  def round(*digits) = Primitive.explicit_float(self).round(*digits)
  def truncate(*digits) = Primitive.explicit_float(self).truncate(*digits)

  def real = self
  def imaginary = 0
  alias imag imaginary
  def conjugate = self
  alias conj conjugate
  def abs2 = self * self
  def arg = self < 0 ? Math::PI : 0
  alias angle arg
  alias phase arg
  def polar = [abs, arg]
  def rectangular = [self, 0]
  alias rect rectangular
  def i = Runtime.imaginary(self)
  def to_c = Runtime.complex(self, 0)

  def dup = self

  def clone(freeze: true)
    raise ArgumentError, "can't unfreeze #{Primitive.class_of(self)}" if Primitive.identical(freeze, false)
    return self if Primitive.identical(freeze, true) || Primitive.identical(freeze, nil)

    raise ArgumentError, "unexpected value for freeze: #{Primitive.class_of(freeze)}"
  end

  def singleton_method_added(name)
    singleton_class.remove_method(name)
    raise TypeError, "can't define singleton method \"#{name}\" for #{Primitive.class_of(self)}"
  end

  def step(limit = (no_limit = true; nil), stride = (no_stride = true; 1),
           to: (no_to = true; limit), by: (no_by = true; stride), &)
    raise ArgumentError, "to is given twice" unless no_limit || no_to
    raise ArgumentError, "step is given twice" unless no_stride || no_by
    raise ArgumentError, "step can't be 0" if Primitive.equal(by, 0)

    unless block_given?
      keywords = { **(no_by ? {} : { by: }), **(no_to ? {} : { to: }) }
      arguments = [limit, stride].first(no_limit ? 0 : no_stride ? 1 : 2)
      by = 1 if Primitive.identical(by, nil)
      if Primitive.is_a(by, Numeric) && (Primitive.identical(to, nil) || Primitive.is_a(to, Numeric))
        arguments << keywords unless keywords.empty?
        return Runtime.arithmetic_sequence(self, :step, arguments, self, to, by, false)
      end
      size = proc { Runtime.step_count(self, to, by, false) }
      return Runtime.new_enumerator(Enumerator, self, :step, arguments, keywords, size)
    end
    raise TypeError, "step must be numeric" if Primitive.identical(stride, nil)

    Runtime.each_step(self, to, by || 1, false, &)
    self
  end
end
