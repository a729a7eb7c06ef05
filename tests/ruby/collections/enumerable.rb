class Pairs
  include Enumerable

  def each
    yield 1, :a
    yield 2, :b
    yield
  end
end

pairs = Pairs.new
p pairs.to_a, pairs.map { it }, pairs.select { it }, pairs.each_with_index.to_a, pairs.first(2), pairs.compact.to_h
p (1..6).each_slice(4).to_a, (1..4).each_cons(3).to_a, (1..6).group_by { it % 3 }, (1..6).partition(&:even?)
p [1, 2, 4, 5, 7].chunk_while { _1 + 1 == _2 }.to_a, [1, 3, 4].chunk(&:odd?).to_a, (1..5).slice_before(3).to_a
p (1..4).inject(:*), (1..4).inject(10) { _1 - _2 }, (1..10**20).sum, %w[a b a].tally, (1..300).min_by(2) { -it }
p [1].each_slice(2), [1].collect, (1..).each_cons(2).size, [1, 2].cycle(3).size, [1].each + [2]

letters = %w[a b].each_with_index
p letters.next, letters.peek, letters.next_values
begin
  letters.next
rescue StopIteration => stop
  p stop.message, stop.result
end
p letters.rewind.next

squares = (1..).lazy.map { it * it }.select(&:odd?)
p squares, squares.first(3), squares.drop(1).take(2).to_a, squares.zip(4..).with_index.first(2)
p squares.flat_map { [it, -it] }.take_while { it < 10 }.eager.to_a
p Enumerator.produce([0, 1]) { |a, b| [b, a + b] }.lazy.map(&:first).first(8)
p Enumerator.new { |out| out << 1 << 2 }.with_index(1).to_a, Enumerator.product(1..2, [:a]).to_a
p pairs.lazy.select { it }.map { |first| first }.to_a, pairs.lazy.take(1).each { |both| break both }
