class RubyVM
  class << self
    undef new
  end

  class InstructionSequence
    def inspect = "<RubyVM::InstructionSequence:#{label}@#{path}:#{first_lineno}>"
  end
end
