module Loud
  def speak = super.upcase
end

class Animal
  def self.inherited(subclass) = puts("inherited by #{subclass}")
  def self.method_added(name) = puts("added #{name}")
  def speak = "sound"
  protected attr_accessor :age
end

class Dog < Animal
  prepend Loud
  def speak = "#{super} woof"
  alias bark speak
  define_method(:sum) { |a, b = 2| a + b }
  private :sum
end

p Dog.ancestors.first(3), Dog.new.speak, Dog.new.send(:sum, 1), Dog.instance_methods(false).sort
p Dog.instance_method(:sum).parameters, Dog.new.method(:speak).super_method.owner, Dog.instance_method(:bark).original_name

module Outer
  @@shared = 1
  HIDDEN = 2
  private_constant :HIDDEN
  Inner = Class.new
end
p Outer.constants, Object.const_get("Outer::Inner"), Outer.class_variables

[-> { Outer::HIDDEN }, -> { Outer::Absent }, -> { Dog.new.age }, -> { Animal.remove_method(:absent) }].each do |access|
  access.call
rescue NameError => error
  puts error.message
end

original = Object.new
def original.extra = :singleton
p original.freeze.clone.extra, original.clone.frozen?, original.dup.respond_to?(:extra)

module Doubling
  refine(Integer) { def double = self * 2 }
end
p 2.respond_to?(:double)
using Doubling
p 2.double, [3].map(&:double)
