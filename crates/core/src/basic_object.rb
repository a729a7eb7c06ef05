# The root class, and the top-level object's own methods.
class BasicObject
  BasicObject = self

  def initialize; end

  def ==(other) = Primitive.identical(self, other)
  alias equal? ==
  def !=(other) = self == other ? false : true
  def ! = self ? false : true

  private

  def singleton_method_added(name) = nil
  def singleton_method_removed(name) = nil
  def singleton_method_undefined(name) = nil
end

module Main
  def to_s = "main"
  alias inspect to_s
end
