# Walking the heap, and the maps that hold their keys weakly.
module ObjectSpace
  module_function

  def garbage_collect(...) = GC.start(...)

  def each_object(kind = nil, &block)
    return to_enum(:each_object, kind) unless block

    Primitive.live_objects(kind).each(&block).length
  end

  class WeakMap
    include Enumerable

    def each
      keys.each { |key| yield key, self[key] if key?(key) }
      self
    end
    alias each_pair each

    def each_key = each { |key, _| yield key }
    def each_value = each { |_, value| yield value }

    def inspect
      show = ->(object) { Primitive.is_a(object, Kernel) ? object.inspect : Primitive.default_to_s(object) }
      pairs = keys.map { "#{show.(it)} => #{show.(self[it])}" }
      "#{Primitive.default_to_s(self).chop}#{": " unless pairs.empty?}#{pairs.join(", ")}>"
    end
  end

  # Compares keys with `eql?`. `@buckets` finds, by hash, the weak set of keys that could be equal to
  # one. Each key keeps its set alive through `@entries`.
  class WeakKeyMap
    def initialize = clear

    def clear
      @buckets = WeakMap.new
      @entries = Primitive.weak_key_table
      self
    end

    def getkey(key)
      @buckets[key.__send__(:hash)]&.keys&.find { Primitive.identical(it, key) || key.__send__(:eql?, it) }
    end

    def key?(key) = !getkey(key).nil?
    def [](key) = @entries[getkey(key)]&.first

    def []=(key, value)
      raise ArgumentError, "WeakKeyMap keys must be garbage collectable" unless Primitive.is_collectable(key)

      key = getkey(key) || key
      bucket = (@buckets[key.__send__(:hash)] ||= WeakMap.new)
      bucket[key] = true
      @entries[key] = [value, bucket]
      value
    end

    def delete(key)
      known = getkey(key)
      return block_given? ? yield(key) : nil if known.nil?

      value, bucket = @entries.delete(known)
      bucket.delete(known)
      value
    end

    def inspect = "#{Primitive.default_to_s(self).chop} size=#{@entries.size}>"
  end
end
