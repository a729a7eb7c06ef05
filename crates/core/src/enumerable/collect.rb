# Enumerable's methods that build a collection. Some hand their block the values that `each` yielded as they came;
# the rest pack several values into one array.
module Enumerable
  def to_a(*arguments, **keywords)
    result = []
    each(*arguments, **keywords) do |element|
      Primitive.attr! :packed
      Primitive.array_push(result, element)
      nil
    end
    result
  end
  alias entries to_a

  def to_h(*arguments)
    result = {}
    each(*arguments) do |*values|
      Primitive.hash_store_pair(result, block_given? ? yield(*values) : Primitive.pack_values(values), nil)
    end
    result
  end

  def to_set(*arguments, &)
    return Set.new(self, &) if arguments.empty?

    Primitive.warn_of_deprecation("passing arguments to Enumerable#to_set is deprecated")
    arguments.shift.new(self, *arguments, &)
  end

  def map(&block)
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    result = []
    if !Primitive.each_yields_one_value
      each do |*values|
        Primitive.attr! :relays
        Primitive.array_push(result, yield(*values))
        nil
      end
    elsif Primitive.is_a(self, Hash) && Primitive.is_lambda_of_pair(block)
      each { |key, value| Primitive.array_push(result, yield(key, value)) }
    else
      each { |element| Primitive.array_push(result, yield(element)) }
    end
    result
  end
  alias collect map

  def flat_map
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    result = []
    each { |*values| Primitive.append_flattened(result, yield(*values)) }
    result
  end
  alias collect_concat flat_map

  def filter_map
    return Runtime.sized_enumerator(self, :filter_map) unless block_given?

    result = []
    each do |*values|
      mapped = yield(*values)
      Primitive.array_push(result, mapped) if mapped
    end
    result
  end

  def select
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    result = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(result, element) if yield element
    end
    result
  end
  alias filter select
  alias find_all select

  def reject
    return Runtime.sized_enumerator(self, :reject) unless block_given?

    result = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(result, element) unless yield element
    end
    result
  end

  def grep(pattern, &) = Runtime.grep(self, pattern, true, &)

  def grep_v(pattern, &) = Runtime.grep(self, pattern, false, &)

  def compact
    result = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(result, element) unless Primitive.identical(element, nil)
    end
    result
  end

  def uniq
    seen = {}
    result = []
    each do |*values|
      element = Primitive.pack_values(values)
      Primitive.array_push(result, element) if Primitive.hash_add(seen, block_given? ? yield(*values) : element)
    end
    result
  end

  def partition
    return Runtime.sized_enumerator(self, :partition) unless block_given?

    accepted = []
    refused = []
    each do |element|
      Primitive.attr! :packed
      Primitive.array_push(yield(element) ? accepted : refused, element)
    end
    [accepted, refused]
  end

  def group_by
    return Runtime.sized_enumerator(self, :group_by) unless block_given?

    groups = {}
    each do |element|
      Primitive.attr! :packed
      Primitive.hash_append(groups, yield(element), element)
    end
    groups
  end

  def tally(counts = (fresh = true))
    counts = fresh ? {} : Primitive.to_hash(counts)
    Primitive.check_frozen_object(counts)
    each do |element|
      Primitive.attr! :packed
      Primitive.hash_increment(counts, element)
    end
    counts
  end

  def first(count = (single = true))
    return Runtime.take(self, count) unless single

    each do |element|
      Primitive.attr! :packed
      return element
    end
    nil
  end

  def take(count) = Runtime.take(self, count)

  def take_while
    return Runtime.enumerator(self, :take_while) unless block_given?

    result = []
    each do |*values|
      break unless yield(*values)

      Primitive.array_push(result, Primitive.pack_values(values))
    end
    result
  end

  def drop(count)
    count = Runtime.check_size(count, "drop")
    result = []
    each do |element|
      Primitive.attr! :packed
      count > 0 ? count -= 1 : Primitive.array_push(result, element)
    end
    result
  end

  def drop_while
    return Runtime.enumerator(self, :drop_while) unless block_given?

    result = []
    dropping = true
    each do |element|
      Primitive.attr! :packed
      dropping &&= yield element
      Primitive.array_push(result, element) unless dropping
    end
    result
  end

  def zip(*others)
    zipper = Runtime.zipper(others)
    result = [] unless block_given?
    each do |element|
      Primitive.attr! :packed
      row = zipper.call(element)
      result ? Primitive.array_push(result, row) : yield(row)
    end
    result
  end
end

module Runtime
  def self.check_size(count, verb)
    count = Primitive.to_long(count)
    raise ArgumentError, "attempt to #{verb} negative size" if count < 0

    count
  end

  def self.take(source, count)
    count = check_size(count, "take")
    count == 0 ? [] : take_by_each(source, count)
  end

  def self.grep(source, pattern, wanted)
    # Without a block nobody can see the matches, so $~ stays as it was.
    quiet = !block_given? && Primitive.is_plain_regexp(pattern)
    result = []
    source.each do |element|
      Primitive.attr! :packed
      matched = quiet ? quiet_match?(pattern, element) : pattern === element
      Primitive.array_push(result, block_given? ? yield(element) : element) if matched ? wanted : !wanted
    end
    result
  end

  def self.quiet_match?(regexp, element)
    text = Primitive.is_a(element, Symbol) ? element : String.try_convert(element)
    text && regexp.match?(text)
  end

  # A lambda that gives an element's row: the element, then the next one of each of `others`.
  def self.zipper(others)
    columns = others.map { |other| Primitive.try_array(other) }
    if columns.all?
      index = -1
      return ->(element) { Primitive.zipped_row(element, columns, index += 1) }
    end

    others.each { |other| check_each(other) }
    cursors = nil
    lambda do |element|
      cursors ||= others.map { |other| other.to_enum(:each) }
      row = [element]
      cursors.map! do |cursor|
        Primitive.array_push(row, cursor&.next)
        cursor
      rescue StopIteration
        Primitive.array_push(row, nil)
        nil
      end
      row
    end
  end
end
