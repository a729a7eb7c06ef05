# What a ruby-bench script finds when it requires "harness". It needs core Ruby alone.
#
# The script iterates for BENCH_TIME seconds. BENCH_CHECK is an expression over the script's own
# variables and an iteration's `result`. It is printed after a fixed number of iterations, so that
# every Ruby must print the same.
Random.srand(1337)

def use_gemfile(**) = nil
def make_shareable(object, **) = object

def run_benchmark(*, **)
  budget = Float(ENV.fetch("BENCH_TIME", "4"))
  checked_iteration = 3
  times = []
  spent = 0.0
  most_iterations = 2000
  while (spent < budget && times.size < most_iterations) || times.size < checked_iteration
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    start_cpu = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
    result = yield
    times << [Process.clock_gettime(Process::CLOCK_MONOTONIC) - start,
              Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - start_cpu]
    spent += times.last.first
    p TOPLEVEL_BINDING.eval("->(result) { #{ENV.fetch("BENCH_CHECK", "result")} }").call(result) if times.size == checked_iteration
  end
  warm = times.drop(times.size / 2)
  wall = warm.map(&:first).sort[warm.size / 2]
  cpu = warm.sum(&:last) / warm.size
  puts "TIMES #{wall} #{times.first.first} #{cpu}"
end
