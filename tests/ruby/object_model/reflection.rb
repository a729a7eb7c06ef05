class Bare < BasicObject
  def method_missing(name, *) = name
end
p Bare.new.anything, Bare.new.instance_eval { __id__ == __id__ }, (true & nil) | (false ^ 1), [true.to_s, nil.to_a]

def scope(given = 1) = binding
inside = scope
inside.local_variable_set(:added, 2)
p inside.local_variables.sort, inside.eval("given + added"), inside.receiver, scope.local_variable_defined?(:added)

unbound = Comparable.instance_method(:clamp)
p unbound.class, unbound.bind(5).then { [it.class, it.owner, it.name, it.call(1, 3), it.unbind == unbound] }

class Meters < Numeric
  def initialize(count) = @count = count
  def to_f = @count.to_f
  def coerce(other) = [other.to_f, to_f]
  def <=>(other) = to_f <=> other.to_f
end
p 1 + Meters.new(2), Meters.new(2).positive?, Meters.new(2.5).floor, Meters.new(1).real?

module Shout
  refine(String) { def shout = upcase }
end
using Shout
p "a".shout, Shout.refinements.map { [it.class, it.target] }, Ruby::ENGINE

def raising(local = nil) = absent
p (raising rescue $!.local_variables), caller_locations(0, 1)[0].then { [it.class, it.lineno, it.label] }
p ([][:a] rescue $!.backtrace.size), (Marshal.dump((raise "x" rescue $!)).include?("bt_locations"))

dice = Object.new.extend(Random::Formatter)
def dice.bytes(count) = "\0" * count
p dice.random_number(10), Random.superclass, Random.new(1).rand(100)
