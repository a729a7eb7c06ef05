# Array's walks. A block may resize the array, so every loop reads the length afresh.
class Array
  include Enumerable

  def each
    return Runtime.sized_enumerator(self, :each) unless block_given?

    index = 0
    while index < Primitive.array_length
      yield Primitive.array_at(index)
      index += 1
    end
    self
  end

  def each_index
    return Runtime.sized_enumerator(self, :each_index) unless block_given?

    index = 0
    while index < Primitive.array_length
      yield index
      index += 1
    end
    self
  end

  def reverse_each
    return Runtime.sized_enumerator(self, :reverse_each) unless block_given?

    index = Primitive.array_length
    while index > 0
      index -= 1
      yield Primitive.array_at(index)
      index = Primitive.array_length if index > Primitive.array_length
    end
    self
  end

  def cycle(count = nil)
    return Runtime.cycle_enumerator(self, count) unless block_given?

    count = Primitive.to_long(count) unless Primitive.identical(count, nil)
    while Primitive.array_length > 0 && (!count || (count -= 1) >= 0)
      index = 0
      while index < Primitive.array_length
        yield Primitive.array_at(index)
        index += 1
      end
    end
  end

  def map
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    result = Primitive.array_with_capacity(Primitive.array_length)
    index = 0
    while index < Primitive.array_length
      Primitive.array_push(result, yield(Primitive.array_at(index)))
      index += 1
    end
    result
  end
  alias collect map

  def map!
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    Primitive.check_frozen
    index = 0
    while index < Primitive.array_length
      Primitive.array_store(index, yield(Primitive.array_at(index)))
      index += 1
    end
    self
  end
  alias collect! map!

  def to_h
    result = {}
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      Primitive.hash_store_pair(result, block_given? ? yield(element) : element, index)
      index += 1
    end
    result
  end

  def zip(*others)
    Primitive.attr! arity: -1
    length = Primitive.array_length
    columns = others.map { |other| Primitive.try_array(other) || Runtime.take_by_each(other, length) }
    return Primitive.array_zip(columns) unless block_given?

    index = 0
    while index < Primitive.array_length
      yield Primitive.zipped_row(Primitive.array_at(index), columns, index)
      index += 1
    end
  end

  def sum(initial = 0)
    return Primitive.array_sum(initial) unless block_given?

    total = initial
    index = 0
    while index < Primitive.array_length
      term = yield Primitive.array_at(index)
      index += 1
      next total += term if Primitive.is_small_integer(term) && Primitive.is_small_integer(total)

      sum = Primitive.sum_start(total)
      Primitive.sum_add(sum, term)
      while index < Primitive.array_length
        Primitive.sum_add(sum, yield(Primitive.array_at(index)))
        index += 1
      end
      return Primitive.sum_total(sum)
    end
    total
  end

  def sort_by!(&)
    return Runtime.sized_enumerator(self, :sort_by!) unless block_given?

    Primitive.check_frozen
    Primitive.array_replace(sort_by(&)) if Primitive.array_length > 1
    self
  end

  # A pair of integers is compared here, so that compiled code need not allocate `[a, b].min`.
  def min(count = nil, &)
    return Runtime.extremes(self, count, -1, &) unless Primitive.identical(count, nil)
    return Runtime.extreme(self, -1, &) if block_given?

    a = Primitive.array_at(0)
    b = Primitive.array_at(1)
    is_integer_pair = Primitive.array_length == 2 && Primitive.is_small_integer(a) && Primitive.is_small_integer(b)
    is_integer_pair ? (b < a ? b : a) : Primitive.array_extreme(-1)
  end

  def max(count = nil, &)
    return Runtime.extremes(self, count, 1, &) unless Primitive.identical(count, nil)
    return Runtime.extreme(self, 1, &) if block_given?

    a = Primitive.array_at(0)
    b = Primitive.array_at(1)
    is_integer_pair = Primitive.array_length == 2 && Primitive.is_small_integer(a) && Primitive.is_small_integer(b)
    is_integer_pair ? (b > a ? b : a) : Primitive.array_extreme(1)
  end

  def minmax
    block_given? ? super : [Primitive.array_extreme(-1), Primitive.array_extreme(1)]
  end
end

module Runtime
  def self.take_by_each(source, count)
    check_each(source)
    taken = []
    return taken if count == 0

    source.each do |element|
      Primitive.attr! :packed
      Primitive.array_push(taken, element)
      break if (count -= 1) == 0
    end
    taken
  end

  def self.check_each(source)
    return if source.respond_to?(:each)

    raise TypeError, "wrong argument type #{Primitive.class_of(source)} (must respond to :each)"
  end
end
