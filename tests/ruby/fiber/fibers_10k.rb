# 10,000 fibers can be suspended at once, and each keeps its locals across collections. (no-gc-stress)
$stdout.sync = true
fibers = Array.new(10_000) do |i|
  Fiber.new do
    mine = "fiber#{i}"
    3.times { |round| Fiber.yield(i + round) }
    mine
  end
end
3.times { puts fibers.sum(&:resume); GC.start }
puts fibers.count(&:alive?)
p fibers.each_with_index.all? { |fiber, i| fiber.resume == "fiber#{i}" }
puts fibers.count(&:alive?)
