def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

edge = 2**62
show { [edge - 1 + 1, -edge - 1, edge * edge, -(-edge), (edge * 4) / -3, (edge * 4) % -3, (-7).divmod(2), 7.remainder(-2)] }
show { [1 << 70, -(1 << 70) >> 200, (1 << 70) - 1 & -256, ~edge, (-edge * 4)[64], 0xabc[4, 4], edge.bit_length] }
show { [2**-2, 4**0.5, (-8)**(1.0 / 3), 3.pow(200, 1000), Integer.sqrt(10**40), 12.gcdlcm(18), (10**400).fdiv(10**399)] }
show { [edge + 1 > edge.to_f, edge == edge.to_f, 1 <=> Float::NAN, 1.eql?(1.0), (10**25 + 7).digits(10**9), 255.to_s(2)] }
show { [1e15, 1e15 + 0.5, 1e-4, 1e-5, -0.0, 1e100, 5e-324, 0.1 + 0.2, 1e23.to_i, 7.5.divmod(-2), -7.5 % 2] }
show { [2.675.round(2), 2.5.round(half: :even), 0.1.floor(16), 291.4.floor(5), 12.34.ceil(-1), 25.round(-1, half: :down)] }
show { [1/3r + 1/6r, (2/3r)**-2, (7/2r).round(half: :even), (22/7r).floor(2), 0.75.to_r, 0.333.rationalize(0.01)] }
show { [(1 + 2i) * (3 - 1i), (1 + 2i) / (1 - 1i), 1i**2, Complex.polar(2, Math::PI), (3 + 4i).abs, Complex(1, -0.0)] }
show { [Math.sqrt(16), Math.log(8, 2), Math.log2(2**2000), Math.gamma(6), Math.cbrt(27)] }
show { 1 / 0 }
show { 1 + nil }
show { 1 < "2" }
show { Float::NAN.to_i }
show { Math.sqrt(-1) }
show { 2**(2**64) }
