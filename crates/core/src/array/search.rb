# Finding and testing elements with a block. The forms that take a value are in search.rs.
class Array
  def find(if_none = nil)
    return Runtime.enumerator(self, Primitive.callee, *[if_none].compact) unless block_given?

    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      return element if yield element

      index += 1
    end
    if_none&.call
  end
  alias detect find

  def rfind(if_none = nil)
    return Runtime.enumerator(self, :rfind, *[if_none].compact) unless block_given?

    index = Primitive.array_length
    while index > 0
      element = Primitive.array_at(index -= 1)
      return element if yield element

      index = Primitive.array_length if index > Primitive.array_length
    end
    if_none&.call
  end

  def index(value = (no_value = true))
    unless no_value
      Runtime.warn_unused_block if block_given?
      return Primitive.array_index(value)
    end
    return Runtime.enumerator(self, Primitive.callee) unless block_given?

    index = 0
    while index < Primitive.array_length
      return index if yield Primitive.array_at(index)

      index += 1
    end
  end
  alias find_index index

  def rindex(value = (no_value = true))
    return Runtime.enumerator(self, :rindex) if no_value && !block_given?

    Runtime.warn_unused_block if block_given? && !no_value
    index = Primitive.array_length
    while index > 0
      element = Primitive.array_at(index -= 1)
      return index if no_value ? yield(element) : Primitive.equal(element, value)

      index = Primitive.array_length if index > Primitive.array_length
    end
  end

  def count(value = (no_value = true))
    return Primitive.array_length if no_value && !block_given?

    Runtime.warn_unused_block if block_given? && !no_value
    return Primitive.array_count(value) unless no_value

    count = index = 0
    while index < Primitive.array_length
      count += 1 if yield Primitive.array_at(index)
      index += 1
    end
    count
  end

  def any?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      return true if no_pattern ? (block_given? ? yield(element) : element) : pattern === element

      index += 1
    end
    false
  end

  def all?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      return false unless no_pattern ? (block_given? ? yield(element) : element) : pattern === element

      index += 1
    end
    true
  end

  def none?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      return false if no_pattern ? (block_given? ? yield(element) : element) : pattern === element

      index += 1
    end
    true
  end

  def one?(pattern = (no_pattern = true))
    Runtime.warn_unused_block if block_given? && !no_pattern
    found = false
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      if no_pattern ? (block_given? ? yield(element) : element) : pattern === element
        return false if found

        found = true
      end
      index += 1
    end
    found
  end

  def fetch(index, default = (no_default = true))
    Primitive.attr! arity: -1
    Runtime.warn_block_supersedes_default if block_given? && !no_default
    length = Primitive.array_length
    offset = Primitive.is_small_integer(index) ? index : Primitive.to_long(index)
    return Primitive.array_at(offset < 0 ? offset + length : offset) if offset < length && offset >= -length
    return yield index if block_given?
    return default unless no_default

    raise IndexError, "index #{offset} outside of array bounds: #{-length}...#{length}"
  end

  def fetch_values(*indexes, &block) = indexes.map { |index| fetch(index, &block) }

  def bsearch
    return Runtime.enumerator(self, :bsearch) unless block_given?

    index = Runtime.bisect(0, Primitive.array_length) { |middle| yield Primitive.array_at(middle) }
    Primitive.array_at(index) if index
  end

  def bsearch_index
    return Runtime.enumerator(self, :bsearch_index) unless block_given?

    Runtime.bisect(0, Primitive.array_length) { |middle| yield Primitive.array_at(middle) }
  end
end

module Runtime
  def self.warn_unused_block = Primitive.warn_always("given block not used")

  def self.warn_block_supersedes_default = Primitive.warn_always("block supersedes default value argument")

  # The integer in low...high that the block accepts: the first for which it is true, or any for which it is zero.
  def self.bisect(low, high)
    found = nil
    while low < high
      middle = low + ((high - low) >> 1)
      verdict = yield middle
      if Primitive.identical(verdict, true)
        found = high = middle
      elsif verdict
        direction = bisect_direction(verdict)
        return middle if direction == 0

        direction < 0 ? high = middle : low = middle + 1
      else
        low = middle + 1
      end
    end
    found
  end

  def self.bisect_direction(verdict)
    return Primitive.compare(verdict, 0) if Primitive.is_a(verdict, Numeric)

    raise TypeError, "wrong argument type #{Primitive.class_of(verdict)} (must be numeric, true, false or nil)"
  end
end
