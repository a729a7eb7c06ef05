# Enumerable's methods that find one element or fold them all into one value.
module Enumerable
  def all?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    each do |*values|
      return false unless no_pattern && block_given? ? yield(*values) : Runtime.accepts?(no_pattern, pattern, values)
    end
    true
  end

  def any?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    each do |*values|
      return true if no_pattern && block_given? ? yield(*values) : Runtime.accepts?(no_pattern, pattern, values)
    end
    false
  end

  def none?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    each do |*values|
      return false if no_pattern && block_given? ? yield(*values) : Runtime.accepts?(no_pattern, pattern, values)
    end
    true
  end

  def one?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    found = false
    each do |*values|
      next unless no_pattern && block_given? ? yield(*values) : Runtime.accepts?(no_pattern, pattern, values)
      return false if found

      found = true
    end
    found
  end

  def include?(value)
    each do |element|
      Primitive.attr! :packed
      return true if Primitive.equal(element, value)
    end
    false
  end
  alias member? include?

  def count(value = (no_value = true))
    Runtime.warn_unused_block if block_given? && !no_value
    count = 0
    each do |*values|
      count += 1 if no_value ? !block_given? || yield(*values) : Primitive.equal(Primitive.pack_values(values), value)
    end
    count
  end

  def find(if_none = nil)
    return Runtime.enumerator(self, Primitive.callee, *[if_none].compact) unless block_given?

    each do |element|
      Primitive.attr! :packed
      return element if yield element
    end
    if_none&.call
  end
  alias detect find

  def find_index(value = (no_value = true))
    return Runtime.enumerator(self, :find_index) if no_value && !block_given?

    Runtime.warn_unused_block if block_given? && !no_value
    index = 0
    each do |*values|
      return index if no_value ? yield(*values) : Primitive.equal(Primitive.pack_values(values), value)

      index += 1
    end
    nil
  end

  def inject(total = (empty = true; nil), operator = (no_operator = true))
    unless no_operator && block_given?
      raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if empty

      Primitive.warn_if_verbose("given block not used") if block_given?
      return no_operator ? Runtime.fold(self, total, true, nil) : Runtime.fold(self, operator, false, total)
    end

    each do |element|
      Primitive.attr! :packed
      total = empty ? element : yield(total, element)
      empty = false
    end
    total
  end
  alias reduce inject

  def sum(initial = 0)
    if !block_given? && Primitive.is_a(self, Range) && (total = Runtime.sum_of_range(self, initial))
      return total
    end

    sum = nil
    each do |element|
      Primitive.attr! :packed
      term = block_given? ? yield(element) : element
      next initial += term if !sum && Primitive.is_small_integer(term) && Primitive.is_small_integer(initial)

      Primitive.sum_add(sum ||= Primitive.sum_start(initial), term)
    end
    sum ? Primitive.sum_total(sum) : initial
  end
end

module Runtime
  def self.accepts?(no_pattern, pattern, values)
    element = Primitive.pack_values(values)
    no_pattern ? element : pattern === element
  end

  def self.fold(source, operator, empty, total)
    operator = Primitive.to_symbol(operator)
    return Primitive.fold_array(source, operator, empty, total) if Primitive.is_plain_array(source)

    source.each do |element|
      Primitive.attr! :packed
      total = empty ? element : Primitive.apply_operator(total, operator, element)
      empty = false
    end
    total
  end

  def self.sum_of_range(range, initial)
    first = range.begin
    last = range.end
    return unless Primitive.is_a(first, Integer) && Primitive.is_a(last, Integer) && Primitive.is_a(initial, Integer)

    last -= 1 if range.exclude_end?
    last < first ? initial : initial + (last - first + 1) * (last + first) / 2
  end
end
