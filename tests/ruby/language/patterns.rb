class Point
  def deconstruct = [1, 2].tap { puts "deconstruct" }
  def deconstruct_keys(keys) = { x: 1, y: 2 }.tap { p keys }
end

def classify(value, limit = 5)
  case value
  in [] | nil then :empty
  in [Integer => only] if only > limit then [:large, only]
  in [0, *middle, 0] then [:framed, middle]
  in [*before, :needle, ^limit, *after] then [before, after]
  in { x: 2 } | { z: 0 } then :other
  in Point(x:, **rest) then [x, rest]
  in String | 1.. then :scalar
  end
end
[nil, [9], [0, 1, 2, 0], [1, :needle, 5, 2], Point.new, "text"].each { p classify(it) }
p((1 in String), ({ a: 1 } in { a: Integer, **nil }))

[
  -> { classify(0) },
  -> { [1, 2] => [a] },
  -> { { a: 1 } => { b: } },
  -> { { a: [1] } => { a: [String] } },
  -> { 1 => [] },
].each do |match|
  match.call
rescue NoMatchingPatternError => error
  p error
end

p([1, 1.0, :b, "c", 9].map { |value| case value when 1, 2 then :number when :a, :b then :symbol else :other end })
