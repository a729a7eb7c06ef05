# Making fibers, and the storage that they hand down.
class Fiber
  class << self
    def [](key)
      key = Primitive.to_symbol(key)
      Primitive.fiber_storage&.[](key)
    end

    def []=(key, value)
      key = Primitive.to_symbol(key)
      storage = Primitive.fiber_own_storage
      value.nil? ? storage.delete(key) : storage[key] = value
      value
    end

    def blocking? = current.blocking? && 1

    def blocking
      was = current.blocking?
      Primitive.fiber_set_blocking(current, true)
      yield current
    ensure
      Primitive.fiber_set_blocking(current, was)
    end
  end

  def initialize(blocking: false, storage: true, &body)
    Kernel.raise ArgumentError, "tried to create Proc object without a block" unless body

    Primitive.fiber_initialize(body, blocking, true == storage ? Primitive.lend_storage(Fiber.current) : __checked(storage))
  end

  def storage = __own && { **Primitive.fiber_storage }

  def storage=(storage)
    Primitive.fiber_set_storage(__own && __checked(storage))
  end

  def to_s
    state, body = Primitive.fiber_description
    origin = body&.source_location
    "#{Primitive.default_to_s(self).chop}#{" #{origin[0]}:#{origin[1]}" if origin} (#{state})>"
  end
  alias inspect to_s

  private

  def __own
    equal?(Fiber.current) or Kernel.raise ArgumentError, "Fiber storage can only be accessed from the Fiber it belongs to"
  end

  def __checked(storage)
    return if storage.nil?

    Kernel.raise TypeError, "storage must be a hash" unless Hash === storage
    Kernel.raise FrozenError, "storage must not be frozen" if storage.frozen?
    storage.each_key { |key| Kernel.raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key }
    storage.compact
  end
end
