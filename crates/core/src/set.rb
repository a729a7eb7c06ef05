# A set is the keys of a Hash, @table. Methods that add go through `add`, so that subclasses see every element.
class Set
  include Enumerable

  # Subclasses of this one show themselves as Set does. Those of Set keep the form of earlier Rubies.
  class CoreSet < Set; end

  class << self
    def [](*elements) = new(elements)

    private :inherited
  end

  def initialize(source = nil, &block)
    Primitive.check_frozen
    return if Primitive.identical(source, nil)

    block ? Runtime.each_member(source) { |element| add(yield(element)) } : merge(source)
  end

  def initialize_copy(original)
    @table = Primitive.table_of(Runtime.check_set(original)).dup
    self
  end

  def add?(element)
    Primitive.check_frozen
    add(element) unless include?(element)
  end

  def delete?(element)
    Primitive.check_frozen
    delete(element) if include?(element)
  end

  def clear
    Primitive.check_frozen
    Primitive.table_of(self).clear
    self
  end

  def each
    return Runtime.sized_enumerator(self, :each) unless block_given?

    Runtime.each_entry(Primitive.table_of(self)) { |element, _| yield element }
    self
  end

  def to_a = Primitive.table_of(self).keys

  def to_set(*arguments, &block) = arguments.empty? && !block && instance_of?(Set) ? self : super

  def join(separator = nil) = to_a.join(separator)

  def merge(*sources, **nil)
    Primitive.set_check_idle(:"cannot add to set")
    sources.each { |source| Primitive.set_add_all(source) || Runtime.each_member(source) { |element| add(element) } }
    self
  end

  def replace(source)
    Primitive.set_check_idle(:"cannot replace set")
    return initialize_copy(source) if Primitive.is_a(source, Set)

    Runtime.check_enumerable(source)
    clear.merge(source)
  end

  def subtract(source)
    Primitive.check_frozen
    Runtime.each_member(source) { |element| delete(element) }
    self
  end

  def reset
    Primitive.set_check_idle(:reset)
    Primitive.table_of(self).rehash
    self
  end

  def compare_by_identity
    return self if compare_by_identity?

    Primitive.check_frozen
    Primitive.table_of(self).compare_by_identity
    self
  end

  def compare_by_identity? = Primitive.table_of(self).compare_by_identity?

  def select!
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    Primitive.check_frozen
    self if Runtime.sieve_hash(Primitive.table_of(self), true) { |element, _| yield element }
  end
  alias filter! select!

  def reject!
    return Runtime.sized_enumerator(self, :reject!) unless block_given?

    Primitive.check_frozen
    self if Runtime.sieve_hash(Primitive.table_of(self), false) { |element, _| yield element }
  end

  def keep_if(&) = block_given? ? select!(&) || self : Runtime.sized_enumerator(self, :keep_if)

  def delete_if(&) = block_given? ? reject!(&) || self : Runtime.sized_enumerator(self, :delete_if)

  def map!(&)
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    Primitive.check_frozen
    replace(Primitive.class_of(self).new(to_a.map(&)))
  end
  alias collect! map!

  def |(other) = dup.merge(other)
  alias + |
  alias union |

  def -(other) = dup.subtract(other)
  alias difference -

  def &(other)
    result = Primitive.class_of(self).new
    source, filter = Primitive.is_a(other, Set) && other.size > size ? [self, other] : [other, self]
    Runtime.each_member(source) { |element| result.add(element) if filter.include?(element) }
    result
  end
  alias intersection &

  def ^(other)
    result = dup
    other = Set.new(other) unless Primitive.is_a(other, Set)
    other.each { |element| result.add?(element) || result.delete(element) }
    result
  end

  def intersect?(other)
    source, filter = Primitive.is_a(other, Set) && other.size > size ? [self, other] : [other, self]
    Runtime.each_member(source) { |element| return true if filter.include?(element) }
    false
  end

  def disjoint?(other) = !intersect?(other)

  def subset?(other) = size <= Runtime.check_set(other).size && all? { |element| other.include?(element) }
  alias <= subset?

  def proper_subset?(other) = size < Runtime.check_set(other).size && subset?(other)
  alias < proper_subset?

  def superset?(other) = size >= Runtime.check_set(other).size && other.all? { |element| include?(element) }
  alias >= superset?

  def proper_superset?(other) = size > Runtime.check_set(other).size && superset?(other)
  alias > proper_superset?

  def <=>(other)
    return unless Primitive.is_a(other, Set)

    order = size <=> other.size
    order if order > 0 ? superset?(other) : subset?(other)
  end

  def ==(other) = Primitive.is_a(other, Set) && Primitive.table_of(self) == Primitive.table_of(other)
  alias eql? ==

  def hash = Primitive.table_of(self).hash

  def flatten = Runtime.flatten_set(self, Primitive.class_of(self).new)

  def flatten! = (replace(flatten) if any?(Set))

  def classify
    return Runtime.sized_enumerator(self, :classify) unless block_given?

    each_with_object({}) { |element, classes| (classes[yield(element)] ||= Primitive.class_of(self).new).add(element) }
  end

  def divide(&block)
    return Runtime.sized_enumerator(self, :divide) unless block
    return Set.new(classify(&block).values) unless block.arity == 2

    groups = to_h { |element| [element, [element]] }
    to_a.combination(2) do |a, b|
      related = yield(a, b) & yield(b, a)
      next if !related || groups[a].equal?(groups[b])

      groups[a].concat(groups[b])
      groups[b].each { |element| groups[element] = groups[a] }
    end
    Set.new(groups.values.uniq(&:object_id)) { |group| Primitive.class_of(self).new(group) }
  end

  def inspect
    listed = Primitive.unless_recursive(:inspect, self, proc { to_a.map { |it| Primitive.inspect_of(it) }.join(", ") })
    listed ||= "..."
    kind = Primitive.class_of(self)
    instance_of?(Set) || is_a?(CoreSet) ? "#{kind}[#{listed}]" : "#<#{kind}: {#{listed}}>"
  end
  alias to_s inspect
end

module Runtime
  def self.check_set(value) = Primitive.is_a(value, Set) ? value : raise(ArgumentError, "value must be a set")

  def self.check_enumerable(source)
    raise ArgumentError, "value must be enumerable" unless source.respond_to?(:each_entry) || source.respond_to?(:each)
  end

  def self.each_member(source, &)
    return source.each(&) if Primitive.is_a(source, Array) || Primitive.is_a(source, Set)

    check_enumerable(source)
    source.respond_to?(:each_entry) ? source.each_entry(&) : source.each(&)
  end

  def self.flatten_set(set, result)
    gather = proc do
      set.each { |element| Primitive.is_a(element, Set) ? flatten_set(element, result) : result.add(element) }
    end
    Primitive.unless_recursive(:flatten, set, gather) ? result : raise(ArgumentError, "tried to flatten recursive Set")
  end
end
