# The operations of compiled code that are easier said in Ruby.
module Runtime
  def self.bad_deconstruction(method)
    raise TypeError, "#{method} must return #{method == :deconstruct ? "Array" : "Hash"}"
  end

  # Only a lone pattern gives a reason. `a`, `b` and `c` are what its failed test had in hand.
  def self.pattern_mismatch(value, reason = nil, a = nil, b = nil, c = nil)
    detail =
      case reason
      when nil then raise NoMatchingPatternError, value.inspect
      when :key
        raise NoMatchingPatternKeyError.new("#{value.inspect}: key not found: #{b.inspect}", key: b, matchee: a)
      when :case_eq then "#{a.inspect} === #{b.inspect} does not return true"
      when :guard then "guard clause does not return true"
      when :missing_method then "#{a.inspect} does not respond to ##{b}"
      when :length then "#{a.inspect} length mismatch (given #{b}, expected #{c})"
      when :too_short then "#{a.inspect} length mismatch (given #{b}, expected #{c}+)"
      when :find then "#{a.inspect} does not match to find pattern"
      when :not_empty then "#{a.inspect} is not empty"
      when :rest then "rest of #{a.inspect} is not empty"
      end
    raise NoMatchingPatternError, "#{value.inspect}: #{detail}"
  end
end
