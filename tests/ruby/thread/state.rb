# What threads, locks and ended processes say of themselves.
lock = Mutex.new
p lock.try_lock, lock.owned?, Thread.new { [lock.try_lock, lock.locked?, lock.owned?, (lock.unlock rescue $!.class)] }.value
p lock.unlock.locked?

thread = Thread.new { Thread.stop; Thread.current.thread_variable_get(:given) }
Thread.pass until thread.stop?
thread.thread_variable_set(:given, 5)
thread.priority = 9
p thread.thread_variables, thread.priority, thread.pending_interrupt?, thread.wakeup.value, thread.status

Process.wait spawn("kill -TERM $$")
p %i[exited? signaled? stopped? termsig exitstatus].map { Process.last_status.send(it) }
p Process::Sys.getuid == Process.uid, Process.getpgid(0) == Process.getpgrp, SignalException.new("TERM").then { [it.signo, it.signm] }
