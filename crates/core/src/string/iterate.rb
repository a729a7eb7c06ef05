# String's walks. All but the one over bytes go through a snapshot, so a block may change the string.
class String
  include Comparable

  def each_byte
    return to_enum(:each_byte) { bytesize } unless block_given?

    index = 0
    while index < Primitive.string_bytesize
      yield Primitive.string_getbyte(index)
      index += 1
    end
    self
  end

  def each_char
    return to_enum(:each_char) { size } unless block_given?

    text = Primitive.string_snapshot
    size = Primitive.string_size_of(text)
    start = 0
    while start < size
      stop = Primitive.string_char_end(text, start)
      yield Primitive.string_between(text, start, stop)
      start = stop
    end
    self
  end

  def each_codepoint
    return to_enum(:each_codepoint) { size } unless block_given?

    text = Primitive.string_snapshot
    size = Primitive.string_size_of(text)
    start = 0
    while start < size
      yield Primitive.string_code_at(text, start)
      start = Primitive.string_char_end(text, start)
    end
    self
  end

  def each_grapheme_cluster
    return to_enum(:each_grapheme_cluster) { grapheme_clusters.size } unless block_given?

    text = Primitive.string_snapshot
    size = Primitive.string_size_of(text)
    start = 0
    while start < size
      stop = Primitive.string_grapheme_end(text, start)
      yield Primitive.string_between(text, start, stop)
      start = stop
    end
    self
  end

  def each_line(separator = Primitive.line_separator, chomp: false)
    return to_enum(:each_line, separator, chomp:) unless block_given?

    separator = Primitive.string_line_separator(separator)
    text = Primitive.string_snapshot
    size = Primitive.string_size_of(text)
    yield Primitive.string_copy(text) if size == 0 && !separator
    start = 0
    while start < size
      stop = Primitive.string_line_end(text, start, separator)
      yield Primitive.string_line(text, start, stop, separator, chomp)
      start = stop
    end
    self
  end

  def bytes(&block) = block ? each_byte(&block) : Primitive.string_bytes

  def chars(&block) = block ? each_char(&block) : Primitive.string_chars

  def codepoints(&block)
    return each_codepoint(&block) if block

    codes = []
    each_codepoint { |code| Primitive.array_push(codes, code) }
    codes
  end

  def grapheme_clusters(&block)
    return each_grapheme_cluster(&block) if block

    clusters = []
    each_grapheme_cluster { |cluster| Primitive.array_push(clusters, cluster) }
    clusters
  end

  def lines(separator = Primitive.line_separator, chomp: false, &block)
    block ? each_line(separator, chomp:, &block) : Primitive.string_lines(separator, chomp)
  end

  def split(separator = nil, limit = 0)
    return Primitive.string_split(self, separator, limit, nil) unless block_given?

    text = Primitive.string_snapshot
    separator = String.try_convert(separator) || separator
    limit = Primitive.to_int(limit)
    Runtime.each_in_prefixes(->(count) { Primitive.string_split(text, separator, limit, count) }) { |field| yield field }
    self
  end

  def upto(last, exclusive = false)
    return to_enum(:upto, last, exclusive) unless block_given?

    last = Primitive.to_str(last)
    encoding = Primitive.common_encoding(last)
    if ascii_only? && last.ascii_only? && bytesize == 1 && last.bytesize == 1
      Range.new(ord, last.ord, exclusive).each { |code| yield code.chr.force_encoding(encoding) }
    elsif Primitive.string_is_numeral(self) && Primitive.string_is_numeral(last)
      width = bytesize
      Range.new(to_i, last.to_i, exclusive).each do |number|
        yield number.to_s.rjust(width, "0").force_encoding(encoding)
      end
    elsif (self <=> last) <= (exclusive ? -1 : 0)
      beyond = last.succ
      current = Primitive.string_copy(self)
      until current == beyond
        following = current.succ if exclusive || current != last
        yield current
        break unless following

        current = Primitive.to_str(following)
        following = nil
        break if (exclusive && current == last) || current.bytesize > last.bytesize || current.empty?
      end
    end
    self
  end
end

module Runtime
  # Yields each item of a list, so that an early `break` need not pay for all of it. `prefix` makes at least so many of
  # its first items, or all of them.
  def self.each_in_prefixes(prefix)
    done = 0
    count = 8
    while true
      items = prefix.call(count)
      yield items[(done += 1) - 1] while done < items.size
      return if items.size < count

      count = items.size * 16
    end
  end
end
