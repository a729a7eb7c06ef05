# The parts of RubyVM::InstructionSequence that only mirror CRuby's interface.
class RubyVM
  class << self
    undef new
  end

  class InstructionSequence
    class << self
      def compile_file(path, options = nil) = compile(File.read(path, encoding: "UTF-8"), File.path(path), nil, 1, options)

      # These choose among CRuby's optimisations, and change nothing here.
      def compile_option = (@options || {}).dup
      def compile_option=(options)
        @options = Hash.try_convert(options)&.dup
      end
    end

    def absolute_path = (File.realpath(path) if File.file?(path))
    def script_lines = nil

    # CRuby's layout, with the lines and their events but no instructions.
    def to_a
      type, parameters, locals = Primitive.sequence_outline
      body = trace_points.flat_map { |line, event| [line, :"RUBY_EVENT_#{event.upcase}"] }
      facts = { arg_size: parameters, local_size: locals.size, parser: :prism }
      ["Balas/SimpleDataFormat", 4, 0, 1, facts, label, path, absolute_path, first_lineno, type, locals, {}, [], body]
    end

    def inspect = "<RubyVM::InstructionSequence:#{label}@#{path}:#{first_lineno}>"
  end
end
