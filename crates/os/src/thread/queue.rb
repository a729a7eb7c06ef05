# The parts of Queue and SizedQueue that are not in queue.rs.
class Thread
  class Queue
    undef initialize_copy

    def pop(non_block = false, timeout: nil) = Primitive.queue_pop(non_block, timeout)
    alias shift pop
    alias deq pop

    def freeze = raise(TypeError, "cannot freeze #{inspect}")
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
  end

  class SizedQueue < Queue
    def push(item, non_block = false, timeout: nil)
      Primitive.attr! arity: -2
      Primitive.queue_push(item, non_block, timeout)
    end
    alias << push
    alias enq push

    public :clear, :close, :num_waiting, :pop, :shift, :deq
  end
end

class ClosedQueueError < StopIteration; end

class Object
  Queue = Thread::Queue
  SizedQueue = Thread::SizedQueue
end
