# What a Symbol does by way of its text.
class Symbol
  include Comparable

  class << self
    undef_method :new
  end

  def empty? = Primitive.symbol_text.empty?

  def [](key, count = (omitted = true))
    Primitive.attr! arity: -1
    omitted ? Primitive.symbol_text[key] : Primitive.symbol_text[key, count]
  end
  alias slice []

  def =~(pattern) = Primitive.symbol_text =~ pattern

  def match(*arguments, &block) = Primitive.symbol_text.match(*arguments, &block)

  def match?(*arguments) = Primitive.symbol_text.match?(*arguments)

  def start_with?(*prefixes) = Primitive.symbol_text.start_with?(*prefixes)

  def end_with?(*suffixes) = Primitive.symbol_text.end_with?(*suffixes)

  def casecmp(other) = (Primitive.symbol_text.casecmp(other.name) if Symbol === other)

  def casecmp?(other) = (Primitive.symbol_text.casecmp?(other.name) if Symbol === other)

  def upcase(*options) = Primitive.symbol_text.upcase(*options).to_sym

  def downcase(*options) = Primitive.symbol_text.downcase(*options).to_sym

  def capitalize(*options) = Primitive.symbol_text.capitalize(*options).to_sym

  def swapcase(*options) = Primitive.symbol_text.swapcase(*options).to_sym

  def succ = Primitive.symbol_text.succ.to_sym
  alias next succ
end
