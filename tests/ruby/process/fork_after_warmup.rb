# Children forked after warm-up can run, collect, redefine and start threads without affecting the parent. (no-gc-stress)
$stdout.sync = true
def step(i) = i * 2
def work = (1..300_000).sum { step(it) }
5.times { work }
sleeper = Thread.new { sleep }
3.times do |n|
  reader, writer = IO.pipe
  pid = fork do
    before = work
    Object.define_method(:step) { |i| n }
    100_000.times { "junk#{it}" }
    GC.start
    writer.puts [before, Thread.new { work }.value, sleeper.alive?].inspect
    exit n
  end
  writer.close
  puts reader.read, Process.wait2(pid)[1].exitstatus
end
p work, sleeper.alive?
