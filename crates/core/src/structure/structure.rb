# The methods of Struct and Data that take a block.
class Struct
  include Enumerable

  def self.new(*members, keyword_init: nil, &body)
    name = members.shift unless members.empty? || Primitive.is_a(members[0], Symbol)
    made = Primitive.struct_class(members, keyword_init)
    Runtime.name_struct(self, Primitive.to_str(name), made) if name
    Runtime.finish_class(made, &body)
  end

  def each
    return Runtime.sized_enumerator(self, :each) unless block_given?

    index = -1
    yield Primitive.get_fixed(index) while (index += 1) < Primitive.length_of(Primitive.record_members)
    self
  end

  def each_pair
    return Runtime.sized_enumerator(self, :each_pair) unless block_given?

    index = -1
    members = Primitive.record_members
    while (index += 1) < Primitive.length_of(members)
      yield [Primitive.element_of(members, index), Primitive.get_fixed(index)]
    end
    self
  end

  def select(*) = super
  alias filter select

  def to_h(&) = Primitive.record_to_h.to_h(&)
end

class Data
  class << self
    undef_method :new

    def define(*members, &) = Runtime.finish_class(Primitive.data_class(members), &)
  end

  def to_h(&) = Primitive.record_to_h.to_h(&)
end

module Runtime
  def self.name_struct(parent, name, made)
    unless Primitive.is_constant_name(name)
      raise NameError.new("identifier #{name} needs to be constant", name, receiver: parent)
    end

    if parent.const_defined?(name, false)
      Primitive.warn_always("redefining constant #{parent}::#{name}")
      parent.__send__(:remove_const, name)
    end
    parent.const_set(name, made)
  end

  def self.finish_class(made, &body)
    made.superclass.__send__(:inherited, made)
    made.class_eval(&body) if body
    made
  end
end
