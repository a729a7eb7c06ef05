# A name lives only as long as something uses it. CRuby 4.0.6 prints "leaked" for both. (no-gc-stress)
def leak
  GC.start
  before = Symbol.all_symbols.size
  20_000.times { yield it }
  3.times { GC.start }
  Symbol.all_symbols.size - before < 1_000 ? "collected" : "leaked"
end

puts "method of a dead class: #{leak { |i| Class.new { define_method("a#{i}".to_sym) {} } }}"
puts "to_proc: #{leak { :"b#{it}".to_proc }}"
