def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

show { [(1...4).to_a, ("a".."e").step(2).to_a, (:a..:c).to_a, (2**64..2**64 + 1).to_a, (1..).first(2), (1..9).last(2)] }
show { [(1.0..2.0).step(0.25).to_a, (1.0...1.3).step(0.1).size, 10.step(1, -4).to_a, 1.step(by: 2, to: 5), (1..) % 3] }
show { [(1..5).cover?(2...6), (1...5).cover?(5), ("a".."z").include?("bb"), ("a".."z") === "bb", (1..3).overlap?(3..)] }
show { [(1...5).minmax, (5..1).max, (1..3.5).size, (..3).reverse_each.first(2), 9.clamp(..5), 1.clamp(2, 3)] }
show { [(1..).bsearch { it * it >= 1000 }, (0.0..9.0).bsearch { it * it >= 2 }] }
show { [(1..2).eql?(1..2.0), (1..2) == (1..2.0), { (1..2) => :found }[1..2], (nil..nil), Range.new(1, 2, true)] }
show { (1.5..2).each {} }
show { (1..).to_a }
show { (1..2).step(0) }
