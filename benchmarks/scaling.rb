# Costs that must not grow with the size of a program's history or of its methods (Linux).
def resident_megabytes = File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i / 1024

sizes = Array.new(10) do |million|
  1_000_000.times { "name#{million}_#{it}".to_sym }
  resident_megabytes
end
puts "resident MB after each million symbols: #{sizes.join(" ")}"

# The time to find the line of a call at the end of a method.
def seconds_per_line(lines)
  eval "def long(stop)\n#{"  stop += 1\n" * (lines - 1)}  caller_locations(0, 1).first\nend"
  location = long(0)
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  sum = 0
  5_000_000.times { sum += location.lineno }
  raise "wrong line" unless sum == 5_000_000 * (lines + 1)

  (Process.clock_gettime(Process::CLOCK_MONOTONIC) - start) / 5_000_000
end

short, long = [50, 50_000].map { seconds_per_line(it) }
puts format("finding a line: %.1f ns in 50 lines, %.1f ns in 50,000 (%.1fx)", short * 1e9, long * 1e9, long / short)
