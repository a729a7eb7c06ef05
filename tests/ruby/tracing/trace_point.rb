def risky(n)
  raise ArgumentError, "odd" if n.odd?
  n
rescue ArgumentError
  :rescued
end

def first_big(list)
  list.each do |n|
    return n if n > 1
  end
end

def log(*events)
  seen = []
  TracePoint.new(*events) { seen << [it.event, it.lineno, it.method_id].compact.join(":") if it.path == __FILE__ }.enable { yield }
  puts seen.join(" ")
end

# Hot first, so that compiled code has to give way.
400.times { risky(2) && first_big([1, 2]) }
log(:line) { risky(2) }
log(:call, :return, :raise, :rescue) { risky(1) }
log(:call, :return, :b_call) { first_big([1, 2, 3]) }
log(:c_call, :c_return) { "a".upcase.bytes }
log(:class, :end) do
  class Opened
  end
end

values = []
trace = TracePoint.new(:return) { values << [it.return_value, it.binding.local_variable_get(:n), it.parameters, it.defined_class] }
trace.enable(target: method(:risky))
risky(4)
first_big([2])
trace.disable
risky(6)
p values

lines = []
trace = TracePoint.trace(:line) { lines << it.lineno if it.path == __FILE__ }
i = 0
while i < 2
  i += 1
end
trace.disable
p lines

begin
  TracePoint.new(:call) { raise "from the hook" }.enable { risky(2) }
rescue => error
  p error
end
p((trace.event rescue $!))

calls = []
set_trace_func proc { |event, _, _, name| calls << event if name == :risky }
risky(2)
set_trace_func nil
p calls.grep_v(/c-/)
