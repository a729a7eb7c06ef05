# The process's environment, seen as a Hash of Strings.
class Object
  ENV = Primitive.adopt_singleton_methods(Object.new, Runtime::Environment).extend(Enumerable)
end

module Runtime
  # The singleton methods of ENV.
  module Environment
    undef initialize, initialize_clone, initialize_copy, initialize_dup

    def [](name) = Primitive.env_get(name)

    def []=(name, value)
      Primitive.env_set(name, value)
      value
    end
    alias store []=

    def fetch(name, default = (missing = true))
      warn "block supersedes default value argument", uplevel: 0 if block_given? && !missing
      value = Primitive.env_get(name)
      return value if value
      return yield(name) if block_given?
      return default unless missing

      raise KeyError.new("key not found: \"#{Primitive.to_str(name)}\"", receiver: self, key: name)
    end

    def delete(name)
      value = Primitive.env_get(text = Primitive.to_str(name))
      Primitive.env_set(text, nil)
      value.nil? && block_given? ? yield(name) : value
    end

    def include?(name) = !Primitive.env_get(name).nil?
    alias member? include?
    alias key? include?
    alias has_key? include?

    def value?(value) = (value = Primitive.try_string(value)) && to_hash.value?(value)
    alias has_value? value?

    def assoc(name)
      value = Primitive.env_get(name = Primitive.to_str(name))
      [name, value] if value
    end

    def rassoc(value) = (value = Primitive.try_string(value)) && to_hash.rassoc(value)
    def key(value) = to_hash.key(Primitive.to_str(value))
    def values_at(*names) = names.map { |name| Primitive.env_get(name) }
    def slice(*names) = names.to_h { |name| [name, Primitive.env_get(name)] }.compact
    def except(*names) = to_hash.except(*names.map { |name| Primitive.to_str(name) })

    def to_a = Primitive.env_pairs
    def to_hash = Primitive.env_pairs.to_h
    def to_h(&) = to_hash.to_h(&)
    def keys = to_hash.keys
    def values = to_hash.values
    def invert = to_hash.invert
    def size = Primitive.env_pairs.size
    alias length size
    def empty? = size == 0
    def rehash = nil
    def to_s = +"ENV"
    def inspect = to_hash.inspect

    def each_pair(&) = block_given? ? (to_hash.each_pair(&); self) : enum_for(:each_pair) { size }
    alias each each_pair
    def each_key(&) = block_given? ? (keys.each(&); self) : enum_for(:each_key) { size }
    def each_value(&) = block_given? ? (values.each(&); self) : enum_for(:each_value) { size }
    def select(&) = block_given? ? to_hash.select(&) : enum_for(:select) { size }
    alias filter select
    def reject(&) = block_given? ? to_hash.reject(&) : enum_for(:reject) { size }

    def reject!
      return enum_for(:reject!) { size } unless block_given?

      self if Primitive.env_pairs.count { |name, value| yield(name, value) && delete(name) } > 0
    end

    def select! = block_given? ? reject! { |name, value| !yield(name, value) } : enum_for(:select!) { size }
    alias filter! select!
    def delete_if(&) = block_given? ? (reject!(&); self) : enum_for(:delete_if) { size }
    def keep_if(&) = block_given? ? (select!(&); self) : enum_for(:keep_if) { size }
    def clear = delete_if { true }

    def shift
      pair = Primitive.env_pairs.first
      delete(pair[0]) if pair
      pair
    end

    def merge!(*others)
      others.each do |other|
        Primitive.to_hash(other).each_pair do |name, value|
          old = block_given? && Primitive.env_get(name)
          Primitive.env_set(name, old ? yield(name, old, value) : value)
        end
      end
      self
    end
    alias update merge!

    def replace(other)
      other = Primitive.to_hash(other).to_h { |name, value| [Primitive.to_str(name), Primitive.to_str(value)] }
      merge!(other).keep_if { |name, _| other.key?(name) }
    end

    def freeze = raise(TypeError, "ENV cannot be frozen")
    def dup = raise(TypeError, "Cannot dup ENV, use ENV.to_h to get a copy of ENV as a hash")

    def clone(freeze: nil)
      raise TypeError, "Cannot clone ENV, use ENV.to_h to get a copy of ENV as a hash" if [nil, true, false].include?(freeze)

      raise ArgumentError, "unexpected value for freeze: #{freeze.class}"
    end
  end
end
