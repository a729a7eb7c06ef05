# Set's algebra, its changes in place, and Hash's.
a, b = Set[1, 2, 3], Set[2, 3]
%i[| & - ^ <=> subset? proper_subset? superset? proper_superset? intersect? disjoint?].each { p [it, a.send(it, b), b.send(it, b)] }
p a.dup.delete?(1), a.dup.delete?(9), a.dup.subtract([1, 9]), Set[a, 4].flatten!, a.dup.flatten!, a.classify(&:odd?)
%i[select! keep_if reject! delete_if collect!].each { |name| p [name, a.dup.send(name, &:odd?), a.dup.send(name) { true }] }
key = [1]
stale = Set[key]
key << 2
p stale.reset.member?([1, 2]), Set["a"].compare_by_identity.include?(+"a"), a.divide { |x, y| (x - y).abs == 2 }

table = { a: 1, b: nil, c: 3 }
%i[select! keep_if reject! delete_if].each { |name| p [name, table.dup.send(name) { _2 }, table.dup.send(name) { true }] }
p table.dup.compact!, table.rassoc(3), table.value?(nil), table.fetch_values(:a, :z) { it }, table.dup.transform_values!(&:to_s)
p table.dup.merge!({ a: 5 }) { |_, old, new| old + new }, Hash.try_convert(1), {}.tap { it.default_proc = proc { _2 } }[7]

long = [*1..300]
p long.intersect?([*300..320]), [0, 1, 2, 3, 4, 5].intersect?(long), long.combination(1) { long.clear }.size
