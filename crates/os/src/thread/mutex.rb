# The parts of Mutex and ConditionVariable that are not in mutex.rs.
class Thread
  class Mutex
    def initialize = nil

    def synchronize
      raise ThreadError, "must be called with a block" unless block_given?

      Primitive.mutex_lock
      begin
        yield
      ensure
        Primitive.mutex_unlock
      end
    end
  end

  class ConditionVariable
    undef initialize_copy

    def initialize = nil
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
  end
end

class Object
  Mutex = Thread::Mutex
  ConditionVariable = Thread::ConditionVariable
end
