# A Float that is too large for an index is shown to ten digits.
[1e20, -1.23456789012345e25, -Float::INFINITY, Float::NAN].each do |index|
  [][index]
rescue RangeError => error
  puts error.message
end
