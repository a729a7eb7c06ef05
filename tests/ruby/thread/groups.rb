group, gate = ThreadGroup.new, Queue.new
worker = Thread.new { gate.pop }
group.add(worker).enclose
p group.list == [worker], (ThreadGroup::Default.add(worker) rescue $!)
gate << 1
worker.join

Fiber[:shared] = 1
child = Fiber.new { [Fiber[:shared], Fiber[:shared] = 3] }
Fiber[:shared] = 2
p child.resume, Fiber[:shared]

waiter = Process.detach(spawn("exit 2"))
p waiter.class, waiter.value.exitstatus, Signal.signame(Signal.list.fetch("TERM"))
