#: libraries that rest on other compiled extensions.
require "etc"
require "monitor"
require "io/nonblock"

pp({ name: "x" * 50, list: [:y] * 10 })
p Etc.getpwuid(0).name, Etc.nprocessors > 0, IO.pipe { |reader, _| reader.nonblock { reader.nonblock? } }

monitor = Monitor.new
p monitor.synchronize { monitor.synchronize { Thread.new { monitor.try_enter }.value } }
p((monitor.exit rescue $!))
