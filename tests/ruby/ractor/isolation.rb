Warning[:experimental] = false
Thread.report_on_exception = false

def show
  p yield
rescue StandardError => error
  error = error.cause || error
  p [error.class, error.message.sub(/:0x\h+[^>]*/, "")]
end

LIST = []
TABLE = Ractor.make_shareable({ names: [+"a"] })
$count = 1

class Holder
  @@shared = 1
  def self.shared = @@shared
  def self.keep = @kept = 1
  def self.list = LIST
  def self.count = $count
end

# These fill the caches, which must not let another Ractor through.
p Holder.list, Holder.count
outer = 1
show { Ractor.new { outer } }
show { Ractor.new { TABLE }.value }
show { Ractor.new { Holder.list }.value }
show { Ractor.new { Holder.count }.value }
show { Ractor.new { $count = 2 }.value }
show { Ractor.new { Holder.shared }.value }
show { Ractor.new { Holder.keep }.value }
show { Ractor.new { Holder.const_set(:FRESH, []) }.value }
p Holder.list, Holder.count

p [1, :a, "a".freeze, +"a", [+"a"].freeze, 1..2, Holder, /a/, Set[1].freeze].map { Ractor.shareable?(it) }
original = [+"a"]
p Ractor.make_shareable(original, copy: true)[0].frozen?, original.frozen?
show { Ractor.make_shareable(Mutex.new) }
show { Ractor.make_shareable(proc {}) }
show { Ractor.shareable_proc { original } }
show { Ractor.shareable_proc(self: []) {} }
show { Ractor.new(Ractor.shareable_lambda(self: 2) { self + outer }) { [it.lambda?, it.call] }.value }

# shareable_constant_value: literal
NESTED = [{ a: "b" }]
p Ractor.shareable?(NESTED)
begin
  OBJECT = Object.new
rescue Ractor::IsolationError => error
  p error
end
# shareable_constant_value: experimental_copy
COPIED = original
p COPIED.frozen?, original.frozen?
# shareable_constant_value: experimental_everything
SAME = original
p original.frozen?
