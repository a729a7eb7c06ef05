steps = 1.step(10, 3)
p steps.class, steps.last(2), (1.0..2.0).step(0.5).to_a, [*0..9][(1..).step(4)]
p Enumerator.produce([0, 1]) { |a, b| [b, a + b] }.lazy.map(&:first).select(&:even?).first(4)
p Enumerator.product([1, 2], %i[a b]).then { [it.size, it.to_a] }, ([1].each + [2]).to_a
p Enumerator::Generator.new { |yielder| yielder << 1 << 2; yielder.yield(3, 4); %i[x].each(&yielder) }.to_a

letters = %w[a b].each
p letters.next, letters.peek, letters.next, (letters.next rescue $!), letters.rewind.next
p Class.new(Set::CoreSet) { def self.to_s = "Bag" }[1, 2].size, Set[1] | [2], Set[1] <= Set[1, 2]

probe = Object.new.extend(Enumerable)
def probe.each(&block) = yield(block.arity)
p probe.map { |a, _b| a }, probe.map { |a| a }
