# Each target takes any bytes. It may refuse them with a StandardError, but what it accepts must pass its checks.
module Targets
  Broken = Class.new(Exception)
  ENCODINGS = %w[UTF-8 BINARY Shift_JIS UTF-16LE].freeze
  VALUES = [1, -2**70, "abc", 1.5, "\u3042\xff", nil, 2/3r, Float::NAN, 0x10ffff].freeze
  TIMES = [Time.utc(2001, 2, 3, 4, 5, 6.789r), Time.at(-10**15, 1/3r, in: "-09:30:15")].freeze

  class << self
    def names = %w[marshal regexp pack sprintf strftime numbers]

    def run(name, input)
      __send__(name, input.b)
      nil
    rescue StandardError, NoMemoryError, SystemStackError
      nil
    end

    private

    def check(claim, holds) = holds || raise(Broken, claim)
    def text(input) = input.dup.force_encoding("UTF-8")

    def marshal(input)
      value = Marshal.load("\x04\x08".b + input)
      value.inspect
      Marshal.load(Marshal.dump(value))
    end

    # The first byte picks the encoding and options, and a line break ends the pattern.
    def regexp(input)
      choice = input.slice!(0).ord
      source, subject = input.split("\n", 2).each { it.force_encoding(ENCODINGS[choice & 3]) }
      pattern = Regexp.new(source, choice >> 2 & 7, timeout: 0.5)
      [pattern.inspect, pattern.to_s]
      match = pattern.match(subject)
      check "match? agrees with match", pattern.match?(subject) == !match.nil?
      check "a match splits its subject", match.pre_match + match[0] + match.post_match == subject if match
      [match&.captures, subject.gsub(pattern, ""), subject.rindex(pattern)]
      check "an escaped text matches itself", Regexp.new(Regexp.escape(subject)).match?(subject)
    end

    def pack(input)
      template, data = input.split("\n", 2)
      VALUES.pack(template) rescue nil
      data.unpack(template).pack(template)
    end

    def sprintf(input)
      format(text(input), { a: 1, b: "c" }) rescue nil
      VALUES.each_index { format(text(input), *VALUES.rotate(it)) rescue nil }
    end

    def strftime(input)
      TIMES.each { it.strftime(text(input)) }
      Time.new(text(input)).inspect
    end

    def numbers(input)
      input = text(input)
      [2, 10, 36].each { check "an Integer reads back", input.to_i(it).to_s(it).to_i(it) == input.to_i(it) }
      float = input.to_f
      check "a Float reads back", float.to_s.to_f == float if float.finite?
      check "Float() agrees with to_f", Float(input, exception: false).then { it.nil? || it == float } unless input.match?(/x/i)
      check "Rational() agrees with to_r", Rational(input, exception: false).then { it.nil? || it == input.to_r }
      [input.oct, input.to_c, Integer(input, exception: false), Complex(input, exception: false)]
    end
  end

  self
end
