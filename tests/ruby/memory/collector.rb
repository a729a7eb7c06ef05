# no-gc-stress
before = GC.stat(:total_allocated_objects)
kept = Array.new(1000) { Object.new }
p (GC.stat(:total_allocated_objects) - before).between?(1000, 1500)

GC::Profiler.enable
count, time = GC.count, GC.total_time
GC.start
p GC.count - count, GC.total_time > time, GC.latest_gc_info(:gc_by), GC.stat(:heap_live_slots) > kept.size
p GC::Profiler.raw_data.size, GC::Profiler.total_time > 0, GC::Profiler.result.lines[1].split.first(2)
GC::Profiler.clear
p GC::Profiler.raw_data
GC::Profiler.disable
p GC::Profiler.enabled?, GC.compact.keys, GC.stat_heap(0).key?(:slot_size)

p ObjectSpace.count_objects[:T_OBJECT] >= kept.size
p [kept[0], 5, nil, true, :name].all? { ObjectSpace._id2ref(it.object_id).equal?(it) }
