# Random's ancestors, and how Marshal writes a generator.
class Random < Random::Base
  module Formatter
  end

  class Base
    include Formatter
    extend Formatter

    class << self
      undef_method :"<allocate>"
    end
  end

  private

  def marshal_dump = [state, left, seed]

  def marshal_load(dump)
    raise ArgumentError, "wrong dump data" unless Primitive.is_a(dump, Array) && (1..3).cover?(dump.length)

    Primitive.random_restore(dump[0], dump[1] || 1, dump[2] || 0)
  end
end

module Runtime
  # There is no Errno without an operating system.
  def self.out_of_domain = defined?(Errno::EDOM) ? Errno::EDOM.new : RangeError.new("Numerical argument out of domain")
end
