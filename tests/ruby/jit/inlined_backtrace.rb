# Backtraces name the frames that were inlined, core methods and blocks among them.
class Ledger
  def initialize(entries) = @entries = entries

  def total(divisor)
    sum = 0
    @entries.each { |amount| sum += share(amount, divisor) }
    sum
  end

  def share(amount, divisor) = amount / divisor
end

def trace(ledger, divisor)
  ledger.total(divisor)
rescue ZeroDivisionError => error
  error.backtrace_locations.first(6).map { "#{it.lineno} #{it.label}" }
end

ledger = Ledger.new([3, 5, 8])
cold = trace(ledger, 0)
1_500.times { trace(ledger, 1) }
puts cold
p trace(ledger, 0) == cold
