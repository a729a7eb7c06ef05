# Currying and composing Procs and Methods.
class Proc
  def to_proc = self

  def curry(arity = nil)
    least, most = Primitive.argument_limits
    count = arity.nil? ? least : Primitive.to_int(arity)
    if lambda? && (count < least || (most && count > most))
      expected = most == least ? least : most ? "#{least}..#{most}" : "#{least}+"
      raise ArgumentError, "wrong number of arguments (given #{count}, expected #{expected})"
    end
    Runtime.curried(self, count, [])
  end

  def >>(other) = Runtime.compose(self, Runtime.callable(other), lambda?)

  def <<(other)
    Runtime.compose(Runtime.callable(other), self, Primitive.is_a(other, Proc) ? other.lambda? : true)
  end
end

class Method
  class << self
    undef new
  end

  def curry(arity = nil) = to_proc.curry(arity)
  def >>(other) = Runtime.compose(self, Runtime.callable(other), true)
  def <<(other) = to_proc << other
end

class UnboundMethod
  class << self
    undef new
  end
end

class Binding
  class << self
    undef new
  end
end

module Runtime
  def self.callable(object)
    return object if Primitive.is_a(object, Proc) || Primitive.is_a(object, Method) || object.respond_to?(:call, true)

    raise TypeError, "callable object is expected"
  end

  def self.compose(first, second, strict)
    if strict
      ->(*arguments, **keywords, &block) { second.call(first.call(*arguments, **keywords, &block)) }
    else
      proc { |*arguments, **keywords, &block| second.call(first.call(*arguments, **keywords, &block)) }
    end
  end

  # A proc that adds its arguments to those `given`, and calls `target` once there are `count`.
  def self.curried(target, count, given)
    if target.lambda?
      ->(*more) { Runtime.call_or_curry(target, count, given + more) }
    else
      proc { |*more| Runtime.call_or_curry(target, count, given + more) }
    end
  end

  def self.call_or_curry(target, count, given)
    given.length >= count ? target.call(*given) : curried(target, count, given)
  end
end
