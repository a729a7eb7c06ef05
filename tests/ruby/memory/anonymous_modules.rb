# Anonymous modules that die young, beside ones that are included, searched or copied.
kept = Array.new(40) do |index|
  inner, outer = Module.new, Module.new
  3.times { Module.new.include(inner) }
  outer.include(inner)
  inner.const_set(:INDEX, index)
  inner.method_defined?(:late)
  [inner, outer, Class.new.include(outer)]
end
GC.start(full_mark: false)
kept.each { |inner, _| inner.define_method(:late) { inner::INDEX } }
GC.start
p kept.sum { |inner, outer, includer| includer.new.late + outer::INDEX + inner.dup::INDEX }
p kept.all? { |inner, _| inner.method_defined?(:late) }, Module.new.dup.singleton_methods, Module.respond_to?(:late)
