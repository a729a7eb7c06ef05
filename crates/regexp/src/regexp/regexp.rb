# Regexp's constants, `union`, and the methods that yield or build on the others.
class Regexp
  IGNORECASE = 1
  EXTENDED = 2
  MULTILINE = 4
  FIXEDENCODING = 16
  NOENCODING = 32

  class TimeoutError < RegexpError; end

  class << self
    def compile(...) = new(...)

    def linear_time?(pattern, options = nil, timeout: nil)
      Primitive.attr! arity: -1
      Primitive.regexp_is_linear(Regexp.new(pattern, options, timeout:))
    end

    def union(*patterns)
      patterns = Primitive.try_array(patterns[0]) || patterns if patterns.size == 1
      return Regexp.new("(?!)") if patterns.empty?
      return Regexp.try_convert(patterns[0]) || Regexp.new(Regexp.escape(patterns[0])) if patterns.size == 1

      fixed = nil
      has_ascii = false
      sources = patterns.map do |pattern|
        regexp = Regexp.try_convert(pattern)
        source = regexp ? regexp.to_s : Regexp.escape(pattern)
        if regexp ? regexp.fixed_encoding? : !source.ascii_only?
          fixed ||= source.encoding
          raise ArgumentError, "incompatible encodings: #{fixed} and #{source.encoding}" if fixed != source.encoding
        else
          has_ascii = true
        end
        raise ArgumentError, "ASCII incompatible encoding: #{fixed}" if has_ascii && fixed && !fixed.ascii_compatible?

        source.b
      end
      bar = fixed && !fixed.ascii_compatible? ? "|".encode(fixed).b : "|"
      Regexp.new(sources.join(bar).force_encoding(fixed || Encoding::BINARY))
    end
  end

  def match(subject, position = 0)
    Primitive.attr! arity: -1
    match = Primitive.regexp_match(subject, position)
    match && block_given? ? yield(match) : match
  end

  def names = named_captures.keys

  def casefold? = options & IGNORECASE != 0

  def fixed_encoding? = options & FIXEDENCODING != 0
end
