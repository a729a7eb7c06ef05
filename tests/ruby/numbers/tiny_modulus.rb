# The sign of a remainder, where its product with the divisor is too small for a Float.
p [-1.0, 1.0, -5].product([1e-300, -1e-300, 1e-100]).map { |a, b| [a % b, a.divmod(b).last] }
