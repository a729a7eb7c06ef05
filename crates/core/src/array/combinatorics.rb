# Combinations, permutations and products. Each walks a list of indexes over a copy that the block cannot change.
class Array
  def combination(count)
    count = Primitive.to_long(count)
    unless block_given?
      return Runtime.enumerator(self, :combination, count) { Runtime.binomial(Primitive.array_length, count) }
    end

    pool = Primitive.array_copy
    slack = Primitive.array_length - count
    return self if count < 0 || slack < 0

    indexes = Array.new(count) { |place| place }
    while true
      yield Primitive.elements_at(pool, indexes)
      place = count - 1
      place -= 1 while place >= 0 && indexes[place] == place + slack
      return self if place < 0

      indexes[place] += 1
      indexes[place] = indexes[place - 1] + 1 while (place += 1) < count
    end
  end

  def repeated_combination(count)
    count = Primitive.to_long(count)
    unless block_given?
      return Runtime.enumerator(self, :repeated_combination, count) do
        count == 0 ? 1 : Runtime.binomial(Primitive.array_length + count - 1, count)
      end
    end

    pool = Primitive.array_copy
    last = Primitive.array_length - 1
    return self if count < 0 || (last < 0 && count > 0)

    indexes = Array.new(count, 0)
    while true
      yield Primitive.elements_at(pool, indexes)
      place = count - 1
      place -= 1 while place >= 0 && indexes[place] == last
      return self if place < 0

      indexes.fill(indexes[place] + 1, place)
    end
  end

  def permutation(count = nil)
    unless block_given?
      return Runtime.enumerator(self, :permutation, *[count].compact) do
        Runtime.falling_factorial(Primitive.array_length, Primitive.to_long(count || Primitive.array_length))
      end
    end

    count = Primitive.identical(count, nil) ? Primitive.array_length : Primitive.to_long(count)
    pool = Primitive.array_copy
    length = Primitive.array_length
    return self if count < 0 || count > length

    indexes = Array.new(count) { |place| place }
    used = Array.new(length) { |index| index < count }
    begin
      yield Primitive.elements_at(pool, indexes)
    end while Runtime.next_permutation(indexes, used)
    self
  end

  def repeated_permutation(count)
    count = Primitive.to_long(count)
    unless block_given?
      return Runtime.enumerator(self, :repeated_permutation, count) { count < 0 ? 0 : Primitive.array_length**count }
    end

    Runtime.each_tuple(Array.new(count, Primitive.array_copy)) { |tuple| yield tuple } if count >= 0
    self
  end

  def product(*others)
    pools = [Primitive.array_copy, *others.map { |other| Primitive.copy_of(Primitive.to_array(other)) }]
    if block_given?
      Runtime.each_tuple(pools) { |tuple| yield tuple }
      return self
    end

    size = pools.inject(1) { |count, pool| count * pool.length }
    raise RangeError, "too big to product" unless Primitive.is_small_integer(size)

    result = Primitive.array_with_capacity(size)
    Runtime.each_tuple(pools) { |tuple| Primitive.array_push(result, tuple) }
    result
  end
end

module Runtime
  def self.falling_factorial(from, count)
    count < 0 || count > from ? 0 : (from - count + 1..from).inject(1, :*)
  end

  def self.binomial(from, count)
    return 0 if count < 0 || count > from

    count = from - count if count > from - count
    falling_factorial(from, count) / falling_factorial(count, count)
  end

  # Steps `indexes` to the next arrangement in dictionary order, or returns false after the last.
  def self.next_permutation(indexes, used)
    place = indexes.length
    while (place -= 1) >= 0
      used[index = indexes[place]] = false
      index += 1
      index += 1 while used[index]
      next if index == used.length

      while place < indexes.length
        index += 1 while used[index]
        used[indexes[place] = index] = true
        index = 0
        place += 1
      end
      return true
    end
    false
  end

  # Yields every way to take one element from each pool, the last pool changing fastest.
  def self.each_tuple(pools)
    return if pools.any?(&:empty?)

    indexes = Array.new(pools.length, 0)
    tuple = pools.map(&:first)
    begin
      yield [*tuple]
      place = pools.length
      while (place -= 1) >= 0
        pool = pools[place]
        index = indexes[place] = (indexes[place] + 1) % pool.length
        tuple[place] = pool[index]
        break if index > 0
      end
    end while place >= 0
  end
end
