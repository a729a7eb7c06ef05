# The part of Ractor that needs no threads: making objects shareable.
class Ractor
  class Error < RuntimeError; end
  class IsolationError < Error; end
  class MovedError < Error; end
  class UnsafeError < Error; end
  class ClosedError < StopIteration; end

  class RemoteError < Error
    attr_reader :ractor
  end

  class MovedObject < BasicObject
    class << self
      undef_method :"<allocate>"
    end

    def method_missing(*) = ::Kernel.raise(::Ractor::MovedError, "can not send any methods to a moved object")
    alias ! method_missing
    alias == method_missing
    alias != method_missing
    alias __id__ method_missing
    alias __send__ method_missing
    alias equal? method_missing
    alias instance_eval method_missing
    alias instance_exec method_missing
  end

  class << self
    def make_shareable(object, copy: false)
      Primitive.attr! arity: -2
      Primitive.freeze_deeply(copy ? Primitive.hand_over(object, false) : object)
    end

    def shareable_proc(**options, &block) = Runtime.shareable_block(block, options, false)
    def shareable_lambda(**options, &block) = Runtime.shareable_block(block, options, true)
  end
end

module Runtime
  def self.shareable_block(block, options, lambda)
    receiver = options.delete(:self)
    raise ArgumentError, "unknown keyword: #{options.keys[0].inspect}" unless options.empty?
    raise ArgumentError, "tried to create Proc object without a block" unless block
    raise Ractor::IsolationError, "self should be shareable: #{receiver.inspect}" unless Ractor.shareable?(receiver)

    Primitive.mark_shareable(Primitive.isolate_block(block, receiver, true, lambda).freeze)
  end

  # The three settings of `shareable_constant_value`.
  def self.make_shareable(value, _name) = Primitive.freeze_deeply(value)
  def self.copy_shareable(value, _name) = Ractor.make_shareable(value, copy: true)

  def self.check_shareable(value, name)
    Ractor.shareable?(value) ? value : raise(Ractor::IsolationError, "cannot assign unshareable object to #{name}")
  end
end
