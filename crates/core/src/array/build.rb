# Making and filling arrays.
class Array
  def initialize(size = (empty = true; 0), value = (no_value = true; nil))
    Primitive.warn_if_verbose("given block not used") if block_given? && empty
    count = Primitive.array_initialize(size, value, no_value, block_given?)
    index = 0
    while index < count
      Primitive.array_store(index, yield(index))
      index += 1
    end
    self
  end

  def fill(*arguments)
    return Primitive.array_fill(arguments) unless block_given?

    index, stop = Primitive.array_fill_span(arguments)
    while index < stop
      value = yield index
      break if index >= Primitive.array_length

      Primitive.array_store(index, value)
      index += 1
    end
    self
  end

  def sample(count = (single = true; nil), random: Random)
    return Primitive.array_sample(Random, nil, true) if Primitive.mandatory_only?

    Primitive.array_sample(random, count, single)
  end

  def shuffle(random: Random) = Primitive.shuffle(Primitive.array_copy, random)

  def shuffle!(random: Random) = Primitive.shuffle(self, random)
end
