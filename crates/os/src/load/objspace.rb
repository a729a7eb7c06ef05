# The methods that `require "objspace"` gives ObjectSpace.
module Runtime
  module ObjectSpaceExtension
    TYPES = {
      String => :T_STRING, Array => :T_ARRAY, Hash => :T_HASH, Class => :T_CLASS, Module => :T_MODULE,
      Regexp => :T_REGEXP, MatchData => :T_MATCH, Struct => :T_STRUCT, Data => :T_STRUCT, IO => :T_FILE,
      Integer => :T_BIGNUM, Float => :T_FLOAT, Rational => :T_RATIONAL, Complex => :T_COMPLEX, Proc => :T_DATA
    }.freeze

    def self.type_of(object) = TYPES.find { |kind, _| Primitive.is_a(object, kind) }&.last || :T_OBJECT

    def memsize_of(object) = Primitive.footprint(object)
    def memsize_of_all(kind = nil) = Primitive.live_objects(kind).sum { |object| Primitive.footprint(object) }

    def count_objects_size(sizes = {})
      sizes.transform_values! { 0 }
      Primitive.live_objects(nil).each do |object|
        [ObjectSpaceExtension.type_of(object), :TOTAL].each { |key| sizes[key] = sizes.fetch(key, 0) + memsize_of(object) }
      end
      sizes
    end

    # Its class, its instance variables and what it holds as a collection.
    def reachable_objects_from(object)
      return if memsize_of(object) == 0

      ask = ->(owner, name, *arguments) { owner.instance_method(name).bind_call(object, *arguments) }
      fields = ask.(Kernel, :instance_variables).map { |name| ask.(Kernel, :instance_variable_get, name) }
      holder = [Array, Hash, Struct].find { |kind| Primitive.is_a(object, kind) }
      contents = holder == Hash ? ask.(Hash, :flatten) : holder && ask.(holder, :to_a)
      found = {}.compare_by_identity
      [Primitive.class_of(object), *fields, *contents].each { |other| found[other] = true if memsize_of(other) > 0 }
      found.keys
    end

    # What CRuby answers for an object whose allocation was not traced.
    def allocation_sourcefile(_object) = nil
    alias allocation_sourceline allocation_sourcefile
    alias allocation_class_path allocation_sourcefile
    alias allocation_method_id allocation_sourcefile
    alias allocation_generation allocation_sourcefile

    def trace_object_allocations = raise(NotImplementedError, "Balas does not trace allocations")
    alias trace_object_allocations_start trace_object_allocations

    def _dump(*) = raise(NotImplementedError, "Balas does not dump its heap")
    alias _dump_all _dump
    alias _dump_shapes _dump
  end
end
