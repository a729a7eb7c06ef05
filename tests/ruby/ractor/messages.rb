Warning[:experimental] = false
Thread.report_on_exception = false

def show
  p yield
rescue StandardError => error
  p [error.class, error.message.sub(/0x\h+/, ""), error.cause]
end

show { Ractor.new(20, name: "sum") { |base| base + Ractor.receive + receive }.send(1).send(2).then { [it.value, it.name] } }
show { Ractor.new { [Ractor.main?, Thread.main == Thread.current, Thread.list.size, self == Ractor.current] }.value }
show { Ractor.new { raise IOError, "inside" }.join }

Pair = Struct.new(:left, :right)
text = +"text"
message = [text, { key: text }, Pair.new(text, :frozen), Set[text]]
copy = Ractor.new(message) { |got| got[0] << "!"; got }.value
p text, copy[0..2], copy[0].equal?(copy[1][:key])

show { Ractor.new { receive.size }.send(text, move: true).value }
show { text.size }
show { Ractor.new(proc {}) {} }

port = Ractor::Port.new
workers = Array.new(3) { |n| Ractor.new(port, n) { |out, n| out << n * n } }
p Array.new(3) { port.receive }.sort
workers.each(&:join)
show { Ractor.new(port) { it.receive }.value }
port << :last
port.close
show { [port.closed?, port.receive] }
show { port.receive }
show { port << 1 }

worker = Ractor.new { receive }
watcher = Ractor::Port.new
p worker.monitor(watcher)
worker << :done
p Ractor.select(worker)[1], watcher.receive

Ractor[:count] = 1
p Ractor["count"], Ractor.store_if_absent(:list) { [] }, Ractor.new { Ractor[:count] }.value
