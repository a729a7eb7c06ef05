# no-gc-stress. Running out of address space for threads raises, and the threads that did start go on.
Process.setrlimit(:AS, File.read("/proc/self/statm").to_i * 4096 + (300 << 20))
queue, threads = Queue.new, []
begin
  loop { threads << Thread.new { queue.pop } }
rescue ThreadError => error
  puts error.message[/\Acan't create Thread/]
end
queue.close
p threads.map(&:value).uniq
