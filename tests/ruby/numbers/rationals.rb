# Rationals stay in their lowest terms, and round as Integers do.
p 2/3r + 1, 2/3r - 2**70, -(2/3r), [0.0, -0.75, 6.0, 1e20, 5e-324].map { it.to_r.then { [it.numerator, it.denominator.bit_length] } }
p [7/2r, -7/2r, 5/2r, -1/3r, 4r].map { [it.floor, it.ceil, it.truncate, it.round, it.round(half: :even), it.round(half: :down)] }
p 0.3.rationalize, -3.14.rationalize(0.01), 0.3.rationalize(1/20r), (22/7r).rationalize(1/100r), 0.25.rationalize(1), 1e-20.rationalize
p({ 1/2r => 1, 2**70/3r => 2 }.values_at(2/4r, 2**71/6r, 2r))
p ["12", "x", " 0x1f ", "1_0", "1__0", "09", "", "1\0", "1.5", "1e3"].map { [Integer(it, exception: false), Float(it, exception: false)] }
p "zz".to_i(36), "0x1f".to_i(16), "0b1".to_i(16), "zzzzzzzzzzzz".to_i(36), "123".to_r, Math.log(2**900), Math.log2(2**1100)
