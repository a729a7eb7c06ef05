# no-gc-stress
def collect(a, known: 0, **others) = [a, known, others]
def forward(**options) = collect(1, **options)
def legacy(a, options = {}) = options[:x] || options.fetch(:y, a)
def late(*rest) = collect(*rest)
ruby2_keywords def flagged(*rest) = collect(*rest)
Point = Struct.new(:x, :y)
Named = Struct.new(:x, :y, keyword_init: true)
Size = Data.define(:w, :h)

def build(n)
  hash = { a: n, b: 2 }
  n.odd? ? hash[:c] = n : hash[:d] = 1
  hash[:a] += 0.5 if n == 2900
  [hash.size, hash.key?(:c), hash[:z], { **hash, a: 0 }[:a], (hash if n % 1000 == 900)]
end

def walk(hash)
  total = 0
  hash.each do |key, value|
    hash.delete(:c) if value == 2950
    return total if key == :stop
    total += value
  end
  hash[:after] = 1
  total
end

defaulting = Hash.new { |_, key| key.to_s }
identity = {}.compare_by_identity.tap { it["a".freeze] = 1 }
tables = [{ "a" => 1, a: 2, 1 => 3 }, Hash.new(7), defaulting, identity, (1..20).to_h { [it.to_s, it] }]
keys = ["a", :a, 1, 1.0, [1], "12", nil]

3000.times do |n|
  Object.send(:ruby2_keywords, :late) if n == 2500
  seen = [
    forward(known: n, extra: 2), forward, legacy(n, x: 1), legacy(n, y: 2), legacy(n), flagged(n, known: 2, more: 3),
    (late(n, known: 2) rescue $!.class), collect(*[n]), forward(**(n > 2800 ? { late: 1 } : {})), build(n),
    walk({ a: 1, b: n, c: 3 }), walk({ a: 1, stop: 2 }), tables[n < 2000 ? 0 : n % 5][keys[n < 1000 ? 0 : n % 7]],
    Point.new(n, 2), Point.new(y: n, x: 2), Named.new(x: 1, y: n), Size.new(n, 1), Size.new(h: n, w: 1).frozen?
  ]
  p seen if [5, 1900, 2502, 2900, 2903, 2950].include?(n)
end
