# Threads can be raised in and killed wherever they wait, unless they have asked not to be.
Thread.report_on_exception = false
def asleep(&) = Thread.new(&).tap { |thread| Thread.pass until thread.stop? }

reader, _writer = IO.pipe
lock = Mutex.new.lock
[-> { sleep }, -> { Queue.new.pop }, -> { reader.read }, -> { lock.lock }, -> { IO.select([reader]) }].each do |wait|
  thread = asleep { wait.call rescue $!.message }
  thread.raise "woken"
  puts thread.value
end

spinner = Thread.new { begin; $spinning = true; loop {}; ensure; puts "ensured"; end }
Thread.pass until $spinning
p spinner.kill.join.status

gate = Queue.new
masked = asleep { Thread.handle_interrupt(KeyError => :never) { gate.pop; puts "finished first" } }
masked.raise KeyError, "late"
gate << 1
begin
  masked.join
rescue KeyError => error
  p error, masked.status
end

mutex, ready, items = Mutex.new, ConditionVariable.new, []
taker = asleep { mutex.synchronize { ready.wait(mutex) while items.empty?; items.pop } }
mutex.synchronize { items << :item; ready.signal }
p taker.value, Queue.new.pop(timeout: 0.01)

begin
  Queue.new.pop
rescue Exception => error
  puts error.class, error.message.lines.first
end
