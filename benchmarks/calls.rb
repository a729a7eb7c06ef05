# One kind of dynamic call in a loop that uses every result: calls.rb KIND or KIND_keywords.
require "harness"

class Target
  def plain(x) = x + 1
  def keyed(x, by: 1) = x + by
  define_method(:defined) { |x| x + 1 }
  define_method(:defined_keyed) { |x, by: 1| x + by }
  def method_missing(name, x, by: 1) = name == :absent ? x + by : super
end

CALLS = {
  "define_method" => ["target.defined(sum)", "target.defined_keyed(sum, by: turn)"],
  "send" => ["target.send(:plain, sum)", "target.send(:keyed, sum, by: turn)"],
  "public_send" => ["target.public_send(:plain, sum)", "target.public_send(:keyed, sum, by: turn)"],
  "method_missing" => ["target.absent(sum)", "target.absent(sum, by: turn)"],
  "symbol_proc" => ["plain_proc.call(target, sum)", "keyed_proc.call(target, sum, by: turn)"],
  "method_call" => ["plain_method.call(sum)", "keyed_method.call(sum, by: turn)"]
}.freeze

kind = ARGV.fetch(0)
eval <<~RUBY
  def calls(target, plain_proc, keyed_proc, plain_method, keyed_method)
    sum = turn = 0
    while turn < 200_000
      sum = #{CALLS.fetch(kind.delete_suffix("_keywords"))[kind.end_with?("_keywords") ? 1 : 0]} & 0xffff
      turn += 1
    end
    sum
  end
RUBY

target = Target.new
run_benchmark do
  Array.new(10) { calls(target, :plain.to_proc, :keyed.to_proc, target.method(:plain), target.method(:keyed)) }.sum
end
