# The two Float zeros are one key, though they are different objects.
large = (1..20).to_h { [it, it] }
[{}, large].each do |hash|
  hash[0.0] = :first
  hash[-0.0] = :second
  p [hash[0.0], hash[-0.0], hash.key?(-0.0), hash.keys.last, hash.delete(-0.0), hash.key?(0.0)]
end
p [0.0, -0.0].uniq, [0.0, -0.0].tally, Set[-0.0].include?(0.0), [0.0] & [-0.0], [0.0] * 20 - [-0.0] * 20
p({ 0.0 => 1 }.compare_by_identity[-0.0])

table = { -0.0 => 1 }
p 2000.times.sum { table[it * 0.0] + table.fetch(0.0) }
