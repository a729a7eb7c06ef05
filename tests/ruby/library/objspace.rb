# no-gc-stress
require "objspace"

p ObjectSpace.memsize_of(1), ObjectSpace.memsize_of("a" * 10_000) >= 10_000, ObjectSpace.memsize_of([nil] * 1000) >= 8000
p ObjectSpace.memsize_of(1000.times.to_h { [it, it] }) >= 16_000
p ObjectSpace.reachable_objects_from(["a", 1]), ObjectSpace.reachable_objects_from(1)
p ObjectSpace.memsize_of_all(String) < ObjectSpace.memsize_of_all, ObjectSpace.count_objects_size[:T_STRING] > 0
