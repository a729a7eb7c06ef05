class MatchData
  class << self
    undef_method :new, :allocate
  end

  def names = regexp.names

  def named_captures(symbolize_names: false)
    names.to_h { |name| [symbolize_names ? name.to_sym : name, self[name]] }
  end

  def deconstruct_keys(keys)
    all = named_captures(symbolize_names: true)
    return all if keys.nil?
    raise TypeError, "wrong argument type #{keys.class} (expected Array)" unless Array === keys
    return {} if keys.size > all.size

    found = keys.take_while do |key|
      raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key

      all.key?(key)
    end
    all.slice(*found)
  end

  def values_at(*keys)
    texts = to_a
    keys.flat_map { |key| Symbol === key || String === key ? [self[key]] : texts.values_at(key) }
  end

  def match_length(key) = match(key)&.length

  def hash = [string, regexp, byteoffset(0)].hash
end
