# Another thread waits for the whole file rather than seeing a half-made class.
$defined, $resume = Queue.new, Queue.new
autoload :Slow, File.expand_path("fixtures/slow_constant", __dir__)
p defined?(Slow), autoload?(:Slow).nil?

first = Thread.new { Slow.ready? }
$defined.pop
second = Thread.new { Slow.ready? }
Thread.pass until second.stop?
$resume << :go
p first.value, second.value, autoload?(:Slow)
