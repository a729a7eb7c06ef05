def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

list = [3, 1, nil, 2]
show { [list[1], list[-1], list[9], list[1, 2], list[4, 1], list[5, 1], list[1..], list[...-1], list[(0..) % 2]] }
show { list.dup.tap { it[6] = 0 } }
show { list.dup.tap { it[1..2] = [7, 8, 9] } }
show { list.dup.tap { it[1, 0] = it } }
show { list.dup[-9] = 0 }
show { list.dup.insert(-2, :a, :b).rotate!(2).compact.concat([1], [2]) }
show { list.values_at(0, 3..5) }
show { list.fetch(4) }
show { list.sort }
show { Array.new(3) { it * it }.fill(2, 2) { -it } }
show { [[1, [2, [3]]], 4].then { [it.flatten, it.flatten(1), it.dig(0, 1, 1, 0), it.join("-")] } }
show { [[1, 2], [3, 4]].then { [it.transpose, it.to_h, it.assoc(3), it.sum([]), it.max] } }
show { [[1, 1.0, 2, 1] & [1], [1, 1.0] | [2, 1], (1..40).to_a - (3..39).to_a, [1, 1.0, 1].uniq] }
show { [[0.1] * 10, [1, 2r, 0.5], [1e100, 1.0, -1e100]].map(&:sum) }
show { %w[pear fig apple kiwi].then { [it.sort, it.sort_by(&:size), it.min(2), it.max_by(2, &:size).size] } }
show { [1, 2, 3].then { [it.combination(2).to_a, it.permutation(2).to_a, it.repeated_combination(2).size] } }
show { [1, 2].product([3, 4]).zip(1..) }
show { [1, 3, 5].then { |odd| [odd.bsearch { it >= 2 }, odd.bsearch_index { 5 <=> it }] } }

# An early exit leaves the elements that the block has not judged.
show { [1, 2, 3, 4].tap { |numbers| numbers.reject! { it == 3 ? break : it.odd? } } }

cycle = [1]
cycle << cycle
show { [cycle, cycle == [1, cycle], cycle.hash == [1, cycle].hash, cycle <=> [1, cycle]] }
show { cycle.flatten }
show { cycle.join }
p [3, -9, 4].minmax, [3, 2**70, -1.5].minmax, [1, 1.0, 2].count(1), [[{ a: [5] }]].dig(0, 0, :a, -1), ([[1]].dig(0, "a") rescue $!.class)
