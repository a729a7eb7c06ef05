# Symbols made from input are collected, whichever look-up they pass through. (no-gc-stress)
def leak
  GC.start
  before = Symbol.all_symbols.size
  100_000.times { yield it }
  2.times { GC.start }
  Symbol.all_symbols.size - before < 1_000 ? "collected" : "leaked"
end

object = Object.new
table = { known: 1 }
def takes_keywords(**options) = options.size

puts "to_sym: #{leak { "a#{it}".to_sym }}"
puts "respond_to?: #{leak { object.respond_to?("b#{it}".to_sym) }}"
puts "hash key: #{leak { table["c#{it}".to_sym] }}"
puts "keywords: #{leak { takes_keywords("d#{it}": 1) }}"
puts "instance_variable_get: #{leak { object.instance_variable_get(:"@e#{it}") }}"
puts "const_defined?: #{leak { Object.const_defined?(:"F#{it}") }}"
