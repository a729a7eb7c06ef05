# Sorting, and the least and greatest. A `sign` of 1 asks for the greatest and -1 for the least.
module Enumerable
  def sort(&)
    elements = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(elements, element)
    end
    elements.sort!(&)
  end

  def sort_by
    return Runtime.sized_enumerator(self, :sort_by) unless block_given?

    keys = []
    elements = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(keys, yield(element))
      Primitive.array_push(elements, element)
    end
    Primitive.sort_by_keys(elements, keys)
  end

  def min(count = nil, &)
    Primitive.identical(count, nil) ? Runtime.extreme(self, -1, &) : Runtime.extremes(self, count, -1, &)
  end

  def max(count = nil, &)
    Primitive.identical(count, nil) ? Runtime.extreme(self, 1, &) : Runtime.extremes(self, count, 1, &)
  end

  def min_by(count = nil, &)
    return Runtime.sized_enumerator(self, :min_by, *[count].compact) unless block_given?

    Primitive.identical(count, nil) ? Runtime.extreme_by(self, -1, &) : Runtime.extremes_by(self, count, -1, &)
  end

  def max_by(count = nil, &)
    return Runtime.sized_enumerator(self, :max_by, *[count].compact) unless block_given?

    Primitive.identical(count, nil) ? Runtime.extreme_by(self, 1, &) : Runtime.extremes_by(self, count, 1, &)
  end

  def minmax
    min = max = nil
    empty = true
    each do |element|
      Primitive.attr! :packed
      if empty
        min = max = element
        empty = false
      elsif block_given?
        min = element if Primitive.order_of(yield(element, min), element, min) < 0
        max = element if Primitive.order_of(yield(element, max), element, max) > 0
      else
        min = element if Primitive.compare(element, min) < 0
        max = element if Primitive.compare(element, max) > 0
      end
    end
    [min, max]
  end

  def minmax_by
    return Runtime.sized_enumerator(self, :minmax_by) unless block_given?

    min = max = min_key = max_key = nil
    empty = true
    each do |element|
      Primitive.attr! :packed
      key = yield element
      min, min_key = element, key if empty || Primitive.compare(key, min_key) < 0
      max, max_key = element, key if empty || Primitive.compare(key, max_key) > 0
      empty = false
    end
    [min, max]
  end
end

module Runtime
  def self.extreme(source, sign)
    best = nil
    empty = true
    source.each do |element|
      Primitive.attr! :packed
      best = element if empty || sign == (
        block_given? ? Primitive.order_of(yield(element, best), element, best) : Primitive.compare(element, best)
      )
      empty = false
    end
    best
  end

  def self.extreme_by(source, sign)
    best = best_key = nil
    empty = true
    source.each do |element|
      Primitive.attr! :packed
      key = yield element
      next unless empty || Primitive.compare(key, best_key) == sign

      best = element
      best_key = key
      empty = false
    end
    best
  end

  def self.extremes(source, count, sign, &order)
    if !order && Primitive.is_plain_array(source) && (best = Primitive.extreme_integers(source, count, sign > 0))
      return best
    end

    keep_best(source, count, sign, nil) { |candidates| candidates.sort!(&order) }
  end

  def self.extremes_by(source, count, sign, &key)
    keep_best(source, count, sign, key) { |pairs| Primitive.sort_by_keys(pairs, pairs.map(&:first)) }.map!(&:last)
  end

  # The best `count` elements, best first, each paired with its `key` if there is one. The block sorts candidates,
  # which are thinned as they come so that memory follows `count` and not the source.
  def self.keep_best(source, count, sign, key)
    count = Primitive.to_long(count)
    raise ArgumentError, "negative size (#{count})" if count < 0
    return [] if count == 0

    candidates = []
    source.each do |element|
      Primitive.attr! :packed
      Primitive.array_push(candidates, key ? [key.call(element), element] : element)
      next if candidates.length < count * 4 + 64

      candidates = sign < 0 ? yield(candidates).first(count) : yield(candidates).last(count)
    end
    sign < 0 ? yield(candidates).first(count) : yield(candidates).last(count).reverse!
  end
end
