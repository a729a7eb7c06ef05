# What a mode argument and its options ask for.
module Runtime
  class OpenMode
    # These bits are those of `Mode` in stream.rs.
    READ = 1
    WRITE = 2
    BINARY_MODE = 4
    SYNC_MODE = 8
    APPENDING = 0x40
    CREATING = 0x80
    EXCLUSIVE = 0x400
    TRUNCATING = 0x800
    TEXT_MODE = 0x1000
    BORROWED = 0x1_0000
    BY_BOM = 0x10_0000

    TRANSCODING = %i[invalid undef replace fallback xml newline crlf_newline cr_newline lf_newline universal_newline].freeze
    NEWLINES = %i[newline crlf_newline cr_newline lf_newline universal_newline].freeze

    # `flags` are for open(2). `internal` is false where transcoding was turned off.
    attr_reader :flags, :external, :internal, :transcoding

    def initialize(mode, options, default = File::RDONLY)
      @bits = 0
      unless options[:mode].nil?
        raise ArgumentError, "mode specified twice" unless mode.nil?

        mode = options[:mode]
      end
      @flags = mode.nil? ? default : (Primitive.try_integer(mode) unless String === mode) || read_text(Primitive.to_str(mode))
      read_options(options) unless options.empty?
      @external = Encoding::BINARY if @bits & BINARY_MODE != 0 && !@external && !@internal
      if (@external || Encoding::BINARY).then { !it.ascii_compatible? } && bits & (READ | BINARY_MODE) == READ && !@internal && @bits & BY_BOM == 0
        raise ArgumentError, "ASCII incompatible encoding needs binmode"
      end
      @transcoding = { universal_newline: true, **@transcoding } if @bits & TEXT_MODE != 0 && bits & READ != 0
    end

    def bits
      bits = @bits | (@flags & 3) + 1
      bits |= APPENDING if @flags & File::APPEND != 0
      bits |= CREATING if @flags & File::CREAT != 0
      bits |= EXCLUSIVE if @flags & File::EXCL != 0
      bits |= TRUNCATING if @flags & File::TRUNC != 0
      bits
    end

    # The external and internal encodings in "EXTERNAL:INTERNAL", and whether a byte order mark overrides.
    def self.encodings(names)
      return [names, nil, false] if Encoding === names

      names = Primitive.to_str(names)
      raise ArgumentError, "invalid encoding name (non ASCII)" unless names.encoding.ascii_compatible?

      external, internal = names.split(":", 2)
      by_bom = external&.downcase&.start_with?("bom|")
      if by_bom
        external = external[4..]
        warn "BOM with non-UTF encoding #{external} is nonsense", uplevel: 0 unless (by_bom = external.downcase.start_with?("utf"))
      end
      [lenient(external), internal == "-" ? false : lenient(internal), by_bom]
    end

    def self.lenient(name)
      Encoding.find(name) unless name.nil? || name.empty?
    rescue ArgumentError
      warn "Unsupported encoding #{name} ignored", uplevel: 0
    end

    # The options that `String#encode` is to get, checked, or nil.
    def self.transcoding(options, binary)
      chosen = options.slice(*TRANSCODING)
      return if chosen.empty?

      "".encode(Encoding::UTF_8, **chosen)
      raise ArgumentError, "newline decorator with binary mode" if binary && NEWLINES.any? { |key| chosen[key] }

      chosen
    end

    private

    def read_text(text)
      letters, names = text.size > 2 ? text.split(":", 2) : text
      flags =
        case letters.getbyte(0)
        when 0x72 then File::RDONLY
        when 0x77 then File::WRONLY | File::CREAT | File::TRUNC
        when 0x61 then File::WRONLY | File::CREAT | File::APPEND
        else raise ArgumentError, "invalid access mode #{text}"
        end
      1.upto(letters.size - 1) do |at|
        case letters[at]
        in "+" then flags = flags & ~3 | File::RDWR
        in "b" if @bits & TEXT_MODE == 0 then @bits |= BINARY_MODE
        in "t" if @bits & BINARY_MODE == 0 then @bits |= TEXT_MODE
        in "x" if flags & File::TRUNC != 0 then flags |= File::EXCL
        else raise ArgumentError, "invalid access mode #{text}"
        end
      end
      read_encodings(names) if names
      flags
    end

    def read_encodings(names)
      @external, @internal, by_bom = OpenMode.encodings(names)
      @bits |= BY_BOM if by_bom
    end

    def read_options(options)
      @flags |= Primitive.to_int(options[:flags]) if options[:flags]
      read_kind(options[:binmode], BINARY_MODE, "binmode")
      read_kind(options[:textmode], TEXT_MODE, "textmode")
      @bits |= BORROWED if options[:autoclose] == false
      @transcoding = OpenMode.transcoding(options, @bits & BINARY_MODE != 0)

      both, external, internal = options.values_at(:encoding, :external_encoding, :internal_encoding)
      apart = external || options.key?(:internal_encoding)
      raise ArgumentError, "encoding specified twice" if (both || apart) && (@external || @internal)
      return (read_encodings(both) if both) unless apart

      if both
        warn "Ignoring encoding parameter '#{both}': #{external ? "external" : "internal"}_encoding is used", uplevel: 0
      end
      @external = Encoding.find(external) if external
      @internal = internal && internal != "-" ? Encoding.find(internal) : false if options.key?(:internal_encoding)
    end

    def read_kind(wanted, bit, name)
      return if wanted.nil?
      raise ArgumentError, "#{name} specified twice" if @bits & bit != 0
      raise ArgumentError, "both textmode and binmode specified" if @bits & (BINARY_MODE | TEXT_MODE) != 0 && (wanted || !@by_option)

      @by_option = true
      @bits |= bit if wanted
    end
  end
end
