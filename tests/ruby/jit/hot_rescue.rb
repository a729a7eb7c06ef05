# no-gc-stress
def fail_on(n)
  raise ArgumentError, "three" if n % 3 == 0
  raise IOError, "late" if n == 2999
  throw :out, n if n == 2998
  n
end

def guarded(n, log)
  tries = 0
  begin
    tries += 1
    [n].each { |value| log[0] += fail_on(value + tries - 1) }
  rescue ArgumentError => error
    log[1] += error.message.size + ($!.equal?(error) ? 1 : 0)
    retry
  else
    tries
  ensure
    log[2] += 1
  end
end

log, total = [0, 0, 0], 0
3000.times do |n|
  total += catch(:out) { guarded(n, log) } + (Integer(n.odd? ? "x" : "1") rescue 2)
rescue IOError => error
  p [error, error.cause, error.backtrace_locations.map(&:lineno).first(2)]
end
p total, log, $!
