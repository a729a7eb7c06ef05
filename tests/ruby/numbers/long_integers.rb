numbers = [0, -5, 2**64, 2**192, 2**192 - 1, -(2**192), 7**150, -(7**150) + 1, 3**500]
results = numbers.product(numbers).flat_map { |a, b| [a + b, a - b, a & b, a | b, a ^ b, a <=> b] }
p results.sum % 1_000_003, results.count(0), numbers.map { ((it << 64) + (it << 77)) % 1_000_003 }, numbers.map { it[191] }
p [1250, -1250, 1350, 2**62 - 1].map { [it.round(-2), it.round(-2, half: :even), it.floor(-18), it.ceil(-18)] }
p [-255.to_s(16), 0.to_s(2), (-2**62).to_s(2).size], -7.pow(77, 1009), 5.pow(0, 1), Integer.sqrt(2**61)
p [*1..40, 2**61, 2**61, 0.5].sum, ([2**47] * 64).inject(:+), [5, 1, 9, 3].max(2)
p numbers.map(&:bit_length), numbers.map(&:size)
