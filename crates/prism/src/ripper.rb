# What `require "ripper.so"` gives Ripper, under the library's own lexer, filter and S-expression builders.
#
# Parser events come from Prism's translation layer. That layer leaves out most punctuation, so a class that
# handles only scanner events gets them from Prism's lexer.
module Runtime
  module RipperExtension
    def self.install
      require "prism"
      translation = Prism::Translation::Ripper
      ripper = Object.const_defined?(:Ripper) ? Ripper : Object.const_set(:Ripper, Class.new)
      translation.constants(false).grep(/\AEXPR_|_EVENT_TABLE\z/).each do |name|
        ripper.const_set(name, translation.const_get(name))
      end
      ripper.const_set(:Version, -"0.1.0")
      ripper.include(self)
      ripper.define_singleton_method(:lex_state_name) { |state| translation.lex_state_name(state) }
      ripper.define_singleton_method(:dedent_string) { |*arguments| translation.allocate.__send__(:dedent_string, *arguments) }
    end

    # Prism's Ripper, which hands each event to one of ours.
    def self.relay
      @relay ||= Class.new(Prism::Translation::Ripper) do
        (Ripper::EVENTS.map { |event| :"on_#{event}" } + %i[warn warning compile_error]).each do |name|
          define_method(name) { |*arguments| @target.__event(name, lineno, column, arguments) }
        end
        define_method(:parse_for) { |target| (@target = target) && parse }
      end
    end

    # Those that say something of the tree, and not only of errors and heredocs.
    def self.tree_events
      @tree_events ||= (Ripper::PARSER_EVENTS.grep_v(/_error\z/) - [:heredoc_dedent]).map { |event| :"on_#{event}" }
    end

    def initialize(source, filename = nil, lineno = nil)
      @source = String.try_convert(source)
      unless @source || source.respond_to?(:gets)
        raise TypeError, "wrong argument; expected String or IO, but got #{source.class}"
      end

      @source ||= Enumerator.produce { source.gets }.take_while(&:itself).join
      @filename = filename || "(ripper)"
      @first_line = lineno || 1
    end

    attr_reader :filename, :lineno, :column, :state, :token
    attr_accessor :yydebug, :debug_output

    def encoding = @source.encoding
    def error? = !!@failed
    def end_seen? = !!@end_seen

    def parse
      return if @parsed

      @parsed = true
      return __scan if RipperExtension.tree_events.all? { |name| self.class.instance_method(name).owner == Ripper }

      relay = RipperExtension.relay.new(@source, @filename, @first_line)
      @failed = relay.error?
      relay.parse_for(self)
    ensure
      @lineno = @column = @state = @token = nil
    end

    def __event(name, lineno, column, arguments)
      @lineno = lineno
      @column = column
      @end_seen = true if name == :on___end__
      __send__(name, *arguments)
    end

    private

    def dedent_string(text, width) = Ripper.dedent_string(text, width)

    def __scan
      options = { filepath: @filename, line: @first_line, version: "current", partial_script: true }
      result = Prism.lex(@source, **options)
      source = result.source
      @failed = result.failure?
      offset = @source.b.start_with?("\xEF\xBB\xBF".b) ? 3 : 0
      (@failed ? __raw_tokens(result) : Prism.lex_compat(@source, **options).value).each do |(line, column), event, text, state|
        start = source.offsets[line - @first_line] + column
        __spaces(source, offset, start)
        (event == :on_words_sep ? text.lines : [text]).each_with_index do |part, index|
          __token(event, line + index, index == 0 ? column : 0, part, state.to_int)
        end
        offset = [offset, start + text.bytesize].max
      end
      __spaces(source, offset, @source.bytesize) unless @end_seen
      __complain(result.errors.first, source) if @failed
      nil
    end

    # `lex_compat` loses tokens of unfinished source, which irb lexes at every key.
    def __raw_tokens(result)
      events = Prism.module_eval("LexCompat::RIPPER")
      tokens = result.value.reject { |token, _| token.type == :EOF || token.value.empty? }
      tokens.uniq { |token, _| token.location.start_offset }.sort_by { |token, _| token.location.start_offset }.map do |token, state|
        [[token.location.start_line, token.location.start_column], events[token.type], token.value, state]
      end
    end

    # Programs know unfinished source by parse.y's words for it. Errors after the first mostly follow from that one.
    def __complain(error, source)
      at_end = error.location.end_offset >= @source.b.rstrip.size && !error.message.start_with?("unexpected")
      if at_end || error.message.match?(/\Aunexpected end-of-input|end of file|\Aunterminated|\Aexpected (?:an? )?(?:`|matching|closing)/)
        @token = ""
        size = @source.bytesize
        __event(:compile_error, source.line(size), source.column(size), ["unexpected end-of-input; #{error.message}"])
      else
        @token = error.location.slice
        __event(:on_parse_error, error.location.start_line, error.location.start_column, [error.message])
      end
    end

    # Prism has no tokens for what lies between the others.
    def __spaces(source, from, to)
      return if to <= from

      source.slice(from, to - from).b.scan(/\\\r?\n|[ \t\f\r\v]+|./m) do |text|
        text.force_encoding(source.encoding)
        __token(:on_sp, source.line(from), source.column(from), text, @state || Ripper::EXPR_BEG) if text.b.match?(/\s/)
        from += text.bytesize
      end
    end

    def __token(event, line, column, text, state)
      @token = text
      @state = state
      __event(event, line, column, [text])
    end
  end
end
