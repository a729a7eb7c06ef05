def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

stock = { apple: 3, "two words": nil, "fig" => 1, [1] => 2, :+ => 0 }
show { stock }
show { [stock.compact.size, stock.invert.keys, stock.slice(:apple, :none), stock.except(:apple).first, stock.key(1)] }
show { stock.fetch(:plum) }
show { stock.each { stock[:plum] = 1 } }
show { stock.dup.tap { |copy| copy.each_key { copy.delete(it) } } }
show { { a: 1, b: 2 }.merge({ b: 3 }, { c: 4 }) { |_, old, new| old + new } }
show { { a: 1, b: 2 }.transform_keys!({ a: :b, b: :a }).transform_values(&:succ) }
show { { a: 1, b: 2 }.then { [it.map { |key, value| [value, key] }, it.sum { |_, value| value }, it.min_by(&:last)] } }
show { { a: 1 }.map(&->(key, value) { "#{key}=#{value}" }) }
show { Hash.new { |table, key| table[key] = key * 2 }.then { [it[2], it.dig(3), it.fetch(4, :none), it] } }
show { [{ a: 1, b: 2 }.eql?({ b: 2, a: 1 }), { a: 1, b: 2 }.hash == { b: 2, a: 1 }.hash, { a: 1 } < { a: 1.0, b: 2 }] }
show { {}.compare_by_identity.tap { |table| 2.times { table[+"same"] = it } } }

numbers = Set[1, 2, 3]
show { [numbers | [4], numbers & [2, 9], numbers - [1], numbers ^ [3, 4], numbers <=> Set[1], numbers.add?(1)] }
show { [Set[Set[1], 2].flatten, numbers.classify(&:odd?), numbers.divide { |a, b| (a - b).abs == 2 }] }
show { numbers.each { numbers << 4 } }
show { Set.allocate << 1 }

roomy = (1..600).to_h { [it, it] }.clear
p(Array.new(40) { |turn| 5.times { roomy[it * turn] = turn }; roomy.delete(0); roomy.size.tap { roomy.clear } }.sum, roomy[4])
