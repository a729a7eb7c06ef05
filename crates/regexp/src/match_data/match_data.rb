# The methods of MatchData that collect several groups.
class MatchData
  class << self
    undef_method :new, :allocate
  end

  def names = regexp.names

  def named_captures(symbolize_names: false)
    names.to_h { |name| [symbolize_names ? name.to_sym : name, self[name]] }
  end

  def deconstruct_keys(keys)
    return named_captures(symbolize_names: true) if keys.nil?
    raise TypeError, "wrong argument type #{keys.class} (expected Array)" unless Array === keys
    return {} if keys.size > Primitive.match_name_count

    keys.each_with_object({}) do |key, found|
      raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key
      break found unless Primitive.match_has_name(key)

      found[key] = self[key]
    end
  end

  def values_at(*keys)
    return keys.map { self[it] } if keys.all? { Integer === it || Symbol === it }

    texts = to_a
    keys.flat_map { |key| Range === key ? texts.values_at(key) : [self[key]] }
  end

  def match_length(key) = match(key)&.length

  def hash = [string, regexp, byteoffset(0)].hash
end
