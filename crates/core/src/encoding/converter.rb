# Converting a stream piece by piece. Every path between two encodings leads through UTF-8.
class Encoding
  class Converter
    INVALID_MASK = 0xf
    INVALID_REPLACE = 0x2
    UNDEF_MASK = 0xf0
    UNDEF_REPLACE = 0x20
    UNDEF_HEX_CHARREF = 0x30
    UNIVERSAL_NEWLINE_DECORATOR = 0x100
    CRLF_NEWLINE_DECORATOR = 0x1000
    CR_NEWLINE_DECORATOR = 0x2000
    LF_NEWLINE_DECORATOR = 0x4000
    XML_TEXT_DECORATOR = 0x8000
    XML_ATTR_CONTENT_DECORATOR = 0x10000
    PARTIAL_INPUT = 0x20000
    AFTER_OUTPUT = 0x40000
    XML_ATTR_QUOTE_DECORATOR = 0x100000

    NEWLINES = {
      universal: UNIVERSAL_NEWLINE_DECORATOR, crlf: CRLF_NEWLINE_DECORATOR,
      cr: CR_NEWLINE_DECORATOR, lf: LF_NEWLINE_DECORATOR
    }.freeze
    NEWLINE_OPTIONS = NEWLINES.transform_keys { :"#{it}_newline" }.freeze
    XML = {
      text: XML_TEXT_DECORATOR | UNDEF_HEX_CHARREF,
      attr: XML_ATTR_CONTENT_DECORATOR | XML_ATTR_QUOTE_DECORATOR | UNDEF_HEX_CHARREF
    }.freeze
    DECORATORS = {
      "xml_text_escape" => XML_TEXT_DECORATOR, "xml_attr_content_escape" => XML_ATTR_CONTENT_DECORATOR,
      "xml_attr_quote" => XML_ATTR_QUOTE_DECORATOR, **NEWLINE_OPTIONS.transform_keys(&:name)
    }.freeze
    private_constant :NEWLINES, :NEWLINE_OPTIONS, :XML, :DECORATORS

    class << self
      def search_convpath(source, destination, options = nil, **keywords)
        new(source, destination, options, **keywords).convpath
      end

      def asciicompat_encoding(encoding)
        case encoding = Primitive.encoding_or_name(encoding)
        when ISO_2022_JP then Stateless_ISO_2022_JP
        when Encoding then UTF_8 if !encoding.ascii_compatible? && Primitive.encoding_is_convertible(encoding)
        end
      end

      private

      def flags_for(options)
        flags = choice(options[:invalid], { replace: INVALID_REPLACE }) { "unknown value for invalid byte sequence" }
        flags |= choice(options[:undef], { replace: UNDEF_REPLACE }) { "unknown value for undefined character" }
        flags |= UNDEF_REPLACE if options[:replace] && flags & INVALID_MASK == 0
        flags |= choice(options[:xml], XML) { "unexpected value for xml option#{it}" }
        newline = options[:newline]
        return flags | choice(newline, NEWLINES) { "unexpected value for newline option#{it}" } if newline

        NEWLINE_OPTIONS.sum { |name, flag| options[name] ? flag : 0 } | flags
      end

      def choice(value, flags)
        value.nil? ? 0 : flags.fetch(value) { raise ArgumentError, yield(Symbol === value ? ": #{value}" : "") }
      end
    end

    attr_reader :source_encoding, :destination_encoding, :last_error

    def initialize(source, destination = nil, options = nil, **keywords)
      if destination.nil? && (path = Primitive.try_array(source))
        steps, names = path.partition { Array === it }
        source, destination = steps.empty? ? ["", ""] : [steps.first[0], steps.last[1]]
        options = names.sum { |name| DECORATORS.fetch(name) { raise ArgumentError, "decoration failed: #{name}" } }
      end
      @flags = options ? Primitive.to_int(options) : Converter.__send__(:flags_for, keywords)
      ends = [Primitive.encoding_or_name(source), Primitive.encoding_or_name(destination)]
      newlines = NEWLINES.count { |_, flag| @flags & flag != 0 }
      if ends == ["", ""] && newlines < 2
        @transcoder = Primitive.transcoder_new(BINARY, BINARY, @flags)
      elsif ends[0] != ends[1] && newlines < 2 && ends.all? { Encoding === it && Primitive.encoding_is_convertible(it) }
        @source_encoding, @destination_encoding = ends
        @transcoder = Primitive.transcoder_new(ends[0], ends[1], @flags)
      else
        route = [ends == ["", ""] ? "" : ends.join(" to "), decorators.join(",")].reject(&:empty?).join(" with ")
        raise ConverterNotFoundError, "code converter not found (#{route})"
      end
      @input = "".b
      @read_ahead = 0
      @output = "".b
      @report = [:source_buffer_empty, nil, nil, nil, nil]
      self.replacement = keywords[:replace] unless keywords[:replace].nil?
    end

    def inspect = "#<#{self.class}: #{@source_encoding} to #{@destination_encoding}>"

    def ==(other)
      Converter === other && convpath == other.convpath && replacement == other.replacement && flags == other.flags
    end

    def convpath
      steps = [@source_encoding, UTF_8, @destination_encoding].uniq.each_cons(2).to_a
      steps = [] unless @source_encoding
      steps = [[@source_encoding, UTF_8]] if @destination_encoding == UTF_8
      steps.insert(@destination_encoding&.ascii_compatible? == false ? -2 : -1, *decorators)
    end

    def replacement
      @replacement&.dup || (@destination_encoding&.name&.start_with?("UTF") ? +"\uFFFD" : "?".encode(US_ASCII))
    end

    def replacement=(text)
      text = Primitive.to_str(text)
      raise ArgumentError, "replacement string is broken: #{text.dump} as #{text.encoding}" unless text.valid_encoding?

      @replacement = text.encode(@destination_encoding&.ascii_compatible? ? @destination_encoding : UTF_8)
    rescue UndefinedConversionError, ConverterNotFoundError
      raise UndefinedConversionError, "replacement character setup failed"
    end

    def primitive_errinfo = @report.dup

    def primitive_convert(source, destination, offset = nil, limit = nil, options = nil,
                          partial_input: false, after_output: false)
      offset &&= Primitive.to_int(offset)
      limit &&= Primitive.to_int(limit)
      options = { partial_input: Primitive.to_int(options) & PARTIAL_INPUT != 0 } if options && !(Hash === options)
      partial_input = options[:partial_input] if options
      destination = Primitive.to_str(destination)
      source &&= Primitive.to_str(source)
      offset ||= destination.bytesize
      raise ArgumentError, "negative output_byteoffset" if offset < 0
      raise ArgumentError, "output_byteoffset too big" if offset > destination.bytesize
      raise ArgumentError, "negative output_bytesize" if limit && limit < 0

      # A fault waits until the text before it has been handed over.
      @pending ||= advance(source, partial_input)
      encoding = @destination_encoding || destination.encoding
      destination.force_encoding(BINARY).bytesplice(offset.., @output.slice!(0, limit || @output.bytesize))
      destination.force_encoding(encoding)
      @report, @last_error = @output.empty? ? @pending : [[:destination_buffer_full, nil, nil, nil, nil], nil]
      @pending = nil if @output.empty? || !@pending[1]
      @report[0]
    end

    def convert(text)
      raise ArgumentError, "converter already finished" if @report[0] == :finished

      primitive_convert(Primitive.to_str(text).dup, result = +"", partial_input: true)
      @last_error ? raise(@last_error) : result
    end

    def finish
      primitive_convert(nil, result = +"")
      @last_error ? raise(@last_error) : result
    end

    def putback(limit = nil)
      count = limit ? Primitive.to_int(limit).clamp(0, @read_ahead) : @read_ahead
      @read_ahead -= count
      @input.slice!(@read_ahead, count).force_encoding(@source_encoding || BINARY)
    end

    def insert_output(text)
      text = Primitive.to_str(text)
      if text.encoding == @destination_encoding && text.encoding.ascii_compatible?
        @output.append_as_bytes(text)
      elsif !Primitive.transcoder_insert(@transcoder, text.encode(UTF_8), @output)
        text.encode(@destination_encoding)
      end
      nil
    end

    protected

    attr_reader :flags

    private

    def decorators = DECORATORS.select { |_, flag| @flags & flag != 0 }.keys

    # Converts all of `text`. The block may give a replacement for a character that has no counterpart.
    def convert_all(text, &fallback)
      _, error = advance(text.dup, false, &fallback)
      error ? raise(error) : @output
    end

    # Converts `source` up to the first fault that the flags do not deal with, and leaves the rest in it.
    def advance(source, partial)
      input = @input.append_as_bytes(source || "")
      offset = 0
      outcome = [[partial ? :source_buffer_empty : :finished, nil, nil, nil, nil], nil]
      @input = "".b
      @read_ahead = 0
      while (fault = Primitive.transcoder_convert(@transcoder, input, offset, @output))
        status, start, offset, ahead, char = fault
        bytes = input.byteslice(start...offset)
        break @input = bytes if status == :incomplete_input && partial

        text = substitute(status, char)
        may_fall_back = block_given? && status == :undefined_conversion
        text ||= yield(char || bytes.dup.force_encoding(@source_encoding)) if may_fall_back
        next insert_output(text) if text

        @input = input.byteslice(offset, ahead)
        @read_ahead = ahead
        source&.replace(input.byteslice((offset + ahead)..).force_encoding(source.encoding))
        return failure(status, char, bytes, @input.dup)
      end
      source.clear unless source.nil? || source.empty?
      Primitive.transcoder_finish(@transcoder, @output) unless partial
      outcome
    end

    def substitute(status, char)
      return (replacement if @flags & INVALID_MASK == INVALID_REPLACE) unless status == :undefined_conversion

      case @flags & UNDEF_MASK
      when UNDEF_REPLACE then replacement
      when UNDEF_HEX_CHARREF then format("&#x%X;", char.ord) if char
      end
    end

    def failure(status, char, bytes, ahead)
      from, to = char ? convpath.grep(Array).last : convpath.grep(Array).first
      if status == :undefined_conversion
        what = char ? format("U+%04X", char.ord) : bytes.dump
        route = [@source_encoding, *convpath.grep(Array).map(&:last)].map { it == BINARY ? "BINARY (ASCII-8BIT)" : it }
        message = "#{what} #{"to #{to} in conversion " if route.size > 2}from #{route.join(" to ")}"
        error = UndefinedConversionError.new(message)
        error.__send__(:describe, from, to, char || bytes.dup.force_encoding(from))
      else
        what = status == :incomplete_input ? "incomplete #{bytes.dump}" : bytes.dump
        error = InvalidByteSequenceError.new("#{what}#{" followed by #{ahead.dump}" unless ahead.empty?} on #{from}")
        error.__send__(:describe, from, to, bytes, (ahead unless ahead.empty?), status == :incomplete_input)
      end
      [[status, from.name, to.name, char&.b || bytes, ahead], error]
    end
  end
end
