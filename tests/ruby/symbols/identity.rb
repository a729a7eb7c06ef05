# A symbol that is still in use keeps its identity across collections. (no-gc-stress)
held = Array.new(1_000) { "held#{it}".to_sym }
table = held.to_h { [it, it.size] }
host = Class.new { 1_000.times { |i| define_method("method#{i}".to_sym) { i } } }.new
late = "late_name".reverse.to_sym

3.times do
  50_000.times { "noise#{it}".to_sym }
  GC.start
end

p held.each_with_index.all? { |symbol, i| symbol.equal?("held#{i}".to_sym) }
p 1_000.times.all? { table.key?("held#{it}".to_sym) }
p 1_000.times.sum { host.send("method#{it}") }
p eval(":eman_etal").equal?(late)
p eval("case late when :eman_etal then 'same' else 'different' end")
