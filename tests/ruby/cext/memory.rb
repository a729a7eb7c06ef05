#: what C holds stays alive, and what it lets go is freed.
require_relative "fixtures/compile"
require_compiled "fixtures/memory.c"

def churn
  GC.start(full_mark: false)
  Array.new(200) { "other #{it}" }
end

boxes, array = [Box.make(0), Box.make(1)], [nil]
4.times { GC.start }
2.times do |turn|
  boxes.each { it.set("young #{turn}") }
  Box.store(array, "stored #{turn}")
  Box.keep("kept #{turn}")
  churn
  p boxes.map(&:get), array, Box.keep(nil)
end
boxes[0].set({ walked: "while marking" })
GC.start
p boxes[0].get
p (Box.make(2).get rescue $!), (Box.new rescue $!)

[0, 1].each do |kind|
  before = Box.count_freed
  100.times { Box.make(kind) }
  GC.start
  Thread.pass
  p Box.count_freed - before > 80
end

100.times { Box.pin(:"pinned #{it}") && Box.text(:"loose #{it}") }
2.times { GC.start }
names = Symbol.all_symbols
p names.count { it.start_with?("pinned ") }, names.count { it.start_with?("loose ") } < 20

Box.hide([:secret, 1].freeze)
p ObjectSpace.each_object(Array).count { it.size == 2 && :secret.equal?(it[0]) && !it.frozen? }
p Box.members(1...7), Box.members(Data.define(:x, :y).new(1, 2))
$stdout.flush
$alive = Box.farewell
