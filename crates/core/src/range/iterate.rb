# Walking and searching a range.
class Range
  def each(&)
    return Runtime.sized_enumerator(self, :each) unless block_given?

    value = @begin
    stop = @end
    return Runtime.each_successor(self, &) unless Primitive.is_small_integer(value) && Primitive.is_small_integer(stop)

    stop -= 1 if @exclusive
    while value <= stop
      yield value
      value += 1
    end
    self
  end

  def reverse_each
    return Runtime.enumerator(self, :reverse_each) { Runtime.reverse_size(self) } unless block_given?
    raise TypeError, "can't iterate from NilClass" if Primitive.identical(@end, nil)
    return super unless Primitive.is_a(@end, Integer) && (Primitive.is_a(@begin, Integer) || @begin.nil?)

    first = @begin
    value = @exclusive ? @end - 1 : @end
    while !first || value >= first
      yield value
      value -= 1
    end
    self
  end

  def to_a
    raise RangeError, "cannot convert endless range to an array" if Primitive.identical(@end, nil)
    return super unless Primitive.is_small_integer(@begin) && Primitive.is_small_integer(@end)
    return super unless Primitive.each_yields_one_value

    Primitive.consecutive_integers(@begin, @exclusive ? @end - 1 : @end)
  end
  alias entries to_a

  def to_set(*)
    raise RangeError, "cannot convert endless range to a set" if @end.nil?

    super
  end

  def step(step = (no_step = true; 1), &)
    if block_given? && Primitive.is_small_integer(@begin) && Primitive.is_small_integer(@end) &&
       Primitive.is_small_integer(step) && step != 0
      Runtime.each_step(@begin, @end, step, @exclusive, &)
      return self
    end
    Runtime.step_range(self, :step, no_step ? [] : [step], step, &)
  end

  def %(step, &) = Runtime.step_range(self, :%, [step], step, &)

  def bsearch(&block)
    first = @begin
    last = @end
    floating = Primitive.is_a(first, Float) || Primitive.is_a(last, Float)
    unless floating || ((first || last) && Primitive.is_a(first || 0, Integer) && Primitive.is_a(last || 0, Integer))
      raise TypeError, "can't do binary search for #{Primitive.class_of(first)}"
    end
    return Runtime.enumerator(self, :bsearch) unless block

    if floating
      low = Primitive.float_rank(first || -Float::INFINITY)
      high = Primitive.float_rank(last || Float::INFINITY)
      rank = Runtime.bisect(low, @exclusive ? high : high + 1) { |middle| yield Primitive.float_of_rank(middle) }
      return rank && Primitive.float_of_rank(rank)
    end
    return Runtime.bisect(first, Runtime.gallop(first, 1, &block) + 1, &block) unless last

    Runtime.bisect(first || Runtime.gallop(last, -1, &block), @exclusive ? last : last + 1, &block)
  end
end

module Runtime
  # A bound for a search with none: the first of doubling strides from `start` that has gone far enough.
  def self.gallop(start, stride)
    while true
      verdict = yield start + stride
      direction = Primitive.identical(verdict, true) ? -1 : verdict ? bisect_direction(verdict) : 1
      return start + stride if direction * stride <= 0

      stride *= 2
    end
  end

  def self.check_successor(value)
    raise TypeError, "can't iterate from #{Primitive.class_of(value)}" unless value.respond_to?(:succ)
  end

  def self.reverse_size(range)
    first = range.begin
    last = range.end
    if last.nil? || (first.nil? && !Primitive.is_a(last, Integer)) || (Primitive.is_a(first, Float))
      raise TypeError, "can't iterate from #{Primitive.class_of(last)}"
    end

    first.nil? ? Float::INFINITY : range.size
  end

  def self.each_successor(range, &block)
    value = range.begin
    last = range.end
    exclusive = range.exclude_end?
    if Primitive.is_a(value, Symbol) && (last.nil? || Primitive.is_a(last, Symbol))
      each_successor(Range.new(value.name, last&.name, exclusive)) { |text| yield text.to_sym }
    elsif !last.nil? && (text = Primitive.try_string(value))
      text.upto(last, exclusive, &block)
    else
      check_successor(value)
      while (order = last.nil? ? -1 : Primitive.partial_order(value, last) || 1) < 0
        yield Primitive.is_a(value, String) ? value.dup : value
        value = value.succ
      end
      yield value if order == 0 && !exclusive
    end
    range
  end

  def self.step_range(range, name, arguments, step, &block)
    first = range.begin
    last = range.end
    numeric = Primitive.is_a(first.nil? ? last : first, Numeric)
    textual = Primitive.is_a(first, Symbol) || Primitive.try_string(first)
    raise ArgumentError, "step is required for non-numeric ranges" if arguments.empty? && !numeric && !textual

    numeric &&= Primitive.is_a(step, Numeric)
    raise ArgumentError, "step can't be 0" if numeric && step == 0

    numeric &&= last.nil? || Primitive.is_a(last, Numeric)
    unless block
      return arithmetic_sequence(range, name, arguments, first, last, step, range.exclude_end?) if numeric
      raise ArgumentError, "#step for non-numeric beginless ranges is meaningless" if first.nil?

      return enumerator(range, name, *arguments)
    end
    raise ArgumentError, "#step iteration for beginless ranges is meaningless" if first.nil?

    if numeric && any_float?(first, last, step)
      each_float_step(first, last, step, range.exclude_end?, &block)
    elsif textual && Primitive.is_small_integer(step)
      index = -1
      each_successor(range) { |text| yield text if (index += 1) == 0 || (step > 0 && index % step == 0) }
    else
      each_addition(first, last, step, range.exclude_end?, numeric, &block)
    end
    range
  end

  # Adds `step` to `value` for as long as that heads towards `last`.
  def self.each_addition(value, last, step, exclusive, numeric)
    if last.nil?
      while true
        yield value
        value += step
      end
    end

    heading = numeric && step < 0 ? 1 : Primitive.partial_order(value, last)
    return (yield value unless exclusive) if heading == 0
    return unless heading && ((numeric && step < 0) || heading == Primitive.partial_order(value, value + step))

    while (order = Primitive.partial_order(value, last)) == heading
      yield value
      value += step
    end
    yield value if order == 0 && !exclusive
  end
end
