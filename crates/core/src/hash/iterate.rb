# Hash's walks, and the methods that yield when a key is missing.
class Hash
  include Enumerable

  def each
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    Primitive.hash_begin_iteration(self)
    begin
      index = -1
      while index = Primitive.hash_next_index(self, index + 1)
        yield [Primitive.hash_key_at(self, index), Primitive.hash_value_at(self, index)]
      end
    ensure
      Primitive.hash_end_iteration(self)
    end
    self
  end
  alias each_pair each

  def each_key
    return Runtime.sized_enumerator(self, :each_key) unless block_given?

    Runtime.each_entry(self) { |key, _| yield key }
  end

  def each_value
    return Runtime.sized_enumerator(self, :each_value) unless block_given?

    Runtime.each_entry(self) { |_, value| yield value }
  end

  def any?(pattern = (no_pattern = true))
    return Primitive.hash_size > 0 if no_pattern && !block_given?

    Runtime.warn_unused_block if block_given? && !no_pattern
    Runtime.each_entry(self) { |key, value| return true if no_pattern ? yield([key, value]) : pattern === [key, value] }
    false
  end

  def fetch(key, default = (no_default = true))
    Primitive.attr! arity: -1
    Runtime.warn_block_supersedes_default if block_given? && !no_default
    value = Primitive.hash_lookup(self, key, Runtime)
    return value unless Primitive.identical(value, Runtime)
    return yield key if block_given?

    no_default ? Runtime.key_not_found(self, key) : default
  end

  def fetch_values(*keys)
    keys.map do |key|
      value = Primitive.hash_lookup(self, key, Runtime)
      next value unless Primitive.identical(value, Runtime)

      block_given? ? yield(key) : Runtime.key_not_found(self, key)
    end
  end

  def to_proc
    hash = self
    ->(key) { Primitive.hash_get(hash, key) }
  end

  def select
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    result = Primitive.hash_empty_like
    Runtime.each_entry(self) { |key, value| Primitive.hash_store(result, key, value) if yield key, value }
    result
  end
  alias filter select

  def reject
    return Runtime.sized_enumerator(self, :reject) unless block_given?

    result = Primitive.hash_empty_like
    Runtime.each_entry(self) { |key, value| Primitive.hash_store(result, key, value) unless yield key, value }
    result
  end

  def select!(&)
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    self if Runtime.sieve_hash(self, true, &)
  end
  alias filter! select!

  def keep_if(&)
    return Runtime.sized_enumerator(self, :keep_if) unless block_given?

    Runtime.sieve_hash(self, true, &)
    self
  end

  def reject!(&)
    return Runtime.sized_enumerator(self, :reject!) unless block_given?

    self if Runtime.sieve_hash(self, false, &)
  end

  def delete_if(&)
    return Runtime.sized_enumerator(self, :delete_if) unless block_given?

    Runtime.sieve_hash(self, false, &)
    self
  end

  def to_h
    return Primitive.hash_to_plain unless block_given?

    result = {}
    Runtime.each_entry(self) { |key, value| Primitive.hash_store_pair(result, yield(key, value), nil) }
    result
  end

  def transform_values(&)
    return Runtime.sized_enumerator(self, :transform_values) unless block_given?

    Runtime.replace_values(Primitive.hash_copy, &)
  end

  def transform_values!(&)
    return Runtime.sized_enumerator(self, :transform_values!) unless block_given?

    Primitive.check_frozen
    Runtime.replace_values(self, &)
  end

  def transform_keys(renames = (no_renames = true))
    return Runtime.sized_enumerator(self, :transform_keys) if no_renames && !block_given?

    renames = no_renames ? nil : Primitive.to_hash(renames)
    result = {}
    Runtime.each_entry(self) do |key, value|
      new_key = renames ? Primitive.hash_lookup(renames, key, Runtime) : Runtime
      new_key = block_given? ? yield(key) : key if Primitive.identical(new_key, Runtime)
      Primitive.hash_store(result, new_key, value)
    end
    result
  end

  def transform_keys!(renames = (no_renames = true))
    return Runtime.sized_enumerator(self, :transform_keys!) if no_renames && !block_given?

    renames = no_renames ? nil : Primitive.to_hash(renames)
    Primitive.check_frozen
    new_keys = Primitive.hash_empty_like
    Runtime.each_entry(Primitive.hash_copy) do |key, value|
      new_key = renames ? Primitive.hash_lookup(renames, key, Runtime) : Runtime
      new_key = block_given? ? yield(key) : key if Primitive.identical(new_key, Runtime)
      Primitive.hash_remove(self, key) unless Primitive.hash_lookup(new_keys, key, false)
      Primitive.hash_store(self, new_key, value)
      Primitive.hash_store(new_keys, new_key, true)
    end
    self
  end
end

module Runtime
  # Yields the key, value and position of each entry. Meanwhile the hash refuses new keys.
  def self.each_entry(hash)
    Primitive.hash_begin_iteration(hash)
    index = -1
    while index = Primitive.hash_next_index(hash, index + 1)
      yield Primitive.hash_key_at(hash, index), Primitive.hash_value_at(hash, index), index
    end
    hash
  ensure
    Primitive.hash_end_iteration(hash)
  end

  # Keeps the entries for which the block's truth is `keep`, and tells whether any went.
  def self.sieve_hash(hash, keep)
    Primitive.check_frozen_object(hash)
    changed = false
    each_entry(hash) do |key, value, index|
      next if yield(key, value) ? keep : !keep

      Primitive.hash_remove_at(hash, index)
      changed = true
    end
    changed
  end

  def self.replace_values(hash)
    each_entry(hash) { |_, value, index| Primitive.hash_set_value_at(hash, index, yield(value)) }
  end

  def self.key_not_found(hash, key)
    description = begin
      key.inspect
    rescue StandardError
      Primitive.default_to_s(key)
    end
    description = "#{description[0, 62]}..." if description.length > 65
    raise KeyError.new("key not found: #{description}", receiver: hash, key:)
  end
end
