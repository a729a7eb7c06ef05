# What subclasses of Array and Set inherit.
p Class.new(Array) { def uniq = raise("overridden") }.new([1, 3, 2]).uniq!(&:odd?)
puts Class.new(Set)[1].inspect.sub(/0x\h+/, "")
p((Set[1].freeze.add?(1) rescue $!.class))
