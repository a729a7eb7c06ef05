# Calls into a C extension and back, and libraries that are mostly C: extensions.rb KIND
require "harness"
require_relative "../tests/ruby/cext/fixtures/compile"

TURNS = 1_000_000
CALLS = { "call" => "native.one", "call_with_arguments" => "native.add(turn, 2)", "call_variadic" => "native.add_optional(turn)" }.freeze

class Native
  def initialize = (@other = @field = 2)
  def next(number) = number + 1
end

def records(count)
  Array.new(count) do |id|
    { "id" => id * 7919, "name" => "user é#{id}", "score" => id / 8.0, "active" => id.odd?, "manager" => nil,
      "tags" => Array.new(id % 4) { "tag#{it}" }, "address" => { "street" => "#{id} Long Road", "zip" => "0#{id}" } }
  end
end

# Each iteration does as much work on many small inputs as on one large one.
def on_both_sizes(count, prepare = :itself.to_proc)
  small, large = prepare.(records(4)), prepare.(records(count))
  run_benchmark { (count / 4).times.sum { yield(small).size } + yield(large).size }
end

case (kind = ARGV.fetch(0))
when /\Ajson/
  require "json"
  kind == "json_parse" ? on_both_sizes(10_000, JSON.method(:generate)) { JSON.parse(it) } : on_both_sizes(10_000) { JSON.generate(it) }
when /\Apsych/
  require "yaml"
  kind == "psych_load" ? on_both_sizes(400, YAML.method(:dump)) { YAML.load(it, aliases: true) } : on_both_sizes(400) { YAML.dump(it) }
when "zlib"
  require "zlib"
  on_both_sizes(4000, :inspect.to_proc) { Zlib.inflate(Zlib.deflate(it)) }
else
  require_compiled File.join(__dir__, "extensions.c"), flags: ["-O2"]
  native = Native.new
  eval <<~RUBY if CALLS.key?(kind)
    def calls(native)
      sum = turn = 0
      sum += #{CALLS[kind]} while (turn += 1) <= TURNS
      sum
    end
  RUBY
  run_benchmark { CALLS.key?(kind) ? calls(native) : native.send("repeat_#{kind}", TURNS) { |turn| turn & 3 } }
end
