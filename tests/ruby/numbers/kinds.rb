# What every kind of number answers, and Math.
numbers = [3, -2.5, 0.0, Float::INFINITY, -7/2r, Complex(3, -4)]
%i[real imaginary abs abs2 angle conjugate rectangular polar finite? infinite? integer? real? nonzero?].each do |name|
  p [name, *numbers.map(&name)]
end
p numbers.map { it.quo(2) }, 1.0.next_float, 1.0.prev_float, Float::NAN.nan?, (Complex(0, 0)**-1 rescue $!.class)
p Complex(1, 2) * Complex(3, -1), Complex(1, 2) / 2, Complex(1, 2)**3, Complex(1/2r, 1/3r).denominator
%i[sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc exp expm1 log1p log10 cbrt gamma].each do |name|
  p [name, Math.send(name, 0.5).round(12)]
end
p Math.atan2(-0.0, -1), Math.frexp(12), Math.ldexp(0.75, 4), Math.lgamma(-0.5).last, (Math.acosh(0) rescue $!)
