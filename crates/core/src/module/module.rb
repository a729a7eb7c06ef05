# Module's default hooks, and which inherited methods each kind of module has.
class Module
  def ==(other) = Primitive.identical(self, other)
  def ===(object) = Primitive.is_a(object, self)

  public :freeze

  class << self
    undef allocate
  end

  private :initialize_clone

  private

  def included(base) = nil
  def extended(object) = nil
  def prepended(base) = nil
  def const_added(name) = nil
  def method_added(name) = nil
  def method_removed(name) = nil
  def method_undefined(name) = nil
end

class Class
  undef module_function, refine, append_features, prepend_features, extend_object

  def self.allocate = Primitive.rust!("vm.new_class(None)")

  private def inherited(subclass) = nil
end

# As in CRuby, these two list `new` among their own singleton methods.
class Array
  class << self
    public :new
  end
end

class String
  class << self
    public :new
  end
end

class Refinement
  undef append_features, prepend_features, extend_object
end
