# The methods that hand each match of a pattern to a block.
class String
  def sub(pattern, replacement = (omitted = true))
    Primitive.attr! arity: -1
    changed = if !omitted then Primitive.string_substitute(pattern, replacement, false)
              elsif block_given? then Runtime.substitute(self, pattern, false) { |text| yield text }
              else raise ArgumentError, "wrong number of arguments (given 1, expected 1..2)"
              end
    changed || Primitive.string_copy(self)
  end

  def sub!(pattern, replacement = (omitted = true))
    Primitive.attr! arity: -1
    Primitive.check_frozen
    changed = if !omitted then Primitive.string_substitute(pattern, replacement, false)
              elsif block_given? then Runtime.substitute(self, pattern, false) { |text| yield text }
              else raise ArgumentError, "wrong number of arguments (given 1, expected 1..2)"
              end
    Primitive.string_update(changed)
  end

  def gsub(pattern, replacement = (omitted = true))
    Primitive.attr! arity: -1
    changed = if !omitted then Primitive.string_substitute(pattern, replacement, true)
              elsif block_given? then Runtime.substitute(self, pattern, true) { |text| yield text }
              else return to_enum(:gsub, pattern)
              end
    changed || Primitive.string_copy(self)
  end

  def gsub!(pattern, replacement = (omitted = true))
    Primitive.attr! arity: -1
    Primitive.check_frozen
    changed = if !omitted then Primitive.string_substitute(pattern, replacement, true)
              elsif block_given? then Runtime.substitute(self, pattern, true) { |text| yield text }
              else return to_enum(:gsub!, pattern)
              end
    Primitive.string_update(changed)
  end

  def scan(pattern)
    return Primitive.string_scan(pattern) unless block_given?

    match = Primitive.first_match(self, pattern)
    while match
      yield Primitive.match_scanned(match)
      match = Primitive.next_match(self, match, true)
    end
    self
  end

  def match(pattern, position = (omitted = true))
    Primitive.attr! arity: -1
    regexp = Primitive.to_regexp(pattern)
    match = omitted ? regexp.match(self) : regexp.match(self, position)
    match && block_given? ? yield(match) : match
  end
end

module Runtime
  # `string` with the first match, or `all`, replaced by what the block gives; nil if there is none.
  def self.substitute(string, pattern, all)
    Primitive.attr! :hidden
    match = Primitive.first_match(string, pattern)
    return unless match

    result = Primitive.substitution_start(match)
    while match
      replacement = yield Primitive.match_text(match)
      following = Primitive.next_match(string, match, all)
      Primitive.substitution_step(result, match, replacement, following)
      match = following
    end
    result
  end
end
