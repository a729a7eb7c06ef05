# 500 live threads sharing a bounded queue and a mutex lose and repeat no job. (no-gc-stress)
$stdout.sync = true
jobs, lock, total = SizedQueue.new(16), Mutex.new, 0
workers = Array.new(500) do
  Thread.new do
    done = []
    while (job = jobs.pop)
      lock.synchronize { before = total; Thread.pass if job % 500 == 0; total = before + job }
      done << job.to_s
    end
    done
  end
end
20_000.times { |i| jobs << i; GC.start if i % 5000 == 0 }
jobs.close
p workers.flat_map(&:value).map(&:to_i).sort == (0...20_000).to_a
puts total, workers.count(&:alive?)
