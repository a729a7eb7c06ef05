# A small scheduler that logs which hooks each kind of wait reaches.
Warning[:experimental] = false

class Scheduler
  attr_reader :hooks

  def initialize
    @hooks = []
    @ready = []
    @sleepers = {}
    @waiting = {}
    @blocked = 0
    @faults = {}
  end

  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  def fiber(&) = Fiber.new(&).tap(&:resume)

  def fiber_interrupt(fiber, error)
    @hooks << :fiber_interrupt
    @waiting.delete(fiber)
    @faults[fiber] = error
    @ready << fiber
  end

  def kernel_sleep(duration = nil)
    @hooks << :kernel_sleep
    pause(duration)
  end

  def block(_blocker, timeout)
    @hooks << :block
    pause(timeout)
  end

  def unblock(_blocker, fiber)
    @hooks << :unblock
    @ready << fiber
  end

  def io_wait(io, events, _timeout)
    @hooks << :io_wait
    @waiting[Fiber.current] = [io, events]
    Fiber.yield
    raise @faults.delete(Fiber.current) if @faults.key?(Fiber.current)

    events
  ensure
    @waiting.delete(Fiber.current)
  end

  def process_wait(pid, flags)
    @hooks << :process_wait
    Thread.new { Process::Status.wait(pid, flags) }.value
  end

  def close
    until @ready.empty? && @waiting.empty? && @blocked == 0
      readers, writers = @waiting.values.partition { |_, events| events == IO::READABLE }.map { it.map(&:first) }
      ready = IO.select(readers, writers, nil, 0.001)&.flatten || []
      due = @waiting.select { |_, (io, _)| ready.include?(io) }.keys + @sleepers.select { |_, at| at <= now }.keys
      (due + @ready.shift(@ready.size)).uniq.each { it.resume if it.alive? }
    end
  end

  private def pause(timeout)
    @sleepers[Fiber.current] = now + timeout if timeout
    @blocked += 1
    Fiber.yield
  ensure
    @blocked -= 1
    @sleepers.delete(Fiber.current)
  end
end

# Does its own reading and writing too.
class Transferring < Scheduler
  def io_read(io, buffer, _length, offset)
    @hooks << :io_read
    Fiber.blocking { buffer.read(io, 0, offset) }
  end

  def io_write(io, buffer, _length, offset)
    @hooks << :io_write
    Fiber.blocking { buffer.write(io, 0, offset) }
  end

  def io_select(*)
    @hooks << :io_select
    Fiber.blocking { IO.select(*) }
  end
end

def scheduled(name, kind = Scheduler, ignored: [])
  log = []
  scheduler = kind.new
  Thread.new do
    Fiber.set_scheduler(scheduler)
    yield log
  end.join
  puts "#{name}: #{log} #{scheduler.hooks.uniq.sort - ignored}"
end

scheduled("sleep") do |log|
  Fiber.schedule { sleep 0.02; log << :late }
  Fiber.schedule { log << Fiber.current_scheduler.class << Fiber.blocking? }
  log << Fiber.current_scheduler << Fiber.scheduler.class
end

scheduled("mutex") do |log|
  lock = Mutex.new
  2.times { |n| Fiber.schedule { lock.synchronize { log << n; sleep 0; log << n } } }
end

scheduled("queue") do |log|
  queue = SizedQueue.new(1)
  Fiber.schedule { 3.times { queue << it }; queue.close }
  Fiber.schedule { log << queue.pop until queue.closed? && queue.empty? }
  Fiber.schedule { log << Queue.new.pop(timeout: 0.2) }
end

scheduled("condition") do |log|
  lock, condition = Mutex.new, ConditionVariable.new
  Fiber.schedule { lock.synchronize { condition.wait(lock); log << :woken } }
  Fiber.schedule { lock.synchronize { log << :signal; condition.signal } }
end

scheduled("join") { |log| Fiber.schedule { log << Thread.new { sleep 0.05; 7 }.value } }
scheduled("process") { |log| Fiber.schedule { log << system("sleep 0.1; exit 3") << $?.exitstatus } }

[Scheduler, Transferring].each do |kind|
  scheduled("pipe", kind) do |log|
    reader, writer = IO.pipe
    Fiber.schedule { log << reader.gets << reader.read.size }
    Fiber.schedule { writer.write("line\n", "x" * 200_000); writer.close }
  end
end

scheduled("close", ignored: %i[block unblock kernel_sleep]) do |log|
  reader, _writer = IO.pipe
  Fiber.schedule { log << (reader.read rescue $!) }
  Fiber.schedule { reader.close }
end

scheduled("select", Transferring) { |log| Fiber.schedule { log << IO.select([IO.pipe[0]], nil, nil, 0).class } }

[-> { Fiber.set_scheduler(Object.new) }, -> { Fiber.schedule {} }].each do |attempt|
  attempt.call
rescue StandardError => error
  p error
end
