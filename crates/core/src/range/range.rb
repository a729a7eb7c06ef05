# A range's ends, and what lies between them.
class Range
  include Enumerable

  attr_reader :begin, :end

  def initialize(first, last, exclusive = false)
    Primitive.attr! arity: -1
    Primitive.check_frozen
    raise NameError.new("'initialize' called twice", :initialize) unless Primitive.identical(@exclusive, nil)

    checked = (first..last)
    @begin = checked.begin
    @end = checked.end
    @exclusive = exclusive ? true : false
    Primitive.freeze_object(self) if Primitive.identical(Primitive.class_of(self), Range)
  end

  private :initialize_copy

  def exclude_end? = @exclusive

  def ===(value) = Primitive.range_covers(value)

  def cover?(value)
    return Primitive.range_covers(value) unless Primitive.is_a(value, Range)

    first = value.begin
    last = value.end
    return false if (!@end.nil? && last.nil?) || (!@begin.nil? && first.nil?)
    return false if Runtime.empty_between?(first, last, value.exclude_end?)
    return false unless first.nil? || Primitive.range_covers(first)

    order = @end.nil? ? (last.nil? ? 0 : 1) : Primitive.partial_order(@end, last)
    return false unless order
    return order >= 0 if @exclusive == value.exclude_end?
    return order > 0 if @exclusive
    return true if order >= 0

    greatest = begin
      value.max
    rescue TypeError
      nil
    end
    !greatest.nil? && (Primitive.partial_order(@end, greatest) || -1) >= 0
  end

  def include?(value)
    if Primitive.is_a(@begin, String) && Primitive.is_a(@end, String)
      Runtime.among_strings?(self, Primitive.try_string(value))
    elsif Primitive.is_small_integer(@begin) || Runtime.linear?(@begin) || Runtime.linear?(@end)
      Primitive.range_covers(value)
    elsif @begin.nil? || @end.nil?
      return true if @begin.nil? && @end.nil? && Runtime.linear?(value)

      raise TypeError, "cannot determine inclusion in beginless/endless ranges"
    else
      super
    end
  end
  alias member? include?

  def overlap?(other)
    Runtime.check_range(other)
    return false if Runtime.empty_between?(@begin, other.end, other.exclude_end?)
    return false if Runtime.empty_between?(other.begin, @end, @exclusive)

    if !@begin.nil? && !other.begin.nil?
      return false unless @begin <=> other.begin
    elsif @begin.nil? && other.begin.nil? && !@end.nil? && !other.end.nil?
      return false unless @end <=> other.end
    end
    !Runtime.empty_between?(@begin, @end, @exclusive) &&
      !Runtime.empty_between?(other.begin, other.end, other.exclude_end?)
  end

  def first(count = (single = true))
    raise RangeError, "cannot get the first element of beginless range" if Primitive.identical(@begin, nil)
    return @begin if single

    count = Primitive.to_long(count)
    raise ArgumentError, "negative array size (or size too big)" if count < 0

    Runtime.take_by_each(self, count)
  end

  def last(count = (single = true))
    raise RangeError, "cannot get the last element of endless range" if Primitive.identical(@end, nil)
    return @end if single
    return to_a.last(count) unless Primitive.is_a(@begin, Integer) && Primitive.is_a(@end, Integer)

    count = Primitive.to_long(count)
    raise ArgumentError, "negative array size" if count < 0

    stop = @exclusive ? @end : @end + 1
    ([stop - count, @begin].max...stop).to_a
  end

  def min(count = (single = true))
    raise RangeError, "cannot get the minimum of beginless range" if @begin.nil?

    if block_given?
      raise RangeError, "cannot get the minimum of endless range with custom comparison method" if @end.nil?

      return single ? super() : super(count)
    end
    return first(count) unless single

    order = @end.nil? ? -1 : Primitive.compare(@begin, @end)
    @begin unless order > 0 || (order == 0 && @exclusive)
  end

  def max(count = (single = true))
    raise RangeError, "cannot get the maximum of endless range" if @end.nil?

    if block_given? || (@exclusive && !Primitive.is_a(@end, Numeric))
      raise RangeError, "cannot get the maximum of beginless range with custom comparison method" if @begin.nil?

      return single ? super() : super(count)
    end
    unless single
      count = Primitive.to_long(count)
      raise ArgumentError, "negative array size (or size too big)" if count < 0

      return Runtime.take_by_each(reverse_each, count)
    end

    order = @begin.nil? ? -1 : Primitive.compare(@begin, @end)
    return if order > 0
    return @end unless @exclusive
    raise TypeError, "cannot exclude non Integer end value" unless Primitive.is_a(@end, Integer)
    return if order == 0
    return @end - 1 if @begin.nil? || Primitive.is_a(@begin, Integer)

    raise TypeError, "cannot exclude end value with non Integer begin value"
  end

  def minmax = block_given? ? super : [min, max]

  def size
    if Primitive.is_a(@begin, Integer)
      return Float::INFINITY if Primitive.identical(@end, nil)
      return Runtime.step_count(@begin, @end, 1, @exclusive) if Primitive.is_a(@end, Numeric)
    end
    Runtime.check_successor(@begin)
  end

  def count(*value)
    return super if block_given? || !value.empty?
    return Float::INFINITY if @begin.nil? || @end.nil?

    Primitive.is_a(@begin, Integer) && Primitive.is_a(@end, Integer) ? size : super
  end

  def to_s = "#{@begin}#{@exclusive ? "..." : ".."}#{@end}"

  def inspect
    dots = @exclusive ? "..." : ".."
    ends = proc do
      first = Primitive.inspect_of(@begin) if !@begin.nil? || @end.nil?
      last = Primitive.inspect_of(@end) if !@end.nil? || @begin.nil?
      "#{first}#{dots}#{last}"
    end
    Primitive.unless_recursive(:inspect, self, ends) || "(... #{dots} ...)"
  end
end

module Runtime
  def self.check_range(value) = (Primitive.refuse_type(value, :Range) unless Primitive.is_a(value, Range))

  # Whether a range with such an end holds everything between its ends.
  def self.linear?(bound)
    Primitive.is_a(bound, Numeric) || (defined?(Time) && Primitive.is_a(bound, Time)) || Primitive.try_integer(bound)
  end

  def self.empty_between?(first, last, exclusive)
    !first.nil? && !last.nil? && (Primitive.partial_order(first, last) || 1) > (exclusive ? -1 : 0)
  end

  def self.among_strings?(range, text)
    return false unless text
    if range.begin.bytesize == 1 && range.end.bytesize == 1 && range.begin.ascii_only? && range.end.ascii_only?
      return text.bytesize == 1 && range.cover?(text)
    end

    range.begin.upto(range.end, range.exclude_end?) { |member| return true if member == text }
    false
  end
end
