# Backtraces name the right line and method, in cold code and in hot, inlined code alike. (no-gc-stress)
class Ledger
  def initialize(entries) = @entries = entries

  def total(divisor)
    @entries
      .map { share(it, divisor) }
      .sum
  end

  def share(amount, divisor)
    amount /
      divisor
  end
end

def trace(ledger, divisor)
  ledger.total(divisor)
rescue ZeroDivisionError => e
  e.backtrace_locations.first(5).map { "#{it.lineno} #{it.label}" }
end

ledger = Ledger.new([3, 5, 8])
cold = trace(ledger, 0)
300_000.times { trace(ledger, 1) }
puts cold
p trace(ledger, 0) == cold

long = "def long(stop)\n#{(1..50_000).map { "  raise 'here' if stop == #{it}\n" }.join}end"
eval(long, binding, "long.rb", 1)
[1, 25_000, 50_000].each do |stop|
  long(stop)
rescue => e
  puts e.backtrace.first
end
