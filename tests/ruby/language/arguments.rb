def all(a, b = a + 1, *rest, z, key:, other: key * 2, **more, &block) = [a, b, rest, z, key, other, more, block&.call]
p all(1, 9, key: 3)
p all(1, 2, 3, 4, 5, key: 1, other: 0, extra: 7) { :block }
p all(*[1, 2], *[3], 4, **{ key: 5 }, "text" => 6)

def forward(first, ...) = all(first, ...)
def anonymous(*, **, &) = [1].map { all(*, **, &) }
p forward(1, 2, key: 3), anonymous(1, 2, key: 3) { 4 }

def nested((a, (b, *c)), d) = [a, b, c, d]
p nested([1, [2, 3, 4]], 5)

def give(*values) = yield(*values)
p give([1, 2]) { |a| a }, give([1, 2]) { |a,| a }, give([1, 2]) { |a, b = 5, *c| [a, b, c] }, give([1, 2]) { |a, k: 0| a }
p give(1, 2) { it }, give([1, 2]) { _2 }, give([1, 2]) { |a = 0, *b| a }

class Base
  def call(*values, **options) = [values, options, (yield if block_given?)]
end

class Derived < Base
  def call(a, b = 2, *rest, last, key: 4, **more)
    a = :changed
    [1].map { eval("super") }.first
  end
end
p Derived.new.call(1, 9, other: 5) { :kept }

list = [1, 2, -> { :popped }]
p Base.new.call(*list, &list.pop).first.size

[-> { all }, -> { all(1, 2) }, -> { give(1, &->(a, b) {}) }].each do |call|
  call.call
rescue ArgumentError => error
  puts error.message
end
