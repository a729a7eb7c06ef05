#: calls into C and back, and unwinding through C.
require_relative "fixtures/compile"
require_compiled "fixtures/calls.c"

p Calls.none, Calls.three(1, 2, k: 3), Calls.packed(1, 2), Calls.counted(1, 2, 3), (Calls.three(1) rescue $!)
p (0..15).all? { |arity| Calls.send(Calls.define("take#{arity}", arity), *1..arity) == [*1..arity] }
p (Calls.define("more", 16) rescue $!), %i[three packed counted].map { Calls.method(it).arity }
p Calls.scan(1, 2, size: 3), Calls.scan(1, 2, 3, 4, 5, size: 6, unit: 7) {}
p (Calls.scan(1, size: 1) rescue $!), (Calls.scan(1, 2) rescue $!), (Calls.scan(1, 2, size: 1, other: 2) rescue $!)

million = Array.new(1_000_000, 7)
def count(*arguments) = arguments.size
p Calls.counted(*million), Calls.call(self, :count, million), Calls.relay(*million) { |*all| all.size }
p Calls.relay(1, key: 2) { |value, key:| [value, key] }

p Calls.each_until(1.., 2) { p it }
log = []
p catch(:out) { Calls.with_cleanup(log) { throw :out, :thrown } }, Calls.with_cleanup(log) { break :broken }
p (Calls.with_cleanup([]) { raise "inside" } rescue $!), log.size
p Calls.protect(false) { raise "stopped" }, $!, (Calls.protect(true) { raise "resumed" } rescue $!)
p Calls.protect(true) { break :through }
begin
  raise "outer"
rescue
  p Calls.protect(false) { raise "inner" }, $!
end

fiber = Fiber.new { Calls.protect(false) { raise Fiber.yield(:paused) } }
p Calls.protect(true) { fiber.resume }, fiber.resume("later")
def recurse = Calls.call(self, :recurse, [])
begin
  recurse
rescue SystemStackError
  p $!.class
end
p Calls.format(:é), Calls.position
