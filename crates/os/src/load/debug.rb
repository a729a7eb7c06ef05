# What the debug gem's extension gives it, from Balas's frames. Frames of core methods are left out.
module Runtime
  module DebugExtension
    def self.install
      require "debug/version"
      DEBUGGER__.const_set(:SO_VERSION, DEBUGGER__::VERSION)
      DEBUGGER__.extend(self)
      RubyVM::InstructionSequence.include(Sequence)
      ObjectSpace.extend(Sequences)
    end

    def frame_depth = caller_locations(0).size

    def capture_frames(skipped_path)
      locations = caller_locations(0).map(&:to_s)
      depth = locations.size + 1
      Primitive.inspected_frames.filter_map do |frame|
        depth -= locations.shift((locations.index(frame.first.to_s) || 0) + 1).size
        DEBUGGER__::FrameInfo.new(*frame, depth) unless skipped_path && frame.first.absolute_path&.start_with?(skipped_path)
      end
    end

    module Sequence
      def type = to_a[9]
      def parameters_symbols = to_a.then { |facts| facts[10].first(facts[4][:arg_size]) }
      def first_line = first_lineno

      def last_line
        last = [first_lineno, *trace_points.map(&:first)].max
        each_child { |child| last = [last, child.last_line].max }
        last
      end
    end

    module Sequences
      # The code that can still run: that of running frames and of methods, and all inside those.
      def each_iseq
        methods = Runtime.all_methods
        sequences = Primitive.inspected_frames.map { |frame| frame[3] }
        sequences.concat(methods.select(&:source_location).filter_map { |method| RubyVM::InstructionSequence.of(method) })
        sequences.each do |sequence|
          yield sequence
          sequence.each_child { |child| sequences << child }
        end
        nil
      end
    end
  end
end
