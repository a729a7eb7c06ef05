# Values, exceptions and kills pass between fibers, by resuming and by transferring.
def outcome
  yield
rescue FiberError, KeyError => error
  "#{error.class}: #{error.message}"
end

doubler = Fiber.new { |a, b| loop { a = Fiber.yield(a * b) } }
p doubler.resume(3, 2), doubler.resume(5), outcome { doubler.raise(KeyError, "stop") }, outcome { doubler.resume }

root = Fiber.current
second = Fiber.new { |text| root.transfer("#{text} second") }
p Fiber.new { second.transfer("first") }.transfer

tidy = Fiber.new { begin; Fiber.yield; ensure; puts "ensured"; end }
tidy.resume
p tidy.kill.alive?, outcome { Fiber.yield }, outcome { Fiber.new { root.resume }.resume }

Fiber[:depth] = 1
Thread.current[:mine] = true
p Fiber.new { Fiber[:depth] += 1; [Fiber[:depth], Thread.current[:mine]] }.resume, Fiber[:depth]
