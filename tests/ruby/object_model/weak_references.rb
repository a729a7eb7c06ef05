# no-gc-stress
map, keyed, finalized = ObjectSpace::WeakMap.new, ObjectSpace::WeakKeyMap.new, []
def recorder(list) = ->(id) { list << id }

kept = "kept"
map[kept] = keyed[kept] = kept_value = [:value]
1000.times do
  object = Object.new
  map[object] = object
  ObjectSpace.define_finalizer(Object.new, recorder(finalized))
end
GC.start
p map.keys.size < 100, finalized.size > 900, finalized.uniq.size == finalized.size
p map[kept].equal?(kept_value), keyed["kept"], keyed.getkey("kept").equal?(kept)
p GC.disable, GC.enable, GC.enable, GC.send(:stress=, false), GC.stress
