# Waiting for streams to become ready.
class IO
  def self.select(readers, writers = nil, troubled = nil, timeout = nil)
    scheduler = Primitive.scheduler_with(:io_select)
    return scheduler.io_select(readers, writers, troubled, timeout) if scheduler

    sets = [readers, writers, troubled].map do |set|
      set.nil? || Array === set ? set.to_a : raise(TypeError, "wrong argument type #{set.class} (expected Array)")
    end
    watched = sets.zip([READABLE, WRITABLE, PRIORITY]).flat_map do |set, event|
      set.map { |object| [IO.try_convert(object) || raise(TypeError, "no implicit conversion of #{object.class} into IO"), event] }
    end
    ready = Primitive.io_poll(watched, Float::INFINITY.equal?(timeout) ? nil : timeout)
    sets.map { |set| set.select { ready.shift != 0 } } if ready.any? { |events| events != 0 }
  end

  def wait_readable(timeout = nil) = (self if Primitive.io_check_readable(self) && __wait(READABLE, timeout))
  def wait_writable(timeout = nil) = (self if Primitive.io_check_writable(self) && __wait(WRITABLE, timeout))
  def wait_priority(timeout = nil) = (self if __wait(PRIORITY, timeout))

  def wait(*arguments)
    modes, others = arguments.partition { |argument| Symbol === argument }
    if modes.empty? && others.size == 2
      events = Primitive.to_int(others[0])
      return events > 0 ? __wait(events, others[1]) : raise(ArgumentError, "Events must be positive integer!")
    end
    raise ArgumentError, "timeout given more than once" if others.size > 1

    events = modes.inject(0) do |all, mode|
      case mode
      when :r, :read, :readable then all | READABLE
      when :w, :write, :writable then all | WRITABLE
      when :rw, :read_write, :readable_writable then all | READABLE | WRITABLE
      else raise ArgumentError, "unsupported mode: #{mode}"
      end
    end
    self if __wait(events == 0 ? READABLE : events, others[0])
  end

  private

  def __wait(events, timeout)
    scheduler = Fiber.current_scheduler
    ready = Primitive.io_poll([[self, events]], scheduler ? 0 : timeout)[0].nonzero?
    return ready if ready || !scheduler

    ready = Primitive.io_scheduled_wait(scheduler, events, timeout)
    Integer === ready ? ready.nonzero? : (events if ready)
  end
end
