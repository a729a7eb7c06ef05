# Enumerable's other ways to walk: with a companion, backwards, round and round, or in groups.
module Enumerable
  def each_with_index(*arguments)
    return Runtime.sized_enumerator(self, :each_with_index, *arguments) unless block_given?

    index = -1
    each(*arguments) do |element|
      Primitive.attr! :packed
      yield element, index += 1
    end
    self
  end

  def each_with_object(memo, &)
    return Runtime.sized_enumerator(self, :each_with_object, memo) unless block_given?

    Runtime.each_with_memo(self, memo, &)
  end

  def each_entry(*arguments)
    return Runtime.sized_enumerator(self, :each_entry, *arguments) unless block_given?

    each(*arguments) do |element|
      Primitive.attr! :packed
      yield element
    end
    self
  end

  def reverse_each(*arguments, &)
    return Runtime.sized_enumerator(self, :reverse_each, *arguments) unless block_given?

    elements = []
    each(*arguments) do |element|
      Primitive.attr! :packed
      Primitive.array_push(elements, element)
    end
    elements.reverse_each(&)
    self
  end

  def cycle(count = nil, &)
    return Runtime.cycle_enumerator(self, count) unless block_given?

    count = Primitive.to_long(count) unless Primitive.identical(count, nil)
    return if count && count <= 0

    elements = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(elements, element)
      yield element
    end
    elements.cycle(count && count - 1, &)
  end

  def each_slice(size)
    size = Primitive.to_long(size)
    raise ArgumentError, "invalid slice size" if size <= 0
    return Runtime.slice_enumerator(self, size) unless block_given?

    slice = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(slice, element)
      next if slice.length < size

      full = slice
      slice = Primitive.array_with_capacity(size)
      yield full
    end
    yield slice unless slice.empty?
    self
  end

  def each_cons(size)
    size = Primitive.to_long(size)
    raise ArgumentError, "invalid size" if size <= 0
    return Runtime.window_enumerator(self, size) unless block_given?

    window = []
    each do |element|
      Primitive.attr! :packed
      window.shift if window.length == size
      Primitive.array_push(window, element)
      yield [*window] if window.length == size
    end
    self
  end

  def chunk(&categorize)
    return Runtime.sized_enumerator(self, :chunk) unless categorize

    Enumerator.new do |yielder|
      chunk = chunk_key = nil
      each do |element|
        Primitive.attr! :packed
        key = categorize.call(element)
        dropped = Primitive.identical(key, nil) || Primitive.identical(key, :_separator)
        alone = Primitive.identical(key, :_alone)
        if !dropped && !alone && Primitive.is_a(key, Symbol) && key.start_with?("_")
          raise "symbols beginning with an underscore are reserved"
        end
        next Primitive.array_push(chunk, element) if chunk && !dropped && !alone && Primitive.equal(chunk_key, key)

        yielder << [chunk_key, chunk] if chunk
        chunk = dropped ? nil : [element]
        chunk_key = key
      end
      yielder << [chunk_key, chunk] if chunk
      nil
    end
  end

  def slice_when(&boundary)
    raise ArgumentError, "tried to create Proc object without a block" unless boundary

    Runtime.slices(self) { |element, previous, first| !first && boundary.call(previous, element) }
  end

  def chunk_while(&together)
    raise ArgumentError, "tried to create Proc object without a block" unless together

    Runtime.slices(self) { |element, previous, first| !first && !together.call(previous, element) }
  end

  def slice_before(*pattern, &starts)
    raise ArgumentError, "wrong number of arguments (given #{pattern.length}, expected 0)" if starts && !pattern.empty?

    starts ||= Runtime.slice_pattern(pattern)
    Runtime.slices(self) { |element, _| starts.call(element) }
  end

  def slice_after(*pattern, &ends)
    raise ArgumentError, "both pattern and block are given" if ends && !pattern.empty?

    ends ||= Runtime.slice_pattern(pattern)
    Enumerator.new do |yielder|
      slice = nil
      each do |element|
        Primitive.attr! :packed
        Primitive.array_push(slice ||= [], element)
        next unless ends.call(element)

        yielder << slice
        slice = nil
      end
      yielder << slice if slice
      nil
    end
  end

  def chain(*others) = Runtime.chain(self, *others)

  def lazy = Runtime.lazy(self)
end

module Runtime
  def self.each_with_memo(source, memo)
    source.each do |element|
      Primitive.attr! :packed
      yield element, memo
    end
    memo
  end

  def self.cycle_enumerator(source, count)
    enumerator(source, :cycle, *[count].compact) do
      size = size_of(source)
      next size if !size || size == 0
      next Float::INFINITY if Primitive.identical(count, nil)

      size * [Primitive.to_long(count), 0].max
    end
  end

  def self.slice_enumerator(source, width)
    enumerator(source, :each_slice, width) do
      size = size_of(source)
      !size || size == Float::INFINITY ? size : (size + width - 1).div(width)
    end
  end

  def self.window_enumerator(source, width)
    enumerator(source, :each_cons, width) do
      size = size_of(source)
      size && [size - width + 1, 0].max
    end
  end

  def self.slice_pattern(arguments)
    raise ArgumentError, "wrong number of arguments (given #{arguments.length}, expected 1)" if arguments.length != 1

    pattern = arguments[0]
    ->(element) { pattern === element }
  end

  # Cuts `source` before each element that the block accepts. It also gets the element before, and whether none was.
  def self.slices(source, &starts)
    Enumerator.new do |yielder|
      slice = previous = nil
      source.each do |element|
        Primitive.attr! :packed
        if starts.call(element, previous, !slice) && slice
          yielder << slice
          slice = nil
        end
        Primitive.array_push(slice ||= [], element)
        previous = element
      end
      yielder << slice if slice
      nil
    end
  end
end
