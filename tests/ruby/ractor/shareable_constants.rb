#: what a shareable_constant_value comment freezes, and what it refuses.
SHARED = [1].freeze
OPTIONS = { z: 1 }.freeze
@loose = +"loose"

def refusal
  yield
rescue Ractor::IsolationError => error
  p error
end

# shareable_constant_value: literal
FIRST ||= [1]
MIXED = [SHARED, "a", { a: [SHARED], SHARED: }, { b: "c", **OPTIONS }]
RANGES = [1..2, "a".."b", 1r, /a/]
PATH = __FILE__
p FIRST, MIXED, RANGES, [FIRST, MIXED, RANGES, PATH].map { Ractor.shareable?(it) }
refusal { FIELD = [@loose] }
refusal { KEY = { [@loose] => 1 } }
refusal { MAIN = [self] }
refusal { SPLAT = [*SHARED] }
p @loose.frozen?, frozen?

# shareable_constant_value: experimental_copy
copy = (COPY = @loose)
p copy.equal?(COPY), @loose.frozen?

# shareable_constant_value: experimental_everything
Object::SCOPED ||= [+"a"]
p Ractor.shareable?(SCOPED)
$VERBOSE = nil
more = [2]
FIRST += more
p FIRST, FIRST.frozen?, more.frozen?
