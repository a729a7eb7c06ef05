# Setting a fiber scheduler, and reading and writing through one.
class Fiber
  class << self
    def set_scheduler(scheduler)
      missing = %i[block unblock io_wait kernel_sleep].find { !scheduler.respond_to?(it) } unless scheduler.nil?
      raise ArgumentError, "Scheduler must implement ##{missing}" if missing

      Primitive.warn_always("Scheduler should implement #fiber_interrupt") unless scheduler.nil? || scheduler.respond_to?(:fiber_interrupt)
      Primitive.replace_scheduler(scheduler)
      scheduler
    end

    def schedule(...) = (Fiber.scheduler or raise "No scheduler is available!").fiber(...)
  end
end

module Runtime
  class << self
    # Up to `size` bytes, from the offset `from` unless that is nil.
    def scheduled_read(scheduler, io, size, from)
      buffer = IO::Buffer.new(size, IO::Buffer::INTERNAL)
      count = scheduled_transfer(scheduler, io, IO::READABLE) do
        from ? scheduler.io_pread(io, buffer, from, 0, 0) : scheduler.io_read(io, buffer, 0, 0)
      end
      buffer.get_string(0, count)
    end

    # Writes some of `bytes`, and returns how many.
    def scheduled_write(scheduler, io, bytes, from)
      buffer = IO::Buffer.for(bytes)
      scheduled_transfer(scheduler, io, IO::WRITABLE) do
        from ? scheduler.io_pwrite(io, buffer, from, buffer.size, 0) : scheduler.io_write(io, buffer, buffer.size, 0)
      end
    end

    # A hook answers with a count, or with an error number made negative.
    def scheduled_transfer(scheduler, io, event)
      while (count = Primitive.to_int(yield)) < 0
        raise SystemCallError.new(io.path, -count) unless [Errno::EAGAIN::Errno, Errno::EINTR::Errno].include?(-count)
        raise IO::TimeoutError, "Blocking operation timed out!" unless scheduler.io_wait(io, event, io.timeout)
      end
      count
    end
  end
end
