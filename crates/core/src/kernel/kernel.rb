# The methods of every object that yield, or that only call another.
module Kernel
  def class = Primitive.class_of(self)
  def nil? = false
  def itself = self
  def eql?(other) = Primitive.identical(self, other)
  def ===(other) = Primitive.identical(self, other) || self == other ? true : false
  def <=>(other) = Primitive.identical(self, other) || self == other ? 0 : nil
  def !~(other) = self =~ other ? false : true

  def tap
    yield self
    self
  end

  def then
    return to_enum(:then) { 1 } unless block_given?

    yield self
  end
  alias yield_self then

  private

  def respond_to_missing?(name, include_all) = false
  def instance_variables_to_inspect = nil

  def initialize_dup(original)
    initialize_copy(original)
    self
  end

  def initialize_clone(original, freeze: nil)
    initialize_copy(original)
    self
  end

  module_function

  def loop
    return to_enum(:loop) { Float::INFINITY } unless block_given?

    begin
      yield while true
    rescue StopIteration => stop
      stop.result
    end
  end
end
