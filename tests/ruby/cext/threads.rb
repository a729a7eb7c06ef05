#: C that blocks without the lock lets other threads run, and can be interrupted.
require_relative "fixtures/compile"
require_compiled "fixtures/threads.c"

p Unlocked.and_back(-> { :alone })
%i[at_gate in_system_call].each do |place|
  blocked = Thread.new { Unlocked.send(place) rescue $! }
  Thread.pass until blocked.stop?
  blocked.raise("out of #{place}")
  p blocked.value

  trap(:USR1) { raise "signalled" }
  Thread.new { Thread.pass until Thread.main.stop?; Process.kill(:USR1, Process.pid) }
  p((Unlocked.send(place) rescue $!))
end
p Array.new(3) { |n| Thread.new { Unlocked.and_back(-> { Thread.pass; GC.start; n }) } }.map(&:value)
p Unlocked.and_back(-> { Unlocked.and_back(-> { :nested }) })
