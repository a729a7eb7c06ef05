# Evenly spaced numbers, which Numeric#step and Range#step also walk.
class Enumerator
  class ArithmeticSequence < Enumerator
    class << self
      undef_method :new, :"<allocate>"
    end

    attr_reader :begin, :end, :step

    def exclude_end? = @exclusive

    def each(&block)
      return self unless block
      raise TypeError, "can't iterate from NilClass" unless @begin

      Runtime.each_step(@begin, @end, @step, @exclusive, &block)
      self
    end

    def size = Runtime.step_count(@begin, @end, @step, @exclusive)

    def first(count = (single = true))
      return single ? nil : [] unless @begin

      single ? super() : super(count)
    end

    def last(count = (single = true))
      raise RangeError, "cannot get the last element of endless arithmetic sequence" unless @end

      length = size
      wanted = single ? 1 : Primitive.to_long(count)
      raise ArgumentError, "negative array size" if wanted < 0

      elements = ([length - wanted, 0].max...length).map { |index| @begin + @step * index }
      single ? elements[0] : elements
    end

    def ==(other)
      Primitive.is_a(other, Enumerator::ArithmeticSequence) &&
        [@begin, @end, @step, @exclusive] == [other.begin, other.end, other.step, other.exclude_end?]
    end
    alias === ==
    alias eql? ==

    def hash = [@begin, @end, @step, @exclusive].hash

    def inspect
      receiver = Primitive.is_a(@receiver, Range) ? "(#{@receiver.inspect})" : @receiver.inspect
      "(#{receiver}.#{@method}#{Runtime.describe_arguments(@arguments)})"
    end
    alias to_s inspect
  end
end

module Runtime
  def self.arithmetic_sequence(receiver, method, arguments, from, to, step, exclusive)
    sequence = new_enumerator(Enumerator::ArithmeticSequence, receiver, method, arguments, nil, nil)
    Primitive.set_field_of(sequence, :begin, from)
    Primitive.set_field_of(sequence, :end, to)
    Primitive.set_field_of(sequence, :step, step)
    Primitive.set_field_of(sequence, :exclusive, exclusive)
    sequence
  end

  def self.any_float?(from, to, step)
    Primitive.is_a(from, Float) || Primitive.is_a(to, Float) || Primitive.is_a(step, Float)
  end

  def self.descending?(step)
    raise TypeError, "0 can't be coerced into #{Primitive.class_of(step)}" unless step.respond_to?(:>)

    !(step > 0)
  end

  def self.each_step(from, to, step, exclusive, &)
    unless Primitive.is_small_integer(from) && Primitive.is_small_integer(to) && Primitive.is_small_integer(step)
      return each_float_step(from, to, step, exclusive, &) if any_float?(from, to, step)

      return each_sum(from, to, step, exclusive, &)
    end

    if step > 0
      to -= 1 if exclusive
      while from <= to
        yield from
        from += step
      end
    else
      to += 1 if exclusive
      while from >= to
        yield from
        from += step
      end
    end
  end

  def self.each_sum(value, to, step, exclusive)
    descending = descending?(step)
    until to && (descending ? value < to : value > to)
      break if exclusive && value == to

      yield value
      value += step
    end
  end

  # Multiplies rather than adds, so that rounding errors do not build up.
  def self.each_float_step(from, to, step, exclusive)
    descending = descending?(step)
    from = Primitive.to_double(from)
    step = Primitive.to_double(step)
    to = to ? Primitive.to_double(to) : descending ? -Float::INFINITY : Float::INFINITY
    count = Primitive.float_step_count(from, to, step, exclusive)
    return (yield from if count > 0) if step.infinite?

    index = 0
    while index < count
      value = index * step + from
      yield !exclusive && (descending ? value < to : value > to) ? to : value
      index += 1
    end
  end

  def self.step_count(from, to, step, exclusive)
    descending = descending?(step)
    return Float::INFINITY unless to

    if any_float?(from, to, step)
      count = Primitive.float_step_count(from, to, step, exclusive)
      return count.finite? ? count.to_i : count
    end
    return 0 if descending ? from < to : from > to

    steps = (to - from).div(step)
    exclusive && from + steps * step == to ? steps : steps + 1
  end

  # `array[sequence]`.
  def self.slice_by_sequence(array, sequence)
    first, last, exclusive, step = sequence.begin, sequence.end, sequence.exclude_end?, Primitive.to_long(sequence.step)
    raise ArgumentError, "slice step cannot be zero" if step == 0

    first, last = [first, last].map { |bound| bound && Primitive.to_long(bound) }
    first, last, exclusive = exclusive && last ? last + 1 : last, first, false if step < 0
    span = Range.new(first, last, exclusive)
    slice = array[span]
    return step < 0 ? slice&.reverse : slice if step.abs == 1

    length = Primitive.length_of(array)
    start, stop = [first || 0, last || -1].map { |bound| bound < 0 ? bound + length : bound }
    stop += 1 unless exclusive && last
    raise RangeError, "#{sequence.inspect} out of range" if !slice || stop - start > length

    (step < 0 ? slice.reverse : slice).each_slice(step.abs).map(&:first)
  end
end
