# One run of the parser, and its results as the library's objects.
module Runtime
  class PrismRun
    # The parser tells apart more kinds of token than the library knows.
    OLDER_TOKENS = {
      KEYWORD_DO_BLOCK: :KEYWORD_DO, KEYWORD_DO_LAMBDA: :KEYWORD_DO, PARENTHESIS_LEFT_GROUPING: :PARENTHESIS_LEFT,
      BRACE_LEFT_HASH: :BRACE_LEFT, BRACE_LEFT_ARGUMENT: :BRACE_LEFT, XSTRING_BEGIN: :BACKTICK,
      NEWLINE_TERMINATOR: :IGNORED_NEWLINE
    }.freeze
    SWITCHES = %w[a e l n p x].freeze
    FORWARDING = %i[* ** & ...].freeze

    def self.read(path)
      raise TypeError, "wrong argument type #{path.class} (expected String)" unless String === path

      File.binread(path)
    end

    def initialize(text, options, with_tokens)
      raise TypeError, "wrong argument type #{text.class} (expected String)" unless String === text

      @freeze = options[:freeze]
      settings = { version: nil }.merge(options).except(:freeze).flat_map { |name, value| setting(name, value) }
      @parsed = Primitive.prism_parse(text, settings, with_tokens)
      @text = String.new(text, encoding: Primitive.prism_encoding(@parsed))
      @source = Prism::Source.for(@text, options[:line] || 1, Primitive.prism_list(@parsed, :lines))
      @source.deep_freeze if @freeze
    end

    def result(kind)
      data = list(:data, 2) { |start, length| location(start, length) }.first
      finish(kind.new(finish(yield(self)), comments, magic_comments, data, errors, warnings, @source))
    end

    def tree = Primitive.prism_tree(@parsed, Prism, @source, @freeze)

    def tokens
      found = Primitive.prism_list(@parsed, :tokens).each_slice(4).to_a
      tokens = []
      while (start, length, type, state = found.shift)
        next if type == :WORDS_SEP_IMPLICIT

        # The library's comments end with their newline.
        length += found.shift[1] if type == :COMMENT && found[0]&.first == start + length && found[0][2] != :EOF
        text = finish(@text.byteslice(start, length))
        tokens << finish([finish(Prism::Token.new(@source, OLDER_TOKENS[type] || type, text, location(start, length))), state])
      end
      finish(tokens)
    end

    def comments
      list(:comments, 3) do |start, length, kind|
        (kind == 0 ? Prism::InlineComment : Prism::EmbDocComment).new(location(start, length))
      end
    end

    def errors = diagnostics(:errors, Prism::ParseError, %i[syntax argument load])

    private

    def warnings = diagnostics(:warnings, Prism::ParseWarning, %i[default verbose])

    def diagnostics(what, kind, levels)
      list(what, 5) { |start, length, level, type, message| kind.new(type, message, location(start, length), levels[level]) }
    end

    def magic_comments
      list(:magic_comments, 4) { |a, b, c, d| Prism::MagicComment.new(location(a, b), location(c, d)) }
    end

    def list(what, width) = finish(Primitive.prism_list(@parsed, what).each_slice(width).map { |item| finish(yield(item)) })
    def location(start, length) = finish(Prism::Location.new(@source, start, length))
    def finish(object) = @freeze ? object.freeze : object

    # An option as `prism_parse` takes it.
    def setting(name, value)
      return [:version, version(value)] if name == :version
      return [] if value.nil?

      case name
      when :encoding then value ? [name, Encoding.find(value).name] : [:encoding_locked, true]
      when :command_line then [name, bits(value.chars, SWITCHES) { |switch| "invalid command line flag: '#{switch}'" }]
      when :scopes then [name, value.map { |scope| scope(scope) }]
      else [name, value]
      end
    end

    # The parser's own 4.1 has syntax that the library has no nodes for.
    def version(name)
      return "4.0" if [nil, "latest", "current"].include?(name) || name.start_with?("4.1")
      raise ArgumentError, "invalid version: #{name}" unless name.match?(/\A(?:3\.[345]|4\.0)(?:\.\d+)?\z/)

      name
    end

    def scope(scope)
      return [0, *scope.map(&:name)] if Array === scope
      raise TypeError, "wrong argument type #{scope.class} (expected Array or Prism::Scope)" unless Prism::Scope === scope

      [bits(scope.forwarding, FORWARDING) { |kind| "invalid forwarding value: #{kind}" }, *scope.locals.map(&:name)]
    end

    def bits(given, known) = given.uniq.sum { |item| 1 << (known.index(item) or raise ArgumentError, yield(item)) }
  end
end
